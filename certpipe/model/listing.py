"""What a source tells the listing walker: how to read a page, and the ways in which a partition can be sliced."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from certpipe.model.document import Kind
from certpipe.model.errors import RequestFailed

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
    home: str = (
        ""  # the owner's key, if the row may be this partition's all the same: it is then collected for the owner
    )
    kind_in_card: bool = False  # the row does not show its kind, so the walker asks `Client.kind_of`
    shows_status: bool = True  # if it does not, an unchanged row is no sighting, and a refresh reads the card
    card: bytes = field(default=b"", repr=False)  # where it has been fetched already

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
    by_id: bool = False  # order by id, where the register's usual order has ties
    after: str = ""  # the last id of the page before, for a register that is paged by key


@dataclass(frozen=True, slots=True, kw_only=True)
class Page:
    rows: Sequence[Row] = ()
    total: int | None = None  # the rows of the whole slice; None unless it is believable
    last: bool | None = None  # None if the register does not say
    capped: bool = False  # the register refuses to page this far


class BrokenPage(Exception):
    """A page was cut off, or its filter was ignored. The rows that are whole and fit are still worth having."""

    def __init__(self, rows: Sequence[Row], error: RequestFailed) -> None:
        self.rows = rows
        self.error = error


class Listing(ABC):
    """The list of one partition."""

    plans: Sequence[Plan]  # two or more, each unlike the one before
    split_at: int | None = None  # a slice of this many rows is split, in case the register caps it silently
    max_pages: int = 100_000  # of one slice
    by_key = False  # pages follow `after`, so a page cannot be reached by its index alone
    countries: Sequence[str] = ()  # if the operator has narrowed it to some issuing countries
    annexes: Sequence["Listing"] = ()  # further lists of the same partition, each read and proved by itself
    name = ""  # tells an annex from the rest
    overlaps = False  # an annex that seeks the rows of another list in a second way
    heeds_order = True  # until a reply shows otherwise. Rows that are merely shuffled make no second reading
    all_in_force = False  # the register's own counts say that it lists no document that has ended
    warnings: Sequence[str] = ()  # what the source found out while the list was read

    def doubt(self) -> str:
        """Why even a whole reading of this list proves nothing."""
        return ""

    def shown_outside_pages(self) -> Sequence[Row]:
        """Rows of this list that the source saw while it prepared to read it. A whole reading has to show them."""
        return ()

    def is_needed(self) -> bool:
        """Asked of an annex after the lists before it were read, since they may have shown all that it could."""
        return True

    def wider(self) -> "Listing | None":
        """The same rows among those of other partitions, where that is affordable. For a filter that hides some."""
        return None

    async def control(self) -> bool | None:
        """For a list that was empty: whether a query of the same form finds other rows, and none of this list.

        None if the register shows nothing to build such a query from. `Client.shows_anything` decides then.
        If a source that is collected by day has no control of its own, the walker asks for other days.
        """
        return None

    async def is_cut(self, shown: Mapping[str, Facets]) -> bool | None:
        """For a list that comes in one order only: whether it may go on after `shown`. None if nothing can tell."""
        return None

    @abstractmethod
    async def page(self, query: PageQuery) -> Page:
        """Raises a `RegistryError` for a row that lies outside the partition's own filter."""
