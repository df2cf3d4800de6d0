"""`certpipe bodies`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from certpipe.cli.arguments import KindName, SourceName, parse_kinds
from certpipe.cli.output import print_table, say, warn
from certpipe.model.errors import UsageError
from certpipe.model.text import counted

if TYPE_CHECKING:
    from certpipe.operations.bodies import BodyView

group = typer.Typer(help="List certification bodies, start them from a number, and change how they are collected.")

Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why; it is kept with the change.", show_default=False)]
Mode = Literal["tidy", "sloppy"]
SHOWN_HOLES = 50


def register(app: typer.Typer) -> None:
    app.add_typer(group, name="bodies")


@group.callback(invoke_without_command=True)
def default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_bodies()


@group.command("list")
def list_bodies(
    name: Annotated[str | None, typer.Argument(metavar="[SOURCE]", help="By default, all.")] = None,
    body: Annotated[
        str | None, typer.Argument(metavar="[BODY]", help="One body, with its holes and countries.")
    ] = None,
) -> None:
    """Show each body, its switch and its next expected number."""
    from certpipe.cli.context import open_runtime
    from certpipe.operations import bodies
    from certpipe.sources import SOURCES, source_named

    sources = [source_named(name)] if name else SOURCES
    database = open_runtime().database
    views = [view for source in sources for view in bodies.list_bodies(database, source)]
    if body:
        chosen = {each.partition for each in bodies.known_body(database, sources[0], body)}
        views = [view for view in views if view.partition in chosen]
    if not views:
        say("No bodies yet. `certpipe bodies add kg NUMBER` starts a Kyrgyz one; `certpipe collect` finds the others.")
        return
    _show(views)
    for view in views if body else ():
        _show_details(view)


@group.command()
def add(
    name: SourceName,
    numbers: Annotated[list[str], typer.Argument(metavar="NUMBER...", help="A real document number, in quotes.")],
    body_name: Annotated[str, typer.Option("--name", metavar="TEXT", help="The body's name.", show_default=False)] = "",
    reason: Reason = "",
) -> None:
    """Start a body from one of its numbers. Declarations and certificates each need one."""
    from certpipe.clean.number import find_numbers
    from certpipe.cli.context import author_now, open_runtime
    from certpipe.operations import bodies
    from certpipe.sources import source_named

    source = source_named(name)
    # The shell splits a number that is not in quotes.
    joined = [number.text for number in find_numbers(" ".join(numbers))]
    typed = joined if len(joined) == 1 and not any(map(find_numbers, numbers[:-1])) else numbers
    places = [bodies.read_number(source, number) for number in typed]
    database = open_runtime().database
    for place in sorted(places, key=lambda place: place.serial):
        series = bodies.add_place(database, source, place, author_now(reason), lower=True)
        if body_name:
            bodies.name_body(database, source, series.body, body_name)
        say(f"Body {series.body}: {series.kind}s are collected from serial {series.floor} on.")
        if bodies.is_switched_off(database, series.partition):
            warn(f"The body is switched off. Switch it on: certpipe bodies set {source.name} {series.body} --on")
    say(f"Run `certpipe collect {source.name}`, or leave it to `certpipe up`.")


@group.command("set")
def set_body(
    name: SourceName,
    body: Annotated[str, typer.Argument(metavar="BODY", help="The body's code.", show_default=False)],
    enabled: Annotated[bool | None, typer.Option("--on/--off", help="Collect it, or leave it out.")] = None,
    start: Annotated[
        str | None, typer.Option("--next", "--start", metavar="NUMBER", help="Go on from this number or serial.")
    ] = None,
    back_to: Annotated[int | None, typer.Option(metavar="SERIAL", help="Also collect from here to its start.")] = None,
    look_ahead: Annotated[int | None, typer.Option(metavar="N", help="Misses in a row that end a pass.")] = None,
    mode: Annotated[Mode | None, typer.Option(help="Sloppy: the general order of countries, and variants.")] = None,
    country_off: Annotated[list[str] | None, typer.Option(metavar="XX", help="Never try this country.")] = None,
    country_on: Annotated[list[str] | None, typer.Option(metavar="XX", help="Try it again.")] = None,
    body_name: Annotated[str | None, typer.Option("--name", metavar="TEXT", help="The body's name.")] = None,
    kind: KindName = None,
    reason: Reason = "",
) -> None:
    """Switch a body on or off, move its cursor, or change how it is probed."""
    from certpipe.cli.context import author_now, open_runtime
    from certpipe.operations import bodies
    from certpipe.sources import source_named

    source = source_named(name)
    only = parse_kinds(source, kind)[0] if kind else None
    probing = any(value is not None for value in (back_to, look_ahead, mode))
    countries = dict.fromkeys(map(bodies.checked_country, country_off or ()), False)
    countries |= dict.fromkeys(map(bodies.checked_country, country_on or ()), True)
    if not (probing or countries or body_name) and enabled is None and start is None:
        raise UsageError("Say what to change. `certpipe bodies set --help` lists the options.")
    if only and enabled is not None:
        raise UsageError("--on and --off switch the whole body. Leave out --kind.")
    bodies.check_look_ahead(look_ahead)
    if back_to is not None:
        bodies.checked_serial(str(back_to))
    database = open_runtime().database
    if start is not None:
        bodies.set_start(database, source, body, start, author_now(reason), only)
    if probing:
        sloppy = None if mode is None else mode == "sloppy"
        change = author_now(reason)
        bodies.set_options(database, source, body, change, only, look_ahead=look_ahead, sloppy=sloppy, back_to=back_to)
    for country, on in countries.items():
        bodies.switch_country(database, source, body, country, on, author_now(reason))
    if body_name:
        bodies.name_body(database, source, body, body_name)
    if enabled is not None:
        bodies.switch_body(database, source, body, enabled, author_now(reason))
    list_bodies(name, body)


@group.command("import")
def import_bodies(
    arguments: Annotated[list[str], typer.Argument(metavar="[SOURCE] FILE", help="CSV or xlsx; by default, of kg.")],
    reason: Reason = "",
) -> None:
    """Add and update bodies from a spreadsheet. It never moves a cursor back."""
    from certpipe.cli.context import author_now, open_runtime
    from certpipe.operations import bodies, body_list
    from certpipe.sources import SOURCES, source_named

    if len(arguments) > 2:
        raise UsageError("Give one file, as in: certpipe bodies import kg bodies.xlsx")
    path, source = Path(arguments[-1]), source_named(arguments[0]) if len(arguments) == 2 else None
    if source:
        source.partitioning.require_bodies(source.name)
    entries, warnings = body_list.read_entries(path, source)
    database = open_runtime().database
    for warning in [*warnings, *body_list.apply(database, entries, author_now(reason or f"imported from {path.name}"))]:
        warn(warning)
    named = {(entry.source, entry.code) for entry in entries}
    _show([view for each in SOURCES for view in bodies.list_bodies(database, each) if (each, view.code) in named])


def _show(views: "list[BodyView]") -> None:
    probed = any(view.next_number for view in views)
    headings = ["source", "body", "kind", "switch", *["next number", "from", "ahead", "mode", "holes"] * probed, "name"]
    rows = []
    for view in views:
        count: list[object] = [None] * 5
        if view.next_number:
            mode = "sloppy" if view.sloppy else "tidy"
            count = [view.next_number, view.first_serial, view.look_ahead, mode, len(view.holes)]
        switch = "on" if view.enabled else "off"
        rows.append([view.partition.source, view.code, view.partition.kind, switch, *count * probed, view.name])
    print_table(headings, rows)


def _show_details(view: "BodyView") -> None:
    if view.holes:
        earlier = f"{counted(len(view.holes) - SHOWN_HOLES, 'earlier one')}, " * (len(view.holes) > SHOWN_HOLES)
        say(f"Holes in {view.partition.kind}s: {earlier}{', '.join(map(str, view.holes[-SHOWN_HOLES:]))}")
    if tried := [each for each in view.matrix if each.enabled]:
        shares = (each.country + f" {each.share:.0%}" * bool(each.documents) for each in tried)
        say(f"Countries, in the order of trying: {', '.join(shares)}")
    if off := [each.country for each in view.matrix if not each.enabled]:
        say(f"Countries switched off: {', '.join(off)}")
