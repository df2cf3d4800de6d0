"""Brings a list into the form in which it is read. What is given back is still the list as it came."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from certpipe.clean.typed_number import rejoined
from certpipe.language import LANGUAGES, tr, translated, worded
from certpipe.model.document import Production, Status
from certpipe.query.check.answers import COLUMNS, VERDICTS
from certpipe.query.check.fit.compare import FITS
from certpipe.query.check.rows import read_cell
from certpipe.tabular import Cell, Table, TableError, cell_text
from certpipe.tabular.xlsx.markup import letters_of

_SURE = COLUMNS.index("note") + 1  # so many headings tell an earlier result
_CLOSED = {_SURE: list(map(str, Production)), COLUMNS.index("fit"): list(FITS)}
_LONGEST_LINE = 1000
_TIME = re.compile(r"\d+[./-]\d+[./-]\d+")
_BEGINS_ANEW = re.compile(r"\W*(?:ЕАЭС|EAEU|РОСС|https?:)")
_BETWEEN_NUMBERS = re.compile(r"[,;\t]")


def earlier_result(table: Table, asked_for: str) -> tuple[range, list[int]]:
    """The columns that an earlier check has added, and the rows of their headings."""
    if len(table.rows[0]) <= COLUMNS.index("last_checked"):  # so a narrow list need not wait for the catalogue
        return range(0), []
    headings = [translated(COLUMNS, language) for language in LANGUAGES]
    if any(asked_for in ours for ours in headings):
        return range(0), []
    found = [
        (place, start)
        for place, row in enumerate(table.rows if len(table.rows[0]) > _SURE else ())
        for ours in headings
        if ours[1] in row
        for start in range(1, len(row))
        if _are_headed(row[start : start + _SURE], ours[:_SURE])
    ]
    starts = [start for _, start in found] or [n for n in range(1, len(table.rows[0])) if _holds_verdicts(table, n)]
    if not starts:
        return range(0), []
    start, heading_rows = starts[0], [place for place, start in found if start == starts[0]]
    rows, widths = table.rows[min(heading_rows, default=0) :], range(_SURE, len(COLUMNS) + 1)
    if found:
        width = max(width for width in widths for ours in headings if _are_headed(rows[0][start:], ours[:width]))
    else:
        width = next((n for n, words in _CLOSED.items() if not _holds_only(rows, start + n, words)), len(COLUMNS))
    # Our last columns may be lacking, and the user's own may stand in their place.
    if any(cell is not None for row in rows for cell in row[start + width : start + len(COLUMNS)]):
        raise TableError(
            tr(
                "Columns {first} to {last} hold a part of an earlier result, and the new one would overwrite what "
                "stands behind them. Delete these columns, and check the list again.",
                first=letters_of(start),
                last=letters_of(start + width - 1),
            )
        )
    return range(start, start + len(COLUMNS)), heading_rows


def _holds_only(rows: Sequence[Sequence[Cell]], column: int, words: Sequence[str]) -> bool:
    known = {"", "-", *_words(words)}
    return all(known.issuperset(cell_text(cell).split("; ")) for row in rows for cell in row[column : column + 1])


def _are_headed(cells: Sequence[Cell], ours: Sequence[str]) -> bool:
    return list(map(_bare, cells[: len(ours)])) == ours


def _bare(heading: Cell) -> str:
    """In an Excel table, a heading that is taken gets a digit."""
    return re.sub(r" \d+$", "", cell_text(heading))


def _words(codes: Sequence[str]) -> set[str]:
    return {worded(code, language) for code in codes for language in LANGUAGES}


def _holds_verdicts(table: Table, column: int) -> bool:
    """For a sheet that had no room for headings. A document has its status and its time; the lack of one, its note."""
    verdicts, filled = _words(VERDICTS), False
    of_documents = _words(("valid", "terminated", "expired", "suspended"))
    for row in table.rows:
        if row[column] is not None:
            ours = dict(zip(COLUMNS, map(cell_text, row[column:]), strict=False))
            has_document = ours.get("registry_status") and _TIME.match(ours.get("last_checked", ""))
            if row[column] not in verdicts or not (has_document if row[column] in of_documents else ours.get("note")):
                return False
            filled = True
    return filled and _holds_only(table.rows, column + COLUMNS.index("registry_status"), list(map(str, Status)))


def remains_of_result(table: Table, top: int) -> dict[int, str]:
    """Our columns and their headings, where the user has moved some, deleted some, or put others among them."""
    for ours in (translated(COLUMNS, language) for language in LANGUAGES):
        verdict, number, time = ours[0], ours[1], ours[COLUMNS.index("last_checked")]
        for place, row in enumerate(table.rows[:top]):
            at = {cell: n for n, cell in enumerate(row)}
            below = {cells[at[verdict]] for cells in table.rows[place + 1 :]} if verdict in at else set()
            judged = [at[verdict]] if below and not below.isdisjoint(_words(VERDICTS)) else []
            if judged or (number in at and time in at):  # any one heading may be the user's own
                columns = (*judged, *range(at[number] if number in at else judged[0], len(row)))
                return {n: cell_text(row[n]) for n in columns if _bare(row[n]) in ours}
    return {}


def without_result(table: Table, columns: Collection[int], heading_rows: Sequence[int]) -> Table:
    """Further rows of headings are those of other sheets, which a CSV file has in one."""
    if not columns:
        return table
    top, repeated = min(heading_rows, default=0), set(heading_rows[1:])
    rows = [
        [None if (place >= top and n in columns) or place in repeated else cell for n, cell in enumerate(row)]
        for place, row in enumerate(table.rows)
    ]
    return replace(table, rows=rows, links={at: link for at, link in table.links.items() if at[1] not in columns})


def unwrapped(table: Table) -> Table:
    """Text from a PDF may have a number's end on a line of its own. Then both lines get all of it."""
    rows, blank = list(table.rows), len(table.rows[0]) - 1
    for place in range(1, len(rows)):
        if rows[place].count(None) == blank:
            column, second = next((n, cell_text(cell)) for n, cell in enumerate(rows[place]) if cell is not None)
            first = cell_text(rows[place - 1][column])
            if first and _may_be_wrapped(first, second) and (whole := rejoined(first, second)):
                for at, text in enumerate(whole, place - 1):
                    rows[at] = [*rows[at][:column], text, *rows[at][column + 1 :]]
    return replace(table, rows=rows)


def _may_be_wrapped(first: str, second: str) -> bool:
    """A quick test that passes over the lines of a plain list."""
    if len(first + second) > 2 * _LONGEST_LINE or _BEGINS_ANEW.match(second):
        return False
    last = read_cell(first)[-1]
    return not (last.readable and second[:1].isalpha() and first.rstrip(".,;").endswith((last.text, ".pdf")))


def a_number_a_line(text: str) -> str:
    """Pasted numbers may be divided by commas. Text with much else between its commas is a table or a letter."""
    lines = [[piece.strip() for piece in _BETWEEN_NUMBERS.split(line) if piece.strip()] for line in text.splitlines()]
    pieces = [piece for line in lines if len(line) > 1 for piece in line]
    is_table = '"' in text or ("\t" in text and sum(map(bool, lines)) > 1) or (lines and _is_heading(lines[0]))
    if not pieces or is_table or 4 * sum(read_cell(piece)[0].words for piece in pieces) > len(pieces):
        return text
    rows: list[str] = []
    for line in lines:
        for place, piece in enumerate(line):
            # A shortened number, or a date, belongs to the number before it.
            if place and not any(m.readable or m.elsewhere for m in read_cell(piece)) and not _is_whole(piece):
                rows[-1] += f", {piece}"
            else:
                rows.append(piece)
    return "sep=\t\n" + "\n".join(rows)


def _is_heading(pieces: Sequence[str]) -> bool:
    return len(pieces) > 1 and all(read_cell(piece)[0].words for piece in pieces)


def _is_whole(piece: str) -> bool:
    """Meant for a number of its own, though it does not read as one."""
    return read_cell(piece)[0].names_none or (len(piece) > 16 and not read_cell(piece)[0].words)
