"""The partitions of a source that are meant to be whole."""

from collections.abc import Collection
from datetime import date, datetime

from certpipe.model.partition import OTHER, Partition, days_between
from certpipe.model.source import Source
from certpipe.store.control import switches
from certpipe.store.coverage import bodies
from certpipe.store.engine.database import Database


def scope(
    database: Database, source: type[Source], since: date | None, now: datetime, walked: Collection[Partition]
) -> list[Partition]:
    """Every day from `since` on and every day that was ever walked, or every body that is switched on."""
    if source.partitioning.dated:
        today = source.day_at(now)
        days = days_between(min(since, today), today) if since else []
        expected = {Partition(source.name, kind, day) for kind in source.kinds for day in days}
        return sorted(expected | {partition for partition in walked if partition.key <= today.isoformat()})
    disabled = switches.disabled_bodies(database, source.name)
    return [partition for partition in body_partitions(database, source) if partition.key not in disabled]


def body_partitions(database: Database, source: type[Source]) -> list[Partition]:
    rest = [Partition(source.name, kind, OTHER) for kind in source.kinds] if source.partitioning.keeps_rest else []
    return rest + [body.partition for body in bodies.load(database, source.name)]
