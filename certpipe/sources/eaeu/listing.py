"""One day of one kind. Its rows are whole records, so a day costs a request for each page and no cards."""

import hashlib
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from certpipe.model.document import Kind
from certpipe.model.errors import Cause, RequestFailed
from certpipe.model.listing import Axis, BrokenPage, Facets, Listing, Owner, Page, PageQuery, Plan, Row, Slice
from certpipe.sources.eaeu.api import Api, Condition, Found, iso_date, object_id, stable_bytes
from certpipe.sources.eaeu.protocol import MEMBERS, kind_of, record_id
from certpipe.sources.eec import kinds
from certpipe.sources.eec.mapping import ZONE, instant
from certpipe.sources.eec.notation import plain

START = "docStartDate"
COUNTRY = "unifiedCountryCode.value"
ANY_DAY = {START: {"$gt": iso_date(datetime(2000, 1, 1, tzinfo=UTC))}}
CONTROL_DAYS = timedelta(days=14)


class Countries(Axis):
    name = COUNTRY
    total = False  # a record may name no country

    def __init__(self, countries: Sequence[str]) -> None:
        self._countries = countries

    def parts(self, cuts: Slice) -> Sequence[str]:
        return () if cuts else self._countries

    def admits(self, value: str, facets: Facets) -> bool:
        return facets.get(COUNTRY) == value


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
        self.countries = () if api.settings.countries == MEMBERS else api.settings.countries
        # `$gt` and `$lte` are the two comparisons that are known to work, so the bounds lie a second before midnight.
        self._after = datetime.combine(day, time(), ZONE) - timedelta(seconds=1)
        self._until = self._after + timedelta(days=1)
        self.keys_work = True
        self._example: Any = None
        self._offsets: dict[tuple[Slice, str], int] = {}
        size, by_country = api.settings.page_size, [Countries(api.settings.countries)]
        self.plans = [
            Plan(page_size=size, descending=False),
            Plan(page_size=size, descending=True, axes=by_country, always_split=True),
            Plan(page_size=size - 1, descending=True),
            Plan(page_size=size - 1, descending=False, axes=by_country, always_split=True),
        ]

    async def page(self, query: PageQuery) -> Page:
        by_key = self.keys_work
        offset = self._offsets.get((query.cuts, query.after), query.index * query.size)
        found = await self._ask(query, by_key, offset)
        if not all(map(self._is_of_day, found.records)):
            detail = f"{self._label(query)}: the date filter was ignored, and records of other days came back"
            fitting = map(self.row_of, filter(self._is_of_day, found.records))
            raise BrokenPage(list(fitting), RequestFailed(Cause.FORMAT_CHANGED, detail))
        rows = [self.row_of(record) for record in found.records]
        if by_key and not _in_order(query, found.records):
            # Paging by key skips records unless both the sort and the filter by id are honoured. Offsets need neither.
            self.keys_work = False
            if query.after:
                return await self.page(query)
        if rows:
            self._offsets[query.cuts, rows[-1].source_id] = offset + len(rows)
        return Page(rows=rows, total=None if query.after else found.matched)

    async def control(self) -> bool | None:
        """Finds a record of this kind, of these days if it can, and asks for its day and country as for ours."""
        if not self._example:
            near = {START: {"$gt": iso_date(self._after - CONTROL_DAYS), "$lte": iso_date(self._until)}}
            for span in (near, ANY_DAY):
                found = await self._api.find("control query", [span, *of_kind(self._kind)], limit=5, descending=True)
                dated = [record for record in found.records if start_of(record)]
                if any(self._is_of_day(record) and not self.row_of(record).owner for record in dated):
                    return False
                if dated:
                    self._example = dated[0]
                    break
        if not (start := start_of(self._example)):
            return None
        other = DayListing(self._api, self._kind, start.astimezone(ZONE).date())
        country = self.row_of(self._example).facets[COUNTRY] or ""
        other.countries = (country,) if self.countries and country in MEMBERS else ()
        return bool((await other._ask(PageQuery(size=1), True, 0)).records)

    async def is_cut(self, shown: Mapping[str, Facets]) -> bool | None:
        """Each half of what was shown is shorter than any cap on the whole, so its count has room for more."""
        ids = sorted(i for i in shown if record_id({"_id": i}))
        if len(ids) < 2:
            return None
        middle, label = object_id(ids[(len(ids) - 1) // 2]), f"a half of {self._day}"
        lower, upper = [
            await self._api.find(label, [*self._conditions(()), {"_id": {sign: middle}}], limit=1, count=True)
            for sign in ("$lte", "$gt")
        ]
        if not (lower.matched and upper.matched) or lower.records == upper.records:
            return None
        return lower.matched + upper.matched > len(shown)

    def _span(self) -> list[Condition]:
        return [{START: {"$gt": iso_date(self._after), "$lte": iso_date(self._until)}}]

    def _conditions(self, cuts: Slice) -> list[Condition]:
        conditions = [*self._span(), *of_kind(self._kind)]
        if countries := [cut.value for cut in cuts] or self.countries:
            conditions.append({COUNTRY: {"$in": countries}})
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
        moment = start_of(record)
        return moment is not None and self._after < moment <= self._until

    def row_of(self, record: Any) -> Row:
        raw = stable_bytes(record)
        if not (source_id := record_id(record)):
            return Row(source_id=f"no-id-{hashlib.sha256(raw).hexdigest()[:16]}", raw=raw, whole=True)
        code = record.get("unifiedCountryCode")
        country = str(code.get("value") if isinstance(code, dict) else code)
        kind = kind_of(record)
        ours = kind is self._kind and (not self.countries or country in self.countries)
        owner = None if ours else Owner(kind, None)
        return Row(source_id=source_id, raw=raw, whole=True, facets={COUNTRY: country}, owner=owner)


def _in_order(query: PageQuery, records: Sequence[Any]) -> bool:
    ids = [each for each in (record_id({"_id": query.after}), *map(record_id, records)) if each]
    return ids == sorted(set(ids), reverse=query.descending)
