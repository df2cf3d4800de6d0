"""Certification bodies: their switches, their counts and their countries of manufacture."""

from starlette.responses import Response

from certpipe.model.document import Kind
from certpipe.model.errors import UsageError
from certpipe.operations import bodies
from certpipe.panel.pages.partition import partitions, queued
from certpipe.panel.visit import Page, Visit
from certpipe.sources import SOURCES
from certpipe.store import evidence, switches, verdicts


def list_all(visit: Visit) -> Response:
    sources = sorted((s for s in SOURCES if not s.partitioning.dated), key=lambda s: not s.partitioning.probed)
    source = max(sources, key=lambda source: source.name == visit.field("source"))
    reports = verdicts.current(visit.database, source.name)
    return visit.render(
        "bodies.html",
        sources=sources,
        source=source,
        probed=source.partitioning.probed,
        source_on=switches.is_on(visit.database, source.name),
        views=bodies.list_bodies(visit.database, source),
        reports=reports,
        queued=queued(visit, source, reports),
        origins=evidence.origins(visit.database, source.name),
    )


def show(visit: Visit) -> Response:
    source, shown = visit.source, partitions(visit)
    code = bodies.known_body(visit.database, source, shown[0].key)[0].code
    reports = verdicts.current(visit.database, source.name)
    return visit.render(
        "body.html",
        source=source,
        code=code,
        views=[view for view in bodies.list_bodies(visit.database, source) if view.partition in shown],
        reports=reports,
        queued=queued(visit, source, reports),
        origins=evidence.origins(visit.database, source.name, shown[0].key),
    )


def add(visit: Visit) -> Response:
    started = bodies.add_body(visit.database, visit.source, visit.field("number"), visit.change)
    return visit.back(f"/bodies/{started.source}/{started.partition.key}")


def change(visit: Visit) -> Response:
    database, source, who = visit.database, visit.source, visit.change
    key, on = partitions(visit)[0].key, visit.field("state") == "on"
    kind = next((kind for kind in Kind if kind == visit.field("kind")), None)
    match visit.request.path_params["what"].split("-"):
        case ["switch"]:
            bodies.switch_body(database, source, key, on, who)
        case ["start"]:
            bodies.set_start(database, source, key, visit.field("number"), who, kind)
        case ["options"]:
            sloppy = bool(visit.field("sloppy"))
            bodies.set_options(database, source, key, who, kind, look_ahead=visit.count("look_ahead"), sloppy=sloppy)
        case ["country", country]:
            bodies.switch_country(database, source, key, country, on, who)
        case _:
            raise UsageError("A body has no such setting.")
    return visit.back(f"/bodies/{source.name}/{key}", "/bodies")


PAGES = [
    Page("/bodies", list_all),
    Page("/bodies/{source}", add, "POST"),
    Page("/bodies/{source}/{key}", show),
    Page("/bodies/{source}/{key}/{what}", change, "POST"),
]
