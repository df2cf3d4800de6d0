"""The evidence for one day or one body, "collect again", and the acceptance of a verdict."""

from datetime import date

from starlette.exceptions import HTTPException
from starlette.responses import Response

from certpipe.language import tr
from certpipe.model.errors import UsageError
from certpipe.model.partition import Partition
from certpipe.model.source import other_kinds
from certpipe.monitor.overview import running_among
from certpipe.operations import orders
from certpipe.operations import partitions as operations
from certpipe.panel.visit import Page, Visit
from certpipe.query.collection import body_partitions, evidence_for
from certpipe.query.explain import explanation_of


def partitions(visit: Visit) -> list[Partition]:
    """Those that the path names, one for each kind."""
    source, key = visit.source, visit.request.path_params["key"]
    if not source.partitioning.dated:
        if found := [partition for partition in body_partitions(visit.database, source) if partition.key == key]:
            return found
        raise HTTPException(404, tr("{source} has no such body.", source=source.title))
    try:
        day = date.fromisoformat(key)
    except ValueError:
        day = date.min
    first = min(source.first_day, visit.panel.settings.first_day(source))
    if day.isoformat() != key or not first <= day <= source.day_at(visit.now):
        raise HTTPException(404, tr("{source} has the days from {day} to today.", source=source.title, day=first))
    return [Partition(source.name, kind, key) for kind in source.kinds]


def show(visit: Visit) -> Response:
    source, shown = visit.source, partitions(visit)
    evidence = evidence_for(visit.database, source, shown)
    return visit.render(
        "partition.html",
        source=source,
        key=shown[0].key,
        by_day=source.partitioning.dated,
        partitions=shown,
        not_started=other_kinds(source, shown),
        too_early=orders.why_not(visit.panel.settings, source, shown[0]),
        running=running_among(visit.database, evidence.reports),
        orders=orders.unmet(visit.database, source, evidence.reports, visit.now),
        explanations={
            at: explanation_of(visit.database, source, evidence.reports[at]) for at in shown if at in evidence.reports
        },
        **vars(evidence),
    )


def collect(visit: Visit) -> Response:
    chosen = _chosen(visit)
    orders.place(visit.panel.settings, visit.database, visit.source, chosen, visit.change)
    place = f"{chosen[0].source}/{chosen[0].key}"
    return visit.back(f"/sources/{place}", f"/bodies/{place}", "/bodies")


def acknowledge(visit: Visit) -> Response:
    chosen = _chosen(visit)
    if not visit.change.reason:
        raise UsageError(tr("Say why the verdict is accepted."))
    operations.acknowledge(visit.database, visit.source, chosen[0].key, [at.kind for at in chosen], visit.change)
    return visit.back(f"/sources/{chosen[0].source}/{chosen[0].key}")


def _chosen(visit: Visit) -> list[Partition]:
    if chosen := [partition for partition in partitions(visit) if visit.field("kind") in ("", partition.kind)]:
        return chosen
    raise HTTPException(404, tr("There is no such kind here."))


PAGES = [
    Page("/sources/{source}/{key}", show),
    Page("/sources/{source}/{key}/collect", collect, "POST"),
    Page("/sources/{source}/{key}/acknowledge", acknowledge, "POST"),
]
