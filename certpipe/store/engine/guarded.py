"""A connection that looks for damage to the store before it answers, and when a read fails."""

import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from clickhouse_connect.driver import Client

from certpipe.language import tr
from certpipe.model.errors import StoreError
from certpipe.settings import Settings
from certpipe.store import damage, tables
from certpipe.store.engine import parts
from certpipe.store.engine.database import BrokenOff, Database, NotPermitted
from certpipe.store.tables import Loss, Role

T = TypeVar("T")

LOOK_EVERY = 10  # seconds; a server can be restarted under a connection, which shows no sign of it
_TELLS_OF_TROUBLE = ("damaged_parts", "incident_log", "alert_messages")
_PART = re.compile(r"(?<=[/ '])[0-9a-z-]+(?:_\d+){3,4}\b")
_CORRUPT = re.compile(r"While reading or decompressing|CHECKSUM_DOESNT_MATCH|CORRUPTED_DATA")


class GuardedDatabase(Database):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._looking = threading.RLock()
        self.watching = False
        self.half_restored = False
        self._looked: tuple[Client | None, float] = (None, 0)

    def watch(self) -> None:
        """Call it once the schema is there. A user who may not write leaves the looking to those who may."""
        self.watching = not self.read_only
        self.half_restored = self.watching and bool(damage.unfinished_restores(self))

    def require_restored(self) -> None:
        if self.half_restored and (restores := damage.unfinished_restores(self)):
            raise StoreError(str(restores[0]))
        self.half_restored = False

    def insert_block(self, table: str, block: bytes, data_format: str, columns: Sequence[str] | None = None) -> None:
        if block and tables.named(table).role is not Role.TRANSIENT and table not in _TELLS_OF_TROUBLE:
            self.require_restored()
        super().insert_block(table, block, data_format, columns)

    def verify(self, condition: str = "true") -> set[str]:
        """Reads every part against its checksums. Returns the tables that had a broken one."""
        if self.read_only:
            return set()
        try:
            broken = parts.detach_broken(self._ask, f"database = currentDatabase() AND {condition}")
        except NotPermitted:
            return set()
        self._looked = (None, 0)
        self._connected()
        return broken

    def stream(self, sql: str, data_format: str, /, *, trusted: bool = False, **parameters: Any) -> Iterator[bytes]:
        try:
            yield from super().stream(sql, data_format, trusted=trusted, **parameters)
        except BrokenOff:
            # Once a result has begun, its error does not reach us. A user's own query may fail for any reason.
            if trusted and (broken := self.verify()):
                raise _set_aside(broken) from None
            raise

    def _run(self, action: Callable[[Client], T]) -> T:
        while True:
            try:
                return super()._run(action)
            except StoreError as error:
                names = sorted(set(_PART.findall(str(error))))
                if not (names or _CORRUPT.search(str(error))):
                    raise
                broken = self.verify(f"name IN {names}" if names else "true")
                if not broken:
                    raise
                # The caller would build records on what is left of the archive.
                if any(tables.named(name).loss in (Loss.ARCHIVE, Loss.CLAIMS) for name in broken):
                    raise _set_aside(broken) from None

    def _connected(self) -> Client:
        client = super()._connected()
        with self._looking:
            before, at = self._looked
            if self.watching and (client is not before or time.monotonic() - at > LOOK_EVERY):
                self._looked = (client, time.monotonic())
                try:
                    damage.notice(self)
                except NotPermitted:
                    self.watching = False
                except BaseException:
                    self._looked = (None, 0)
                    raise
        return client

    def _ask(self, sql: str) -> str:
        return super()._run(lambda client: client.raw_query(sql, fmt="TabSeparated")).decode()


def _set_aside(broken: set[str]) -> StoreError:
    return StoreError(
        tr(
            "The store is damaged: a part of {tables} could not be read, and has been set aside. Run this again; "
            "`certpipe status` says more.",
            tables=", ".join(sorted(broken)),
        )
    )
