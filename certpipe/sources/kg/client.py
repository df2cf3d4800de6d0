"""What can be asked of the site."""

from collections.abc import Sequence

from certpipe.language import tr
from certpipe.model.document import Kind
from certpipe.model.fetch import Fetcher, Request
from certpipe.model.lookup import Finds, Search, Shown
from certpipe.model.probing import Hit, SearchClient
from certpipe.sources.kg import pages
from certpipe.sources.kg.numbering import KyrgyzNumbering
from certpipe.sources.kg.protocol import ANY, CARDS, SEARCHES

MOST_PAGES = 15
SHORT_PAGE = 5  # no site pages by fewer rows


class SwisClient(SearchClient):
    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher

    async def search(self, kind: Kind, text: str, *, page: int = 1, scope: str = "") -> Sequence[Hit]:
        form = {"RegisterNumber": text, "Status": ANY, "Agency": scope or ANY, "PageNumber": str(page)}
        if kind is Kind.CERTIFICATE:  # the other form's button has no name
            form["submitButton"] = "Найти"
        request = Request(label=tr("search {text}", text=text), path=SEARCHES[kind], params=list(form.items()))
        return await self._fetcher.fetch(request, pages.read_search)

    async def find(self, search: Search) -> Finds:
        """The size of a page is not known, so the end is a page that brings nothing new."""
        assert search.kind
        rows: dict[str, Shown] = {}
        for page in range(1, MOST_PAGES + 1):
            hits, known = await self.search(search.kind, search.text or "417/0", page=page), len(rows)
            for hit in hits:
                place = KyrgyzNumbering().place(hit.number)
                rows[hit.row.source_id] = Shown(hit.number, search.kind, place.body if place else "", hit.row)
            if len(rows) == known or len(hits) < SHORT_PAGE or not search.text:
                return Finds(list(rows.values()))
        return Finds(list(rows.values()), tr("the search found too many rows to read"))

    async def scopes(self, kind: Kind) -> Sequence[str]:
        return await self._fetcher.fetch(Request(label=tr("form"), path=SEARCHES[kind]), pages.read_agencies)

    async def card(self, kind: Kind, handle: str) -> bytes | None:
        return await self._fetcher.fetch(Request(label=f"card {handle}", path=CARDS + handle), pages.read_card)

    async def shows_anything(self, kind: Kind) -> bool:
        """Only a site that matches parts of numbers can say yes, so the walker first asks for a known number."""
        return bool(await self.search(kind, "417/0"))
