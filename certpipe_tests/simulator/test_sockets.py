import socket

import httpx
import pytest

from certpipe.simulator import Cut, Drop, Fsa, Hang, Proxy, Trickle, serve, serve_proxy, serve_socks
from certpipe.simulator.upstream import loopback_address
from certpipe_tests.support.tls import certified

AUTHORITY, TRUST = certified()
LOGIN = {"username": "anonymous", "password": "simulated-password"}


def client(proxy_url=None, timeout=5):
    secure = proxy_url and proxy_url.startswith("https")
    proxy = httpx.Proxy(proxy_url, ssl_context=TRUST if secure else None) if proxy_url else None
    return httpx.Client(proxy=proxy, verify=TRUST, trust_env=False, timeout=timeout)


@pytest.mark.parametrize("site_tls", [None, AUTHORITY], ids=["http", "https"])
@pytest.mark.parametrize(("door", "proxy_tls"), [(serve_proxy, None), (serve_proxy, AUTHORITY), (serve_socks, None)])
def test_the_registry_learns_the_route_and_a_ban_reaches_open_connections(site_tls, door, proxy_tls):
    fsa, proxy = Fsa(), Proxy("first", user="user", password="p@ss:word", tls=proxy_tls)
    with serve(fsa, tls=site_tls) as site, door(proxy) as route, client(route.url) as http:
        statuses = []
        for proxy.mode in ("ok", "ok", "banned", "throttled", "ok"):
            statuses.append(http.post(f"{site.url}/login", json=LOGIN).status_code)
    assert statuses == [200, 200, 403, 429, 200]
    assert [entry.via for entry in fsa.log] == ["first"] * 3
    assert proxy.requests == 5


def test_wrong_credentials_are_refused():
    fsa, proxy = Fsa(), Proxy("first", user="user", password="right")
    with serve(fsa) as site, serve_proxy(proxy) as plain, serve_socks(proxy) as socks:
        with client(plain.url.replace("right", "wrong")) as http:
            assert http.get(site.url).status_code == 407
        with client(socks.url.replace("right", "wrong")) as http, pytest.raises(httpx.ProxyError):
            http.get(site.url)
    assert fsa.log == []


@pytest.mark.parametrize(("mode", "error"), [("dead", httpx.RemoteProtocolError), ("hang", httpx.ReadTimeout)])
def test_a_broken_proxy_gives_no_reply(mode, error):
    with (
        serve(Fsa()) as site,
        serve_proxy(Proxy("first", mode=mode)) as route,
        client(route.url, timeout=0.2) as http,
        pytest.raises(error),
    ):
        http.get(site.url)


@pytest.mark.parametrize(
    ("fault", "error"), [(Cut, httpx.RemoteProtocolError), (Drop, httpx.RemoteProtocolError), (Hang, httpx.ReadTimeout)]
)
def test_broken_deliveries_pass_through_a_proxy(fault, error):
    fsa = Fsa()
    fsa.faults.append(fault(times=1))
    with serve(fsa) as site, serve_proxy(Proxy("first")) as route, client(route.url) as http:
        with pytest.raises(error):
            http.get(site.url, timeout=0.3)
        assert http.get(site.url).status_code == 200


def test_a_trickle_sends_the_body_in_crumbs():
    fsa = Fsa()
    fsa.faults.append(Trickle())
    with serve(fsa) as site, client() as http, http.stream("GET", site.url) as response:
        assert len(next(response.iter_raw())) < 20 < int(response.headers["content-length"])


def test_stopping_closes_idle_connections():
    with serve(Fsa()) as site:
        connection = socket.create_connection(("127.0.0.1", site.port), timeout=5)
        connection.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert connection.recv(65536).startswith(b"HTTP/1.1 200")
    with connection:
        assert connection.recv(1) == b""


def test_only_loopback_is_a_target():
    hosts = ["localhost", "127.0.0.1", "::1", "registry.invalid", "192.0.2.1", ""]
    assert [loopback_address(host) for host in hosts] == ["127.0.0.1", "127.0.0.1", "::1", None, None, None]
