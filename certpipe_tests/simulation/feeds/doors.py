"""Asks each door of the product for its verdicts, as a user would."""

import asyncio
import re
from typing import NamedTuple
from urllib.parse import quote

import httpx

from certpipe.api import Connection
from certpipe.guard import Access
from certpipe.operations.checking import check_numbers
from certpipe.panel import build_app
from certpipe.query.export import export
from certpipe.query.filters import Filters
from certpipe_tests.simulation.feeds.oracle import OUTRANKED
from certpipe_tests.support.stock import csv_rows


class Verdict(NamedTuple):
    door: str
    number: str
    verdict: str


class Doors:
    """They stay open from step to step, as a panel does."""

    def __init__(self, app):
        app.home.mkdir(parents=True, exist_ok=True)
        self._app, self._python, self._states = app, Connection(app.settings), []
        self._panel = build_app(app.settings, Access.of(app.settings, "127.0.0.1", ()), app.clock)

    def checks(self, numbers):
        """The doors that answer for any number."""
        found = {
            "check": [answer.verdict for answer in check_numbers(self._app.runtime(), numbers)],
            "API check": [item["verdict"] for item in self._ask("/api/v1/check", numbers=numbers).json()["items"]],
            "Python check": self._python.check(numbers)["verdict"],
        }
        return [Verdict(door, *pair) for door, each in found.items() for pair in zip(numbers, each, strict=True)]

    def lists(self):
        """By door, the numbers that it lists as valid."""
        app, path = self._app, self._app.home / "valid.csv"
        export(app.database, Filters.read({"status": "valid"}), path, "en", app.clock())
        headings, *rows = csv_rows(path)
        return {
            "export": [row[headings.index("number")] for row in rows],
            "API list": [item["number"] for item in self._ask("/api/v1/documents?status=valid").json()["items"]],
            "Python list": list(self._python.documents(status="valid")["number"]),
        }

    def view(self):
        return [Verdict("validity", *row) for row in self._app.database.rows("SELECT number, verdict FROM validity")]

    def pages(self, records, view):
        """A page costs as much as a door, so those are opened whose record or whose number's verdicts have changed."""
        states = [(each, sorted(v for v in view if v.number == each["number"])) for each in records]
        changed, self._states = [state for state in states if state not in self._states], states
        return [self._page(record) for record, _ in changed]

    def _page(self, record):
        text = self._ask(f"/documents/{record['source']}/{record['kind']}/{quote(record['source_id'], safe='')}").text
        (verdict,) = re.findall(r'<h1>.*<span class="badge [^"]*">([^<]*)</span>\s*</h1>', text)
        return Verdict(OUTRANKED if record["superseded"] else "page", record["number"], verdict)

    def changes(self, after):
        """The feed's entries after a cursor, and the next cursor."""
        found = self._ask(f"/api/v1/changes?after={after}").json()
        return found["items"], found["next"]

    def _ask(self, path, **body):
        async def ask():
            async with httpx.AsyncClient(transport=httpx.ASGITransport(self._panel)) as client:
                return await client.request("POST" if body else "GET", f"http://127.0.0.1{path}", json=body or None)

        return asyncio.run(ask()).raise_for_status()
