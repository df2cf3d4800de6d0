"""What bears on a document from outside its own register: its status in Russia, and its body's."""

import asyncio
from datetime import date, timedelta

import openpyxl
import pytest

from certpipe.model.errors import CertpipeError, SettingsError
from certpipe.operations import accredited, reaeu
from certpipe.operations.checking import check_numbers
from certpipe.operations.doctor import examine
from certpipe.operations.mend import mend
from certpipe.simulator import Reaeu
from certpipe.sources import FEEDS
from certpipe.sources.ru.reaeu.exports import Export, Manifest
from certpipe.store import damage
from certpipe_tests.support.damage import lose_parts
from certpipe_tests.support.harness import DAY, requests_for
from certpipe_tests.support.imports import save
from certpipe_tests.support.stock import record, stock

ONE, TWO, THREE = (f"ЕАЭС KG417/044.CN.02.0000{serial}" for serial in (1, 2, 3))


@pytest.fixture(autouse=True)
def kyrgyz(app):
    made = (record(n, number=number, country="KG", body_code="044") for n, number in enumerate((ONE, TWO)))
    stock(app, *made, source="kg", kind="certificate")


@pytest.fixture
def api(app):
    served = app.serve(Reaeu(now=app.clock))
    app.configure("reaeu", key=served.key)
    return served


def standing(app):
    return [
        tuple(row)
        for row in app.database.rows(
            "SELECT verdict, status_in_russia FROM validity WHERE source = 'kg' ORDER BY number"
        )
    ]


def logged(app):
    return [tuple(row) for row in app.database.rows("SELECT number, old, new FROM changes ORDER BY noticed_at, number")]


def load(app, *rows, day=None, **options):
    lines = ["number;reg_date;id_status_in_rf", *(f"{number};;{status}" for number, status in rows)]
    return reaeu.import_table(app.runtime(), save(app, "table.csv", "\n".join(lines)), day, **options)


def test_a_status_that_the_log_has_lost_goes_back_to_its_place_in_the_feed(app):
    load(app, (ONE, 14))
    was = app.database.value("SELECT max(logged_at) FROM change_log")
    lose_parts(app, "change_log")
    app.clock.advance(days=1)
    mend(app.runtime(), [])
    assert app.database.value("SELECT max(logged_at) FROM change_log") <= was
    load(app, (ONE, 15))
    assert [entry[1:] for entry in logged(app)] == [("no information", "terminated"), ("terminated", "suspended")]


def test_a_table_voids_a_document_in_russia_and_a_newer_one_lifts_that(app):
    assert standing(app) == [("valid", "no public source")] * 2
    book = openpyxl.Workbook()
    for row in (
        ["number", "reg_date", "id_status_in_rf"],
        ["KG 417/44.CN.02.00001.", date(2024, 3, 1), 15],
        [THREE, None, 14],
    ):
        book.active.append(row)
    book.save(save(app, "table.xlsx", b""))
    assert app.run("import", "table.xlsx", "--source", "reaeu", "--as-of", "2026-10-01").returncode == 0
    assert standing(app) == [("not valid in Russia", "suspended"), ("valid", "no information")]
    assert [a.verdict for a in check_numbers(app.runtime(), [ONE, THREE])] == ["not valid in Russia"] * 2
    app.build_market()
    assert app.one("SELECT not_valid_in_russia_count AS n FROM body_risk")["n"] == 1
    with pytest.raises(CertpipeError, match="is older"):
        load(app, day=date(2026, 9, 1))
    app.clock.advance(days=900)
    assert "line 2" in load(app, (TWO, "?"), confirmed=True).warnings[0]
    assert standing(app) == [("valid", "no information"), ("ambiguous", "unknown")]
    assert logged(app) == [
        (ONE, "no information", "suspended"),
        (ONE, "suspended", "no information"),
        (TWO, "no information", "unknown"),
    ]


def test_a_file_that_is_no_such_table_lifts_nothing(app):
    load(app, (ONE, 14))
    for content in ("Товар;Цена\nЧай;5", "number;id_status_in_rf\nмусор;14"):
        with pytest.raises(CertpipeError, match="othing was changed"):
            reaeu.import_table(app.runtime(), save(app, "other.csv", content))
    assert standing(app)[0] == ("not valid in Russia", "terminated")


def test_a_table_that_is_empty_or_lifts_most_statuses_needs_a_yes(app):
    load(app, (ONE, 14), (TWO, 14), (THREE, 15))
    with pytest.raises(CertpipeError, match="would lift 2 of the 3"):
        load(app, (TWO, 14))
    with pytest.raises(CertpipeError, match="would lift 3 of the 3"):
        load(app, (ONE, 6), (TWO, 6), (THREE, 6))
    load(app, (ONE, 14), (TWO, 14))
    empty = ("import", save(app, "empty.csv", "number;id_status_in_rf\n"), "--source", "reaeu")
    refused = app.run(*empty)
    assert (refused.returncode, "has no rows" in refused.stderr) == (2, True)
    assert standing(app) == [("not valid in Russia", "terminated")] * 2
    assert app.run(*empty, "--yes").returncode == 0
    assert standing(app) == [("valid", "no information")] * 2


def morning(app, api, *decisions, full=False):
    app.clock.advance(days=1)
    for decision in decisions:
        api.decide(*decision)
    api.make_files(full=full)


def test_the_api_gives_the_full_file_then_deltas_and_the_full_file_again_after_a_gap(app, api):
    morning(app, api, (ONE, "terminated"), (TWO, None))
    assert list(reaeu.collect(app.runtime()).files) == ["reaeu-full.jsonl.gz"]
    assert standing(app) == [("not valid in Russia", "terminated"), ("valid", "no information")]
    morning(app, api, (ONE, None), (TWO, "suspended"))
    assert [list(reaeu.collect(app.runtime()).files) for _ in "12"] == [["reaeu-delta-2026-10-10.jsonl.gz"], []]
    assert standing(app) == [("valid", "no information"), ("not valid in Russia", "suspended")]
    morning(app, api, (TWO, None))
    for day in range(9):
        morning(app, api, full=day == 7)
    assert list(reaeu.collect(app.runtime()).files) == ["reaeu-full.jsonl.gz", "reaeu-delta-2026-10-20.jsonl.gz"]
    assert (standing(app), len(logged(app))) == ([("valid", "no information")] * 2, 4)


def test_a_full_export_that_lifts_most_statuses_gives_only_its_new_ones_until_it_is_confirmed(app, api):
    others = [f"ЕАЭС KG417/044.CN.02.0001{serial}" for serial in range(6)]
    morning(app, api, *((number, "terminated") for number in (ONE, *others)))
    reaeu.collect(app.runtime())
    morning(app, api, *((number, None) for number in (ONE, *others)), (TWO, "suspended"))
    for day in range(9):
        morning(app, api, full=day == 7)
    for _ in "12":
        with pytest.raises(CertpipeError, match="would lift 7 of the"):
            reaeu.collect(app.runtime())
    assert [verdict for verdict, _ in standing(app)] == ["not valid in Russia"] * 2
    reaeu.collect(app.runtime(), confirmed=True)
    assert [verdict for verdict, _ in standing(app)] == ["valid", "not valid in Russia"]


def test_lost_statuses_leave_foreign_documents_ambiguous_until_each_origin_is_loaded_again(app, api):
    stock(app, record(9))
    morning(app, api, (TWO, "suspended"))
    reaeu.collect(app.runtime())
    load(app, (ONE, 14))
    lose_parts(app, "russian_statuses")
    mend(app.runtime(), [])
    assert [verdict for verdict, _ in standing(app)] == ["ambiguous"] * 2
    assert app.ids("validity", "verdict = 'valid'") == ["9"]
    assert "russian_statuses is broken or gone" in app.run("status").stdout
    load(app, (ONE, 14))
    assert [verdict for verdict, _ in standing(app)] == ["not valid in Russia", "ambiguous"]
    reaeu.collect(app.runtime())
    assert [verdict for verdict, _ in standing(app)] == ["not valid in Russia"] * 2
    assert (damage.unmended(app.database), len(logged(app))) == ([], 2)


def test_a_table_that_lacks_most_of_what_damage_took_does_not_mend_it(app):
    load(app, (ONE, 14), (TWO, 14))
    lose_parts(app, "russian_statuses")
    with pytest.raises(CertpipeError, match="2 of the 2 documents"):
        load(app, (THREE, 14))
    assert [verdict for verdict, _ in standing(app)] == ["ambiguous"] * 2
    load(app, (THREE, 14), confirmed=True)
    assert [verdict for verdict, _ in standing(app)] == ["valid"] * 2


def test_a_gap_that_no_full_file_covers_is_an_error(app, api):
    api.switches.deltas_kept = 1
    morning(app, api)
    reaeu.collect(app.runtime())
    for _ in range(4):
        morning(app, api, (ONE, "terminated"))
    with pytest.raises(CertpipeError, match="is missing"):
        reaeu.collect(app.runtime())
    assert standing(app)[0][0] == "not valid in Russia"


def test_a_wrong_checksum_changes_nothing_and_the_quota_outlives_the_process(app, api):
    morning(app, api, (ONE, "terminated"))
    api.switches.corrupt = True
    for cause in ["checksum"] * 3 + ["quota"] * 2:
        with pytest.raises(CertpipeError, match=cause):
            reaeu.collect(app.runtime())
    assert (len(requests_for(api, "card")), standing(app)[0]) == (3, ("valid", "no public source"))
    api.heal()
    app.clock.advance(days=1)
    reaeu.collect(app.runtime())
    assert standing(app)[0] == ("not valid in Russia", "terminated")


def test_with_no_key_it_says_what_it_needs_and_a_wrong_one_is_not_shown(app, api):
    app.configure("reaeu", key="")
    with pytest.raises(SettingsError, match="CERTPIPE_REAEU__KEY"):
        reaeu.collect(app.runtime())
    app.configure("reaeu", key="mistaken-key")
    with pytest.raises(CertpipeError, match="token rejected") as refusal:
        reaeu.collect(app.runtime())
    assert "mistaken-key" not in str(refusal.value)


def test_a_suspended_body_gives_a_note_and_no_other_verdict(app, fsa):
    app.configure("ru", max_pages=1)
    fsa.switches.max_pages = 1
    fsa.add_day("certificate", DAY, 1)
    (document,) = fsa.truth()
    app.collect(kind="certificate")
    for serial in range(450):
        fsa.accredited.set(f"RA.RU.{11 if serial < 90 else 21}ЯЯ{serial:02}", "active" if serial % 9 else "terminated")
    fsa.accredited.set(document.body, "suspended")
    assert accredited.collect(app.runtime()) == len(app.sql("SELECT * FROM accredited_bodies")) == 91
    (answer,) = check_numbers(app.runtime(), [document.number])
    assert (answer.verdict, answer.note) == ("valid", "Its certification body is suspended.")
    app.build_market()
    assert app.one("SELECT body_status FROM body_risk WHERE country = 'RU'")["body_status"] == "suspended"


def test_the_doctors_find_nothing_wrong_with_the_simulators(app, fsa, api):
    for serial in range(120):
        fsa.accredited.set(f"RA.RU.11ЯЯ{serial:02}")
    morning(app, api)
    morning(app, api)
    for feed in FEEDS[1:]:
        exam, reached = asyncio.run(examine(app.runtime(), app.settings.source(feed)))
        assert reached and {finding.outcome for finding in exam.findings} == {"holds", "noted"}
    assert requests_for(api, "card") == []


def test_a_delta_that_lifts_most_statuses_needs_a_yes_too(app, api):
    numbers = [ONE, *(f"ЕАЭС KG417/044.CN.02.0001{serial}" for serial in range(6))]
    morning(app, api, *((number, "terminated") for number in numbers))
    reaeu.collect(app.runtime())
    morning(app, api, *((number, None) for number in numbers))
    with pytest.raises(CertpipeError, match="would lift 7 of the"):
        reaeu.collect(app.runtime())
    assert standing(app)[0] == ("not valid in Russia", "terminated")
    reaeu.collect(app.runtime(), confirmed=True)
    assert standing(app)[0] == ("valid", "no information")


def test_a_corrected_delta_gives_its_new_statuses_undoes_no_later_day_and_brings_the_next_full_file(app, api):
    for decisions in ([(THREE, "terminated")], [(ONE, "suspended")], [(ONE, None)]):
        morning(app, api, *decisions)
        reaeu.collect(app.runtime())
    api.correct_delta(-2, {ONE: "suspended", TWO: "terminated"})
    reaeu.collect(app.runtime())
    assert standing(app) == [("valid", "no information"), ("not valid in Russia", "terminated")]
    morning(app, api, (TWO, "terminated"))
    reaeu.collect(app.runtime())
    api.make_files(full=True)
    assert list(reaeu.collect(app.runtime()).files) == ["reaeu-full.jsonl.gz"]


def test_the_full_file_is_loaded_each_week_though_no_delta_is_missing():
    def due(days):
        deltas = [Export("delta", DAY + timedelta(n), str(n), 0) for n in range(days)]
        done = [(DAY, "old"), *((each.day, each.sha256) for each in deltas[:-1])]
        manifest = Manifest(Export("full", DAY + timedelta(days), "new", 9), deltas[-1:])
        return [each.method for each in reaeu._plan(done, manifest, anew=False)[0]]

    assert (due(6), due(7)) == (["delta"], ["full", "delta"])


def test_a_table_that_is_cut_off_in_a_number_lifts_nothing(app):
    load(app, (THREE, 14), (TWO, 14), (ONE, 14))
    cut = save(app, "cut.csv", f"number;id_status_in_rf\n{THREE};14\n{TWO};14\n{ONE[:-2]}")
    with pytest.raises(CertpipeError, match="is cut off in its last row"):
        reaeu.import_table(app.runtime(), cut)
    assert standing(app) == [("not valid in Russia", "terminated")] * 2
