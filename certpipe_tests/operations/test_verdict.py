"""`valid` is proved, and each change is told once. simulation/feeds/test_stories.py asks every door about more."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pytest

from certpipe.ingest.files import loading
from certpipe.model.document import Kind
from certpipe.model.errors import CertpipeError, UsageError
from certpipe.operations import importing, reaeu, watchlists
from certpipe.operations.checking import check_numbers
from certpipe.operations.mend import is_due, mend
from certpipe.operations.replay import replay
from certpipe.query.check.mentions import mentions_in
from certpipe.query.collection import unfinished
from certpipe.simulator import Belgiss, Blank, Eaeu, Stale, Status
from certpipe.store.records import versions
from certpipe_tests.support.databases import real_freshness
from certpipe_tests.support.harness import DAY, Clock, requests_for
from certpipe_tests.support.imports import MAP, load, save, table
from certpipe_tests.support.stock import FAR, SEEN, link, number, record, stock, today

KYRGYZ = "ЕАЭС KG417/046.Д.0000012"


@pytest.fixture
def held(app, fsa):
    """The id and the number of a valid document."""
    source_id, *_ = fsa.add_day("declaration", DAY, 3)
    fsa.set_status(source_id, "active")
    fsa.set_end(source_id, FAR)
    app.collect()
    app.clock.advance(hours=1)
    return source_id, fsa.truth()[0].number


def answer(app, text, **options):
    return check_numbers(app.runtime(), [text], **options)[0]


def watch(app, text):
    watchlists.add(app.runtime(), "ours", mentions_in(text))


def told(app):
    return [item.text for item in watchlists.run(app.runtime()).news.get("ours", [])]


def test_a_status_is_valid_for_14_days_unless_another_limit_is_given(app):
    app.clock = Clock(now := datetime.now(UTC))
    ages = {1: timedelta(13), 2: timedelta(15), 3: timedelta(3000), 4: timedelta(-2)}
    stock(app, *(record(serial, seen=now - age) for serial, age in ages.items()))
    with real_freshness(app.database):
        assert app.ids("validity", "verdict = 'valid'") == ["1"]
        for max_age, valid in {None: [1], 10: [], 30: [1, 2], 5000: [1, 2, 3]}.items():
            assert [n for n in ages if answer(app, number(n), max_age=max_age).verdict == "valid"] == valid
        assert f"last confirmed on {now - ages[2]:%d.%m.%Y}" in answer(app, number(2)).note


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("stale", [False, True])
def test_a_row_that_would_revive_a_document_has_its_card_fetched(app, fsa, held, live, stale):
    (source_id, known), before = held, fsa.snapshot()
    fsa.set_status(source_id, "suspended")
    app.collect()
    watch(app, known)
    app.clock.advance(hours=1)
    fsa.lies.append(Stale(faces=["row"], snapshot=before)) if stale else fsa.set_status(source_id, "active")
    fsa.log.clear()
    answer(app, known, live=True) if live else app.collect(rows_only=True)
    assert [entry.source_id for entry in requests_for(fsa, "card")] == [source_id]
    expected = ("suspended", []) if stale else ("valid", ["status changed from suspended to active"])
    assert (answer(app, known).verdict, told(app)) == expected


def test_a_time_in_the_future_is_refused(app, fsa, held):
    with pytest.raises(UsageError, match="2062-10-01 is in the future"):
        load(app, table((*held, "ok", DAY, "", "")), as_of=date(2062, 10, 1))
    fsa.set_status(held[0], "suspended")
    before = app.sql("SELECT * FROM records")
    runtime = app.runtime(clock=lambda: app.clock() + timedelta(days=2))
    with pytest.raises(CertpipeError, match="Set the clocks right"):
        check_numbers(runtime, [held[1]], live=True)
    assert app.sql("SELECT * FROM records") == before


def test_a_file_with_no_end_date_is_said_to_have_none(app):
    load(app, table((1, number(1), "ok", DAY, "", "")), as_of=DAY)
    assert answer(app, number(1)).note == "Its status comes from a file, as of 06.10.2026. That gives no last day."


@pytest.mark.parametrize("order", [1, -1])
def test_two_numbers_under_one_id_of_a_teams_own_are_two_documents(app, order):
    files = [((3, number(1), "ok"), DAY - timedelta(days=1)), ((3, number(2), ""), DAY)]
    for line, day in files[::order]:
        load(app, table((*line, DAY, "", "")), f"{day}.csv", as_of=day)
    load(app, table((4, number(3), "ok", DAY, "", ""), (4, number(4), "Прекращён", DAY, "", "")), as_of=DAY)
    found = [answer(app, number(n)).verdict for n in (1, 2, 3, 4)]
    assert found == ["valid", "ambiguous", "valid", "terminated"]
    assert not app.sql("SELECT * FROM changes WHERE change = 'number' AND old != ''")


def test_a_line_whose_id_is_taken_by_another_kind_is_kept_under_its_number(app):
    by = app.serve(Belgiss(now=app.clock))
    (taken,) = by.add("010.02", "declaration", 1, day=DAY)
    answer(app, by.truth()[0].number, live=True)
    ours = [f"ЕАЭС BY/112 {form}.01. ТР004 010.02 0090{n}" for n, form in enumerate(("11", "02", "02"))]
    lines = ((*line, DAY, "", "") for line in zip((1, 1, taken), ours, ("ok", "ok", "Прекращён"), strict=True))
    load(app, table(*lines), by=MAP.replace("source: ru", "source: by"), as_of=DAY)
    assert [answer(app, each).verdict for each in ours] == ["valid", "valid", "terminated"]
    importing.withdraw_file(app.runtime(), app.home / "old.csv")
    assert app.ids() == [taken]


@pytest.mark.parametrize("line", ["{0};{1};Прекращён", "7,1E+07;{1};Прекращён;;;", "{0};;Прекращён;31.04.2025;;"])
def test_a_quarantined_line_counts_until_a_card_answers_or_it_is_withdrawn(app, held, line):
    (done,) = load(app, table((line.format(*held),), (5, number(5), "ok", DAY, "", "")))
    assert (done.rejected, answer(app, held[1]).verdict, len(app.ids())) == (1, "ambiguous", 4)
    importing.withdraw_file(app.runtime(), app.home / "old.csv")
    assert answer(app, held[1]).verdict == "valid"
    load(app, table((line.format(*held),), (6, number(6), "ok", DAY, "", "")))
    app.clock.advance(hours=1)
    assert (answer(app, held[1]).verdict, answer(app, held[1], live=True).verdict) == ("ambiguous", "valid")


@pytest.mark.parametrize("max_age", [None, 30])
def test_a_live_check_finds_both_years_of_a_number_that_has_none(app, fsa, held, max_age):
    fsa.set_number(held[0], number(7, year=26))
    app.collect()
    fsa.set_number(fsa.add_day("declaration", date(2025, 3, 1), 1)[0], number(7, year=25))
    bare = number(7).removesuffix("/24")
    assert answer(app, bare).verdict == "valid"
    assert "It matches 2 documents" in answer(app, bare, live=True, max_age=max_age).note


def test_the_shared_register_is_asked_in_its_own_spelling_when_a_national_one_cannot_be(app, fsa):
    eaeu = app.serve(Eaeu(now=app.clock))
    fsa.faults.append(Status(503))
    for country in ("KG", "KZ", "RU"):
        eaeu.set_status(eaeu.add_day(country, "declaration", DAY, 1)[0], "suspended")
    typed = [each.number.lower().replace(".", " ") for each in eaeu.truth()]
    found = check_numbers(app.runtime(), [*typed, KYRGYZ], live=True)
    assert [each.verdict for each in found] == ["suspended"] * 3 + ["source unavailable"]


def test_a_watchlist_follows_a_document_that_is_renumbered(app, fsa, held):
    watch(app, held[1])
    fsa.set_number(held[0], number(777))
    fsa.set_status(held[0], "suspended")
    app.collect()
    assert told(app) == [f"number changed from {held[1]} to {number(777)}", "status changed from active to suspended"]
    fsa.set_status(held[0], "terminated")
    app.collect()
    assert told(app) == ["status changed from suspended to terminated"]


def test_a_watched_link_that_was_not_held_is_followed(app, fsa):
    (source_id,) = fsa.add_day("declaration", DAY, 1)
    fsa.set_end(source_id, FAR)
    watch(app, link(source_id))
    app.collect()
    assert told(app) == ["has appeared, and is active"]
    fsa.set_status(source_id, "terminated")
    app.collect()
    assert told(app) == ["status changed from active to terminated"]


def test_a_watched_number_with_no_record_is_voided_in_russia_once(app):
    watch(app, KYRGYZ)
    reaeu.import_table(app.runtime(), save(app, "russia.csv", f"number;id_status_in_rf\n{KYRGYZ};14"))
    assert (told(app), told(app)) == (["status in Russia changed from no information to terminated"], [])
    load(app, table(("", KYRGYZ, "ok", DAY, "", "")), by=MAP.replace("source: ru", "source: kg"), as_of=DAY)
    assert told(app) == ["has appeared, and is active"]


@pytest.mark.parametrize("run_between", [True, False])
@pytest.mark.parametrize("lifted", [True, False])
def test_a_status_in_russia_is_told_once_whichever_record_answers_for_the_number(app, run_between, lifted):
    def line(source_id):
        by = MAP.replace("source: ru", "source: kg")
        load(app, table((source_id, KYRGYZ, "ok", DAY, "", "")), by=by, as_of=DAY)

    def in_russia(*lines):
        app.clock.advance(hours=1)
        path = save(app, "russia.csv", "\n".join(["number;id_status_in_rf", *lines]))
        reaeu.import_table(app.runtime(), path, confirmed=True)

    line("")
    watch(app, KYRGYZ)
    in_russia(f"{KYRGYZ};14")
    news = told(app) if run_between else []
    line("0a1b2c3d-0000-4000-8000-000000000001")
    in_russia(*[f"{KYRGYZ};14"] * (not lifted))
    steps = ["no information to terminated", *["terminated to no information"] * lifted]
    assert news + told(app) + told(app) == [f"status in Russia changed from {step}" for step in steps]


@pytest.mark.parametrize("moves", [False, True])
def test_a_lesser_copy_under_a_former_number_or_kind_is_not_valid(app, moves):
    by, shared = app.serve(Belgiss(now=app.clock)), app.serve(Eaeu(now=app.clock))
    (source_id,) = by.add("010.02", "declaration", 1, day=DAY)
    by.amend(source_id, status="active", valid_until=FAR)
    shared.mirror(by.truth())
    former = by.truth()[0].number
    app.collect(source="eaeu")
    answer(app, former, live=True)
    by.set_kind(source_id, "certificate") if moves else by.set_number(source_id, former[:-3] + "904")
    for status in ("active", "terminated"):
        app.clock.advance(hours=1)
        by.set_status(source_id, status)
        answer(app, by.truth()[0].number, live=True)
        assert (answer(app, former).verdict, app.ids("documents", "source = 'by'")) == ("ambiguous", [source_id])


def test_a_number_that_only_a_file_shows_is_not_valid_once_the_registry_has_denied_it(app, fsa, held):
    load(app, table(("", number(5), "ok", DAY, "", "")), as_of=app.clock().date())
    watch(app, number(5))
    found = [answer(app, number(5), live=live).verdict for live in (False, True, True, False)]
    assert found == ["valid", "not in the registry", "not in the registry", "ambiguous"]
    assert told(app) == ["the registry has stopped showing it"]
    app.clock.advance(hours=1)
    fsa.set_number(held[0], number(5))
    assert [answer(app, number(5), live=live).verdict for live in (True, False)] == ["valid"] * 2


def test_a_number_that_only_the_shared_register_shows_is_not_valid_once_its_own_has_denied_it(app, fsa, held):
    shared = app.serve(Eaeu(now=app.clock))
    shared.amend(shared.add_day("RU", "declaration", DAY, 1)[0], status="active", valid_until=FAR, number=number(5))
    app.collect(source="eaeu")
    watch(app, number(5))
    found = [answer(app, number(5), live=live).verdict for live in (False, True, False)]
    assert found == ["valid", "not in the registry", "ambiguous"]
    app.clock.advance(hours=1)
    app.collect(source="eaeu", force=True)
    assert app.ids("validity", "source = 'eaeu' AND verdict = 'valid'") == []
    assert [text.partition(":")[0] for text in told(app)] == ["is ambiguous"]
    fsa.set_number(held[0], number(5))
    assert [answer(app, number(5), live=live).verdict for live in (True, False)] == ["valid"] * 2


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("ending", [{"status": "terminated"}, {"valid_until": DAY - timedelta(400)}], ids=str)
def test_no_door_calls_a_number_valid_while_another_of_its_records_has_ended(app, fsa, held, ending, first):
    (twin,) = fsa.add_day("declaration", earlier := DAY - timedelta(500), 1)
    fsa.amend(twin, **{"number": held[1], "status": "active", "valid_until": FAR} | ending)
    app.collect(key=earlier)
    if first:  # the one in force has the newer card
        app.clock.advance(hours=1)
        app.collect(force=True)
    assert answer(app, held[1]).verdict == answer(app, link(held[0])).verdict == "ambiguous"
    assert held[0] in app.ids("validity", "verdict = 'ambiguous'")
    fsa.log.clear()
    assert (app.collect().verdict, requests_for(fsa, "card")) == ("complete", [])
    app.clock.advance(hours=1)
    fsa.set_number(twin, number(777))
    app.collect(key=earlier)
    assert (answer(app, held[1]).verdict, held[0] in app.ids("validity", "verdict = 'valid'")) == ("valid", True)


def test_a_watchlist_follows_a_document_that_changes_its_kind_with_its_number(app):
    by = app.serve(Belgiss(now=app.clock))
    (source_id,) = by.add("010.02", "declaration", 1, day=DAY)
    by.amend(source_id, status="active", valid_until=FAR)
    answer(app, old := by.truth()[0].number, live=True)
    watch(app, old)
    first, second = old, old.replace(" 11.01.", " 02.01.")[:-3] + "904"
    for kind, old, new in (("certificate", first, second), ("declaration", second, first)):
        app.clock.advance(hours=1)
        by.set_kind(source_id, kind)
        by.set_number(source_id, new)
        app.collect_bodies("by")
        assert told(app) + told(app) == [f"number changed from {old} to {new}"]
    app.clock.advance(hours=1)
    by.set_status(source_id, "terminated")
    app.collect_bodies("by")
    assert told(app) == ["status changed from active to terminated"]


def test_a_vanished_documents_return_is_logged(app, fsa, held):
    watch(app, held[1])
    fsa.lies.append(Blank(ids={held[0]}, denied=True))
    app.collect()
    fsa.heal()
    app.clock.advance(hours=1)
    app.collect(rows_only=True)
    assert told(app) == ["the registry has stopped showing it", "has appeared again, and is active"]
    assert answer(app, held[1]).verdict == "valid"


def test_entries_that_a_dying_store_did_not_log_come_with_the_next_fold(app, fsa, held):
    fsa.set_status(held[0], "terminated")
    app.collect()
    logged = app.sql("SELECT * FROM changes ORDER BY ALL")
    app.database.execute("DELETE FROM change_log WHERE change = 'status'")
    app.clock.advance(hours=1)
    app.collect()
    assert app.sql("SELECT * FROM changes ORDER BY ALL") == logged


def test_an_ended_line_counts_against_each_document_that_it_may_mean(app, fsa):
    ids = fsa.add_day("declaration", DAY, 7)
    for serial, source_id in enumerate(ids):
        fsa.set_number(source_id, number(serial))
        fsa.set_status(source_id, "active")
        fsa.set_end(source_id, FAR)
    app.collect()
    app.clock.advance(days=1)
    slips = [f"{number(0)} (скан)", number(1).replace("/24", "/2024"), number(2).replace("00002", "ООО02")]
    lines = [*(("", text) for text in slips), (ids[3], number(4100)), (number(4), ""), (777, number(5))]
    load(app, table(*((*line, "Прекращён", DAY, "", "") for line in lines)), as_of=app.clock().date())
    assert app.ids("validity", "verdict = 'valid'") == ids[6:]
    app.clock.advance(hours=1)
    app.collect()
    assert app.ids("validity", "verdict = 'valid'") == ids
    assert answer(app, number(5)).verdict == "valid"  # the registry has denied the file's id


def test_a_stale_row_neither_lengthens_a_term_nor_brings_back_a_number(app, fsa, held):
    before, other = fsa.snapshot(), fsa.truth()[1].source_id
    fsa.set_end(held[0], DAY)
    fsa.set_number(other, number(777))
    app.collect()
    logged = app.sql("SELECT * FROM changes ORDER BY ALL")
    fsa.lies.append(Stale(faces=["row"], snapshot=before))
    for rows_only in (True, False):
        app.clock.advance(hours=1)
        app.collect(rows_only=rows_only)
        fsa.heal()
        assert (answer(app, held[1]).verdict, app.sql("SELECT * FROM changes ORDER BY ALL")) == ("expired", logged)
    app.assert_store_equals(fsa)


def test_a_file_of_today_whose_term_has_ended_is_not_answered_by_an_earlier_card_of_today(app, held):
    today = app.clock().date()
    load(app, table((*held, "ok", DAY, today - timedelta(1), "")), as_of=today)
    assert answer(app, held[1]).verdict == "expired"


@pytest.mark.parametrize("first", ["card", "file"])
def test_a_last_day_that_ends_a_document_which_had_none_is_told(app, fsa, first):
    (source_id,) = fsa.add_day("declaration", DAY, 1)
    fsa.amend(source_id, status="active", valid_until=None)
    text = fsa.truth()[0].number
    app.collect() if first == "card" else load(app, table(("", text, "ok", DAY, "", "")), as_of=DAY)
    watch(app, text)
    app.clock.advance(days=3)
    fsa.set_end(source_id, DAY + timedelta(1))
    assert answer(app, text, live=True).verdict == "expired"
    assert told(app) == [f"last day changed from none to {DAY + timedelta(1)}"]


def test_a_list_is_told_of_a_change_that_came_with_the_correction_which_took_the_document_off_it(app, fsa, held):
    (tax_id,) = app.database.rows("SELECT applicant_tax_id FROM records WHERE number = {n:String}", n=held[1])[0]
    watchlists.add(app.runtime(), "ours", [], tax_ids=[tax_id])
    told(app)
    app.clock.advance(hours=1)
    fsa.amend(held[0], applicant=replace(fsa.snapshot()[held[0]].applicant, tax_id="7700000023"))
    fsa.set_status(held[0], "terminated")
    app.collect()
    assert told(app) == ["status changed from active to terminated"]


def test_a_renumbered_document_is_not_new_again(app, fsa):
    watchlists.add(app.runtime(), "ours", [], hs_prefixes=[f"{n:02}" for n in range(1, 98)])
    (source_id,) = fsa.add_day("declaration", DAY, 1)
    fsa.amend(source_id, status="active", valid_until=FAR)
    app.collect()
    assert told(app) == ["a new declaration"]
    former = fsa.truth()[0].number
    app.clock.advance(hours=1)
    fsa.set_number(source_id, number(777))
    app.collect()
    assert told(app) == [f"number changed from {former} to {number(777)}"]


def test_a_document_is_not_valid_before_its_first_day_in_the_issuing_country(app):
    app.clock = Clock(now := datetime.now(UTC))
    stock(app, *(record(n, seen=now, registered_on=today() + timedelta(n)) for n in (0, 2)))
    with real_freshness(app.database):
        assert app.ids("validity", "verdict = 'valid'") == ["0"]
        for max_age in (None, 30):
            found = answer(app, number(2), max_age=max_age)
            assert (found.verdict, found.note) == ("ambiguous", "Its term has not begun yet.")


def test_a_renumbered_document_does_not_end_soon_again(app, fsa, held):
    fsa.set_end(held[0], DAY + timedelta(20))
    app.collect()
    watch(app, held[1])
    assert told(app) == [f"ends on {DAY + timedelta(20)}"]
    app.clock.advance(hours=1)
    fsa.set_number(held[0], number(777))
    app.collect()
    assert told(app) + told(app) == [f"number changed from {held[1]} to {number(777)}"]


def test_a_version_that_its_register_has_closed_is_not_valid_and_outranks_no_later_one(app):
    eaeu = app.serve(Eaeu(now=app.clock))
    first, _ = eaeu.add_day("AM", "declaration", DAY, 2)
    eaeu.amend(first, status="active", valid_until=FAR)
    app.collect("eaeu")
    known = eaeu.truth()[0].number
    assert answer(app, known).verdict == "valid"
    app.clock.advance(hours=1)
    eaeu.closed[first] = app.clock()
    eaeu.amend(first)
    app.collect("eaeu")
    assert answer(app, known).verdict == "ambiguous"
    eaeu.add_version(first)
    app.clock.advance(hours=1)
    eaeu.amend(first)
    assert app.collect("eaeu").verdict == "complete"
    assert answer(app, known).verdict == "valid"


def test_a_file_that_was_corrected_in_place_is_withdrawn_in_each_version_on_request(app):
    for status in ("ok", "Прекращён"):
        load(app, table((1, number(1), status, DAY, "", "")), as_of=DAY)
    importing.withdraw_file(app.runtime(), path := app.home / "old.csv")
    assert (len(importing.versions_of(app.runtime(), path)), app.ids()) == (1, ["1"])
    assert (importing.withdraw_file(app.runtime(), path, every_version=True), app.ids()) == (1, [])


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_a_copy_of_a_view_makes_no_doubted_document_valid_in_another_store(app, new_harness, ending):
    doubts = ({}, {"disputed": True}, {"missing_since": SEEN})
    stock(app, *(record(n, replaced_by=number(9), collected=each) for n, each in enumerate(doubts, 1)))
    name = f"copy.{ending}"
    assert app.run("sql", "SELECT * FROM documents", "--out", name).returncode == 0
    load(other := new_harness(), (app.home / name).read_bytes(), name, by=None)
    found = [answer(other, number(n)) for n in (1, 2, 3)]
    assert [each.verdict for each in found] == ["valid", "ambiguous", "ambiguous"]
    assert found[0].note.startswith(f"It has been replaced by {number(9)}.")


def test_a_withdrawal_during_an_import_takes_back_its_later_lines_too(app, monkeypatch):
    def commit(*arguments, then=loading.commit_claims):
        importing.withdraw_file(app.runtime(), app.home / "old.csv")
        return then(*arguments)

    monkeypatch.setattr(loading, "commit_claims", commit)
    with pytest.raises(CertpipeError, match="was withdrawn while it was loading"):
        load(app, table((1, number(1), "ok", DAY, "", "")), as_of=DAY)
    assert app.ids() == []


def test_mending_finishes_a_killed_withdrawal_and_counts_what_a_killed_import_had_stored(app, monkeypatch):
    def killed(action):
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(versions, "add", lambda *_: 1 / 0)
            action()
        mend(app.runtime(), [])
        return answer(app, number(1)).verdict, len(unfinished(app.database, app.clock()))

    load(app, table((1, number(1), "ok", DAY, "", "")), as_of=DAY)
    later = table((1, number(1), "Прекращён", DAY, "", ""))
    assert killed(lambda: load(app, later, "later.csv", as_of=DAY + timedelta(1))) == ("terminated", 1)
    assert killed(lambda: importing.withdraw_file(app.runtime(), app.home / "later.csv")) == ("valid", 0)


def test_mending_folds_what_a_killed_walk_had_heard_and_looks_at_each_claim_once(app, fsa, held, monkeypatch):
    fsa.set_status(held[0], "terminated")
    app.clock.advance(hours=1)
    with monkeypatch.context() as patch, pytest.raises((ZeroDivisionError, ExceptionGroup)):
        patch.setattr(versions, "add", lambda *_: 1 / 0)
        app.collect()
    assert not is_due(app.database, [])
    for name in ("claims", "folded_to"):
        app.database.execute(
            f"INSERT INTO {name} SELECT * REPLACE (written - 7200000000 AS written) FROM (SELECT * FROM {name} FINAL)"
        )
    assert is_due(app.database, [])
    mend(app.runtime(), [])
    assert (answer(app, held[1]).verdict, is_due(app.database, [])) == ("terminated", False)


def test_an_upgrade_that_doubts_a_row_tells_of_no_revival_and_of_no_second_end(app, fsa, held):
    before = fsa.snapshot()
    fsa.set_status(held[0], "terminated")
    fsa.lies.append(Stale(faces=["card"], snapshot=before))
    app.collect()
    at = {"source": "ru", "kind": "declaration", "source_id": held[0], "shown_by": app.clock()}
    app.database.insert("change_log", [at | {"change": "status", "old": "active", "new": "terminated"}])
    app.database.execute(  # as format 2 had it
        "INSERT INTO record_versions SELECT * REPLACE ('terminated' AS status, false AS folded, [] AS news, "
        "generation + 1 AS generation) FROM (SELECT * FROM record_versions FINAL WHERE disputed)"
    )
    replay(app.runtime(), app.source("ru"), Kind.DECLARATION)
    fsa.heal()
    app.clock.advance(hours=1)
    app.collect()
    assert answer(app, held[1]).verdict == "terminated"
    assert app.sql("SELECT new FROM changes WHERE change = 'status'") == [{"new": "terminated"}]
