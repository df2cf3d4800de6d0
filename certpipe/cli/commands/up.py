"""`certpipe up`."""

from typing import Annotated

import typer


def register(app: typer.Typer) -> None:
    app.command()(up)


def up(
    dagster_port: Annotated[int | None, typer.Option(help="By default 3000, or a free one if that is taken.")] = None,
    panel_port: Annotated[int | None, typer.Option(help="By default 8700, or a free one if that is taken.")] = None,
) -> None:
    """Run unattended: the store, Dagster's daemon and UI, and the panel. Ctrl-C stops them."""
    from certpipe.cli.context import load_settings
    from certpipe.cli.services import run_services

    run_services(load_settings(), dagster_port=dagster_port, panel_port=panel_port)
