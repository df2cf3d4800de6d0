"""The state of collection, as the doors show it: switches, verdicts and their evidence, routes, and damage."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from certpipe.language import joined, tr
from certpipe.model.operator import Switch
from certpipe.model.partition import Body, Partition
from certpipe.model.route import RouteHealth
from certpipe.model.source import Source
from certpipe.model.verdict import VerdictReport
from certpipe.query import listings
from certpipe.sources import SOURCES
from certpipe.store import damage
from certpipe.store.control import acknowledgements, routes, switches
from certpipe.store.coverage import bodies, verdicts
from certpipe.store.coverage.scope import body_partitions
from certpipe.store.damage import Damage
from certpipe.store.engine.database import Database
from certpipe.store.erasure import subjects
from certpipe.store.facts import loaded_files
from certpipe.store.facts.loaded_files import Month
from certpipe.store.outbox import incidents

__all__ = ["Month", "body_partitions"]


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """For one day or one body, in all its kinds."""

    body: Body | None
    reports: dict[Partition, VerdictReport]
    acknowledged: set[Partition]
    doubted: list[Partition]  # by an open incident
    runs: list[dict[str, Any]]


def source_switches(database: Database) -> dict[str, Switch]:
    """A source that is not here has never been switched on."""
    return switches.sources(database)


def enabled_sources(database: Database) -> list[str]:
    return [name for name, switch in source_switches(database).items() if switch.enabled]


def reports_of(database: Database, source: type[Source]) -> dict[Partition, VerdictReport]:
    return verdicts.current(database, source.name)


def evidence_for(database: Database, source: type[Source], shown: list[Partition]) -> Evidence:
    reports = reports_of(database, source)
    ours = (each for each in incidents.open_incidents(database) if each.source == source.name)
    named = {name for each in ours for name in each.partitions}
    return Evidence(
        body=next((body for body in bodies.load(database, source.name) if body.partition in shown), None),
        reports=reports,
        acknowledged=acknowledgements.in_force(database, source.name, reports),
        doubted=[at for at in shown if f"{at.kind} {at.key}" in named],
        runs=listings.runs_of(database, source.name, shown[0].key),
    )


def route_health(database: Database) -> list[tuple[str, RouteHealth]]:
    """With the name of the source that each route was used for."""
    return [(source.name, health) for source in SOURCES for health in routes.load_health(database, source.name)]


def open_data_months(database: Database) -> list[Month]:
    """Oldest first."""
    return list(loaded_files.months(database).values())


def erasures(database: Database) -> object:
    """What was answered before this changed may name a person who has been erased."""
    return subjects.stamp(database)


def unfinished(database: Database, now: datetime) -> list[str]:
    """The commands that only the operator can bring to their end."""
    files = (each for each in loaded_files.cut_off(database) if now - each.loaded_at < damage.SHOWN_FOR)
    begun = [tr("The import of {name} has begun and has not ended.", name=each.name) for each in files]
    begun += [tr("An erasure has begun and has not ended.")] * bool(subjects.stamp(database)[1])
    return [joined([each, tr("If it is no longer running, run the same command again.")]) for each in begun]


def damages(database: Database, now: datetime) -> list[Damage]:
    return damage.outstanding(database, now)
