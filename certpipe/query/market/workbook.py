"""Writes tables of figures for Excel, with charts of its own. No text becomes a formula."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from itertools import pairwise
from pathlib import Path
from typing import Any

from certpipe.language import said, tr, trn
from certpipe.language.formats import month_name
from certpipe.model.text import printable
from certpipe.query.market.table import Cell, Figure, Headline, Name, Table
from certpipe.tabular.sheets import cut_for_excel, new_workbook, write_text

COLOURS = ("#2B5CBF", "#1A9C8C", "#E39B1F", "#9460C9", "#D1598A", "#7A8699")  # as in the panel's market.css
_INK, _QUIET, _LINE = "#1B2433", "#616C7E", "#E0E4EB"
_NUMBERS = {"count": "#,##0", "share": "0.0%", "growth": "+0.0%;-0.0%;0.0%", "points": "+0.0;-0.0;0.0"}
_TITLE, _NOTE = {"bold": True, "font_size": 15}, {"font_color": _QUIET, "text_wrap": True, "valign": "top"}
_DOUBT = _NOTE | {"font_color": "#7D5200"}
_HEADING = {"bold": True, "bg_color": "#E9ECF1", "text_wrap": True, "valign": "vcenter"}
_TOP = 4  # a table's row of headings, under its title and its notes
_CHARTED = 10  # rows of a ranking


class Workbook:
    def __init__(self, workbook: Any, language: str) -> None:
        self._book, self._language = workbook, language
        self._styles: dict[str, Any] = {}

    def sheet(self, name: str, widths: Sequence[float]) -> Any:
        sheet = self._book.add_worksheet(said(name, self._language))
        sheet.hide_gridlines(2)
        sheet.set_paper(9)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        for column, width in enumerate(widths):
            sheet.set_column(column, column, width)
        return sheet

    def table(self, name: str, table: Table, subtitle: str) -> Any:
        """On a sheet of its own. A name's code has a column beside it."""
        headings = [text for column in table.columns for text in column if text]
        rows = [list(self._spread(table, row)) for row in table.rows]
        sample: list[Sequence[Cell]] = [headings, *rows[:200]]
        widths = [min(max(14, *(len(self._shown(row[at])) + 4 for row in sample)), 56) for at in range(len(headings))]
        sheet, span = self.sheet(name, widths), len(widths) + max(0, round((110 - sum(widths)) / 9))
        left_out = trn("{count} more row is left out.", "{count} more rows are left out.", table.left_out)
        notes = [subtitle, *table.notes, left_out if table.left_out else ""]
        marked = tr("A figure with ≈ is of the documents that we hold, and not a fact about the market.")
        doubts = [*table.doubts, *[marked] * any(isinstance(c, Figure) and not c.sure for row in rows for c in row)]
        self.text(sheet, 0, 0, table.title, **_TITLE)
        for row, lines, style in ((1, notes, _NOTE), (2, doubts, _DOUBT)):
            self.paragraph(sheet, row, span, " ".join(said(line, self._language) for line in lines if line), **style)
        figures = [any(isinstance(row[column], Figure) for row in rows[:200]) for column in range(len(headings))]
        # A figure would touch the text on its right.
        indents = [int(before and not own) for before, own in pairwise([False, *figures])]
        for column, heading in enumerate(headings):
            side = "right" if figures[column] else "left"
            self.text(sheet, _TOP, column, heading, **_HEADING, align=side, indent=indents[column])
        for at, cells in enumerate(rows, _TOP + 1):
            for column, cell in enumerate(cells):
                self.cell(sheet, at, column, cell, bottom=1, bottom_color=_LINE, valign="top", indent=indents[column])
        if not rows:
            self.text(sheet, _TOP + 1, 0, table.empty or tr("Our copy holds none."), font_color=_QUIET)
        sheet.freeze_panes(_TOP + 1, 0)
        sheet.repeat_rows(_TOP)
        return sheet

    def headline(self, sheet: Any, row: int, headline: Headline) -> None:
        ruled: dict[str, Any] = {"bottom": 1, "bottom_color": _LINE, "valign": "vcenter", "text_wrap": True}
        sheet.set_row(row, 36)
        self.text(sheet, row, 0, headline.title, **ruled, font_color=_QUIET)
        size = 15 if isinstance(headline.value, Figure) else 11
        self.cell(sheet, row, 1, headline.value, **ruled, bold=True, font_size=size, align="left")
        points = (
            {"unit": said(tr("points"), self._language)} if headline.change and headline.change.form == "points" else {}
        )
        self.cell(sheet, row, 2, headline.change, **ruled, **points, bold=True, align="left")
        self.text(sheet, row, 3, headline.note, **ruled, font_color=_QUIET)

    def chart(self, table: Table, sheet: Any, width: int, height: int) -> Any:
        """Of the table that stands on that sheet: its months as stacked columns, or else its first rows as bars."""
        rows = table.rows if table.months else table.rows[:_CHARTED]
        chart = self._book.add_chart({"type": "column", "subtype": "stacked"} if table.months else {"type": "bar"})
        first = 1 if table.months else 2  # a ranking's bars are its shares
        on_sheet = first + bool(table.columns[0].code)
        for index, colour in zip(range(len(table.columns) - 2 if table.months else 1), COLOURS * 9, strict=False):
            hatched: dict[str, Any] = {
                "pattern": {"pattern": "wide_upward_diagonal", "fg_color": colour, "bg_color": "#FFFFFF"}
            }
            hatched["border"] = {"color": colour}
            sure = [isinstance(cell := row[first + index], Figure) and cell.sure for row in rows]
            chart.add_series(
                {
                    "name": [sheet.name, _TOP, on_sheet + index],
                    "categories": [sheet.name, _TOP + 1, 0, _TOP + len(rows), 0],
                    "values": [sheet.name, _TOP + 1, on_sheet + index, _TOP + len(rows), on_sheet + index],
                    "fill": {"color": colour},
                    "points": [None if each else hatched for each in sure],
                    "gap": 40,
                }
                | (
                    {}
                    if table.months
                    else {"data_labels": {"value": True, "num_format": _NUMBERS["share"], "font": {"size": 9}}}
                )
            )
        font = {"size": 9, "color": _QUIET}
        named = {"num_font": font, "line": {"color": _LINE}, "reverse": not table.months}
        grid = {"visible": bool(table.months), "line": {"color": _LINE}}
        counted = {"num_font": font, "line": {"none": True}, "num_format": "#,##0", "major_gridlines": grid, "min": 0}
        chart.set_x_axis(named if table.months else counted | {"visible": False})
        chart.set_y_axis(counted if table.months else named)
        chart.set_title({"name": said(table.title, self._language), "name_font": {"size": 12, "color": _INK}})
        chart.set_legend({"position": "bottom", "font": font} if table.months else {"none": True})
        chart.set_chartarea({"border": {"color": _LINE}})
        chart.set_size({"width": width, "height": height})
        return chart

    def title(self, sheet: Any, row: int, text: str) -> None:
        self.text(sheet, row, 0, text, **_TITLE)

    def note(self, sheet: Any, row: int, span: int, text: str, *, doubt: bool = False) -> None:
        self.paragraph(sheet, row, span, text, **(_DOUBT if doubt else _NOTE))

    def paragraph(self, sheet: Any, row: int, span: int, text: str, **style: Any) -> None:
        """Excel does not fit a row's height to merged cells."""
        if text:
            if span > 1:
                sheet.merge_range(row, 0, row, span - 1, "")
            sheet.set_row(row, 15 * (1 + len(said(text, self._language)) // 105) + 2)
            self.text(sheet, row, 0, text, **style)

    def cell(self, sheet: Any, row: int, column: int, cell: Cell, unit: str = "", **style: Any) -> None:
        if isinstance(cell, Figure):
            mark, tail = '"≈ "' * (not cell.sure), f'" {unit}"' * bool(unit)
            pattern = ";".join(mark + part + tail for part in _NUMBERS[cell.form].split(";"))
            if cell.form in ("growth", "points") and cell.sure and round(cell.value, 3):
                style["font_color"] = "#17663A" if cell.value > 0 else "#B02318"
            sheet.write_number(row, column, cell.value, self._style(num_format=pattern, **style))
        elif isinstance(cell, date):
            sheet.write_datetime(row, column, cell, self._style(num_format="dd.mm.yyyy", align="left", **style))
        else:
            text = cell.text if isinstance(cell, Name) else cell or ""
            self.text(sheet, row, column, text, **{"align": "left"} | style)  # or an indent would have no effect

    def text(self, sheet: Any, row: int, column: int, text: str, **style: Any) -> None:
        # Without the text format, Excel turns a code into a number, or text into a formula, once the cell is edited.
        shown = cut_for_excel(printable(said(text, self._language)))
        form = self._style(**style) if len(shown) > 255 else self._style(num_format="@", **style)
        if shown:
            write_text(sheet, row, column, shown, form)
        else:
            sheet.write_blank(row, column, None, form)

    def _spread(self, table: Table, row: Sequence[Cell]) -> Iterator[Cell]:
        for column, cell in zip(table.columns, row, strict=True):
            yield month_name(cell, self._language, "LLL y") if table.months and isinstance(cell, date) else cell
            if column.code:
                yield cell.code if isinstance(cell, Name) else None

    def _shown(self, cell: Cell) -> str:
        return said(cell.text if isinstance(cell, Name) else cell if isinstance(cell, str) else "", self._language)

    def _style(self, **style: Any) -> Any:
        if (key := repr(style)) not in self._styles:
            self._styles[key] = self._book.add_format(style)
        return self._styles[key]


@contextmanager
def writing(path: Path, language: str) -> Iterator[Workbook]:
    with new_workbook(path) as workbook:
        yield Workbook(workbook, language)
