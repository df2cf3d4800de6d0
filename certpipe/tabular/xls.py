"""Turns a workbook of Excel 97, which 1C still writes, into an xlsx with the same sheets and formats."""

import io
import re
from contextlib import suppress
from functools import cache
from typing import Any

import xlrd
import xlsxwriter
from xlsxwriter.exceptions import OverlappingRange

from certpipe.tabular.sheets import write_text
from certpipe.tabular.table import require_size

_ACROSS = {1: "left", 2: "center", 3: "right", 4: "fill", 5: "justify", 6: "center_across"}
_DOWN = {0: "top", 1: "vcenter", 3: "vjustify"}
_ADDRESS = re.compile(r"(?:(?:https?|ftp)://|mailto:)\w[^\x00-\x1f]{0,2000}")


def as_xlsx(data: bytes, name: str) -> bytes:
    options = {"formatting_info": True, "ragged_rows": True, "ignore_workbook_corruption": True}
    old, packed = xlrd.open_workbook(file_contents=data, logfile=io.StringIO(), **options), io.BytesIO()
    with xlsxwriter.Workbook(packed, {"in_memory": True, "date_1904": bool(old.datemode)}) as book:
        style = cache(lambda index: book.add_format(_format(old, old.xf_list[index])) if index >= 0 else None)
        for source in old.sheets():
            require_size(name, source.nrows, source.ncols)
            title = re.sub(r"[][:*?/\\]", " ", source.name).strip("'")[:31]
            sheet = book.add_worksheet(title if title.lower() not in map(str.lower, book.sheetnames) else None)
            _copy_layout(source, sheet, style)
            _copy_cells(source, sheet, style)
        next(sheet for sheet in book.worksheets() if not sheet.hidden).activate()
    return packed.getvalue()


def _copy_layout(source: Any, sheet: Any, style: Any) -> None:
    if source.visibility:
        sheet.hide()
    if source.panes_are_frozen:
        sheet.freeze_panes(source.horz_split_pos, source.vert_split_pos)
    for n, column in source.colinfo_map.items():
        sheet.set_column(n, n, max(column.width / 256 - 0.71, 0), style(column.xf_index), _grouping(column))
    for n, row in source.rowinfo_map.items():
        sheet.set_row(n, row.height / 20 if row.height_mismatch else None, None, _grouping(row))
    for top, bottom, left, right in source.merged_cells:
        if (bottom - top) * (right - left) > 1:
            with suppress(OverlappingRange):
                sheet.merge_range(top, left, bottom - 1, right - 1, "")
    for place, link in source.hyperlink_map.items():
        if link.type == "url" and _ADDRESS.fullmatch(link.url_or_path):
            sheet.write_url(*place, link.url_or_path + (f"#{link.textmark}" if link.textmark else ""))
    for place, note in source.cell_note_map.items():
        sheet.write_comment(*place, note.text)


def _grouping(line: Any) -> dict[str, int]:
    return {"hidden": line.hidden, "level": line.outline_level}


def _copy_cells(source: Any, sheet: Any, style: Any) -> None:
    for row, cells in enumerate(source.get_rows()):
        for column, cell in enumerate(cells):
            if cell.ctype == xlrd.XL_CELL_TEXT and cell.value:
                write_text(sheet, row, column, cell.value, style(cell.xf_index))
            elif cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                sheet.write_number(row, column, cell.value, style(cell.xf_index))
            elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
                sheet.write_boolean(row, column, cell.value, style(cell.xf_index))
            elif cell.ctype == xlrd.XL_CELL_ERROR:
                error = xlrd.error_text_from_code.get(cell.value, "#N/A")
                sheet.write_formula(row, column, error, style(cell.xf_index), error)
            elif cell.ctype != xlrd.XL_CELL_EMPTY:
                sheet.write_blank(row, column, None, style(cell.xf_index))


def _format(book: Any, xf: Any) -> dict[str, Any]:
    def colour(index: int) -> str | None:
        return "#{:02X}{:02X}{:02X}".format(*rgb) if (rgb := book.colour_map.get(index)) else None

    font, alignment, number = book.font_list[xf.font_index], xf.alignment, book.format_map.get(xf.format_key)
    properties = {
        "font_name": font.name,
        "font_size": font.height / 20,
        "bold": font.weight > 500,
        "italic": font.italic,
        "underline": font.underline_type,
        "font_strikeout": font.struck_out,
        "font_color": colour(font.colour_index),
        "num_format": xf.format_key if 0 < xf.format_key < 50 else number and number.format_str,
        "align": _ACROSS.get(alignment.hor_align),
        "valign": _DOWN.get(alignment.vert_align),
        "text_wrap": alignment.text_wrapped,
        "indent": alignment.indent_level,
        "rotation": alignment.rotation if alignment.rotation <= 90 else max(90 - alignment.rotation, -90),
        "bg_color": xf.background.fill_pattern and colour(xf.background.pattern_colour_index),
    }
    for side in ("left", "right", "top", "bottom"):
        if line := getattr(xf.border, f"{side}_line_style"):
            properties |= {side: line, f"{side}_color": colour(getattr(xf.border, f"{side}_colour_index"))}
    return {name: value for name, value in properties.items() if value}
