"""One HTTP exchange over one route, within a deadline and a size cap."""

import asyncio
import re
import ssl
import zlib
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

import httpx

from certpipe.language import tr
from certpipe.model.errors import Cause, SettingsError
from certpipe.model.fetch import BadReply, Blocked, Reply, Request, SlowDown, Transient
from certpipe.model.source import SourceSettings
from certpipe.net.proxy_list import Proxy

SLOWEST_BYTES_A_SECOND = 50_000  # each byte buys time at this speed, so a large reply lives and a trickle does not

Transports = Callable[[Proxy | None], httpx.AsyncBaseTransport]


class RouteDown(BadReply):
    """The route itself failed, before the registry said anything."""


class Hang(BadReply):
    """No answer in time. Some registries block an address in this way."""


class TooLarge(BadReply):
    cause = Cause.FORMAT_CHANGED


class Wire:
    """Keeps a connection for each lane and route: one httpx pool slows down sharply past a few connections."""

    def __init__(self, settings: SourceSettings, max_bytes: int, transports: Transports | None = None) -> None:
        self._settings = settings
        self._max_bytes = max_bytes
        self._transports = transports or self._http_transport
        self._idle: defaultdict[Proxy | None, list[httpx.AsyncBaseTransport]] = defaultdict(list)
        self._origin = httpx.URL(settings.base_url)
        self._tls = _tls_context(settings.ca_file)

    async def close(self) -> None:
        for transports in self._idle.values():
            while transports:
                await transports.pop().aclose()

    def url_of(self, request: Request) -> httpx.URL:
        query = f"?{httpx.QueryParams(tuple(request.params))}" if request.params else ""
        return httpx.URL(self._settings.base_url + request.path + query)

    async def send(
        self, proxy: Proxy | None, request: Request, headers: Mapping[str, str], url: httpx.URL | None = None
    ) -> Reply:
        """`url` is where a redirect has sent the request."""
        idle = self._idle[proxy]
        transport = idle.pop() if idle else self._transports(proxy)
        body = bytearray()
        head: list[Reply] = []
        try:
            reply = await self._exchange(transport, url or self.url_of(request), request, headers, head, body)
        except BaseException as error:
            await transport.aclose()  # a failed handshake can leak the pool's only slot
            if isinstance(error, Exception) and not isinstance(error, BadReply):
                if request.resumable and body:
                    return Reply(head[0].status, head[0].headers, bytes(body))
                raise self._classed(error, proxy, bytes(body)) from None
            raise
        idle.append(transport)
        if reply.status == 407:
            raise RouteDown(tr("the proxy refused its login (HTTP 407)"))
        return reply

    async def _exchange(
        self,
        transport: httpx.AsyncBaseTransport,
        url: httpx.URL,
        request: Request,
        headers: Mapping[str, str],
        head: list[Reply],
        body: bytearray,
    ) -> Reply:
        """`head` and `body` keep what has come, should the exchange break."""
        settings = self._settings
        outgoing = httpx.Request(
            request.method,
            url,
            headers={"Accept": "*/*", "Accept-Encoding": "gzip", **headers},
            content=request.body,
            extensions={"timeout": {"connect": min(10, settings.timeout)}},
        )
        started = asyncio.get_running_loop().time()
        async with asyncio.timeout(min(settings.timeout, settings.deadline)) as limit:
            response = await transport.handle_async_request(outgoing)
            received = dict(response.headers.items())
            if "set-cookie" in received:
                received["set-cookie"] = "\n".join(response.headers.get_list("set-cookie"))
            head.append(Reply(response.status_code, received, b""))
            try:
                if int(response.headers.get("content-length", 0)) > self._max_bytes:
                    raise self._too_large()
                packed = response.headers.get("content-encoding", "").lower() in ("gzip", "deflate")
                inflater = zlib.decompressobj(zlib.MAX_WBITS | 32) if packed else None
                assert isinstance(response.stream, httpx.AsyncByteStream)
                async for chunk in response.stream:
                    body += inflater.decompress(chunk, self._max_bytes - len(body) + 1) if inflater else chunk
                    if len(body) > self._max_bytes:
                        raise self._too_large()
                    if len(body) > SLOWEST_BYTES_A_SECOND and not limit.expired():
                        allowed = settings.timeout + len(body) / SLOWEST_BYTES_A_SECOND
                        limit.reschedule(started + min(allowed, settings.deadline))
                if inflater and body and not inflater.eof:
                    raise Transient(tr("the compressed reply was cut off"), bytes(body))
            finally:
                await response.aclose()
        return Reply(response.status_code, received, bytes(body))

    def _too_large(self) -> TooLarge:
        return TooLarge(
            tr("the reply is larger than CERTPIPE_MAX_REPLY_MB ({size:g} MB)", size=self._max_bytes / 2**20)
        )

    def _classed(self, error: Exception, proxy: Proxy | None, partial: bytes) -> BadReply:
        """Library messages are not passed on: some quote a header's value."""
        if isinstance(error, TimeoutError | httpx.TimeoutException):
            if partial:
                return Transient(tr("the reply came too slowly, and timed out"), partial)
            return Hang(tr("timed out, with no answer from {host}; a block can look like this", host=self._origin.host))
        if isinstance(error, httpx.ProxyError):
            status = re.match(r"\d{3}", str(error))
            refusal = {"403": Blocked, "429": SlowDown}.get(status[0] if status else "", RouteDown)
            return refusal(
                tr("the proxy refused the tunnel ({error})", error=f"HTTP {status[0]}" if status else "SOCKS error")
            )
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return RouteDown(tr("the TLS certificate could not be verified"), Cause.TLS)
        if isinstance(error, httpx.ConnectError):
            if proxy:
                return RouteDown(tr("cannot connect through the proxy"))
            return Transient(tr("cannot connect to {address}", address=self._settings.base_url))
        return Transient(tr("the connection broke ({error})", error=type(error).__name__), partial)

    def _http_transport(self, proxy: Proxy | None) -> httpx.AsyncBaseTransport:
        via = None
        if proxy:
            login = (proxy.user, proxy.password) if proxy.user else None
            via = httpx.Proxy(proxy.address, auth=login, ssl_context=self._tls if proxy.scheme == "https" else None)
        limits = httpx.Limits(max_connections=1, keepalive_expiry=30)
        return httpx.AsyncHTTPTransport(verify=self._tls, trust_env=False, proxy=via, limits=limits)


@cache
def _tls_context(ca_file: Path | None) -> ssl.SSLContext:
    """Shared, since building one takes 40 ms."""
    context = httpx.create_ssl_context(trust_env=False)
    context.load_default_certs()
    if ca_file:
        try:
            data = ca_file.read_bytes()
            context.load_verify_locations(cadata=data.decode("ascii", "ignore") if b"-----BEGIN" in data else data)
        except (OSError, ValueError):
            raise SettingsError(
                tr("Cannot read certificates from {path}. Correct the CA_FILE setting.", path=ca_file)
            ) from None
    return context
