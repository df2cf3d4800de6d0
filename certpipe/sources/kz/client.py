"""What can be asked of the registry."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from urllib.parse import quote

from certpipe.language import tr
from certpipe.model.document import Kind
from certpipe.model.errors import RequestFailed
from certpipe.model.fetch import Fetcher, Reply, Unrecognised
from certpipe.model.lookup import Finds, Search, Shown
from certpipe.model.partition import body_slug
from certpipe.model.proof import Ground, Proof
from certpipe.model.source import Client, DictionaryKey, Entries
from certpipe.sources.kz.api import Api, Refusal
from certpipe.sources.kz.field_map import FieldMap
from certpipe.sources.kz.form import card_object
from certpipe.sources.kz.listing import BodyListing
from certpipe.sources.kz.parser import labels_name
from certpipe.sources.kz.protocol import IN_FORCE, MAIN_REGISTERS, KzSettings
from certpipe.sources.kz.register import Register, Rows
from certpipe.sources.kz.vocabulary import accreditation_in

ALL_IN_FORCE_IS_ODD = 20  # of so many documents, some have ended
_NO_STATUS = (
    "the rows of {} show no status, so a refresh costs a request for each document. Name the status's field "
    "in CERTPIPE_KZ__FIELD_MAP"
)


class SynergyClient(Client):
    def __init__(self, fetcher: Fetcher, settings: KzSettings, field_map: FieldMap) -> None:
        self.api = Api(fetcher, settings)
        self._field_map = field_map
        self._open_extras: set[str] = set()
        self._searched: dict[Kind, list[Register]] = {}
        self._opening = asyncio.Lock()

    def register(self, kind: Kind, code: str = "") -> Register:
        return Register(self.api, kind, code or MAIN_REGISTERS[kind], self._field_map)

    async def listing(self, kind: Kind, scope: str) -> BodyListing:
        main = self.register(kind)
        main.granted(await main.open() or main.sample)
        registers = [main]
        for code in self.api.settings.extras(kind):
            extra, failure = self.register(kind, code), ""
            try:
                if not (refusal := await extra.open()):
                    registers += [extra] * bool(extra.sample.items or extra.sample.total)
                elif not scope and await self.is_offered(code):
                    failure = refusal.detail
            except RequestFailed as error:
                failure = str(error)
            if failure:
                # It may hold documents, so nothing is proved. The other registers are still worth collecting.
                advice = tr("If that lasts, leave it out of CERTPIPE_KZ__EXTRA_REGISTERS")
                main.doubt = Proof.saying(
                    Ground.LIST_UNREAD,
                    tr(
                        "the register {register} could not be read ({error}). {advice}",
                        register=code,
                        error=failure,
                        advice=advice,
                    ),
                )
        self._open_extras.update(extra.code for extra in registers[1:])
        listing, *annexes = (each for register in registers for each in BodyListing.of(register, scope))
        listing.annexes = annexes
        listing.sample = [BodyListing(each, scope).row_of(item) for each in registers for item in each.sample.items]
        listing.all_in_force = main.only_in_force or await self._counts_all_in_force(main)
        if listing.all_in_force and (main.sample.total or 0) >= ALL_IN_FORCE_IS_ODD:
            main.doubt = main.doubt or Proof(Ground.HIDES_ENDED)
        if scope and kind is Kind.IDENTIFICATION_ACT and not main.body_field(scope) and main.sample.items:
            listing.warnings.append(tr("the acts name their bodies in another way; collect them with no --body"))
        named = set(map(main.body, main.sample.items)) - {""}
        if scope and named and not accreditation_in(scope) and all(map(accreditation_in, named)):
            listing.warnings.append(
                tr(
                    "'{body}' is no accreditation number, and bodies go by one, as {example}",
                    body=scope,
                    example=min(named),
                )
            )
        if not scope and main.lacks("status"):
            listing.warnings.append(_NO_STATUS.format(main.code))
        return listing

    async def card(self, kind: Kind, handle: str) -> bytes | None:
        answer = await self.api.get(
            tr("card {id}", id=handle), f"asforms/data/{quote(handle, safe='')}", _read_card, granted_before=True
        )
        if not isinstance(answer, Refusal):
            return answer
        if answer.absent:
            return None
        raise answer.error(tr("card {id}", id=handle))

    async def shows_anything(self, kind: Kind) -> bool:
        register = self.register(kind)
        return bool(register.granted(await register.open() or register.sample).items)

    async def find(self, search: Search) -> Finds:
        assert search.kind
        rows, doubt = [], ""
        for register in await self._registers(search.kind):
            field = register.number_field()
            if not field and not register.sample.items:
                continue
            field_id = field.id if field else next(iter(self._field_map.ids[search.kind]["number"]), "")
            wanted = [("field", field_id), ("condition", "CONTAINS"), ("value", search.text)]
            found = register.granted(await register.ask(extra=wanted)) if search.text else register.sample
            for item in found.items:
                number = next((each.string for each in register.numbers(item).values()), "")
                row = BodyListing(register, "").row_of(item)
                rows.append(Shown(number, search.kind, body_slug(register.body(item)), row))
            if not found.items and await self.hides_ended_documents(register):
                doubt = tr("{register} lists only documents in force with this token", register=register.code)
            elif (found.total or 0) > len(found.items):
                doubt = tr("the search found too many rows to read")
        return Finds(rows, doubt)

    async def _registers(self, kind: Kind) -> list[Register]:
        async with self._opening:
            if kind not in self._searched:
                main, *extras = (self.register(kind, code) for code in ("", *self.api.settings.extras(kind)))
                main.granted(await main.open() or main.sample)
                self._searched[kind] = [main, *[extra for extra in extras if not await extra.open()]]
        return self._searched[kind]

    async def entries(self, keys: Collection[DictionaryKey]) -> Entries:
        """An id that is no column gets a blank label, so that it is not asked after again."""
        found: Entries = {}
        for kind, main in MAIN_REGISTERS.items():
            if wanted := [key for key in keys if key[0] == labels_name(kind)]:
                with suppress(RequestFailed):  # labels only help, so the records are stored without them for now
                    labels: dict[str, str] = {}
                    for code in (*sorted(self._open_extras), main):
                        labels |= await self.api.columns(code)
                    found |= {key: {"label": labels.get(key[1], "")} for key in wanted}
        return found

    async def is_offered(self, code: str) -> bool:
        """Whether the portal's own menu names the register."""
        with suppress(RequestFailed):
            return await self.api.get("menu", "registry/list", lambda reply: repr(code) in str(reply.json())) is True
        return False

    async def hides_ended_documents(self, register: Register) -> bool:
        """The portal applies the saved filter silently to an account that may not see the whole list."""
        is_large = (register.sample.total or 0) >= ALL_IN_FORCE_IS_ODD
        return register.only_in_force or (is_large and await self._counts_all_in_force(register))

    async def _counts_all_in_force(self, register: Register) -> bool:
        sample = register.sample
        if register.kind is Kind.IDENTIFICATION_ACT or not sample.total or any(map(register.has_ended, sample.items)):
            return False
        in_force = await register.ask(size=1, extra=[("filterCode", IN_FORCE)])
        return isinstance(in_force, Rows) and in_force.total == sample.total


def _read_card(reply: Reply) -> bytes:
    reply.expect_ok()
    try:
        card = card_object(reply.body)
    except ValueError:
        raise Unrecognised(f"not JSON ({reply})") from None
    if not isinstance(card, dict) or not card.keys() & {"data", "uuid"}:
        raise Unrecognised(tr("the reply is not a card: it has neither `data` nor `uuid`"))
    return reply.body
