"""Who may reach the panel and Dagster's UI: the Host check, the Origin check and the password."""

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

from certpipe.language import LANGUAGES, said, tr
from certpipe.model.errors import SettingsError
from certpipe.settings import Settings


@dataclass(frozen=True, kw_only=True)
class Access:
    password: str = field(default="", repr=False)
    names: frozenset[str] = frozenset()  # beside loopback's
    token: str = field(default="", repr=False)  # for the panel's API and metrics
    exposed: bool = False  # to other machines

    @classmethod
    def of(cls, settings: Settings, host: str, names: Sequence[str]) -> Self:
        token = settings.api_token.get_secret_value() if settings.api_token else ""
        exposed = bool(names) or not is_loopback(host)
        if settings.panel_password:
            linked = (_name_in(settings.panel_url), _name_in(settings.dagster_url))
            known = frozenset(name.lower() for name in (host, socket.gethostname(), *names, *linked) if name)
            return cls(password=settings.panel_password.get_secret_value(), names=known, token=token, exposed=exposed)
        if exposed:
            raise SettingsError(
                f"certpipe would be open to other machines at {names[0] if names else host}, and has no password. "
                "Set CERTPIPE_PANEL_PASSWORD, or leave out --host and --allow-host."
            )
        return cls(token=token)

    def allows(self, host_header: str) -> bool:
        """Another site can point its own name at this machine, and then read our pages as its own."""
        name = host_name(host_header)
        return is_loopback(name) or name in self.names or bool(self.password and _address(name))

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
    """Checks each request and websocket. A subclass can change the login, and never the Host and Origin checks."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self._reply_headers(scope))
            await send(message)

        refusal = None if scope["type"] == "lifespan" else self._refusal(scope)
        await (refusal or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if not self._access.allows(host):
            problem = tr("certpipe does not answer to this name. It needs --allow-host, and CERTPIPE_PANEL_PASSWORD.")
            return self._error(scope, problem, 400)
        # A browser adds the saved password to a request from any site's page.
        if "origin" in headers and headers["origin"].partition("://")[2] != host:
            return self._error(
                scope, tr("This request was sent from another site's page, so nothing was changed."), 403
            )
        return self._login_refusal(scope, headers)

    def _login_refusal(self, scope: Scope, headers: Headers) -> Response | None:
        scope["user"] = self._access.user(headers.get("authorization", ""))
        if scope["user"] is None:
            challenge = {"WWW-Authenticate": 'Basic realm="certpipe", charset="UTF-8"'}
            problem = tr("Give your name, and the password. Whoever runs certpipe has it.")
            return PlainTextResponse(_in_both(problem), 401, challenge)
        return None

    def _error(self, scope: Scope, problem: str, status: int) -> Response:
        return PlainTextResponse(_in_both(problem), status)

    def _reply_headers(self, scope: Scope) -> dict[str, str]:
        return {}


def _in_both(problem: str) -> str:
    """For somebody who has not been let in, and so has no switch of languages."""
    return "\n".join(said(problem, language) for language in LANGUAGES)


def host_name(host_header: str) -> str:
    return _name_in(f"//{host_header}")


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _name_in(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
