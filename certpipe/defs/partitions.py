"""The names and the partitions of each register's asset."""

from datetime import date
from functools import cache

import dagster as dg

from certpipe.model.document import Kind
from certpipe.model.source import Source
from certpipe.operations.runtime import Database
from certpipe.operations.scheduling import wanted_bodies


def register_name(source: str, kind: Kind) -> str:
    return f"{source}_{kind}"


@cache
def partitions_of(source: type[Source], kind: Kind, first_day: date | None = None) -> dg.PartitionsDefinition[str]:
    if source.partitioning.dated:
        return dg.DailyPartitionsDefinition(
            start_date=(first_day or source.first_day).isoformat(), timezone=source.zone.key, end_offset=1
        )
    return dg.DynamicPartitionsDefinition(name=register_name(source.name, kind))


def unregistered_bodies(instance: dg.DagsterInstance, database: Database, source: type[Source]) -> dict[str, list[str]]:
    """The keys that the store knows and Dagster does not, by the name of their partitions definition."""
    if source.partitioning.dated:
        return {}
    wanted, found = wanted_bodies(database, source), {}
    for kind in source.kinds:
        name = register_name(source.name, kind)
        known = set(instance.get_dynamic_partitions(name))
        if keys := [partition.key for partition in wanted if partition.kind is kind and partition.key not in known]:
            found[name] = keys
    return found


def register_bodies(instance: dg.DagsterInstance, database: Database, source: type[Source]) -> None:
    for name, keys in unregistered_bodies(instance, database, source).items():
        instance.add_dynamic_partitions(name, keys)
