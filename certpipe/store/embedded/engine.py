"""Runs one statement in chdb as a ClickHouse server would."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import chdb

_DATA = "data"  # relative, since chdb would read a "?" in the home's path as the start of options
_INSERT = re.compile(rb"\s*(INSERT\s+INTO\s+[^\s(]+\s*(?:\([^)]*\))?)\s+FORMAT\s+(\w+)[ \t]*\n?", re.IGNORECASE)
_SELECT = re.compile(r"\s*(SELECT|WITH)\b", re.IGNORECASE)
_FORMAT = re.compile(r"\bFORMAT\s+(\w+)\s*;?\s*$", re.IGNORECASE)
# chdb formats each block of a streamed result alone, so only formats with no header or footer can be streamed.
_STREAMED = {"Native", "JSONEachRow", "JSONCompactEachRow", "TabSeparated", "TSV", "TSVRaw", "CSV", "RowBinary"}
_CONFIG = """<clickhouse>
<timezone>UTC</timezone>
<max_server_memory_usage>{memory}</max_server_memory_usage>
<mark_cache_size>{cache}</mark_cache_size>
<index_mark_cache_size>{cache}</index_mark_cache_size>
</clickhouse>
"""


class Engine:
    def __init__(self, memory_mb: int) -> None:
        memory = memory_mb << 20
        Path("config.xml").write_text(_CONFIG.format(memory=memory, cache=memory // 16))
        self._address = f"{_DATA}?config-file=config.xml"
        self._keeper = chdb.connect(self._address)  # holds the engine open, so that merges go on between requests

    def close(self) -> None:
        self._keeper.close()

    def run(
        self, body: bytes, database: str, settings: Mapping[str, str], parameters: Mapping[str, str]
    ) -> tuple[str, Iterator[bytes]]:
        """The result's format, and its blocks. Nothing runs until the first block is asked for."""
        if insert := _INSERT.match(body):
            return "", self._insert(insert, database, settings)
        sql = body.decode()
        output = "TabSeparated"
        if named := _FORMAT.search(sql):
            sql, output = sql[: named.start()], named[1]
        return output, self._query(sql, output, database, settings, parameters)

    def _insert(self, insert: re.Match[bytes], database: str, settings: Mapping[str, str]) -> Iterator[bytes]:
        with (
            self._session(database, settings) as session,
            session.send_insert(insert[1].decode(), insert[2].decode()) as stream,
        ):
            stream.append(insert.string[insert.end() :])
            stream.finish()
        yield b""

    def _query(
        self, sql: str, output: str, database: str, settings: Mapping[str, str], parameters: Mapping[str, str]
    ) -> Iterator[bytes]:
        with self._session(database, settings) as session:
            if "outfile" in sql.lower():
                bare = session.query(f"SELECT normalizeQuery({_quoted(sql)})", "TSVRaw").bytes()
                if re.search(rb"INTO\s*OUTFILE", bare, re.IGNORECASE):
                    raise RuntimeError("Code: 358. INTO OUTFILE is not allowed. Redirect the output instead.")
            if output in _STREAMED and _SELECT.match(sql) and ";" not in sql:
                with session.send_query(sql, output, params=dict(parameters)) as blocks:
                    for block in blocks:
                        yield block.bytes()
            else:
                yield session.query(sql, output, params=dict(parameters)).bytes()

    @contextmanager
    def _session(self, database: str, settings: Mapping[str, str]) -> Iterator[Any]:
        """A connection for one request, so that `SET` and `USE` cannot leak into another."""
        session = chdb.connect(self._address)
        try:
            if database:
                session.query(f"USE {_quoted(database, '`')}")
            if settings:
                session.query("SET " + ", ".join(f"{_quoted(k, '`')} = {_quoted(v)}" for k, v in settings.items()))
            yield session
        finally:
            session.close()


def _quoted(text: str, quote: str = "'") -> str:
    return quote + text.replace("\\", "\\\\").replace(quote, "\\" + quote) + quote
