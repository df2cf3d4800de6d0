"""What a registry with no list tells the probing walker: how its numbers are built, and how to search for one."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from certpipe.model.document import Kind
from certpipe.model.listing import Row
from certpipe.model.partitioning import BY_NUMBER
from certpipe.model.source import Client, Source

COUNTRY = "??"
_SERIAL = re.compile("#+")


class Spelling(str):
    """How a body writes its numbers: `#` for each digit of the serial, and `??` for the country of manufacture."""

    @property
    def names_country(self) -> bool:
        return COUNTRY in self

    def number(self, serial: int, country: str = COUNTRY) -> str:
        return _SERIAL.sub(lambda digits: str(serial).zfill(len(digits[0])), self).replace(COUNTRY, country)

    def beginning(self, serial: int, open_digits: int, country: str = COUNTRY) -> str:
        """What all numbers start with that differ from this one in the serial's last digits alone."""
        return Spelling(self[: self.rindex("#") + 1]).number(serial, country)[:-open_digits]


@dataclass(frozen=True, slots=True, kw_only=True)
class Place:
    """Where a number stands in its body's count."""

    body: str
    serial: int
    kind: Kind | None = None  # None, like an empty `spelling`, for a number too garbled to tell
    country: str = ""
    spelling: Spelling = Spelling()  # noqa: RUF009 - a string


class Numbering(ABC):
    look_ahead: ClassVar[Mapping[Kind, int]]
    countries: ClassVar[Sequence[str]]  # of manufacture, likeliest first, for a store that has learned nothing
    key_pattern: ClassVar[str]  # takes the body's code and the serial from a match key, in ClickHouse

    @abstractmethod
    def place(self, number: str) -> Place | None:
        """For a number as the registry shows it."""

    @abstractmethod
    def typed(self, number: str) -> Place | None:
        """For a number from elsewhere. The spelling is the one that the registry is likeliest to have."""

    @abstractmethod
    def counter(self, spelling: Spelling) -> str:
        """Equal for the spellings that share one run of serials."""

    @abstractmethod
    def usual(self, body: str, kind: Kind) -> Spelling:
        """The spelling to start from when no number of the body is at hand."""

    @abstractmethod
    def tidied(self, spelling: Spelling) -> Spelling:
        """Without its slips of punctuation."""

    @abstractmethod
    def variants(self, spelling: Spelling) -> Sequence[Spelling]:
        """What a careless hand makes of it, likeliest first."""

    @abstractmethod
    def tails(self, spelling: Spelling) -> Sequence[Spelling]:
        """Endings that hold no country, shortest first. The last is long enough to be cut short itself."""


class Hit(NamedTuple):
    number: str
    row: Row


class SearchClient(Client):
    @abstractmethod
    async def search(self, kind: Kind, text: str, *, page: int = 1, scope: str = "") -> Sequence[Hit]:
        """One page of what the registry finds for a number or a part of one. It may hold other numbers too."""

    async def scopes(self, kind: Kind) -> Sequence[str]:
        """The values of a filter that narrows a search to one body. Which of them is which body is not known."""
        return ()


class ProbedSource(Source):
    partitioning = BY_NUMBER
    numbering: ClassVar[Numbering]
