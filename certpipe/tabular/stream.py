"""Reads a table of any length a row at a time: CSV, a workbook, Parquet or JSON lines."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import orjson
import polars as pl

from certpipe.model.text import encoding_of
from certpipe.tabular import MOST_BYTES, parse_tables
from certpipe.tabular.delimited import find_separator, lenient_fields, text_of
from certpipe.tabular.table import Table, TableError

_SAMPLE = 1 << 20
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON = re.compile(r"\s*\[?\s*\{\s*\"")


class Line(NamedTuple):
    number: int  # from 1, of the line on which the row begins
    cells: list[str]
    fault: str = ""


class Sheet(NamedTuple):
    name: str  # empty unless the file is a workbook
    lines: Iterator[Line]


def sheets_of(path: Path, name: str) -> list[Sheet]:
    """The content decides the format. Where a format names its columns, their names come as line 0."""
    with path.open("rb") as file:
        start = file.read(_SAMPLE)
        if start.startswith(_WORKBOOKS):
            tables = parse_tables(start + file.read(MOST_BYTES), name)
            return [Sheet(table.sheet, _of_sheet(table)) for table in tables]
        start += file.readline(MOST_BYTES)
        start += file.read(-len(start) % 4 if b"\0" in start else 0)
    if start.startswith(b"PAR1"):
        return [Sheet("", _of_parquet(path, name))]
    encoding = encoding_of(start)
    sample = text_of(start, name)
    if not sample.strip():
        raise TableError(f"{name} is empty.")
    if _JSON.match(sample):
        return [Sheet("", _of_json(path, name, encoding, whole=sample.lstrip().startswith("[")))]
    return [Sheet("", _of_csv(path, name, encoding, sample.splitlines(keepends=True)))]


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
    try:
        table, step = pl.scan_parquet(path, glob=False), 20_000
        yield Line(0, table.collect_schema().names())
        for start in range(0, table.select(pl.len()).collect().item(), step):
            for number, row in enumerate(table.slice(start, step).collect().iter_rows(), start + 1):
                yield Line(number, list(map(_text, row)))
    except pl.exceptions.PolarsError:
        raise TableError(f"{name} is a Parquet file that is damaged or cut short. Get it again.") from None


def _physical_lines(path: Path, name: str, encoding: str) -> Iterator[str]:
    with path.open(encoding=encoding, errors="surrogateescape", newline="") as file:
        try:
            while line := file.readline(MOST_BYTES):
                if len(line) == MOST_BYTES:
                    raise TableError(f"{name} is no table: it has a line of over {MOST_BYTES >> 20} MB.")
                yield line.lstrip("\ufeff\x1a")
        except UnicodeError:
            raise TableError(f"{name} is damaged or cut short: it stops being {encoding} text. Get it again.") from None


def _of_json(path: Path, name: str, encoding: str, *, whole: bool) -> Iterator[Line]:
    def objects() -> Iterator[tuple[int, Any]]:
        lines = _physical_lines(path, name, encoding)
        if not whole:
            yield from ((number, _loaded(line)) for number, line in enumerate(lines, 1) if line.strip())
        elif path.stat().st_size > MOST_BYTES or not isinstance(items := _loaded("".join(lines)), list):
            raise TableError(f"{name} is a JSON array that is broken or very large. Save it with an object a line.")
        else:
            yield from enumerate(items, 1)

    keys = list(dict.fromkeys(key for _, item in objects() if isinstance(item, dict) for key in item))
    yield Line(0, keys)
    for number, item in objects():
        if isinstance(item, dict):
            yield Line(number, [_text(item.get(key)) for key in keys])
        else:
            yield Line(number, [], "it is not a JSON object")


def _loaded(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return None


def _of_csv(path: Path, name: str, encoding: str, sample: list[str]) -> Iterator[Line]:
    """A stray quote spoils one line: what it swallowed is read again."""
    source, number = _physical_lines(path, name, encoding), 1
    if hint := re.fullmatch(r'"?sep=([^"\r\n])"?\s*', sample[0], re.IGNORECASE):
        number, _ = 2, next(source)
    separator = hint[1] if hint else find_separator(sample)
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        for line in chain(iter(lambda: again.popleft() if again else None, None), source):
            taken.append(line)
            yield line

    width = 0
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, strict=True):
                if len(taken) > 1 and (len(cells) < width or _holds_rows(taken, separator, width)):
                    raise csv.Error
                width = width if width > 1 else len(cells)
                yield Line(number, cells)
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            yield Line(number, lenient_fields(taken[0], separator))
            number += 1
            again.extendleft(reversed(taken[1:]))
            taken.clear()


def _holds_rows(lines: list[str], separator: str, width: int) -> bool:
    """Two stray quotes can pair up into one well-formed cell, with whole rows inside it."""
    return width > 1 and all(line.count(separator) >= width - 1 for line in (lines[0], lines[-1]))
