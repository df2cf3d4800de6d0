"""What can be asked of the registry."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import date
from typing import Any

from certpipe.language import tr
from certpipe.model.document import Kind
from certpipe.model.errors import RequestFailed
from certpipe.model.fetch import Fetcher, Reply, Unrecognised
from certpipe.model.lookup import Finds, Search, Span
from certpipe.model.source import Client, DictionaryKey, Entries
from certpipe.sources.ru import searches
from certpipe.sources.ru.api import Api
from certpipe.sources.ru.listing import DayListing
from certpipe.sources.ru.protocol import REGISTERS, RuSettings
from certpipe.sources.ru.statuses import StatusListing, sweep_of

ENTRIES_PER_REQUEST = 500  # the real limit is not known


class FsaClient(Client):
    def __init__(self, fetcher: Fetcher, settings: RuSettings) -> None:
        self.api = Api(fetcher, settings)
        self._identifiers: dict[Kind, dict[str, Any]] = {}

    async def listing(self, kind: Kind, scope: str) -> DayListing:
        try:
            identifiers = await self._identifiers_of(kind)
        except RequestFailed:
            identifiers = {}  # a day can still be sliced by digit and by end date
        return DayListing(self.api, kind, date.fromisoformat(scope), identifiers)

    async def card(self, kind: Kind, handle: str) -> bytes | None:
        register = REGISTERS[kind]

        def read(reply: Reply) -> bytes | None:
            if reply.status == 404:
                return None
            if str(_read_object(reply).get(register.id_key)) != handle:
                raise Unrecognised(
                    tr("the reply is not this card: its {field} is missing or differs", field=register.id_key)
                )
            return reply.body

        return await self.api.call(tr("card {id}", id=handle), f"{register.cards}/{handle}", read)

    async def shows_anything(self, kind: Kind) -> bool:
        return bool((await self.find(Search(kind, ""))).rows)

    async def find(self, search: Search) -> Finds:
        return await searches.find(self.api, search)

    async def sweep(self, kind: Kind, span: Span) -> StatusListing:
        return sweep_of(self.api, kind, span, await self._identifiers_of(kind))

    async def _identifiers_of(self, kind: Kind) -> dict[str, Any]:
        if kind not in self._identifiers:
            self._identifiers[kind] = await self.api.call(
                "identifiers", f"{REGISTERS[kind].api}/identifiers", _read_object
            )
        return self._identifiers[kind]

    async def entries(self, keys: Collection[DictionaryKey]) -> Entries:
        found: Entries = {}
        wanted = sorted(keys)
        for start in range(0, len(wanted), ENTRIES_PER_REQUEST):
            batch = wanted[start : start + ENTRIES_PER_REQUEST]
            # An unknown id is simply left out of the reply, and so might ids past some limit be: ask until no news.
            while batch and (answered := await self._entries(batch)).keys() & batch:
                found |= answered
                batch = [key for key in batch if key not in answered]
        return found

    async def _entries(self, keys: Sequence[DictionaryKey]) -> Entries:
        ids = defaultdict(list)
        for name, entry_id in keys:
            ids[name].append(entry_id if name == "oksm" else int(entry_id))
        body = {"items": {name: [{"id": values}] for name, values in ids.items()}}

        def read(reply: Reply) -> Entries:
            dictionaries = _read_object(reply)
            if dictionaries and not dictionaries.keys() & ids.keys():
                raise Unrecognised(tr("the reply holds none of the dictionaries that were asked for"))
            try:
                return {(name, str(entry["id"])): entry for name in ids for entry in dictionaries.get(name) or []}
            except (KeyError, TypeError):
                raise Unrecognised(tr("a dictionary is not a list of entries with ids")) from None

        return await self.api.call("dictionaries", "/nsi/api/multi", read, body)


def _read_object(reply: Reply) -> dict[str, Any]:
    value = reply.json()
    if not isinstance(value, dict):
        raise Unrecognised(tr("the reply is not a JSON object"))
    return value
