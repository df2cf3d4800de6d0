"""How a file's columns become those of `records`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from unicodedata import normalize

from certpipe.model.document import Document, Kind, Party, Status
from certpipe.model.record import Origin

_NOT_FROM_FILES = {
    *("applicant", "manufacturer", "status_raw", "status_changes", "accepted_by", "registry_updated_at"),
    *("unread_fields", "warnings", "doubts", "item_descriptions"),
}
# What a map may name. `as_of` and `last_seen` date a row's status.
COLUMNS = (
    *("source", "kind", "source_id", "as_of", "last_seen", "brands", "model", "article", "gtins"),
    *(each.name for each in fields(Document) if each.name not in _NOT_FROM_FILES),
    *(f"{role}_{each.name}" for role in ("applicant", "manufacturer") for each in fields(Party)),
)
# Only the layouts that are known unaided have these.
STATUS_DATES = ("suspended_on", "terminated_on", "resumed_on", "extended_on")
DOUBTS = ("verdict", "disputed", "missing_since")


def heading_key(heading: str) -> str:
    return re.sub(r"\s+", "", normalize("NFC", heading).casefold().replace("ё", "е"))


@dataclass(frozen=True, kw_only=True)
class FileLayout:
    title: str
    columns: Mapping[str, Sequence[str]]  # for each column, the headings that it may have
    required: Sequence[str]  # the columns by which the layout is known
    origin: Origin = Origin.IMPORT
    source: str = ""  # or else a column names it
    kind: Kind | None = None  # or else a column, or the number
    statuses: Mapping[str, Status] = field(default_factory=dict)  # by folded word
    words: Mapping[str, str] = field(default_factory=dict)  # an export's Russian values
    headless: Sequence[str] = ()  # the headings that a file without any is taken to have
    guarded: bool = False  # text that looks like a formula was given an apostrophe

    @property
    def typed(self) -> bool:
        """By people, and not by a registry."""
        return self.origin is Origin.IMPORT and not self.guarded

    def places(self, cells: Sequence[str]) -> dict[str, list[int]] | None:
        """Where each column may stand, if these cells are its headings."""
        keys = [heading_key(cell) for cell in cells]
        found = {
            column: places
            for column, headings in self.columns.items()
            if (places := [n for heading in headings for n, key in enumerate(keys) if key == heading_key(heading)])
        }
        return found if found.keys() >= set(self.required) else None
