"""HTTP/1.1 on a stream. h11 reads requests; replies are written by hand because some must be malformed."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass
from http.client import responses

import h11

from certpipe.simulator.wire import Response

CHUNK = 65_536
# Short enough that no read timeout fires: only a deadline for the whole reply ends a trickle.
_TRICKLE_PAUSE = 0.05


@dataclass(frozen=True, slots=True)
class Message:
    method: str
    target: str
    headers: dict[str, str]
    body: bytes


async def messages(reader: asyncio.StreamReader) -> AsyncIterator[Message]:
    """The requests of one keep-alive connection."""
    pending = b""
    while True:
        parser = h11.Connection(h11.SERVER)
        if pending:
            parser.receive_data(pending)
        head, body = None, b""
        while not isinstance(event := parser.next_event(), h11.EndOfMessage):
            if event is h11.NEED_DATA:
                parser.receive_data(await reader.read(CHUNK))
            elif isinstance(event, h11.Request):
                head = event
            elif isinstance(event, h11.Data):
                body += event.data
            else:
                return
        assert head is not None
        pending = parser.trailing_data[0]
        headers = {name.decode(): value.decode("latin-1") for name, value in head.headers}
        yield Message(head.method.decode(), head.target.decode(errors="replace"), headers, body)


def frame(first_line: str, headers: dict[str, str], body: bytes) -> bytes:
    lines = (f"{name}: {value}\r\n" for name, value in (headers | {"content-length": str(len(body))}).items())
    return f"{first_line}\r\n{''.join(lines)}\r\n".encode("latin-1") + body


async def hang(reader: asyncio.StreamReader) -> None:
    while await reader.read(CHUNK):
        pass


async def deliver(response: Response, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> bool:
    """Sends the reply the way it asks to be sent, and says whether the connection can be used again."""
    if response.delay:
        await asyncio.sleep(response.delay)
    if response.delivery == "hang":
        await hang(reader)
    if response.delivery in ("hang", "drop"):
        return False
    data = frame(f"HTTP/1.1 {response.status} {responses.get(response.status, '')}", response.headers, response.body)
    if response.delivery == "cut":
        # With no body to halve, the cut falls in the headers.
        writer.write(data[: -max(len(response.body) // 2, 4)])
        return False
    sent = len(data) - len(response.body) if response.delivery == "trickle" else len(data)
    writer.write(data[:sent])
    await writer.drain()
    for position in range(sent, len(data)):
        await asyncio.sleep(_TRICKLE_PAUSE)
        writer.write(data[position : position + 1])
        await writer.drain()
    return True
