"""Partitions that a person has asked the daemon to collect. The store carries them, so the panel needs no Dagster."""

from datetime import datetime, timedelta
from typing import NamedTuple

from certpipe.model.clock import horizon
from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.store import switches
from certpipe.store.database import Database
from certpipe.store.switches import Change

# A daemon that is started next week must not surprise anybody with requests to a registry.
LIFETIME = timedelta(days=1)


class Order(NamedTuple):
    at: datetime
    failure: str = ""  # why its run ended before it began to walk
    run_id: str = ""


def add(database: Database, partition: Partition, change: Change) -> None:
    switches.record(database, str(partition), "asked to collect", change)
    save(database, partition, Order(change.at))


def save(database: Database, partition: Partition, order: Order) -> None:
    key = {"source": partition.source, "kind": partition.kind, "partition_key": partition.key, "ordered_at": order.at}
    database.insert("collection_orders", [key | {"failure": order.failure, "run_id": order.run_id}])


def load(database: Database, source: str, now: datetime) -> dict[Partition, Order]:
    """Each partition's newest order that has not lapsed, whether or not it was carried out."""
    rows = database.rows(
        "SELECT kind, partition_key, ordered_at, failure, run_id FROM collection_orders FINAL "
        "WHERE source = {source:String} AND ordered_at > {since:DateTime64(6)} AND ordered_at <= {until:DateTime64(6)} "
        "ORDER BY ordered_at",
        source=source,
        since=now - LIFETIME,
        until=horizon(now),
    )
    return {Partition(source, Kind(kind), key): Order(*order) for kind, key, *order in rows}


def latest(database: Database, source: str, now: datetime) -> dict[Partition, datetime]:
    return {partition: order.at for partition, order in load(database, source, now).items()}
