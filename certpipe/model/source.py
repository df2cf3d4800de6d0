"""What a registry's package provides. docs/adding-a-source.md has a worked example."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any, ClassVar, Literal
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator

from certpipe.model.document import Document, Kind, Status
from certpipe.model.errors import Unreadable
from certpipe.model.fetch import Fetcher
from certpipe.model.finding import Exam
from certpipe.model.listing import Listing
from certpipe.model.lookup import Finds, Search, Span
from certpipe.model.partition import Partition
from certpipe.model.partitioning import Partitioning

DictionaryKey = tuple[str, str]  # the dictionary's name, and an id in it
Entries = dict[DictionaryKey, dict[str, Any]]


class SourceSettings(BaseModel):
    """The settings `CERTPIPE_<SOURCE>__<NAME>`. A source subclasses this with its address and what else it needs."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    base_url: str
    rate: float = Field(default=3, gt=0)
    lanes: int | None = Field(default=None, ge=1, le=256)
    timeout: float = Field(default=30, gt=0)
    deadline: float = Field(default=120, gt=0)
    ca_file: Path | None = None
    proxy_country: str | None = Field(default=None, pattern="^[A-Za-z]{2}$")
    first_day: date | None = Field(default=None, ge=date(2000, 1, 1))

    @field_validator("base_url")
    @classmethod
    def _origin_only(cls, value: str) -> str:
        url = urlsplit(value)
        if url.scheme not in ("http", "https") or not url.hostname or url.path.strip("/") or url.query or url.username:
            raise ValueError("give the scheme, host and port only, as in https://host:443")
        _ = url.port  # raises for a port that is no number
        return f"{url.scheme}://{url.netloc}"

    def secrets(self) -> list[str]:
        return [value.get_secret_value() for _, value in self if isinstance(value, SecretStr)]


@dataclass(slots=True)
class Dictionary:
    """A parser's view of the stored dictionaries. It notes what it lacks, so that the ids can be asked in batches."""

    entries: Entries = field(default_factory=dict)
    misses: set[DictionaryKey] = field(default_factory=set)

    def get(self, name: str, entry_id: object) -> Mapping[str, Any]:
        key = (name, str(entry_id))
        entry = self.entries.get(key)
        if entry is None:
            self.misses.add(key)
            return {}
        return entry


class Client(ABC):
    """Talks to one registry for the length of one run."""

    async def listing(self, kind: Kind, scope: str) -> Listing:
        """The list of a day (`YYYY-MM-DD`) or of a body (its code). For the body "", the whole register."""
        raise NotImplementedError(f"{type(self).__name__} has no public list")

    @abstractmethod
    async def card(self, kind: Kind, handle: str) -> bytes | None:
        """One record, asked for directly. None only if the registry says that there is none."""

    @abstractmethod
    async def shows_anything(self, kind: Kind) -> bool:
        """The control query: whether this register returns any row at all."""

    async def kind_of(self, card: bytes) -> Kind | None:
        """Needed only for rows that are marked `kind_in_card`. None if the card is too thin to tell."""
        raise NotImplementedError(f"{type(self).__name__} cannot tell a card's kind")

    async def find(self, search: Search) -> Finds:
        """The rows whose number holds the text. Needed only by a source that has `searches`."""
        raise NotImplementedError(f"{type(self).__name__} cannot search by number")

    async def sweep(self, kind: Kind, span: Span) -> Listing:
        """The list of the rows that `Source.sweeps` names. Each row gives its partition as the facet `day`."""
        raise NotImplementedError(f"{type(self).__name__} has no sweep")

    async def entries(self, keys: Collection[DictionaryKey]) -> Entries:
        """The dictionary entries that the registry has among `keys`."""
        return {}


class Feed:
    """A site that is asked through the proxy pool, with its own settings, switch and doctor."""

    name: ClassVar[str]
    title: ClassVar[str]
    country: ClassVar[str]  # where the registry is, which decides whether a refusal looks like a geo-block
    zone: ClassVar[ZoneInfo]
    settings_type: ClassVar[type[SourceSettings]]
    first_day: ClassVar[date] = date(2015, 1, 1)
    part_of: ClassVar[str] = ""  # the source whose site it is on, and whose settings, rate and switch it shares

    def __init__(self, settings: SourceSettings) -> None:
        self.settings = settings

    @classmethod
    def site(cls) -> str:
        return cls.part_of or cls.name

    @classmethod
    def day_at(cls, moment: datetime) -> date:
        return moment.astimezone(cls.zone).date()

    def require_settings(self) -> None:
        """Raises `SettingsError` if it cannot be collected as it is configured."""

    async def examine(self, exam: Exam) -> None:
        """Tests its own assumptions for `certpipe doctor`, asking through `exam`."""
        exam.skip("lists and cards", "this source has no checks of its own, so collect one partition and look at it")


class Source(Feed, ABC):
    """A registry whose documents are collected in partitions."""

    kinds: ClassVar[tuple[Kind, ...]]
    partitioning: ClassVar[Partitioning]
    rhythm: ClassVar[timedelta] = timedelta(hours=6)  # how often fresh documents are looked for
    revision: ClassVar[int] = 1  # raise it when `parse` changes its output
    rank: ClassVar[int] = 0  # `documents` shows the lowest rank that holds a number; 0 is a national register
    never_empty: ClassVar[bool] = False  # each register is known to hold documents, so one that shows none is down
    versioned: ClassVar[bool] = False  # records that share a number are versions of one document

    one_id_space: ClassVar[bool] = False  # an id is one document whatever its kind, so the kind can change under it
    rows_suffice: ClassVar[bool] = False  # a listing row has the number, the status and the dates
    finds_suffice: ClassVar[bool] = False  # a row that a search finds names the goods too, so a look-up needs no card
    # What can be listed in place of every row: those of an unusual status, or those that have changed of late.
    sweeps: ClassVar[Literal["", "unusual", "changed"]] = ""
    id_pattern: ClassVar[str] = ".+"  # of the registry's ids, against which those in a file are checked
    typical_size: ClassVar[Mapping[Kind, int]] = {}  # documents in a partition, for estimates until some are known
    full_cards: ClassVar[str] = ""  # a pattern of the numbers whose cards must name the goods and their HS codes

    def __init_subclass__(cls) -> None:
        if cls.rows_suffice and cls.parse_row is Source.parse_row:
            raise TypeError(f"{cls.__name__} sets rows_suffice, so it needs a parse_row of its own")

    def speaks_for(self) -> tuple[str, ...]:
        """The countries whose month is whole when it is whole here."""
        return () if self.rank else (self.country,)

    @classmethod
    def body_code(cls, typed: str) -> str:
        """A body's code as the registry spells it, from what a person typed. Raises `UsageError` if it can be none."""
        return typed.strip()

    @classmethod
    def body_of(cls, number: str) -> str:
        """The code of the body that issued it, where the number tells that."""
        return ""

    @classmethod
    def page_of(cls, kind: Kind, source_id: str) -> str:
        """The address of a document's page for people, where the id is enough to tell it."""
        return ""

    @classmethod
    def searches(cls, key: str, typed: str) -> list[list[Search]]:
        """How to look for the number with this key: steps to take in turn, of which the last finds every spelling."""
        return []

    @classmethod
    def status_coded(cls, code: str) -> Status | None:
        """For a file that gives the registry's own code of a status."""
        return None

    @abstractmethod
    def connect(self, fetcher: Fetcher) -> Client: ...

    @abstractmethod
    def parse(self, kind: Kind, source_id: str, row: bytes, card: bytes, dictionary: Dictionary) -> Document:
        """A pure function of the archived replies. Raises `Unreadable` or `Junk`.

        The card outranks the row, which after a direct look-up is an older one, or empty. For a `whole` row the record
        comes as `card`.
        """

    def parse_row(self, kind: Kind, source_id: str, row: bytes, dictionary: Dictionary) -> Document:
        """What a listing row says by itself. Without this, no card is checked against its row."""
        raise Unreadable("a row of this source cannot be read without its card")


def other_kinds(source: type[Source], held: Collection[Partition]) -> list[Partition]:
    """The kinds that `held` lacks of its own days or bodies. A register with a list names its bodies itself."""
    if source.partitioning.keeps_rest:
        return []
    keys = sorted({partition.key for partition in held}, reverse=source.partitioning.dated)
    return [at for key in keys for kind in source.kinds if (at := Partition(source.name, kind, key)) not in held]
