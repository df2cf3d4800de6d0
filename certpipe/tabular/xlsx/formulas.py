"""What a workbook does not save of its formulas: the address behind `HYPERLINK()`, and values never calculated.

Only texts and cells of the same sheet, joined, are worked out. No other formula is guessed at.
"""

import html
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from certpipe.tabular.sheets import EXCEL_CHARACTERS
from certpipe.tabular.table import UNCALCULATED, Cell, cell_text
from certpipe.tabular.xlsx.markup import PREFIX, column_of

_DOUBTFUL = re.compile(rb"<(?:/%bf>|%bf(?:\s[^>]*)?/>)(?!<v>(?!0?<))" % (PREFIX, PREFIX))  # far quicker to look for
_CELL = re.compile(
    rb"""<%bc\s(?=[^>]*?\br=["']([A-Z]{1,3})(\d+))([^>]*)>\s*""" % PREFIX
    + rb"""<%bf(?=[\s/>])(?:[^>]*?\ssi=["'](\d+))?[^>]*?(?:/>|>([^<]*)<[^>]*>)\s*""" % PREFIX
    + rb"(<%b(?:v|is)\b[^>]*>([^<]*))?" % PREFIX
)
_TEXT = r'"(?:[^"]|"")*+"'
_TERM = re.compile(rf"({_TEXT})|(\$?)([A-Z]{{1,3}})(\$?)(\d+)\b")
_PLAIN = rf"\s*(?:{_TEXT}|\$?[A-Z]{{1,3}}\$?\d+\b)\s*"
_PIECE = rf"(?:\s*(?:CONCATENATE|_xlfn\.CONCAT)\({_PLAIN}(?:[,&]{_PLAIN})*\)\s*|{_PLAIN})"
_JOINED = rf"{_PIECE}(?:&{_PIECE})*"
_CALL = re.compile(rf"HYPERLINK\((?P<address>{_JOINED})(?P<end>\)|,(?:(?P<label>{_JOINED})\))?)?")
_SHOWN = re.compile(rf"({_JOINED})|HYPERLINK\((?:{_JOINED},)?({_JOINED})\)")
_ERROR = re.compile(r"#(?:N/A|[A-Z/0]+[!?])")

Rows = Sequence[Sequence[Cell]]


class Formula(NamedTuple):
    row: int
    column: int
    text: bytes
    down: int  # how far it was filled from the cell in which it is written
    right: int

    @property
    def source(self) -> str:
        return html.unescape(self.text.decode(errors="replace"))


def uncalculated(xml: bytes, *, zero_is_none: bool) -> list[Formula]:
    """Some programs save no value, and some a zero. Empty text is a value: `IF(A1, B1, "")`."""

    def has_none(cell: re.Match[bytes]) -> bool:
        if b"str" in cell[3].lower():
            return cell[6] is None
        return not cell[7] or (zero_is_none and cell[7] == b"0")

    may_be = (b"<f" in xml or b":f" in xml) and _DOUBTFUL.search(xml)
    return [formula for formula, cell in _formulas(xml) if has_none(cell)] if may_be else []


def value_of(formula: Formula, rows: Rows) -> Cell:
    if not (found := _SHOWN.fullmatch(formula.source)):
        return UNCALCULATED
    cells = _terms(found[1] or found[2], formula, rows)
    if len(cells) == 1:
        return None if cells[0] == "" else cells[0]
    # An error spreads, and the text of a date or a fraction hangs on the locale.
    texts = [str(cell) for cell in cells if type(cell) in (str, int) and not _ERROR.fullmatch(str(cell))]
    known = len(texts) + cells.count(None) == len(cells) and sum(map(len, texts)) <= EXCEL_CHARACTERS
    return "".join(texts) or None if known else UNCALCULATED


def formula_links(xml: bytes, rows: Rows) -> dict[tuple[int, int], str]:
    """By row and column. If the cell's text does not tell which branch was taken, it gets the address of each."""
    formulas = (each for each, _ in _formulas(xml) if b"HYPERLINK" in each.text) if b"HYPERLINK" in xml else ()
    return {(each.row, each.column): found for each in formulas if (found := " ".join(_addresses(each, rows)))}


def _formulas(xml: bytes) -> Iterator[tuple[Formula, re.Match[bytes]]]:
    """One that was filled down is written once, and its other cells name it by an index."""
    shared: dict[bytes, tuple[bytes, int, int]] = {}
    for cell in _CELL.finditer(xml):
        row, column, index = int(cell[2]) - 1, column_of(cell[1]), cell[4]
        text, top, left = written = (cell[5], row, column) if cell[5] else shared.get(index, (b"", row, column))
        if index:
            shared[index] = written
        yield Formula(row, column, text, row - top, column - left), cell


def _addresses(formula: Formula, rows: Rows) -> Iterator[str]:
    def joined(terms: str) -> str:
        return "".join(map(cell_text, _terms(terms, formula, rows)))

    shown = cell_text(_cell(rows, formula.row, formula.column))
    for call in _CALL.finditer(formula.source):
        if call.start():  # it stands in a branch
            label = call["address"] if call["end"] == ")" else call["label"]
            if shown in ("", UNCALCULATED) or (label and joined(label).replace(" ", "") != shown.replace(" ", "")):
                continue
        address, unknown, _ = joined(call["address"]).partition(UNCALCULATED)
        # What follows may change its last part.
        yield address if call["end"] and not unknown else address[: address.rfind("/") + 1]


def _terms(terms: str, formula: Formula, rows: Rows) -> list[Cell]:
    return [
        text[1:-1].replace('""', '"')
        if text
        else _cell(
            rows, int(row) - 1 + formula.down * (not row_fixed), column_of(letters) + formula.right * (not fixed)
        )
        for text, fixed, letters, row_fixed, row in _TERM.findall(terms)
    ]


def _cell(rows: Rows, row: int, column: int) -> Cell:
    return rows[row][column] if 0 <= row < len(rows) and 0 <= column < len(rows[row]) else None
