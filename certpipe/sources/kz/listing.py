"""One body's rows of one register.

Every row names its own body, so the filter only saves requests: where it is ignored, refused or dead, the whole
register is read, and the rows of other bodies are passed over.
"""

import hashlib
from typing import Any

import orjson

from certpipe.model.listing import Listing, Owner, Page, PageQuery, Plan, Row
from certpipe.sources.kz.api import Refusal
from certpipe.sources.kz.protocol import MAIN_REGISTERS
from certpipe.sources.kz.register import USUAL_PAGE, BodyField, Register, Rows
from certpipe.sources.kz.vocabulary import accreditation_in

EVERYTHING = 300_000  # one page is read at one moment, so it is whole even if the order changes between requests
_UNFILTERED = "the body filter of {} does not work, so each body costs a reading of the whole register"
_OTHER_NAMES = (
    "the rows of {} do not name their bodies by accreditation number, so this body's cannot be told. Collect with no "
    "--body, or name that number's field as `body` in CERTPIPE_KZ__FIELD_MAP"
)


class BodyListing(Listing):
    """For the body "", the whole register, of which it owns the rows that name no body."""

    def __init__(self, register: Register, body: str) -> None:
        self._register, self._body, self.name = register, body, register.code
        size = register.api.settings.page_size
        self.plans = [
            Plan(page_size=size),
            Plan(page_size=size * 2 // 3 + 1, descending=False),
            Plan(page_size=EVERYTHING),
            Plan(page_size=size * 3 // 7 + 1),
        ]
        self.warnings: list[str] = []
        self._filter: BodyField | None = None
        if body:
            guess = BodyField(next(iter(register.field_map.ids[register.kind]["body"]), ""), "TEXT_EQUALS", "")
            self._filter = register.body_field(body) or guess
        self.failure = ""
        self._shows_status = not register.lacks("status")
        self._settled = self._found_any = False
        self._filter_decides = False  # rows do not name their body, so the filter's word is all that there is
        self._refused_sizes: set[int] = set()

    async def page(self, query: PageQuery) -> Page:
        answer = await self._ask(query)
        if isinstance(answer, Refusal) and not query.index and query.size > USUAL_PAGE:
            self._refused_sizes.add(query.size)
            answer = await self._ask(query)
        if self._filter and not self._settled:
            self._settled = True
            if not await self._filter_works(self._filter, answer):
                self._filter, self._refused_sizes = None, set()
                self.warnings.append(_UNFILTERED.format(self.name))
                return await self.page(query)
        found = self._register.granted(answer)
        rows = [self._row(item) for item in found.items]
        self._found_any |= any(row.owner is None for row in rows)
        return Page(rows=rows, total=found.total)

    def doubt(self) -> str:
        """A body cannot be called empty by rows that know their bodies under other names."""
        register = self._register
        main = register.code == MAIN_REGISTERS[register.kind]
        if main and not self._found_any and accreditation_in(self._body) and register.lacks("accreditation"):
            return self.failure or _OTHER_NAMES.format(self.name)
        return self.failure

    async def _ask(self, query: PageQuery) -> Rows | Refusal:
        size = USUAL_PAGE if query.size in self._refused_sizes else query.size
        extra = self._filter.matching(self._body) if self._filter else ()
        return await self._register.ask(query.index, size, descending=query.descending, extra=extra)

    async def _filter_works(self, field: BodyField, answer: Rows | Refusal) -> bool:
        register, whole = self._register, self._register.sample.total
        found = answer if isinstance(answer, Rows) else Rows()
        bodies = set(map(register.body, found.items))
        if register.sample.items and not any(bodies) and not any(map(register.body, register.sample.items)):
            self._filter_decides = bool(found.total and whole and found.total < whole)
            if not self._filter_decides:
                self.failure = (
                    f"the rows of {self.name} do not name their body, and no filter finds this one. The partition "
                    "`_other` holds all such rows; name the body's field in CERTPIPE_KZ__FIELD_MAP"
                )
            return self._filter_decides
        if found.items:
            if bodies != {self._body} and found.total == whole:
                self.warnings.append(_UNFILTERED.format(self.name))
            return True
        if not register.sample.items:
            return isinstance(answer, Rows)
        if isinstance(answer, Refusal) or field.example in ("", self._body):
            return False
        # Nothing is believed only of a filter that finds another body.
        control = await register.ask(size=1, extra=field.matching(field.example))
        return isinstance(control, Rows) and bool(control.items)

    def _row(self, item: dict[str, Any]) -> Row:
        raw = orjson.dumps(item, option=orjson.OPT_SORT_KEYS)
        body = self._register.body(item)
        ours = body == self._body or (self._filter_decides and not body)
        handle = "" if item.get("dataUUID") is None else str(item["dataUUID"])
        return Row(
            source_id=str(item.get("documentID") or f"no-id-{handle or hashlib.sha256(raw).hexdigest()[:16]}"),
            raw=raw,
            handle=handle,
            whole=not handle,  # with no card to ask for, it is archived and quarantined
            owner=None if ours else Owner(self._register.kind, body),
            shows_status=self._shows_status,
        )
