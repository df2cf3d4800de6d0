"""`certpipe demo`."""

from typing import Annotated

import typer


def register(app: typer.Typer) -> None:
    app.command()(demo)


def demo(
    ui: Annotated[
        bool, typer.Option("--ui", help="Collect two years of a market, and stay up with Dagster and the panel.")
    ] = False,
    incident: Annotated[
        str | None, typer.Option(metavar="NAME", help="Play one incident of the Russian registry; `list` names them.")
    ] = None,
) -> None:
    """Collect simulated registries through simulated proxies, into a home of its own."""
    from certpipe.cli.demo.play import play

    play(ui=ui, incident=incident)
