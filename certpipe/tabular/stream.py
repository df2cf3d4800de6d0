"""Reads a table of any length a row at a time: CSV, a workbook, Parquet or JSON."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from certpipe.language import tr
from certpipe.model.text import encoding_of
from certpipe.tabular.delimited import delimited_lines, text_of
from certpipe.tabular.table import MOST_BYTES, Line, Table, TableError
from certpipe.tabular.workbook import OLE, ZIP, read_workbook

__all__ = ["Line", "Sheet", "is_workbook", "lines_of", "sheets_of"]

_JSON = re.compile(r"\s*\[?\s*\{\s*\"")
_ENVELOPES = ("items", "data", "result", "results", "rows", "records", "content", "value", "documents")


class Sheet(NamedTuple):
    name: str  # empty unless the file is a workbook
    lines: Iterator[Line]


def sheets_of(path: Path, name: str) -> list[Sheet]:
    """The content decides the format, since files are often misnamed. `name` is for messages."""
    if is_workbook(path):
        return [Sheet(table.sheet, _of_sheet(table)) for table in read_workbook(path, name)]
    return [Sheet("", lines_of(path, name))]


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in (ZIP, OLE)


def lines_of(path: Path, name: str, *, prose: bool = False, sample: int = 1 << 20) -> Iterator[Line]:
    """The first `sample` bytes must be text of one encoding. Where a format names its columns, they are line 0."""
    with path.open("rb") as file:
        start = file.read(sample) + file.readline(MOST_BYTES)
        start += file.read(-len(start) % 4 if b"\0" in start else 0)
    if start.startswith(b"PAR1"):
        return _of_parquet(path, name)
    text, encoding = text_of(start, name), encoding_of(start)
    if not text.strip():
        raise TableError(tr("{name} is empty.", name=name))
    if _JSON.match(text):
        return _of_json(path, name, encoding)
    return delimited_lines(_physical_lines(path, name, encoding), text, name, prose=prose)


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return orjson.dumps(value).decode() if value and isinstance(value[0], dict) else "; ".join(map(_text, value))
    if isinstance(value, float):
        return "" if value != value else str(int(value)) if value.is_integer() else str(value)
    return "" if value is None else value.isoformat() if isinstance(value, datetime) else str(value)


def _of_sheet(table: Table) -> Iterator[Line]:
    """A merged cell is read for each row that it spans."""
    rows = table.rows
    for top, bottom, left, _ in table.merges:
        for row in rows[top + 1 : bottom + 1] if left < len(rows[0]) else ():
            row[left] = rows[top][left]
    return (Line(number, list(map(_text, row))) for number, row in enumerate(rows, 1))


def _of_parquet(path: Path, name: str) -> Iterator[Line]:
    import polars as pl

    try:
        table, step = pl.scan_parquet(path, glob=False), 20_000
        yield Line(0, table.collect_schema().names())
        for start in range(0, table.select(pl.len()).collect().item(), step):
            for number, row in enumerate(table.slice(start, step).collect().iter_rows(), start + 1):
                yield Line(number, list(map(_text, row)))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise TableError(
            tr("{name} is a Parquet file that is damaged or cut short. Get it again.", name=name)
        ) from None


def _physical_lines(path: Path, name: str, encoding: str) -> Iterator[str]:
    with path.open(encoding=encoding, errors="surrogateescape", newline="") as file:
        try:
            while line := file.readline(MOST_BYTES):
                if len(line) == MOST_BYTES:
                    raise TableError(
                        tr("{name} is no table: it has a line of over {size} MB.", name=name, size=MOST_BYTES >> 20)
                    )
                yield line.strip("\ufeff\x1a\0")
        except UnicodeError:
            raise TableError(
                tr(
                    "{name} is damaged or cut short: it stops being {encoding} text. Get it again.",
                    name=name,
                    encoding=encoding,
                )
            ) from None


def _of_json(path: Path, name: str, encoding: str) -> Iterator[Line]:
    """A value a line, or one value on many lines."""

    def objects() -> Iterator[tuple[int, Any]]:
        if whole is not None:
            yield from enumerate(_items(whole), 1)
            return
        for number, line in enumerate(_physical_lines(path, name, encoding), 1):
            yield from ((number, item) for item in (_items(_loaded(line)) if line.strip() else ()))

    first = next(filter(None, map(str.strip, _physical_lines(path, name, encoding))))
    whole = _loaded("".join(_physical_lines(path, name, encoding))) if path.stat().st_size <= MOST_BYTES else None
    if whole is None and (first.startswith("[") or first == "{") and _loaded(first) is None:
        raise TableError(tr("{name} is JSON that is broken or very large. Save it with an object a line.", name=name))
    keys = list(dict.fromkeys(key for _, item in objects() if isinstance(item, dict) for key in item))
    yield Line(0, keys)
    for number, item in objects():
        if isinstance(item, dict):
            yield Line(number, [_text(item.get(key)) for key in keys])
        else:
            yield Line(number, [], tr("it is not a JSON object"))


def _items(value: Any) -> list[Any]:
    """A saved reply has its rows in an envelope, beside a count. A row has its own text, and may hold lists too."""
    if isinstance(value, dict):
        inner = [each for key, each in value.items() if key.lower() in _ENVELOPES and isinstance(each, list | dict)]
        is_row = any(re.search("(?i)num|номер", key) and isinstance(each, str) for key, each in value.items())
        return _items(inner[0]) if len(inner) == 1 and not is_row else [value]
    return value if isinstance(value, list) else [value]


def _loaded(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return None
