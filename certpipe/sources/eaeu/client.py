"""What can be asked of the register."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Any

from certpipe.model.document import Kind
from certpipe.model.errors import Cause, RequestFailed
from certpipe.model.fetch import Fetcher
from certpipe.model.lookup import Finds, Search, Shown, Span
from certpipe.model.source import Client
from certpipe.sources.eaeu.api import Api, iso_date, object_id, stable_bytes
from certpipe.sources.eaeu.listing import ANY_DAY, START, DayListing, of_kind, start_of
from certpipe.sources.eaeu.protocol import EaeuSettings, kind_of, record_id
from certpipe.sources.eaeu.undated import UndatedListing
from certpipe.sources.eec.mapping import ZONE, instant
from certpipe.sources.eec.notation import plain

UPDATED = "resourceItemStatusDetails.updateDateTime"
OVERLAP = timedelta(days=2)
MOST_VERSIONS = 25


class EaeuClient(Client):
    def __init__(self, fetcher: Fetcher, settings: EaeuSettings) -> None:
        self.api = Api(fetcher, settings)

    async def listing(self, kind: Kind, scope: str) -> DayListing:
        day = date.fromisoformat(scope)
        listing, undated = DayListing(self.api, kind, day), UndatedListing(self.api, kind, day)
        try:
            listing.annexes = [undated] if await undated.has_any() else []
        except RequestFailed as error:
            if "HTTP 400" not in error.detail:
                raise
            listing.warnings = ["the register refuses to search for records with no start date, which fit no day"]
        return listing

    async def card(self, kind: Kind, handle: str) -> bytes | None:
        if not record_id({"_id": handle}):
            return None
        found = await self.api.find(f"card {handle}", [{"_id": {"$in": [object_id(handle)]}}], limit=1)
        if found.records and record_id(found.records[0]) != handle:
            raise RequestFailed(Cause.FORMAT_CHANGED, f"card {handle}: the filter by _id was ignored")
        return stable_bytes(found.records[0]) if found.records else None

    async def shows_anything(self, kind: Kind) -> bool:
        """With a date filter, because one that Mongo reads as another type matches nothing, and gives no error."""
        return bool((await self.api.find("control query", [ANY_DAY, *of_kind(kind)], limit=1)).records)

    async def find(self, search: Search) -> Finds:
        texts = dict.fromkeys((search.text, search.text.replace("AM-", "AM № "), search.text.replace("AM-", "AM N ")))
        spellings = [series + text for text in texts for series in ("", "ЕАЭС ", "ЕАЭС N ", "ЕАЭС № ", "ТС ", "ԵԱՏՄ ")]
        wanted = {"docId": {"$in": spellings}} if search.text else ANY_DAY
        found = await self.api.find(f"search {search.text}", [wanted], limit=MOST_VERSIONS)
        return Finds(
            self._shown(found.records), "the search found too many rows" * (len(found.records) >= MOST_VERSIONS)
        )

    async def sweep(self, kind: Kind, span: Span) -> Finds:
        """A national record may arrive late with an old stamp, so the window reaches back."""
        since, size = span.since - OVERLAP, self.api.settings.page_size
        wanted = [{UPDATED: {"$gt": iso_date(since)}}, *of_kind(kind)]
        page = await self.api.find(f"changes since {since:%F}", wanted, limit=size, count=True)
        total, records = page.matched, list(page.records)
        while page.records and len(records) < (total or 0) and _all_since(page.records, since):
            after = {"_id": {"$gt": object_id(record_id(records[-1]))}}
            page = await self.api.find(f"changes since {since:%F}", [*wanted, after], limit=size)
            records += page.records
        doubt = ""
        if not _all_since(records, since):
            doubt = "the filter by the time of change is ignored"
        elif total is None or len(set(map(record_id, records))) < total:
            doubt = "the changed records do not add up to the register's count of them"
        elif not records:
            control = [{UPDATED: ANY_DAY[START]}, *of_kind(kind)]
            if not (await self.api.find("control query", control, limit=1)).records:
                doubt = "the filter by the time of change finds nothing at all"
        return Finds(self._shown(records), doubt)

    def _shown(self, records: Sequence[Any]) -> list[Shown]:
        found = []
        for record in filter(record_id, records):
            kind, start = kind_of(record), start_of(record)
            day = start.astimezone(ZONE).date() if start else None
            row = DayListing(self.api, kind, day or date(2000, 1, 1)).row_of(record)
            found.append(Shown(str(record.get("docId") or ""), kind, str(day or ""), row))
        return found


def _all_since(records: Sequence[Any], since: datetime) -> bool:
    stamps = (instant(plain((each.get("resourceItemStatusDetails") or {}).get("updateDateTime"))) for each in records)
    return all(stamp and stamp >= since.replace(microsecond=0) for stamp in stamps)
