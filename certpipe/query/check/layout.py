"""Finds the sheets, the headings and the column of numbers in somebody else's table."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from certpipe.clean.typed_number import may_hold_number
from certpipe.language import LANGUAGES, joined, tr, translated
from certpipe.model.memory import rare_collections
from certpipe.query.check.fit.goods import FIELDS, fields_under
from certpipe.query.check.leftovers import like_a_document
from certpipe.query.check.mentions import Mention
from certpipe.query.check.parts import CODE_HEADING, Sightings, completed_numbers
from certpipe.query.check.rows import AWAITED, NAME, Layout, SheetLayout, linked, read_cell
from certpipe.query.check.tidying import earlier_result, remains_of_result, unwrapped, without_result
from certpipe.tabular import Cell, Table, TableError, cell_text
from certpipe.tabular.xlsx.markup import letters_of
from certpipe.tabular.xlsx.patch import copy_name

SUMMARY = "certpipe summary"
_TOP = 50  # rows in which the headings are looked for
_NUMBER_HEADING = re.compile(
    r"(?!.*(\d|\b(нет?|без|not|отказное)\b|\bno \w)).*?(номер|№|number|\bno\.?$)"
    r"|(сертификат|декларац|документ|ссылка|файл|certificate|declaration|document|link|url|file)\w*$"
)
_NO_HEADING = re.compile(rf"\d\d|^(нет|не|без|б/н|отказное|n/a|none|{AWAITED})\b")
_DOCUMENT_HEADING = re.compile("сертиф|деклар|certif|declar")
_REMARK_HEADING = re.compile("примеч|коммент|note|comment|remark")

_OTHER_HEADING = re.compile("бланк|аттестат|орган|протокол|дата|срок|тамож|гтд|customs")
_SUCCESSION = re.compile(r"стар[ыа]|нов[ыа]|прежн|предыдущ|замен|\b(old|new|previous)\b")
_HINT = re.compile(
    r"(не)?обязательное( поле)?$|(введите|укажите|выберите|заполните|добавьте|максимальное количество|максимум|это)\s"
    r"|(required|optional)( field)?$"
)


class ColumnNeeded(TableError):
    """A page adds its own advice to the message, in place of the command line's."""

    def __str__(self) -> str:
        return f"{self.args[0]} Name the column to check, with --column."


@rare_collections()
def find_layout(
    tables: Sequence[Table], *, column: str = "", sheet: str = "", fields: Mapping[str, str] | None = None
) -> Layout:
    """Each sheet that holds numbers, or the one that is named. Raises `TableError` rather than guess at a column."""
    summary = next((table.sheet for table in tables if len(tables) > 1 and _is_our_summary(table)), None)
    ours = {summary, *(copy_name(table.sheet) for table in tables)}
    lists = [_List(table, column) for table in tables if table.sheet not in ours]
    chosen = [each for each in lists if sheet.casefold() in ("", each.given.sheet.strip().casefold())]
    if not chosen:
        names = ", ".join(repr(each.given.sheet) for each in lists if each.given.sheet) or "-"
        raise TableError(
            tr(
                "There is no sheet '{sheet}' with anything on it. The file's sheets are: {names}.",
                sheet=sheet,
                names=names,
            )
        )
    wanted = [each for each in chosen if each.seen] or chosen[:1]
    found, refusals = [], []
    for each in wanted:
        try:
            layout = each.named(column) if column else each.unaided()
            found.append(replace(layout, completed=completed_numbers(layout, each.seen)))
        except TableError as error:
            named = tr("Sheet '{sheet}': {problem}", sheet=each.given.sheet, problem=error.args[0])
            refusals.append(type(error)(named) if len(wanted) > 1 else error)
    warnings = [_uncalculated(each.given) for each in chosen if each.given.uncalculated]
    if refusals and not (column and found):
        raise type(refusals[0])(joined([*warnings, refusals[0].args[0]]))
    found += filter(None, (each.headed_as(found[0]) for each in chosen if each not in wanted))
    found.sort(key=lambda layout: [table.sheet for table in tables].index(layout.given.sheet))
    first_rows = {each.given.sheet: each.first_row for each in found}
    for name, seen in ((each.given.sheet, each.seen) for each in lists if each.seen):
        if name not in first_rows:
            warnings.append(tr("The sheet '{sheet}' holds document numbers too, and was not checked.", sheet=name))
        titles = {row + 1 for rows in seen.values() for row in rows if row < first_rows.get(name, 0)}
        for row in map(str, sorted(titles)):
            where = tr("{columns} of the sheet '{sheet}'", columns=row, sheet=name) if name else row
            warnings.append(tr("Row {row} is taken for a title, so its number was not checked.", row=where))
    for each in (each for each in wanted if each.remains):
        where, name = ", ".join(map(letters_of, each.remains)), each.given.sheet
        where = tr("{columns} of the sheet '{sheet}'", columns=where, sheet=name) if name else where
        warnings.append(tr("What is left of an earlier result was not read or renewed: {columns}.", columns=where))
    return Layout(_with_fields(found, fields or {}), warnings, summary or "")


def _uncalculated(table: Table) -> str:
    where = ", ".join(map(letters_of, table.uncalculated))
    return tr(
        "Formulas that were never calculated were not read: {columns}. Open the file in Excel, save it, and check it "
        "again.",
        columns=tr("{columns} of the sheet '{sheet}'", columns=tr("column {names}", names=where), sheet=table.sheet),
    )


def _with_fields(sheets: Sequence[SheetLayout], named: Mapping[str, str]) -> list[SheetLayout]:
    """What the user has named comes before what the headings suggest."""
    result, lacking = [], {column for column in named.values() if column}
    for sheet in sheets:
        headings = {n: sheet.heading(n) for n in range(len(sheet.table.rows[0]))}
        chosen = {name: _columns_called(column, headings) for name, column in named.items() if column}
        lacking -= {named[name] for name, columns in chosen.items() if columns}
        taken = {*sheet.columns}.union(*chosen.values())
        own = _own_table(list(headings.values()), sheet.columns[0])
        found = fields_under({n: headings[n] for n in own if n not in taken})
        fields = {name: chosen.get(name) or (found.get(name, []) if named.get(name) != "" else []) for name in FIELDS}
        result.append(replace(sheet, fields={name: columns for name, columns in fields.items() if columns}))
    if lacking:
        raise _no_column(min(lacking), len(sheets[0].table.rows[0]))
    return result


def _own_table(headings: Sequence[str], column: int) -> range:
    """All columns, unless the headings begin anew: one of goods comes again, and so does that of this column."""
    twins = [n for n, heading in enumerate(headings) if heading and heading == headings[column]]
    width = twins[1] - twins[0] if len(twins) > 1 else len(headings)
    repeated = [n for n, heading in enumerate(headings[:-width]) if heading and heading == headings[n + width]]
    if not any(n not in twins and NAME.search(headings[n]) for n in repeated):
        return range(len(headings))
    start = column - (column - repeated[0]) % width
    return range(start, min(start + width, len(headings)))


def _columns_called(name: str, headings: Mapping[int, str]) -> list[int]:
    """By its heading, or else by its letter or its place."""
    headed = [n for n, heading in headings.items() if heading.casefold().split() == name.casefold().split()]
    return headed or [n for n in headings if name.upper() in (letters_of(n), str(n + 1))]


def _no_column(name: str, width: int) -> TableError:
    last = letters_of(width - 1)
    return TableError(
        tr("There is no column '{name}'. Give a heading, or a letter from A to {last}.", name=name, last=last)
    )


def _is_our_summary(table: Table) -> bool:
    """The name alone would not do: a sheet of the user's own may have it."""
    marks = [re.sub(r" \d+$", "", table.sheet), *(row[0] for row in table.rows[:2])]
    return any(marks == translated([SUMMARY, "sheet", "Numbers in"], language) for language in LANGUAGES)


class _List:
    def __init__(self, given: Table, asked_for: str) -> None:
        self.given = given
        self.earlier, self.earlier_headings = earlier_result(given, asked_for)
        self.table = unwrapped(without_result(given, self.earlier, self.earlier_headings))
        self.seen = _sightings(self.table)
        remains = remains_of_result(self.table, _TOP) if len(self.seen) > 1 else {}
        self.remains = sorted(remains.keys() - set(_columns_called(asked_for, remains)))
        if self.remains and (rest := {n: rows for n, rows in self.seen.items() if n not in self.remains}):
            self.table, self.seen = without_result(self.table, self.remains, ()), rest
        else:
            self.remains = []

    def unaided(self) -> SheetLayout:
        table, seen = self.table, self.seen
        # Numbers outrank links: a link that is out of date can lead to another document.
        ranked = sorted(seen, key=lambda c: (-sum(map(bool, seen[c].values())), -len(seen[c]), -max(seen[c]), c))
        if not ranked:
            return self._without_numbers()
        layout = self._under_headings(ranked[0])
        seen = {c: {row: keys for row, keys in seen[c].items() if row >= layout.first_row} for c in ranked}
        headings = [layout.heading(place).lower() for place in range(len(table.rows[0]))]
        plain = [c for c in ranked if seen[c] and not _REMARK_HEADING.search(headings[c])] or ranked
        named = (c for c, text in enumerate(headings) if _names_documents(text))
        goods = {c for c in plain if NAME.search(headings[c]) and not _DOCUMENT_HEADING.search(headings[c])}
        columns = {plain[0], *(c for c in plain[1:] if c not in goods and _holds_numbers(layout, c, seen[c]))}
        columns |= {c for c in named if c not in seen or any(seen[c].values())}
        rivals = [c for c in columns - {plain[0]} if _disagree(seen[plain[0]], seen.get(c, {}))]
        if rivals and any(_SUCCESSION.search(headings[c]) for c in (plain[0], *rivals)):
            names = joined(map(layout.name, sorted([plain[0], *rivals])), tr(" and "))
            raise ColumnNeeded(tr("Columns {names} hold different document numbers.", names=names))
        if beside := [c for c in sorted(columns) if c not in _own_table(headings, plain[0])]:
            names = joined(map(layout.name, sorted([plain[0], *beside])), tr(" and "))
            raise ColumnNeeded(tr("Columns {names} are of different tables, which stand side by side.", names=names))
        rest = (c for c, text in enumerate(headings) if c not in seen and not CODE_HEADING.search(text))
        unread = [c for c in rest if any(map(like_a_document, _long_texts(table, c)))]
        return replace(layout, columns=sorted(columns), spare=[c for c in (*ranked, *unread) if c not in columns])

    def named(self, name: str) -> SheetLayout:
        """By its heading, or else by its letter or its place."""
        wanted = name.casefold().split()
        for row, cells in enumerate(self.table.rows[:_TOP]):
            found = [column for column, cell in enumerate(cells) if cell_text(cell).casefold().split() == wanted]
            if len(found) > 1 and not name.isdigit():
                letters = joined(map(letters_of, found), tr(" and "))
                raise TableError(
                    tr("Columns {letters} are all headed '{name}'. Give the letter of one.", letters=letters, name=name)
                )
            if found and not name.isdigit() and row < self._first_item(found[0]):
                return self._headed(row, found[0])
        width = len(self.table.rows[0])
        if not (found := _columns_called(name, dict.fromkeys(range(width), ""))):
            raise _no_column(name, width)
        return self._under_headings(found[0])

    def headed_as(self, other: SheetLayout) -> SheetLayout | None:
        """A sheet with no readable number is a list too, if it has their column, and goods or the other's headings."""
        ours = set(map(other.heading, other.columns)) - {""}
        headings = set(map(other.heading, range(len(other.table.rows[0])))) - {""}
        for row, cells in enumerate(self.table.rows[:_TOP]):
            texts = list(map(cell_text, cells))
            found = [n for n, text in enumerate(texts) if text in ours or _names_documents(text.lower())]
            has_goods = any(NAME.search(text) for n, text in enumerate(texts) if n not in found)
            if found and (has_goods or 2 * len(headings.intersection(texts)) > len(headings)):
                return replace(self._headed(row, found[0]), columns=found)
        return None

    def _without_numbers(self) -> SheetLayout:
        """Each row will be unreadable, or in a shape that only a registry knows, so the column must be beyond doubt."""
        filled = {column for row in self.table.rows for column, cell in enumerate(row) if cell is not None}
        layouts = list(map(self._under_headings, filled))
        if len(layouts) > 1:
            layouts = [each for each in layouts if _names_documents(each.heading(each.columns[0]).lower())]
        if len(layouts) != 1:
            raise ColumnNeeded(
                tr("No column holds a document number, such as ЕАЭС N RU Д-CN.РА01.В.12345/24, or a registry link.")
            )
        return layouts[0]

    def _under_headings(self, column: int) -> SheetLayout:
        row = self.earlier_headings[0] if self.earlier_headings else None
        if not self.earlier:
            numbered = {row for rows in self.seen.values() for row in rows if row < _TOP}
            first, first_item = min(self.seen.get(column, [_TOP])), self._first_item(column)
            row = _heading_row(self.table, column, first_item, numbered)
            if first < first_item and (row is None or row < first):  # no title, since no headings follow it
                row = _heading_row(self.table, column, first, numbered)
        return self._headed(row, column)

    def _headed(self, top: int | None, column: int) -> SheetLayout:
        """Headings may take three rows, and a marketplace's template has rows of hints under them."""
        layout = SheetLayout(self.table, self.given, top, [column], earlier=self.earlier)
        if top is None:
            return layout
        first = min((row for rows in self.seen.values() for row in rows if row > top), default=_TOP + top)
        upper, *below = ([cell_text(cell) for cell in row] for row in self.table.rows[top : min(first, top + 5)])
        subheadings, pairs = {}, list(pairwise([upper, *below[:2]]))
        hints = next((n for n, pair in enumerate(pairs, 1) if _are_subheadings(*pair, column)), 0)
        if hints:
            above, lower = pairs[hints - 1]
            subheadings = _stacked([text or group for text, group in zip(above, upper, strict=True)], lower)
        elif top and any(start < top <= end for start, end, _, _ in self.table.merges):
            subheadings = _stacked([cell_text(cell) for cell in self.table.rows[top - 1]], upper)
        hints += len([*takewhile(_are_hints, below[hints:])])
        return replace(layout, hints=hints, subheadings=subheadings)

    def _first_item(self, column: int) -> int:
        """A title may name a number too. It has words round that, or fewer cells than the rows below."""
        rows, places = self.table.rows, sorted(self.seen.get(column, [_TOP]))

        def width(place: int) -> int:
            return sum(cell is not None for cell in rows[place])

        def is_title(place: int) -> bool:
            text = cell_text(rows[place][column])
            words = re.findall(r"[^\W\d]{3,}", text.replace(read_cell(text)[0].text, "")) if text else []
            return 2 * width(place) <= width(places[-1]) or (bool(words) and width(place) == 1)

        return next(place for n, place in enumerate(places) if n == 3 or place == places[-1] or not is_title(place))


def _are_subheadings(upper: Sequence[str], lower: Sequence[str], column: int) -> bool:
    in_a_group = any(below and not above for above, below in zip(upper, lower, strict=True))
    named = _NUMBER_HEADING.match(lower[column].lower()) or len(fields_under(dict(enumerate(lower)))) > 1
    return in_a_group and bool(named) and not any(_NO_HEADING.search(text.lower()) for text in lower)


def _stacked(upper: Sequence[str], lower: Sequence[str]) -> dict[int, str]:
    """«Бренд» under «Товар» speaks for itself, and «по» under «Срок действия» does not."""
    group, headings = "", {}
    for column, text in enumerate(lower):
        group = upper[column] or group
        both = f"{group} {text}".strip()
        speaks = fields_under({0: text}) and not fields_under({0: both})
        headings[column] = (text if speaks else both) if text else upper[column]
    return headings


def _are_hints(row: Sequence[str]) -> bool:
    texts = [text.lower() for text in row if text]
    return sum(bool(_HINT.match(text)) for text in texts) >= max(2, len(texts) / 3)


def _long_texts(table: Table, column: int) -> set[str]:
    return {cell for row in table.rows if type(cell := row[column]) is str and len(cell) > 7}


def _names_documents(heading: str) -> bool:
    return bool(
        _DOCUMENT_HEADING.search(heading) and _NUMBER_HEADING.match(heading) and not _OTHER_HEADING.search(heading)
    )


def _holds_numbers(layout: SheetLayout, column: int, seen: dict[int, list[Mention]]) -> bool:
    """As against a column of links, or one of descriptions that quote a number now and then."""
    numbers = sum(map(bool, seen.values()))
    return numbers > 0 and numbers * 2 >= sum(not _is_wordy(row[column]) for row in layout.rows)


def _is_wordy(cell: Cell) -> bool:
    return len(cell_text(cell)) < 12  # blank, or «нет»


def _sightings(table: Table) -> Sightings:
    """From every row, since a column may be empty for most of them."""
    seen: Sightings = defaultdict(dict)
    for row, column in table.links:
        if row < len(table.rows) and column < len(table.rows[0]) and linked(table, row, column):
            seen[column][row] = []
    for row, cells in enumerate(table.rows):
        for column, cell in enumerate(cells):
            if type(cell) is str and len(cell) > 8 and may_hold_number(cell):
                for mention in read_cell(cell.strip()):
                    if mention.readable or mention.elsewhere:
                        numbers = seen[column].setdefault(row, [])
                        numbers += [mention] if mention.readable and not mention.ids else []
    return dict(seen)


def _disagree(first: dict[int, list[Mention]], second: dict[int, list[Mention]]) -> bool:
    def keys(numbers: list[Mention]) -> set[str]:
        return {(each.keys or each.guesses[0])[0].rpartition(":")[2] for each in numbers}

    return any(first.get(row) and not keys(numbers) <= keys(first[row]) for row, numbers in second.items())


def _heading_row(table: Table, column: int, first_number: int, titles: set[int]) -> int | None:
    """Above the first number there may be titles, the headings, and rows whose numbers are unreadable."""
    above = [[cell_text(cell).lower() for cell in row] for row in table.rows[: min(first_number, _TOP)]]
    above = [[""] * len(row) if n in titles else row for n, row in enumerate(above)]
    widths = [sum(map(bool, row)) for row in above]
    alone = all(sum(cell is not None for cell in row) <= 1 for row in table.rows[:_TOP])
    named = [n for n, row in enumerate(above) if _NUMBER_HEADING.match(row[column])]
    if alone:
        return named[-1] if named else None
    wide = [n for n, width in enumerate(widths) if width > 1 and width * 2 > max(widths)]
    plain = [n for n in wide if above[n][column] and not _NO_HEADING.search(above[n][column])]
    wordy = [n for n in wide if not any(map(_NO_HEADING.search, above[n]))]
    return next(iter([n for n in wide if n in named] or wordy or plain or named), None)
