"""Finds the sheet, the headings and the column of numbers in somebody else's table."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from xlsxwriter.utility import xl_col_to_name

from certpipe.query.check.mentions import Mention, mentions_in
from certpipe.tabular import Cell, Table, TableError, cell_text

_SAMPLE = 500
_TOP = 50  # rows in which the headings are looked for
_NUMBER_HEADING = re.compile(
    r"(?!.*(\d|\b(нет?|без|not|отказное)\b|\bno \w)).*?(номер|№|number|\bno\.?$)"
    r"|(сертификат|декларац|документ|ссылка|файл|certificate|declaration|document|link|url|file)\w*$"
)
_NO_HEADING = re.compile(r"\d\d|^(нет|не|без|б/н|отказное|n/a|none)\b")
_DOCUMENT_HEADING = re.compile("сертиф|деклар|certif|declar")
_REMARK_HEADING = re.compile("примеч|коммент|note|comment|remark")

Sightings = dict[int, dict[int, set[str]]]  # by column and then row, the numbers' keys without their series


@dataclass(frozen=True)
class Layout:
    table: Table
    heading_row: int | None
    columns: Sequence[int]  # read together
    spare: Sequence[int] = ()  # read where those give no number

    @property
    def rows(self) -> list[list[Cell]]:
        return self.table.rows[0 if self.heading_row is None else self.heading_row + 1 :]

    def __str__(self) -> str:
        sheet = f" of the sheet {self.table.sheet!r}" if self.table.sheet else ""
        return f"column {' and '.join(map(self.name, self.columns))}{sheet}"

    def heading(self, column: int) -> str:
        return "" if self.heading_row is None else cell_text(self.table.rows[self.heading_row][column])

    def name(self, column: int) -> str:
        heading = self.heading(column)
        return str(xl_col_to_name(column)) + (f" ({heading[:60]})" if heading else "")

    def mentions(self, row: Sequence[Cell]) -> list[Mention] | None:
        """None for a blank row."""
        cells = [mentions_in(cell_text(row[column])) for column in self.columns]
        found = [mention for cell in cells if _readable(cell) for mention in cell]
        spares = (mentions_in(cell_text(row[column])) for column in self.spare)
        found = found or next(filter(_readable, spares), []) or next(filter(None, cells), [])
        return found if found or any(map(cell_text, row)) else None


def find_layout(tables: Sequence[Table], *, column: str = "", sheet: str = "") -> Layout:
    """Raises `TableError` rather than guess between columns or sheets."""
    table, seen = _choose_sheet(tables, sheet)
    if column:
        return _named(table, column, seen)
    # Numbers outrank links: a link that is out of date can lead to another document.
    ranked = sorted(seen, key=lambda c: (-sum(map(bool, seen[c].values())), -len(seen[c]), c))
    if not ranked:
        return _without_numbers(table)
    layout = Layout(table, _heading_row(table, ranked[0], min(seen[ranked[0]])), ranked[:1])
    if layout.heading_row is None:
        return Layout(table, None, sorted(ranked))
    best, *others = [c for c in ranked if not _REMARK_HEADING.search(layout.heading(c).lower())] or ranked
    if rivals := [c for c in others if _disagree(seen[best], seen[c])]:
        raise TableError(
            f"Columns {' and '.join(map(layout.name, sorted([best, *rivals])))} hold different document numbers. "
            "Say which to check, with --column."
        )
    return Layout(table, layout.heading_row, [best], others)


def _readable(mentions: Sequence[Mention]) -> bool:
    return any(mention.readable for mention in mentions)


def _choose_sheet(tables: Sequence[Table], name: str) -> tuple[Table, Sightings]:
    chosen = [table for table in tables if name.casefold() in ("", table.sheet.strip().casefold())]
    if not chosen:
        sheets = ", ".join(repr(table.sheet) for table in tables if table.sheet) or "none"
        raise TableError(f"There is no sheet {name!r} with anything on it. The file's sheets are: {sheets}.")
    holding = [(table, seen) for table in chosen if (seen := _sightings(table))]
    if len(holding) > 1:
        sheets = " and ".join(repr(table.sheet) for table, _ in holding)
        raise TableError(f"The sheets {sheets} all hold document numbers. Say which to check, with --sheet.")
    return holding[0] if holding else (chosen[0], {})


def _sightings(table: Table) -> Sightings:
    """From the top and a spread of the rest, or from every row if those show nothing."""
    height = len(table.rows)
    sample = sorted({*range(min(height, _SAMPLE)), *range(0, height, height // _SAMPLE + 1)})
    seen: Sightings = defaultdict(dict)
    for rows in (sample, range(_SAMPLE, height)):
        for row in rows:
            for column, cell in enumerate(table.rows[row]):
                if isinstance(cell, str) and len(cell) > 10 and _readable(found := mentions_in(cell.strip())):
                    seen[column][row] = {m.keys[0].rpartition(":")[2] for m in found if m.readable and m.keys}
        if seen:
            break
    return seen


def _disagree(first: dict[int, set[str]], second: dict[int, set[str]]) -> bool:
    return any(keys and first.get(row) and not keys <= first[row] for row, keys in second.items())


def _heading_row(table: Table, column: int, first_number: int) -> int | None:
    """Above the first number there may be titles, the headings, and rows whose numbers are unreadable."""
    above = [[cell_text(cell).lower() for cell in row] for row in table.rows[: min(first_number, _TOP)]]
    widths = [sum(map(bool, row)) for row in above]
    alone = all(sum(cell is not None for cell in row) <= 1 for row in table.rows[:_TOP])
    named = [n for n, row in enumerate(above) if _NUMBER_HEADING.match(row[column])]
    if alone:
        return named[-1] if named else None
    wide = [n for n, width in enumerate(widths) if width > 1 and width * 2 > max(widths)]
    plain = [n for n in wide if above[n][column] and not _NO_HEADING.search(above[n][column])]
    wordy = [n for n in wide if not any(map(_NO_HEADING.search, above[n]))]
    return next(iter([n for n in wide if n in named] or wordy or plain or named), None)


def _named(table: Table, name: str, seen: Sightings) -> Layout:
    """By its heading, or else by its letter or its place."""
    wanted = name.casefold().split()
    for row, cells in enumerate(table.rows[:_TOP]):
        found = [column for column, cell in enumerate(cells) if cell_text(cell).casefold().split() == wanted]
        if len(found) > 1 and not name.isdigit():
            letters = " and ".join(map(xl_col_to_name, found))
            raise TableError(f"Columns {letters} are all headed {name!r}. Give the letter of one.")
        if found and not name.isdigit() and row < min(seen.get(found[0], [_TOP])):
            return Layout(table, row, found)
    width = len(table.rows[0])
    for column in range(width):
        if name.upper() in (xl_col_to_name(column), str(column + 1)):
            return Layout(table, _heading_row(table, column, min(seen.get(column, [_TOP]))), [column])
    raise TableError(f"There is no column {name!r}. Give a heading, or a letter from A to {xl_col_to_name(width - 1)}.")


def _without_numbers(table: Table) -> Layout:
    """Every row will be unreadable, or in a shape that only a registry knows, so the column has to be beyond doubt."""
    filled = {column for row in table.rows for column, cell in enumerate(row) if cell is not None}
    layouts = [Layout(table, _heading_row(table, column, _TOP), [column]) for column in filled]
    if len(layouts) > 1:
        headed = ((layout, layout.heading(layout.columns[0]).lower()) for layout in layouts)
        layouts = [layout for layout, text in headed if _DOCUMENT_HEADING.search(text) and _NUMBER_HEADING.match(text)]
    if len(layouts) != 1:
        raise TableError(
            "No column holds a document number, such as ЕАЭС N RU Д-CN.РА01.В.12345/24, or a registry link. "
            "If one does, name it with --column."
        )
    return layouts[0]
