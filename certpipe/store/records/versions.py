"""Records, and amendments to them."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from datetime import date, datetime
from operator import attrgetter
from typing import Any

from certpipe.clean.number import match_key
from certpipe.model.document import Document, Kind, LabTest, Party, Product, Production, Status, StatusChange
from certpipe.model.partition import Partition
from certpipe.model.record import BY_NUMBER, NEVER, Depth, Raw, Record, Via
from certpipe.model.source import Source
from certpipe.store.engine.database import Database, chunks

FILE_RANK = 200  # of a record that is keyed by its number, which gives way to any registry's

_PARTIES = ("applicant", "manufacturer")
# Where each column is found in a `Record`.
_PATHS = {
    **{f.name: f"document.{f.name}" for f in fields(Document) if f.name not in (*_PARTIES, "doubts")},
    **{f"{role}_{f.name}": f"document.{role}.{f.name}" for role in _PARTIES for f in fields(Party)},
    **{f.name: f.name for f in fields(Record) if f.name not in ("raw", "document")},
    **{name: f"raw.{name}" for name in ("source_id", "fingerprint", "fetched_at")},
}
_values = attrgetter(*_PATHS.values())
_BY_ID = "source = {source:String} AND kind = {kind:String} AND source_id IN {ids:Array(String)}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Past:
    """What a new version of a record takes over from the one before."""

    number_key: str
    status: str
    previous_status: str
    status_since: datetime
    first_seen: datetime
    last_seen: datetime
    missing_since: datetime | None
    superseded: bool
    fetched_at: datetime
    as_of: datetime = NEVER
    partition_key: str = ""
    depth: str = Depth.CARD
    card_owed: bool = False
    retired: bool = False
    withdrawn: bool = False
    revision: int = 0
    generation: int = 0
    observations: int = 0
    valid_until: date | None = None
    disputed: bool = False
    status_written: int = 0

    @classmethod
    def of(cls, record: Record, number_key: str) -> "Past":
        return cls(
            number_key=number_key,
            status=record.document.status,
            previous_status=record.previous_status,
            status_since=record.status_since,
            first_seen=record.first_seen,
            last_seen=record.last_seen,
            missing_since=record.missing_since,
            superseded=record.superseded,
            fetched_at=record.raw.fetched_at,
        )


def add(database: Database, source: Source, kind: Kind, records: Sequence[Record]) -> None:
    written = time.time_ns() // 1000
    shared = {
        "source": source.name,
        "kind": kind,
        "rank": source.rank,
        "versioned": source.versioned,
        "revision": source.revision,
        "written": written,
    }
    database.insert("record_versions", (shared | _row(record, written) for record in records))


def _row(record: Record, written: int) -> dict[str, Any]:
    row = dict(zip(_PATHS, _values(record), strict=True))
    row["number_key"], row["as_of"] = match_key(record.document.number), record.as_of or record.last_seen
    row["status_written"] = record.status_written or written
    if record.raw.source_id.startswith(BY_NUMBER):
        row["rank"], row["versioned"] = FILE_RANK, False
    return row


def as_observations(database: Database, source: str, kind: Kind, ids: Collection[str]) -> list[tuple[Raw, Document]]:
    """Each record, as the card that it was made from would have been read."""
    sql = f"SELECT {', '.join(_PATHS)} FROM record_versions FINAL WHERE {_BY_ID}"
    rows = (row for chunk in chunks(ids) for row in database.dicts(sql, source=source, kind=kind.value, ids=chunk))
    return [(_as_raw(row), _as_document(row)) for row in rows]


def _as_raw(row: dict[str, Any]) -> Raw:
    kept = {name: row[name] for name in ("source_id", "partition_key", "fetched_at", "fingerprint")}
    return Raw(handle="", row=b"", card=b"", via=Via.UNLISTED if row["unlisted"] else Via.LIST, **kept)


def _as_document(row: dict[str, Any]) -> Document:
    values = {f.name: row[f.name] for f in fields(Document) if f.name in row}
    values |= {role: Party(**{f.name: row[f"{role}_{f.name}"] for f in fields(Party)}) for role in _PARTIES}
    values |= {
        "status": Status(row["status"]),
        "production": Production(row["production"]),
        "products": [Product(**item) for item in row["products"]],
        "labs": [LabTest(**item) for item in row["labs"]],
        "status_changes": [StatusChange(**item | {"status": Status(item["status"])}) for item in row["status_changes"]],
    }
    return Document(**values)


def past(database: Database, source: str, kind: Kind, ids: Collection[str]) -> dict[str, Past]:
    sql = f"SELECT source_id, {', '.join(f.name for f in fields(Past))} FROM record_versions FINAL WHERE {_BY_ID}"
    return {
        row.pop("source_id"): Past(**row)
        for chunk in chunks(ids)
        for row in database.dicts(sql, source=source, kind=kind.value, ids=chunk)
    }


def mark_seen(database: Database, source: str, kind: Kind, ids: Collection[str], at: datetime) -> None:
    """The listing showed these again, unchanged."""
    change = "{at:DateTime64(6)} AS last_seen, {at:DateTime64(6)} AS as_of, 'registry' AS origin"
    _amend(database, source, kind, ids, change, "last_seen < {at:DateTime64(6)} AND as_of < {at:DateTime64(6)}", at=at)


def mark_vanished(database: Database, source: str, kind: Kind, ids: Collection[str], at: datetime) -> None:
    _amend(database, source, kind, ids, "{at:DateTime64(6)} AS missing_since", "missing_since IS NULL", at=at)


def mark_superseded(database: Database, source: str, kind: Kind, ids: Collection[str], superseded: bool) -> None:
    _amend(database, source, kind, ids, "{value:Bool} AS superseded", "true", value=superseded)


def mark_contradicted(database: Database, source: str, kind: Kind, ids: Collection[str], gainsaid: bool) -> None:
    _amend(database, source, kind, ids, "{value:Bool} AS gainsaid", "true", value=gainsaid)


def mark_retired(database: Database, source: str, kind: Kind, ids: Collection[str], retired: bool) -> None:
    _amend(database, source, kind, ids, "{value:Bool} AS retired", "true", value=retired)


def _amend(
    database: Database, source: str, kind: Kind, ids: Collection[str], change: str, condition: str, **values: Any
) -> None:
    """Writes rows again, one step ahead of themselves, so that a newer fetch still wins."""
    for chunk in chunks(sorted(ids)):
        database.execute(
            f"INSERT INTO record_versions SELECT * REPLACE ({change}, written + 1 AS written) "
            f"FROM (SELECT * FROM record_versions FINAL WHERE {_BY_ID} AND ({condition}))",
            source=source,
            kind=kind.value,
            ids=chunk,
            **values,
        )


def issued_elsewhere(database: Database, partition: Partition, countries: Sequence[str]) -> set[str]:
    sql = """
        SELECT source_id FROM record_versions FINAL
        WHERE source = {source:String} AND kind = {kind:String} AND partition_key = {key:String}
            AND country NOT IN {countries:Array(String)}"""
    at = partition
    rows = database.rows(sql, source=at.source, kind=at.kind.value, key=at.key, countries=list(countries))
    return {row[0] for row in rows}


def known_handles(database: Database, source: str, kind: Kind, limit: int) -> list[str]:
    """Cards that existed when last asked for, to serve as controls."""
    sql = """
        SELECT DISTINCT if(handle = '', source_id, handle) FROM raw_replies
        WHERE source = {source:String} AND kind = {kind:String} AND origin = 'registry' AND source_id IN (
            SELECT source_id FROM record_versions FINAL
            WHERE source = {source:String} AND kind = {kind:String} AND missing_since IS NULL
                AND (depth = 'card' OR listed_at > 0)
            ORDER BY last_seen DESC LIMIT {limit:UInt32}
        )"""
    return [row[0] for row in database.rows(sql, source=source, kind=kind.value, limit=limit)]


def latest_numbers(database: Database, source: str) -> list[str]:
    """For each kind, the number that the registry has shown most recently."""
    sql = "SELECT argMax(number, last_seen) FROM records WHERE source = {source:String} AND number != '' GROUP BY kind"
    return [number for (number,) in database.rows(sql, source=source)]
