"""What an operator sees of the bodies and does to them. The command line and the panel both come here."""

from dataclasses import dataclass, field, replace

from certpipe.collect.probing.matrix import Matrix, every_country
from certpipe.collect.probing.starting import amend_series, ask_about, start_series
from certpipe.language import term, tr
from certpipe.model.document import Kind
from certpipe.model.errors import UsageError
from certpipe.model.operator import Author
from certpipe.model.partition import Body, Partition
from certpipe.model.probing import Place, ProbedSource
from certpipe.model.source import Source
from certpipe.store.control import country_switches, routes, switches
from certpipe.store.coverage import bodies, serials, series, verdicts
from certpipe.store.coverage.series import Series
from certpipe.store.engine.database import Database

LONGEST_LOOK_AHEAD = 1000
FURTHEST_ADDITION = 50_000  # serials between a body's count and a number that is added to it


@dataclass(frozen=True, slots=True)
class CountryShare:
    country: str
    documents: int
    share: float
    enabled: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class BodyView:
    """One kind of one body. All after `enabled` is empty unless the source is probed by number."""

    partition: Partition
    code: str
    name: str
    enabled: bool
    next_number: str = ""  # with `??` for the country of manufacture
    first_serial: int | None = None
    cursor: int | None = None
    look_ahead: int | None = None
    sloppy: bool = False
    holes: list[int] = field(default_factory=list)
    matrix: list[CountryShare] = field(default_factory=list)  # in the order of trying; those switched off come last


def list_bodies(database: Database, source: type[Source]) -> list[BodyView]:
    off = switches.disabled_bodies(database, source.name)
    views = [
        BodyView(partition=body.partition, code=body.code, name=body.name, enabled=body.partition.key not in off)
        for body in sorted(bodies.load(database, source.name), key=lambda body: (body.code, body.kind))
    ]
    return _with_counts(database, source, views) if issubclass(source, ProbedSource) else views


def add_body(database: Database, source: type[Source], number: str, change: Author) -> Series:
    """Starts a body from one of its numbers. For a body that has started, it widens the range to hold the number."""
    return add_place(database, source, read_number(source, number), change, lower=True)


def add_kind(
    database: Database, source: type[Source], body: str, number: str, change: Author, kind: Kind | None
) -> None:
    """As `add_body`, from a number that must be of this body and this kind."""
    add_place(database, source, _own_number(source, source.body_code(body), number, kind), change, lower=True)


def _own_number(source: type[Source], code: str, number: str, kind: Kind | None) -> Place:
    place = read_number(source, number)
    if place.body != code or kind not in (None, place.kind):
        raise UsageError(
            tr(
                "'{number}' is a {kind} of body {body}. Give a {wanted} of body {code}.",
                number=number,
                kind=term(place.kind or ""),
                body=place.body,
                wanted=term(kind) if kind else tr("number"),
                code=code,
            )
        )
    return place


def add_place(database: Database, source: type[Source], place: Place, change: Author, *, lower: bool) -> Series:
    """Moves no cursor that stands on a document. With `lower`, a serial below the range brings the range down to it."""
    assert place.kind
    before = series.load(database, source.name).get(Body(source.name, place.kind, place.body).partition)
    if before is None:
        return start_series(database, _probed(source), place, None, change)
    (progress,) = series.progress_of(database, before)
    if place.serial > progress.cursor + FURTHEST_ADDITION:
        raise UsageError(
            tr(
                "Serial {serial:d} is far beyond body {body}, which is at {cursor:d}. If it is right, skip to it with "
                "`certpipe bodies set {source} {code} --next NUMBER`.",
                serial=place.serial,
                body=place.body,
                cursor=progress.cursor,
                source=source.name,
                code=place.body,
            )
        )
    probed = _probed(source)
    if place.serial > progress.cursor + before.look_ahead:
        ask_about(database, probed, before, place)
        switches.record(
            database,
            f"{source.name} {place.body}",
            f"{place.kind}s: " + tr("asks for {serial:d}", serial=place.serial),
            change,
        )
    elif place.serial < before.start and (lower or progress.looked_at) and not _has_shown(database, probed, before):
        # Either number may be the mistyped one, and counting up from the lower loses nothing.
        ask_about(database, probed, before, replace(place, serial=before.start, country=before.start_country))
        return start_series(database, probed, place, before, change, floor=min(before.floor, place.serial))
    if lower and place.serial < before.floor:
        return amend_series(
            database,
            replace(before, floor=place.serial),
            tr("collects from serial {serial:d}", serial=place.serial),
            change,
        )
    return before


def _has_shown(database: Database, source: type[ProbedSource], held: Series) -> bool:
    answers = serials.load(database, held, source.numbering.counter(held.spelling))
    return any(answer.number and answer.serial >= held.start for answer in answers)


def set_start(
    database: Database, source: type[Source], body: str, number: str, change: Author, kind: Kind | None = None
) -> Series:
    """Has the next run start at this number or bare serial, in this spelling. Serials that it skips are not asked."""
    probed, code = _probed(source), source.body_code(body)
    if number.strip().isdecimal():
        before = _only(database, source, code, kind)
        (progress,) = series.progress_of(database, before)
        place = Place(body=code, kind=before.kind, serial=checked_serial(number), spelling=progress.spelling)
    else:
        place = _own_number(source, code, number, kind)
    assert place.kind
    earlier = series.load(database, source.name).get(Body(source.name, place.kind, code).partition)
    floor = place.serial
    if earlier and probed.numbering.counter(earlier.spelling) == probed.numbering.counter(place.spelling):
        skips = place.serial > series.progress_of(database, earlier)[0].cursor + 1
        floor = floor if skips else min(floor, earlier.floor)
    return start_series(database, probed, place, earlier, change, floor=floor)


def set_options(
    database: Database,
    source: type[Source],
    body: str,
    change: Author,
    kind: Kind | None = None,
    *,
    look_ahead: int | None = None,
    sloppy: bool | None = None,
    back_to: int | None = None,
) -> None:
    """`back_to` has the serials from that one up to the body's start collected too."""
    check_look_ahead(look_ahead)
    floor = None if back_to is None else checked_serial(str(back_to))
    for current in _series_of(database, source, source.body_code(body), kind):
        if look_ahead not in (None, current.look_ahead) and look_ahead:
            current = amend_series(
                database, replace(current, look_ahead=look_ahead), tr("look-ahead {count}", count=look_ahead), change
            )
        if sloppy is not None and sloppy != current.sloppy:
            current = amend_series(
                database, replace(current, sloppy=sloppy), tr("sloppy") if sloppy else tr("tidy"), change
            )
        if floor and floor < current.floor:
            amend_series(
                database, replace(current, floor=floor), tr("collects from serial {serial:d}", serial=floor), change
            )


def switch_body(database: Database, source: type[Source], body: str, enabled: bool, change: Author) -> None:
    """For all its kinds. The cursors stay where they are."""
    switches.set_body(database, source.name, known_body(database, source, body)[0].partition.key, enabled, change)


def remove_body(database: Database, source: type[Source], body: str, change: Author) -> None:
    """For a body that was added by mistake. No document is removed."""
    first, *_ = known_body(database, source, body)
    key = first.partition.key
    reports = [report for at, report in verdicts.current(database, source.name).items() if at.key == key]
    if source.partitioning.keeps_rest and any(report.listed_count for report in reports):
        raise UsageError(
            tr(
                "The registry lists documents of body {code}, so it would be found again. Switch it off.",
                code=first.code,
            )
        )
    if any(report.walking for report in reports) and routes.live_leases(database, source.name):
        raise UsageError(
            tr("Body {code} is being collected. Switch it off, and remove it once its run has ended.", code=first.code)
        )
    bodies.remove(database, first, change)


def name_body(database: Database, source: type[Source], body: str, name: str) -> None:
    bodies.add(database, [replace(each, name=name.strip()) for each in known_body(database, source, body)])


def switch_country(
    database: Database, source: type[Source], body: str, country: str, enabled: bool, change: Author
) -> None:
    """A country that is off is never asked for by name. A search for a serial's tail still finds its documents."""
    code = known_body(database, _probed(source), body)[0].code
    country_switches.set_country(database, source.name, code, checked_country(country), enabled, change)


def known_body(database: Database, source: type[Source], typed: str) -> list[Body]:
    """Each kind of the body that has this code or partition key."""
    source.partitioning.require_bodies(source.name)
    known = bodies.load(database, source.name)
    found = [body for body in known if body.partition.key == typed]
    found = found or [body for body in known if body.code == source.body_code(typed)]
    if not found:
        raise UsageError(
            tr("{source} has no body '{name}'. `certpipe bodies list` shows them.", source=source.name, name=typed)
        )
    return found


def read_number(source: type[Source], number: str) -> Place:
    numbering = _probed(source).numbering
    place = numbering.typed(number)
    if place is None:
        examples = "; ".join(numbering.usual("049", kind).number(1245, "CN") for kind in source.kinds)
        raise UsageError(
            tr(
                "'{number}' is not one document number of {source}. Write it like {examples}.",
                number=number,
                source=source.name,
                examples=examples,
            )
        )
    checked_serial(str(place.serial))
    return place


def checked_serial(text: str) -> int:
    if not (text.strip().isdecimal() and len(text) < 20 and 0 < int(text) < 10**9):
        raise UsageError(tr("'{text}' is no serial. Serials are whole numbers from 1 up.", text=text))
    return int(text)


def checked_country(text: str) -> str:
    if text.strip().upper() not in every_country():
        raise UsageError(tr("'{text}' is no country. Give two Latin letters, such as CN.", text=text))
    return text.strip().upper()


def check_look_ahead(look_ahead: int | None) -> None:
    if look_ahead is not None and not 1 <= look_ahead <= LONGEST_LOOK_AHEAD:
        raise UsageError(
            tr(
                "A look-ahead of {given:d} is out of range. Give 1 to {most:d}.",
                given=look_ahead,
                most=LONGEST_LOOK_AHEAD,
            )
        )


def _probed(source: type[Source]) -> type[ProbedSource]:
    if not issubclass(source, ProbedSource):
        raise UsageError(
            tr(
                "{source} is {how}, so it has no numbers to count through.",
                source=source.name,
                how=source.partitioning.label,
            )
        )
    return source


def _series_of(database: Database, source: type[Source], code: str, kind: Kind | None) -> list[Series]:
    known = series.load(database, _probed(source).name).values()
    found = [each for each in known if each.body == code and kind in (None, each.kind)]
    if not found:
        what = term(f"{kind}s") if kind else tr("documents")
        raise UsageError(
            tr(
                "Body {code} has no {what} yet. Start it: certpipe bodies add {source} NUMBER",
                code=code,
                what=what,
                source=source.name,
            )
        )
    return found


def _only(database: Database, source: type[Source], code: str, kind: Kind | None) -> Series:
    found = _series_of(database, source, code, kind)
    if len(found) > 1:
        raise UsageError(tr("Body {code} counts each kind separately. Give a whole number, or the kind.", code=code))
    return found[0]


def _with_counts(database: Database, source: type[ProbedSource], views: list[BodyView]) -> list[BodyView]:
    settings = series.load(database, source.name)
    progress = dict(zip(settings, series.progress_of(database, *settings.values()), strict=True))
    holes, counts = serials.holes(database, source.name), serials.countries(database, source.name)
    off = country_switches.disabled(database, source.name)

    def completed(view: BodyView) -> BodyView:
        own, at = settings[view.partition], progress[view.partition]
        matrix = Matrix(own.body, counts, source.numbering.countries, off[own.body])
        countries = [*matrix.likely(general=own.sloppy), *sorted(off[own.body])] if at.spelling.names_country else []
        recorded = holes.get((own.kind, own.body, source.numbering.counter(own.spelling)), [])
        return replace(
            view,
            next_number=at.spelling.number(at.cursor + 1),
            first_serial=own.floor,
            cursor=at.cursor,
            look_ahead=own.look_ahead,
            sloppy=own.sloppy,
            holes=[serial for serial in recorded if serial <= at.cursor],
            matrix=[
                CountryShare(
                    each, matrix.own[each], matrix.own[each] / (matrix.own.total() or 1), each not in off[own.body]
                )
                for each in countries
            ],
        )

    return [completed(view) if view.partition in settings else view for view in views]


def is_switched_off(database: Database, body: Partition) -> bool:
    return body.key in switches.disabled_bodies(database, body.source)
