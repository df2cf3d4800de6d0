"""Puts the pages behind the guard, and serves them."""

import socket
from collections.abc import Callable, Sequence
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from certpipe.guard import Access
from certpipe.model.clock import Clock, system_clock
from certpipe.model.errors import CertpipeError
from certpipe.operations.runtime import open_runtime
from certpipe.panel.guard import PanelGuard
from certpipe.panel.json_api import build_api
from certpipe.panel.pages import bodies, check, documents, overview, partition, upkeep, watchlists
from certpipe.panel.visit import Panel
from certpipe.settings import Settings

PAGES = [
    *overview.PAGES,
    *partition.PAGES,
    *bodies.PAGES,
    *documents.PAGES,
    *check.PAGES,
    *watchlists.PAGES,
    *upkeep.PAGES,
]


def build_app(settings: Settings, access: Access, clock: Clock = system_clock) -> Starlette:
    panel = Panel(settings=settings, database=open_runtime(settings).database, clock=clock)
    api, static = build_api(panel), StaticFiles(directory=Path(__file__).parent / "static")
    for_programs = [Route(path, api) for path in ("/api/{rest:path}", "/healthz", "/metrics")]
    return Starlette(
        routes=[*map(panel.route, PAGES), *for_programs, Mount("/static", static)],
        middleware=[Middleware(PanelGuard, access=access)],
        exception_handlers=dict.fromkeys((400, 403, 404, 405, 411, 413, 500), panel.refusal),
    )


def serve(settings: Settings, host: str, port: int, names: Sequence[str], announce: Callable[[str], None]) -> None:
    """Returns when it is told to stop."""
    app = build_app(settings, Access.of(settings, host, names))
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise CertpipeError(f"Cannot listen on {host}:{port}: {error.strerror}. Give another --port.") from None
    announce(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
    # No access log: a search's address holds names and tax ids.
    config = uvicorn.Config(app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=5)
    uvicorn.Server(config).run([listener])
