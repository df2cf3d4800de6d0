"""Finds a sheet's layout, and gives its lines as frames of cells."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Self

import polars as pl
from polars import col

from certpipe.ingest.files import unmapped
from certpipe.language import tr, trn
from certpipe.model.claim import TEXT
from certpipe.model.file_layout import STATUS_DATES, FileLayout, heading_key
from certpipe.tabular.stream import Line
from certpipe.tabular.table import UNCALCULATED, TableError

TOP = 50  # lines in which the headings are looked for
DATES = ("registered_on", "valid_until", "status_changed_on", *STATUS_DATES)
SLASHED = re.compile(r"(\d\d?)/(\d\d?)/(\d\d(?:\d\d)?)(?:\s.*)?")
_SAMPLE = 2000  # lines from which the order of day and month is learned
_DIGIT = re.compile(r"\d")
_NULLS = ["\\N", "NULL", "null", "None", "NaN", "nan", "NaT", "<NA>"]


@dataclass
class Reading:
    layout: FileLayout
    headings: Sequence[str]
    places: Mapping[str, int]
    lines: Iterator[Line]
    month_first: bool | None = None
    unread_dates: str = ""  # the heading of a column that may hold the last days, where none is read as such
    unread_numbers: str = ""  # that of another column of document numbers

    @classmethod
    def of(cls, top: Sequence[Line], rest: Iterator[Line], layouts: Sequence[FileLayout], name: str) -> Self | None:
        """None unless the sheet has one of the layouts."""
        for at, line in enumerate(top):
            for layout in layouts:
                headless = not at and len(line.cells) == len(layout.headless) and line.cells[0].strip().isdecimal()
                headings = layout.headless if headless else line.cells
                if found := layout.places(headings):
                    _require_distinct(found, headings, name)
                    sample = [*top[at + (not headless) :], *islice(rest, _SAMPLE)]
                    places = {column: first for column, (first, *_) in found.items()}
                    unread = (
                        "" if "valid_until" in places else _unread(sample, headings, places, unmapped.may_tell_a_term)
                    )
                    others = _unread(sample, headings, places, unmapped.is_a_number) if layout.typed else ""
                    month_first = _month_first(sample, places, name)
                    return cls(layout, headings, places, chain(sample, rest), month_first, unread, others)
        return None

    def frames(self, size: int) -> Iterator[pl.DataFrame]:
        """A column of text for each of the layout's; `line`; and for a line out of shape, `fault` and `text`."""
        pending: list[Line] = []
        for line in self.lines:
            cells, at = line.cells, self.places.get("number", 0)
            if line.fault or len(cells) <= at or not _DIGIT.search(cells[at]):
                if not line.fault and (cells == self.headings or not any(map(str.strip, cells))):
                    continue
                if found := self.layout.places(cells):  # joined files may have their columns in different orders
                    yield from [self._frame(pending)] if pending else ()
                    pending, self.headings = [], cells
                    self.places = {column: first for column, (first, *_) in found.items()}
                    continue
            pending.append(line)
            if len(pending) == size:
                yield self._frame(pending)
                pending = []
        yield from [self._frame(pending)] if pending else ()

    def _frame(self, lines: Sequence[Line]) -> pl.DataFrame:
        width = len(self.headings)
        faults = [line.fault or (None if len(line.cells) == width else self._misfit(line.cells)) for line in lines]
        rows = [line.cells if len(line.cells) >= width else [*line.cells, *[""] * width] for line in lines]
        try:
            frame = pl.DataFrame([pl.Series(name, [row[at] for row in rows], TEXT) for name, at in self.places.items()])
            texts = pl.Series("text", [fault and "\n".join(row) for fault, row in zip(faults, rows, strict=True)], TEXT)
        except UnicodeEncodeError:
            return self._frame(list(map(_encodable, lines)))
        if frame.select(pl.any_horizontal(pl.all().str.contains("[\u0300-\u036f]")).any()).item():
            frame = frame.select(pl.all().str.normalize("NFC"))
        frame = frame.select(pl.all().str.replace_all("\xa0", " ", literal=True).str.strip_chars())
        frame = frame.select(
            pl.when(col(n).is_in(_NULLS)).then(pl.lit("")).otherwise(n).alias(n) for n in frame.columns
        )
        if self.layout.guarded:
            frame = frame.select(pl.all().str.replace(r"^'(\s*[-=+@])", "${1}"))
            frame = frame.with_columns(col("^(kind|status|verdict|production)$").replace(dict(self.layout.words)))
        numbers = pl.Series("line", [line.number for line in lines])
        unknown = tr("{name} is a formula that was never calculated; open the file in Excel, and save it")
        formulas = [pl.when(col(n) == UNCALCULATED).then(pl.lit(unknown.format(name=n))) for n in frame.columns]
        frame = frame.hstack([numbers, pl.Series("fault", faults, TEXT), texts])
        doubts = {"disputed": pl.any_horizontal(*ended).cast(TEXT)} if (ended := self._ended(rows)) else {}
        return frame.with_columns(fault=pl.coalesce("fault", *formulas), **doubts)

    def _ended(self, rows: Sequence[Sequence[str]]) -> list[pl.Series]:
        """For each unmapped column that says of any row that its document has ended, which rows those are."""
        left = [at for at in range(len(self.headings)) if self.layout.typed and at not in self.places.values()]
        found = (
            (at, set(filter(test, {row[at] for row in rows}))) for at, test in unmapped.endings(self.headings, left)
        )
        return [pl.Series([row[at] in cells for row in rows]) for at, cells in found if cells]

    def _misfit(self, cells: Sequence[str]) -> str | None:
        if any(cells[len(self.headings) :]) or any(self.headings[len(cells) :]):
            return trn(
                "it has {count} cell, and the headings have {width}",
                "it has {count} cells, and the headings have {width}",
                len(cells),
                width=len(self.headings),
            )
        return None


def _encodable(line: Line) -> Line:
    cells = [cell.encode(errors="replace").decode() for cell in line.cells]
    return (
        line
        if cells == line.cells
        else Line(line.number, cells, tr("it is in another encoding than the rest of the file"))
    )


def _month_first(sample: Sequence[Line], places: Mapping[str, int], name: str) -> bool | None:
    """For dates with slashes, which an American spreadsheet writes month first."""
    columns = [places[column] for column in (*DATES, "as_of", "last_seen") if column in places]
    cells = (line.cells[at].strip() for line in sample for at in columns if at < len(line.cells))
    pairs = {(int(found[1]), int(found[2])) for found in map(SLASHED.fullmatch, cells) if found}
    orders = {second > 12 for first, second in pairs if max(first, second) > 12}
    if len(orders) != 1 and any(first != second for first, second in pairs):
        raise TableError(
            f"{name} has dates with slashes, and nothing tells the day from the month. Save them as YYYY-MM-DD."
        )
    return orders.pop() if orders else None


def _unread(
    sample: Sequence[Line], headings: Sequence[str], places: Mapping[str, int], holds: Callable[[str, str], object]
) -> str:
    """The heading of the first column that is not read, and has such a cell."""
    unread = [(at, heading or f"column {at + 1}") for at, heading in enumerate(headings) if at not in places.values()]
    found = (heading for at, heading in unread for line in sample if holds(heading, "".join(line.cells[at : at + 1])))
    return next(found, "")


def _require_distinct(found: Mapping[str, Sequence[int]], headings: Sequence[str], name: str) -> None:
    for first, *others in found.values():
        if any(heading_key(headings[at]) == heading_key(headings[first]) for at in set(others) - {first}):
            raise TableError(f"{name} has two columns that are headed {headings[first]!r}. Rename one of them.")
