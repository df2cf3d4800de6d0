"""As much of ClickHouse's HTTP protocol as clickhouse-connect uses."""

import base64
import hmac
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from email import policy
from email.parser import BytesParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from certpipe.store.engine.embedded.engine import Attachment, Engine
from certpipe.store.engine.embedded.folder import USER
from certpipe.store.engine.limits import FIELD_BYTES, FIELDS

_TRANSPORT_KEYS = {
    "buffer_size",
    "client_protocol_version",
    "enable_http_compression",
    "http_headers_progress_interval_ms",
    "query_id",
    "quota_key",
    "send_progress_in_http_headers",
    "session_check",
    "session_id",
    "session_timeout",
    "wait_end_of_query",
}


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, engine: Engine, password: str) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.engine = engine
        self.password = password
        self._activity = threading.Condition()
        self._running = 0
        self._used_at = time.monotonic()
        self._draining = False

    def idle_for(self) -> float:
        return 0 if self._running else time.monotonic() - self._used_at

    def drain(self, seconds: float) -> bool:
        """Takes no more statements, and tells whether the running ones ended in time."""
        with self._activity:
            self._draining = True
            return self._activity.wait_for(lambda: not self._running, seconds)

    @contextmanager
    def statement(self) -> Iterator[None]:
        with self._activity:
            if self._draining:
                raise ConnectionAbortedError  # the client starts a new owner, and repeats the statement
            self._running += 1
        try:
            yield
        finally:
            with self._activity:
                self._running -= 1
                self._used_at = time.monotonic()
                self._activity.notify_all()


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: Any) -> None:
        """Queries can hold personal data, so they are not logged."""

    def do_GET(self) -> None:
        if self.path == "/ping":
            self._reply(200, b"Ok.\n")
        else:
            self.do_POST()

    def do_POST(self) -> None:
        if not self._trusted():
            self.close_connection = True
            self._reply(403, b"Code: 516. Authentication failed.\n", code="516")
            return
        try:
            body = self._whole_body()
            with self.server.statement():
                self._answer(body)
        except ConnectionError:
            self.close_connection = True

    def _trusted(self) -> bool:
        """A web page can reach loopback, directly or by rebinding a name to it; it then shows an Origin or its Host."""
        expected = b"Basic " + base64.b64encode(f"{USER}:{self.server.password}".encode())
        return (
            self.headers.get("Host", "").partition(":")[0] in ("127.0.0.1", "localhost")
            and "Origin" not in self.headers
            and hmac.compare_digest(self.headers.get("Authorization", "").encode(), expected)
        )

    def _whole_body(self) -> bytes:
        """Read before anything runs, so that an upload that was cut off adds no rows."""
        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            return self._exactly(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while True:
            line = self.rfile.readline()
            if not line.endswith(b"\n"):
                raise ConnectionAbortedError
            size = int(line, 16)
            chunks.append(self._exactly(size + 2)[:-2])
            if not size:
                return b"".join(chunks)

    def _exactly(self, size: int) -> bytes:
        data = self.rfile.read(size)
        if len(data) != size:
            raise ConnectionAbortedError
        return data

    def _answer(self, body: bytes) -> None:
        fields = dict(parse_qsl(urlsplit(self.path).query, keep_blank_values=True))
        if self.headers.get_content_type() == "multipart/form-data":
            fields |= _form_fields(self.headers["Content-Type"], body)
            body = b""
        names = [key.removesuffix("_structure") for key in fields if key.endswith("_structure")]
        attached = [
            Attachment(name, fields.pop(f"{name}_structure"), fields.pop(f"{name}_format"), fields.pop(name).encode())
            for name in names
            if name in fields
        ]
        if len(fields) > FIELDS or any(len(value.encode()) > FIELD_BYTES for value in fields.values()):
            self._reply(500, b"Code: 1000. HTML Form Exception: Field value too long, or too many fields", code="1000")
            return
        if query := fields.pop("query", ""):
            body = query.encode() + b"\n" + body
        database = fields.pop("database", "")
        parameters = {key[6:]: value for key, value in fields.items() if key.startswith("param_")}
        settings = {k: v for k, v in fields.items() if not k.startswith("param_") and k not in _TRANSPORT_KEYS}
        try:
            output, blocks = self.server.engine.run(body, database, settings, parameters, attached)
            first, second = next(blocks, b""), next(blocks, None)
        except Exception as error:
            code = re.search(r"Code: (\d+)", str(error))
            self._reply(500, str(error).encode(errors="replace"), code=code[1] if code else "1")
            return
        if second is None:
            self._reply(200, first, output=output)
        else:
            self._stream(first + second, blocks, output)

    def _reply(self, status: int, body: bytes, *, output: str = "", code: str = "") -> None:
        self.send_response(status)
        if code:
            self.send_header("X-ClickHouse-Exception-Code", code)
        if output and body:
            self.send_header("X-ClickHouse-Format", output)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def _stream(self, start: bytes, blocks: Iterator[bytes], output: str) -> None:
        self.send_response(200)
        self.send_header("X-ClickHouse-Format", output)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        try:
            self._chunk(start)
            for block in blocks:
                self._chunk(block)
        except RuntimeError as error:
            # With no closing chunk, the client cannot take a part of the result for the whole.
            print(f"A result broke off: {str(error)[:200]}", flush=True)
            raise ConnectionAbortedError from error
        self.wfile.write(b"0\r\n\r\n")

    def _chunk(self, data: bytes) -> None:
        if data:
            self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))


def _form_fields(content_type: str, body: bytes) -> dict[str, str]:
    """The client sends long parameters as a form."""
    form = BytesParser(policy=policy.HTTP).parsebytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body)
    return {
        str(part.get_param("name", header="content-disposition")): payload.decode()
        for part in form.iter_parts()
        if isinstance(payload := part.get_payload(decode=True), bytes)
    }
