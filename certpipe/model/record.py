"""A reply as it is archived, and a document with the facts of its collection."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum

from certpipe.model.document import Document

NUMBER_WAIT = timedelta(hours=120)  # how long a record without a number stays in the buffer

# Fingerprints of fetches that no listing row led to.
LOOKED_UP = 0
UNLISTED = 1  # looked up because the listing stopped showing it


@dataclass(frozen=True, slots=True, kw_only=True)
class Raw:
    source_id: str
    partition_key: str
    fetched_at: datetime
    fingerprint: int
    handle: str
    row: bytes = field(repr=False)
    card: bytes = field(repr=False)


@dataclass(slots=True, kw_only=True)
class Record:
    raw: Raw
    document: Document
    partition_key: str
    first_seen: datetime
    last_seen: datetime
    status_since: datetime
    previous_status: str = ""
    missing_since: datetime | None = None
    unresolved: bool = False  # the registry's dictionaries lacked an entry that it needs
    superseded: bool = False


class State(StrEnum):
    """What the store knows of an id."""

    STORED = "stored"
    BUFFERED = "buffered"
    UNREADABLE = "unreadable"
    JUNK = "junk"
    ABSENT = "absent"


@dataclass(frozen=True, slots=True)
class Holding:
    """The newest thing that the store holds for an id."""

    state: State
    partition_key: str
    fingerprint: int
    fetched_at: datetime
    status: str
    unresolved: bool
