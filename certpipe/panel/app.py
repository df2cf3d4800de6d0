"""Puts the pages and the API behind the guard, and serves them."""

import socket
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from starlette.middleware import Middleware
from starlette.staticfiles import StaticFiles

from certpipe.guard import Access
from certpipe.model.clock import Clock, system_clock
from certpipe.model.errors import CertpipeError
from certpipe.operations.runtime import open_runtime
from certpipe.panel import errors
from certpipe.panel.guard import PanelGuard
from certpipe.panel.json_api import build_api
from certpipe.panel.limits import SizeLimit
from certpipe.panel.pages import bodies, check, documents, market, overview, partition, upkeep, watchlists
from certpipe.panel.visit import Panel
from certpipe.settings import Settings

PAGES = [
    *market.PAGES,
    *overview.PAGES,
    *partition.PAGES,
    *bodies.PAGES,
    *documents.PAGES,
    *check.PAGES,
    *watchlists.PAGES,
    *upkeep.PAGES,
]


def build_app(settings: Settings, access: Access, clock: Clock = system_clock) -> FastAPI:
    panel = Panel(settings=settings, database=open_runtime(settings).database, clock=clock, pages=PAGES)
    app = FastAPI(
        title="certpipe",
        version="1",
        openapi_url="/api/v1/openapi.json",
        docs_url=None,
        redoc_url=None,
        middleware=[Middleware(PanelGuard, access=access), Middleware(SizeLimit, panel=panel)],
    )
    for page in PAGES:
        app.add_route(page.path, panel.endpoint(page), [page.method], include_in_schema=False)
    app.include_router(build_api(panel))
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    for kind in errors.HANDLED:
        app.add_exception_handler(kind, partial(errors.report, panel))
    return app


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
