"""Pages that an interrupted walk need not read again."""

from collections.abc import Sequence
from typing import NamedTuple

from certpipe.model.partition import Partition
from certpipe.store.engine.database import Database


class Checkpoint(NamedTuple):
    partition: Partition
    walk: str
    query: str
    page: str


def add(database: Database, checkpoints: Sequence[Checkpoint]) -> None:
    database.insert(
        "checkpoints",
        (
            {"source": at.source, "kind": at.kind, "partition_key": at.key, "walk": walk, "query": query, "page": page}
            for at, walk, query, page in checkpoints
        ),
    )


def load(database: Database, partition: Partition, walk: str) -> dict[str, str]:
    rows = database.rows(
        "SELECT query, page FROM checkpoints FINAL WHERE source = {source:String} AND kind = {kind:String} "
        "AND partition_key = {key:String} AND walk = {walk:String}",
        source=partition.source,
        kind=partition.kind.value,
        key=partition.key,
        walk=walk,
    )
    return dict(rows)
