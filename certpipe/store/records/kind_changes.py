"""In a registry whose kinds share their ids, an id that has changed its kind is shown under the newer one alone."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime

from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.store.engine.database import Database, chunks
from certpipe.store.records import duplicates, versions


def settle(database: Database, source: str, ids: Collection[str], horizon: datetime) -> set[Partition]:
    """Call it after writing. Returns the partitions that have lost or regained a record."""
    moved: set[Partition] = set()
    for chunk in chunks(ids):
        by_id = defaultdict(list)
        for row in database.dicts(
            "SELECT source_id, kind, partition_key, number_key, listed_at, retired FROM record_versions FINAL "
            "WHERE source = {source:String} AND kind IN {kinds:Array(String)} AND source_id IN {ids:Array(String)} "
            "AND NOT withdrawn",
            source=source,
            kinds=[kind.value for kind in Kind],
            ids=chunk,
        ):
            by_id[row["source_id"]].append(row)
        changes = defaultdict(list)
        for group in by_id.values():
            newest = max(group, key=lambda row: (row["listed_at"] <= horizon, row["listed_at"]))
            for row in group:
                if row["retired"] != (row is not newest):
                    changes[Kind(row["kind"]), row is not newest].append(row)
        for (kind, retired), rows in changes.items():
            versions.mark_retired(database, source, kind, [row["source_id"] for row in rows], retired)
            duplicates.settle(database, kind, {row["number_key"] for row in rows})
            moved |= {Partition(source, kind, row["partition_key"]) for row in rows}
    return moved
