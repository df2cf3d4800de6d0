"""Workbooks of Excel 97, which 1C still writes."""

import io
from dataclasses import replace
from datetime import datetime, time
from typing import Any

import xlrd

from certpipe.tabular.table import Cell, Table, TableError, require_size, squared


def damaged(name: str) -> TableError:
    return TableError(
        f"{name} is damaged, is protected by a password, or is no workbook. Open it, and save it as xlsx."
    )


def read_xls(data: bytes, name: str) -> list[Table]:
    options = {"formatting_info": True, "ragged_rows": True, "ignore_workbook_corruption": True}
    try:
        book = xlrd.open_workbook(file_contents=data, logfile=io.StringIO(), **options)
        return [_table(name, sheet, book.datemode) for sheet in book.sheets() if not sheet.visibility]
    except TableError:
        raise
    except Exception:  # the library has no error of its own for a broken file
        raise damaged(name) from None


def _table(name: str, sheet: Any, date_mode: int) -> Table:
    require_size(name, sheet.nrows, 1)
    rows = [[_typed(cell, date_mode) for cell in row] for row in sheet.get_rows()]
    for row in rows:
        while row and row[-1] is None:
            row.pop()
    return replace(
        squared(name, sheet.name, rows),
        merges=[(top, bottom - 1, left, right - 1) for top, bottom, left, right in sheet.merged_cells],
        links={place: link.url_or_path for place, link in sheet.hyperlink_map.items() if link.type == "url"},
    )


def _typed(cell: Any, date_mode: int) -> Cell:
    if cell.ctype == xlrd.XL_CELL_DATE and 0 <= cell.value < 2_958_466:
        moment: datetime = xlrd.xldate_as_datetime(cell.value, date_mode)
        return moment.time() if cell.value < 1 else moment.date() if moment.time() == time() else moment
    if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        return int(cell.value) if cell.value.is_integer() else float(cell.value)
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code.get(cell.value, "#N/A"))
    return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value or None
