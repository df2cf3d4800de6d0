"""Belarus by body, under each guess about how its API pages, filters and names kinds."""

from dataclasses import replace
from datetime import date, timedelta

import pytest

from certpipe.model.document import Kind
from certpipe.model.errors import UsageError
from certpipe.model.listing import Owner
from certpipe.model.partition import OTHER, Body
from certpipe.simulator import Belgiss, Status
from certpipe.sources.by import Belarus
from certpipe.sources.by.listing import BodyListing
from certpipe.sources.by.numbers import body_of
from certpipe.store.coverage import bodies
from certpipe_tests.support.harness import requests_for

BODY = "010.02"


class Changing(Belgiss):
    """Can withhold start dates, and gain a document between two pages."""

    def __init__(self, **options):
        super().__init__(**options)
        self.undated = set()
        self.arrivals = 0

    def _light(self, document):
        row = super()._light(document)
        return row | {"certdecltr_DocStartDate": None} if document.source_id in self.undated else row

    def _narrow(self, found, attribute, operator, value):
        found = super()._narrow(found, attribute, operator, value)
        return [each for each in found if attribute != "DocStartDate" or each.source_id not in self.undated]

    def _listing(self, request, *, light):
        if self.arrivals and request.param("page") == "3":
            self.arrivals -= 1
            self.add(BODY, "declaration", 1)
        return super()._listing(request, light=light)


@pytest.fixture
def belgiss(app):
    return app.serve(Changing(now=app.clock))


def collect_body(app, code=BODY, kind="declaration", **options):
    bodies.add(app.database, [Body("by", Kind(kind), code)])
    return app.collect("by", kind, code, **options)


def verdicts(reports):
    return {report.verdict for report in reports}


def test_bodies_are_discovered_and_their_counts_add_up_to_the_register(app, belgiss):
    belgiss.add("018", "certificate", 4)
    belgiss.add(BODY, "declaration", 130)
    belgiss.add(BODY, "certificate", 9)
    belgiss.add(None, "certificate", 2)
    belgiss.bodies.remove("018")
    assert verdicts(app.collect_bodies("by")) == {"complete"}
    app.assert_store_equals(belgiss)
    counts = app.sql("SELECT kind, partition_key, registry_count, stored_count FROM completeness ORDER BY 1, 2")
    assert [tuple(row.values()) for row in counts] == [
        ("certificate", BODY, 9, 9),
        ("certificate", "018", 4, 4),
        ("certificate", OTHER, 2, 2),
        ("declaration", BODY, 130, 130),
        ("declaration", OTHER, 0, 0),
    ]
    assert len(requests_for(belgiss, "card")) == 145


@pytest.mark.slow
@pytest.mark.parametrize(
    "switches",
    [
        {"max_page_size": 7},
        {"past_the_end": "empty", "needs_referer": True, "absent": "empty"},
        {"kind_codes": "shifted", "absent": "missing", "full_list": False, "authority_list": False},
    ],
    ids="+".join,
)
def test_the_register_is_whole_whichever_guess_is_wrong(app, belgiss, switches):
    belgiss.until_healed(**switches)
    belgiss.add(BODY, "declaration", 28, numberless=2)
    belgiss.add(BODY, "certificate", 9, numberless=3)
    assert verdicts(app.collect_bodies("by")) == {"complete"}
    app.assert_store_equals(belgiss)
    assert (len(app.ids("buffer", "kind = 'declaration'")), len(app.ids("buffer", "kind = 'certificate'"))) == (2, 3)
    assert app.sql("SELECT DISTINCT unread_fields, warnings FROM records") == [{"unread_fields": [], "warnings": []}]
    belgiss.log.clear()
    assert verdicts(app.collect_bodies("by", full=True)) == {"complete"}
    assert not requests_for(belgiss, "card")


def test_a_number_that_merely_contains_the_body_is_left_to_its_own(app, belgiss):
    ours = belgiss.add("018", "certificate", 3)
    (stranger,) = belgiss.add(BODY, "certificate", 1)
    belgiss.set_number(stranger, "ЕАЭС BY/112 02.01. ТР 018 010.02 00276")
    report = collect_body(app, "018", "certificate")
    assert (report.verdict, report.registry_count, app.ids()) == ("complete", 3, ours)


def test_an_ignored_number_filter_fails_loudly(app, belgiss):
    ours = belgiss.add(BODY, "declaration", 2)
    belgiss.add("777", "declaration", 2)
    belgiss.switches.ignored_filters = {"DocId"}
    report = collect_body(app)
    assert (report.verdict, report.cause, app.ids()) == ("unverified", "format changed", ours)


def test_a_failing_card_of_unknown_kind_hides_no_body_and_is_fetched_later(app, belgiss):
    numberless, *_ = belgiss.add(BODY, "certificate", 4, numberless=1)
    belgiss.faults.append(Status(500, what="card", ids=[numberless]))
    reports = app.collect_bodies("by")
    assert [(r.partition.key, r.verdict) for r in reports] == [(OTHER, "short"), (OTHER, "short"), (BODY, "complete")]
    belgiss.heal()
    assert verdicts(app.collect_bodies("by")) == {"complete"}
    assert app.sql("SELECT kind, source_id FROM buffer") == [{"kind": "certificate", "source_id": numberless}]


def test_rows_that_get_their_numbers_move_to_their_body(app, belgiss):
    ids = belgiss.add(BODY, "declaration", 12, numberless=9)
    app.collect_bodies("by")
    for source_id in ids:
        belgiss.set_number(source_id)
    assert verdicts(app.collect_bodies("by")) == {"complete"}
    app.assert_store_equals(belgiss)
    assert app.sql("SELECT DISTINCT partition_key FROM records") == [{"partition_key": BODY}]
    assert app.sql("SELECT DISTINCT verdict FROM completeness") == [{"verdict": "complete"}]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("switches", "undated", "arrivals"),
    [
        ({}, 0, 0),
        ({"inclusive_dates": False}, 0, 0),
        ({"ignored_filters": {"DocStartDate"}}, 0, 0),
        ({}, 0, 3),
        ({}, 3, 0),
        ({"ascending_sort": False}, 3, 9),
    ],
    ids=["plain", "open bounds", "no date filter", "growing", "undated rows", "undated, growing and unsorted"],
)
def test_a_large_body_is_split_by_dates_and_loses_no_row(app, belgiss, switches, undated, arrivals):
    app.configure("by", page_size=10, split_at=40)
    for day in (date(2012, 5, 5), date(2024, 12, 31), date(2025, 1, 1), date(2025, 1, 31), date(2025, 2, 1)):
        ids = belgiss.add(BODY, "declaration", 22, day=day)
    belgiss.until_healed(**switches)
    belgiss.undated, belgiss.arrivals = set(ids[:undated]), arrivals
    report = collect_body(app)
    assert (report.verdict, report.registry_count) == ("complete", len(belgiss.truth()))
    app.assert_store_equals(belgiss)
    assert any(entry.request.param("filter[DocStartDate][lte]") for entry in belgiss.log)


@pytest.mark.slow
def test_a_routine_pass_costs_a_few_requests_and_a_week_later_the_list_is_read_whole(app, belgiss):
    app.configure("by", page_size=20)
    belgiss.add(BODY, "declaration", 150)
    belgiss.add(BODY, "certificate", 10)
    app.collect_bodies("by")
    assert [report.requests for report in app.collect_bodies("by")] == [2] * 4
    belgiss.add(BODY, "declaration", 2)
    belgiss.add("555", "certificate", 1)
    reports = app.collect_bodies("by")
    assert (verdicts(reports), sum(report.requests for report in reports)) == ({"complete"}, 4 * 2 + 2 + 3)
    app.assert_store_equals(belgiss)
    assert reports[-1].registry_count == 152
    app.clock.at += timedelta(days=8)
    assert collect_body(app).requests >= 9


def test_a_routine_pass_notices_a_row_that_appears_deep_in_the_list(app, belgiss):
    app.configure("by", page_size=20)
    ids = belgiss.add(BODY, "declaration", 70)
    belgiss.set_number(ids[30], "")
    collect_body(app)
    belgiss.set_number(ids[30])
    assert collect_body(app).verdict == "complete"
    app.assert_store_equals(belgiss)


def test_a_block_that_looks_like_a_hang_ends_the_run_after_three_requests(app, belgiss):
    app.configure("by", timeout=0.2)
    belgiss.add(BODY, "declaration", 3)
    belgiss.switches.blocked = True
    report = collect_body(app)
    assert (report.verdict, report.requests) == ("unverified", 3)
    assert "no route works" in report.reason


@pytest.mark.parametrize(
    ("number", "body"),
    [
        ("ЕАЭС BY/112 02.01. ТР018 010.02 00276", "010.02"),
        ("ЕАЭС № BY/112 11.01. ТР021 018 05361", "018"),
        ("ТС BY/112 02.01. 002 00671", "002"),
        ("BY 112 03.12.120.01 00009", ""),
        ("", ""),
    ],
)
def test_the_body_is_the_group_before_the_serial(number, body):
    assert body_of(number) == body


def test_a_body_can_be_typed_in_three_ways_and_anything_else_is_refused():
    typed = [" 010.02 ", "BY/112 010.02", "ЕАЭС BY/112 02.01. ТР018 010.02 00276"]
    assert {Belarus.body_code(each) for each in typed} == {"010.02"}
    with pytest.raises(UsageError, match="no Belarusian body"):
        Belarus.body_code("minsk")


def test_a_hollow_card_sends_no_row_to_the_other_kind(app, belgiss):
    (numberless,) = belgiss.add(BODY, "certificate", 1, numberless=1)
    belgiss.amend(numberless, hollow=True)
    report = app.collect("by", "certificate", OTHER)
    assert (report.listed_count, report.verdict) == (1, "short")


def test_a_row_that_names_the_walked_body_as_its_owner_is_counted(app, belgiss, monkeypatch):
    read = BodyListing.page

    async def with_owners(listing, query):
        page = await read(listing, query)
        return replace(page, rows=[replace(row, owner=row.owner or Owner(Kind.DECLARATION, BODY)) for row in page.rows])

    monkeypatch.setattr(BodyListing, "page", with_owners)
    belgiss.add(BODY, "declaration", 7)
    report = collect_body(app)
    assert (report.verdict, report.listed_count, report.stored_count) == ("complete", 7, 7)
