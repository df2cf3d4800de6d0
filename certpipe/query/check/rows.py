"""What each row of somebody else's table names, once its columns are known."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import pairwise, starmap

from certpipe.language import Text, joined, tr
from certpipe.query.check.fit.goods import FIELDS, LONGEST_VALUE, TITLES, Goods, fields_under
from certpipe.query.check.leftovers import like_a_document
from certpipe.query.check.mentions import Mention, mentions_in
from certpipe.query.check.totals import is_no_item
from certpipe.tabular import Cell, Table, cell_text
from certpipe.tabular.xlsx.markup import letters_of

AWAITED = r"в (?:работе|процессе)|оформля\w+|на оформлении|ожида[ею]\w+|запрошен\w*|pending"
_DISOWNS = re.compile(
    rf"\b(?:нет?|отказн\w+|аналог\w*|стар[аоы]\w|прежн\w+|раньше|был[аи]?|{AWAITED}|not|old|former)\b", re.IGNORECASE
)
_BEFORE_A_NUMBER = re.compile(r"\D*")
_ARTICLE = re.compile(r"артикул|\bарт\b|\bsku\b|article|^код( товара)?$|^(item )?code$", re.IGNORECASE)
NAME = re.compile(r"наименован|назван|номенклатур|^товар|^продук|\bname\b|^product|^goods|^item|descr", re.IGNORECASE)
_EMPTY = Mention("", readable=False, words=True)

read_cell = lru_cache(1 << 18)(mentions_in)


@dataclass(frozen=True)
class SheetLayout:
    table: Table  # as it is read: without an earlier result, and with wrapped numbers made whole
    given: Table
    heading_row: int | None
    columns: Sequence[int]  # read together
    spare: Sequence[int] = ()  # read where those give no number, and able to cast doubt where they do
    earlier: range = range(0)  # the columns of an earlier check, which the new ones replace
    fields: Mapping[str, Sequence[int]] = field(default_factory=dict)  # the columns about the goods
    hints: int = 0  # rows under the headings that belong to them
    subheadings: Mapping[int, str] = field(default_factory=dict)
    completed: Mapping[int, Sequence[Mention]] = field(default_factory=dict)  # by row, with parts from other columns

    @property
    def rows(self) -> list[list[Cell]]:
        return self.table.rows[self.first_row :]

    @property
    def description(self) -> Text:
        columns = tr("column {names}", names=joined(map(self.name, self.columns), tr(" and ")))
        return (
            tr("{columns} of the sheet '{sheet}'", columns=columns, sheet=self.table.sheet)
            if self.table.sheet
            else columns
        )

    @property
    def compared(self) -> Text:
        named = ((TITLES[name], ", ".join(map(self.name, columns))) for name, columns in self.fields.items())
        return joined((tr("{fact} in {columns}", fact=fact, columns=columns) for fact, columns in named), "; ")

    def heading(self, column: int) -> str:
        own = "" if self.heading_row is None else cell_text(self.table.rows[self.heading_row][column])
        return self.subheadings.get(column, own)

    def name(self, column: int) -> str:
        heading = self.heading(column)
        return letters_of(column) + (f" ({heading[:60]})" if heading else "")

    @property
    def first_row(self) -> int:
        return 0 if self.heading_row is None else self.heading_row + 1

    def mentions(self, place: int) -> list[Mention] | None:
        """None for a row that is no item: a blank one, a title or a total."""
        if place < self.first_row + self.hints or place in self._later_headings:
            return None
        own = [mention for column in self.columns for mention in read_cell(self.text(place, column))]
        if len(own) == 1 and own[0].readable:
            text = "".join([self.text(place, column) for column in self.columns])
            if text != own[0].text and _DISOWNS.search(_BEFORE_A_NUMBER.findall(text)[0]):
                return [_EMPTY, own[0]._replace(aside=True)]
            if self._has_no_asides:
                return own
        links = [link for column in self.columns for link in linked(self.table, place, column)]
        if not _readable(own) and (stale := self._stale_links(place)):
            return [_EMPTY, *(link._replace(aside=True) for link in stale)]
        others, unread, elsewhere, quoted = [], [], [], []
        for column in self.spare:
            cell = [*read_cell(self.text(place, column)), *linked(self.table, place, column)]
            readable = [mention for mention in cell if mention.readable]
            others += readable
            quoted += readable if readable and self._is_overruled(place, column, own) else []
            elsewhere += [mention for mention in cell if mention.elsewhere]
            rest = (mention for mention in cell if not mention.readable and not mention.elsewhere)
            unread += [m for m in rest if like_a_document(m.text, beside_number=_readable(cell))]
        numbers = [mention for mention in own if not mention.words]
        elsewhere += [link for link in links if link.elsewhere]
        links = [link for link in links if link.readable]
        completed = [mention._replace(aside=True) for mention in self.completed.get(place, ())]
        if _readable(numbers):
            return (
                numbers + [m._replace(aside=True) for m in (*links, *others, *unread) if m not in numbers] + completed
            )
        if quoted and quoted == others and not links:
            return [own[0] if own else _EMPTY, *(mention._replace(aside=True) for mention in quoted)]
        if links or others:
            doubts = (mention._replace(aside=True) for mention in (*numbers, *unread) if not mention.elsewhere)
            return [*links, *others, *doubts, *completed]
        if numbers or elsewhere or self._is_no_item(place):
            return [*numbers, *completed] if numbers else elsewhere or None
        return unread or sorted(own, key=lambda mention: mention.names_none)[:1]

    def all_goods(self) -> list[Goods | None]:
        """None for a row that says nothing of them."""
        starts = [self.first_row, *self._later_headings, len(self.table.rows)]
        fields = [self.fields, *map(self._fields_under, self._later_headings)]
        tables = zip(starmap(range, pairwise(starts)), fields, strict=True)
        return [goods for places, own in tables for goods in self._goods(places, own)]

    def _fields_under(self, place: int) -> Mapping[str, Sequence[int]]:
        """Those of the first table that the user has not left out, in the columns that a later one has them in."""
        headings = dict(enumerate(map(cell_text, self.table.rows[place])))
        found = fields_under(headings)
        return {
            name: columns if all(headings[n] == self.heading(n) for n in columns) else found.get(name, ())
            for name, columns in self.fields.items()
        }

    def _goods(self, places: range, fields: Mapping[str, Sequence[int]]) -> list[Goods | None]:
        if not fields:
            return [None] * len(places)

        def texts(columns: Sequence[int]) -> list[str]:
            cells = [[self.text(place, column)[:LONGEST_VALUE] for place in places] for column in columns]
            if len(cells) > 1:
                return ["\n".join(filter(None, row)) for row in zip(*cells, strict=True)]
            return cells[0] if cells else [""] * len(places)

        rows = zip(*(texts(fields.get(name, ())) for name in FIELDS), strict=True)
        return [Goods._make(row) if any(row) else None for row in rows]

    def label(self, place: int) -> list[str]:
        """The row's own article and name, by which its owner knows it."""
        return [text for column in self._label_columns if (text := self.text(place, column))]

    def text(self, place: int, column: int) -> str:
        cell = self.table.rows[place][column]
        return cell_text(cell if cell is not None else self._spanned.get((place, column)))

    @cached_property
    def _has_no_asides(self) -> bool:
        return not (self.spare or self.table.links or self.completed)

    @cached_property
    def _later_headings(self) -> dict[int, None]:
        """The rows that begin another page or table. Each has ours and most other headings again, and no link."""
        if self.heading_row is None:
            return {}
        first, rows = self.first_row + self.hints, self.table.rows
        headings, ours = {*rows[self.heading_row]} - {None}, rows[self.heading_row][self.columns[0]]
        again = (n for n in range(first, len(rows)) if ours in rows[n])
        again = (n for n in again if 2 * len(headings.intersection(rows[n])) > len(headings))
        return dict.fromkeys(n for n in again if not any(linked(self.table, n, column) for column in self.columns))

    @cached_property
    def _label_columns(self) -> list[int]:
        free = [n for n in range(len(self.table.rows[0])) if n not in self.columns and n not in self.earlier]
        article, name = ([n for n in free if heading.search(self.heading(n))][:1] for heading in (_ARTICLE, NAME))
        letters = {n: sum(_letters(cell_text(row[n])) for row in self.rows[:50]) for n in free}
        wordiest = sorted((n for n in free if letters[n] and n not in self.spare), key=lambda n: -letters[n])
        return list(dict.fromkeys(article + (name or wordiest[:1])))

    @cached_property
    def _spanned(self) -> dict[tuple[int, int], Cell]:
        """A merged cell is read for each row and column that it spans."""
        rows = self.table.rows
        return {
            (row, column): rows[top][left]
            for top, bottom, left, right in self.table.merges
            if self.first_row <= top < len(rows) and left < len(rows[top])
            for column in range(left, min(right + 1, len(rows[top])))
            for row in range(top, min(bottom + 1, len(rows)))
        }

    @cached_property
    def _banners(self) -> set[int]:
        return {top for top, _, left, right in self.table.merges if right > left}

    @cached_property
    def _usual_width(self) -> int:
        widths = sorted(sum(cell is not None for cell in row) for row in self.rows[:500])
        return widths[len(widths) * 3 // 4]

    def _is_overruled(self, place: int, column: int, own: Sequence[Mention]) -> bool:
        """Beside «нет» or «в работе», a number in a sentence may be that of other goods, or a former one."""
        text = self.text(place, column)
        if not (own[0].words and _letters(own[0].text) if own else _DISOWNS.search(text)):
            return False
        numbers = [mention.text for mention in read_cell(text) if mention.readable]
        return bool(numbers) and _letters(text) > sum(map(_letters, numbers)) + 2

    def _stale_links(self, place: int) -> list[Mention]:
        """A cell keeps its hyperlink when «нет» is typed over its number. They count if the row has no others."""
        links = {n: found for n in (*self.columns, *self.spare) if (found := linked(self.table, place, n))}
        if not links:
            return []
        denying = {n for n in self.columns if _DISOWNS.search(self.text(place, n))}
        is_denied = denying and denying >= links.keys() & {*self.columns}
        return [link for found in links.values() for link in found if link.readable] if is_denied else []

    def _is_no_item(self, place: int) -> bool:
        makers = [self.text(place, n) for name in ("brand", "manufacturer") for n in self.fields.get(name, ())]
        own, row = [self.text(place, n) for n in self.columns], map(cell_text, self.table.rows[place])
        return is_no_item([*filter(None, row)], own, makers, wide=self._usual_width > 2 or place in self._banners)


@dataclass(frozen=True)
class Layout:
    sheets: Sequence[SheetLayout]
    warnings: Sequence[str] = ()
    summary: str = ""  # the sheet that an earlier check has added

    @property
    def description(self) -> Text:
        return joined((sheet.description for sheet in self.sheets), ", ")

    def places(self) -> list[tuple[SheetLayout, int]]:
        """Each row under the headings, sheet after sheet."""
        return [(sheet, place) for sheet in self.sheets for place in range(sheet.first_row, len(sheet.table.rows))]

    def all_mentions(self) -> list[list[Mention] | None]:
        return [sheet.mentions(place) for sheet, place in self.places()]

    def named(self) -> list[Mention]:
        """All that the rows' verdicts rest on. A link beside a number is taken for that document's."""
        return [each for row in self.all_mentions() for each in row or () if not (each.aside and each.ids)]

    def all_goods(self) -> list[Goods | None]:
        return [goods for sheet in self.sheets for goods in sheet.all_goods()]


def linked(table: Table, row: int, column: int) -> list[Mention]:
    address = table.links.get((row, column))
    return [mention for mention in read_cell(address) if mention.readable or mention.elsewhere] if address else []


def _letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def _readable(mentions: Sequence[Mention]) -> bool:
    return any(mention.readable for mention in mentions)
