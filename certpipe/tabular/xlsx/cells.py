"""Writes our cells into the rows of a sheet."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from functools import lru_cache

from certpipe.tabular.sheets import EXCEL_CHARACTERS, Link, cut_for_excel
from certpipe.tabular.table import Cell
from certpipe.tabular.xlsx.markup import (
    PREFIX,
    attribute,
    column_of,
    element,
    escaped,
    letters_of,
    prefixed,
    with_attribute,
)
from certpipe.tabular.xlsx.styles import Look

_ROW = re.compile(rb"""<(%b)row(?=[\s/>])(?:[^>]*?\sr=["'](\d+)["'])?[^>]*>""" % PREFIX)
_SPANS = re.compile(rb"""\sspans=["'][^"']*["']""")
_ADDRESS = re.compile(rb"""[^>]*?\sr=["']([A-Z]+)\d""")
_BATCH = 2000  # rows


class Styled(str):
    """Text with a look, or with the format of one of the sheet's own cells."""

    style: Look | int

    @classmethod
    def of(cls, text: str, style: Look | int) -> "Styled":
        made = cls(text)
        made.style = style
        return made


class CellWriter:
    def __init__(self, looks: Mapping[Look, int], *, from_1904: bool) -> None:
        self._looks = looks
        self._text, self._link, self._day, self._moment = map(looks.get, (Look.TEXT, Look.LINK, Look.DAY, Look.MOMENT))
        self._epoch = datetime.fromisoformat("1904-01-01" if from_1904 else "1899-12-30")
        self._dated = lru_cache(1 << 12)(self._days)

    def _days(self, cell: date) -> str:
        if isinstance(cell, datetime):
            return f's="{self._moment}"><v>{(cell.replace(tzinfo=None) - self._epoch) / timedelta(1)}</v>'
        return f's="{self._day}"><v>{cell.toordinal() - self._epoch.toordinal()}</v>'

    def xml(self, row: int, start: int, cells: Sequence[Cell]) -> str:
        """Text is inline, so it can never be a formula, and the workbook's own strings stay as they are."""
        written, number = [], row + 1
        for column, cell in enumerate(cells, start):
            if cell is None or cell == "":
                continue
            if isinstance(cell, str):
                style = self._link if type(cell) is Link else self._text
                if type(cell) is Styled:
                    style = self._looks[cell.style] if isinstance(cell.style, Look) else cell.style
                rest = _inline(cell, style)
            elif isinstance(cell, date):
                rest = self._dated(cell)
            elif isinstance(cell, bool | time):
                rest = _inline(str(cell), self._text)
            else:
                rest = f's="0"><v>{cell}</v>'
            written.append(f'<c r="{letters_of(column)}{number}" {rest}</c>')
        return "".join(written)

    def patched(
        self, xml: bytes, prefix: str, rows: Mapping[int, tuple[int, Sequence[Cell]]], cleared: range, columns: range
    ) -> Iterator[bytes]:
        """The content of `sheetData`, with `rows`: by place, the first column and the cells from there on.

        What the `cleared` rows had in `columns` goes.
        """
        waiting, batch = sorted(rows, reverse=True), list[bytes]()

        def new_rows(before: int) -> None:
            while waiting and waiting[-1] < before:
                place = waiting.pop()
                batch.append(prefixed(f'<row r="{place + 1}">{self.xml(place, *rows[place])}</row>', prefix))

        for place, opening, content in rows_in(xml):
            new_rows(place)
            if waiting and waiting[-1] == place:
                start, cells = rows[waiting.pop()]
                content = _with_cells(
                    content, place, start, columns.stop, prefixed(self.xml(place, start, cells), prefix)
                )
                opening = _SPANS.sub(b"", opening)
            elif place in cleared:
                content = _with_cells(content, place, columns.start, columns.stop, b"")
            batch.append(b"%b%b</%brow>" % (opening, content, prefix.encode()))
            if len(batch) > _BATCH:
                yield b"".join(batch)
                batch.clear()
        new_rows(1 << 30)
        yield b"".join(batch)


@lru_cache(1 << 12)  # most columns repeat a few texts
def _inline(cell: str, style: int) -> str:
    text = escaped(cut_for_excel(cell) if len(cell) * 2 > EXCEL_CHARACTERS else cell)
    return f's="{style}" t="inlineStr"><is><t xml:space="preserve">{text}</t></is>'


def rows_in(xml: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """Each row's place, opening tag and content. Some programs number neither rows nor cells."""
    place, at = -1, 0
    while found := _ROW.search(xml, at):
        place, opening, at = int(found[2]) - 1 if found[2] else place + 1, found[0], found.end()
        opening = opening if found[2] else with_attribute(opening, "r", place + 1)
        if opening.endswith(b"/>"):
            yield place, opening[:-2] + b">", b""
        else:
            at = xml.index(b"</%brow" % found[1], at)
            yield place, opening, xml[found.end() : at]


def cells_in(row: bytes) -> Iterator[tuple[int, bytes]]:
    column = -1
    for cell in element("c").finditer(row):
        column = column_of(address[1]) if (address := _ADDRESS.match(cell[0])) else column + 1
        yield column, cell[0]


def style_at(xml: bytes, place: int, before: int) -> int:
    """That of the row's last filled cell before a column, or 0."""
    row = next((content for at, _, content in rows_in(xml) if at >= place), b"")
    styles = [attribute(cell, "s") for column, cell in cells_in(row) if column < before and b"</" in cell]
    return int(styles[-1] or 0) if styles else 0


def _with_cells(row: bytes, place: int, start: int, stop: int, ours: bytes) -> bytes:
    last = _ADDRESS.match(row, at) if (at := row.rfind(b"<c ")) >= 0 else None
    if last and column_of(last[1]) < start and row.find(b"<c>", at) < 0 and b"extLst" not in row:
        return row + ours
    cells = list(cells_in(row))
    after = (with_attribute(cell, "r", f"{letters_of(n)}{place + 1}") for n, cell in cells if n >= stop)
    rest = element("extLst").search(row, row.rfind(cells[-1][1]) + len(cells[-1][1]) if cells else 0)
    return b"".join([*(cell for n, cell in cells if n < start), ours, *after, rest[0] if rest else b""])
