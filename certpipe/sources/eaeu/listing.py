"""One day of one kind. Its rows are whole records, so a day costs a request for each page and no cards."""

from collections.abc import Sequence
from copy import copy
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise
from typing import Any, Self

from certpipe.language import tr
from certpipe.model.document import Kind
from certpipe.model.errors import Cause, RequestFailed
from certpipe.model.listing import Axis, BrokenPage, Facets, Listing, Owner, Page, PageQuery, Plan, Row, Slice
from certpipe.model.proof import Proof
from certpipe.sources.eaeu.api import Api, Condition, Found, iso_date, object_id
from certpipe.sources.eaeu.protocol import ALL_COUNTRIES, kind_of, record_id
from certpipe.sources.eec import kinds
from certpipe.sources.eec.mapping import ZONE, instant
from certpipe.sources.eec.notation import plain
from certpipe.sources.shapes import stable_bytes

START = "docStartDate"
COUNTRY = "unifiedCountryCode.value"
LONG_AGO, FAR_AHEAD = datetime(2000, 1, 1, tzinfo=UTC), datetime(2100, 1, 1, tzinfo=UTC)
ANY_DAY = {START: {"$gt": iso_date(LONG_AGO)}}
CONTROL_DAYS = timedelta(days=14)


class Countries(Axis):
    name = COUNTRY
    total = False  # a record may name no country

    def __init__(self, countries: Sequence[str]) -> None:
        self._countries = countries

    def parts(self, cuts: Slice) -> Sequence[str]:
        return () if self.name in dict(cuts) else self._countries

    def admits(self, value: str, facets: Facets) -> bool:
        return facets.get(COUNTRY) == value

    def describe(self, value: str) -> str:
        return tr("only those issued in {code}", code=value)


class Ids(Axis):
    """Ranges of `_id`, which starts with the second of its making: before, in and after a day, and then halves."""

    name = "_id"

    def __init__(self, after: datetime, until: datetime) -> None:
        self._edges = [0, *(int(moment.timestamp()) << 64 for moment in (after, until)), 16**24 - 1]

    def parts(self, cuts: Slice) -> Sequence[str]:
        edges = self._edges
        if self.name in dict(cuts):
            low, high = (int(each, 16) for each in dict(cuts)[self.name].split())
            edges = [low, (low + high) // 2, high] if high - low > 1 else []
        return [f"{low:024x} {high:024x}" for low, high in pairwise(edges)]

    def admits(self, value: str, facets: Facets) -> bool | None:
        low, high = value.split()
        return low < shown.lower() <= high if (shown := facets.get(self.name)) else None

    def describe(self, value: str) -> str:
        first, last = value.split()
        return tr("only ids from {first} to {last}", first=first, last=last)


def of_kind(kind: Kind) -> list[Condition]:
    """The other kind is excluded, where asking for this one would lose the records that have no code."""
    return [{"conformityDocKindCode": {"$ne": code}} for code, other in kinds.CODES.items() if other is not kind]


def start_of(record: Any) -> datetime | None:
    return instant(plain(record.get(START))) if record_id(record) else None


class DayListing(Listing):
    by_key = True

    def __init__(self, api: Api, kind: Kind, day: date) -> None:
        self._api, self._kind, self._day = api, kind, day
        # With every member chosen there is no filter, so that a record that names no country is still listed.
        self.countries = () if api.settings.countries == ALL_COUNTRIES else api.settings.countries
        # `$gt` and `$lte` are the two comparisons that are known to work, so the bounds lie a second before midnight.
        self._after = datetime.combine(day, time(), ZONE) - timedelta(seconds=1)
        self._until = self._after + timedelta(days=1)
        self.keys_work = True
        self._chosen = True  # whether `countries` narrows its queries
        self.unread: Proof | None = None  # about an annex that could not be opened
        self._offsets: dict[tuple[Slice, str], int] = {}
        size, countries, ids = api.settings.page_size, Countries(api.settings.countries), Ids(self._after, self._until)
        self.plans = [
            Plan(page_size=size, descending=False),
            Plan(page_size=size, descending=True, axes=[countries, ids], always_split=True),
            Plan(page_size=size - 1, descending=True),
            Plan(page_size=size - 1, descending=False, axes=[ids], always_split=True),
        ]

    async def page(self, query: PageQuery) -> Page:
        by_key = self.keys_work
        offset = self._offsets.get((query.cuts, query.after), query.index * query.size)
        found = await self._ask(query, by_key, offset)
        rows = [self.row_of(record) for record in found.records]
        if others := {record_id(record) for record in found.records if not self._is_of_day(record)}:
            detail = tr(
                "{request}: the date filter was ignored, and records of other days came back",
                request=self._label(query),
            )
            raise BrokenPage(rows, RequestFailed(Cause.FORMAT_CHANGED, detail), lambda row: row.source_id not in others)
        if by_key and not _in_order(query, found.records):
            # Paging by key skips records unless both the sort and the filter by id are honoured. Offsets need neither.
            self.keys_work = False
            if query.after:
                return await self.page(query)
        if rows:
            self._offsets[query.cuts, rows[-1].source_id] = offset + len(rows)
        return Page(rows=rows, total=None if query.after else found.matched)

    def admits(self, facets: Facets) -> bool | None:
        """A filter by kind or country that is ignored does no harm, since each record tells its own."""
        return (facets.get("day") == str(self._day) and self._is_wanted(facets)) or None

    def wider(self) -> "DayListing | None":
        if self._after == LONG_AGO:
            return None
        near = self._until - self._after < CONTROL_DAYS
        return self._like(*((self._after - CONTROL_DAYS, self._until) if near else (LONG_AGO, FAR_AHEAD)))

    def showing(self, row: Row) -> "DayListing | None":
        if not (day := row.facets.get("day")):
            return None
        other, country = DayListing(self._api, self._kind, date.fromisoformat(day)), row.facets[COUNTRY] or ""
        other.countries = (country,) if self.countries and country in ALL_COUNTRIES else ()
        return other

    def doubt(self) -> Proof | None:
        return self.unread

    def _like(self, after: datetime, until: datetime) -> Self:
        other = copy(self)
        other._after, other._until, other._offsets, other._chosen = after, until, {}, False
        return other

    def _is_wanted(self, facets: Facets) -> bool:
        return facets.get("kind") == self._kind and (not self.countries or facets.get(COUNTRY) in self.countries)

    def _span(self) -> list[Condition]:
        return [{START: {"$gt": iso_date(self._after), "$lte": iso_date(self._until)}}]

    def _conditions(self, cuts: Slice) -> list[Condition]:
        conditions = [*self._span(), *of_kind(self._kind)]
        narrowed = dict(cuts)
        if countries := [narrowed[COUNTRY]] if COUNTRY in narrowed else self._chosen and self.countries:
            conditions.append({COUNTRY: {"$in": countries}})
        if Ids.name in narrowed:
            low, high = map(object_id, narrowed[Ids.name].split())
            conditions.append({"_id": {"$gt": low, "$lte": high}})
        return conditions

    async def _ask(self, query: PageQuery, by_key: bool, offset: int) -> Found:
        conditions = self._conditions(query.cuts)
        by_key = by_key and bool(record_id({"_id": query.after}))
        if by_key:
            last = object_id(query.after)
            conditions.append({"_id": {"$lte": last, "$ne": last} if query.descending else {"$gt": last}})
        return await self._api.find(
            self._label(query),
            conditions,
            limit=query.size,
            skip=0 if by_key else offset,
            descending=query.descending,
            count=not query.after,
        )

    def _label(self, query: PageQuery) -> str:
        return f"page {query.index} of {self._day}" + "".join(f", {cut.value}" for cut in query.cuts)

    def _is_of_day(self, record: Any) -> bool:
        if not record_id(record):
            return True
        moment = self._moment_of(record)
        return moment is not None and self._after < moment <= self._until

    def _moment_of(self, record: Any) -> datetime | None:
        return start_of(record)

    def row_of(self, record: Any) -> Row:
        raw = stable_bytes(record)
        if not (source_id := record_id(record)):
            return Row.without_id(raw)
        code = record.get("unifiedCountryCode")
        country = str(code.get("value") if isinstance(code, dict) else code)
        kind, start = kind_of(record), start_of(record)
        day = str(start.astimezone(ZONE).date()) if start else None
        facets = {COUNTRY: country, Ids.name: source_id, "kind": kind, "day": day}
        owner = None if self._is_wanted(facets) else Owner(kind, None)
        return Row(source_id=source_id, raw=raw, whole=True, facets=facets, owner=owner)


def _in_order(query: PageQuery, records: Sequence[Any]) -> bool:
    ids = [each for each in (record_id({"_id": query.after}), *map(record_id, records)) if each]
    return ids == sorted(set(ids), reverse=query.descending)
