"""Why a list is whole, or what it lacks; and the queries that say so."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from certpipe.language import tr
from certpipe.model.verdict import Verdict

MOST_IDS = 20  # that an explanation names


class Ground(StrEnum):
    COUNTED = "counted"
    AGREED = "agreed"
    GROWN = "grown"
    EMPTY = "empty"
    NEVER_SHOWN = "never-shown"
    SERIALS = "serials"
    OPEN = "open"
    SILENT = "silent"
    FILTER_FAILS = "filter-fails"
    LEAVES_OUT = "leaves-out"
    COUNT_HIGHER = "count-higher"
    MAY_BE_CUT = "may-be-cut"
    DISAGREE = "disagree"
    RUNAWAY = "runaway"
    HIDES_ENDED = "hides-ended"
    LIST_UNREAD = "list-unread"
    NO_BODIES = "no-bodies"
    UNKNOWN_START = "unknown-start"
    JUMPED = "jumped"
    UNSOUGHT = "unsought"
    INTERRUPTED = "interrupted"

    @property
    def verdict(self) -> Verdict:
        if self is Ground.OPEN:
            return Verdict.OPEN
        return Verdict.COMPLETE if self in _WHOLE else Verdict.UNVERIFIED


_WHOLE = {Ground.COUNTED, Ground.AGREED, Ground.GROWN, Ground.EMPTY, Ground.NEVER_SHOWN, Ground.SERIALS}
_WORDS = {
    Ground.COUNTED: tr("the registry's count equals the ids listed"),
    Ground.AGREED: tr("two readings agree"),
    Ground.GROWN: tr("the list has grown only at its head since it was last read whole"),
    Ground.EMPTY: tr("the list is empty, and a query of the same form shows other rows"),
    Ground.NEVER_SHOWN: tr("this register has never shown a document, while the source's others answer"),
    Ground.OPEN: tr("the day is not over"),
    Ground.SILENT: tr("the list is empty, and a control query shows that its filter hides documents"),
    Ground.FILTER_FAILS: tr("the list's own filter is refused, or is ignored"),
    Ground.LEAVES_OUT: tr(
        "the list leaves out documents that the registry still has ({hidden}, such as {example}), so "
        "it may leave out others"
    ),
    Ground.COUNT_HIGHER: tr("the registry counts {count} rows, and its lists showed {rows}"),
    Ground.MAY_BE_CUT: tr(
        "the same {rows} rows came however they were asked for, so the list may be cut short without a sign"
    ),
    Ground.DISAGREE: tr("no two readings agree: they found {found} of the {rows} rows that were shown"),
    Ground.RUNAWAY: tr("the list could not be cut into slices that read whole; its filters or its paging have changed"),
    Ground.HIDES_ENDED: tr(
        "the register lists only documents in force, so one that ended before it was first seen is "
        "missing. If it allows no more, accept that with `certpipe acknowledge SOURCE --cause hides-ended`"
    ),
    Ground.UNKNOWN_START: tr("the registry has no {start}, nor any number just after it; correct it with `bodies set`"),
    Ground.JUMPED: tr(
        "{number} and its neighbours stand far beyond the cursor; if the body's count has moved there, "
        "say so with `certpipe bodies set`"
    ),
}


@dataclass(frozen=True, slots=True)
class Proof:
    ground: Ground
    facts: Mapping[str, int | str] = field(default_factory=dict)

    @classmethod
    def saying(cls, ground: Ground, detail: str) -> "Proof":
        """For a ground that has no words of its own."""
        return cls(ground, {"detail": detail})

    @property
    def whole(self) -> bool:
        return self.ground in _WHOLE

    def __str__(self) -> str:
        return _WORDS[self.ground].format(**self.facts) if self.ground in _WORDS else str(self.facts["detail"])


class Purpose(StrEnum):
    COVER = "cover"  # one slice of a reading of the whole list
    BACK = "back"  # the same slice from its other end
    HEAD = "head"  # the newest rows, and the count
    TAIL = "tail"  # the last page
    WIDER = "wider"  # a list of the same form that holds more
    CONTROL = "control"  # a list of the same form that must show something
    SEARCH = "search"  # serials, each asked for by its number


class End(StrEnum):
    WHOLE = "whole"
    MET = "met"  # it reached the rows that it was to meet
    ENOUGH = "enough"  # it had told what it was asked for
    CAPPED = "capped"
    REPEATED = "repeated"
    GAPPED = "gapped"
    STRAY = "stray"  # it showed a row that its filter does not admit
    REFUSED = "refused"
    FAILED = "failed"


class Asked(NamedTuple):
    """One query of a ledger, without its ids."""

    list_name: str
    purpose: Purpose
    rows: int
    end: End = End.WHOLE
    cover: int = 0  # the reading that it belongs to, from 1
    filters: str = ""
    descending: bool = True
    new: int = 0  # rows that nothing had shown before
    total: int | None = None
    left_out: int = 0  # known ids that it was bound to show
    example: str = ""  # of those
    confirms: bool = False  # it bore out what it was asked to test
