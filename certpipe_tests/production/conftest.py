"""Real servers on free loopback ports."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote

import orjson
import pytest
from aiosmtpd.controller import Controller

from certpipe_tests.support.running import eventually

PASSWORD = "made-up@pass/50%word"


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def _server(command, is_ready, **options):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options) as process:
        try:
            eventually(lambda: is_ready() or process.poll() is not None, command[0])
            assert process.poll() is None, f"{command[0]} did not start"
            yield
        finally:
            process.send_signal(signal.SIGINT)


@pytest.fixture
def postgres_url():
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if programs is None:
        pytest.skip("PostgreSQL is not installed in /usr/lib/postgresql")
    # Not in pytest's folder, which the postgres user may not enter.
    with tempfile.TemporaryDirectory() as folder:
        options, port = {"cwd": folder}, str(_free_port())
        Path(folder, "password").write_text(PASSWORD)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            shutil.chown(folder, "postgres")
            options["user"] = "postgres"
        login = ["-U", "certpipe", "--pwfile", "password", "-A", "scram-sha-256"]
        create = [programs / "initdb", "data", "-E", "UTF8", "--no-locale", "--no-sync", *login]
        subprocess.run(create, check=True, capture_output=True, **options)
        place = ["-h", "127.0.0.1", "-p", port]
        with _server(
            [programs / "postgres", "-D", "data", "-F", "-k", folder, *place],
            lambda: subprocess.run([programs / "pg_isready", "-q", *place]).returncode == 0,
            **options,
        ):
            yield f"postgresql://certpipe:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/postgres"


@pytest.fixture
def broker_url(tmp_path):
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not installed")
    port = _free_port()

    def listens():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--requirepass", PASSWORD]
    with _server(command, listens, cwd=tmp_path):
        yield f"redis://:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/0"


@pytest.fixture
def inbox():
    """A webhook and an SMTP server, with what each has received."""
    posts, mails = [], []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append(orjson.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(200)
            self.end_headers()

    class Mailbox:
        async def handle_DATA(self, server, session, envelope):
            mails.append(message_from_bytes(envelope.content, policy=policy.default))
            return "250 OK"

    smtp = Controller(Mailbox(), hostname="127.0.0.1", port=_free_port(), server_hostname="localhost", ready_timeout=60)
    smtp.start()
    with HTTPServer(("127.0.0.1", 0), Hook) as hook:
        threading.Thread(target=hook.serve_forever, daemon=True).start()
        urls = (
            f"json://127.0.0.1:{hook.server_port}/alerts "
            f"mailto://127.0.0.1:{smtp.port}?from=certpipe@example.com&to=operator@example.com"
        )
        yield SimpleNamespace(urls=urls, posts=posts, mails=mails)
        hook.shutdown()
    smtp.stop()
