"""A day of the shared register."""

import re
from datetime import timedelta

import pytest

from certpipe.model.document import Kind
from certpipe.model.errors import SettingsError
from certpipe.model.partition import Body
from certpipe.model.partitioning import BY_BODY
from certpipe.simulator import Eaeu, Status
from certpipe.sources.eaeu import SharedRegister
from certpipe.sources.eaeu.listing import DayListing
from certpipe.store.coverage import bodies
from certpipe_tests.support.harness import DAY

KINDS = ("declaration", "certificate")


@pytest.fixture
def eaeu(app):
    app.configure("eaeu", page_size=20)
    return app.serve(Eaeu(now=app.clock))


def collect_day(app):
    return [app.collect("eaeu", kind) for kind in KINDS]


def fill(eaeu, count=12):
    for country in ("AM", "BY", "KG", "KZ", "RU"):
        for kind in KINDS:
            eaeu.add_day(country, kind, DAY, count)


@pytest.mark.slow
@pytest.mark.parametrize(
    "switches",
    [
        {"midnight": "moscow", "date_encoding": "long", "html_entities": True},
        {"midnight": "utc", "absent_kind_share": 1, "instance_codes_share": 1},
        {"max_limit": 7},
        {"sorts": False},
        {"ignored_filters": {"_id"}},
        {"ignored_filters": {"conformityDocKindCode", "unifiedCountryCode.value"}},
    ],
    ids=lambda switches: "+".join(switches),
)
def test_a_day_is_whole_and_alone_whichever_guess_is_wrong(app, eaeu, switches):
    eaeu.until_healed(**switches)
    fill(eaeu)
    neighbours = [i for offset in (-1, 1) for i in eaeu.add_day("KZ", "certificate", DAY + timedelta(offset), 5)]
    reports = collect_day(app)
    assert [(r.verdict, r.registry_count, r.stored_count) for r in reports] == [("complete", 60, 60)] * 2
    for source_id in neighbours:
        eaeu.remove(source_id)
    app.assert_store_equals(eaeu)
    assert app.sql("SELECT DISTINCT unread_fields, warnings FROM records") == [{"unread_fields": [], "warnings": []}]


def test_a_day_costs_one_request_a_page_and_uses_only_operators_known_to_work(app, eaeu):
    eaeu.add_day("RU", "declaration", DAY, 110)
    assert app.collect("eaeu").requests == 6 + 2  # the list's other end, and records with no date
    assert app.collect("eaeu", "certificate").verdict == "complete"
    used = {operator for entry in eaeu.log for operator in re.findall(r"\$\w+", entry.request.body.decode())}
    assert used <= {"$eq", "$ne", "$in", "$and", "$or", "$gt", "$lte", "$regex"}
    assert {entry.request.param("skip") for entry in eaeu.log} == {"0"}


@pytest.mark.parametrize("ignored", [set(), {"unifiedCountryCode.value"}])
def test_only_the_chosen_member_states_are_collected(app, eaeu, ignored):
    eaeu.switches.ignored_filters = ignored
    fill(eaeu, 3)
    app.configure("eaeu", countries="kz, am")
    report = app.collect("eaeu")
    assert (report.verdict, report.registry_count) == ("complete", 6)
    assert app.sql("SELECT DISTINCT country FROM records ORDER BY 1") == [{"country": "AM"}, {"country": "KZ"}]


def test_choosing_fewer_member_states_keeps_the_rest_and_casts_no_doubt(app, eaeu):
    fill(eaeu, 4)
    app.collect("eaeu")
    app.configure("eaeu", countries="KG")
    report = app.collect("eaeu")
    assert (report.verdict, report.requests, len(app.ids())) == ("complete", 3, 20)


def test_a_country_outside_the_union_is_a_wrong_setting(app):
    app.configure("eaeu", countries="KZ,UZ")
    with pytest.raises(SettingsError, match="CERTPIPE_EAEU__COUNTRIES: name one or more of AM, BY"):
        app.source("eaeu")


def test_an_ignored_date_filter_fails_loudly_and_stores_no_other_day(app, eaeu):
    eaeu.switches.ignored_filters = {"docStartDate"}
    eaeu.add_day("BY", "declaration", DAY + timedelta(1), 3)
    report = app.collect("eaeu")
    assert (report.verdict, report.cause, app.ids()) == ("unverified", "format changed", [])


def test_a_forbidden_collection_is_asked_for_once_and_named(app, eaeu):
    app.configure("eaeu", collection="renamed")
    report = app.collect("eaeu")
    assert (report.verdict, report.cause, len(eaeu.log)) == ("unverified", "list closed", 1)
    assert "CERTPIPE_EAEU__COLLECTION" in report.reason


def test_an_empty_day_is_complete_while_other_days_show(app, eaeu):
    eaeu.add_day("BY", "certificate", DAY - timedelta(30), 1)
    report = app.collect("eaeu")
    assert (report.verdict, report.listed_count) == ("complete", 0)


def test_a_failing_search_for_undated_records_does_not_keep_the_day_from_being_stored(app, eaeu):
    ids = eaeu.add_day("RU", "declaration", DAY, 20)
    eaeu.faults.append(Status(504, times=3))
    report = app.collect("eaeu")
    assert (report.verdict, report.ground, app.ids()) == ("unverified", "list-unread", sorted(ids))


def test_late_records_with_early_ids_are_found_after_a_broken_walk(app, eaeu):
    eaeu.add_day("RU", "declaration", DAY, 90)
    eaeu.faults.append(Status(504, after=3))
    assert app.collect("eaeu").verdict == "unverified"
    eaeu.heal()
    eaeu.add_day("KG", "declaration", DAY, 6)
    assert app.collect("eaeu").verdict == "complete"
    app.assert_store_equals(eaeu)


def test_a_corrected_date_moves_the_record_to_its_new_day(app, eaeu):
    moved, *_ = eaeu.add_day("BY", "declaration", DAY, 4)
    app.collect("eaeu")
    eaeu.set_date(moved, DAY - timedelta(1))
    report = app.collect("eaeu")
    assert (report.verdict, report.stored_count) == ("complete", 3)
    app.assert_store_equals(eaeu)


def test_a_body_whose_list_is_paged_by_key_gets_routine_passes(app, eaeu, monkeypatch):
    """No source is both. This one stands in, with a day's list for a body's."""
    build = DayListing.__init__

    def newest_first(listing, *arguments):
        build(listing, *arguments)
        listing.plans = listing.plans[2:]

    monkeypatch.setattr(DayListing, "__init__", newest_first)
    monkeypatch.setattr(SharedRegister, "partitioning", BY_BODY)
    bodies.add(app.database, [Body("eaeu", Kind.DECLARATION, str(DAY))])
    eaeu.add_day("RU", "declaration", DAY, 90)
    app.collect("eaeu")
    report = app.collect("eaeu")
    assert (report.verdict, report.registry_count) == ("complete", 90)
    assert report.requests == 3
