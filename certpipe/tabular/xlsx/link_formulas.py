"""The addresses behind `HYPERLINK()`. A workbook saves only the text that such a cell shows."""

import html
import re
from collections.abc import Sequence

from certpipe.tabular.table import Cell, cell_text
from certpipe.tabular.xlsx.markup import column_of

# A formula that was filled down is written once, with the last row of its range.
_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d+)"[^>]*><f(?:[^>]*? ref="\w+:[A-Z]+(\d+)")?[^>]*>[^<]*?HYPERLINK\(([^<]+)')
_TERM = r'"([^"]*)"|\$?([A-Z]{1,3})(\$?)(\d+)\b'
_ADDRESS = re.compile(rf"\s*(?:CONCATENATE|_xlfn\.CONCAT)\(([^)]*)|((?:\s*(?:{_TERM})\s*&?)+)")


def formula_links(xml: bytes, rows: Sequence[Sequence[Cell]]) -> dict[tuple[int, int], str]:
    """By row and column. An address may be joined from texts and from cells of the same sheet."""

    def value(row: int, letters: str) -> str:
        column = column_of(letters)
        return cell_text(rows[row][column]) if 0 <= row < len(rows) and column < len(rows[row]) else ""

    links = {}
    for letters, first, last, arguments in _CELL.findall(xml) if b"HYPERLINK" in xml else ():
        address = _ADDRESS.match(html.unescape(arguments.decode(errors="replace")))
        terms = re.findall(_TERM, address[1] or address[2] or "") if address else []
        top, column = int(first) - 1, column_of(letters)
        for row in range(top, min(int(last or first), len(rows))) if terms else ():
            links[row, column] = "".join(
                value(int(number) - 1 + (0 if fixed else row - top), named) if named else text
                for text, named, fixed, number in terms
            )
    return links
