"""Ids that gave no record: the quarantine, and those that the registry says it does not have."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime

from certpipe.model.document import Kind
from certpipe.model.record import State
from certpipe.store.engine.database import Database


@dataclass(frozen=True, slots=True, kw_only=True)
class Aside:
    source_id: str
    state: State
    reason: str
    partition_key: str
    fingerprint: int
    fetched_at: datetime
    unlisted: bool = False


def add(database: Database, source: str, kind: Kind, items: Sequence[Aside]) -> None:
    database.insert("set_aside", (asdict(item) | {"source": source, "kind": kind} for item in items))
