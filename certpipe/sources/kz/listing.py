"""One body's rows of one register.

Every row names its own body, so the filter only saves requests: where it is ignored, refused or dead, the whole
register is read, and the rows of other bodies are passed over.
"""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import orjson

from certpipe.model.listing import Facets, Listing, Owner, Page, PageQuery, Plan, Row
from certpipe.model.partition import body_slug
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


_ONLY_IN_FORCE = (
    "{} lists only documents in force with this token, so one that ended before it was first seen is missing. If no "
    "other token is to be had, accept that with `certpipe acknowledge`"
)
_GAPS = 3  # in one body's serials; a stray one or two may be withdrawn records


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
        self._narrow = False  # the filter has been seen to leave out other bodies
        self._first: BodyListing | None = None  # the list that this one checks by number
        self._serials: defaultdict[str, set[int]] = defaultdict(set)
        self._numberless: set[str] = set()

    def by_number(self) -> "BodyListing | None":
        """A second list, for the records whose body field is blank or says something else."""
        field = self._register.number_field()
        if not (field and accreditation_in(self._body)):
            return None
        second = BodyListing(self._register, self._body)
        second.name, second.overlaps, second._filter, second._first = f"{self.name} by number", True, field, self
        return second

    def shown_outside_pages(self) -> list[Row]:
        register = self._register
        return [self.row_of(item) for item in register.sample.items if self._body in ("", register.body(item))]

    def is_needed(self) -> bool:
        return self._first is None or self._first._narrow

    def wider(self) -> "BodyListing | None":
        if self._first or not self._body or self._filter_decides:
            return None
        whole = BodyListing(self._register, self._body)
        whole.name, whole._filter = f"all of {self.name}", None
        return whole

    async def control(self) -> bool | None:
        register, field = self._register, self._filter
        if not field or not field.example:
            return False if register.sample.items else None  # the same list had rows a moment ago
        control = await register.ask(size=1, extra=field.matching(field.example))
        return isinstance(control, Rows) and bool(control.items)

    async def is_cut(self, shown: Mapping[str, Facets]) -> bool | None:
        """It is not, if a wider list of the same form goes on past its length."""
        if self._filter:
            wider = [("field", self._filter.id), ("condition", "CONTAINS"), ("value", "KZ")]
            pages = [await self._register.ask(index, 1, extra=wider) for index in (len(shown) - 1, len(shown))]
            if len({item.get("documentID") for page in pages if isinstance(page, Rows) for item in page.items[:1]}) > 1:
                return False
        return None

    async def page(self, query: PageQuery) -> Page:
        answer = await self._ask(query)
        if isinstance(answer, Refusal) and not query.index and query.size > USUAL_PAGE:
            self._refused_sizes.add(query.size)
            answer = await self._ask(query)
        if self._filter and not self._settled:
            self._settled = True
            works = await self._filter_works(self._filter, answer)
            if not works:
                self.warnings.append(_UNFILTERED.format(self.name))
            if not works or self._is_oddly_empty(answer):
                self._filter, self._refused_sizes = None, set()
                return await self.page(query)
            self._narrow = not self._filter_decides and _UNFILTERED.format(self.name) not in self.warnings
        found = self._register.granted(answer)
        rows = [self.row_of(item) for item in found.items]
        for item, row in zip(found.items, rows, strict=True):
            self._note(item, row)
        self._found_any |= any(row.owner is None for row in rows)
        return Page(rows=rows, total=found.total)

    def doubt(self) -> str:
        """A body cannot be called empty by rows that know their bodies under other names."""
        register = self._register
        if self._is_main and not self._found_any and accreditation_in(self._body) and register.lacks("accreditation"):
            return self.failure or _OTHER_NAMES.format(self.name)
        if register.only_in_force or (self.all_in_force and any(map(self._has_gaps, self._serials.values()))):
            return self.failure or _ONLY_IN_FORCE.format(register.code)
        return self.failure

    @property
    def _is_main(self) -> bool:
        return self.name == MAIN_REGISTERS[self._register.kind]

    def _is_oddly_empty(self, answer: Rows | Refusal) -> bool:
        """A filter can fail for one body alone. Then only the whole register shows that the body has nothing."""
        register = self._register
        if not isinstance(answer, Rows) or answer.items or not register.sample.items:
            return False
        if self._first:
            return bool(self._first._serials)
        return self._is_main or self._body in map(register.body, register.sample.items)

    def _note(self, item: dict[str, Any], row: Row) -> None:
        register = self._register
        self.all_in_force = self.all_in_force and not register.has_ended(item)
        if not (row.owner and self._body):
            if number := next(iter(register.numbers(item).values()), None):
                self._serials[register.body(item)].add(int(number[0].rpartition(".")[2]))
            else:
                self._numberless.add(row.source_id)

    def _has_gaps(self, serials: set[int]) -> bool:
        """A body numbers its documents one after another, so those that are left out of the list leave gaps."""
        gaps = sum(serial + 1 not in serials for serial in serials) - 1
        return _GAPS + len(self._numberless) <= gaps <= len(serials) / 3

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
            return any(self._fits(item) for item in found.items)
        if not register.sample.items:
            return isinstance(answer, Rows)
        if isinstance(answer, Refusal) or not field.example or field.text(field.example) == field.text(self._body):
            return False
        return bool(await self.control())

    def _fits(self, item: dict[str, Any]) -> bool:
        """A list in which no row fits the filter is the reply to some other query."""
        named, numbers = self._register.body(item), self._register.numbers(item).values()
        if self._first:
            return any(f"{self._body[-3:]}." in number[0] for number in numbers)
        return named == self._body or self._may_be_ours(item, named)

    def row_of(self, item: dict[str, Any]) -> Row:
        raw = orjson.dumps(item, option=orjson.OPT_SORT_KEYS)
        body = self._register.body(item)
        ours = body == self._body or (self._filter_decides and not body)
        handle = "" if item.get("dataUUID") is None else str(item["dataUUID"])
        # With no body and no number, only the filter that found it says whose it is.
        nameless = bool(self._filter) and not body and not self._register.numbers(item)
        return Row(
            source_id=str(item.get("documentID") or f"no-id-{handle or hashlib.sha256(raw).hexdigest()[:16]}"),
            raw=raw,
            handle=handle,
            whole=not handle,  # with no card to ask for, it is archived and quarantined
            owner=None if ours else Owner(self._register.kind, body),
            home=body_slug(body) if not ours and (nameless or self._may_be_ours(item, body)) else "",
            shows_status=self._shows_status,
        )

    def _may_be_ours(self, item: dict[str, Any], named: str) -> bool:
        """A row that names no accreditation, and has this body's digits in its number or in what it does name."""
        if not accreditation_in(self._body) or accreditation_in(named):
            return False
        digits = {number["body"] for number in self._register.numbers(item).values()}
        return self._body[-3:] in digits or self._body[-4:] in named
