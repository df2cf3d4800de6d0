"""The ids that registries have shown."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.store.engine.database import IDS_PER_QUERY, Database, chunks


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


def sample(database: Database, source: str, kind: Kind) -> list[str]:
    """Some of the ids that the register has shown, from all over it."""
    sql = """
        SELECT DISTINCT source_id FROM listed_ids WHERE source = {source:String} AND kind = {kind:String}
        ORDER BY cityHash64(source_id) LIMIT {limit:UInt32}"""
    return [row[0] for row in database.rows(sql, source=source, kind=kind.value, limit=IDS_PER_QUERY)]


def elsewhere(database: Database, partition: Partition, ids: Collection[str]) -> set[str]:
    """Those that another partition of the source has listed too."""
    sql = (
        "SELECT DISTINCT source_id FROM listed_ids WHERE source = {source:String} AND source_id IN {ids:Array(String)} "
        "AND NOT (kind = {kind:String} AND partition_key = {key:String})"
    )
    at = {"source": partition.source, "kind": partition.kind.value, "key": partition.key}
    return {row[0] for chunk in chunks(ids) for row in database.rows(sql, ids=chunk, **at)}


def has_dropped(database: Database, source: str, kind: Kind, statuses: Collection[str]) -> bool:
    """Whether the register's list has stopped showing a document of such a status, whose card still answers."""
    sql = (
        "SELECT 1 FROM record_versions FINAL WHERE source = {source:String} AND kind = {kind:String} AND unlisted "
        "AND missing_since IS NULL AND status IN {statuses:Array(String)} LIMIT 1"
    )
    return bool(database.value(sql, source=source, kind=kind.value, statuses=[str(each) for each in statuses]))
