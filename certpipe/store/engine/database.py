"""The connection to ClickHouse, embedded or a server. Values reach SQL only as `{name:Type}` parameters."""

import logging
import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, ClassVar, TypeVar
from urllib.parse import unquote, urlsplit

import clickhouse_connect
import orjson
from clickhouse_connect.driver import Client, httputil
from clickhouse_connect.driver.exceptions import ClickHouseError, OperationalError, ProgrammingError, StreamFailureError
from clickhouse_connect.driver.external import ExternalData
from urllib3.exceptions import HTTPError

from certpipe.language import tr
from certpipe.model.errors import DISK_FULL, SettingsError, StoreError
from certpipe.settings import Settings
from certpipe.store.engine import limits
from certpipe.store.engine.embedded import launcher
from certpipe.store.engine.embedded.folder import USER

T = TypeVar("T")

IDS_PER_QUERY = 2000

logging.getLogger("clickhouse_connect").setLevel(logging.CRITICAL)  # its errors are raised, and reported once
logging.getLogger("urllib3.connectionpool").setLevel(logging.ERROR)


class BrokenOff(StoreError):
    """A result ended before its end."""


class NotPermitted(StoreError):
    """The server's user lacks a right."""


class Database:
    """Safe to share between threads. Every statement must be safe to repeat: one is resent if the link breaks."""

    written_to: ClassVar[set[str]] = set()  # the tables, by any connection of this process

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._lock = threading.Lock()
        self._client: Client | None = None
        self._server = _server_address(settings.clickhouse_url.get_secret_value()) if settings.clickhouse_url else None
        self.name: str = self._server.pop("database") if self._server else "certpipe"

    @property
    def read_only(self) -> bool:
        """Whether the server lets this user only read."""
        return self._run(_is_read_only)

    def now(self) -> datetime:
        """The store's clock, against which each claim's time is checked."""
        moment: datetime = self.value("SELECT now64(6, 'UTC')")
        return moment

    def rows(self, sql: str, /, **parameters: Any) -> Sequence[Any]:
        return self._run(lambda client: client.query(*_bound(sql, parameters)).result_rows)

    def dicts(self, sql: str, /, **parameters: Any) -> list[dict[str, Any]]:
        return self._run(lambda client: list(client.query(*_bound(sql, parameters)).named_results()))

    def search(self, sql: str, terms: Iterable[str], make: Callable[[Any], T], /, **parameters: Any) -> list[T]:
        """What `make` makes of each row of a query that reads the table `terms (term)`, while the next ones come.

        A server logs each query with its parameters filled in. These go beside the query, in any number, and reach
        no log.
        """
        data = orjson.dumps([list(terms)])
        table = ExternalData(file_name="terms", data=data, fmt="JSONCompactColumns", structure=["term String"])

        def read(client: Client) -> list[T]:
            with client.query_column_block_stream(*_bound(sql, parameters), external_data=table) as blocks:
                return [made for block in blocks for made in map(make, zip(*block, strict=True))]

        return self._run(read)

    def value(self, sql: str, /, **parameters: Any) -> Any:
        """The first cell, or None if there is no row."""
        rows = self.rows(sql, **parameters)
        return rows[0][0] if rows else None

    def execute(self, sql: str, /, **parameters: Any) -> None:
        self._run(lambda client: client.raw_query(*_bound(sql, parameters)))

    def create(self) -> None:
        self._run(lambda client: client.command(f"CREATE DATABASE IF NOT EXISTS {self.name}", use_database=False))

    def insert(self, table: str, rows: Iterable[Mapping[str, Any]]) -> None:
        self.insert_block(table, b"\n".join(map(orjson.dumps, rows)), "JSONEachRow")

    def insert_block(self, table: str, block: bytes, data_format: str, columns: Sequence[str] | None = None) -> None:
        """Returns once the rows are on disk."""
        # Without these, a NULL or a misnamed column would silently become an empty value.
        strict = {"async_insert": 0, "input_format_null_as_default": 0, "input_format_skip_unknown_fields": 0}
        if block and self.read_only:
            raise NotPermitted(tr("The user in CERTPIPE_CLICKHOUSE_URL may only read, and this command writes."))
        if block:
            self.written_to.add(table)
            self._run(lambda client: client.raw_insert(table, columns, block, strict, data_format))

    def stream(self, sql: str, data_format: str, /, *, trusted: bool = False, **parameters: Any) -> Iterator[bytes]:
        """A result in any ClickHouse format. Only our own `trusted` SQL may change settings or reach files."""
        settings = {} if trusted or self.read_only else {"readonly": 1}  # such a user may not change `readonly`
        reply: Any = self._run(lambda client: client.raw_stream(*_bound(sql, parameters), settings, data_format))
        try:
            while chunk := reply.read(1 << 18):
                yield chunk
        except HTTPError:
            raise BrokenOff(
                tr("The store broke off the result, so what was written is incomplete. Try again.")
            ) from None
        finally:
            reply.close()

    def _run(self, action: Callable[[Client], T]) -> T:
        attempts = 3
        while True:
            try:
                return action(self._connected())
            except (ClickHouseError, StreamFailureError, HTTPError) as error:
                attempts -= 1
                if "Code: " in str(error) or "code: " in str(error):
                    raise self._refusal(str(error)) from None
                if isinstance(error, ProgrammingError):  # the driver's own refusal, with nothing sent
                    raise self._refusal(str(error)) from None
                if not attempts or not isinstance(error, OperationalError | StreamFailureError | HTTPError):
                    raise StoreError(self._unreachable()) from None
                self._client = None  # a dead owner is started again
                time.sleep(0.2)

    def _connected(self) -> Client:
        with self._lock:
            if self._client is None:
                address = self._server
                if address is None:
                    owner = launcher.ensure_running(self.settings)
                    address = {"host": "127.0.0.1", "port": owner.port, "username": USER, "password": owner.password}
                client = clickhouse_connect.get_client(
                    **address,
                    compress=False,
                    autogenerate_session_id=False,
                    tz_mode="aware",
                    connect_timeout=5,
                    send_receive_timeout=900,
                    query_retries=0,
                    pool_mgr=httputil.get_pool_manager(maxsize=16),  # of our own, which ignores HTTP_PROXY
                )
                for name, value in limits.settings_for(client.server_version or "").items():
                    if name in client.server_settings and not client.server_settings[name].readonly:
                        client.set_client_setting(name, value)
                client.database = self.name  # set afterwards, since it may not exist yet
                self._client = client
            return self._client

    def _unreachable(self) -> str:
        if self._server:
            return tr(
                "Cannot reach ClickHouse at {host}:{port}. Start it, or correct CERTPIPE_CLICKHOUSE_URL; unset, the "
                "embedded store is used.",
                host=self._server["host"],
                port=str(self._server["port"]),
            )
        return tr(
            "The embedded store stopped answering. See {log}, and try again.",
            log=self.settings.home / "logs" / "store.log",
        )

    def _refusal(self, message: str) -> StoreError:
        if DISK_FULL.search(message):
            where = tr("the ClickHouse server") if self._server else str(self.settings.home)
            return StoreError(
                tr("The disk is full ({where}). Free some space and run again; what was stored is safe.", where=where)
            )
        if re.search(r"[Cc]ode: (516|194)\b", message):
            return StoreError(
                tr("ClickHouse refused the login. Check the user and password in CERTPIPE_CLICKHOUSE_URL.")
            )
        text = re.sub(r"\s*\((for url|version) .*", "", message.rpartition("DB::Exception: ")[2], flags=re.DOTALL)
        if re.search(r"[Cc]ode: 497\b", message):
            return NotPermitted(
                tr("ClickHouse does not let the user in CERTPIPE_CLICKHOUSE_URL do this: {error}", error=text[:500])
            )
        return StoreError(tr("ClickHouse refused the statement: {error}", error=text.strip()[:1500]))


def chunks(items: Iterable[T], size: int = IDS_PER_QUERY) -> Iterator[list[T]]:
    pending = list(items)
    for start in range(0, len(pending), size):
        yield pending[start : start + size]


def _is_read_only(client: Client) -> bool:
    return client.server_settings["readonly"].value != "0"


def _bound(sql: str, parameters: Mapping[str, Any]) -> tuple[str, dict[str, Any] | None]:
    """Instants go as Unix time, which keeps the microseconds and needs no zone."""
    sql, parameters = limits.split_long_lists(sql, parameters)
    bound = {k: f"{v.timestamp():.6f}" if isinstance(v, datetime) else v for k, v in parameters.items()}
    return sql, bound or None


def _server_address(url: str) -> dict[str, Any]:
    try:
        parts = urlsplit(url)
        port = parts.port or (8443 if parts.scheme == "https" else 8123)
        database = parts.path.strip("/") or "certpipe"
        if parts.scheme not in ("http", "https") or not parts.hostname or not re.fullmatch(r"\w+", database, re.ASCII):
            raise ValueError
    except ValueError:
        raise SettingsError(
            "Write CERTPIPE_CLICKHOUSE_URL as http://user:password@host:8123/database, with any @ : / ? # in the "
            "password percent-encoded."
        ) from None
    return {
        "interface": parts.scheme,
        "host": parts.hostname,
        "port": port,
        "username": unquote(parts.username or "default"),
        "password": unquote(parts.password or ""),
        "database": database,
    }
