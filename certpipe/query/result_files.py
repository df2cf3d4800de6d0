"""A query's result as a file. Rows stream through, so memory stays flat."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime
from pathlib import Path
from typing import Any

import orjson

from certpipe.language import tr
from certpipe.model.errors import StoreError
from certpipe.store.engine.database import Database
from certpipe.tabular import Cell
from certpipe.tabular.sheets import Link, drafted, format_of, writing

FORMATS = ("xlsx", "csv", "parquet")
TYPED_ROWS = "JSONCompactEachRowWithNamesAndTypes"

_BROKEN_OFF = tr("The store broke off the result, so no file was written. Try again, or narrow the filters.")
_WRAPPERS = re.compile(r"(?:(?:Nullable|LowCardinality)\()*")


def write_query(database: Database, sql: str, path: Path) -> list[str]:
    """Returns what Excel's limits have done to it."""
    if format_of(path, FORMATS) == "parquet":
        write_parquet(database.stream(sql, "Parquet"), path)
        return []
    with writing(path) as writer:
        writer.table("Result", cells(database.stream(sql, TYPED_ROWS)))
        return writer.notes


def write_parquet(chunks: Iterable[bytes], path: Path) -> None:
    with drafted(path) as draft, draft.open("wb") as file:
        end = b""
        for chunk in chunks:
            file.write(chunk)
            end = (end + chunk[-4:])[-4:]
        if end != b"PAR1":
            raise StoreError(_BROKEN_OFF)


def cells(chunks: Iterable[bytes]) -> Iterator[list[Cell]]:
    """Of a result in `TYPED_ROWS`: the columns' names, and then each row."""
    rows = _rows(chunks)
    names, types = next(rows, []), next(rows, [])
    if not names or len(names) != len(types):
        raise StoreError(_BROKEN_OFF)
    yield names
    readers = [(at, read) for at, read in enumerate(map(_reader, names, types)) if read]
    for row in rows:
        if len(row) != len(names):
            raise StoreError(_BROKEN_OFF)
        for at, read in readers:
            row[at] = None if row[at] is None else read(row[at])
        yield row


def _rows(chunks: Iterable[bytes]) -> Iterator[list[Any]]:
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        for line in lines:
            try:
                yield orjson.loads(line.decode(errors="replace"))  # `left` can cut a letter in two
            except orjson.JSONDecodeError:
                # A server that fails midway has already answered 200, and appends its complaint to the rows.
                raise StoreError(_BROKEN_OFF) from None
    if rest:
        raise StoreError(_BROKEN_OFF)


def _reader(name: str, declared: str) -> Callable[[Any], Cell] | None:
    plain = _WRAPPERS.sub("", declared, count=1)
    if plain.startswith("DateTime"):
        return lambda text: datetime.fromisoformat(text[:19])
    if plain.startswith("Date"):
        return date.fromisoformat
    if plain.startswith(("Int", "UInt")):  # Excel keeps 15 digits
        return lambda number: int(number) if abs(int(number)) < 10**15 else str(number)
    if plain.startswith(("String", "Enum", "Float", "Decimal", "Bool")):
        return Link if name == "url" and plain.startswith("String") else None
    return _flat


def _flat(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_flat, value))
    return value if isinstance(value, str) else orjson.dumps(value).decode()
