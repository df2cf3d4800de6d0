"""One connection over one route. aiohttp carries it where it can, since httpcore costs more CPU."""

import ssl

import aiohttp
import httpx
from httpx_aiohttp import AiohttpTransport

from certpipe.net.proxy_list import Proxy

_KEEP_ALIVE = 30  # seconds
_LONGEST_HEADER = 1 << 16  # a cookie or a security policy can outgrow aiohttp's 8 KB


def open_transport(proxy: Proxy | None, tls: ssl.SSLContext) -> httpx.AsyncBaseTransport:
    via = httpx.Proxy(proxy.address, auth=(proxy.user, proxy.password) if proxy.user else None) if proxy else None
    if proxy and proxy.scheme.startswith("socks"):
        limits = httpx.Limits(max_connections=1, keepalive_expiry=_KEEP_ALIVE)
        return httpx.AsyncHTTPTransport(verify=tls, trust_env=False, proxy=via, limits=limits)
    session = aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(ssl=tls, keepalive_timeout=_KEEP_ALIVE),
        cookie_jar=aiohttp.DummyCookieJar(),
        middlewares=[_only_once],
        max_line_size=_LONGEST_HEADER,
        max_field_size=_LONGEST_HEADER,
    )
    return AiohttpTransport(verify=tls, trust_env=False, proxy=via, client=session)


async def _only_once(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """When a connection drops, aiohttp would send the request again by itself, uncounted and past the throttle."""
    try:
        return await send(request)
    except (aiohttp.ClientConnectorError, TimeoutError):
        raise
    except aiohttp.ClientConnectionError as error:
        raise httpx.ReadError("dropped") from error
