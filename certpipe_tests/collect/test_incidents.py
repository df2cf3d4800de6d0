"""Each named incident ends whole, or with a cause; one run after the fault makes the day whole."""

from dataclasses import dataclass, replace

import orjson
import pytest

from certpipe.simulator import INCIDENTS, Cut, Fault, Fsa, Proxy, Status
from certpipe_tests.support.harness import DAY, requests_for
from certpipe_tests.support.virtual import Virtual

pytestmark = pytest.mark.thorough

SIZE = 330
CLEAN_COST = SIZE + 20
ENDINGS = {
    "geo-block": ("unverified", "geo-block"),
    "dies-mid-walk": ("short", "unreachable"),  # two pages show 200 rows, and 150 of their cards come
    "all-banned": ("unverified", "all banned"),
    "silence": ("unverified", "silent"),
    "new-infrastructure": ("unverified", "URL changed"),
    "html-200": ("unverified", "format changed"),
    "failing-cards": ("short", "unreachable"),
}


@pytest.fixture
def world(app):
    world = Virtual(app, Fsa(now=app.clock), [Proxy("first"), Proxy("second")])
    app.configure("ru", rate=50)
    world.ids = world.registry.add_day("declaration", DAY, SIZE)
    return world


@pytest.mark.slow
@pytest.mark.parametrize("name", INCIDENTS)
def test_an_incident_ends_whole_or_with_its_cause(world, app, name):
    world.write_list({"first": "DE" if name == "geo-block" else "RU"})
    INCIDENTS[name].start(world.registry, world.proxies)
    report = world.collect()
    assert (report.verdict, report.cause) == ENDINGS.get(name, ("complete", ""))
    assert report.requests <= 3 * CLEAN_COST
    if name in ENDINGS:
        world.registry.heal()
        assert world.collect().verdict == "complete"
    app.assert_store_equals(world.registry)


def test_a_moved_api_is_followed_by_a_setting(world, app):
    INCIDENTS["new-infrastructure"].start(world.registry)
    app.configure("ru", path_prefix="/v2")
    assert world.collect().verdict == "complete"


@pytest.mark.parametrize("code", [500, 404])
def test_when_no_card_works_the_day_is_short_and_they_are_not_all_asked_for(world, code):
    world.registry.faults.append(Status(code, what="card"))
    report = world.collect()
    assert (report.verdict, report.listed_count, report.missing_count, report.absent_count) == ("short", SIZE, SIZE, 0)
    assert report.requests < CLEAN_COST


def test_cards_that_always_fail_do_not_starve_the_others(world):
    world.registry.faults.append(Status(500, ids=set(world.ids[:60])))
    assert world.collect().missing_count == 60
    report = world.collect()
    assert (report.missing_count, "BASE_URL" in report.reason) == (60, False)
    assert len([entry for entry in requests_for(world.registry, "card") if entry.source_id == world.ids[0]]) <= 2 * 4


def test_the_whole_rows_of_a_page_that_broke_off_are_kept(world, app):
    world.registry.faults.append(Cut(what="listing"))
    report = world.collect()
    assert report.verdict == "unverified"
    assert 40 <= report.stored_count <= 60


@pytest.mark.parametrize("crashes", [False, True])
def test_a_whole_day_in_one_page_is_kept_as_far_as_it_came_and_finished_later(world, app, monkeypatch, crashes):
    registry, listing = world.registry, world.registry._listing
    registry.switches.max_page_size = SIZE * 2
    with monkeypatch.context() as patch:
        patch.setattr(registry, "_listing", lambda kind, body: listing(kind, body | {"size": SIZE * 2}))
        registry.faults += [Cut(what="listing")] * crashes
        report = world.collect()
    assert report.verdict == ("unverified" if crashes else "complete")
    assert report.stored_count > (0.4 * SIZE if crashes else SIZE - 1)
    registry.heal()
    assert world.collect().verdict == "complete"
    app.assert_store_equals(registry)
    assert len(requests_for(registry, "card")) == SIZE


@dataclass
class Edited(Fault):
    edit: object = None

    def reply(self, answer):
        healthy = answer()
        value = orjson.loads(healthy.body)
        self.edit(value)
        return replace(healthy, body=orjson.dumps(value))


def test_an_unreadable_card_is_quarantined_once_and_fails_no_other(world, app):
    bad = world.ids[5]
    world.registry.faults.append(Edited(lambda card: card.update(applicant="Примеров"), ids=[bad]))
    report = world.collect()
    assert (report.verdict, report.stored_count, report.quarantined_count) == ("short", SIZE - 1, 1)
    row = app.one("SELECT source_id, reason FROM quarantine")
    assert (row["source_id"], "applicant" in row["reason"], "Примеров" in row["reason"]) == (bad, True, False)
    world.registry.log.clear()
    assert (world.collect().verdict, requests_for(world.registry, "card")) == ("short", [])


def test_a_card_of_a_new_shape_stores_no_half_empty_row(world, app):
    def gutted(card):
        card |= {"holder": card.pop("applicant"), "goods": card.pop("product")}

    world.registry.faults.append(Edited(gutted, what="card"))
    assert (world.collect().verdict, app.ids()) == ("short", [])


def test_a_new_field_is_reported_and_breaks_nothing(world, app):
    world.registry.faults.append(Edited(lambda card: card["applicant"].update(acceptedOnline=True), what="card"))
    assert world.collect().verdict == "complete"
    assert app.sql("SELECT DISTINCT unread_fields FROM records") == [{"unread_fields": ["applicant.acceptedOnline"]}]


def test_an_end_date_under_a_new_name_is_not_taken_for_no_end(world, app):
    def renamed(reply):
        for each in reply.get("items", [reply]):
            each["endsOn"] = each.pop("declEndDate", None)

    world.registry.faults += [Edited(renamed, what="card"), Edited(renamed, what="listing")]
    world.collect()
    dated = [each.source_id for each in world.registry.truth() if each.valid_until and each.status == "active"]
    assert app.ids("record_validity", "doubt = 'term unread'") == sorted(dated) != []


def test_codes_that_the_dictionary_lacked_are_filled_in_later_with_no_card_fetched(world, app):
    world.registry.faults.append(Edited(lambda reply: reply.update(tnved=[]), what="dictionary"))
    assert "dictionaries lack" in world.collect().warnings[0]
    world.registry.heal()
    world.registry.log.clear()
    assert (world.collect().warnings, requests_for(world.registry, "card")) == ([], [])
    app.assert_store_equals(world.registry)


def test_a_dictionary_outage_stores_no_record_without_its_codes(world, app):
    world.registry.faults.append(Status(500, what="dictionary"))
    assert (world.collect().verdict, app.ids()) == ("short", [])
