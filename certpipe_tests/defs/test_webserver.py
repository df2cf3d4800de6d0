"""Dagster's real web application behind the guard."""

import socket
import threading
from contextlib import ExitStack

import dagster as dg
import httpx
import pytest
import uvicorn
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster_webserver.app import create_app_from_workspace_process_context

from certpipe.defs.webserver import DagsterGuard
from certpipe.guard import Access
from certpipe.settings import PREFIX, Settings
from certpipe_tests.support.running import websocket_status

LOGIN = ("Анна", "пароль:1")
QUERY = {"query": "{ version }"}


@pytest.fixture(scope="module")
def dagster_app():
    with (
        dg.instance_for_test({"telemetry": {"enabled": False}}) as instance,
        WorkspaceProcessContext(instance, None) as context,
    ):
        yield create_app_from_workspace_process_context(context)


@pytest.fixture
def start_ui(dagster_app):
    with ExitStack() as stack:

        def start(*names, **values):
            settings = Settings.of({PREFIX + name.upper(): value for name, value in values.items()})
            guarded = DagsterGuard(dagster_app, Access.of(settings, "127.0.0.1", names))
            server = uvicorn.Server(uvicorn.Config(guarded, log_level="warning"))
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            thread = threading.Thread(target=server.run, args=[[listener]])
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return address

        yield start


def statuses(url, auth=None, **headers):
    """Of a GraphQL request, and of a websocket."""
    reply = httpx.post(f"{url}/graphql", json=QUERY, auth=auth, headers=headers, timeout=120)
    return reply.status_code, websocket_status(url, auth, headers)


def test_without_a_password_only_loopback_names_are_answered(start_ui):
    ui = start_ui(dagster_url="https://dagster.example")
    assert statuses(ui) == statuses(ui, Host="localhost:1", Origin="http://localhost:1") == (200, 101)
    for host in ("other.example", "192.0.2.1", "dagster.example"):
        assert statuses(ui, Host=host, Origin=f"http://{host}") == (400, 400)


def test_with_a_password_the_allowed_names_are_answered(start_ui):
    ui = start_ui("ours.example", panel_password=LOGIN[1], dagster_url="https://Dagster.example:8443/")
    for host in ("ours.example", "dagster.example:8443", "192.0.2.1:3000"):
        assert statuses(ui, LOGIN, Host=host, Origin=f"https://{host}") == (200, 101)
    assert statuses(ui, LOGIN, Host="other.example") == (400, 400)


@pytest.mark.parametrize("password", ["", LOGIN[1]], ids=["open", "password"])
def test_another_site_s_page_can_send_nothing(start_ui, password):
    ui = start_ui(panel_password=password)
    for origin in ("http://other.example", "http://127.0.0.1:1", "null"):
        assert statuses(ui, LOGIN, Origin=origin) == (403, 403)
    for path in ("/graphql", "/graphql%0A"):
        as_an_image = httpx.get(ui + path, params=QUERY, auth=LOGIN)
        assert '{"data"' not in as_an_image.text
    assert httpx.get(ui, auth=LOGIN).headers["x-frame-options"] == "SAMEORIGIN"


def test_the_password_guards_every_path_and_the_panel_s_token_opens_none(start_ui):
    ui = start_ui(panel_password=LOGIN[1], api_token="simulated-token")
    assert statuses(ui) == statuses(ui, ("Анна", "пароль")) == (401, 401)
    assert statuses(ui, Authorization="Bearer simulated-token") == (401, 401)
    for path in ("/", "/server_info", "/download_debug/1", "/healthz", "/metrics", "/api/v1/changes"):
        assert httpx.get(ui + path, headers={"Authorization": "Bearer simulated-token"}).status_code == 401
    page = httpx.get(ui, auth=LOGIN)
    assert (page.status_code, "script-src 'nonce-" in page.headers["content-security-policy"]) == (200, True)


def test_a_login_earns_a_cookie_that_opens_only_our_own_page_s_websocket(start_ui):
    ui = start_ui(panel_password=LOGIN[1])
    for refused in ({}, {"auth": ("Анна", "пароль")}, {"headers": {"Host": "other.example"}}):
        assert "set-cookie" not in httpx.get(ui, **refused).headers
    cookie = httpx.get(ui, auth=LOGIN).headers["set-cookie"].partition(";")[0]
    assert statuses(ui, Cookie=cookie, Origin=ui) == (401, 101)
    assert statuses(ui, Cookie=cookie, Origin="http://127.0.0.1:1") == (403, 403)
    assert statuses(ui, Cookie=cookie[:-1]) == (401, 401)
