"""The evidence for one day or one body, and "collect again"."""

from collections.abc import Mapping
from datetime import date, datetime

from starlette.exceptions import HTTPException
from starlette.responses import Response

from certpipe.model.partition import Partition
from certpipe.model.source import Source
from certpipe.model.verdict import VerdictReport
from certpipe.panel.visit import Page, Visit
from certpipe.store import acknowledgements, bodies, evidence, orders, verdicts
from certpipe.store.scope import body_partitions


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


def queued(visit: Visit, source: type[Source], reports: Mapping[Partition, VerdictReport]) -> dict[Partition, datetime]:
    """The orders that no walk has started on yet."""
    ordered = orders.latest(visit.database, source.name, visit.now).items()
    return {
        partition: at for partition, at in ordered if partition not in reports or reports[partition].checked_at < at
    }


def show(visit: Visit) -> Response:
    database, source, shown = visit.database, visit.source, partitions(visit)
    reports = verdicts.current(database, source.name)
    return visit.render(
        "partition.html",
        source=source,
        key=shown[0].key,
        by_day=source.partitioning.dated,
        body=next((body for body in bodies.load(database, source.name) if body.partition in shown), None),
        partitions=shown,
        reports=reports,
        acknowledged=acknowledgements.in_force(database, source.name, reports),
        queued=queued(visit, source, reports),
        missing={at: evidence.missing_ids(database, at) for at in shown if at in reports and reports[at].missing_count},
        runs=evidence.runs_of(database, source.name, shown[0].key),
    )


def collect(visit: Visit) -> Response:
    chosen = [partition for partition in partitions(visit) if visit.field("kind") in ("", partition.kind)]
    if not chosen:
        raise HTTPException(404, "There is no such kind here.")
    for partition in chosen:
        orders.add(visit.database, partition, visit.change)
    place = f"{chosen[0].source}/{chosen[0].key}"
    return visit.back(f"/sources/{place}", f"/bodies/{place}", "/bodies")


PAGES = [Page("/sources/{source}/{key}", show), Page("/sources/{source}/{key}/collect", collect, "POST")]
