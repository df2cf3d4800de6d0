"""What can be asked of the register."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from certpipe.language import tr
from certpipe.model.document import Kind
from certpipe.model.errors import Cause, RequestFailed
from certpipe.model.fetch import Fetcher
from certpipe.model.lookup import Finds, Search, Shown, Span
from certpipe.model.proof import Ground, Proof
from certpipe.model.source import Client
from certpipe.sources.eaeu.api import Api, object_id
from certpipe.sources.eaeu.changed import ChangedListing
from certpipe.sources.eaeu.listing import ANY_DAY, DayListing, of_kind, start_of
from certpipe.sources.eaeu.protocol import EaeuSettings, kind_of, record_id
from certpipe.sources.eaeu.undated import UndatedListing
from certpipe.sources.eec.mapping import ZONE
from certpipe.sources.shapes import stable_bytes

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
            # They may exist, so nothing is proved. The day's own records are still worth collecting.
            listing.unread = Proof.saying(
                Ground.LIST_UNREAD, tr("the records with no start date could not be listed ({error})", error=error)
            )
        return listing

    async def card(self, kind: Kind, handle: str) -> bytes | None:
        if not record_id({"_id": handle}):
            return None
        found = await self.api.find(f"card {handle}", [{"_id": {"$in": [object_id(handle)]}}], limit=1)
        if found.records and record_id(found.records[0]) != handle:
            raise RequestFailed(Cause.FORMAT_CHANGED, tr("card {id}: the filter by _id was ignored", id=handle))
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
            self._shown(found.records),
            tr("the search found too many rows to read") * (len(found.records) >= MOST_VERSIONS),
        )

    async def sweep(self, kind: Kind, span: Span) -> ChangedListing:
        return ChangedListing(self.api, kind, span)

    def _shown(self, records: Sequence[Any]) -> list[Shown]:
        found = []
        for record in filter(record_id, records):
            kind, start = kind_of(record), start_of(record)
            day = start.astimezone(ZONE).date() if start else None
            row = DayListing(self.api, kind, day or date(2000, 1, 1)).row_of(record)
            found.append(Shown(str(record.get("docId") or ""), kind, str(day or ""), row))
        return found
