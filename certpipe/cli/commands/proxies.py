"""`certpipe proxies`."""

from typing import Annotated

import typer

from certpipe.cli import FAILED
from certpipe.cli.output import print_table, say, warn
from certpipe.model.clock import system_clock
from certpipe.model.errors import UsageError

group = typer.Typer(help="List the proxies with their health, and check them.")


def register(app: typer.Typer) -> None:
    app.add_typer(group, name="proxies")


@group.callback(invoke_without_command=True)
def default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_proxies()


@group.command("list")
def list_proxies() -> None:
    """Show each proxy, and how each registry last treated it. This makes no request."""
    from certpipe.cli.context import load_settings, open_runtime
    from certpipe.net.proxy_list import read_proxy_list
    from certpipe.query.collection import route_health

    settings = load_settings()
    if settings.proxies is None:
        say("CERTPIPE_PROXIES is not set, so requests go direct.")
        return
    listed, database, now = read_proxy_list(settings.proxies), open_runtime(settings).database, system_clock()
    used = route_health(database)
    rows: list[list[object]] = []
    for proxy in listed.proxies:
        known = [
            [source, found.state(now), found.last_error if found.strikes else ""]
            for source, found in used
            if found.route == proxy.name
        ]
        rows += [[proxy.name, proxy.country, *cells] for cells in known or [["", "not used yet", ""]]]
    print_table(["proxy", "country", "registry", "state", "last error"], rows)
    for problem in listed.problems:
        warn(f"{settings.proxies}: {problem} It is skipped.")


@group.command()
def check(
    name: Annotated[str | None, typer.Argument(metavar="[SOURCE]", help="By default, every source in use.")] = None,
) -> None:
    """Ask a registry one small question through each proxy, and record the outcome."""
    import asyncio

    from certpipe.cli.context import load_settings, open_runtime, ready_source
    from certpipe.operations.proxies import check_routes
    from certpipe.operations.sources import sources_in_use
    from certpipe.sources import source_named

    settings = load_settings()
    runtime = open_runtime(settings)
    chosen = [source_named(name)] if name else sources_in_use(settings, runtime.database)
    if not chosen:
        raise UsageError(
            "A proxy is only as good as a registry's answer through it. Name one: certpipe proxies check ru"
        )
    results = {s.name: asyncio.run(check_routes(runtime, ready_source(settings, s))) for s in chosen}
    print_table(
        ["route", "registry", "result"],
        ([route, source, error or "works"] for source, found in results.items() for route, error in found.items()),
    )
    if any(all(found.values()) for found in results.values()):
        raise typer.Exit(FAILED)
