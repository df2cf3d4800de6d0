import asyncio
from datetime import timedelta

import pytest

from certpipe.collect.upkeep import sweep
from certpipe.collect.upkeep.refresh import refresh
from certpipe.monitor.overview import source_state
from certpipe.simulator import Blank, Capped, Deaf, Eaeu
from certpipe.sources.ru import Russia
from certpipe.store.migrate import open_store
from certpipe_tests.support.harness import DAY


def refreshed(app, registry, budget=5000):
    registry.log.clear()
    return asyncio.run(refresh(app.runtime(), app.source(registry.source), budget))


def changed_day(app, fsa, size, **options):
    ids = fsa.add_day("declaration", DAY, size)
    for source_id in ids[:30]:
        fsa.set_status(source_id, "suspended")
    app.collect(**options)
    app.clock.advance(days=3)
    for source_id, status in zip(ids[28:33], ["active", "active", "suspended", "terminated", "archived"], strict=True):
        fsa.set_status(source_id, status)
    return ids


def stale(app):
    return app.sql(
        "SELECT source_id FROM records WHERE as_of < {at:DateTime64(6)}", at=app.clock() - timedelta(hours=1)
    )


@pytest.mark.slow
def test_a_day_of_3700_is_vouched_for_in_a_few_requests_and_with_few_writes(app, fsa):
    ids = changed_day(app, fsa, 3700, rows_only=True)
    assert source_state(app.database, Russia, app.clock()).age.overdue == 3700
    before = app.database.value("SELECT max(written) FROM record_versions")
    refreshed(app, fsa)
    assert len(fsa.log) <= 37
    assert app.ids("changes", "change = 'status'") == sorted(ids[28:33])
    assert (stale(app), len(app.ids("record_versions", f"written > {before + 9}"))) == ([], 5)
    assert source_state(app.database, Russia, app.clock()).age.problem is None


def test_each_span_of_a_sweep_costs_its_two_readings_and_the_rest_is_asked_once(app, fsa, monkeypatch):
    monkeypatch.setattr(sweep, "SPAN_ROWS", 2)
    for day in (DAY - timedelta(back) for back in range(3)):
        for source_id, status in zip(fsa.add_day("declaration", day, 3), ["active", *["suspended"] * 2], strict=True):
            fsa.set_status(source_id, status)
        app.collect(key=day, rows_only=True)
    app.clock.advance(days=3)
    assert refreshed(app, fsa).days_swept == 3
    # Once: the login, the site's statuses, and two empty readings of the lapsed documents around their control.
    assert len(fsa.log) == 5 + 3 * 2


FAULTS = {
    "the filter is ignored": lambda fsa, ids: fsa.until_healed(ignored_filters={"status"}),
    "a cap, and one order": lambda fsa, ids: fsa.lies.extend([Capped(rows=20), Deaf(to=["order"])]),
    "a silence": lambda fsa, ids: fsa.lies.append(Blank(faces=["row"], times=3)),
    # The first three requests are for the documents that are in force past their end.
    "a row is left out": lambda fsa, ids: fsa.lies.append(
        Blank(faces=["row"], ids=[ids[0], ids[30]], after=3, times=2)
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_sweep_that_is_not_proved_vouches_for_nothing_and_the_lists_are_read(app, fsa, fault):
    ids = changed_day(app, fsa, 60)
    FAULTS[fault](fsa, ids)
    result = refreshed(app, fsa)
    assert (result.days_swept, result.partitions_listed, stale(app)) == (0, 1, [])
    app.assert_store_equals(fsa)


def test_a_filter_that_drops_its_eleventh_status_is_caught_by_the_archived_that_we_hold(app, fsa, monkeypatch):
    old, new, *_ = fsa.add_day("declaration", DAY, 6)
    fsa.set_status(old, "archived")
    app.collect()
    app.clock.advance(days=3)
    fsa.set_status(new, "archived")
    listing = fsa._listing

    def takes_ten(kind, body):
        return listing(kind, body | {"filter": body["filter"] | {"status": body["filter"]["status"][:10]}})

    monkeypatch.setattr(fsa, "_listing", takes_ten)
    assert refreshed(app, fsa).days_swept == 0
    assert app.ids(where="status = 'archived'") == sorted([old, new])


def test_an_empty_list_of_unusual_statuses_needs_a_control_with_the_same_statuses(app, fsa, monkeypatch):
    ids = fsa.add_day("declaration", DAY, 4)
    for source_id in ids:
        fsa.set_status(source_id, "active")
    app.collect()
    app.clock.advance(days=3)
    fsa.set_status(ids[0], "terminated")
    listing = fsa._listing

    def finds_no_ended(kind, body):
        return listing(kind, body | {"filter": {"status": [99]}} if 14 in body["filter"]["status"] else body)

    monkeypatch.setattr(fsa, "_listing", finds_no_ended)
    assert (refreshed(app, fsa).days_swept, app.ids(where="status = 'terminated'")) == (0, ids[:1])


def test_an_end_date_that_is_moved_into_the_past_is_seen(app, fsa):
    ids = changed_day(app, fsa, 40)
    fsa.set_status(ids[-1], "active")
    fsa.set_end(ids[-1], DAY)
    assert (refreshed(app, fsa).days_swept, app.ids(where=f"valid_until = '{DAY}'")) == (1, ids[-1:])


def test_a_range_past_the_cap_is_halved_and_a_day_keeps_its_verdict(app, fsa):
    app.configure("ru", max_pages=1)
    fsa.switches.max_pages = 1
    days = [DAY - timedelta(back) for back in range(3)]
    ids = [source_id for day in days for source_id in fsa.add_day("declaration", day, 45)]
    for day in days:
        app.collect(key=day)
    app.clock.advance(days=2)
    for source_id in ids[:110]:
        fsa.set_status(source_id, "terminated")
    assert (refreshed(app, fsa).days_swept, stale(app)) == (3, [])
    app.assert_store_equals(fsa)
    assert {row["verdict"] for row in app.sql("SELECT verdict FROM completeness")} == {"complete"}


def test_documents_that_can_no_longer_change_cost_nothing(app, fsa):
    archived, expired = fsa.add_day("declaration", DAY, 2)
    fsa.set_status(archived, "archived")
    fsa.set_end(expired, DAY)
    app.collect()
    app.clock.advance(days=60)
    assert refreshed(app, fsa).requests == 0


def test_the_shared_register_is_followed_by_its_time_of_change(app):
    eaeu = app.serve(Eaeu(now=app.clock))
    days = [DAY - timedelta(back) for back in range(4)]
    ids = [source_id for day in days for source_id in eaeu.add_day("AM", "certificate", day, 5)]
    app.clock.advance(days=5)
    for day in days:
        app.collect("eaeu", "certificate", day)
    app.clock.advance(days=2)
    eaeu.set_status(ids[7], "suspended")
    assert (refreshed(app, eaeu).days_swept, len(eaeu.log), stale(app)) == (4, 2, [])  # one row, from each end
    assert app.ids(where="status = 'suspended'") == [ids[7]]


def test_a_goal_that_the_rate_cannot_meet_is_said(app, fsa):
    fsa.add_day("declaration", DAY, 20)
    app.collect(rows_only=True)
    app.configure(status_age=0.001, refresh_budget=5)
    summary = source_state(open_store(app.settings), Russia, app.clock()).age.problem.summary
    assert "and the goal is 1 minute" in summary and "cannot be met" in summary
