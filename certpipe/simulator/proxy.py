"""A simulated proxy's state and decisions, apart from any socket."""

import ssl
from dataclasses import dataclass, field, replace
from typing import Literal

from certpipe.simulator.registry import Registry
from certpipe.simulator.wire import Request, Response, notice

Mode = Literal["ok", "banned", "throttled", "dead", "hang"]


@dataclass(eq=False)
class Proxy:
    name: str
    user: str | None = field(default=None, kw_only=True)
    password: str | None = field(default=None, kw_only=True, repr=False)
    tls: ssl.SSLContext | None = field(default=None, kw_only=True, repr=False)
    mode: Mode = field(default="ok", kw_only=True)
    requests: int = field(default=0, init=False)
    """Requests passed on or refused, those inside tunnels included. Opening a tunnel counts only if it fails."""

    def accepts(self, user: str | None, password: str | None) -> bool:
        return self.user is None or (user, password) == (self.user, self.password or "")

    def refusal(self) -> Response | None:
        """What a client gets in place of the registry's reply, in the present mode."""
        match self.mode:
            case "ok":
                return None
            case "banned":
                return notice("403 Forbidden", 403)
            case "throttled":
                return notice("429 Too Many Requests", 429)
            case "dead":
                return Response(0, delivery="drop")
            case "hang":
                return Response(0, delivery="hang")

    def relay(self, registry: Registry, request: Request) -> Response:
        """One request through this proxy, with no sockets."""
        self.requests += 1
        return self.refusal() or registry.handle(replace(request, via=self.name))


@dataclass(frozen=True, slots=True)
class Hop:
    proxy: Proxy
    tunnel: bool


HOPS: dict[tuple[int, int], Hop] = {}
"""Open upstream connections by (local port, registry port). A tunnel can add no header, so this tells the route."""
