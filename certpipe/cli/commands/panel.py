"""`certpipe panel`."""

import re
import socket
from contextlib import suppress
from typing import Annotated

import typer

from certpipe.cli.output import say
from certpipe.model.errors import StoreError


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
    from certpipe.cli.context import load_settings, open_runtime
    from certpipe.operations.watchlists import note_panel_address
    from certpipe.panel import serve

    settings = load_settings()

    def announce(url: str) -> None:
        name = allow_host[0] if allow_host else socket.gethostname()
        with suppress(StoreError):  # the store's user may only read
            runtime = open_runtime(settings)
            note_panel_address(runtime.database, re.sub(r"//(0\.0\.0\.0|\[::]):", f"//{name}:", url), runtime.clock())
        say(f"Panel: {url}")

    serve(settings, host, port, allow_host or [], announce)
