"""The ids that registries have shown."""

from collections.abc import Collection, Iterable
from datetime import date
from typing import NamedTuple

from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.store.engine.database import Database, chunks


class Listed(NamedTuple):
    partition: Partition
    source_id: str
    handle: str


def add(database: Database, items: Iterable[Listed]) -> None:
    database.insert(
        "listed_ids",
        (
            {"source": at.source, "kind": at.kind, "partition_key": at.key, "source_id": source_id, "handle": handle}
            for at, source_id, handle in items
        ),
    )


def handles(database: Database, partition: Partition) -> dict[str, str]:
    """Each id of the partition, with what its card is asked by where that differs."""
    rows = database.rows(
        "SELECT source_id, handle FROM listed_ids FINAL "
        "WHERE source = {source:String} AND kind = {kind:String} AND partition_key = {key:String}",
        source=partition.source,
        kind=partition.kind.value,
        key=partition.key,
    )
    return dict(rows)


def any_listed(database: Database, source: str, kind: Kind) -> bool:
    """Whether the register has ever shown a row, or the store has a record of it from elsewhere."""
    sql = "SELECT 1 FROM {table} WHERE source = {{source:String}} AND kind = {{kind:String}} LIMIT 1"
    tables = ("listed_ids", "record_versions")
    return any(database.value(sql.format(table=table), source=source, kind=kind.value) for table in tables)


def of_register(database: Database, source: str, kind: Kind) -> dict[str, tuple[str, str]]:
    """Each id that the register has shown, with a partition that has listed it and its handle."""
    sql = """
        SELECT source_id, partition_key, handle FROM listed_ids
        WHERE source = {source:String} AND kind = {kind:String}"""
    return {source_id: (key, handle) for source_id, key, handle in database.rows(sql, source=source, kind=kind.value)}


def elsewhere(database: Database, partition: Partition, ids: Collection[str]) -> set[str]:
    """Those that another partition of the source has listed too."""
    sql = (
        "SELECT DISTINCT source_id FROM listed_ids WHERE source = {source:String} AND source_id IN {ids:Array(String)} "
        "AND NOT (kind = {kind:String} AND partition_key = {key:String})"
    )
    at = {"source": partition.source, "kind": partition.kind.value, "key": partition.key}
    return {row[0] for chunk in chunks(ids) for row in database.rows(sql, ids=chunk, **at)}


def holds(database: Database, source: str, kind: Kind, statuses: Collection[str]) -> bool:
    """Whether the register has listed a document that is now of such a status, and whose card still answers."""
    here = "source = {source:String} AND kind = {kind:String}"
    sql = (
        f"SELECT 1 FROM records WHERE {here} AND status IN {{statuses:Array(String)}} AND missing_since IS NULL "
        f"AND source_id IN (SELECT source_id FROM listed_ids WHERE {here}) LIMIT 1"
    )
    return bool(database.value(sql, source=source, kind=kind.value, statuses=[str(each) for each in statuses]))


def archived(database: Database, source: str, kind: Kind, first: str, last: str, ending_from: date | None) -> set[str]:
    """The listed records of these days that are archived. With `ending_from`, only those that end then or later."""
    here = (
        "source = {source:String} AND kind = {kind:String} AND partition_key BETWEEN {first:String} AND {last:String}"
    )
    sql = (
        f"SELECT source_id FROM records WHERE {here} AND status = 'archived' AND missing_since IS NULL "
        f"AND source_id IN (SELECT source_id FROM listed_ids WHERE {here})"
    ) + " AND valid_until >= toDate32({end:String})" * bool(ending_from)
    rows = database.rows(sql, source=source, kind=kind.value, first=first, last=last, end=str(ending_from))
    return {row[0] for row in rows}
