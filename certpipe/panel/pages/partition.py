"""The evidence for one day or one body, "collect again", and the acceptance of a verdict."""

from collections.abc import Mapping
from datetime import date

from starlette.exceptions import HTTPException
from starlette.responses import Response

from certpipe.model.clock import horizon
from certpipe.model.errors import UsageError
from certpipe.model.partition import Partition
from certpipe.model.source import Source
from certpipe.model.verdict import VerdictReport
from certpipe.operations import partitions as operations
from certpipe.panel.visit import Page, Visit
from certpipe.store import acknowledgements, bodies, evidence, incidents, orders, verdicts
from certpipe.store.orders import Order
from certpipe.store.scope import body_partitions, other_kinds


def partitions(visit: Visit) -> list[Partition]:
    """Those that the path names, one for each kind."""
    source, key = visit.source, visit.request.path_params["key"]
    if not source.partitioning.dated:
        if found := [partition for partition in body_partitions(visit.database, source) if partition.key == key]:
            return found
        raise HTTPException(404, f"{source.title} has no such body.")
    try:
        day = date.fromisoformat(key)
    except ValueError:
        day = date.min
    if day.isoformat() != key or not source.first_day <= day <= source.day_at(visit.now):
        raise HTTPException(404, f"{source.title} has the days from {source.first_day} to today.")
    return [Partition(source.name, kind, key) for kind in source.kinds]


def unmet(visit: Visit, source: type[Source], reports: Mapping[Partition, VerdictReport]) -> dict[Partition, Order]:
    """The orders that no walk has started on."""
    return {
        at: order
        for at, order in orders.load(visit.database, source.name, visit.now).items()
        if at not in reports or not order.at <= reports[at].checked_at <= horizon(visit.now)
    }


def show(visit: Visit) -> Response:
    database, source, shown = visit.database, visit.source, partitions(visit)
    reports = verdicts.current(database, source.name)
    named = {
        name for each in incidents.open_incidents(database) if each.source == source.name for name in each.partitions
    }
    return visit.render(
        "partition.html",
        source=source,
        key=shown[0].key,
        by_day=source.partitioning.dated,
        body=next((body for body in bodies.load(database, source.name) if body.partition in shown), None),
        partitions=shown,
        reports=reports,
        acknowledged=acknowledgements.in_force(database, source.name, reports),
        doubted=[at for at in shown if f"{at.kind} {at.key}" in named],
        not_started=other_kinds(source, shown),
        orders=unmet(visit, source, reports),
        missing={at: evidence.missing_ids(database, at) for at in shown if at in reports and reports[at].missing_count},
        runs=evidence.runs_of(database, source.name, shown[0].key),
    )


def collect(visit: Visit) -> Response:
    chosen = _chosen(visit)
    if day := visit.source.partitioning.day_of(chosen[0].key):
        visit.panel.settings.require_in_partitions(visit.source, day)
    for partition in chosen:
        orders.add(visit.database, partition, visit.change)
    place = f"{chosen[0].source}/{chosen[0].key}"
    return visit.back(f"/sources/{place}", f"/bodies/{place}", "/bodies")


def acknowledge(visit: Visit) -> Response:
    chosen = _chosen(visit)
    if not visit.change.reason:
        raise UsageError("Say why the verdict is accepted.")
    operations.acknowledge(visit.database, visit.source, chosen[0].key, [at.kind for at in chosen], visit.change)
    return visit.back(f"/sources/{chosen[0].source}/{chosen[0].key}")


def _chosen(visit: Visit) -> list[Partition]:
    if chosen := [partition for partition in partitions(visit) if visit.field("kind") in ("", partition.kind)]:
        return chosen
    raise HTTPException(404, "There is no such kind here.")


PAGES = [
    Page("/sources/{source}/{key}", show),
    Page("/sources/{source}/{key}/collect", collect, "POST"),
    Page("/sources/{source}/{key}/acknowledge", acknowledge, "POST"),
]
