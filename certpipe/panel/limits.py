"""Refuses a request that is too large, or does not say its size, before anything keeps its body."""

from contextlib import suppress

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Receive, Scope, Send

from certpipe.language import tr
from certpipe.panel.errors import is_for_programs, report
from certpipe.panel.visit import Panel
from certpipe.tabular import MOST_BYTES

LARGEST_REQUEST = 4 << 20
LARGEST_FORM = MOST_BYTES + (1 << 16)


class SizeLimit:
    def __init__(self, app: ASGIApp, panel: Panel) -> None:
        self._app, self._panel = app, panel

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = _refusal(scope) if scope["type"] == "http" else None
        if refusal is None:
            await self._app(scope, receive, send)
            return
        request = Request(scope, receive)
        # Most clients read no reply until they have sent all, and would see only a broken connection.
        if request.headers.get("expect", "").lower() != "100-continue":
            with suppress(ClientDisconnect):
                async for _ in request.stream():
                    pass
        await report(self._panel, request, refusal)(scope, receive, send)


def _refusal(scope: Scope) -> HTTPException | None:
    headers = Headers(scope=scope)
    if "transfer-encoding" in headers:
        return HTTPException(411, "Send the request with a Content-Length.")
    size = int(headers.get("content-length", 0))
    if is_for_programs(scope) and size > LARGEST_REQUEST:
        return HTTPException(413, f"The request is too large: the limit is {LARGEST_REQUEST >> 20} MB.")
    if size > LARGEST_FORM:
        return HTTPException(413, tr("The list is too large: the limit is {size} MB. Split it.", size=MOST_BYTES >> 20))
    return None
