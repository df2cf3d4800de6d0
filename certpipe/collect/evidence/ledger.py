"""All that one walk has asked of one list, and what it was shown."""

from collections.abc import Collection, Set
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from certpipe.model.listing import Facets, Listing, Slice
from certpipe.model.proof import End, Proof, Purpose


@dataclass(frozen=True, slots=True, kw_only=True)
class Query:
    """The pages of one slice, until they end or until one of the last four fields says that it will do."""

    purpose: Purpose
    size: int
    plan: int | None = None
    cuts: Slice = ()
    descending: bool = True
    start: int = 0  # the first page's index
    meet: Collection[str] = ()
    enough: int | None = None  # rows, shown or counted
    expected: int | None = None  # a count
    can_split: bool = False  # so a flaw ends it

    @property
    def own(self) -> bool:
        """Whether it asks the list itself."""
        return self.purpose not in (Purpose.WIDER, Purpose.CONTROL)


@dataclass(slots=True, eq=False)
class Reading:
    query: Query
    end: End = End.FAILED
    ids: dict[str, None] = field(default_factory=dict)  # in the order in which they came
    pages: list[int] = field(default_factory=list)  # their lengths
    totals: list[int] = field(default_factory=list)  # each count that differed from the one before
    duplicates: int = 0  # rows that one page showed twice: the register's own, since a page is read at one moment
    news: list[str] = field(default_factory=list)  # the ids that nothing had shown before
    ignored_axis: str = ""

    @property
    def matches_count(self) -> bool:
        return len(self.ids) + self.duplicates in self.totals


class Landmarks(NamedTuple):
    """What a later walk needs, to see that a long list has only grown at its head."""

    total: int
    head: list[str]
    tail: str = ""


class Ledger:
    def __init__(self, listing: Listing, *, once: bool = False, long_slices: Set[Slice] = frozenset()) -> None:
        self.listing = listing
        self.once = once  # one reading will do, and will prove nothing
        self.long_slices = long_slices  # were too long elsewhere, so they are split without being tried
        self.before: Landmarks | None = None  # as the list stood when it was last proved
        self.doubt: Proof | None = None  # what stands against it, apart from its replies
        self.resumed = False  # some of its pages were read hours ago
        self.never_shown = False  # the whole register is empty
        self.readings: list[Reading] = []
        self.rows: dict[str, Facets] = {}  # each id that the list is known to have, whoever showed it
        self.longest_page = 0
        self.axes = {axis.name: axis for plan in listing.plans for axis in plan.axes}
        self._members: dict[Slice, tuple[dict[str, Facets], int]] = {}

    def members(self, cuts: Slice) -> dict[str, Facets]:
        """The known rows that a slice admits."""
        if not cuts:
            return self.rows
        parent, (name, value) = self.members(cuts[:-1]), cuts[-1]
        found, tested = self._members.get(cuts) or ({}, 0)
        if tested < len(parent):
            admits = self.axes[name].admits
            found.update(row for row in islice(parent.items(), tested, None) if admits(value, row[1]))
            self._members[cuts] = found, len(parent)
        return found

    def shown(self) -> set[str]:
        """The ids that the list's own queries have shown."""
        return set().union(*(reading.ids for reading in self.readings if reading.query.own))
