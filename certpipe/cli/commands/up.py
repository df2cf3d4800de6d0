"""`certpipe up`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Part(StrEnum):
    DAEMON = "daemon"
    UI = "dagster-ui"
    PANEL = "panel"


def register(app: typer.Typer) -> None:
    app.command()(up)


def up(
    dagster_port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="By default 3000, or a free one if that is taken.")
    ] = None,
    panel_port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="By default 8700, or a free one if that is taken.")
    ] = None,
    host: Annotated[
        str, typer.Option(help="Where the UI and the panel listen. Beyond loopback they need CERTPIPE_PANEL_PASSWORD.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A domain name by which people reach them. Repeatable.")
    ] = None,
    only: Annotated[
        list[Part] | None, typer.Option(help="Run just this part, with its log on the terminal, as in a container.")
    ] = None,
    workspace: Annotated[
        Path | None,
        typer.Option(
            exists=True, dir_okay=False, resolve_path=True, help="A Dagster workspace file with code of your own."
        ),
    ] = None,
) -> None:
    """Run unattended: the store, Dagster's daemon and UI, and the panel. Ctrl-C stops them."""
    from certpipe.cli.context import load_settings
    from certpipe.cli.services import run_services

    run_services(
        load_settings(),
        dagster_port=dagster_port,
        panel_port=panel_port,
        host=host,
        names=allow_host or (),
        only=only or (),
        workspace=workspace,
    )
