"""Excel workbooks, with each cell's own type."""

import html
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, time
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

import fastexcel

from certpipe.tabular.link_formulas import formula_links
from certpipe.tabular.table import MOST_CHARACTERS, Cell, Table, require_size, require_text_size, squared
from certpipe.tabular.xls import damaged, read_xls

_FILLED = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>')
_NEVER_CALCULATED = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*><f[^>]*>([^<]+)</f>(?:<v ?/>|<v></v>)?</c>')
_ERROR = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]* t="e"[^>]*>(?:<f[^>]*>(?:[^<]*</f>)?)?<v>([^<]+)</v>')
_ITEM_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si ?/>")
_SHARED = re.compile(rb' t=["\']s["\'][^>]*>\s*<(?:\w+:)?v>(\d+)<')
_MERGE = re.compile(rb"<(?:\w+:)?mergeCell [^>]*>")
_HYPERLINK = re.compile(rb"<(?:\w+:)?hyperlink [^>]*>")
_RANGE = re.compile(rb' ref="([A-Z]+)(\d+)(?::([A-Z]+)(\d+))?"')
_RELATION = re.compile(rb':id="([^"]+)"')
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?")

Texts = dict[tuple[int, int], str]


def read_workbook(data: bytes, name: str, archive: ZipFile | None) -> list[Table]:
    """A formula gives the value that Excel saved with it, or else its own text."""
    if archive is None:
        return read_xls(data, name)
    try:
        files = _sheet_files(archive)
        _require_short_strings(name, archive, [xml for xml, _ in files.values()])
        texts = {sheet: _survey(name, xml) for sheet, (xml, _) in files.items()}
        reader = fastexcel.read_excel(data)
        tables = [squared(name, sheet, _rows(reader, sheet, texts.get(sheet, {}))) for sheet in reader.sheet_names]
        return [_with_layout(table, *files[table.sheet], data) if table.sheet in files else table for table in tables]
    except (fastexcel.FastExcelError, ElementTree.ParseError, KeyError):
        raise damaged(name) from None


def _sheet_files(archive: ZipFile) -> dict[str, tuple[bytes, dict[str, str]]]:
    """Each sheet's XML, and the addresses that it refers to by id."""
    members = {member.lower(): member for member in archive.namelist()}  # 1C capitalises some names
    if "xl/workbook.xml" not in members:
        return {}

    def relations(path: str) -> dict[str, str]:
        folder, _, file = path.rpartition("/")
        member = members.get(f"{folder}/_rels/{file}.rels")
        links = ElementTree.fromstring(archive.read(member)) if member else ()
        return {link.attrib["Id"]: link.attrib["Target"] for link in links}

    targets = relations("xl/workbook.xml")
    paths = {
        sheet.attrib["name"]: f"xl/{targets[value].lower().removeprefix('/').removeprefix('xl/')}"
        for sheet in ElementTree.fromstring(archive.read(members["xl/workbook.xml"])).iterfind(".//{*}sheet")
        for key, value in sheet.attrib.items()
        if key.endswith("}id") and value in targets
    }
    return {sheet: (archive.read(members[path]), relations(path)) for sheet, path in paths.items()}


def _require_short_strings(name: str, archive: ZipFile, sheets: list[bytes]) -> None:
    """The reader copies a shared string for each cell that uses it."""
    shared = b"".join(archive.read(each) for each in archive.namelist() if each.lower().endswith("sharedstrings.xml"))
    lengths = [len(item) for item in _ITEM_END.split(shared)]
    if max(lengths) * sum(xml.count(b"<") for xml in sheets) > MOST_CHARACTERS:
        uses = Counter(int(index) for xml in sheets for index in _SHARED.findall(xml))
        require_text_size(
            name, sum(lengths[index] * count for index, count in uses.items() if index < len(lengths)) // 2
        )


def _with_layout(table: Table, xml: bytes, addresses: dict[str, str], workbook: bytes) -> Table:
    links = formula_links(xml, table.rows)
    for element in _HYPERLINK.findall(xml):
        span, relation = _RANGE.search(element), _RELATION.search(element)
        if span and relation and (address := addresses.get(relation[1].decode())):
            first, last, column, _ = _bounds(*span.groups())
            links |= {(row, column): address for row in range(first, min(last + 1, len(table.rows)))}
    merges = [_bounds(*span.groups()) for element in _MERGE.findall(xml) if (span := _RANGE.search(element))]
    return replace(table, merges=merges, links=links, workbook=workbook)


def _bounds(left: bytes, top: bytes, right: bytes | None, bottom: bytes | None) -> tuple[int, int, int, int]:
    return int(top) - 1, int(bottom or top) - 1, _column(left), _column(right or left)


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
