"""Partitions that a person has asked the daemon to collect. The store carries them, so the panel needs no Dagster."""

from datetime import datetime

from certpipe.language import tr
from certpipe.model.clock import horizon
from certpipe.model.document import Kind
from certpipe.model.operator import ORDER_LIFETIME, Author, Order
from certpipe.model.partition import Partition
from certpipe.store.control import switches
from certpipe.store.engine.database import Database


def add(database: Database, partition: Partition, change: Author) -> None:
    switches.record(database, str(partition), tr("asked to collect"), change)
    save(database, partition, Order(change.at))


def save(database: Database, partition: Partition, order: Order) -> None:
    key = {"source": partition.source, "kind": partition.kind, "partition_key": partition.key, "ordered_at": order.at}
    database.insert("collection_orders", [key | {"failure": order.failure, "run_id": order.run_id}])


def load(database: Database, source: str, now: datetime) -> dict[Partition, Order]:
    rows = database.rows(
        "SELECT kind, partition_key, ordered_at, failure, run_id FROM collection_orders FINAL "
        "WHERE source = {source:String} AND ordered_at > {since:DateTime64(6)} AND ordered_at <= {until:DateTime64(6)} "
        "ORDER BY ordered_at",
        source=source,
        since=now - ORDER_LIFETIME,
        until=horizon(now),
    )
    return {Partition(source, Kind(kind), key): Order(*order) for kind, key, *order in rows}
