"""An observation as it is archived, and a document with the facts of its collection."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from certpipe.model.document import Document

NUMBER_WAIT = timedelta(hours=120)  # how long a record without a number stays in the buffer
NEVER = datetime.fromtimestamp(0, UTC)
BY_NUMBER = "number:"  # starts the id of a file's row that has no id of the registry's. Its number's key follows
UNDATED = "its file has no date"  # a doubt: the status may be newer than `as_of` says


class Origin(StrEnum):
    REGISTRY = "registry"
    OPEN_DATA = "open_data"
    IMPORT = "import"


class Depth(StrEnum):
    ROW = "row"
    CARD = "card"


class Via(StrEnum):
    """What led to an observation."""

    LIST = "list"  # a row that the registry has just shown
    LOOK_UP = "look_up"  # a direct request; the row that goes with it is an older one
    UNLISTED = "unlisted"  # the same, made because the list has stopped showing the document
    FILE = "file"


class Judgement(StrEnum):
    """`sound` and `suspect` follow from an id's observations. The others are given from outside, and stay."""

    SOUND = "sound"
    SUSPECT = "suspect"
    THIN = "thin"  # one of a run of cards that lack what nearly all have
    ACCEPTED = "accepted"  # doubted, and then the same on a later day
    WITHDRAWN = "withdrawn"  # with the file that it came from


@dataclass(frozen=True, slots=True, kw_only=True)
class Raw:
    """One observation. `fetched_at` is when it came in, and names it among those of its id."""

    source_id: str
    partition_key: str
    fetched_at: datetime
    fingerprint: int  # of the row that led to it; 0 if none did
    handle: str  # what its card is asked by, or the id of its file
    row: bytes = field(repr=False)
    card: bytes = field(repr=False)
    origin: Origin = Origin.REGISTRY
    depth: Depth = Depth.CARD
    via: Via = Via.LIST
    speaks_for: datetime | None = None  # a file's own date, or the correction of a wrong clock
    judgement: Judgement = Judgement.SOUND
    doubt: str = ""

    @property
    def as_of(self) -> datetime:
        return self.speaks_for or self.fetched_at

    @property
    def seen_at(self) -> datetime:
        return self.as_of if self.origin is Origin.REGISTRY else self.fetched_at

    @property
    def is_card(self) -> bool:
        return self.origin is Origin.REGISTRY and self.depth is Depth.CARD


@dataclass(slots=True, kw_only=True)
class Record:
    raw: Raw  # gives the id, the row that the record agrees with, and the time of its believed card
    document: Document
    partition_key: str
    first_seen: datetime
    last_seen: datetime
    status_since: datetime
    previous_status: str = ""
    missing_since: datetime | None = None
    unresolved: bool = False  # the registry's dictionaries lacked an entry that it needs
    superseded: bool = False
    origin: Origin = Origin.REGISTRY  # of the status
    depth: Depth = Depth.CARD
    as_of: datetime | None = None  # by default, `last_seen`
    listed_at: datetime = NEVER
    unlisted: bool = False
    card_owed: bool = False  # no believed card has come since its last row
    accepted: bool = False  # its card was doubted
    disputed: bool = False
    retired: bool = False  # no view shows it: it has another kind now, or is withdrawn
    withdrawn: bool = False  # with the only files that showed it
    generation: int = 0
    observations: int = 0
    status_written: int = 0  # of the last version, if a sweep that vouched for that one holds for this one too


class State(StrEnum):
    """What the store knows of an id."""

    STORED = "stored"
    ROW = "row"  # a record with no card
    BUFFERED = "buffered"
    UNREADABLE = "unreadable"
    SUSPECT = "suspect"
    CLEARED = "cleared"  # no longer suspect
    JUNK = "junk"
    REJECTED = "rejected"  # a bad row of a file
    ABSENT = "absent"
    RETIRED = "retired"  # it is now a record of another kind


@dataclass(frozen=True, slots=True)
class Holding:
    """The newest thing that the store holds for an id."""

    state: State
    partition_key: str
    fingerprint: int
    fetched_at: datetime
    status: str
    unresolved: bool
    unlisted: bool = False
    card_owed: bool = False
    accepted: bool = False
    as_of: datetime = NEVER
