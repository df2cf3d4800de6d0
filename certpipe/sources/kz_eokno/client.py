"""What can be asked of the old register."""

import asyncio

from certpipe.language import tr
from certpipe.model.document import Kind
from certpipe.model.fetch import Fetcher
from certpipe.model.lookup import Finds, Search, Shown
from certpipe.model.partition import body_slug
from certpipe.model.source import Client
from certpipe.sources.kz_eokno.listing import BodyListing, owner_of
from certpipe.sources.kz_eokno.protocol import USUAL_PAGE, EoknoSettings
from certpipe.sources.kz_eokno.visit import Visit


class EoknoClient(Client):
    def __init__(self, fetcher: Fetcher, settings: EoknoSettings) -> None:
        self._fetcher, self._settings = fetcher, settings
        # Each card opens a view, and JSF keeps only a session's last few: the table's would be pushed out.
        self._cards = Visit(fetcher)
        self._searches, self._searching = Visit(fetcher), asyncio.Lock()  # the server keeps one filter for a visit

    async def listing(self, kind: Kind, scope: str) -> BodyListing:
        visit = Visit(self._fetcher)
        listing = BodyListing(visit, await visit.front(), self._settings, kind, scope)
        listing.annexes = list(filter(None, [listing.by_number()]))
        return listing

    async def card(self, kind: Kind, handle: str) -> bytes | None:
        return await self._cards.card(handle)

    async def shows_anything(self, kind: Kind) -> bool:
        return bool((await Visit(self._fetcher).rows(0, USUAL_PAGE)).lines)

    async def find(self, search: Search) -> Finds:
        async with self._searching:
            front = await self._searches.front()
            table = await self._searches.rows(0, USUAL_PAGE, ("number", search.text)) if search.text else front
        listing, rows = BodyListing(self._searches, front, self._settings, Kind.CERTIFICATE, ""), []
        for line in table.lines:
            owner, row = owner_of(line), listing.row_of(line)
            rows.append(Shown(row.facets["number"] or "", owner.kind, body_slug(owner.body or ""), row))
        return Finds(rows, tr("the search found too many rows to read") * (len(rows) >= USUAL_PAGE))
