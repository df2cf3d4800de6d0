from datetime import date

import pytest

from certpipe.operations import bodies
from certpipe.simulator import Anothers, Stale, Status
from certpipe.sources.kg import Kyrgyzstan
from certpipe.sources.kg.client import SwisClient
from certpipe_tests.support.harness import requests_for
from certpipe_tests.support.kyrgyz import change, queries, start, views

pytestmark = pytest.mark.thorough
KIND = "declaration"


def number(serial):
    return f"ЕАЭС KG417/049.Д.{serial:07}"


def collect(app, swis, **options):
    swis.log.clear()
    return app.collect("kg", KIND, "049", **options)


def begin(app, swis, count=3):
    swis.issue("049", KIND, count)
    start(app, number(1))
    return collect(app, swis)


def test_a_body_starts_at_its_number_and_an_idle_pass_asks_for_the_next_twenty(app, swis):
    swis.skip("049", KIND, 6242)
    older = swis.issue("049", KIND, 2)
    wanted = swis.issue("049", KIND, 30)
    start(app, "EAEU KG417/049.D.0006245")
    assert (collect(app, swis).verdict, app.ids()) == ("complete", sorted(wanted))
    assert queries(swis)[0] == number(6245)
    assert views(app)[0].next_number == number(6275)

    assert collect(app, swis).requests == 21
    assert queries(swis) == [*map(number, range(6275, 6295)), number(6274)]

    bodies.set_options(app.database, Kyrgyzstan, "49", change(app), look_ahead=5, back_to=6240)
    assert collect(app, swis).hole_count == 3
    assert app.ids() == sorted(older + wanted)
    assert queries(swis)[:6] == [*map(number, range(6275, 6280)), number(6244)]


def test_known_numbers_cost_no_request_and_are_no_misses(app, swis):
    begin(app, swis, 30)
    swis.issue("049", KIND, 1)
    bodies.set_start(app.database, Kyrgyzstan, "049", "1", change(app))
    collect(app, swis)
    assert queries(swis)[0] == number(31)
    assert not set(map(number, range(1, 31))) & set(queries(swis))
    app.assert_store_equals(swis)


def test_a_second_document_under_a_known_number_is_stored_when_a_control_shows_it(app, swis):
    begin(app, swis)
    swis.set_number(swis.issue("049", KIND, 1)[0], number(3))
    assert collect(app, swis).stored_count == 4
    app.assert_store_equals(swis)
    assert collect(app, swis).requests == 21


def test_a_serial_that_is_passed_over_costs_one_more_search_with_the_other_spacing(app, swis):
    swis.issue("049", KIND, 1)
    swis.skip("049", KIND, 1)
    assert begin(app, swis).hole_count == 1
    assert [query for query in queries(swis) if query.endswith("0000002")] == [number(2), "ЕАЭС KG 417/049.Д.0000002"]


def test_a_hole_is_swept_by_the_next_run_then_ever_less_often_and_on_request(app, swis):
    swis.issue("049", KIND, 1)
    late = swis.reserve("049", KIND)
    assert (begin(app, swis).hole_count, views(app)[0].holes) == (1, [2])
    swept = []
    for hours in (1, 6, 19, 25, 25):
        app.clock.advance(hours=hours)
        collect(app, swis)
        swept.append(any(query.endswith("0000002") for query in queries(swis)))
    assert swept == [True, False, True, False, True]
    swis.publish(late)
    assert collect(app, swis, sweep=True).hole_count == 0
    app.assert_store_equals(swis)


class FailingHole(Status):
    def covers(self, request, route):
        return "0000002" in str(request)


def test_a_hole_whose_search_always_fails_keeps_no_new_document_out(app, swis):
    swis.issue("049", KIND, 1)
    swis.skip("049", KIND, 1)
    begin(app, swis)
    swis.faults.append(FailingHole(500))
    swis.issue("049", KIND, 5)
    app.clock.advance(hours=1)
    report = collect(app, swis)
    assert (report.verdict, report.stored_count) == ("unverified", 9)
    swis.heal()
    assert collect(app, swis).verdict == "complete"


@pytest.mark.parametrize("matching", ["partial", "exact"])
def test_a_long_gap_is_crossed_by_the_daily_look_far_ahead(app, swis, matching):
    swis.switches.matching = matching
    begin(app, swis)
    swis.skip("049", KIND, 60)
    swis.issue("049", KIND, 30)
    assert collect(app, swis).stored_count == 3
    app.clock.advance(days=1)
    report = collect(app, swis)
    assert (report.verdict, report.hole_count, views(app)[0].cursor) == ("complete", 60, 93)
    app.assert_store_equals(swis)


def test_a_lone_number_far_ahead_is_stored_and_does_not_move_the_cursor(app, swis):
    swis.issue("049", KIND, 2)
    swis.set_number(swis.issue("049", KIND, 1)[0], number(3003))
    report = begin(app, swis, 0)
    assert (report.stored_count, views(app)[0].cursor) == (3, 2)
    assert (report.verdict, report.warnings, "0003003 stands alone" in report.reason) == ("complete", [], True)


def test_a_start_that_the_registry_has_never_shown_is_unverified_until_it_is_corrected(app, swis):
    begin(app, swis, 14)
    bodies.set_start(app.database, Kyrgyzstan, "049", "15", change(app))
    assert collect(app, swis).verdict == "complete"
    bodies.set_start(app.database, Kyrgyzstan, "049", "1500", change(app))
    swis.issue("049", KIND, 3)
    report = collect(app, swis)
    assert (report.verdict, report.ground) == ("unverified", "unknown-start")
    bodies.set_start(app.database, Kyrgyzstan, "049", "15", change(app))
    assert collect(app, swis).verdict == "complete"
    app.assert_store_equals(swis)


def test_a_start_set_by_hand_skips_a_gap_takes_the_new_spelling_and_is_recorded(app, swis):
    swis.switches.matching = "exact"
    begin(app, swis)
    swis.skip("049", KIND, 70_000)
    swis.bodies["049"].spaced = True
    swis.issue("049", KIND, 2)
    bodies.set_start(app.database, Kyrgyzstan, "049", "KG 417/049.Д.0070004", change(app, "a new book"))
    assert collect(app, swis).hole_count == 0
    assert queries(swis)[0] == "ЕАЭС KG 417/049.Д.0070004"
    app.assert_store_equals(swis)
    assert app.one("SELECT who, change FROM operator_changes WHERE reason = 'a new book'") == {
        "who": "tester",
        "change": "declarations: starts at ЕАЭС KG 417/049.Д.0070004; the cursor was at 3",
    }


def test_a_search_that_shows_only_other_numbers_answers_for_no_hole(app, swis):
    begin(app, swis)
    late = swis.issue("049", KIND, 2)
    swis.switches.page_size = 1
    swis.lies.append(Anothers(faces=["row"], ids=app.ids()))
    report = collect(app, swis)
    assert (report.verdict, report.cause) == ("unverified", "format changed")
    swis.heal()
    assert (collect(app, swis).verdict, set(late) - set(app.ids())) == ("complete", set())


def test_a_site_that_drops_a_short_search_text_is_still_collected(app, swis, monkeypatch):
    search = SwisClient.search

    async def dropping(client, kind, text, **options):
        return await search(client, kind, text if len(text) > 15 else "417/049", **options)

    monkeypatch.setattr(SwisClient, "search", dropping)
    swis.switches.page_size = 1
    assert (begin(app, swis, 4).verdict, len(app.ids())) == ("complete", 4)


def test_a_silent_site_answers_for_no_hole_and_moves_no_cursor(app, swis):
    swis.issue("049", KIND, 1)
    late = swis.reserve("049", KIND)
    begin(app, swis)
    swis.publish(late)
    swis.issue("049", KIND, 2)
    swis.switches.silent = True
    report = collect(app, swis)
    assert (report.verdict, report.cause, views(app)[0].cursor) == ("unverified", "silent", 5)
    assert app.one("SELECT serial, sweeps FROM holes") == {"serial": 2, "sweeps": 0}
    swis.heal()
    assert collect(app, swis).verdict == "complete"
    app.assert_store_equals(swis)


def test_an_outage_in_mid_pass_keeps_what_was_found_and_records_no_hole(app, swis):
    swis.faults.append(Status(503, what="search", after=4))
    report = begin(app, swis, 8)
    assert (report.verdict, report.stored_count, report.hole_count, views(app)[0].cursor) == ("unverified", 4, 0, 4)
    swis.heal()
    app.clock.advance(hours=1)
    collect(app, swis)
    assert queries(swis)[0] == number(5)
    app.assert_store_equals(swis)


def test_the_cursor_waits_for_a_failed_card(app, swis):
    swis.issue("049", KIND, 2)
    swis.faults.append(Status(500, what="card", ids=swis.issue("049", KIND, 1)))
    assert (begin(app, swis).verdict, views(app)[0].cursor) == ("short", 2)
    swis.heal()
    assert (collect(app, swis).verdict, views(app)[0].cursor) == ("complete", 6)
    assert len(requests_for(swis, "card")) == 1
    app.assert_store_equals(swis)


def test_a_first_pass_that_left_holes_and_no_document_is_repaired(app, swis):
    swis.switches.matching = "exact"
    swis.issue("049", KIND, 2)
    swis.skip("049", KIND, 1)
    swis.faults.append(Status(500, what="card"))
    assert (begin(app, swis).verdict, app.ids()) == ("short", [])
    swis.heal()
    assert collect(app, swis, sweep=True).verdict == "complete"
    app.assert_store_equals(swis)


def test_a_demand_for_a_login_is_a_closed_list_where_there_is_no_token_to_renew(app, swis):
    swis.faults.append(Status(401))
    assert begin(app, swis).cause == "list closed"


def test_a_document_whose_card_is_denied_is_stored_from_its_row(app, swis):
    swis.faults.append(Status(404, what="card", ids=swis.issue("049", KIND, 1)))
    assert begin(app, swis).verdict == "complete"
    app.assert_store_equals(swis, ("number", "status", "product", "applicant_name", "valid_until"))


def test_a_lost_record_is_fetched_again_without_a_search(app, swis):
    begin(app, swis)
    app.database.execute(f"ALTER TABLE record_versions DELETE WHERE number = '{number(2)}' SETTINGS mutations_sync = 1")
    assert collect(app, swis).verdict == "complete"
    assert number(2) not in queries(swis)
    app.assert_store_equals(swis)


@pytest.mark.parametrize(
    ("matching", "reason"), [("partial", "has no ЕАЭС KG417/049.Д.0000900"), ("exact", "check it")]
)
def test_a_start_number_that_does_not_exist_is_not_called_complete(app, swis, matching, reason):
    swis.switches.matching = matching
    swis.issue("049", KIND, 2)
    start(app, number(900))
    report = collect(app, swis)
    assert report.verdict == "unverified"
    assert reason in report.reason


def test_a_stale_row_under_a_true_card_heals_by_a_plain_repeat(app, swis):
    ids = swis.issue("049", KIND, 3)
    swis.lies.append(Stale(faces=["row"], snapshot=swis.snapshot()))
    swis.set_end(ids[1], date(2040, 1, 1))
    start(app, number(1))
    assert collect(app, swis).verdict == "short"
    swis.heal()
    app.clock.advance(minutes=10)
    assert collect(app, swis).verdict == "complete"
    assert app.ids("records", "valid_until = '2040-01-01'") == [ids[1]]


@pytest.mark.parametrize(("spoilt", "verdict"), [(1, "complete"), (4, "short")])
def test_a_card_that_is_anothers_on_two_days_gives_its_record_nothing(app, swis, spoilt, verdict):
    ids = swis.issue("049", KIND, 4)[:spoilt]
    swis.lies.append(Anothers(faces=["card"], ids=ids))
    start(app, number(1))
    collect(app, swis)
    app.clock.advance(days=1)
    assert collect(app, swis).verdict == verdict
    assert app.ids("records", "applicant_address = ''") == sorted(ids)
