"""Dagster's UI behind the guard. `certpipe up` runs this module with: WORKSPACE HOST PORT [ALLOWED_NAME ...]."""

import hmac
import secrets
import sys
from collections.abc import Sequence
from typing import Any
from unittest.mock import patch

import uvicorn
from dagster_webserver import cli
from dagster_webserver.app import create_app_from_workspace_process_context
from starlette.datastructures import Headers
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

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


def serve(workspace: str, host: str, port: int, names: Sequence[str]) -> None:
    """Dagster's command opens the instance and the workspace, which have no public interface. We do the listening."""
    access = Access.of(Settings.load(), host, names)

    def listen(context: Any, _host: str, _port: int, path_prefix: str, log_level: str, poll_rate: int) -> None:
        app = DagsterGuard(create_app_from_workspace_process_context(context, path_prefix, poll_rate), access)
        uvicorn.run(app, host=host, port=port, log_level=log_level, timeout_graceful_shutdown=5)

    # There is no such port: a later Dagster that listened by itself would fail, and not serve without the guard.
    arguments = ["--workspace", workspace, "--port", "-1"]
    with patch.object(cli, "host_dagster_ui_with_workspace_process_context", listen):
        cli.dagster_webserver(arguments, auto_envvar_prefix="DAGSTER_WEBSERVER")


if __name__ == "__main__":
    serve(sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4:])
