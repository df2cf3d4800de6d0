"""Documents beyond the look-ahead, and numbers that people give for them."""

import pytest

from certpipe_tests.support.kyrgyz import queries, start, views

KIND = "declaration"


def number(serial):
    return f"ЕАЭС KG417/049.Д.{serial:07}"


def collect(app, swis, **options):
    swis.log.clear()
    return app.collect("kg", KIND, "049", **options)


@pytest.fixture
def begun(app, swis):
    swis.switches.matching = "exact"
    swis.skip("049", KIND, 304)
    swis.issue("049", KIND, 6)
    start(app, number(305))


def issue_after_a_gap(swis):
    swis.skip("049", KIND, 70)
    swis.issue("049", KIND, 8)


def test_a_first_pass_finds_a_short_run_after_a_gap_and_says_how_far_it_looked(app, swis, begun):
    issue_after_a_gap(swis)
    report = collect(app, swis)
    app.assert_store_equals(swis)
    assert (report.verdict, report.hole_count) == ("complete", 70)
    assert report.reason.endswith("it looked as far as serial 488; serials below 305 were not asked about")


@pytest.mark.slow
@pytest.mark.parametrize(("days", "options"), [(0, {"sweep": True}), (7, {})])
def test_a_sweep_and_a_weekly_pass_ask_for_each_of_the_next_hundred(app, swis, begun, days, options):
    collect(app, swis)
    issue_after_a_gap(swis)
    assert "as far as serial 330" in collect(app, swis).reason
    app.clock.advance(days=days)
    collect(app, swis, **options)
    app.assert_store_equals(swis)


def test_a_mistyped_addition_moves_no_cursor(app, swis, begun):
    collect(app, swis)
    start(app, number(2310))
    swis.issue("049", KIND, 5)
    report = collect(app, swis)
    app.assert_store_equals(swis)
    assert number(2310) in queries(swis)
    assert (views(app)[0].cursor, views(app)[0].holes) == (315, [])
    assert report.requests < 60


def test_an_addition_that_the_registry_shows_is_reached(app, swis, begun):
    collect(app, swis)
    swis.skip("049", KIND, 200)
    swis.issue("049", KIND, 3)
    start(app, number(512))
    collect(app, swis)
    app.assert_store_equals(swis)
    assert views(app)[0].cursor == 513


def test_a_mistyped_start_gives_way_to_the_right_number(app, swis):
    swis.skip("049", KIND, 356)
    swis.issue("049", KIND, 6)
    start(app, number(2357))
    assert collect(app, swis).verdict == "unverified"
    start(app, number(357))
    report = collect(app, swis)
    app.assert_store_equals(swis)
    assert (report.verdict, views(app)[0].cursor) == ("complete", 362)
    assert report.requests < 200
