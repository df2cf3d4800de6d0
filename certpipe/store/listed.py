"""The ids that registries have shown."""

from collections.abc import Iterable
from typing import NamedTuple

from certpipe.model.partition import Partition
from certpipe.store.database import Database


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
