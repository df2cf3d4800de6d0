"""A proxy's connection onwards, which may only lead to this machine."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from ipaddress import ip_address

from certpipe.simulator.framing import CHUNK
from certpipe.simulator.listener import LOOPBACK
from certpipe.simulator.proxy import HOPS, Hop


def loopback_address(host: str) -> str | None:
    """The address to connect to, or None for any other machine. Names are never looked up."""
    if host == "localhost":
        return LOOPBACK
    try:
        return host if ip_address(host).is_loopback else None
    except ValueError:
        return None


async def pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Copies bytes as they come, so that cuts, trickles and hangs reach the other end unchanged."""
    with suppress(OSError):
        while data := await reader.read(CHUNK):
            writer.write(data)
            await writer.drain()
    writer.close()


@asynccontextmanager
async def upstream(
    hop: Hop, address: str, port: int, client: asyncio.StreamWriter
) -> AsyncIterator[asyncio.StreamWriter]:
    """Connects, and copies whatever the target sends to `client`."""
    reader, writer = await asyncio.open_connection(address, port)
    ports = (writer.get_extra_info("sockname")[1], port)
    HOPS[ports] = hop
    replies = asyncio.create_task(pump(reader, client))
    try:
        yield writer
    finally:
        replies.cancel()
        HOPS.pop(ports, None)
        writer.close()
