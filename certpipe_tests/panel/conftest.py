import shutil
import socket
import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest
import uvicorn
from playwright.sync_api import sync_playwright

from certpipe.guard import Access
from certpipe.panel import build_app

QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
]


@contextmanager
def serving(app, *names):
    """Serves the panel on loopback with the harness's settings and clock, and gives a client for it."""
    with ExitStack() as stack:
        served = build_app(app.settings, Access.of(app.settings, "127.0.0.1", names), app.clock)
        server = uvicorn.Server(uvicorn.Config(served, log_level="warning", ws="none"))
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        yield stack.enter_context(httpx.Client(base_url=address, timeout=120))


@pytest.fixture
def start_panel(app):
    with ExitStack() as stack:
        yield lambda *names: stack.enter_context(serving(app, *names))


@pytest.fixture
def panel(start_panel):
    return start_panel()


@pytest.fixture
def browse(panel):
    with browsing(panel) as open_page:
        yield open_page


@contextmanager
def browsing(panel):
    """Opens a path in Chromium. Entered late, since Playwright's event loop keeps the collector's from starting."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on PATH")
    trouble = []
    with ExitStack() as stack:

        def open_page(path):
            browser = stack.enter_context(sync_playwright()).chromium.launch(executable_path=chromium, args=QUIET)
            stack.callback(browser.close)
            page = browser.new_page(base_url=str(panel.base_url), viewport={"width": 1400, "height": 900})
            page.set_default_timeout(90_000)
            page.on("dialog", lambda dialog: trouble.append(dialog.message) or dialog.dismiss())
            page.on("request", lambda sent: sent.url.startswith(str(panel.base_url)) or trouble.append(sent.url))
            page.on("console", lambda line: "Content Security Policy" in line.text and trouble.append(line.text))
            page.goto(path)
            return page

        yield open_page
    assert trouble == []
