"""The manifest, and the files that it names."""

import gzip
import hashlib
import io
import zlib
from collections.abc import Callable, Iterator
from datetime import date
from typing import Any, NamedTuple, TypeVar

from certpipe.clean.status_words import status_named
from certpipe.model.dates import parse_date
from certpipe.model.document import Status
from certpipe.model.errors import Cause, RequestFailed
from certpipe.model.fetch import Fetcher, Reply, Request, Unrecognised, load_json
from certpipe.sources.ru.parser import STATUSES
from certpipe.sources.ru.protocol import MOSCOW

T = TypeVar("T")
_REFUSALS = {403: (Cause.LIST_CLOSED, "this key may not use it"), 429: (Cause.THROTTLED, "the quota is spent")}


class Export(NamedTuple):
    method: str  # full or delta; each has its own quota
    day: date  # on which a full file was made, or that a delta covers
    sha256: str
    records: int | None

    @property
    def name(self) -> str:
        return "reaeu-full.jsonl.gz" if self.method == "full" else f"reaeu-delta-{self.day}.jsonl.gz"


class Manifest(NamedTuple):
    full: Export | None
    deltas: list[Export]  # oldest first


class StatedStatus(NamedTuple):
    entry_id: str
    number: str
    status: str  # empty if Russia says nothing


def status_of(code: object) -> Status:
    text = str(code).strip().removesuffix(".0")
    return STATUSES.get(int(text), Status.UNKNOWN) if text.isdecimal() else status_named(text)


async def manifest(fetcher: Fetcher, key: str) -> Manifest:
    def read(reply: Reply) -> Manifest:
        try:
            found = reply.json()
            full, deltas = found["reaeuFull"], found.get("deltasSinceFull") or []
            ours = (each for each in deltas if str(each["section"]).lower() == "reaeu")
            return Manifest(
                _export("full", full, "generatedAt") if full else None,
                sorted(_export("delta", each, "coversDate") for each in ours),
            )
        except (KeyError, TypeError, ValueError, AttributeError):
            raise Unrecognised("the manifest lacks reaeuFull, or an entry lacks its date or checksum") from None

    return await _ask(fetcher, key, "manifest", read)


async def download(fetcher: Fetcher, key: str, export: Export) -> bytes:
    """From the protocol's own path: a URL in the manifest could take the key to another host."""

    def read(reply: Reply) -> bytes:
        reply.expect_ok()
        return reply.body

    data = await _ask(fetcher, key, export.name, read)
    if hashlib.sha256(data).hexdigest() != export.sha256:
        raise RequestFailed(
            Cause.FORMAT_CHANGED, f"{export.name}: its checksum is not the manifest's, so it is not used"
        )
    return data


def entries(export: Export, data: bytes) -> Iterator[StatedStatus]:
    """A line that cannot be read fails the file, since a missing entry would lift a status."""
    count = 0
    try:
        with gzip.open(io.BytesIO(data)) if data.startswith(b"\x1f\x8b") else io.BytesIO(data) as lines:
            for line in filter(bytes.strip, lines):
                item, count = {name.lower(): value for name, value in load_json(line).items()}, count + 1
                code, number = item.get("idstatusinrf"), str(item["numberdoc"] or "")
                status = "" if code in (None, "") else status_of(code)
                yield StatedStatus(str(item.get("id") or item.get("objectid") or ""), number, status)
    except (ValueError, KeyError, AttributeError, OSError, EOFError, zlib.error):
        raise RequestFailed(Cause.FORMAT_CHANGED, f"{export.name}: it cannot be read after record {count}") from None
    if export.records not in (None, count):
        raise RequestFailed(
            Cause.FORMAT_CHANGED, f"{export.name}: its count of records is {count}, not {export.records}"
        )


def _export(method: str, entry: dict[str, Any], dated_by: str) -> Export:
    day, count = parse_date(entry[dated_by], MOSCOW), entry.get("recordCount")
    if day is None:
        raise ValueError
    return Export(method, day, entry["sha256"].lower(), count if isinstance(count, int) else None)


async def _ask(fetcher: Fetcher, key: str, name: str, read: Callable[[Reply], T]) -> T:
    """A refusal is the key's, so no other route is tried."""
    headers = {"API-Key": key, "Accept-Encoding": "identity"}
    request = Request(label=name, path=f"/sync/export/{name}", headers=headers)
    answer = await fetcher.fetch(request, lambda reply: reply if reply.status in _REFUSALS else read(reply))
    if isinstance(answer, Reply):
        cause, why = _REFUSALS[answer.status]
        raise RequestFailed(cause, f"{name}: {why} ({answer})")
    return answer
