"""Partitions that a person has asked the daemon to collect."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from certpipe.model.clock import horizon
from certpipe.model.errors import UsageError
from certpipe.model.operator import Author, Order
from certpipe.model.partition import Partition
from certpipe.model.source import Source
from certpipe.model.verdict import VerdictReport
from certpipe.settings import Settings
from certpipe.store.control import orders
from certpipe.store.engine.database import Database


def place(
    settings: Settings, database: Database, source: type[Source], partitions: Sequence[Partition], author: Author
) -> None:
    for partition in partitions:
        if refusal := why_not(settings, source, partition):
            raise UsageError(refusal)
        orders.add(database, partition, author)


def why_not(settings: Settings, source: type[Source], partition: Partition) -> str:
    """Empty if it can be asked for."""
    try:
        if day := source.partitioning.day_of(partition.key):
            settings.require_in_partitions(source, day)
    except UsageError as error:
        return str(error)
    return ""


def standing(database: Database, source: type[Source], now: datetime) -> dict[Partition, Order]:
    """Each partition's newest order that has not lapsed, whether or not it was carried out."""
    return orders.load(database, source.name, now)


def unmet(
    database: Database, source: type[Source], reports: Mapping[Partition, VerdictReport], now: datetime
) -> dict[Partition, Order]:
    """Those that no walk has started on."""
    return {
        at: order
        for at, order in standing(database, source, now).items()
        if at not in reports or not order.at <= reports[at].checked_at <= horizon(now)
    }


def note_failure(database: Database, partition: Partition, order: Order, why: str, run_id: str) -> None:
    orders.save(database, partition, order._replace(failure=why, run_id=run_id))
