"""Lists that are not one day's: the rows of a number, and the rows of the unusual statuses."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

import orjson

from certpipe.model.dates import LATEST
from certpipe.model.document import Kind, Status
from certpipe.model.listing import BrokenPage, Cut, PageQuery, Row
from certpipe.model.lookup import Finds, Search, Shown, Span
from certpipe.sources.ru.api import Api
from certpipe.sources.ru.axes import Digits, EndDates
from certpipe.sources.ru.listing import PAGE_SIZE, DayListing
from certpipe.sources.ru.parser import STATUSES

UNUSUAL = [code for code, status in STATUSES.items() if status not in (Status.ACTIVE, Status.ARCHIVED)]
_ACTIVE = [code for code, status in STATUSES.items() if status is Status.ACTIVE]
_ARCHIVED = 1
_MOST_PAGES = 5  # of a search for one number
_KEY = re.compile(
    r"(?:RU(?P<kind>[CD]))?[A-Z]{2}(?P<body>\D{2}\d{2,3})(?P<type>\D?)(?P<serial>\d{5,6}?)(?P<year>\d\d|\?\?)?"
)
_CYRILLIC = str.maketrans("ABEKMHOPCTYXD", "АВЕКМНОРСТУХД")


def searches(key: str) -> list[list[Search]]:
    """From the body's code on, since old numbers are stored with no prefix. Then by the serial alone."""
    match = _KEY.fullmatch(key.rpartition(":")[2])
    if not match:
        return []
    body, letter, serial = match["body"].translate(_CYRILLIC), match["type"].translate(_CYRILLIC), match["serial"]
    year = f"/{match['year']}".rstrip("?") if match["year"] else ""
    declared = match["kind"] == "D" or (not match["kind"] and letter == "Д")
    kinds = [Kind.DECLARATION if declared else Kind.CERTIFICATE] if match["kind"] or letter else list(Kind)[:2]
    narrow = f"{body}.{letter}{'.' * bool(match['kind'] and letter)}{serial}{year}"
    return [[Search(kind, text) for kind in kinds] for text in (narrow, serial + year)]


async def find(api: Api, search: Search) -> Finds:
    assert search.kind
    listing = DayListing(api, search.kind, None, {})
    rows: list[Row] = []
    if not search.text:
        return Finds(_shown(search.kind, await listing.head()))
    for index in range(_MOST_PAGES):
        page = await _page(listing, PageQuery(cuts=(Cut(Digits.name, search.text),), index=index, size=PAGE_SIZE))
        rows += page or []
        if page is not None and len(page) < PAGE_SIZE:
            return Finds(_shown(search.kind, rows))
    return Finds(_shown(search.kind, rows), "the search found too many rows to read")


class Sweep:
    """Each slice is read in both orders, which have to agree."""

    def __init__(self, api: Api, kind: Kind, today: date) -> None:
        self._api, self._kind, self._today = api, kind, today
        self._rows: dict[str, Row] = {}

    async def read(self, span: Span) -> Finds:
        """A document that is archived before its term would pass for valid, so those are always listed."""
        lists: list[tuple[list[int], bool]] = [([*UNUSUAL, _ARCHIVED], False)]
        if not span.with_archived:
            lists = [(UNUSUAL, False), ([_ARCHIVED], True)]
        doubt = ""
        for codes, in_term in lists:
            doubt = doubt or await self._slice(span.first, span.last, codes, in_term)
        if not doubt:
            control = await self._listing(span.first, span.last, _ACTIVE).head(self._cuts(not span.with_archived))
            if not control or any(_status(row) not in _ACTIVE for row in control):
                doubt = "the same filter does not find the documents in force"
        return Finds(_shown(self._kind, list(self._rows.values())), doubt)

    async def _slice(self, first: date, last: date, codes: list[int], in_term: bool) -> str:
        listing, readings = self._listing(first, last, codes), []
        for descending in (True, False):
            ids: list[str] = []
            for index in range(listing.max_pages):
                query = PageQuery(
                    cuts=self._cuts(in_term), index=index, size=PAGE_SIZE, descending=descending, by_id=True
                )
                page = await _page(listing, query)
                if any(_status(row) not in codes for row in page or ()):
                    return "the filter by status is ignored"
                if in_term and any((row.facets.get(EndDates.name) or "") < str(self._today) for row in page or ()):
                    return "the filter by end date is ignored"
                self._rows |= {row.source_id: row for row in page or ()}
                ids += [row.source_id for row in page or ()]
                if page is None or len(page) < PAGE_SIZE:
                    break
            if page is None or len(page) == PAGE_SIZE:
                break
            readings.append(ids)
        if len(readings) == 2 and readings[0] == readings[1][::-1] and len(set(ids)) == len(ids):
            return ""
        if first == last or (len(readings) == 2 and readings[0] == readings[1]):
            return f"two readings of {first} in opposite orders do not mirror each other"
        middle = first + (last - first) // 2
        halves = ((first, middle), (middle + timedelta(days=1), last))
        return await self._slice(*halves[0], codes, in_term) or await self._slice(*halves[1], codes, in_term)

    def _listing(self, first: date, last: date, codes: list[int]) -> DayListing:
        listing = DayListing(self._api, self._kind, last, {}).like(first, last)
        listing.statuses = codes
        return listing

    def _cuts(self, in_term: bool) -> tuple[Cut, ...]:
        return (Cut(EndDates.name, f"{self._today} {LATEST}"),) * in_term


async def _page(listing: DayListing, query: PageQuery) -> Sequence[Row] | None:
    """None if the register refuses to page so far."""
    try:
        page = await listing.page(query)
    except BrokenPage as broken:
        raise broken.error from None
    return None if page.capped else page.rows


def _status(row: Row) -> Any:
    item = orjson.loads(row.raw)
    return item.get("idStatus") if isinstance(item, dict) else None


def _shown(kind: Kind, rows: Sequence[Row]) -> list[Shown]:
    return [Shown(row.facets.get(Digits.name) or "", kind, row.facets.get("day") or "", row) for row in rows]
