"""Puts a registry on a real HTTP port."""

import asyncio
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from urllib.parse import parse_qsl, unquote

from certpipe.simulator.framing import deliver, messages
from certpipe.simulator.listener import LOOPBACK, Served, listen
from certpipe.simulator.proxy import HOPS
from certpipe.simulator.registry import Registry
from certpipe.simulator.wire import Request, Response

Sidecar = Callable[[Registry, Request], Response | None]


@contextmanager
def serve(
    registry: Registry,
    *,
    tls: ssl.SSLContext | None = None,
    port: int = 0,
    host: str = LOOPBACK,
    sidecar: Sidecar | None = None,
) -> Iterator[Served]:
    """A `sidecar` sees each request first; what it answers meets no fault and is not logged."""

    async def connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        ports = (writer.get_extra_info("peername")[1], writer.get_extra_info("sockname")[1])
        async for message in messages(reader):
            hop = HOPS.get(ports)
            path, _, query = message.target.partition("?")
            request = Request(
                message.method,
                unquote(path),
                parse_qsl(query, keep_blank_values=True),
                message.headers,
                message.body,
                hop.proxy.name if hop else None,
            )
            response = sidecar(registry, request) if sidecar else None
            if response is None:
                # A proxy cannot see into its tunnel, yet a change of its mode must reach connections kept alive.
                response = hop.proxy.relay(registry, request) if hop and hop.tunnel else registry.handle(request)
            if not await deliver(response, reader, writer) or message.headers.get("connection") == "close":
                return

    with listen(connection, tls=tls, port=port, host=host) as bound:
        yield Served(f"{'https' if tls else 'http'}://{host}:{bound}", bound)
