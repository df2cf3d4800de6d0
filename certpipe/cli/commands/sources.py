"""`certpipe sources`."""

from typing import Annotated

import typer

from certpipe.cli.arguments import SourceName, parse_day
from certpipe.cli.output import print_table, say, warn
from certpipe.model.errors import SettingsError

group = typer.Typer(help="List the sources, and switch their automatic collection on or off.")


def register(app: typer.Typer) -> None:
    app.add_typer(group, name="sources")


@group.callback(invoke_without_command=True)
def default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_sources()


@group.command("list")
def list_sources() -> None:
    """Show each source and its switch."""
    from certpipe.cli.context import load_settings, open_runtime
    from certpipe.query.collection import source_switches
    from certpipe.sources import FEEDS, SOURCES

    settings = load_settings()
    known = source_switches(open_runtime(settings).database)
    rows = []
    for source in (*SOURCES, *(feed for feed in FEEDS if not feed.part_of)):
        switch, own = known.get(source.name), settings.source(source).settings
        state = "on" if switch and switch.enabled else "off"
        rows.append([source.name, source.title, state, switch and switch.since, own.base_url, own.rate])
    print_table(["source", "registry", "switch", "since", "address", "rate"], rows)


@group.command()
def enable(
    name: SourceName,
    since: Annotated[str | None, typer.Option(metavar="DAY", help="The first day to collect; at first, today.")] = None,
) -> None:
    """Have `certpipe up` collect a source by itself."""
    from certpipe.cli.context import author_now, load_settings, open_runtime, ready_source
    from certpipe.operations.sources import switch_on
    from certpipe.settings import first_day_setting
    from certpipe.sources import switched_feed

    source, change = switched_feed(name), author_now()
    first = parse_day(since, "--since") if since else None
    settings = load_settings()
    try:
        ready_source(settings, source)
    except SettingsError as error:  # the daemon may run elsewhere, with settings of its own
        warn(str(error))
    first = switch_on(settings, open_runtime(settings).database, source, first, change)
    say(f"{source.name} is on{f', since {first}' if first else ''}. It is collected while `certpipe up` runs.")
    if since and first and (begins := settings.first_day(source)) < first:
        say(f"Dagster shows the days from {begins} as missing. To hide those, set {first_day_setting(source)}={first}.")


@group.command()
def disable(name: SourceName) -> None:
    """Stop all automatic requests to a source."""
    from certpipe.cli.context import author_now, open_runtime
    from certpipe.operations.sources import switch_off
    from certpipe.sources import switched_feed

    source = switched_feed(name)
    switch_off(open_runtime().database, source, author_now())
    say(f"{source.name} is off.")
