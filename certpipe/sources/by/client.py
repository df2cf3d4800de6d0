"""What can be asked of the registry."""

from contextlib import suppress

from certpipe.language import tr
from certpipe.model.document import Kind
from certpipe.model.errors import RequestFailed
from certpipe.model.fetch import Fetcher, load_json
from certpipe.model.lookup import Finds, Search, Shown
from certpipe.model.partition import body_slug
from certpipe.model.source import Client
from certpipe.sources.by.api import Api
from certpipe.sources.by.listing import BodyListing
from certpipe.sources.by.numbers import body_of
from certpipe.sources.by.protocol import BySettings, details_of, record_id
from certpipe.sources.eec import kinds

MOST_PAGES = 10  # of a search for one number


class BelgissClient(Client):
    def __init__(self, fetcher: Fetcher, settings: BySettings) -> None:
        self.api = Api(fetcher, settings)
        self._kind_names: dict[str, object] | None = None

    async def listing(self, kind: Kind, scope: str) -> BodyListing:
        return BodyListing(self.api, kind, scope)

    async def card(self, kind: Kind, handle: str) -> bytes | None:
        return await self.api.card(handle) if handle.isdecimal() else None

    async def shows_anything(self, kind: Kind) -> bool:
        return bool((await self.api.rows(tr("control query"), (), page=1, size=1)).items)

    async def find(self, search: Search) -> Finds:
        listing, size, rows = BodyListing(self.api, Kind.CERTIFICATE, ""), self.api.settings.page_size, []
        for page in range(1, MOST_PAGES + 1):
            filters = [("filter[DocId][like]", search.text)] * bool(search.text)
            found = await self.api.rows(f"search {search.text}", filters, page=page, size=size)
            for item in filter(record_id, found.items):
                number = str(item.get("DocId") or "")
                kind = kinds.by_number(number) or Kind.CERTIFICATE
                rows.append(Shown(number, kind, body_slug(body_of(number)), listing.row_of(item)))
            if not search.text or (len(found.items) < size if found.total is None else len(rows) >= found.total):
                return Finds(rows)
        return Finds(rows, tr("the search found too many rows to read"))

    async def kind_of(self, card: bytes) -> Kind | None:
        """Public clients disagree on what the codes mean, so the registry's own name for a code comes before it."""
        record = details_of(load_json(card))
        code = record.get("conformityDocKindCode")
        return (
            kinds.by_number(record.get("docId"))
            or kinds.by_name((await self.kind_names()).get(str(code).zfill(2)))
            or kinds.by_scheme(record)
            or kinds.by_code(code)
            or (kinds.by_form(record) if record.get("applicantDetails") else None)  # a hollow card has no form either
        )

    async def kind_names(self) -> dict[str, object]:
        if self._kind_names is None:
            names = {}
            with suppress(RequestFailed):  # only one public client reads it, and a card has other signs
                for entry in await self.api.dictionary("conformity-doc-kind-code"):
                    if isinstance(entry, dict):
                        code = str(entry.get("ConformityDocKindCode_CODE")).zfill(2)
                        names[code] = entry.get("ConformityDocKindCode_SHORTNAME")
            self._kind_names = names
        return self._kind_names
