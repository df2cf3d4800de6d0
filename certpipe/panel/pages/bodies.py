"""Certification bodies: their switches, their counts and their countries of manufacture."""

from starlette.responses import Response

from certpipe.language import tr
from certpipe.model.document import Kind
from certpipe.model.errors import UsageError
from certpipe.model.source import other_kinds
from certpipe.monitor.overview import running_among
from certpipe.operations import bodies
from certpipe.operations.orders import unmet
from certpipe.panel.pages.partition import partitions
from certpipe.panel.visit import Page, Visit
from certpipe.query import listings
from certpipe.query.collection import enabled_sources, reports_of
from certpipe.sources import SOURCES, source_named


def list_all(visit: Visit) -> Response:
    sources = sorted((s for s in SOURCES if not s.partitioning.dated), key=lambda s: not s.partitioning.probed)
    source = source_named(visit.field("source")) if visit.field("source") else sources[0]
    source.partitioning.require_bodies(source.name)
    reports, views = reports_of(visit.database, source), bodies.list_bodies(visit.database, source)
    return visit.render(
        "bodies.html",
        sources=sources,
        source=source,
        probed=source.partitioning.probed,
        source_on=source.name in enabled_sources(visit.database),
        views=views,
        not_started=other_kinds(source, {view.partition for view in views}),
        reports=reports,
        running=running_among(visit.database, reports),
        orders=unmet(visit.database, source, reports, visit.now),
        origins=listings.origins(visit.database, source.name),
    )


def show(visit: Visit) -> Response:
    source, shown = visit.source, partitions(visit)
    code = bodies.known_body(visit.database, source, shown[0].key)[0].code
    reports = reports_of(visit.database, source)
    return visit.render(
        "body.html",
        source=source,
        code=code,
        views=[view for view in bodies.list_bodies(visit.database, source) if view.partition in shown],
        reports=reports,
        running=running_among(visit.database, reports),
        not_started=other_kinds(source, shown),
        orders=unmet(visit.database, source, reports, visit.now),
        origins=listings.origins(visit.database, source.name, shown[0].key),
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
        case ["add"]:
            bodies.add_kind(database, source, key, visit.field("number"), who, kind)
        case ["start"]:
            bodies.set_start(database, source, key, visit.field("number"), who, kind)
        case ["options"]:
            sloppy = bool(visit.field("sloppy"))
            if not visit.field("look_ahead").isdecimal():
                raise UsageError(
                    tr("Give the look-ahead as a number from 1 to {most:d}.", most=bodies.LONGEST_LOOK_AHEAD)
                )
            bodies.set_options(database, source, key, who, kind, look_ahead=visit.count("look_ahead"), sloppy=sloppy)
        case ["country", country]:
            bodies.switch_country(database, source, key, country, on, who)
        case ["remove"]:
            bodies.remove_body(database, source, key, who)
            return visit.back(f"/bodies?source={source.name}")
        case _:
            raise UsageError(tr("A body has no such setting."))
    return visit.back(f"/bodies/{source.name}/{key}", "/bodies")


PAGES = [
    Page("/bodies", list_all),
    Page("/bodies/{source}", add, "POST"),
    Page("/bodies/{source}/{key}", show),
    Page("/bodies/{source}/{key}/{what}", change, "POST"),
]
