"""What can be asked of the register."""

from datetime import date

from certpipe.model.document import Kind
from certpipe.model.errors import Cause, RequestFailed
from certpipe.model.fetch import Fetcher
from certpipe.model.source import Client
from certpipe.sources.eaeu.api import Api, object_id, stable_bytes
from certpipe.sources.eaeu.listing import ANY_DAY, DayListing, of_kind
from certpipe.sources.eaeu.protocol import EaeuSettings, record_id
from certpipe.sources.eaeu.undated import UndatedListing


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
