"""The list of a sweep: the records of one kind that have changed of late."""

from datetime import datetime, timedelta
from typing import Any

from certpipe.model.document import Kind
from certpipe.model.listing import Facets, Row
from certpipe.model.lookup import Span
from certpipe.sources.eaeu.api import Api, Condition, iso_date
from certpipe.sources.eaeu.listing import FAR_AHEAD, LONG_AGO, DayListing
from certpipe.sources.eec.mapping import instant
from certpipe.sources.eec.notation import plain

UPDATED = "resourceItemStatusDetails.updateDateTime"
OVERLAP = timedelta(days=2)  # a national record may arrive late with an old stamp


class ChangedListing(DayListing):
    def __init__(self, api: Api, kind: Kind, span: Span) -> None:
        super().__init__(api, kind, span.today)
        self._after, self._until = (span.since - OVERLAP).replace(microsecond=0), FAR_AHEAD

    def admits(self, facets: Facets) -> None:
        return None

    def wider(self) -> "ChangedListing | None":
        """It has the same form, so it is the control too."""
        return None if self._after == LONG_AGO else self._like(LONG_AGO, FAR_AHEAD)

    def showing(self, row: Row) -> None:
        return None

    def _span(self) -> list[Condition]:
        return [{UPDATED: {"$gt": iso_date(self._after)}}]

    def _moment_of(self, record: Any) -> datetime | None:
        stamp = instant(plain((record.get("resourceItemStatusDetails") or {}).get("updateDateTime")))
        return stamp and min(stamp, FAR_AHEAD)
