"""Brings a list into the form in which it is read. What is given back is still the list as it came."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from operator import itemgetter

from certpipe.clean.number import TYPED_SERIES, fold
from certpipe.clean.typed_number import ANY_YEAR, rejoined
from certpipe.language import LANGUAGES, tr, translated, worded
from certpipe.model.document import Production, Status
from certpipe.query.check.answers import COLUMNS, VERDICTS
from certpipe.query.check.fit.compare import FITS
from certpipe.query.check.fit.goods import fields_under
from certpipe.query.check.mentions import Mention
from certpipe.query.check.rows import SheetLayout, read_cell
from certpipe.tabular import Cell, Table, TableError, cell_text
from certpipe.tabular.xlsx.markup import letters_of

_SURE = COLUMNS.index("note") + 1  # so many headings tell an earlier result
_CLOSED = {_SURE: list(map(str, Production)), COLUMNS.index("fit"): list(FITS)}
_LONGEST_LINE = 1000
_TIME = re.compile(r"\d+[./-]\d+[./-]\d+")
_BEGINS_ANEW = re.compile(r"\W*(?:ЕАЭС|EAEU|РОСС|https?:)")
_BETWEEN_NUMBERS = re.compile(r"[,;\t]")
CODE_HEADING = re.compile(
    r"\bарт|\bкод|модел|заказ|сч[её]т|накладн|договор|парти|протокол|тамож|гтд|серия|sku|code|model|order|invoice"
)
# Of a year of make, an article or a price, the heading has some other word.
_NEUTRAL = re.compile(r"\W|\b(?:(?:номер|документ|соответстви|регистрац|document|registr|number)\w*|рег|no|of)\b")
_FURTHER = r"[2-9]|[дс]с|(?:сертиф|деклар|доп|втор|трет|друг|certif|declar|addition)[^\W\d]*|ещ[её]|часть|second|other"
_SERIAL_HEADING = re.compile(f"(?: *(?:{_FURTHER}))++")
_YEAR_HEADING = re.compile(f"(?=.*(?:год|year|суффикс))(?: *(?:{_FURTHER}|год|year|суффикс|выдачи|issue))++")
_SERIES = re.compile(rf"[\W_]*({TYPED_SERIES})(?:[\W_]|NO?|RU|KG|KZ|BY|AM|[CD])*")
_YEAR = re.compile(r"\W*(?:2\W?0)?(1[89]|[23]\d)(?:[.,]0+|\s*г(?:од)?)?\W*")
_YEAR_OF_DAY = re.compile(r"(?<!\d)20(\d\d)(?!\d)|[./](\d\d)$")
_SERIAL = re.compile(r"(?<!\d)\d{4,7}(?!\d)")
_SHORT_SERIAL = re.compile(r"[2-9]|\d{2,3}")  # Excel drops its zeros. 0 and 1 are «no» and «yes»
_PADDED_SERIAL = re.compile(r"0(?<!\d0)(?<!\d[.,]0)\d{4,6}(?!\d)")
_GAPS = (None, "/")

Sightings = dict[int, dict[int, list[Mention]]]  # by column and then row, the numbers. A link adds none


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


def completed_numbers(layout: SheetLayout, seen: Sightings) -> dict[int, list[Mention]]:
    """By row, what its numbers become with a series, a year or a further serial from a column of its own.

    Such a column may mean something else, so these can cast doubt and no more.
    """
    numbered = [*layout.columns, *(column for column in layout.spare if column in seen)]
    given = (number for column in numbered for row in seen.get(column, {}).values() for number in row)
    are_whole = all(len(each.keys) == 1 and not each.guesses for each in given) and not seen.keys().isdisjoint(numbered)
    parts, is_next = {}, False
    for column in range(len(layout.table.rows[0])):
        is_read = column in seen and column in layout.columns
        if not is_read and (found := _parts(layout, column, is_next, are_whole)):
            parts[column] = found
        is_next = (
            column in numbered or column in parts or (is_next and all(row[column] in _GAPS for row in layout.rows))
        )
    completed = {}
    for place in range(layout.first_row, len(layout.table.rows)) if parts else ():
        if not (row := {n: part for n in parts if (part := parts[n].get(layout.text(place, n)))}):
            continue
        cells = {n: [m.text for m in read_cell(layout.text(place, n)) if _stands_alone(m)] for n in numbered}
        texts = {n: cell for n, cell in cells.items() if cell}
        for column, part in row.items():
            if owners := texts.keys() - {column}:
                # A series stands before its number, and the rest behind it.
                *_, owner = min((abs(n - column), (n < column) == part.endswith(" "), n) for n in owners)
                texts[owner] = [_with_part(text, part) for text in texts[owner]]
        completed[place] = [m for n in texts for text in texts[n] if text not in cells[n] for m in read_cell(text)]
    return completed


def _stands_alone(mention: Mention) -> bool:
    """As against words, a link, or the ending of the number before it."""
    return not (mention.words or mention.ids) and mention.readable == read_cell(mention.text)[0].readable


def _parts(layout: SheetLayout, column: int, is_next: bool, are_whole: bool) -> dict[str, str]:
    """The column's texts that are parts of numbers, each as it is written in a cell: `ТС `, `/24` or `, 00002`.

    In a column that holds nothing but serials they have `;`, and count even if they do not fit the number.
    """
    heading = layout.heading(column).lower()
    words = _NEUTRAL.sub(" ", heading).strip()
    are_serials, is_next = bool(_SERIAL_HEADING.fullmatch(words)), is_next and not CODE_HEADING.search(heading)
    is_dated = "registered_on" in fields_under({column: heading})
    if are_whole and not (are_serials or is_next):
        return {}
    cells = [*map(str.strip, map(str, filter(None, map(itemgetter(column), layout.rows))))]
    if heading and not (are_serials or is_dated or _PADDED_SERIAL.search("\n".join(cells) if is_next else "")):
        cells = cells if not are_whole and len(set(cells[:1000])) < 100 else []  # series and years are few
    texts = set(cells) - {""}
    if is_next and not heading and (layout.heading_row is not None or len(cells) < len(layout.rows)):
        are_serials = all(map(_SERIAL.search, texts))
    if are_serials:
        serials = [text for text in texts if _SHORT_SERIAL.fullmatch(text) or _SERIAL.search(text)]
    else:  # no price has a zero in front, and codes that have one fill their column
        serials = [*filter(_PADDED_SERIAL.search, cells)] if is_next else []
        serials = [] if heading and 2 * len(serials) > len(layout.rows) else serials
    serials = [text for text in serials if not any(m.readable or m.elsewhere for m in read_cell(text))]
    mark = ";" if are_serials else ","
    parts = {text: f"{mark} {text.removesuffix('.0')}" for text in serials}
    if are_whole:
        return {} if all(map(_YEAR.fullmatch, texts)) else parts
    if is_dated:
        parts = {text: f"/{year[1] or year[2]}" for text in texts if (year := _YEAR_OF_DAY.search(text))}
    elif _YEAR_HEADING.fullmatch(words) or (
        (are_serials or (is_next and not words)) and all(map(_YEAR.fullmatch, texts))
    ):
        parts = {text: f"/{year[1]}" for text in texts if (year := _YEAR.fullmatch(text))}
    return parts | {t: f"{t[: found.end(1)]} " for t in texts if len(t) < 20 and (found := _SERIES.fullmatch(fold(t)))}


def _with_part(text: str, part: str) -> str:
    """A number's own series and year stand, whatever is beside it."""
    numbers = read_cell(text)
    if part.endswith(" "):
        keys = [*numbers[0].keys, *(key for key, _ in numbers[0].guesses)]
        return part + text if keys and ":" not in keys[0] else text
    if part.startswith("/"):
        return text + part if any(key.endswith(ANY_YEAR) for key, _ in numbers[-1].guesses) else text
    return text + part if part.startswith(";") or read_cell(text + part)[-1].readable else text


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
