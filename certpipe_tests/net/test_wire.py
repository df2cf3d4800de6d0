"""Real sockets: TLS, each kind of proxy, and the limits on a reply."""

import asyncio
import gzip
import shutil
import socket
import struct
import subprocess
from dataclasses import dataclass

import pytest
from tenacity import retry, stop_after_delay, wait_fixed

from certpipe.model.fetch import Request, Transient
from certpipe.model.source import SourceSettings
from certpipe.net.wire import Wire
from certpipe.simulator import Drop, Fault, Fsa, Proxy, Response, Trickle, serve_proxy, serve_socks
from certpipe_tests.support.harness import DAY
from certpipe_tests.support.tls import certified


@pytest.fixture
def authority(app, tmp_path):
    """An HTTPS registry, whose certificate only the extra CA file vouches for."""
    authority, _ = certified(tmp_path / "ca.pem")
    app.configure("ru", ca_file=tmp_path / "ca.pem")
    app.registry = app.serve(Fsa(now=app.clock), tls=authority)
    app.registry.add_day("certificate", DAY, 25)
    return authority


@pytest.mark.parametrize("kind", ["http", "https", "socks5"])
def test_an_https_registry_is_collected_through_each_kind_of_proxy(app, authority, kind):
    proxy = Proxy("only", user="me", password="p@ss:1", tls=authority if kind == "https" else None)
    app.write_proxies([app.enter_context((serve_socks if kind == "socks5" else serve_proxy)(proxy)).url])
    assert app.collect(kind="certificate").verdict == "complete"
    assert {entry.via for entry in app.registry.log} == {"only"}


def test_tls_is_verified(app, authority):
    app.configure("ru", ca_file="")
    report = app.collect(kind="certificate")
    assert (report.cause, app.registry.log) == ("TLS failed", [])
    assert "CERTPIPE_RU__CA_FILE" in report.reason


@pytest.mark.skipif(not shutil.which("tinyproxy"), reason="tinyproxy is not installed (Debian: tinyproxy-bin)")
def test_an_https_registry_is_collected_through_a_real_tinyproxy(app, authority, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (tmp_path / "tinyproxy.conf").write_text(f"Listen 127.0.0.1\nPort {port}\nBasicAuth me hunter2\nMaxClients 50\n")
    server = subprocess.Popen(["tinyproxy", "-d", "-c", tmp_path / "tinyproxy.conf"], stdout=subprocess.DEVNULL)
    app.callback(server.wait)
    app.callback(server.kill)
    retry(stop=stop_after_delay(30), wait=wait_fixed(0.05))(socket.create_connection)(("127.0.0.1", port)).close()
    app.write_proxies([f"127.0.0.1:{port}:me:wrong"])
    assert (app.collect(kind="certificate").cause, app.registry.log) == ("unreachable", [])
    app.write_proxies([f"127.0.0.1:{port}:me:hunter2"])
    assert app.collect(kind="certificate").verdict == "complete"
    app.assert_store_equals(app.registry)


@dataclass
class Gzipped(Fault):
    padding: int = 0

    def reply(self, answer):
        healthy = answer()
        return Response(
            200, healthy.headers | {"content-encoding": "gzip"}, gzip.compress(healthy.body + b" " * self.padding)
        )


def test_the_size_cap_counts_decompressed_bytes(app, fsa):
    fsa.add_day("certificate", DAY, 3)
    app.configure(max_reply_mb=1)
    oversized = Gzipped(5 << 20, what="listing")
    fsa.faults.append(oversized)
    report = app.collect(kind="certificate")
    assert (report.verdict, oversized.struck) == ("unverified", 1)
    assert "CERTPIPE_MAX_REPLY_MB (1 MB)" in report.reason
    fsa.faults[:] = [Gzipped()]
    assert app.collect(kind="certificate").verdict == "complete"


@dataclass
class LongHeader(Fault):
    def reply(self, answer):
        healthy = answer()
        return Response(healthy.status, healthy.headers | {"content-security-policy": "x" * 20_000}, healthy.body)


def test_a_long_header_fails_no_reply(app, fsa):
    fsa.add_day("certificate", DAY, 3)
    fsa.faults.append(LongHeader())
    assert app.collect(kind="certificate").verdict == "complete"


def test_a_dropped_request_is_sent_again_only_as_a_counted_attempt(app, fsa):
    dropped, *_ = fsa.add_day("certificate", DAY, 3)
    fault = Drop(ids=[dropped])
    fsa.faults.append(fault)
    report = app.collect(kind="certificate")
    assert (report.verdict, fault.struck, report.requests) == ("short", 3, len(fsa.log))
    assert "the connection broke" in report.reason


@pytest.mark.parametrize(("mode", "cause"), [("banned", "geo-block"), ("throttled", "throttled")])
def test_a_refused_tunnel_is_classed_by_its_status(app, authority, mode, cause):
    app.write_proxies([app.enter_context(serve_proxy(Proxy("only", mode=mode))).url])
    assert (app.collect(kind="certificate").cause, app.registry.log) == (cause, [])


def test_a_trickling_reply_meets_the_deadline(app, fsa):
    slow, *_ = fsa.add_day("certificate", DAY, 3)
    app.configure(attempts=1)
    app.configure("ru", timeout=2)
    fsa.faults.append(Trickle(ids=[slow]))
    report = app.collect(kind="certificate")
    assert (report.verdict, report.missing_count) == ("short", 1)
    assert "timed out" in report.reason


async def reply_to(answer, *, reset=False):
    """What the wire makes of these bytes from a server."""

    async def serve(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(answer)
        if reset:
            writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1") as server:
        wire = Wire(SourceSettings(base_url=f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"), 1000)
        try:
            return await wire.send(None, Request(label="page", path="/"), {})
        finally:
            await wire.close()


@pytest.mark.parametrize(
    "answer",
    [
        b"HTTP/1.0 200 OK\r\n\r\nok",
        "HTTP/1.1 200 Готово\r\nContent-Length: 2\r\n\r\nok".encode("cp1251"),
        b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nContent-Length: 2\r\n\r\nok",
        b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nokjunk",
    ],
    ids=["no length", "Cyrillic reason", "two lengths", "a length and chunks", "bytes after the end"],
)
def test_a_sloppy_servers_reply_is_read(answer):
    reply = asyncio.run(reply_to(answer))
    assert (reply.status, reply.body) == (200, b"ok")


def test_a_body_with_no_length_that_ends_in_a_reset_is_not_whole():
    with pytest.raises(Transient):
        asyncio.run(reply_to(b"HTTP/1.0 200 OK\r\n\r\n<table><tr>", reset=True))
