"""The registry's real replies. Names of companies are read from the files, and are not repeated here."""

import json
from datetime import date

import pytest

from certpipe.model.document import Kind, LabTest, Status
from certpipe.model.source import Dictionary
from certpipe.sources.ru import Russia, parser
from certpipe.sources.ru.replies import ListRow
from certpipe_tests.support.daemon import Daemon

# No reply of the HS dictionary was captured, so these codes are made up; the ids are the cards' own.
HS_CODES = {"61573": "1704906500", "61566": "0704109000", "64954": "3304990000", "68711": "6201400000"}


@pytest.fixture(scope="module")
def read(captures):
    entries = {("tnved", key): {"code": code} for key, code in HS_CODES.items()}
    for file in (captures / f"ru/nsi_multi_{n}.json" for n in (1, 2, 3)):
        entries |= {(name, str(e["id"])): e for name, found in json.loads(file.read_bytes()).items() for e in found}

    def read(source_id, row=b""):
        data, dictionary = (captures / f"ru/card_{source_id}.json").read_bytes(), Dictionary(entries)
        return parser.parse(Kind.DECLARATION, source_id, row, data, dictionary), json.loads(data), dictionary.misses

    return read


def test_two_real_days_go_through_the_asset_and_are_whole_under_a_cap_of_three_pages(app, fsa, captures):
    fsa.load_captures(captures)
    fsa.switches.max_pages = 3
    daemon = Daemon(app, [Russia])
    for day in ("2023-05-15", "2023-05-19"):
        run = daemon.run("collect_ru_declaration", day)
        assert run.success
        assert {event.partition for event in run.get_asset_materialization_events()} == {day}
        assert {check.passed for check in run.get_asset_check_evaluations()} == {True}
    verdicts = app.database.rows("SELECT verdict, stored_count FROM completeness ORDER BY partition_key")
    assert list(map(tuple, verdicts)) == [("complete", 100), ("complete", 894)]
    rows = [row for file in captures.glob("ru/listing_2023-*.json") for row in json.loads(file.read_bytes())["items"]]
    stored = app.database.rows(
        "SELECT source_id, number, toString(registered_on), toString(valid_until), status_raw, "
        "applicant_name, product FROM documents"
    )
    assert sorted(stored) == sorted(
        (
            str(r["id"]),
            r["number"],
            r["declDate"],
            r["declEndDate"],
            str(r["idStatus"]),
            r["applicantName"].strip(),
            r["productFullName"].strip(),
        )
        for r in rows
    )
    assert app.ids(where="notEmpty(unread_fields)") == []


@pytest.mark.parametrize(
    ("source_id", "number", "registered", "ends", "origin", "production", "hs_codes", "labs"),
    [
        (
            "17708280",
            "ЕАЭС N RU Д-ID.РА04.В.00364/23",
            "2023-05-19",
            "2028-05-18",
            "ID",
            "serial",
            ["1704906500", "0704109000"],
            1,
        ),
        ("17692047", "ЕАЭС N RU Д-KR.РА03.В.85430/23", "2023-05-15", "2030-05-14", "KR", "serial", ["3304990000"], 2),
        ("17695724", "ВП RU Д-CN.РА01.А.43766/23", "2023-05-16", "2023-11-15", "CN", "batch", ["6201400000"], 1),
    ],
)
def test_a_real_card_parses_field_for_field(
    read, source_id, number, registered, ends, origin, production, hs_codes, labs
):
    document, card, _ = read(source_id)
    applicant, maker = document.applicant, document.manufacturer
    assert (document.number, str(document.registered_on), str(document.valid_until)) == (number, registered, ends)
    assert (document.country, document.status, document.status_raw) == ("RU", "active", "6")
    assert (maker.country, document.production, document.hs_codes) == (origin, production, hs_codes)
    assert (applicant.name, applicant.tax_id, applicant.ogrn) == tuple(
        card["applicant"][k] for k in ("fullName", "inn", "ogrn")
    )
    assert (applicant.tax_id_type, applicant.country) == ("inn", "RU")
    assert applicant.address == card["applicant"]["addresses"][0]["fullAddress"]
    assert (maker.name, maker.tax_id) == (card["manufacturer"]["fullName"], "")
    assert maker.address == card["manufacturer"]["addresses"][0]["fullAddress"]
    assert document.product == card["product"]["fullName"].strip()
    assert [item.name for item in document.products] == [
        item["name"].strip() for item in card["product"]["identifications"]
    ]
    assert [(c.status, str(c.changed_on)) for c in document.status_changes] == [
        (Status.DRAFT, registered),
        (Status.ACTIVE, registered),
    ]
    assert set(document.production_sites) == {
        a["fullAddress"].strip() for f in card["manufacturerFilials"] for a in f["addresses"]
    }
    assert (len(document.labs), document.accepted_by, document.body_code) == (labs, "Образцов Имя Отчество", "")
    assert document.url == f"https://pub.fsa.gov.ru/rds/declaration/view/{source_id}/common"
    assert (document.unread_fields, document.warnings) == ([], [])


def test_the_real_dictionaries_give_every_regulation_and_the_scheme(read, captures):
    row = json.loads((captures / "ru/listing_one_hit.json").read_bytes())["items"][0]
    document, _, misses = read("17708280", json.dumps(row).encode())
    assert (document.regulations, document.scheme, misses) == (
        ["ТР ТС 029/2012", "ТР ТС 021/2011", "ТР ТС 022/2011"],
        "1д",
        set(),
    )
    assert (document.product_groups, document.applicant_role) == ([row["group"]], "Уполномоченное изготовителем лицо")


def test_an_id_that_the_dictionaries_lack_is_asked_for_and_never_taken_for_a_code(read):
    document, _, misses = read("17692047")
    assert (document.regulations, misses) == ([], {("validationFormNormDoc", "28"), ("validationScheme2", "230")})


def test_a_batch_with_a_foreign_laboratory(read):
    document, card, _ = read("17695724")
    name = card["testingLabs"][0]["fullName"]
    assert document.labs == [
        LabTest(name=name, country="CN", protocol_number="ZH23PO446", protocol_date=date(2023, 5, 5))
    ]
    assert (document.batch_size, document.regulations, document.standards) == ("4602 штуки", [], ["ТР ТС 007/2011"])
    assert (document.products[0].article, document.products[0].gtins) == ("3809071160", [])


def test_no_key_of_a_real_row_is_unknown(captures):
    rows = json.loads((captures / "ru/listing_number_search.json").read_bytes())["items"]
    assert [ListRow.model_validate(row).unread() for row in rows] == [set()] * 10
