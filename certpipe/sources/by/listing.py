"""The rows of one body, or of the whole register. One list holds both kinds."""

from collections.abc import Sequence
from datetime import date, timedelta
from functools import cache
from typing import Any

from certpipe.language import tr
from certpipe.model.dates import iso_day
from certpipe.model.document import Kind
from certpipe.model.errors import Cause, RequestFailed
from certpipe.model.listing import Axis, BrokenPage, Facets, Listing, Owner, Page, PageQuery, Plan, Row, Slice
from certpipe.model.partition import OTHER
from certpipe.sources.axes import Beginnings
from certpipe.sources.by import numbers
from certpipe.sources.by.api import Api
from certpipe.sources.by.protocol import record_id
from certpipe.sources.eec import kinds
from certpipe.sources.eec.mapping import ZONE
from certpipe.sources.eec.notation import plain
from certpipe.sources.shapes import stable_bytes

_LIKE = "filter[DocId][like]"
_COUNTRY = "112"
_YEARS = range(2015, 2035)


class StartDates(Axis):
    """Years, then months, so that no page lies deep in a list that is growing.

    A row with no start date fits no part. The count then shows it missing, and the next plan reads without dates.
    """

    name = "DocStartDate"

    def parts(self, cuts: Slice) -> Sequence[str]:
        if not cuts:
            return ["earlier", *map(str, _YEARS), "later"]
        period = cuts[-1].value
        return [f"{period}-{month:02}" for month in range(1, 13)] if period.isdecimal() else ()

    def admits(self, value: str, facets: Facets) -> bool | None:
        if not (shown := facets.get(self.name)):
            return None
        first, last = _bounds(value)
        return (first or date.min) <= date.fromisoformat(shown) <= (last or date.max)

    def describe(self, value: str) -> str:
        first, last = (str(day or "…") for day in _bounds(value))
        return tr("only those registered from {first} to {last}", first=first, last=last)


@cache
def _bounds(period: str) -> tuple[date | None, date | None]:
    """A day wider at each end, since it is not known whether the filter includes its bounds."""
    if period == "earlier":
        return None, date(_YEARS.start, 1, 1)
    if period == "later":
        return date(_YEARS.stop - 1, 12, 31), None
    year, _, month = period.partition("-")
    first = date(int(year), int(month or 1), 1)
    return first - timedelta(days=1), (first + timedelta(days=31 if month else 366)).replace(day=1)


class BodyListing(Listing):
    def __init__(self, api: Api, kind: Kind, body: str, text: str | None = None) -> None:
        self._api, self._kind, self._body = api, kind, body
        self._text = numbers.search_text(body) if body and text is None else text or ""
        self.split_at = api.settings.split_at
        size, serials = api.settings.page_size, Beginnings([f"{body} "], "#####")
        self.plans = [
            Plan(page_size=size, axes=[StartDates()]),
            Plan(page_size=size, descending=False),
            Plan(page_size=size - 1, axes=[StartDates()], always_split=True, descending=False),
            Plan(page_size=size, axes=[serials], always_split=True),
        ]

    async def page(self, query: PageQuery) -> Page:
        cuts = dict(query.cuts)
        filters = [(_LIKE, text)] if (text := cuts.get(Beginnings.name, self._text)) else []
        whose = tr("body {code}", code=self._body) if self._body else tr("the register")
        label: str = tr("page {page:d} of {list}", page=query.index + 1, list=whose)
        if period := cuts.get(StartDates.name):
            label += f", {period}"
            bounds = zip(("gte", "lte"), _bounds(period), strict=True)
            filters += [(f"filter[DocStartDate][{sign}]", f"{day:%d.%m.%Y}") for sign, day in bounds if day]
        found = await self._api.rows(label, filters, page=query.index + 1, size=query.size, descending=query.descending)
        if found.page is not None and found.page <= query.index:
            return Page(total=found.total, last=True)  # past the end, the last page comes again
        rows = [self.row_of(item) for item in found.items]
        if not all(map(self._fits, rows)):
            detail = tr("{request}: the filter by number was ignored", request=label)
            raise BrokenPage(rows, RequestFailed(Cause.FORMAT_CHANGED, detail), self._fits)
        return Page(rows=rows, total=found.total, last=None if found.pages is None else query.index + 1 >= found.pages)

    def _fits(self, row: Row) -> bool:
        return row.whole or self._text.strip() in (row.facets[Beginnings.name] or "")

    def admits(self, facets: Facets) -> bool | None:
        return self._text in (facets.get(Beginnings.name) or "") or None

    def wider(self) -> "BodyListing | None":
        """A search for what every number has, and then no search at all."""
        if not self._text:
            return None
        return BodyListing(self._api, self._kind, self._body, "" if self._text == _COUNTRY else _COUNTRY)

    def showing(self, row: Row) -> "BodyListing | None":
        number = row.facets.get(Beginnings.name) or ""
        body = numbers.body_of(number)
        return (
            BodyListing(self._api, self._kind, self._body, numbers.search_text(body) if body else number)
            if number
            else None
        )

    def row_of(self, item: Any) -> Row:
        # Empty members come and go, which is no change in the document.
        raw = stable_bytes(plain(item))
        if not (source_id := record_id(item)):
            return Row.without_id(raw)
        number = str(item.get("DocId") or "")
        kind = kinds.by_number(number)
        owner = Owner(kind or self._kind, numbers.body_of(number))
        return Row(
            source_id=source_id,
            raw=raw,
            facets={StartDates.name: iso_day(item.get("certdecltr_DocStartDate"), ZONE), Beginnings.name: number},
            owner=owner,
            home=OTHER if self._body and not owner.body else "",  # the search has found the body in its number
            kind_in_card=kind is None,
            shows_status=b'"docStatusCode"' in raw,
        )
