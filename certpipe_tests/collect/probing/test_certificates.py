from collections import Counter

import pytest

from certpipe.collect.probing.matrix import Matrix
from certpipe.operations import bodies
from certpipe.sources.kg import Kyrgyzstan
from certpipe_tests.support.kyrgyz import change, queries, start, views

KIND = "certificate"


def collect(app, swis, **options):
    swis.log.clear()
    return app.collect("kg", KIND, "049", **options)


def issue(swis, countries, **options):
    for country in countries.split():
        swis.issue("049", KIND, 1, country=country, **options)


def tried(swis, serial):
    return [query.split(".")[1] for query in queries(swis) if query.endswith(f".02.{serial:05}")]


@pytest.fixture
def exact(app, swis):
    swis.switches.matching = "exact"
    issue(swis, "IT TR TR TR IT CN")
    start(app, swis.first_number("049", KIND))
    return swis


@pytest.mark.slow
def test_countries_are_tried_most_frequent_first_until_a_hit_and_for_eleven_serials(app, exact):
    collect(app, exact)
    issue(exact, "CN")
    bodies.switch_country(app.database, Kyrgyzstan, "049", "ru", False, change(app))
    collect(app, exact)
    assert tried(exact, 7)[:3] == ["TR", "IT", "CN"]
    assert len(tried(exact, 7)) == 4  # the last is the control
    assert [len(tried(exact, serial)) for serial in (8, 18, 19)] == [19, 19, 0]
    assert not any(".RU." in query for query in queries(exact))
    matrix = views(app)[0].matrix
    assert (matrix[0].country, matrix[0].share, matrix[-1].country, matrix[-1].enabled) == ("TR", 3 / 7, "RU", False)


def test_a_new_body_starts_from_the_pooled_order_and_a_sloppy_one_keeps_to_it():
    counts = {"001": Counter(PE=9, DE=4), "002": Counter(JP=2)}
    assert Matrix("003", counts, ["CN", "RU", "DE", "IT"], set()).likely()[:4] == ["PE", "DE", "JP", "CN"]
    known = Matrix("002", counts, ["CN", "RU", "DE", "IT"], set())
    assert (known.likely()[0], known.likely(general=True)[0]) == ("JP", "PE")


@pytest.mark.slow
def test_a_rare_country_and_a_slip_are_found_by_the_next_run_and_junk_is_quarantined(app, exact):
    issue(exact, "PE")
    issue(exact, "TR", slip="dot-for-slash")
    (junk,) = exact.issue("049", KIND, 1, junk=True)
    issue(exact, "CN")
    assert collect(app, exact).hole_count == 2
    report = collect(app, exact)
    assert (report.verdict, report.hole_count, app.ids("quarantine")) == ("complete", 0, [junk])
    app.assert_store_equals(exact)


@pytest.mark.slow
def test_an_odd_newest_document_is_found_by_the_daily_look_or_at_once_in_sloppy_mode(app, exact):
    collect(app, exact)
    issue(exact, "PE")
    app.clock.advance(days=1)
    assert collect(app, exact).stored_count == 7
    issue(exact, "DE", slip="slash-for-dot")
    bodies.set_options(app.database, Kyrgyzstan, "049", change(app), sloppy=True, look_ahead=1)
    assert collect(app, exact).stored_count == 8


@pytest.mark.slow
def test_the_bodys_own_spelling_is_learned_from_a_start_number_typed_another_way(app, swis):
    swis.switches.matching = "exact"
    swis.add_body("018", spaced=True, unpadded=True, countries={"CN": 1})
    swis.issue("018", KIND, 3)
    start(app, "KG417/018.cn.02.00001")
    app.collect("kg", KIND, "018")
    assert views(app)[0].next_number == "ЕАЭС KG 417/18.??.02.00004"
    app.assert_store_equals(swis)


def crowd(app, swis, **switches):
    """27 other bodies are ahead of ours, and come first on every page."""
    for name, value in switches.items():
        setattr(swis.switches, name, value)
    for code in range(100, 127):
        swis.add_body(str(code))
        swis.issue(str(code), KIND, 20)
    swis.bodies["049"] = swis.bodies.pop("049")
    issue(swis, "CN TR DE CN")
    start(app, swis.first_number("049", KIND))


@pytest.mark.parametrize(
    "switches",
    [
        {"page_size": 10},
        {"pager": False},
        {"ignored_filters": {"Agency"}},
        {"pager": False, "ignored_filters": {"Agency"}},
        {"min_fragment": 8, "not_found_status": 404, "not_found_text": False},
    ],
    ids=str,
)
def test_other_bodies_that_share_a_tail_neither_hide_a_document_nor_are_stored(app, swis, switches):
    crowd(app, swis, **switches)
    assert collect(app, swis).verdict == "complete"
    assert app.ids() == sorted(document.source_id for document in swis.truth() if document.body == "049")


def test_with_tail_search_no_idle_pass_costs_over_30_requests_and_any_country_costs_one(app, swis):
    crowd(app, swis, page_size=10)
    collect(app, swis)
    idle = [collect(app, swis).requests for _ in range(4)]
    assert idle[0] < idle[3] <= 30  # the fourth looks far ahead
    issue(swis, "PE")
    issue(swis, "NZ", slip="slash-for-dot")
    report = collect(app, swis)
    assert (report.stored_count, report.requests) == (6, idle[0] + 2 + 2)


def test_a_body_that_is_entered_anew_under_another_filter_value_is_still_followed(app, swis):
    crowd(app, swis)
    collect(app, swis)
    swis.add_body("500")
    swis.skip("500", KIND, 100)
    for serial in (5, 6):
        swis.set_number(swis.issue("500", KIND, 1, country="CN")[0], f"ЕАЭС KG417/049.CN.02.{serial:05}")
    assert collect(app, swis).stored_count == 6


def test_the_matrix_takes_over_when_the_site_stops_matching_parts(app, swis):
    issue(swis, "CN CN")
    start(app, swis.first_number("049", KIND))
    collect(app, swis)
    swis.switches.matching = "exact"
    issue(swis, "RU")
    assert collect(app, swis).verdict == "complete"
    app.assert_store_equals(swis)


def test_a_document_that_turns_up_while_the_page_size_is_measured_is_stored(app, swis):
    issue(swis, "CN")
    swis.skip("049", KIND, 1)
    issue(swis, "CN")
    swis.add_body("100")
    swis.skip("100", KIND, 1)
    swis.issue("100", KIND, 1)
    swis.skip("049", KIND, 20_000)
    (far,) = swis.issue("049", KIND, 1, country="CN")
    start(app, swis.first_number("049", KIND))
    collect(app, swis)
    assert ".02." in queries(swis)
    assert far in app.ids()


@pytest.mark.slow
def test_a_body_that_writes_the_space_by_turns_is_whole_after_one_pass(app, exact):
    for spaced, countries in ((True, "DE TR"), (False, "CN"), (True, "TR JP")):
        exact.bodies["049"].spaced = spaced
        issue(exact, countries)
    report = collect(app, exact)
    assert (report.verdict, report.hole_count, views(app)[0].cursor) == ("complete", 0, 11)
    app.assert_store_equals(exact)
