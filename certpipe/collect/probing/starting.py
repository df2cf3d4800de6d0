"""Starts the count of a body, and records each change to it."""

from datetime import datetime

from certpipe.language import tr
from certpipe.model.document import Kind
from certpipe.model.operator import Author
from certpipe.model.partition import Body, Partition
from certpipe.model.probing import Place, ProbedSource
from certpipe.model.record import NEVER
from certpipe.model.source import Source
from certpipe.store.control import switches
from certpipe.store.coverage import bodies, serials, series, witnessed
from certpipe.store.coverage.series import Series
from certpipe.store.engine.database import Database

LONGEST_STEP = 100  # between two imported serials of one run. Each serial between them costs a search


def unstarted_bodies(database: Database, source: type[Source]) -> dict[Partition, Place]:
    """Each body that only the shared register has shown, with the lowest serial that it holds."""
    if not issubclass(source, ProbedSource) or not (numbers := witnessed.lowest(database, source)):
        return {}
    known = series.load(database, source.name)
    places = filter(None, map(source.numbering.typed, numbers))
    shown = {Body(source.name, place.kind, place.body).partition: place for place in places if place.kind}
    return {partition: place for partition, place in shown.items() if partition not in known}


def reveal_bodies(database: Database, source: type[Source], now: datetime) -> None:
    if issubclass(source, ProbedSource):
        for place in unstarted_bodies(database, source).values():
            start_series(
                database, source, place, None, Author(now, "certpipe", tr("the shared register holds this number"))
            )


def imported_places(
    database: Database, source: type[ProbedSource], kind: Kind, body: str = ""
) -> dict[str, dict[str, dict[int, Place]]]:
    """The numbers that only a file has shown, by body, counter and serial."""
    found: dict[str, dict[str, dict[int, Place]]] = {}
    for number in witnessed.imported(database, source, kind, body):
        if (place := source.numbering.typed(number)) and place.serial and place.kind is kind:
            counters = found.setdefault(place.body, {})
            counters.setdefault(source.numbering.counter(place.spelling), {})[place.serial] = place
    return found


def start_imported(database: Database, source: type[ProbedSource], now: datetime) -> list[Series]:
    """Starts each new body at the end of its longest run of imported serials. A stray one may be mistyped."""
    known, started = series.load(database, source.name), []
    for kind in source.kinds:
        for body, counters in imported_places(database, source, kind).items():
            if Body(source.name, kind, body).partition in known:
                continue
            places = max(counters.values(), key=len)
            runs: list[list[int]] = []
            for serial in sorted(places):
                if not runs or serial - runs[-1][-1] > LONGEST_STEP:
                    runs.append([])
                runs[-1].append(serial)
            run, change = max(reversed(runs), key=len), Author(now, "certpipe", tr("an import holds this number"))
            started.append(start_series(database, source, places[run[-1]], None, change, floor=run[0]))
    return started


def start_series(
    database: Database, source: type[ProbedSource], place: Place, before: Series | None, change: Author, floor: int = 0
) -> Series:
    assert place.kind
    started = Series(
        source=source.name,
        kind=place.kind,
        body=place.body,
        spelling=place.spelling,
        start=place.serial,
        start_country=place.country,
        floor=floor or place.serial,
        look_ahead=before.look_ahead if before else source.numbering.look_ahead[place.kind],
        sloppy=bool(before and before.sloppy),
        started_at=change.at,
    )
    what: str = tr("starts at {number}", number=place.spelling.number(place.serial))
    if before:
        what += "; " + tr("the cursor was at {serial:d}", serial=series.progress_of(database, before)[0].cursor)
    name = next((body.name for body in bodies.load(database, source.name) if body.code == place.body), "")
    bodies.add(database, [Body(source.name, place.kind, place.body, name)])
    return amend_series(database, started, what, change)


def amend_series(database: Database, amended: Series, what: str, change: Author) -> Series:
    switches.record(database, f"{amended.source} {amended.body}", f"{amended.kind}s: {what}", change)
    series.save(database, amended, change.at)
    return amended


def ask_about(database: Database, source: type[ProbedSource], held: Series, place: Place) -> None:
    """Has the next pass ask for this number. It may be mistyped, so it moves nothing until the registry shows it."""
    hint = serials.Answer(
        serial=place.serial, asked_at=NEVER, country=place.country, spelling=place.spelling, witnessed=True
    )
    serials.add(database, held, source.numbering.counter(place.spelling), [hint])
