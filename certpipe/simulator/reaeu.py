"""The exports of FSA's keyed API, with its quotas."""

import gzip
import hashlib
from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from typing import ClassVar

import orjson

from certpipe.simulator.faults import Route
from certpipe.simulator.registry import Clock, Registry, Switches, real_time
from certpipe.simulator.wire import Json, Request, Response, json_reply

_IDS = {"active": 6, "terminated": 14, "suspended": 15}


@dataclass(slots=True)
class ReaeuSwitches(Switches):
    FAULTS: ClassVar[tuple[str, ...]] = ("corrupt",)

    may_export: bool = True
    gzipped: bool = True
    downloads_a_day: int = 3
    deltas_kept: int = 7
    corrupt: bool = False


class Reaeu(Registry):
    source = "reaeu"
    switches: ReaeuSwitches

    def __init__(self, *, now: Clock = real_time) -> None:
        super().__init__(now=now)
        self.key = "simulated-key"
        self.switches = ReaeuSwitches()
        self.in_russia: dict[str, str | None] = {}
        """By number, the status as the last file gave it."""
        self.downloads: Counter[tuple[date, str]] = Counter()
        self._pending: dict[str, str | None] = {}
        self._files: dict[str, bytes] = {}
        self._full: Json | None = None
        self._deltas: list[Json] = []

    def decide(self, number: str, status: str | None) -> None:
        """None leaves the document with no status in Russia. It shows in the next file."""
        self._pending[number] = status

    def make_files(self, *, full: bool = False) -> None:
        """What the service does each morning: yesterday's delta, and now and then a new full file."""
        yesterday, changed = self.today() - timedelta(days=1), self._pending
        self.in_russia, self._pending = self.in_russia | changed, {}
        if full or not self._full:
            self._full, self._deltas = self._file("reaeu-full.jsonl.gz", self.in_russia), []
            return
        delta = self._file(f"reaeu-delta-{yesterday}.jsonl.gz", changed) | {
            "section": "REAEU",
            "coversDate": str(yesterday),
        }
        self._deltas = [*self._deltas, delta][-self.switches.deltas_kept :]

    def correct_delta(self, place: int, statuses: dict[str, str | None]) -> None:
        self._deltas[place] |= self._file(f"reaeu-delta-{self._deltas[place]['coversDate']}.jsonl.gz", statuses)

    def _file(self, name: str, statuses: dict[str, str | None]) -> Json:
        lines = (
            {"id": hashlib.md5(number.encode()).hexdigest(), "numberDoc": number, "idStatusEAEU": "01"}
            | ({"idStatusInRF": _IDS[status]} if status else {})
            for number, status in statuses.items()
        )
        text = b"".join(orjson.dumps(line) + b"\n" for line in lines)
        data = self._files[name] = (
            gzip.compress(text, mtime=int(self.now().timestamp())) if self.switches.gzipped else text
        )
        facts = {"sizeBytes": len(data), "sha256": hashlib.sha256(data).hexdigest(), "recordCount": len(statuses)}
        return {"url": f"/sync/export/{name}", "generatedAt": self.now().isoformat()} | facts

    def _route(self, request: Request) -> Route:
        return Route("card" if request.path.endswith(".gz") else "meta")

    def _answer(self, request: Request, route: Route) -> Response:
        name = request.path.removeprefix("/sync/export/")
        if request.headers.get("api-key") != self.key:
            return _error(401)
        if not self.switches.may_export:
            return _error(403)
        if name == "manifest":
            return json_reply(
                {"rssFull": None, "rdsFull": None, "reaeuFull": self._full, "deltasSinceFull": self._deltas}
            )
        if name not in self._files:
            return _error(404)
        method = self.today(), name.split("-")[1].removesuffix(".jsonl.gz")
        self.downloads[method] += 1
        if self.downloads[method] > self.switches.downloads_a_day:
            return _error(429)
        return Response(200, {"content-type": "application/gzip"}, self._files[name] + b"!" * self.switches.corrupt)


def _error(status: int) -> Response:
    return json_reply({"status": status, "code": "MRKTPLS-APP", "detail": "Запрос отклонён"}, status)
