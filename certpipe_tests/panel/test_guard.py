import re
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import httpx
import pytest

from certpipe.panel import limits
from certpipe.store.control import switches

SWITCH = "/sources/ru/switch"


def token(panel, **options):
    return re.search(r'name="csrf_token" value="(.*?)"', panel.get("/check", **options).text)[1]


def test_a_change_needs_a_post_with_the_token_from_our_own_page(app, panel):
    form = {"state": "on", "csrf_token": token(panel)}
    refused = [
        panel.get(SWITCH, params=form),
        panel.post(SWITCH, data={"state": "on"}),
        panel.post(SWITCH, data=form | {"csrf_token": "чужой"}),
        panel.post(SWITCH, data=form, headers={"Origin": "http://other.example"}),
        panel.post(SWITCH, data=form, headers={"Origin": "null"}),
        panel.post(SWITCH, data=form, headers={"Host": "other.example"}),
        panel.post(SWITCH, data=form | {"since": "2030-01-01"}),
    ]
    assert [reply.status_code for reply in refused] == [404, 403, 403, 403, 403, 400, 400]
    assert app.sql("SELECT * FROM operator_changes") == []
    done = panel.post(SWITCH, data=form | {"since": "01.10.2026", "from_page": "//other.example/x"})
    assert (done.status_code, done.headers["location"]) == (303, "/")
    assert str(switches.sources(app.database)["ru"].since) == "2026-10-01"


def test_without_a_password_only_loopback_names_are_answered(panel):
    hosts = ("localhost:1", "[::1]:1", "127.0.0.1.other.example", "192.0.2.1", "[")
    assert [panel.get("/check", headers={"Host": host}).status_code for host in hosts] == [200, 200, 400, 400, 400]
    assert "default-src 'none'" in panel.get("/check").headers["content-security-policy"]


def test_a_password_guards_every_page_and_the_name_is_recorded(app, start_panel):
    app.configure(panel_password="пароль:1")
    panel, anna = start_panel("panel.example"), ("Анна", "пароль:1")
    assert {panel.get(path).status_code for path in ("/", "/documents/export", "/static/panel.css")} == {401}
    assert panel.get("/", auth=("Анна", "пароль")).status_code == 401
    assert panel.get("/", headers={"Authorization": "Basic a"}).status_code == 401
    hosts = ("panel.example", "192.0.2.1:8700", "other.example")
    assert [panel.get("/check", auth=anna, headers={"Host": host}).status_code for host in hosts] == [200, 200, 400]
    panel.post(SWITCH, data={"state": "on", "csrf_token": token(panel, auth=anna)}, auth=anna)
    assert app.one("SELECT who FROM operator_changes") == {"who": "Анна (panel)"}


def test_the_name_in_the_panel_s_address_is_answered_only_with_a_password_and_opens_no_api(app, start_panel):
    app.configure(panel_url="https://panel.example/")
    request = {"headers": {"Host": "panel.example"}, "auth": ("me", "simulated")}
    assert start_panel().get("/check", **request).status_code == 400
    app.configure(panel_password="simulated")
    panel = start_panel()
    assert [panel.get(path, **request).status_code for path in ("/check", "/api/v1/changes")] == [200, 403]


def test_a_list_that_is_too_large_or_unreadable_is_refused_with_the_cause(panel, monkeypatch):
    form = {"csrf_token": token(panel)}
    assert "Choose a file" in panel.post("/check", data=form).text
    assert "a.pdf is a PDF" in panel.post("/check", data=form, files={"file": ("a.pdf", b"%PDF-1.7")}).text
    monkeypatch.setattr(limits, "LARGEST_FORM", 1000)
    reply = panel.post("/check", data=form, files={"file": ("a.csv", b"1" * 1000)})
    assert (reply.status_code, "the limit is 50 MB" in reply.text) == (413, True)


@pytest.mark.parametrize("path", ["/api/v1/check", "/check"])
def test_a_client_that_sends_all_of_a_large_request_before_it_reads_gets_its_413(panel, path):
    with pytest.raises(HTTPError) as refused:
        urlopen(Request(str(panel.base_url.join(path)), b" " * (limits.LARGEST_FORM + 1)), timeout=60)
    assert (refused.value.code, b"too large" in refused.value.read()) == (413, True)


@pytest.mark.slow
def test_the_command_serves_on_loopback_and_nowhere_else_without_a_password(app):
    refused = app.run("panel", "--host", "0.0.0.0")
    assert (refused.returncode, "Set CERTPIPE_PANEL_PASSWORD" in refused.stderr) == (1, True)
    address = app.start("panel", "--port", 0).stdout.readline().split()[-1]
    assert address.startswith("http://127.0.0.1:")
    assert "Overview" in httpx.get(address, timeout=120).text
