"""The example in docs/adding-a-source.md, run as it is written."""

import re
import sys
from datetime import timedelta
from pathlib import Path
from types import ModuleType

import pytest

from certpipe.simulator import HtmlPage, Registry
from certpipe.simulator.faults import Route
from certpipe.simulator.wire import json_reply
from certpipe.sources import SOURCES
from certpipe_tests.support.harness import DAY, requests_for

PAGE = Path(__file__).parents[2] / "docs" / "adding-a-source.md"


class Invented(Registry):
    source = "example"

    def __init__(self):
        super().__init__()
        self.finds_days, self.row_states, self.counts = True, {}, True
        self.spoil = lambda page: page
        self.cards = [
            {"id": n, "number": f"EX-{n:04}", "day": str(DAY), "state": "valid", "applicantName": f"Company {n}"}
            for n in range(120)
        ]

    def _route(self, request):
        source_id = request.path.removeprefix("/documents").strip("/")
        return Route("card", source_id=source_id) if source_id else Route("listing")

    def _answer(self, request, route):
        if route.source_id:
            return json_reply(self.cards[int(route.source_id)])
        cards = [card for card in self.cards if request.param("day") in ("", card["day"] * self.finds_days)]
        ordered = cards[:: -1 if request.param("order") == "desc" else 1]
        page = ordered[int(request.param("offset")) :][: int(request.param("limit"))]
        rows = [{key: card[key] for key in ("id", "number", "day", "state")} for card in page]
        rows = [row | {"state": self.row_states.get(row["id"], row["state"])} for row in rows]
        return json_reply(self.spoil({"total": len(cards) if self.counts else None, "rows": rows}))


@pytest.fixture
def registry(app, monkeypatch):
    (code,) = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    module = ModuleType("example_source")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    exec(compile(code, str(PAGE), "exec"), module.__dict__)
    SOURCES.append(module.Example)
    app.configure("example", rate=5000, lanes=8)
    yield app.serve(Invented())
    SOURCES.remove(module.Example)


def test_the_example_collects_a_day_follows_a_change_and_is_not_fooled_by_a_notice(app, registry):
    report = app.collect("example", "certificate")
    assert (report.verdict, report.registry_count, report.stored_count) == ("complete", 120, 120)

    registry.cards[7] |= {"state": "withdrawn", "seal": "new"}
    registry.log.clear()
    assert app.collect("example", "certificate").verdict == "complete"
    assert len(requests_for(registry, "card")) == 1
    columns = "number, status, registered_on, applicant_name, unread_fields"
    changed = app.one(f"SELECT {columns} FROM documents WHERE source_id = '7'")
    assert tuple(changed.values()) == ("EX-0007", "terminated", DAY, "Company 7", ["seal"])

    registry.faults.append(HtmlPage())
    assert app.collect("example", "certificate").verdict == "unverified"


def test_an_empty_day_needs_another_day_that_shows_rows(app, registry):
    assert app.collect("example", "certificate", DAY - timedelta(2)).verdict == "complete"
    far = DAY - timedelta(100)
    assert app.collect("example", "certificate", far).verdict == "unverified"
    app.collect("example", "certificate")
    assert app.collect("example", "certificate", far).verdict == "complete"

    registry.finds_days = False
    assert app.collect("example", "certificate", DAY + timedelta(1)).verdict == "unverified"


def test_an_uncounted_day_of_a_round_length_is_proved_by_two_readings(app, registry):
    registry.counts = False
    del registry.cards[100:]
    report = app.collect("example", "certificate")
    assert (report.verdict, report.ground, report.stored_count) == ("complete", "agreed", 100)


def test_the_example_holds_a_card_against_its_row(app, registry):
    registry.row_states[7] = "withdrawn"
    assert app.collect("example", "certificate").verdict == "short"
    assert (app.ids("quarantine"), app.ids("validity", "verdict = 'terminated'")) == (["7"], ["7"])


def test_the_example_is_valid_only_within_a_term_that_it_can_read(app, registry):
    del registry.cards[4:]
    for card, until in zip(registry.cards, ["2099-01-01", "2020-01-01", "31.02.2020", None], strict=True):
        card["until"] = until
    app.collect("example", "certificate")
    verdicts = [row["verdict"] for row in app.sql("SELECT verdict FROM validity ORDER BY source_id")]
    assert verdicts == ["valid", "expired", "ambiguous", "valid"]


def test_the_example_keeps_apart_the_rows_that_have_no_id(app, registry):
    del registry.cards[5:]
    registry.cards[3]["id"] = registry.cards[4]["id"] = None
    report = app.collect("example", "certificate")
    assert (report.listed_count, report.cause) == (5, "")
    assert app.ids("records", "source_id NOT LIKE 'no-id-%'") == ["0", "1", "2"]


@pytest.mark.parametrize(
    ("total", "verdict", "count"),
    [("3", "complete", 3), (3.0, "complete", 3), ("4", "unverified", 4), ({"value": 3}, "complete", None)],
)
def test_a_count_may_be_of_any_type(app, registry, total, verdict, count):
    del registry.cards[3:]
    registry.spoil = lambda page: page | {"total": total}
    report = app.collect("example", "certificate")
    assert (report.verdict, report.registry_count, report.stored_count) == (verdict, count, 3)


@pytest.mark.parametrize(("page", "error"), [({}, "KeyError"), ([], "TypeError"), ({"rows": [7]}, "AttributeError")])
def test_a_reply_that_trips_its_reader_is_asked_for_again_and_ends_in_a_verdict(app, registry, page, error):
    registry.spoil = lambda _: page
    report = app.collect("example", "certificate")
    assert (report.verdict, report.cause, report.requests) == ("unverified", "format changed", 3)
    assert f"reading the reply failed with {error} (HTTP 200" in report.reason
