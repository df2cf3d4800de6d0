"""`certpipe panel`."""

from typing import Annotated

import typer


def register(app: typer.Typer) -> None:
    app.command()(panel)


def panel(
    host: Annotated[str, typer.Option(help="Any address but loopback needs CERTPIPE_PANEL_PASSWORD.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8700,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A domain name by which people reach it. Repeatable.")
    ] = None,
) -> None:
    """Serve the control panel alone. `certpipe up` starts it with everything else."""
    from certpipe.cli.context import load_settings
    from certpipe.cli.output import say
    from certpipe.panel import serve

    serve(load_settings(), host, port, allow_host or [], lambda url: say(f"Panel: {url}"))
