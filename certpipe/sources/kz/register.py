"""One register: its pages, and the way in which it lets itself be listed."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from certpipe.language import tr
from certpipe.model.document import Kind, Status
from certpipe.model.errors import RequestFailed
from certpipe.model.fetch import Reply, Unrecognised
from certpipe.model.proof import Proof
from certpipe.sources.kz.api import Api, Params, Refusal
from certpipe.sources.kz.field_map import FieldMap
from certpipe.sources.kz.form import row_cells
from certpipe.sources.kz.protocol import IN_FORCE
from certpipe.sources.kz.vocabulary import NUMBER, accreditation_in, body_of, plain, status_of

USUAL_PAGE = 20  # the size that the portal's own pages ask for


@dataclass(frozen=True, slots=True)
class Rows:
    items: Sequence[dict[str, Any]] = ()
    total: int | None = None


class BodyField(NamedTuple):
    """The field to filter by, and a body that is known to have rows."""

    id: str
    condition: str
    example: str
    is_number: bool = False

    def text(self, body: str) -> str:
        """Of an accreditation only the digits, which all its spellings share. A number takes the last three."""
        if self.is_number:
            return f"{body[-3:]}."
        return body[-4:] if self.condition == "CONTAINS" and accreditation_in(body) else body

    def matching(self, body: str) -> Params:
        return [("field", self.id), ("condition", self.condition), ("value", self.text(body))]


class Register:
    def __init__(self, api: Api, kind: Kind, code: str, field_map: FieldMap) -> None:
        self.api, self.kind, self.code, self.field_map = api, kind, code, field_map
        self.sample = Rows()
        self.only_in_force = False
        self.doubt: Proof | None = None  # which stands against each of its lists
        self._body_ids = field_map.ids[kind]["body"]
        self._fields: list[str] = []
        # A card is read again only when its row changes, so the row has to show what can change.
        self._needed = {"body"} if kind is Kind.IDENTIFICATION_ACT else {"body", "accreditation", "number", "status"}

    async def open(self) -> Refusal | None:
        """Reads the head of the list, which shows whether the register is open and what its rows hold."""
        sample = await self.ask()
        if isinstance(sample, Refusal):
            # A guest may be confined to the saved filter. Asking once more tells that from a failure that has passed.
            if sample.absent or isinstance(in_force := await self.ask(extra=[("filterCode", IN_FORCE)]), Refusal):
                return sample
            sample = await self.ask()
            if isinstance(sample, Refusal):
                sample, self.only_in_force = in_force, True
        self.sample = sample
        if any(map(self.lacks, self._needed)):
            await self._ask_by_name()
        return None

    async def ask(
        self, index: int = 0, size: int = USUAL_PAGE, *, descending: bool = True, extra: Params = ()
    ) -> Rows | Refusal:
        params = [("registryCode", self.code), ("pageNumber", str(index)), ("countInPart", str(size))]
        params += [("sortDesc", str(descending).lower()), ("loadData", "true"), ("locale", "ru"), *extra]
        params += [("filterCode", IN_FORCE)] * self.only_in_force + [("fields", i) for i in self._fields]
        return await self.api.get(
            tr("page {page:d} of {list}", page=index, list=self.code),
            "registry/data_ext",
            _read_rows,
            params,
            granted_before=index > 0,
        )

    def granted(self, answer: Rows | Refusal) -> Rows:
        if isinstance(answer, Refusal):
            raise answer.error(f"the register {self.code}")
        return answer

    def body(self, item: dict[str, Any]) -> str:
        cells = row_cells(item)
        return body_of(*(cells[i].value for i in self._body_ids if i in cells))

    def body_field(self, body: str) -> BodyField | None:
        """The field that spells bodies in the way that `body` is spelt. None if the sample's rows show none."""
        for item in self.sample.items:
            example, cells = self.body(item), row_cells(item)
            if example and bool(accreditation_in(example)) == bool(accreditation_in(body)):
                for i in self._body_ids:
                    if i in cells and example in cells[i].value:
                        exact = cells[i].value == example and not accreditation_in(body)
                        return BodyField(i, "TEXT_EQUALS" if exact else "CONTAINS", example)
        return None

    def number_field(self) -> BodyField | None:
        """The field whose numbers hold three digits of their body. None if the sample's rows show none."""
        for item in self.sample.items:
            for i, number in self.numbers(item).items():
                return BodyField(i, "CONTAINS", number["body"], is_number=True)
        return None

    def numbers(self, item: dict[str, Any]) -> dict[str, re.Match[str]]:
        """By field, with those that the map names first."""
        known, cells = self.field_map.ids[self.kind]["number"], row_cells(item)
        ordered = sorted(cells, key=lambda i: i not in known)
        return {i: number for i in ordered if (number := NUMBER.fullmatch(cells[i].value))}

    def has_ended(self, item: dict[str, Any]) -> bool:
        ids = self.field_map.ids[self.kind]["status"]
        return any(status_of(cell.value) is not Status.ACTIVE for i, cell in row_cells(item).items() if i in ids)

    def lacks(self, name: str) -> bool:
        return bool(self.sample.items) and name in self._needed - self._shown(self.sample)

    def _shown(self, rows: Rows) -> set[str]:
        """Which of body, accreditation, number and status any of the rows shows."""
        ids, bodies = self.field_map.ids[self.kind], set(map(self.body, rows.items))
        cells = {(i, cell.value) for item in rows.items for i, cell in row_cells(item).items()}
        found = {
            "body": any(bodies),
            "accreditation": any(map(accreditation_in, bodies)),
            "number": any(i in ids["number"] or NUMBER.fullmatch(text) for i, text in cells),
            "status": any(i in ids["status"] or self._is_a_status(text) for i, text in cells),
        }
        return {name for name, shown in found.items() if shown}

    def _is_a_status(self, text: str) -> bool:
        return plain(text) in self.field_map.statuses or (len(text.split()) < 3 and status_of(text) != Status.UNKNOWN)

    async def _ask_by_name(self) -> None:
        """A field that is no column of the register may still come when it is asked for by name."""
        ids = self.field_map.ids[self.kind]
        columns = {i for item in self.sample.items for i in row_cells(item)}
        self._fields = sorted(columns.union(*(ids[name] for name in ("body", "number", "status", "valid_until"))))
        with suppress(RequestFailed):  # some of the ids are guesses, which the registry may fail on
            answer = await self.ask()
            if isinstance(answer, Rows) and self._shown(answer) > self._shown(self.sample):
                self.sample = answer
                return
        self._fields = []


def _read_rows(reply: Reply) -> Rows:
    envelope = reply.json()
    if not isinstance(envelope, dict) or not isinstance(items := envelope.get("result"), list):
        raise Unrecognised(tr("the reply has no list in `result`"))
    if not all(isinstance(item, dict) for item in items):
        raise Unrecognised(tr("a row is not a JSON object"))
    if items and not any(item.get("documentID") and item.get("dataUUID") not in (None, "") for item in items):
        raise Unrecognised(tr("no row has a documentID and a dataUUID"))
    count = str(envelope.get("recordsCount"))
    return Rows(items, int(count) if count.isdecimal() and int(count) >= len(items) else None)
