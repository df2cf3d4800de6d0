"""What a source tells the walker: how to read a page, how a list can be sliced, and which list would show a row."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from certpipe.model.document import Kind
from certpipe.model.errors import RequestFailed
from certpipe.model.proof import Proof

Facets = Mapping[str, str | None]


class Owner(NamedTuple):
    """Where a row belongs when a listing cannot be narrowed to one partition."""

    kind: Kind
    body: str | None  # the body's code; "" for a row that fits none; None in a source that is collected by day


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    source_id: str
    raw: bytes = field(default=b"", repr=False)  # archived, and hashed to see a change: keep its form stable
    handle: str = ""  # what the card is asked by, where that is not `source_id`
    whole: bool = False  # `raw` is the full record, and there is no card to fetch
    facets: Facets = field(default_factory=dict)  # what the axes look at
    owner: Owner | None = None  # None: the partition that is being walked
    # The owner's key, if the row may be this partition's all the same: it is then collected for the owner.
    home: str = ""
    kind_in_card: bool = False  # the row does not show its kind, so the walker asks `Client.kind_of`
    shows_status: bool = True  # if it does not, an unchanged row is no sighting, and a refresh reads the card
    card: bytes = field(default=b"", repr=False)  # where it has been fetched already

    @classmethod
    def without_id(cls, raw: bytes) -> "Row":
        """With no card to ask for, it is archived and quarantined."""
        return cls(source_id=f"no-id-{hashlib.sha256(raw).hexdigest()[:16]}", raw=raw, whole=True)

    @property
    def fingerprint(self) -> int:
        return int.from_bytes(hashlib.blake2b(self.raw, digest_size=8).digest())


class Cut(NamedTuple):
    axis: str
    value: str


Slice = tuple[Cut, ...]


class Axis(ABC):
    """One way to split a slice."""

    name: str
    total = True  # False if some rows are known to fall in no part, as those without a number do for digits

    @abstractmethod
    def parts(self, cuts: Slice) -> Sequence[str]:
        """The values that split `cuts` further; none when this axis is used up."""

    @abstractmethod
    def admits(self, value: str, facets: Facets) -> bool | None:
        """Whether a row belongs in this part; None if the row does not show it."""

    def describe(self, value: str) -> str:
        return f"{self.name} {value}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    """One way to read a whole partition. Axes are used in order, as far as slices need splitting."""

    page_size: int
    descending: bool = True
    axes: Sequence[Axis] = ()
    always_split: bool = False  # split along the first axis however small the partition is


@dataclass(frozen=True, slots=True, kw_only=True)
class PageQuery:
    cuts: Slice = ()
    index: int = 0
    size: int
    descending: bool = True
    after: str = ""  # the last id of the page before, for a register that is paged by key


@dataclass(frozen=True, slots=True, kw_only=True)
class Page:
    rows: Sequence[Row] = ()
    total: int | None = None  # the rows of the whole slice; None unless it is believable
    last: bool | None = None  # None if the register does not say
    capped: bool = False  # the register refuses to page this far
    refused: bool = False  # it refuses the filter


class BrokenPage(Exception):
    """A page was cut off, or its filter was ignored. Its whole rows are still worth having, if they `fit` or not."""

    def __init__(self, rows: Sequence[Row], error: RequestFailed, fit: Callable[[Row], object] = bool) -> None:
        self.rows = list(filter(fit, rows))
        self.misfits = [row for row in rows if not fit(row)]
        self.error = error


class Listing(ABC):
    """The list of one partition."""

    plans: Sequence[Plan]  # two or more, each unlike the one before
    split_at: int | None = None  # a slice of this many rows is split, and not read to its end
    max_pages: int = 100_000  # of one slice
    by_key = False  # pages follow `after`, so a page cannot be reached by its index alone
    heeds_order = True  # False if it is known that the list cannot be turned round
    slices_at_once = 10
    countries: Sequence[str] = ()  # if the operator has narrowed it to some issuing countries
    annexes: Sequence["Listing"] = ()  # further lists of the same partition, each read and proved by itself
    name = ""  # tells an annex from the rest
    overlaps = False  # an annex that seeks the rows of another list in a second way, and needs no proof of its own
    sample: Sequence[Row] = ()  # rows of the register that the source saw while it prepared the list
    all_in_force = False  # the register's own counts say that it lists no document that has ended
    warnings: Sequence[str] = ()  # what costs requests. A doubt that documents are missing is no warning

    @abstractmethod
    async def page(self, query: PageQuery) -> Page:
        """A row outside the partition's own filter must raise a `RegistryError`, or be one that `admits` denies."""

    def admits(self, facets: Facets) -> bool | None:
        """Whether this list's own filter lets a row through; None if the row does not show it."""
        return None

    def wider(self) -> "Listing | None":
        """A list of the same form that holds this one's rows, and others."""
        return None

    def showing(self, row: Row) -> "Listing | None":
        """The list of this very form that would show a row of `wider` or of `sample`."""
        return None

    def unfiltered(self) -> "Listing | None":
        """The same rows among those of other partitions, where that is affordable. For a filter that fails."""
        return None

    def doubt(self) -> Proof | None:
        """Why even a whole reading of this list proves nothing."""
        return None
