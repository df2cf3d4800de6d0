"""Adds columns to a person's own workbook, and leaves the rest of it as it is."""

import io
import re
import warnings
import zipfile
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from datetime import date, datetime
from pathlib import Path
from typing import Any

from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from certpipe.tabular.sheets import EXCEL_CHARACTERS, Link, drafted
from certpipe.tabular.table import Cell, Table

MOST_CELLS = 500_000  # ours included. The library holds each as an object
_LAST_COLUMN = 16_384
_LOSSES = {
    re.compile(r"(?i)xl/(slicer|activeX|ctrlProps|embeddings|threadedComments|vbaProject|richData)"): (
        "Its macros, form controls or embedded objects are not kept."
    ),
    re.compile(r"(?i)xl/metadata"): "Its dynamic arrays keep their present size, and no longer spill.",
}
# Inserting a row moves the cells alone.
_TIED_TO_ROWS = re.compile(
    rb'<(f\b|conditionalFormatting|dataValidation|drawing|autoFilter|tablePart)|(hidden|customHeight)="(1|true)"'
)


class NotKept(Exception):
    """Says why the workbook cannot be given back."""


class _Reader(ExcelReader):
    """Leaves numbers as they are. By default, one in a date's format becomes a date, or an error if it is too large."""

    def read_worksheets(self) -> None:
        workbook: Any = self.wb
        workbook._date_formats = workbook._timedelta_formats = set()
        super().read_worksheets()


def add_columns(
    table: Table,
    path: Path,
    headings: Sequence[str],
    heading_row: int | None,
    rows: Mapping[int, Sequence[Cell]],
    replaced: range,
) -> list[str]:
    """`rows` are by their places in the table, and go into the `replaced` columns, if any. Returns what was lost."""
    with zipfile.ZipFile(io.BytesIO(table.workbook)) as archive:
        sheets = [archive.read(name) for name in archive.namelist() if "worksheets/" in name.lower()]
        notes = [note for part, note in _LOSSES.items() if any(map(part.match, archive.namelist()))]
    merged = sum((bottom - top + 1) * (right - left + 1) for top, bottom, left, right in table.merges)
    if sum(xml.count(b"<c ") for xml in sheets) + merged + len(rows) * len(headings) > MOST_CELLS:
        raise NotKept(f"it would have over {MOST_CELLS:,} cells")
    try:
        with warnings.catch_warnings(action="ignore"):
            reader = _Reader(io.BytesIO(table.workbook), rich_text=True)
            reader.read()
        workbook: Any = reader.wb
        sheet = workbook[table.sheet]
    except Exception:  # the library has no error of its own for what it does not understand
        raise NotKept("its formatting cannot be read") from None
    start = replaced.start + 1 if replaced else _first_free(table, {heading_row, *rows}, len(headings))
    for cell in (cell for column in replaced for cell in sheet[get_column_letter(column + 1)]):
        if cell.value is not None:
            cell.value = cell.hyperlink = None
    shift = 1
    if heading_row is None and not (table.merges or table.links or any(map(_TIED_TO_ROWS.search, sheets))):
        sheet.insert_rows(1)
        shift, heading_row = 2, -1
    if heading_row is None:
        notes.append(f"The sheet has no row of headings. The added columns are: {', '.join(headings)}.")
    else:
        _write_headings(sheet, heading_row + shift, start, headings)
    for place, cells in rows.items():
        for column, value in enumerate(cells, start):
            _write(sheet.cell(place + shift, column), value)
    if not replaced:
        _widen(sheet, start, [*rows.values()][:200], headings)
    for each in workbook.worksheets:
        each.sheet_view.tabSelected = each is sheet
        for cell in each._cells.values():
            if isinstance(cell.value, CellRichText):
                _join_blank_runs(cell.value)
    workbook.active = sheet
    with drafted(path) as draft:
        workbook.save(draft)
    return notes


def _first_free(table: Table, written: Collection[int | None], needed: int) -> int:
    """A title may be merged across the whole sheet, and is in nobody's way."""
    in_the_way = (
        right + 1
        for top, bottom, _, right in table.merges
        if right + needed < _LAST_COLUMN or any(row in written for row in range(top, bottom + 1))
    )
    width = max([len(table.rows[0]), *in_the_way])
    if width + needed > _LAST_COLUMN:
        raise NotKept("it has no room for more columns")
    return width + 1


def _write_headings(sheet: Any, row: int, start: int, headings: Sequence[str]) -> None:
    model = next((cell for cell in reversed(sheet[row][: start - 1]) if cell.value is not None), None)
    for column, heading in enumerate(headings, start):
        cell = sheet.cell(row, column, heading)
        if model and model.has_style:
            cell._style = copy(model._style)
        else:
            cell.font = Font(bold=True)


def _write(cell: Any, value: Cell) -> None:
    if isinstance(value, date):
        timed = isinstance(value, datetime)
        cell.value = value.replace(tzinfo=None) if isinstance(value, datetime) else value
        cell.number_format = "dd.mm.yyyy hh:mm" if timed else "dd.mm.yyyy"
    elif value:
        cell.value = ILLEGAL_CHARACTERS_RE.sub("\ufffd", str(value))[: EXCEL_CHARACTERS // 2]
        cell.data_type, cell.number_format = "s", "@"  # never a formula
        if type(value) is Link and re.fullmatch(r"https?://[!-~]{1,2000}", value):
            cell.hyperlink = str(value)


def _join_blank_runs(runs: list[Any]) -> None:
    """The library writes a run of spaces alone without the mark that preserves it."""
    for place in range(len(runs) - 1, 0, -1):
        if str(runs[place]).isspace():
            before, blank = runs[place - 1], str(runs.pop(place))
            runs[place - 1] = before + blank if isinstance(before, str) else TextBlock(before.font, before.text + blank)


def _widen(sheet: Any, start: int, sample: Sequence[Sequence[Cell]], headings: Sequence[str]) -> None:
    for letter, span in list(sheet.column_dimensions.items()):  # one entry can span the columns up to the last
        if span.min and span.min >= start:
            del sheet.column_dimensions[letter]
        elif span.max:
            span.max = min(span.max, start - 1)
    for place, heading in enumerate(headings):
        longest = max(len(str(cell or "")) for cell in (heading, *(row[place] for row in sample)))
        sheet.column_dimensions[get_column_letter(start + place)].width = min(longest, 45) + 3
