from dataclasses import replace
from urllib.parse import urlencode

import pytest

from certpipe.simulator import Fsa, Response, serve
from certpipe_tests.support.harness import DAY
from certpipe_tests.support.tls import certified


class Moved(Fsa):
    """Answers under /new. `to` gives the address to which any other request is sent, or None to answer it."""

    status, to = 301, None

    def handle(self, request):
        if request.path.startswith("/new/"):
            return super().handle(replace(request, path=request.path.removeprefix("/new")))
        target = self.to(request.path + (f"?{urlencode(request.query)}" if request.query else ""))
        return Response(self.status, {"location": target}) if target else super().handle(request)


@pytest.fixture
def moved(app):
    registry = app.serve(Moved(now=app.clock))
    registry.ids = registry.add_day("certificate", DAY, 5)
    return registry


@pytest.fixture
def tls(app, tmp_path):
    authority, _ = certified(tmp_path / "ca.pem")
    app.configure("ru", ca_file=tmp_path / "ca.pem")
    return authority


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_move_within_the_host_is_followed_with_the_method_and_the_body(app, moved, status):
    moved.status, moved.to = status, lambda path: f"/new{path}"
    report = app.collect(kind="certificate")
    assert (report.verdict, report.requests) == ("complete", 2 * len(moved.log))
    app.assert_store_equals(moved)


def test_a_move_up_to_https_is_followed(app, moved, tls):
    secure = app.enter_context(serve(moved, tls=tls)).url
    moved.to = lambda path: f"{secure}/new{path}"
    assert app.collect(kind="certificate").verdict == "complete"


@pytest.mark.parametrize("where", ["another host", "another port", "plain HTTP"])
def test_nothing_is_sent_anywhere_else_and_the_address_is_named(app, moved, tls, where):
    other = Fsa()
    address = app.enter_context(serve(other)).url
    if where == "another host":
        address = app.values["CERTPIPE_RU__BASE_URL"].replace("127.0.0.1", "localhost")
    elif where == "plain HTTP":
        app.serve(moved, tls=tls)
    moved.to = lambda path: f"{address}/new{path}?ticket=made-up"
    report = app.collect(kind="certificate")
    assert (report.verdict, report.cause, other.log, moved.log) == ("unverified", "URL changed", [], [])
    assert address in report.reason
    assert "made-up" not in report.reason


@pytest.mark.parametrize("target", ["/new/no-such-page", "", "http://[broken"])
def test_a_card_that_is_sent_to_an_error_page_or_in_a_circle_is_not_taken_for_absent(app, moved, target):
    moved.to = lambda path: (target or path) if path.endswith(f"/{moved.ids[0]}") else None
    report = app.collect(kind="certificate")
    assert (report.verdict, report.absent_count, report.missing_count) == ("short", 0, 1)
