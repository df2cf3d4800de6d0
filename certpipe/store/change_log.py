"""The log of changes. An entry that is written twice stays one."""

from collections.abc import Collection, Sequence
from dataclasses import asdict
from datetime import datetime

from certpipe.model.change import Change
from certpipe.model.document import Kind
from certpipe.model.record import Raw
from certpipe.store.database import Database, chunks

_BY_ID = "source = {source:String} AND kind = {kind:String} AND source_id IN {ids:Array(String)}"


def add(database: Database, source: str, kind: Kind, changes: Sequence[Change]) -> None:
    database.insert("change_log", (asdict(change) | {"source": source, "kind": kind} for change in changes))


def add_vanished(database: Database, source: str, kind: Kind, ids: Collection[str], at: datetime) -> None:
    """Call it before the records are marked. Each entry is named by the last sighting before the loss."""
    for chunk in chunks(sorted(ids)):
        database.execute(
            "INSERT INTO change_log (source, kind, source_id, change, shown_by, number, old, noticed_at) "
            "SELECT source, kind, source_id, 'vanished', last_seen, number, status, {at:DateTime64(6)} "
            f"FROM record_versions FINAL WHERE {_BY_ID} AND missing_since IS NULL",
            source=source,
            kind=kind.value,
            ids=chunk,
            at=at,
        )


def redate(database: Database, source: str, kind: Kind, corrected: Sequence[Raw]) -> None:
    """Brings back the entries that a wrong clock put in the future. The earlier `logged_at` is the one that stays."""
    for chunk in chunks(corrected):
        database.execute(
            "INSERT INTO change_log SELECT * REPLACE ({at:DateTime64(6)} AS noticed_at, "
            "logged_at - toIntervalMicrosecond(1) AS logged_at) FROM (SELECT * FROM change_log FINAL "
            f"WHERE {_BY_ID} AND noticed_at > {{at:DateTime64(6)}} + INTERVAL 1 HOUR)",
            source=source,
            kind=kind.value,
            ids=sorted({raw.source_id for raw in chunk}),
            at=max(raw.as_of for raw in chunk),
        )
