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
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from certpipe.model.errors import SettingsError
from certpipe.settings import Settings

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

    @classmethod
    def of(cls, settings: Settings, host: str, names: Sequence[str]) -> Self:
        if settings.panel_password:
            known = frozenset(name.lower() for name in (host, socket.gethostname(), *names))
            return cls(password=settings.panel_password.get_secret_value(), names=known)
        if names or not _is_loopback(host):
            raise SettingsError(
                f"The panel would be open to other machines at {names[0] if names else host}, and has no password. "
                "Set CERTPIPE_PANEL_PASSWORD, or leave out --host and --allow-host."
            )
        return cls()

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
        scope["user"] = self._access.user(headers.get("authorization", ""))
        if scope["user"] is None:
            challenge = {"WWW-Authenticate": 'Basic realm="certpipe", charset="UTF-8"'}
            return PlainTextResponse("Give your name, and the password in CERTPIPE_PANEL_PASSWORD.", 401, challenge)
        return None


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"
