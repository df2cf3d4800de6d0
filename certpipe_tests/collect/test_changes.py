"""What happens to documents after they are collected: new statuses, new dates, vanishing, loss and replay."""

import asyncio
from datetime import timedelta

import pytest

from certpipe.collect.judge import recheck
from certpipe.collect.upkeep.lookups import fetch_again
from certpipe.collect.upkeep.refresh import refresh
from certpipe.model.document import Kind
from certpipe.model.errors import Unreadable
from certpipe.model.partition import Partition
from certpipe.operations.replay import replay
from certpipe.sources.ru import Russia
from certpipe_tests.support.harness import DAY, requests_for

pytestmark = pytest.mark.thorough

NEXT_DAY = DAY + timedelta(1)


@pytest.fixture
def ids(app, fsa):
    ids = fsa.add_day("declaration", DAY, 60)
    fsa.add_day("declaration", NEXT_DAY, 4)
    for source_id in ids:
        fsa.set_status(source_id, "active")
    assert [app.collect(key=day).verdict for day in (DAY, NEXT_DAY)] == ["complete", "complete"]
    fsa.log.clear()
    return ids


def refresh_now(app, budget=1000):
    app.clock.advance(days=1)
    return asyncio.run(refresh(app.runtime(), app.source("ru"), budget))


def verdicts(app):
    return [
        tuple(row.values()) for row in app.sql("SELECT verdict, stored_count FROM completeness ORDER BY partition_key")
    ]


def history(app, source_id):
    return [
        row["status"]
        for row in app.sql(
            "SELECT status FROM status_history WHERE source_id = {id:String} ORDER BY observed_at", id=source_id
        )
    ]


def test_history_keeps_a_return_to_an_earlier_status_through_a_replay(app, fsa, ids):
    for status in ("suspended", "suspended", "active"):
        fsa.set_status(ids[0], status)
        refresh_now(app)
    views = [f"SELECT * FROM {view} ORDER BY source_id" for view in ("records", "signatories")]
    before = [app.sql(view) for view in views]
    fsa.log.clear()
    replay(app.runtime(), app.source("ru"), Kind.DECLARATION)
    assert (history(app, ids[0]), history(app, ids[1])) == (["active", "suspended", "active"], ["active"])
    assert ([app.sql(view) for view in views], fsa.log) == (before, [])
    assert app.ids(where="previous_status = 'suspended' AND status_since > first_seen") == ids[:1]


@pytest.fixture
def no_sweep(monkeypatch):
    """As in the registries that cannot list by status."""
    monkeypatch.setattr(Russia, "sweeps", False)


def test_a_large_day_is_refreshed_by_its_list_and_a_tiny_one_by_its_cards(app, fsa, ids, no_sweep):
    fsa.set_status(ids[0], "terminated")
    done = refresh_now(app)
    changeable = len(app.ids(where=f"partition_key = '{NEXT_DAY}' AND status != 'archived'"))
    assert (done.partitions_listed, len(requests_for(fsa, "card"))) == (1, 1 + changeable)
    assert app.ids(where="last_seen < first_seen + INTERVAL 1 DAY AND status != 'archived'") == []
    app.assert_store_equals(fsa)


def test_a_card_that_a_refresh_found_unchanged_is_not_fetched_by_the_next_walk(app, fsa, no_sweep):
    changed, *others = fsa.add_day("declaration", DAY, 4)
    for source_id in (changed, *others):
        fsa.set_status(source_id, "active")
    app.collect()
    fsa.set_status(changed, "suspended")
    assert refresh_now(app).cards_fetched == 4
    fsa.log.clear()
    assert app.collect().verdict == "complete"
    assert [entry.source_id for entry in requests_for(fsa, "card")] == [changed]


def test_a_refresh_keeps_to_its_budget_and_goes_on_where_it_stopped(app, fsa, ids, no_sweep):
    assert refresh_now(app, budget=10).exhausted
    assert len(fsa.log) <= 10
    refresh_now(app, budget=10)
    asked = [entry.source_id for entry in requests_for(fsa, "card")]
    assert len(asked) == len(set(asked)) == 16


@pytest.mark.parametrize("day", [DAY, NEXT_DAY], ids=["seen leaving", "seen arriving"])
def test_a_corrected_date_moves_a_document(app, fsa, ids, day):
    fsa.set_date(ids[0], NEXT_DAY)
    app.collect(key=day)
    app.assert_store_equals(fsa)
    assert verdicts(app) == [("complete", 59), ("complete", 5)]


def test_a_document_is_marked_vanished_only_after_a_direct_look_up_and_is_kept(app, fsa, ids):
    fsa.remove(ids[0])
    report = app.collect()
    assert (report.verdict, report.listed_count, len(app.ids())) == ("complete", 59, 64)
    assert app.ids(where="missing_since IS NOT NULL") == ids[:1]
    assert ids[0] in {entry.source_id for entry in requests_for(fsa, "card")}


def test_many_vanishing_at_once_is_an_outage(app, fsa, ids):
    for source_id in ids[:30]:
        fsa.remove(source_id)
    report = app.collect()
    assert (report.verdict, report.cause) == ("unverified", "silent")
    assert app.ids(where="missing_since IS NOT NULL") == []


def test_a_silent_registry_erases_nothing(app, fsa, ids):
    fsa.switches.silent = True
    assert app.collect().cause == "silent"
    assert verdicts(app)[0] == ("unverified", 60)


def test_rows_deleted_behind_our_back_fail_the_check_and_are_collected_again(app, fsa, ids):
    app.database.execute("DELETE FROM record_versions WHERE source_id IN {ids:Array(String)}", ids=ids[:3])
    assert verdicts(app) == [("short", 57), ("complete", 4)]
    report = recheck(app.database, Partition("ru", Kind.DECLARATION, str(DAY)), app.clock())
    assert (report.verdict, report.missing_count) == ("short", 3)
    assert (app.collect().verdict, len(requests_for(fsa, "card"))) == ("complete", 3)
    app.assert_store_equals(fsa)


def test_a_forced_collection_fetches_every_card_again(app, fsa, ids):
    app.collect(force=True)
    assert (len(requests_for(fsa, "card")), len(app.ids())) == (60, 64)


def test_a_replay_after_a_parser_fix_empties_the_quarantine_and_completes_the_day(app, fsa, monkeypatch):
    bad, *_ = fsa.add_day("declaration", DAY, 8)
    parse = Russia.parse

    def picky(source, kind, source_id, *rest):
        if source_id == bad:
            raise Unreadable("a shape that this parser does not know")
        return parse(source, kind, source_id, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(Russia, "parse", picky)
        assert (app.collect().verdict, app.ids("quarantine")) == ("short", [bad])
    fsa.log.clear()
    assert replay(app.runtime(), app.source("ru"), Kind.DECLARATION, [str(DAY)]).records == 8
    assert (verdicts(app), app.ids("quarantine"), fsa.log) == ([("complete", 8)], [], [])
    app.collect()  # the unread card's HS codes were never looked up
    assert requests_for(fsa, "card") == []
    app.assert_store_equals(fsa)


def test_an_older_parser_cannot_undo_a_newer_one(app, fsa, ids, monkeypatch):
    parse = Russia.parse

    def refined(*arguments):
        document = parse(*arguments)
        document.scheme = "refined"
        return document

    with monkeypatch.context() as patch:
        patch.setattr(Russia, "parse", refined)
        patch.setattr(Russia, "revision", Russia.revision + 1)
        replay(app.runtime(), app.source("ru"), Kind.DECLARATION)
    replay(app.runtime(), app.source("ru"), Kind.DECLARATION)
    assert app.sql("SELECT DISTINCT scheme FROM records") == [{"scheme": "refined"}]


def test_a_row_that_is_shown_only_as_another_day_s_control_counts_against_valid(app, fsa):
    ended, *_ = fsa.add_day("declaration", DAY, 3)
    app.collect()
    fsa.set_status(ended, "terminated")
    app.clock.advance(hours=1)
    assert app.collect(key=DAY - timedelta(days=1)).verdict == "complete"
    assert app.ids("validity", "verdict = 'terminated'") == [ended]
    app.assert_store_equals(fsa)


def test_a_row_on_a_page_that_ignores_its_filter_counts_against_valid(app, fsa):
    ended, *_ = fsa.add_day("declaration", DAY, 3)
    app.collect()
    fsa.set_status(ended, "terminated")
    fsa.switches.ignored_filters = {"regDate"}
    app.clock.advance(hours=1)
    assert app.collect(key=DAY - timedelta(days=1)).cause == "format changed"
    assert app.ids("validity", "verdict = 'terminated'") == [ended]


def test_a_card_that_is_asked_for_only_as_a_control_counts_against_valid(app, fsa):
    ended, gone = fsa.add_day("declaration", DAY, 2)
    app.collect()
    fsa.set_status(ended, "terminated")
    fsa.remove(gone)
    app.clock.advance(hours=1)
    asyncio.run(fetch_again(app.runtime(), app.source("ru"), Kind.DECLARATION, [gone], "refresh"))
    assert app.ids("validity", "verdict = 'terminated'") == [ended]
