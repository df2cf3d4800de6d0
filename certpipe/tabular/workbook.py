"""Excel workbooks, with each cell's own type."""

import html
import re
from contextlib import suppress
from datetime import datetime, time
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

import fastexcel

from certpipe.tabular.table import Cell, Table, TableError, require_size, squared

_FILLED = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>')
_NEVER_CALCULATED = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*><f[^>]*>([^<]+)</f>(?:<v ?/>|<v></v>)?</c>')
_ERROR = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]* t="e"[^>]*>(?:<f[^>]*>(?:[^<]*</f>)?)?<v>([^<]+)</v>')
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?")

Texts = dict[tuple[int, int], str]


def read_workbook(data: bytes, name: str, archive: ZipFile | None) -> list[Table]:
    """A formula gives the value that Excel saved with it, or else its own text."""
    try:
        texts = {sheet: _survey(name, xml) for sheet, xml in _sheet_files(archive).items()} if archive else {}
        reader = fastexcel.read_excel(data)
        return [squared(name, sheet, _rows(reader, sheet, texts.get(sheet, {}))) for sheet in reader.sheet_names]
    except (fastexcel.FastExcelError, ElementTree.ParseError, KeyError):
        raise TableError(
            f"{name} is damaged, is protected by a password, or is no workbook. Open it, and save it as xlsx."
        ) from None


def _sheet_files(archive: ZipFile) -> dict[str, bytes]:
    members = {member.lower(): member for member in archive.namelist()}  # 1C capitalises some names
    if "xl/workbook.xml" not in members:
        return {}
    links = ElementTree.fromstring(archive.read(members["xl/_rels/workbook.xml.rels"]))
    targets = {link.attrib["Id"]: link.attrib["Target"].lower().removeprefix("/").removeprefix("xl/") for link in links}
    return {
        sheet.attrib["name"]: archive.read(members[f"xl/{targets[value]}"])
        for sheet in ElementTree.fromstring(archive.read(members["xl/workbook.xml"])).iterfind(".//{*}sheet")
        for key, value in sheet.attrib.items()
        if key.endswith("}id") and value in targets
    }


def _survey(name: str, xml: bytes) -> Texts:
    """Checks the size, since the reader allocates a sheet's whole rectangle, and finds the cells that it drops."""
    columns, height = set(), 0
    for cell in _FILLED.finditer(xml):
        columns.add(cell[1])
        height = max(height, int(cell[2]))
    require_size(name, height, max(map(_column, columns), default=0) + 1)
    return {
        (int(row) - 1, _column(letters)): prefix + html.unescape(text.decode(errors="replace"))
        for pattern, prefix, sign in ((_NEVER_CALCULATED, "=", b"</f>"), (_ERROR, "", b' t="e"'))
        if sign in xml
        for letters, row, text in pattern.findall(xml)
    }


def _column(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def _rows(reader: fastexcel.ExcelReader, sheet: str, texts: Texts) -> list[list[Cell]]:
    def load(dtype: Any) -> fastexcel.ExcelSheet:
        return reader.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype)

    as_text = load("string")
    if as_text.visible != "visible" or not as_text.width:
        return []
    # The reader gives a column one type, and a sheet's columns are mixed. Only numbers and booleans can be read as
    # booleans, which tells the number 46 from the text "046".
    flags = load("boolean").to_polars()
    numbers = load("float").to_polars() if any(column.count() for column in flags) else flags
    columns = [
        list(map(_typed, text.to_list(), flag.to_list(), number.to_list()))
        for text, flag, number in zip(as_text.to_polars(), flags, numbers, strict=True)
    ]
    margin: list[Cell] = [None] * as_text.selected_columns[0].absolute_index
    rows = [[*margin, *cells] for cells in zip(*columns, strict=True)]
    for (row, column), text in texts.items():
        rows += [[] for _ in range(row + 1 - len(rows))]
        rows[row] += [None] * (column + 1 - len(rows[row]))
        rows[row][column] = text
    return rows


def _typed(text: str | None, flag: bool | None, number: float | None) -> Cell:
    if not text:
        return None
    if flag is not None and number is not None:
        return flag if text in ("true", "false") else int(number) if number.is_integer() else number
    if _MOMENT.fullmatch(text):
        with suppress(ValueError):
            moment = datetime.fromisoformat(text)
            return moment.time() if moment.year < 1900 else moment.date() if moment.time() == time() else moment
    return text
