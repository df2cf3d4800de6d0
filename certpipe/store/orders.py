"""Partitions that a person has asked the daemon to collect. The store carries them, so the panel needs no Dagster."""

from datetime import datetime, timedelta

from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.store import switches
from certpipe.store.database import Database
from certpipe.store.switches import Change

# A daemon that is started next week must not surprise anybody with requests to a registry.
LIFETIME = timedelta(days=1)


def add(database: Database, partition: Partition, change: Change) -> None:
    switches.record(database, str(partition), "asked to collect", change)
    row = {"source": partition.source, "kind": partition.kind, "partition_key": partition.key, "ordered_at": change.at}
    database.insert("collection_orders", [row])


def latest(database: Database, source: str, now: datetime) -> dict[Partition, datetime]:
    """Each partition's newest order that has not lapsed, whether or not it was carried out."""
    rows = database.rows(
        "SELECT kind, partition_key, max(ordered_at) AS at FROM collection_orders WHERE source = {source:String} "
        "AND ordered_at > {since:DateTime64(6)} GROUP BY kind, partition_key ORDER BY at",
        source=source,
        since=now - LIFETIME,
    )
    return {Partition(source, Kind(kind), key): at for kind, key, at in rows}
