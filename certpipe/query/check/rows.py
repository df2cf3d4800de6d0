"""What each row of somebody else's table names, once its columns are known."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from xlsxwriter.utility import xl_col_to_name

from certpipe.query.check.leftovers import like_a_document
from certpipe.query.check.mentions import Mention, mentions_in
from certpipe.tabular import Cell, Table, cell_text

_TOTAL = re.compile(r"(итого|всего|total|subtotal)\b", re.IGNORECASE)
_SECTION = re.compile(r"(раздел|группа|категория|section)\b", re.IGNORECASE)


read_cell = lru_cache(1 << 18)(mentions_in)


@dataclass(frozen=True)
class Layout:
    table: Table
    heading_row: int | None
    columns: Sequence[int]  # read together
    spare: Sequence[int] = ()  # read where those give no number, and able to cast doubt where they do
    earlier: range = range(0)  # the columns of an earlier check, which the new ones replace

    @property
    def rows(self) -> list[list[Cell]]:
        return self.table.rows[self.first_row :]

    def __str__(self) -> str:
        sheet = f" of the sheet {self.table.sheet!r}" if self.table.sheet else ""
        return f"column {' and '.join(map(self.name, self.columns))}{sheet}"

    def heading(self, column: int) -> str:
        return "" if self.heading_row is None else cell_text(self.table.rows[self.heading_row][column])

    def name(self, column: int) -> str:
        heading = self.heading(column)
        return str(xl_col_to_name(column)) + (f" ({heading[:60]})" if heading else "")

    @property
    def first_row(self) -> int:
        return 0 if self.heading_row is None else self.heading_row + 1

    def all_mentions(self) -> list[list[Mention] | None]:
        """For each row under the headings."""
        return [self.mentions(row, place) for place, row in enumerate(self.rows, self.first_row)]

    def mentions(self, row: Sequence[Cell], place: int = -1) -> list[Mention] | None:
        """None for a row that is no item: a blank one, a title or a total. With its `place`, merges and links count."""
        own = [mention for column in self.columns for mention in read_cell(self._text(row, place, column))]
        links = [link for column in self.columns for link in linked(self.table, place, column)]
        others, unread = [], []
        for column in self.spare:
            cell = read_cell(self._text(row, place, column))
            others += [*(mention for mention in cell if mention.readable), *linked(self.table, place, column)]
            unread += [m for m in cell if not m.readable and like_a_document(m.text, beside_number=_readable(cell))]
        numbers = [mention for mention in own if not mention.words]
        if _readable(numbers):
            return numbers + [m._replace(aside=True) for m in (*links, *others, *unread) if m not in numbers]
        if links or others:
            return [*links, *others, *(mention._replace(aside=True) for mention in (*numbers, *unread))]
        return numbers or (None if self._is_no_item(row, place) else own[:1])

    def _text(self, row: Sequence[Cell], place: int, column: int) -> str:
        return cell_text(row[column] if row[column] is not None else self._spanned.get((place, column)))

    @cached_property
    def _spanned(self) -> dict[tuple[int, int], Cell]:
        """A merged cell is read for each row and column that it spans."""
        rows, wanted = self.table.rows, {*self.columns, *self.spare}
        return {
            (row, column): rows[top][left]
            for top, bottom, left, right in self.table.merges
            if self.first_row <= top < len(rows) and left < len(rows[top])
            for column in wanted.intersection(range(left, right + 1))
            for row in range(top, min(bottom + 1, len(rows)))
        }

    @cached_property
    def _banners(self) -> set[int]:
        return {top for top, _, left, right in self.table.merges if right > left}

    @cached_property
    def _usual_width(self) -> int:
        widths = sorted(sum(cell is not None for cell in row) for row in self.rows[:500])
        return widths[len(widths) * 3 // 4]

    def _is_no_item(self, row: Sequence[Cell], place: int) -> bool:
        texts = [text for text in map(cell_text, row) if text]
        if not texts or any(map(_TOTAL.match, texts[:2])):
            return True
        if self.heading_row is not None and row == self.table.rows[self.heading_row]:
            return True
        return len(texts) == 1 and (self._usual_width > 2 or place in self._banners or bool(_SECTION.match(texts[0])))


def linked(table: Table, row: int, column: int) -> list[Mention]:
    address = table.links.get((row, column))
    return [mention for mention in read_cell(address) if mention.readable] if address else []


def _readable(mentions: Sequence[Mention]) -> bool:
    return any(mention.readable for mention in mentions)
