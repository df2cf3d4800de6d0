"""The log of changes. An entry that is written twice stays one."""

from collections.abc import Collection, Sequence
from dataclasses import fields
from datetime import datetime, timedelta
from operator import attrgetter

from certpipe.model.change import Change
from certpipe.model.document import Kind
from certpipe.model.record import NEVER, Raw
from certpipe.store.engine.database import Database, chunks

_FIELDS = [field.name for field in fields(Change)]
_values = attrgetter(*_FIELDS)
_BY_ID = "source = {source:String} AND kind = {kind:String} AND source_id IN {ids:Array(String)}"


def add(database: Database, source: str, kind: Kind, changes: Sequence[Change]) -> None:
    database.insert(
        "change_log",
        (dict(zip(_FIELDS, _values(change), strict=True)) | {"source": source, "kind": kind} for change in changes),
    )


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
    """Brings back the entries that a wrong clock put in the future."""
    for chunk in chunks(corrected):
        database.execute(
            "INSERT INTO change_log SELECT * REPLACE ({at:DateTime64(6)} AS noticed_at, "
            "amendments + 1 AS amendments) FROM (SELECT * FROM change_log FINAL "
            f"WHERE {_BY_ID} AND noticed_at > {{at:DateTime64(6)}} + INTERVAL 1 HOUR)",
            source=source,
            kind=kind.value,
            ids=sorted({raw.source_id for raw in chunk}),
            at=max(raw.as_of for raw in chunk),
        )


def withdraw(database: Database, source: str, kind: Kind, raws: Sequence[Raw], gone: Collection[str]) -> None:
    """Takes back what these observations showed, and all entries of the records that are `gone` with them."""
    for chunk in chunks(raws):
        ids = {raw.source_id for raw in chunk}
        database.execute(
            "INSERT INTO change_log SELECT * REPLACE (true AS withdrawn, "
            "amendments + 1 AS amendments) FROM (SELECT * FROM change_log FINAL "
            f"WHERE {_BY_ID} AND NOT withdrawn AND (source_id IN {{gone:Array(String)}} "
            "OR toUnixTimestamp64Micro(shown_by) IN {names:Array(Int64)} AND change != 'new'))",
            source=source,
            kind=kind.value,
            ids=sorted(ids),
            gone=sorted(ids.intersection(gone)),
            names=[(raw.fetched_at - NEVER) // timedelta(microseconds=1) for raw in chunk],
        )


def settled_to(database: Database) -> datetime:
    """No entry will ever be added with an earlier `logged_at`. Ask this before reading the log.

    An entry is stamped while its insert runs, and shows only when that ends, so the oldest running one is the limit.
    """
    moment: datetime = database.value(
        "SELECT now64(6, 'UTC') - toIntervalMicrosecond(if(count() > 0, toInt64(max(elapsed) * 1e6) + 500000, 0)) "
        "FROM system.processes WHERE query_kind = 'Insert' AND query LIKE '%change_log%'"
    )
    return moment
