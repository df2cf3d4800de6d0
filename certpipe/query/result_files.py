"""A query's result as a file. Rows stream through, so memory stays flat."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime
from itertools import chain, starmap
from pathlib import Path
from typing import Any

import orjson

from certpipe.language import tr
from certpipe.model.errors import StoreError
from certpipe.store.engine.database import Database
from certpipe.tabular import Cell
from certpipe.tabular.sheets import Link, drafted, format_of, writing

FORMATS = ("xlsx", "csv", "parquet")
ROWS = "JSONCompactEachRow"

_BROKEN_OFF = tr("The store broke off the result, so no file was written. Try again, or narrow the filters.")
_WIDE = re.compile("Int128|Int256|Decimal")  # these come as text, since orjson would read them as floats
_WRAPPERS = re.compile(r"(?:(?:Nullable|LowCardinality)\()*")


def write_query(database: Database, sql: str, path: Path) -> list[str]:
    """Returns what Excel's limits have done to it."""
    if format_of(path, FORMATS) == "parquet":
        untyped = [name.replace("`", "``") for name, each in columns_of(database, sql) if each == "Nullable(Nothing)"]
        if as_text := ", ".join(f"CAST(NULL AS Nullable(String)) AS `{name}`" for name in untyped):
            sql = f"SELECT * REPLACE ({as_text}) FROM ({sql}\n)"
        write_parquet(database.stream(sql, "Parquet"), path)
        return []
    with writing(path) as writer:
        columns = columns_of(database, sql)
        wide = [bool(_WIDE.search(declared)) for _, declared in columns]
        if any(wide):
            read = (f"toString(row.{n})" if is_wide else f"row.{n}" for n, is_wide in enumerate(wide, 1))
            sql = f"SELECT {', '.join(read)} FROM (SELECT tuple(*) AS row FROM ({sql}\n))"
        writer.table("Result", chain([[name for name, _ in columns]], cells(columns, database.stream(sql, ROWS))))
        return writer.notes


def write_parquet(chunks: Iterable[bytes], path: Path) -> None:
    with drafted(path) as draft, draft.open("wb") as file:
        end = b""
        for chunk in chunks:
            file.write(chunk)
            end = (end + chunk[-4:])[-4:]
        if end != b"PAR1":
            raise StoreError(_BROKEN_OFF)


def columns_of(database: Database, sql: str) -> list[tuple[str, str]]:
    """Each one's name and type. The embedded store cannot stream a format that has these as a header."""
    if re.match(r"\s*(SHOW|DESC|EXISTS)", sql, re.IGNORECASE):  # these are no subqueries, and their results are short
        names, types, *_ = _rows(database.stream(sql, f"{ROWS}WithNamesAndTypes"))
        return list(zip(names, types, strict=True))
    return [(name, type_) for name, type_, *_ in _rows(database.stream(f"DESCRIBE ({sql}\n)", ROWS))]


def cells(columns: Sequence[tuple[str, str]], chunks: Iterable[bytes]) -> Iterator[list[Cell]]:
    """Of a result in the format `ROWS`."""
    readers = [(at, read) for at, read in enumerate(starmap(_reader, columns)) if read]
    for row in _rows(chunks):
        if len(row) != len(columns):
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
    if plain.startswith("Decimal"):
        return lambda text: float(text) if sum(map(str.isdigit, text)) <= 15 else text
    if plain.startswith("Float"):
        return float
    if plain.startswith(("String", "Enum", "Bool")):
        return Link if name == "url" and plain.startswith("String") else None
    return _flat


def _flat(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_flat, value))
    return value if isinstance(value, str) else orjson.dumps(value).decode()
