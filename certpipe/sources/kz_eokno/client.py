"""What can be asked of the old register."""

from certpipe.model.document import Kind
from certpipe.model.fetch import Fetcher
from certpipe.model.source import Client
from certpipe.sources.kz_eokno.listing import BodyListing
from certpipe.sources.kz_eokno.protocol import USUAL_PAGE, EoknoSettings
from certpipe.sources.kz_eokno.visit import Visit


class EoknoClient(Client):
    def __init__(self, fetcher: Fetcher, settings: EoknoSettings) -> None:
        self._fetcher, self._settings = fetcher, settings
        # Each card opens a view, and JSF keeps only a session's last few: the table's would be pushed out.
        self._cards = Visit(fetcher)

    async def listing(self, kind: Kind, scope: str) -> BodyListing:
        visit = Visit(self._fetcher)
        listing = BodyListing(visit, await visit.front(), self._settings, kind, scope)
        listing.annexes = list(filter(None, [listing.by_number()]))
        return listing

    async def card(self, kind: Kind, handle: str) -> bytes | None:
        return await self._cards.card(handle)

    async def shows_anything(self, kind: Kind) -> bool:
        return bool((await Visit(self._fetcher).rows(0, USUAL_PAGE)).lines)
