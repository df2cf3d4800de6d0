"""A day of the Russian registry, under each way in which it may page, cap and count."""

import json
from datetime import timedelta

import pytest

from certpipe.simulator import Status
from certpipe_tests.support.harness import DAY, requests_for

pytestmark = pytest.mark.thorough


def pages(fsa):
    return [json.loads(entry.request.body) for entry in requests_for(fsa, "listing")]


@pytest.mark.parametrize("kind", ["declaration", "certificate"])
def test_a_day_is_stored_whole_and_other_days_are_left_alone(app, fsa, kind):
    fsa.add_day(kind, DAY, 230)
    other_day = fsa.add_day(kind, DAY + timedelta(1), 20)
    report = app.collect(kind=kind)
    for source_id in other_day:
        fsa.remove(source_id)
    app.assert_store_equals(fsa)
    assert report.verdict == "complete"
    assert app.one("SELECT verdict, registry_count, listed_count, stored_count FROM completeness") == {
        "verdict": "complete",
        "registry_count": 230 if kind == "certificate" else None,
        "listed_count": 230,
        "stored_count": 230,
    }


@pytest.mark.slow
def test_a_weekday_costs_little_more_than_its_cards_and_a_repeat_fetches_none(app, fsa):
    fsa.add_day("declaration", DAY, 3700)
    report = app.collect()
    assert (report.verdict, report.requests) == ("complete", len(fsa.log))
    assert len(fsa.log) <= 1.02 * (3700 + 37)
    app.assert_store_equals(fsa)
    fsa.log.clear()
    assert app.collect().verdict == "complete"
    assert not requests_for(fsa, "card")
    assert len(app.ids()) == 3700


@pytest.mark.slow
@pytest.mark.parametrize(
    ("max_pages", "page_size", "cap", "count"),
    [
        (10, 100, "error", 999),
        (10, 100, "empty", 1000),
        (10, 100, "empty", 1001),
        (20, 50, "error", 1001),
        (20, 100, "error", 2000),
        (21, 100, "error", 2001),
        (3, 100, "repeat", 700),
        (1, 100, "error", 350),
    ],
)
def test_a_day_at_the_edge_of_any_cap_is_whole(app, fsa, max_pages, page_size, cap, count):
    fsa.until_healed(max_pages=max_pages, max_page_size=page_size, cap=cap)
    ids = fsa.add_day("declaration", DAY, count)
    report = app.collect()
    assert (report.verdict, report.bans, report.failures) == ("complete", 0, 0)
    assert app.ids() == sorted(ids)
    assert len(requests_for(fsa, "card")) == count


def test_an_empty_day_is_believed_only_while_the_registry_shows_something(app, fsa):
    report = app.collect()
    assert (report.verdict, report.cause) == ("unverified", "silent")
    fsa.add_day("certificate", DAY + timedelta(1), 1)
    assert app.collect().verdict == "unverified"
    fsa.add_day("declaration", DAY + timedelta(1), 1)
    report = app.collect()
    assert (report.verdict, report.listed_count) == ("complete", 0)


def test_the_second_reading_is_sliced_another_way_and_runs_backwards(app, fsa):
    fsa.add_day("declaration", DAY, 40)
    app.collect()
    readings = {(bool(page["filter"]["columnsSearch"]), page["columnsSort"][0]["sort"]) for page in pages(fsa)}
    assert readings == {(False, "DESC"), (True, "ASC"), (False, "ASC")}  # the last is one page, for its end


@pytest.mark.parametrize("total", [10_000_000, 1000, 500, 40])
def test_a_count_that_ignores_the_filter_is_no_evidence(app, fsa, total):
    fsa.switches.certificate_total = total
    fsa.add_day("certificate", DAY, 150)
    report = app.collect(kind="certificate")
    assert (report.verdict, report.registry_count, report.stored_count, report.missing_count) == (
        "complete",
        None,
        150,
        0,
    )
    assert max(page["page"] for page in pages(fsa)) < 10


def test_rows_that_a_believable_count_includes_and_no_list_shows_leave_the_day_unverified(app, fsa):
    fsa.add_day("certificate", DAY, 30)
    fsa.switches.short_page = (0, 1)
    report = app.collect(kind="certificate")
    assert (report.verdict, report.registry_count) == ("unverified", 30)
    assert "counts 30 rows" in report.reason


@pytest.mark.slow
def test_rows_with_no_number_are_found_even_in_a_slice_that_needs_digits(app, fsa):
    fsa.switches.max_pages = 2
    fsa.add_day("declaration", DAY, 1800, numberless=25)
    report = app.collect()
    assert (report.verdict, report.buffered_count) == ("complete", 25)
    app.assert_store_equals(fsa)


@pytest.mark.slow
@pytest.mark.parametrize(
    "switches",
    [
        {"id_sort": "error"},
        {"id_sort": "ignored", "ties_reverse": False},
        {"ignored_filters": {"number"}},
        {"ignored_filters": {"idApplicantType", "idCertObjectType", "idDeclType"}},
        {"omit_nulls": True, "modern_rows": True},
        {"unstable_order": True},
    ],
    ids="+".join,
)
def test_the_day_is_whole_whichever_guess_about_the_registry_is_wrong(app, fsa, switches):
    fsa.until_healed(max_pages=3, **switches)
    fsa.add_day("declaration", DAY, 520)
    assert app.collect().verdict == "complete"
    app.assert_store_equals(fsa)
    assert app.sql("SELECT DISTINCT unread_fields FROM records") == [{"unread_fields": []}]


def test_a_capped_day_that_no_filter_can_slice_is_never_complete(app, fsa):
    ignored = {"idApplicantType", "idCertObjectType", "idDeclType", "number", "endDate"}
    fsa.until_healed(max_pages=2, cap="empty", id_sort="ignored", ties_reverse=False, ignored_filters=ignored)
    fsa.add_day("declaration", DAY, 520)
    report = app.collect()
    assert (report.verdict, report.stored_count) == ("unverified", 200)
    assert "number" in report.warnings[0]


def test_the_other_pair_of_date_keys_is_tried_for_certificates(app, fsa):
    fsa.switches.certificate_date_keys = ("startDate", "endDate")
    ids = fsa.add_day("certificate", DAY, 30)
    fsa.add_day("certificate", DAY + timedelta(1), 30)
    assert app.collect(kind="certificate").verdict == "complete"
    assert app.ids() == sorted(ids)


def test_an_ignored_date_filter_fails_loudly_and_stores_no_other_day(app, fsa):
    fsa.switches.ignored_filters = {"regDate"}
    ids = fsa.add_day("declaration", DAY, 30)
    fsa.add_day("declaration", DAY + timedelta(1), 30)
    report = app.collect()
    assert (report.verdict, report.cause, app.ids()) == ("unverified", "format changed", sorted(ids))
    assert "date filter was ignored" in report.reason


def test_a_day_is_open_until_midnight_in_moscow(app, fsa):
    today = app.clock().date()
    fsa.add_day("declaration", today, 12)
    app.clock.at = app.clock.at.replace(hour=20, minute=59)
    assert (app.collect(key=today).verdict, len(app.ids())) == ("open", 12)
    fsa.add_day("declaration", today, 3)
    app.clock.advance(minutes=2)
    assert (app.collect(key=today).verdict, len(app.ids())) == ("complete", 15)


def test_a_page_that_fails_twice_costs_nothing(app, fsa):
    fsa.add_day("declaration", DAY, 250)
    fsa.faults.append(Status(503, what="listing", after=2, times=2))
    assert app.collect().verdict == "complete"


def test_a_walk_stops_after_three_failures_and_the_next_resumes_from_there(app, fsa):
    fsa.add_day("declaration", DAY, 850)
    fault = Status(503, what="listing", after=6)
    fsa.faults.append(fault)
    report = app.collect()
    assert (report.verdict, report.stored_count, fault.struck) == ("unverified", 600, 3)
    assert f"page 6 of {DAY}" in report.reason
    fsa.heal()
    fsa.log.clear()
    assert app.collect().verdict == "complete"
    assert [page["page"] for page in pages(fsa) if not page["filter"]["columnsSearch"]] == [0, 6, 7, 8, 0]
    assert len(requests_for(fsa, "card")) == 250
    app.assert_store_equals(fsa)


def test_a_row_that_arrives_between_a_break_and_the_resume_is_not_lost(app, fsa):
    fsa.add_day("declaration", DAY, 450)
    fsa.faults.append(Status(503, what="listing", after=4))
    app.collect()
    fsa.heal()
    fsa.add_day("declaration", DAY, 2, old_ids=True)
    assert app.collect().verdict == "complete"
    app.assert_store_equals(fsa)
