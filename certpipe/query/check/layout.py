"""Finds the sheet, the headings and the column of numbers in somebody else's table."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from xlsxwriter.utility import xl_col_to_name

from certpipe.clean.typed_number import may_hold_number
from certpipe.model.memory import rare_collections
from certpipe.query.check.answers import COLUMNS
from certpipe.query.check.leftovers import like_a_document
from certpipe.query.check.rows import Layout, linked, read_cell
from certpipe.query.headings import translated
from certpipe.tabular import Cell, Table, TableError, cell_text

_TOP = 50  # rows in which the headings are looked for
_NUMBER_HEADING = re.compile(
    r"(?!.*(\d|\b(нет?|без|not|отказное)\b|\bno \w)).*?(номер|№|number|\bno\.?$)"
    r"|(сертификат|декларац|документ|ссылка|файл|certificate|declaration|document|link|url|file)\w*$"
)
_NO_HEADING = re.compile(r"\d\d|^(нет|не|без|б/н|отказное|n/a|none)\b")
_DOCUMENT_HEADING = re.compile("сертиф|деклар|certif|declar")
_REMARK_HEADING = re.compile("примеч|коммент|note|comment|remark")

_OTHER_HEADING = re.compile("бланк|аттестат|орган|протокол|дата|срок")
_CODE_HEADING = re.compile(
    r"\bарт|\bкод|модел|заказ|сч[её]т|накладн|договор|парти|протокол|sku|code|model|order|invoice"
)
_SUCCESSION = re.compile(r"стар[ыа]|нов[ыа]|прежн|предыдущ|замен|\b(old|new|previous)\b")

Sightings = dict[int, dict[int, set[str]]]  # by column and then row, the numbers' keys without their series


@rare_collections()
def find_layout(tables: Sequence[Table], *, column: str = "", sheet: str = "") -> Layout:
    """Raises `TableError` rather than guess between columns or sheets."""
    earlier = {table.sheet: _earlier_result(table, column) for table in tables}
    table, seen = _choose_sheet([_blanked(table, earlier[table.sheet]) for table in tables], sheet)
    return replace(_in_sheet(table, seen, column), earlier=earlier[table.sheet])


def _earlier_result(table: Table, asked_for: str) -> range:
    """A list that was corrected and is checked again has our own columns, with the numbers as they were."""
    for ours in (translated(COLUMNS, language) for language in ("en", "ru")):
        for row in table.rows[:_TOP] if asked_for not in ours else ():
            if ours[0] in row and row[(start := row.index(ours[0])) : start + len(ours)] == ours:
                return range(start, start + len(ours))
    return range(0)


def _blanked(table: Table, columns: range) -> Table:
    if not columns:
        return table
    rows = [[None if column in columns else cell for column, cell in enumerate(row)] for row in table.rows]
    return replace(table, rows=rows, links={at: link for at, link in table.links.items() if at[1] not in columns})


def _in_sheet(table: Table, seen: Sightings, column: str) -> Layout:
    if column:
        return _named(table, column, seen)
    # Numbers outrank links: a link that is out of date can lead to another document.
    ranked = sorted(seen, key=lambda c: (-sum(map(bool, seen[c].values())), -len(seen[c]), c))
    if not ranked:
        return _without_numbers(table)
    layout = Layout(table, _heading_row(table, ranked[0], min(seen[ranked[0]])), ranked[:1])
    headings = [layout.heading(place).lower() for place in range(len(table.rows[0]))]
    plain = [c for c in ranked if not _REMARK_HEADING.search(headings[c])] or ranked
    named = (c for c, text in enumerate(headings) if _DOCUMENT_HEADING.search(text) and _NUMBER_HEADING.match(text))
    columns = {plain[0], *(c for c in plain if _holds_numbers(layout, c, seen[c]))}
    columns |= {c for c in named if not _OTHER_HEADING.search(headings[c]) and any(seen.get(c, {0: {""}}).values())}
    rivals = [c for c in columns if _disagree(seen[plain[0]], seen.get(c, {}))]
    if rivals and any(_SUCCESSION.search(headings[c]) for c in (plain[0], *rivals)):
        raise TableError(
            f"Columns {' and '.join(map(layout.name, sorted([plain[0], *rivals])))} hold different document numbers. "
            "Say which to check, with --column."
        )
    rest = (c for c, text in enumerate(headings) if c not in seen and not _CODE_HEADING.search(text))
    unread = [c for c in rest if any(like_a_document(cell_text(row[c])) for row in table.rows)]
    return Layout(table, layout.heading_row, sorted(columns), [c for c in (*ranked, *unread) if c not in columns])


def _holds_numbers(layout: Layout, column: int, seen: dict[int, set[str]]) -> bool:
    """As against a column of links, or one of descriptions that quote a number now and then."""
    numbers = sum(map(bool, seen.values()))
    return numbers > 0 and numbers * 2 >= sum(not _is_wordy(row[column]) for row in layout.rows)


def _is_wordy(cell: Cell) -> bool:
    return len(cell_text(cell)) < 12  # blank, or «нет»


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
    """From every row, since a column may be empty for most of them."""
    seen: Sightings = defaultdict(dict)
    for row, column in table.links:
        if row < len(table.rows) and column < len(table.rows[0]) and linked(table, row, column):
            seen[column][row] = set()
    for row, cells in enumerate(table.rows):
        for column, cell in enumerate(cells):
            if isinstance(cell, str) and len(cell) > 10 and ("/" in cell or may_hold_number(cell)):
                found = [mention for mention in read_cell(cell.strip()) if mention.readable]
                if found:
                    seen[column][row] = {(m.keys or m.guesses[0])[0].rpartition(":")[2] for m in found if not m.ids}
    return dict(seen)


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
