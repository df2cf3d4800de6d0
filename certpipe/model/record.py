"""An observation as it is archived, and what the store holds of an id."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from certpipe.language import tr

NUMBER_WAIT = timedelta(hours=120)  # how long a record without a number stays in the buffer
APART = timedelta(hours=12)  # between a reply and the same one on a later day: midnight does not end a bad hour
NEVER = datetime.fromtimestamp(0, UTC)
BY_NUMBER = "number:"  # starts the id of a file's row that has no id of the registry's. Its number's key follows
FILE_RANK = 200  # of a record that is keyed by its number, which gives way to any registry's
# What an observation's `doubt` can be.
UNDATED = tr("its file has no date")  # so the status may be newer than `as_of` says
UNSURE = tr("it was ambiguous when it was exported")
CLOSED = tr("the register has closed this version of the record")  # a warning; only a later version can be valid
REJECTED = tr("its line is in quarantine")
UNCARDED = tr("its card did not come")  # of a row, which then makes no record by itself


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
    """What was decided of an observation from outside. The archive keeps it, so that it outlives damage to claims."""

    NONE = "sound"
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
    judgement: Judgement = Judgement.NONE
    doubt: str = ""

    @property
    def as_of(self) -> datetime:
        return self.speaks_for or self.fetched_at

    @property
    def is_card(self) -> bool:
        return self.origin is Origin.REGISTRY and self.depth is Depth.CARD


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
    DENIED = "denied"  # its row is listed and its card is denied, which is believed only on a later day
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
