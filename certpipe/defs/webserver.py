"""Dagster's UI behind the guard. `certpipe up` runs this module."""

import argparse
import hmac
import secrets
import sys
from collections.abc import Sequence

import uvicorn
from starlette.datastructures import Headers
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from certpipe.defs import internals
from certpipe.guard import Access, Guard
from certpipe.settings import Settings

_COOKIE = "certpipe_websocket"


class DagsterGuard(Guard):
    """Safari sends no saved password with a websocket, so a login earns a cookie, which opens nothing else."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        super().__init__(app, access)
        self._ticket = secrets.token_urlsafe()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Dagster runs even a mutation from the address of a GET, which another site's <img> sends with no Origin.
        if "/graphql" in scope.get("path", ""):
            scope = {**scope, "query_string": b""}
        await super().__call__(scope, receive, send)

    def _login_refusal(self, scope: Scope, headers: Headers) -> Response | None:
        ticket = HTTPConnection(scope).cookies.get(_COOKIE, "")
        if scope["type"] == "websocket" and hmac.compare_digest(ticket.encode(), self._ticket.encode()):
            return None
        return super()._login_refusal(scope, headers)

    def _reply_headers(self, scope: Scope) -> dict[str, str]:
        headers = {"X-Frame-Options": "SAMEORIGIN"}
        if self._access.password and scope.get("user") is not None:
            headers["Set-Cookie"] = f"{_COOKIE}={self._ticket}; Path=/; HttpOnly; SameSite=Strict"
            headers["Vary"] = "Authorization"  # or a proxy's cache could hand the cookie to anyone
        return headers


def serve(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--host", required=True)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--allow-host", action="append", default=[])
    ours, for_dagster = parser.parse_known_args(arguments)
    access = Access.of(Settings.load(), ours.host, ours.allow_host)

    def listen(app: ASGIApp) -> None:
        guarded = DagsterGuard(app, access)
        uvicorn.run(guarded, host=ours.host, port=ours.port, log_level="warning", timeout_graceful_shutdown=5)

    internals.serve_ui(for_dagster, listen)


if __name__ == "__main__":
    serve(sys.argv[1:])
