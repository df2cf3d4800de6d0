"""One body's rows of one register.

Every row names its own body, so the filter only saves requests: where it is ignored, refused or dead, the whole
register is read, and the rows of other bodies are passed over.
"""

import hashlib
from collections.abc import Sequence
from typing import Any

from certpipe.model.listing import Facets, Listing, Owner, Page, PageQuery, Plan, Row
from certpipe.model.partition import body_slug
from certpipe.model.proof import Ground, Proof
from certpipe.sources.kz.api import Params, Refusal
from certpipe.sources.kz.form import row_cells
from certpipe.sources.kz.protocol import MAIN_REGISTERS
from certpipe.sources.kz.register import USUAL_PAGE, BodyField, Register, Rows
from certpipe.sources.kz.vocabulary import NUMBERS, accreditation_in
from certpipe.sources.shapes import stable_bytes

EVERYTHING = 300_000  # one page is read at one moment, so it is whole even if the order changes between requests
_NO_NAMES = (
    "the rows of {} do not name their body, and no filter finds this one. The partition `_other` holds all such rows; "
    "name the body's field in CERTPIPE_KZ__FIELD_MAP"
)
_OTHER_NAMES = (
    "the rows of {} do not name their bodies by accreditation number, so this body's cannot be told. Collect with no "
    "--body, or name that number's field as `body` in CERTPIPE_KZ__FIELD_MAP"
)


class BodyListing(Listing):
    """For the body "", the whole register, of which it owns the rows that name no body."""

    def __init__(self, register: Register, body: str, field: BodyField | None = None, sought: str = "") -> None:
        self._register, self._body, self.name = register, body, register.code
        self._field, self._sought = field, sought or body
        self._numbers = register.number_field()
        size = register.api.settings.page_size
        self.plans = [
            Plan(page_size=size),
            Plan(page_size=size * 2 // 3 + 1, descending=False),
            Plan(page_size=EVERYTHING),
            Plan(page_size=size * 3 // 7 + 1),
            # The API takes one filter at a time.
            *[Plan(page_size=size, axes=[NUMBERS], always_split=True)] * bool(self._numbers and not field),
        ]
        self.warnings: list[str] = []
        self._shows_status = not register.lacks("status")
        self._nameless = bool(body and register.sample.items) and not any(map(register.body, register.sample.items))
        self._found_any = False
        self._filter_decides = False  # rows do not name their body, so the filter's word is all that there is
        self._refused_sizes: set[int] = set()

    @classmethod
    def of(cls, register: Register, body: str) -> Sequence["BodyListing"]:
        """The body's list; and one by number, for the records whose body field is blank or says something else."""
        if not body:
            return [cls(register, body)]
        guess = BodyField(next(iter(register.field_map.ids[register.kind]["body"]), ""), "TEXT_EQUALS", "")
        lists = [cls(register, body, register.body_field(body) or guess)]
        if accreditation_in(body) and (field := register.number_field()):
            lists.append(cls(register, body, field))
            lists[1].name, lists[1].overlaps = f"{register.code} by number", True
        return lists

    async def page(self, query: PageQuery) -> Page:
        answer = await self._ask(query)
        if isinstance(answer, Refusal) and not query.index and query.size > USUAL_PAGE:
            self._refused_sizes.add(query.size)
            answer = await self._ask(query)
        if not query.index and self._filter(query) and not self._filter_works(answer):
            return Page(refused=True)
        found = self._register.granted(answer)
        rows = [self.row_of(item) for item in found.items]
        self._found_any |= any(row.owner is None for row in rows)
        return Page(rows=rows, total=found.total)

    def admits(self, facets: Facets) -> bool | None:
        if facets.get("register") != self._register.code:
            return None
        if not self._field:
            return True
        shown, text = (facets.get(self._field.id) or "").lower(), self._field.text(self._sought).lower()
        return (text in shown if self._field.condition == "CONTAINS" else text == shown) if shown else None

    def wider(self) -> "BodyListing | None":
        if not self._field or self._sought == "KZ":
            return None
        return BodyListing(self._register, self._body, self._field._replace(condition="CONTAINS"), "KZ")

    def showing(self, row: Row) -> "BodyListing | None":
        field = self._field
        return BodyListing(self._register, self._body, field, field.example) if field and field.example else None

    def unfiltered(self) -> "BodyListing | None":
        if not self._field or self.overlaps or self._filter_decides:
            return None
        whole = BodyListing(self._register, self._body)
        whole.name = f"all of {self.name}"
        return whole

    def doubt(self) -> Proof | None:
        """A body cannot be called empty by rows that know their bodies under other names, or under none."""
        register = self._register
        if self._nameless and not self._filter_decides and not self._found_any:
            return Proof.saying(Ground.NO_BODIES, _NO_NAMES.format(register.code))
        if self._is_main and not self._found_any and accreditation_in(self._body) and register.lacks("accreditation"):
            return Proof.saying(Ground.NO_BODIES, _OTHER_NAMES.format(register.code))
        return register.doubt or (Proof(Ground.HIDES_ENDED) if register.only_in_force else None)

    @property
    def _is_main(self) -> bool:
        return self._register.code == MAIN_REGISTERS[self._register.kind]

    def _filter(self, query: PageQuery) -> Params:
        if query.cuts and self._numbers:
            return [("field", self._numbers.id), ("condition", "CONTAINS"), ("value", query.cuts[-1].value)]
        return self._field.matching(self._sought) if self._field else ()

    async def _ask(self, query: PageQuery) -> Rows | Refusal:
        size = USUAL_PAGE if query.size in self._refused_sizes else query.size
        return await self._register.ask(query.index, size, descending=query.descending, extra=self._filter(query))

    def _filter_works(self, answer: Rows | Refusal) -> bool:
        register = self._register
        if isinstance(answer, Refusal) or not self._field or self.overlaps or self._sought != self._body:
            return isinstance(answer, Rows)
        if self._nameless and not any(map(register.body, answer.items)):
            self._filter_decides = 0 < (answer.total or 0) < (register.sample.total or 0)
            return self._filter_decides
        # A filter can fail for one body alone. Then only the whole register shows that the body has nothing.
        return bool(answer.items or not register.sample.items or (self._field.example and not self._is_main))

    def row_of(self, item: dict[str, Any]) -> Row:
        register, raw = self._register, stable_bytes(item)
        body, cells = register.body(item), row_cells(item)
        ours = body == self._body or (self._filter_decides and not body)
        handle = "" if item.get("dataUUID") is None else str(item["dataUUID"])
        # With no body and no number, only the filter that found it says whose it is.
        nameless = bool(self._field) and not body and not register.numbers(item)
        facets = {i: cells[i].value for i in register.field_map.ids[register.kind]["body"] if i in cells}
        if self._numbers and self._numbers.id in cells:
            facets[self._numbers.id] = facets[NUMBERS.name] = cells[self._numbers.id].value
        return Row(
            source_id=str(item.get("documentID") or f"no-id-{handle or hashlib.sha256(raw).hexdigest()[:16]}"),
            raw=raw,
            handle=handle,
            whole=not handle,  # with no card to ask for, it is archived and quarantined
            facets=facets | {"register": register.code},
            owner=None if ours else Owner(register.kind, body),
            home=body_slug(body) if not ours and (nameless or self._may_be_ours(item, body)) else "",
            shows_status=self._shows_status,
        )

    def _may_be_ours(self, item: dict[str, Any], named: str) -> bool:
        """A row that names no accreditation, and has this body's digits in its number or in what it does name."""
        if not accreditation_in(self._body) or accreditation_in(named):
            return False
        digits = {number["body"] for number in self._register.numbers(item).values()}
        return self._body[-3:] in digits or self._body[-4:] in named
