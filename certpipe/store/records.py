"""Records, and amendments to them."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any

from certpipe.model.document import Document, Kind, LabTest, Party, Product, Production, Status, StatusChange
from certpipe.model.number import match_key
from certpipe.model.partition import Partition
from certpipe.model.record import NEVER, Depth, Raw, Record, Via
from certpipe.model.source import Source
from certpipe.store.database import Database, chunks

_PARTIES = ("applicant", "manufacturer")
# Where each column is found in a `Record`.
_PATHS = {
    **{f.name: f"document.{f.name}" for f in fields(Document) if f.name not in (*_PARTIES, "doubts")},
    **{f"{role}_{f.name}": f"document.{role}.{f.name}" for role in _PARTIES for f in fields(Party)},
    **{f.name: f.name for f in fields(Record) if f.name not in ("raw", "document")},
    **{name: f"raw.{name}" for name in ("source_id", "fingerprint", "fetched_at")},
}
_values = attrgetter(*_PATHS.values())
# A terminated document can be restored by a court, so only the archive and the bin are taken as final.
# A record that only a file has shown may have no id that the registry knows.
_MAY_CHANGE = """(last_seen < {before:DateTime64(6)} OR last_seen > {horizon:DateTime64(6)})
    AND missing_since IS NULL AND status NOT IN ('archived', 'deleted') AND NOT reclassified
    AND (depth = 'card' OR listed_at > 0)"""
_UNSEEN_SINCE = "if(last_seen > {horizon:DateTime64(6)}, first_seen - INTERVAL 100 YEAR, last_seen)"
_NO_HORIZON = datetime(2200, 1, 1, tzinfo=UTC)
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
    reclassified: bool = False
    revision: int = 0
    generation: int = 0
    observations: int = 0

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
    shared = {
        "source": source.name,
        "kind": kind,
        "rank": source.rank,
        "versioned": source.versioned,
        "revision": source.revision,
        "written": time.time_ns() // 1000,
    }
    database.insert("record_versions", (_row(record) | shared for record in records))


def _row(record: Record) -> dict[str, Any]:
    derived = {"number_key": match_key(record.document.number), "as_of": record.as_of or record.last_seen}
    return dict(zip(_PATHS, _values(record), strict=True), **derived)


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


def mark_reclassified(database: Database, source: str, kind: Kind, ids: Collection[str], reclassified: bool) -> None:
    _amend(database, source, kind, ids, "{value:Bool} AS reclassified", "true", value=reclassified)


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


def holds_any(database: Database, source: str, kind: Kind) -> bool:
    sql = "SELECT 1 FROM record_versions WHERE source = {source:String} AND kind = {kind:String} LIMIT 1"
    return bool(database.value(sql, source=source, kind=kind.value))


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


def stalest(
    database: Database, source: str, before: datetime, limit: int, horizon: datetime = _NO_HORIZON
) -> Sequence[tuple[str, str, int, int]]:
    """Partitions with records whose status can still change, longest unseen first: kind, key, such records, all."""
    sql = f"""
        SELECT toString(kind), toString(partition_key), countIf({_MAY_CHANGE}) AS changeable, count()
        FROM record_versions FINAL WHERE source = {{source:String}}
        GROUP BY kind, partition_key HAVING changeable > 0
        ORDER BY minIf({_UNSEEN_SINCE}, {_MAY_CHANGE}), partition_key DESC, kind LIMIT {{limit:UInt32}}"""
    return database.rows(sql, source=source, before=before, limit=limit, horizon=horizon)


def changeable(
    database: Database, partition: Partition, before: datetime, limit: int, horizon: datetime = _NO_HORIZON
) -> Sequence[tuple[str, int]]:
    """Such records of one partition, longest unseen first: id and fingerprint."""
    sql = f"""
        SELECT source_id, fingerprint FROM record_versions FINAL
        WHERE source = {{source:String}} AND kind = {{kind:String}} AND partition_key = {{key:String}} AND {_MAY_CHANGE}
        ORDER BY {_UNSEEN_SINCE}, source_id LIMIT {{limit:UInt32}}"""
    at = partition
    return database.rows(
        sql, source=at.source, kind=at.kind.value, key=at.key, before=before, limit=limit, horizon=horizon
    )


def latest_numbers(database: Database, source: str) -> list[str]:
    """For each kind, the number that the registry has shown most recently."""
    sql = "SELECT argMax(number, last_seen) FROM records WHERE source = {source:String} AND number != '' GROUP BY kind"
    return [number for (number,) in database.rows(sql, source=source)]
