"""Runs one statement in chdb as a ClickHouse server would."""

import re
import shutil
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import chdb

_DATA = "data"  # relative, since chdb would read a "?" in the home's path as the start of options
_INSERT = re.compile(rb"\s*(INSERT\s+INTO\s+[^\s(]+\s*(?:\([^)]*\))?)\s+FORMAT\s+(\w+)[ \t]*\n?", re.IGNORECASE)
_SELECT = re.compile(r"\s*(SELECT|WITH)\b", re.IGNORECASE)
_DEFINES = re.compile(r"\s*(CREATE|ALTER)\b", re.IGNORECASE)
_FORMAT = re.compile(r"\bFORMAT\s+(\w+)\s*;?\s*$", re.IGNORECASE)
# chdb formats each block of a streamed result alone, so only formats with no header or footer can be streamed.
_STREAMED = {"Native", "JSONEachRow", "JSONCompactEachRow", "TabSeparated", "TSV", "TSVRaw", "CSV", "RowBinary"}
_KEPT_SESSIONS = 12
# Where ClickHouse raises on a failed write to a file, chdb only counts it, and commits the short file.
_FAILED_WRITES = "SELECT value FROM system.events WHERE event = 'WriteBufferFromFileDescriptorWriteFailed'"
_CONFIG = """<clickhouse>
<timezone>UTC</timezone>
<max_server_memory_usage>{memory}</max_server_memory_usage>
<mark_cache_size>{cache}</mark_cache_size>
<index_mark_cache_size>{cache}</index_mark_cache_size>
<merge_tree>
<!-- Or each column of a wide table takes megabytes in every insert and merge. -->
<min_columns_to_activate_adaptive_write_buffer>20</min_columns_to_activate_adaptive_write_buffer>
<!-- Past these, ClickHouse would refuse the whole table instead of detaching its broken parts. -->
<max_suspicious_broken_parts>1000000</max_suspicious_broken_parts>
<max_suspicious_broken_parts_bytes>1000000000000000</max_suspicious_broken_parts_bytes>
</merge_tree>
</clickhouse>
"""


class Attachment(NamedTuple):
    """A table that comes with a query, and ends with it. ClickHouse calls this external data."""

    name: str
    structure: str
    data_format: str
    data: bytes


class Engine:
    def __init__(self, memory_mb: int) -> None:
        memory = memory_mb << 20
        Path("config.xml").write_text(_CONFIG.format(memory=memory, cache=memory // 16))
        # Reading in the query's own thread is faster than in a pool, when cores are few.
        self._address = f"{_DATA}?config-file=config.xml&local_filesystem_read_method=pread"
        self._keeper = chdb.connect(self._address)  # holds the engine open, so that merges go on between requests
        self._idle: list[tuple[object, Any]] = []
        self._lock = threading.Lock()

    def close(self) -> None:
        for _, session in self._idle:
            session.close()
        self._keeper.close()

    def ask(self, sql: str) -> str:
        return str(self._keeper.query(sql, "TabSeparated").bytes().decode())

    def dropped_a_write(self) -> bool:
        """If so, a part may be broken, and this engine must write no more."""
        return _dropped_a_write(self._keeper)

    def run(
        self,
        body: bytes,
        database: str,
        settings: Mapping[str, str],
        parameters: Mapping[str, str],
        attached: Sequence[Attachment],
    ) -> tuple[str, Iterator[bytes]]:
        """The result's format, and its blocks. Nothing runs until the first block is asked for."""
        if insert := _INSERT.match(body):
            return "", self._insert(insert, database, settings)
        sql = body.decode()
        output = "TabSeparated"
        if named := _FORMAT.search(sql):
            sql, output = sql[: named.start()], named[1]
        return output, self._query(sql, output, database, settings, parameters, attached)

    def _insert(self, insert: re.Match[bytes], database: str, settings: Mapping[str, str]) -> Iterator[bytes]:
        with self._session(database, settings, reusable=True) as session:
            _load(session, insert[1].decode(), insert[2].decode(), memoryview(insert.string)[insert.end() :])
            _require_all_written(session)
        yield b""

    def _query(
        self,
        sql: str,
        output: str,
        database: str,
        settings: Mapping[str, str],
        parameters: Mapping[str, str],
        attached: Sequence[Attachment],
    ) -> Iterator[bytes]:
        # ClickHouse reserves room for a part, and none for a table's definition, which has no second copy.
        if _DEFINES.match(sql) and shutil.disk_usage(".").free < 1 << 20:
            raise RuntimeError("Code: 243. The disk is full. (NOT_ENOUGH_SPACE)")
        plain = bool(_SELECT.match(sql)) and ";" not in sql
        reusable = plain and not attached and "settings" not in sql.lower()
        with self._session(database, settings, reusable=reusable) as session:
            for name, structure, data_format, data in attached:
                session.query(f"CREATE TEMPORARY TABLE {name} ({structure})")
                _load(session, f"INSERT INTO {name}", data_format, data)
            if "outfile" in sql.lower():
                bare = session.query(f"SELECT normalizeQuery({_quoted(sql)})", "TSVRaw").bytes()
                if re.search(rb"INTO\s*OUTFILE", bare, re.IGNORECASE):
                    raise RuntimeError("Code: 358. INTO OUTFILE is not allowed. Redirect the output instead.")
            if output in _STREAMED and plain:
                with session.send_query(sql, output, params=dict(parameters)) as blocks:
                    for block in blocks:
                        yield block.bytes()
            elif plain:
                yield session.query(sql, output, params=dict(parameters)).bytes()
            else:
                _require_all_written(session)  # a broken merged part must not be detached: its sources would go
                result = session.query(sql, output, params=dict(parameters)).bytes()
                _require_all_written(session)
                yield result

    @contextmanager
    def _session(self, database: str, settings: Mapping[str, str], *, reusable: bool) -> Iterator[Any]:
        """Opening a connection costs as much as a small query, so one is kept after a statement that cannot change it.

        After any other it is closed, so that `SET` and `USE` cannot leak into the next request.
        """
        key = (database, *settings.items())
        with self._lock:
            index = next((index for index, (kept, _) in enumerate(self._idle) if kept == key), None)
            session = None if index is None else self._idle.pop(index)[1]
        try:
            if session is None:
                session = chdb.connect(self._address)
                if database:
                    session.query(f"USE {_quoted(database, '`')}")
                if settings:
                    session.query("SET " + ", ".join(f"{_quoted(k, '`')} = {_quoted(v)}" for k, v in settings.items()))
            yield session
            if reusable:
                with self._lock:
                    self._idle.insert(0, (key, session))
                    session = self._idle.pop()[1] if len(self._idle) > _KEPT_SESSIONS else None
        finally:
            if session is not None:
                session.close()


def _load(session: Any, statement: str, data_format: str, data: bytes | memoryview) -> None:
    """Through a file, since chdb's `send_insert` reports its rows as written when their commit has failed.

    The file has no name, so a kill leaves nothing of it.
    """
    with tempfile.TemporaryFile(dir=".") as spool:
        spool.write(data)
        spool.seek(0)
        session.query(f"{statement} FROM INFILE '/dev/fd/{spool.fileno()}' FORMAT {data_format}")


def _dropped_a_write(session: Any) -> bool:
    return bool(session.query(_FAILED_WRITES, "TabSeparated").bytes())


def _require_all_written(session: Any) -> None:
    if _dropped_a_write(session):
        raise RuntimeError("Code: 75. Cannot write to a file: the disk is full, or is failing.")


def _quoted(text: str, quote: str = "'") -> str:
    return quote + text.replace("\\", "\\\\").replace(quote, "\\" + quote) + quote
