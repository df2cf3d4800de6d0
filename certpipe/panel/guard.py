"""Who may reach the panel: the Host check, the password, and the headers that confine its pages."""

import base64
import hmac
import ipaddress
import socket
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from certpipe.model.errors import SettingsError
from certpipe.settings import Settings

LARGEST_REQUEST = 4 << 20
_CONFINEMENT = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache, private",
}


@dataclass(frozen=True, kw_only=True)
class Access:
    password: str = field(default="", repr=False)
    names: frozenset[str] = frozenset()  # beside loopback's
    token: str = field(default="", repr=False)  # for the API and the metrics
    exposed: bool = False  # to other machines

    @classmethod
    def of(cls, settings: Settings, host: str, names: Sequence[str]) -> Self:
        token = settings.api_token.get_secret_value() if settings.api_token else ""
        exposed = bool(names) or not _is_loopback(host)
        if settings.panel_password:
            known = frozenset(name.lower() for name in (host, socket.gethostname(), *names))
            return cls(password=settings.panel_password.get_secret_value(), names=known, token=token, exposed=exposed)
        if exposed:
            raise SettingsError(
                f"The panel would be open to other machines at {names[0] if names else host}, and has no password. "
                "Set CERTPIPE_PANEL_PASSWORD, or leave out --host and --allow-host."
            )
        return cls(token=token)

    def allows(self, host_header: str) -> bool:
        """Another site can point its own name at this machine, and then read the panel as its own page."""
        try:
            name = urlsplit(f"//{host_header}").hostname or ""
        except ValueError:
            return False
        return _is_loopback(name) or name in self.names or bool(self.password and _address(name))

    def user(self, authorization: str) -> str | None:
        """The name that was given with the right password. It only labels that person's changes."""
        if not self.password:
            return ""
        scheme, _, encoded = authorization.partition(" ")
        try:
            name, _, password = base64.b64decode(encoded).partition(b":")
        except ValueError:
            return None
        right = scheme.lower() == "basic" and hmac.compare_digest(password, self.password.encode())
        return name.decode(errors="replace")[:60] if right else None


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_confined(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_CONFINEMENT)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_confined)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        if not self._access.allows(headers.get("host", "")):
            return PlainTextResponse("The panel does not answer to this name. See `certpipe panel --help`.", 400)
        if is_for_programs(scope):
            return None if scope["path"] == "/healthz" else self._refusal_of_program(headers)
        scope["user"] = self._access.user(headers.get("authorization", ""))
        if scope["user"] is None:
            challenge = {"WWW-Authenticate": 'Basic realm="certpipe", charset="UTF-8"'}
            return PlainTextResponse("Give your name, and the password in CERTPIPE_PANEL_PASSWORD.", 401, challenge)
        return None

    def _refusal_of_program(self, headers: Headers) -> Response | None:
        """With no token set, the API is as open as the pages are, and only on loopback."""
        access, given = self._access, headers.get("authorization", "")
        scheme, _, token = given.partition(" ")
        if access.token:
            if scheme.lower() != "bearer" or not hmac.compare_digest(
                token.strip().encode("latin-1"), access.token.encode()
            ):
                problem = "Send `Authorization: Bearer` with the token in CERTPIPE_API_TOKEN."
                return JSONResponse({"error": problem}, 401, {"WWW-Authenticate": "Bearer"})
        elif access.exposed:
            return JSONResponse({"error": "Beyond loopback the API is off until CERTPIPE_API_TOKEN is set."}, 403)
        elif access.user(given) is None:
            problem = "Give the password in CERTPIPE_PANEL_PASSWORD, or set CERTPIPE_API_TOKEN."
            return JSONResponse({"error": problem}, 401, {"WWW-Authenticate": 'Basic realm="certpipe"'})
        if "origin" in headers and headers["origin"].partition("://")[2] != headers["host"]:
            return JSONResponse({"error": "This request was sent from another site's page."}, 403)
        if "transfer-encoding" in headers:
            return JSONResponse({"error": "Send the request with a Content-Length."}, 411)
        if int(headers.get("content-length", 0)) > LARGEST_REQUEST:
            return JSONResponse({"error": f"The request is too large: the limit is {LARGEST_REQUEST >> 20} MB."}, 413)
        return None


def is_for_programs(scope: Scope) -> bool:
    return scope["type"] == "http" and (scope["path"] in ("/healthz", "/metrics") or scope["path"].startswith("/api/"))


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"
