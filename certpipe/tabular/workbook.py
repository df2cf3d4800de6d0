"""Excel workbooks, with each cell's own type."""

import io
import re
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from certpipe.language import tr
from certpipe.tabular.table import (
    MOST_BYTES,
    MOST_CHARACTERS,
    MOST_UNPACKED_BYTES,
    UNCALCULATED,
    Cell,
    Table,
    TableError,
    damaged,
    require_size,
    require_text_size,
    squared,
    too_large,
)
from certpipe.tabular.xlsx.formulas import Formula, formula_links, uncalculated, value_of
from certpipe.tabular.xlsx.markup import column_of
from certpipe.tabular.xlsx.package import WORKBOOK, Package

ZIP, OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_FILLED = re.compile(rb""" r=["']([A-Z]{1,3})(\d+)["'][^>]*(?<!/)>(?!\s*</)""")
_RECALCULATES = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)""")  # Excel takes this out when it saves
_ITEM_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si ?/>")
_SHARED = re.compile(rb' t=["\']s["\'][^>]*>\s*<(?:\w+:)?v>(\d+)<')
_FROM_XLS = tr(
    "An xls cannot be added to, so this is a new xlsx. It has the sheets, values and formats, but not the formulas, "
    "pictures, links to files, filters or print settings. To keep those, save the file as xlsx and check that."
)
_FROM_XLSB = tr(
    "An xlsb cannot be added to, so this has only its values. To keep the rest, save it as xlsx and check that."
)


def read_workbook(path: Path, name: str) -> list[Table]:
    """Each visible sheet that holds anything. A formula gives the value that was saved with it, if there is one."""
    if path.stat().st_size > MOST_BYTES:
        raise too_large(name, f"{MOST_BYTES >> 20} MB")
    data, caveat = path.read_bytes(), ""
    try:
        if data.startswith(OLE):
            from certpipe.tabular.xls import as_xlsx

            data, caveat = as_xlsx(data, name), _FROM_XLS
        tables = _tables(data, name, caveat)
    except (TableError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # no library has one error for a broken file, and a panic in Rust is no `Exception`
        raise damaged(name) from None
    if not tables:
        raise TableError(tr("{name} is empty.", name=name))
    return tables


def _tables(data: bytes, name: str, caveat: str) -> list[Table]:
    package = Package(data)
    if package.unpacked_size > MOST_UNPACKED_BYTES:
        raise too_large(name, tr("{size} MB when unpacked", size=MOST_UNPACKED_BYTES >> 20))
    if "mimetype" in package:
        raise TableError(tr("{name} is an OpenDocument file. Open it, and save it as xlsx.", name=name))
    parts, book = package.sheets if WORKBOOK in package else {}, CalamineWorkbook.from_filelike(io.BytesIO(data))
    wanted = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    names = [each.name for each in book.sheets_metadata if (each.typ, each.visible) == wanted]
    xml = {sheet: package.read(parts[sheet]) if parts else b"" for sheet in names}
    _require_short_strings(name, package.read("xl/sharedStrings.xml"), list(xml.values()))
    tables, recalculates = [], bool(_RECALCULATES.search(package.read(WORKBOOK)))
    for title in names:
        _require_small_rectangle(name, xml[title])
        sheet = book.get_sheet_by_name(title, load_merged_cells=True, load_hyperlinks=bool(parts))
        rows = _rows(sheet)
        unknown = _calculate(name, rows, uncalculated(xml[title], zero_is_none=recalculates))
        merges = [(a[0], b[0], a[1], b[1]) for a, b in sheet.merged_cell_ranges]
        table = replace(squared(name, title, rows), merges=merges, uncalculated=unknown)
        if parts:
            table = replace(table, links=_links(sheet, table, xml[title]), workbook=data)
        tables += [replace(table, caveat=caveat if parts else _FROM_XLSB)] if table.rows else []
    return tables


def _require_short_strings(name: str, shared: bytes, sheets: list[bytes]) -> None:
    """The reader copies a shared string for each cell that uses it."""
    lengths = [len(item) for item in _ITEM_END.split(shared)]
    if max(lengths) * sum(xml.count(b"<") for xml in sheets) > 4 * MOST_CHARACTERS:
        uses = Counter(int(index) for xml in sheets for index in _SHARED.findall(xml))
        require_text_size(
            name, sum(lengths[index] * count for index, count in uses.items() if index < len(lengths)) // 2
        )


def _require_small_rectangle(name: str, xml: bytes) -> None:
    """The reader allocates all of it, however few cells are filled."""
    columns, height = set(), 0
    for cell in _FILLED.finditer(xml):
        columns.add(cell[1])
        height = max(height, int(cell[2]))
    require_size(name, height, max(map(column_of, columns), default=0) + 1)


def _rows(sheet: CalamineSheet) -> list[list[Cell]]:
    values: Any = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    return [[cell or None if type(cell) is str else _typed(cell) for cell in row] for row in values]


def _calculate(name: str, rows: list[list[Cell]], formulas: list[Formula]) -> list[int]:
    """Puts their values into the rows. Returns the columns in which some stay unknown."""
    for row, column, *_ in formulas:
        require_size(name, row + 1, column + 1)
        rows += [[] for _ in range(row + 1 - len(rows))]
        rows[row] += [None] * (column + 1 - len(rows[row]))
        rows[row][column] = UNCALCULATED
    characters = 0
    for each in formulas:
        rows[each.row][each.column] = value = value_of(each, rows)
        require_text_size(name, characters := characters + len(str(value)))
    return sorted({each.column for each in formulas if rows[each.row][each.column] == UNCALCULATED})


def _typed(cell: Cell | timedelta | CellError) -> Cell:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 1e21 else cell
    if isinstance(cell, timedelta):
        return f"{cell.days * 24 + cell.seconds // 3600}:{cell.seconds // 60 % 60:02}:{cell.seconds % 60:02}"
    return cell.value if isinstance(cell, CellError) else cell


def _links(sheet: CalamineSheet, table: Table, xml: bytes) -> dict[tuple[int, int], str]:
    links = formula_links(xml, table.rows)
    for link in sheet.hyperlinks:
        (top, column), (bottom, _) = link.range
        if link.target:  # Excel keeps what follows a `#` apart
            address = link.target + (f"#{link.location}" if link.location else "")
            links |= {(row, column): address for row in range(top, min(bottom + 1, len(table.rows)))}
    return links
