"""Puts a proxy on a real port, speaking HTTP or SOCKS5."""

import asyncio
from base64 import b64decode
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from functools import partial
from ipaddress import ip_address
from urllib.parse import quote, urlsplit

from certpipe.simulator.framing import Message, deliver, frame, messages
from certpipe.simulator.listener import LOOPBACK, Served, listen
from certpipe.simulator.proxy import Hop, Proxy
from certpipe.simulator.upstream import loopback_address, pump, upstream
from certpipe.simulator.wire import Response, text_reply

_HOP_HEADERS = ("proxy-authorization", "proxy-connection", "transfer-encoding")
_NO_AUTH, _PASSWORD, _NO_METHOD = 0, 2, 255
_GRANTED, _NOT_ALLOWED, _REFUSED = 0, 2, 5
_IPV4, _NAME, _CONNECT = 1, 3, 1


@contextmanager
def serve_proxy(proxy: Proxy) -> Iterator[Served]:
    """HTTP forwarding and CONNECT."""
    with listen(partial(_http, proxy), tls=proxy.tls, port=0) as bound:
        yield _served("https" if proxy.tls else "http", proxy, bound)


@contextmanager
def serve_socks(proxy: Proxy) -> Iterator[Served]:
    with listen(partial(_socks, proxy), tls=None, port=0) as bound:
        yield _served("socks5", proxy, bound)


def _served(scheme: str, proxy: Proxy, port: int) -> Served:
    login = "" if proxy.user is None else f"{quote(proxy.user, safe='')}:{quote(proxy.password or '', safe='')}@"
    return Served(f"{scheme}://{login}{LOOPBACK}:{port}", port)


def _challenge(proxy: Proxy, message: Message) -> Response | None:
    try:
        login = b64decode(message.headers.get("proxy-authorization", "").removeprefix("Basic ")).decode()
    except ValueError:
        login = ""
    user, _, password = login.partition(":")
    return None if proxy.accepts(user, password) else Response(407, {"proxy-authenticate": 'Basic realm="proxy"'})


async def _http(proxy: Proxy, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    async with AsyncExitStack() as stack:
        connected: dict[tuple[str, int], asyncio.StreamWriter] = {}
        async for message in messages(reader):
            tunnel = message.method == "CONNECT"
            url = urlsplit(f"//{message.target}" if tunnel else message.target)
            address, port = loopback_address(url.hostname or ""), url.port or 80
            refusal = proxy.refusal() or _challenge(proxy, message)
            if refusal is None and address is not None and (address, port) not in connected:
                try:
                    onwards = upstream(Hop(proxy, tunnel), address, port, writer)
                    connected[address, port] = await stack.enter_async_context(onwards)
                except OSError:
                    refusal = text_reply("The target does not answer", 502)
            if refusal or address is None:
                proxy.requests += 1
                if not await deliver(refusal or text_reply("Only loopback targets are served", 403), reader, writer):
                    return
            elif tunnel:
                writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
                await pump(reader, connected[address, port])
                return
            else:
                proxy.requests += 1
                target = (url.path or "/") + (f"?{url.query}" if url.query else "")
                headers = {name: value for name, value in message.headers.items() if name not in _HOP_HEADERS}
                connected[address, port].write(frame(f"{message.method} {target} HTTP/1.1", headers, message.body))


async def _counted(reader: asyncio.StreamReader) -> bytes:
    """A SOCKS field: one byte of length, then the value."""
    return await reader.readexactly((await reader.readexactly(1))[0])


async def _socks_login(proxy: Proxy, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> bool:
    await reader.readexactly(1)
    offered = await _counted(reader)
    if _PASSWORD not in offered:
        writer.write(bytes((5, _NO_AUTH if proxy.user is None else _NO_METHOD)))
        return proxy.user is None
    writer.write(bytes((5, _PASSWORD)))
    await reader.readexactly(1)
    user, password = await _counted(reader), await _counted(reader)
    accepted = proxy.accepts(user.decode(errors="replace"), password.decode(errors="replace"))
    writer.write(bytes((1, 0 if accepted else 1)))
    return accepted


async def _socks(proxy: Proxy, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    def conclude(code: int) -> None:
        proxy.requests += code != _GRANTED
        writer.write(bytes((5, code, 0, _IPV4)) + bytes(6))

    # SOCKS has no 403 or 429, so a banned or throttled proxy opens the tunnel and is refused inside it.
    if (refusal := proxy.refusal()) and refusal.delivery != "whole":
        proxy.requests += 1
        await deliver(refusal, reader, writer)
        return
    if not await _socks_login(proxy, reader, writer):
        proxy.requests += 1
        return
    _, command, _, form = await reader.readexactly(4)
    if form == _NAME:
        host = (await _counted(reader)).decode(errors="replace")
    else:
        host = str(ip_address(await reader.readexactly(4 if form == _IPV4 else 16)))
    port = int.from_bytes(await reader.readexactly(2))
    address = loopback_address(host)
    if address is None or command != _CONNECT:
        conclude(_NOT_ALLOWED)
        return
    try:
        async with upstream(Hop(proxy, tunnel=True), address, port, writer) as onwards:
            conclude(_GRANTED)
            await pump(reader, onwards)
    except ConnectionRefusedError:
        conclude(_REFUSED)
