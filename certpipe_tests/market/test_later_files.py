"""What later files, a kill, a restore and an erasure do to companies and their changes."""

import time
from datetime import timedelta

import pytest

from certpipe.market.identity import company
from certpipe.model.operator import Author
from certpipe.operations import erase, importing, maps, market, watchlists
from certpipe.store import backup
from certpipe_tests.support.imports import save
from certpipe_tests.support.stock import number, record, stock

INN, OTHER_INN, OGRN, TRADER = "0100000004", "7700000016", "1027700111163", "500123456750"
USUAL = {"source": "ru", "source_id": "1", "kind": "declaration", "number": number(1), "status": "active"}
USUAL |= {"registered_on": "2024-03-01", "valid_until": "2099-01-31", "applicant_country": "RU"}
USUAL |= dict.fromkeys(("applicant_name", "applicant_tax_id", "applicant_ogrn", "hs_codes"), "")


def file_says(app, *rows):
    """A day later than the file before."""
    app.clock.advance(days=1)
    lines = [USUAL, *((USUAL | row).values() for row in rows)]
    path = save(app, f"{app.clock():%j}.csv", "\n".join(map(";".join, lines)))
    loaded = importing.import_file(app.runtime(), path, maps.KNOWN, app.clock().date() - timedelta(1))
    assert [each.rows for each in loaded] == [len(rows)]
    app.build_market()
    return path


def firm(name, tax_id="", ogrn=""):
    return {"applicant_name": name, "applicant_tax_id": tax_id, "applicant_ogrn": ogrn}


@pytest.mark.parametrize(
    ("first", "later", "ids"),
    [
        (firm("ООО Альфа", "", OGRN), firm("ООО Бета", INN), (INN, "")),
        (firm("ООО Торговый дом Альфа", "", OGRN), firm("ООО Торговый дом Бета", INN), (INN, "")),
        (firm("ООО Альфа", INN, OGRN), firm("ООО Бета"), ("", "")),
        (firm("ООО Альфа", INN, OGRN), firm("ООО Альфа", OTHER_INN), (OTHER_INN, "")),
        (firm("ООО ТД Альфа", "", OGRN), firm("ООО «Торговый дом Альфа»", INN), (INN, OGRN)),
        (firm("ООО Альфа Трейд", INN, OGRN), firm("Альфа-Трэйд"), (INN, OGRN)),
        (firm("ООО Альфа", INN, OGRN), firm("ООО Бета", INN), (INN, OGRN)),
        (firm("ООО Альфа", INN, OGRN), firm(""), (INN, OGRN)),
        (firm("ООО Альфа", INN, OGRN), firm("нет данных"), (INN, OGRN)),
        (firm("ООО Альфа", INN, OGRN), firm("ООО ДНС"), ("", "")),
        (firm("ООО Торговый дом Альфа", INN, OGRN), firm("ООО Торговый дом Бета"), ("", "")),
        (firm("ИП Тестов Аким Ефимович", TRADER), firm("ИП Макетов Аким Ильич"), ("", "")),
        (firm("ИП Тестов Аким Ефимович", TRADER), firm("Тестов А.Е."), (TRADER, "")),
        (firm("ООО Агро-Торг", INN, OGRN), firm("Agrotorg LLC"), (INN, OGRN)),
    ],
)
def test_a_document_s_applicant_keeps_earlier_ids_only_if_they_are_its_own(app, first, later, ids):
    file_says(app, first)
    file_says(app, later)
    assert app.database.rows("SELECT applicant_tax_id, applicant_ogrn FROM documents") == [ids]


def test_a_name_alone_joins_no_two_companies_that_had_it(app):
    for party in (firm("ООО Альфа", INN, OGRN), firm("ООО Альфа", OTHER_INN), firm("ООО Альфа")):
        file_says(app, party)
    assert app.database.rows("SELECT applicant_tax_id, applicant_ogrn FROM documents") == [(OTHER_INN, "")]


@pytest.mark.parametrize(
    ("held", "heir"),
    [
        ({"source_id": ""}, {}),
        ({"source_id": "", "number": number(1).removeprefix("ЕАЭС N ")}, {}),
        ({"source": "eaeu", "source_id": "abc"}, {}),
        ({"source": "eaeu", "source_id": "v1"}, {"source": "eaeu", "source_id": "v2"}),
    ],
)
@pytest.mark.parametrize("who_tells", ["held", "heir"])
def test_a_change_shows_once_whichever_record_of_a_number_brings_it(app, held, heir, who_tells):
    file_says(app, held)
    if who_tells == "held":
        file_says(app, held | {"status": "terminated"})
    file_says(app, heir | {"status": "terminated"})
    for view in ("changes", "latest_changes"):
        changes = app.database.rows(f"SELECT toString(change), old, new FROM {view} WHERE change != 'new'")
        assert changes == [("status", "active", "terminated")]


COPY, ENDED = {"source": "eaeu", "source_id": "abc"} | firm("ООО Альфа", INN), {"status": "terminated"}
OWN, LONGER = firm("ООО Альфа", INN), {"valid_until": "2099-12-31"}
TERMINATED, REVIVED = "status changed from active to terminated", "status changed from terminated to active"


@pytest.mark.parametrize("run_between", [True, False])
@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([COPY | ENDED, OWN | ENDED], [TERMINATED]),
        ([OWN, COPY | ENDED, OWN | ENDED], [TERMINATED]),
        ([OWN | ENDED, "withdraw", OWN | ENDED], [TERMINATED, REVIVED, TERMINATED]),
        ([OWN, COPY | ENDED, COPY, "withdraw the first"], []),
        (
            [OWN | LONGER, "withdraw"],
            ["last day changed from 2099-01-31 to 2099-12-31", "last day changed from 2099-12-31 to 2099-01-31"],
        ),
        (
            [OWN | {"status": ""}, OWN | ENDED],
            ["status changed from active to unknown", "status changed from unknown to terminated"],
        ),
    ],
)
def test_a_company_s_watchlist_hears_the_answers_and_not_who_gives_them(app, steps, expected, run_between):
    def told():
        news = watchlists.run(app.runtime()).news.values()
        return [item.text for items in news for item in items]

    recent = {"registered_on": str(app.clock().date())}
    file_says(app, COPY | recent | {"hs_codes": "0902"})
    watchlists.add(app.runtime(), "ours", [], tax_ids=[INN])
    news, paths = [], []
    for step in steps:
        if isinstance(step, str):
            importing.withdraw_file(app.runtime(), paths.pop(0 if "first" in step else -1))
        else:
            paths.append(file_says(app, step | recent))
        news += told() if run_between else []
    assert news + told() + told() == expected


def test_a_recent_document_is_new_to_a_company_s_list_once_a_record_says_whose_it_is(app):
    watchlists.add(app.runtime(), "ours", [], tax_ids=[INN])
    for row in ({"source_id": ""}, OWN):
        file_says(app, row | {"registered_on": str(app.clock().date())})
    assert [item.text for item in watchlists.run(app.runtime()).news["ours"]] == ["a new declaration"]


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (COPY | {"source_id": "2"}, COPY | {"source_id": "1"} | ENDED),
        ({"source_id": "", "valid_until": "2025-01-31"}, {"valid_until": ""}),
    ],
)
def test_neither_a_file_s_greater_id_nor_its_blank_answers_another_line(app, first, later):
    file_says(app, first)
    file_says(app, later)
    assert app.database.rows("SELECT verdict FROM validity") == [("ambiguous",)]


def test_a_company_keeps_its_id_through_an_erasure_and_a_restore(app, new_harness, tmp_path):
    def company_id(store):
        store.build_market()
        return store.database.value("SELECT company_id FROM companies WHERE ogrn = {ogrn:String}", ogrn=OGRN)

    trader = firm("ИП Тестов Аким Ефимович", TRADER) | {"source_id": "2", "number": number(2)}
    file_says(app, firm("ООО Альфа", "", OGRN), trader)
    file_says(app, firm("ООО Бета", INN, OGRN))
    for _ in range(2):
        runtime, author = app.runtime(), Author(app.clock(), "tester")
        erase.carry_out(runtime, erase.prepare(runtime, TRADER), author)
    assert app.database.value("SELECT count() FROM market_parties WHERE name = 'ООО Альфа'") == 0
    backup.back_up(app.database, tmp_path / "backup.zip", app.clock())
    backup.restore((new := new_harness()).database, tmp_path / "backup.zip", author)
    assert new.database.value("SELECT count() FROM change_log") == 2  # or damage would bring out the second copies
    for store in (app, new):
        store.build_market()
        file_says(store, firm("Бета", INN, OGRN) | {"source_id": "3", "number": number(3)})
        assert company_id(store) == f"RU-{OGRN}"


def test_an_answer_builds_the_tables_once_a_record_has_waited_five_minutes(app):
    def counted(serial, minutes):
        stock(app, record(serial, collected={"written": int(time.time() - minutes * 60) * 10**6}))
        market.prepare(app.runtime())
        return len(app.ids("market_documents"))

    assert [counted(1, 9), counted(2, 1), counted(3, 6)] == [1, 1, 3]


def test_an_import_that_was_killed_before_its_build_builds_when_it_is_repeated(app):
    path = file_says(app, {})
    stock(app, record(2))
    done = app.run("import", path, "--as-of", app.clock().date() - timedelta(1))
    assert ("loaded already" in done.stdout, len(app.ids("market_documents"))) == (True, 2)


@pytest.mark.parametrize(("tax_id", "ogrn"), [("отсутствует", ""), ("", "1000000000000"), ("1234567890", "")])
def test_what_is_typed_to_get_past_a_form_is_no_id(tax_id, ogrn):
    assert company("ООО Альфа", tax_id, ogrn, "", "RU", "", 1) == company("ООО Альфа", "", "", "", "RU", "", 1)


@pytest.mark.parametrize("slip_first", [False, True])
def test_a_firm_that_shows_another_s_inn_beside_its_own_ogrn_stays_itself(app, slip_first):
    other = "1027700111174"
    own = [firm("ООО Альфа", INN, OGRN), firm("ООО Альфа", INN)]
    slip = [firm("АО Бета", INN, other), firm("АО Бета", "", other)]
    rows = [row | {"source_id": str(n), "number": number(n)} for n, row in enumerate(own + slip, 1)]
    for some in (rows[2:], rows[:2])[:: 1 if slip_first else -1]:
        file_says(app, *some)
    found = app.database.rows("SELECT name, tax_id, ogrn, document_count FROM companies ORDER BY name")
    assert found == [("АО Бета", "", other, 2), ("ООО Альфа", INN, OGRN, 2)]


@pytest.mark.parametrize(
    ("tax_id", "okpo", "country"), [("", "47296612", "RU"), ("12345678912345", "", "KG"), ("12312312", "", "AM")]
)
def test_a_mistyped_or_made_up_id_joins_no_strangers(tax_id, okpo, country):
    assert len({company(name, tax_id, "", okpo, country, "", 1).key for name in ("ООО Липа", "ООО Сосна")}) == 2
    assert company("ООО Липа", "", "", "47296611", "RU", "", 1).key == "RU-47296611"
