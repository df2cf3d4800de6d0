"""Decides which record `documents` shows when several sources hold one number."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.store import records
from certpipe.store.database import Database, chunks


def settle(database: Database, kind: Kind, number_keys: Collection[str]) -> None:
    """Call it after writing. Of two processes that write one number at once, the later then sees both records."""
    for chunk in chunks(key for key in number_keys if key):
        _settle(database, kind, "{keys:Array(String)}", keys=chunk)


def settle_partition(database: Database, partition: Partition) -> None:
    """Makes up for a process that was killed between writing and settling."""
    keys = """(
        SELECT number_key FROM record_versions
        WHERE source = {source:String} AND kind = {kind:String} AND partition_key = {key:String} AND number_key != ''
    )"""
    _settle(database, partition.kind, keys, source=partition.source, key=partition.key)


def _settle(database: Database, kind: Kind, keys: str, /, **parameters: Any) -> None:
    # National records are always shown, so only numbers that a lesser source holds need a look.
    contested = database.rows(
        f"SELECT DISTINCT number_key, country FROM record_versions WHERE rank > 0 AND kind = {{kind:String}} "
        f"AND number_key IN {keys}",
        kind=kind.value,
        **parameters,
    )
    for chunk in chunks(contested):
        rivals = defaultdict(list)
        for row in database.dicts(
            "SELECT number_key, source, source_id, rank, versioned, registry_updated_at, superseded "
            "FROM record_versions FINAL WHERE kind = {kind:String} "
            "AND NOT reclassified AND country IN {countries:Array(String)} AND number_key IN {keys:Array(String)}",
            kind=kind.value,
            keys=[key for key, _ in chunk],
            countries=list({country for _, country in chunk}),
        ):
            rivals[row["number_key"]].append(row)
        changes = defaultdict(list)
        for group in rivals.values():
            best = max(group, key=lambda row: (-row["rank"], row["registry_updated_at"], row["source_id"]))
            for row in group:
                superseded = row["rank"] > best["rank"] or (row["versioned"] and row is not best)
                if superseded != row["superseded"]:
                    changes[row["source"], superseded].append(row["source_id"])
        for (source, superseded), ids in changes.items():
            records.mark_superseded(database, source, kind, ids, superseded)
