"""Records with no start date, or an impossible one. Each belongs to the day on which its `_id` was made."""

from dataclasses import replace
from datetime import UTC, date, datetime, time
from typing import Any

from certpipe.language import tr
from certpipe.model.dates import EARLIEST, LATEST
from certpipe.model.document import Kind
from certpipe.model.listing import Facets, Owner, Row
from certpipe.sources.eaeu.api import Api, Condition, iso_date, object_id
from certpipe.sources.eaeu.listing import START, DayListing, of_kind, start_of
from certpipe.sources.eaeu.protocol import record_id
from certpipe.sources.eec.mapping import ZONE

_FIRST, _LAST = (datetime.combine(day, time(), UTC) for day in (EARLIEST, LATEST))
# In Mongo a missing member equals null.
_UNDATED = {"$or": [{START: None}, {START: ""}, {START: {"$lte": iso_date(_FIRST)}}, {START: {"$gt": iso_date(_LAST)}}]}


class UndatedListing(DayListing):
    """While the whole register's fit on a page, any day collects them all, so that none waits for its own day."""

    name = "undated"

    def __init__(self, api: Api, kind: Kind, day: date) -> None:
        super().__init__(api, kind, day)
        self._many = False

    async def has_any(self) -> bool:
        found = await self._api.find(tr("records with no date"), [_UNDATED, *of_kind(self._kind)], limit=1, count=True)
        self._many = found.matched is None or found.matched > self.plans[0].page_size
        return bool(found.records)

    def admits(self, facets: Facets) -> None:
        return None

    def wider(self) -> "UndatedListing | None":
        return UndatedListing(self._api, self._kind, self._day) if self._many else None

    def showing(self, row: Row) -> None:
        return None

    def _span(self) -> list[Condition]:
        # An id starts with the second of its making.
        after, until = (object_id(f"{max(int(m.timestamp()), 0):08x}{'f' * 16}") for m in (self._after, self._until))
        return [_UNDATED, {"_id": {"$gt": after, "$lte": until}}] if self._many else [_UNDATED]

    def _is_of_day(self, record: Any) -> bool:
        return True

    def row_of(self, record: Any) -> Row:
        row, start = super().row_of(record), start_of(record)
        if row.owner or not record_id(record):
            return row
        if start and _FIRST < start <= _LAST:
            return replace(row, owner=Owner(self._kind, None))
        made = datetime.fromtimestamp(int(row.source_id[:8], 16), ZONE).date()
        return row if made == self._day else replace(row, owner=Owner(self._kind, None), home=made.isoformat())
