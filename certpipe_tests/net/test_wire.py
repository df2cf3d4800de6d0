"""Real sockets: TLS, each kind of proxy, and the limits on a reply."""

import gzip
import shutil
import socket
import subprocess
from dataclasses import dataclass

import pytest
import trustme
from tenacity import retry, stop_after_delay, wait_fixed

from certpipe.simulator import Drop, Fault, Fsa, Proxy, Response, Trickle, serve_proxy, serve_socks
from certpipe_tests.support.harness import DAY


@pytest.fixture
def authority(app, tmp_path):
    """An HTTPS registry, whose certificate only the extra CA file vouches for."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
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
