"""A walk before and while it runs: why it is made, how thoroughly, and how far it has got."""

from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum

from certpipe.model.partition import Partition
from certpipe.model.source import Source


class Why(IntEnum):
    """Also the run's priority. A backfill from the UI has 0."""

    FRESH = 3
    REPAIR = 2
    CATCH_UP = -1
    REVISIT = -2
    CARDS = -3  # of a partition that is held as rows

    @property
    def tag(self) -> str:
        return self.name.lower()


@dataclass(frozen=True, slots=True)
class PlannedWalk:
    partition: Partition
    why: Why
    rows_only: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    full: bool = False  # read the whole list, even where a routine pass would do
    force: bool = False  # fetch every card again
    sweep: bool = False  # retry every recorded hole now
    rows_only: bool = False  # read the lists, and fetch no card


@dataclass(frozen=True, slots=True)
class Progress:
    listed: int
    settled: int
    requests: int


def round_began(source: type[Source], now: datetime) -> datetime:
    """The start of the current round of looking for fresh documents. Rounds begin at the registry's midnight."""
    midnight = now.astimezone(source.zone).replace(hour=0, minute=0, second=0, microsecond=0)
    return midnight + (now - midnight) // source.rhythm * source.rhythm
