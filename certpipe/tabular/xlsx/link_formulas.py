"""The addresses behind `HYPERLINK()`. A workbook saves only the text that such a cell shows."""

import html
import re
from collections.abc import Iterator, Sequence

from certpipe.tabular.table import Cell, cell_text
from certpipe.tabular.xlsx.markup import column_of

# A formula that was filled down is written once, and its other cells name it by an index.
_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d+)"[^>]*><f(?:[^>]*? si="(\d+)")?[^>]*>([^<]*)')
_TERM = re.compile(r'"([^"]*)"|(\$?)([A-Z]{1,3})(\$?)(\d+)\b')
_PLAIN = r'\s*(?:"[^"]*"|\$?[A-Z]{1,3}\$?\d+\b)\s*'
_PIECE = rf"(?:\s*(?:CONCATENATE|_xlfn\.CONCAT)\({_PLAIN}(?:[,&]{_PLAIN})*\)\s*|{_PLAIN})"
_JOINED = rf"{_PIECE}(?:&{_PIECE})*"
_CALL = re.compile(rf"HYPERLINK\((?P<address>{_JOINED})(?P<end>\)|,(?:(?P<label>{_JOINED})\))?)?")


def formula_links(xml: bytes, rows: Sequence[Sequence[Cell]]) -> dict[tuple[int, int], str]:
    """By row and column. An address may be joined from texts and from cells of the same sheet.

    If the cell's text does not tell which branch of a formula was taken, it gets the address of each.
    """
    links, shared = {}, {}
    for letters, number, index, text in _CELL.findall(xml) if b"HYPERLINK" in xml else ():
        row, column = int(number) - 1, column_of(letters)
        if b"HYPERLINK" in text:
            shared[index] = list(_CALL.finditer(html.unescape(text.decode(errors="replace")))), row, column
        elif text or not index or index not in shared:
            continue
        calls, top, left = shared[index]
        if addresses := " ".join(_addresses(calls, rows, _text(rows, row, column), row - top, column - left)):
            links[row, column] = addresses
    return links


def _addresses(
    calls: Sequence[re.Match[str]], rows: Sequence[Sequence[Cell]], shown: str, down: int, right: int
) -> Iterator[str]:
    def joined(terms: str) -> str:
        return "".join(
            _text(rows, int(row) - 1 + down * (not row_fixed), column_of(letters) + right * (not fixed))
            if letters
            else text
            for text, fixed, letters, row_fixed, row in _TERM.findall(terms)
        )

    for call in calls:
        if call.start() and not shown.startswith("="):  # it stands in a branch, and the formula was calculated
            label = call["address"] if call["end"] == ")" else call["label"]
            if not shown or (label and joined(label).replace(" ", "") != shown.replace(" ", "")):
                continue
        address = joined(call["address"])
        yield address if call["end"] else address[: address.rfind("/") + 1]  # what follows may change its last part


def _text(rows: Sequence[Sequence[Cell]], row: int, column: int) -> str:
    return cell_text(rows[row][column]) if 0 <= row < len(rows) and 0 <= column < len(rows[row]) else ""
