"""The REST API, which follows the conventions of the Yii2 framework."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from certpipe.language import tr
from certpipe.model.fetch import Fetcher, Reply, Request, Unrecognised
from certpipe.sources.by.protocol import ID, SITE, BySettings, record_id

T = TypeVar("T")
Params = Sequence[tuple[str, str]]


@dataclass(frozen=True, slots=True)
class Items:
    """One page of a list, with what `_meta` says of it."""

    items: list[Any]
    total: int | None
    pages: int | None
    page: int | None


class Api:
    def __init__(self, fetcher: Fetcher, settings: BySettings) -> None:
        self._fetcher, self.settings = fetcher, settings

    async def rows(self, label: str, filters: Params, *, page: int, size: int, descending: bool = True) -> Items:
        """Light rows, of both kinds. Pages start at 1."""
        params = [("page", str(page)), ("per-page", str(size)), ("sort", f"-{ID}" if descending else ID), *filters]
        if self.settings.send_trts:
            params.append(("query[trts]", "1"))
        return await self._get(label, "tsouz-certifs-light", _read_rows, params)

    async def card(self, source_id: str) -> bytes | None:
        def read(reply: Reply) -> bytes | None:
            if reply.status == 404:
                return None
            if record_id(reply.json()) != source_id:
                raise Unrecognised(f"the reply is not this card: its {ID} is missing or differs")
            return reply.body

        return await self._get(f"card {source_id}", f"tsouz-certifs/{source_id}", read)

    async def dictionary(self, name: str) -> list[Any]:
        """The first page of a short dictionary; empty if the registry has none by that name."""

        def read(reply: Reply) -> list[Any]:
            return [] if reply.status == 404 else _read_items(reply).items

        return await self._get(tr("dictionary {name}", name=name), name, read, [("per-page", "100")])

    async def _get(self, label: str, path: str, read: Callable[[Reply], T], params: Params = ()) -> T:
        headers = {"Accept": "application/json", "Referer": SITE}  # Yii2 can answer in XML too
        request = Request(label=label, path=f"/tsouz/{path}", params=params, headers=headers)
        return await self._fetcher.fetch(request, read)


def _read_items(reply: Reply) -> Items:
    envelope = reply.json()
    items = envelope.get("items") if isinstance(envelope, dict) else None
    if not isinstance(items, list):
        raise Unrecognised("the reply has no list of items")
    meta = envelope.get("_meta")
    told = (str(meta.get(key)) if isinstance(meta, dict) else "" for key in ("totalCount", "pageCount", "currentPage"))
    total, pages, page = (int(value) if value.isdecimal() else None for value in told)
    return Items(items, total if total is not None and total >= len(items) else None, pages, page)


def _read_rows(reply: Reply) -> Items:
    found = _read_items(reply)
    if found.items and not any(map(record_id, found.items)):
        raise Unrecognised(tr("no row has a {field}", field=ID))
    # A row may lack its number. If a long page has none, the member was renamed.
    if len(found.items) >= 20 and not any(isinstance(item, dict) and "DocId" in item for item in found.items):
        raise Unrecognised("no row has a DocId")
    return found
