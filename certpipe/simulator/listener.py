"""A TCP listener on its own event loop, so that both blocking and async code can talk to it."""

import asyncio
import ssl
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from threading import Thread

import h11

LOOPBACK = "127.0.0.1"
Handler = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]


@dataclass(frozen=True, slots=True)
class Served:
    url: str
    port: int


@contextmanager
def listen(handler: Handler, *, tls: ssl.SSLContext | None, port: int, host: str = LOOPBACK) -> Iterator[int]:
    """Runs `handler` for each connection and yields the port. asyncio turns Nagle's algorithm off by itself."""

    async def connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            # Clients are killed and time out on purpose here, and shutting down cancels whoever is left.
            with suppress(OSError, EOFError, h11.RemoteProtocolError, asyncio.CancelledError):
                await handler(reader, writer)
        finally:
            writer.close()
            with suppress(OSError, asyncio.CancelledError):
                if not stopping.is_set():
                    await writer.wait_closed()
            with suppress(AttributeError):  # asyncio raises it once a large reply has drained and closed
                writer.transport.abort()

    async def run() -> None:
        try:
            server = await asyncio.start_server(connection, host, port, ssl=tls, backlog=1024)
        except OSError as error:
            started.set_exception(error)
            return
        started.set_result((asyncio.get_running_loop(), server.sockets[0].getsockname()[1]))
        await stopping.wait()
        server.close()

    stopping = asyncio.Event()
    started: Future[tuple[asyncio.AbstractEventLoop, int]] = Future()
    thread = Thread(target=lambda: asyncio.run(run()), name="simulator", daemon=True)
    thread.start()
    loop, bound = started.result()
    try:
        yield bound
    finally:
        loop.call_soon_threadsafe(stopping.set)
        thread.join()
