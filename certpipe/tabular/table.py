"""A table as it stands in its file, and the limits on its size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, time
from typing import NamedTuple

from certpipe.language import tr
from certpipe.model.errors import CertpipeError

MOST_BYTES = 50 << 20
MOST_UNPACKED_BYTES = 300 << 20
MOST_ROWS = 500_000
MOST_CELLS = 10_000_000
MOST_CHARACTERS = 200_000_000
UNCALCULATED = "#FORMULA!"  # stands for a formula that has no saved value, as Excel's errors stand for theirs

Cell = str | int | float | bool | date | time | None


class TableError(CertpipeError):
    """A file cannot be read as a table, or can be read in more than one way."""


class Line(NamedTuple):
    number: int  # from 1, of the line on which the row begins
    cells: list[str]
    fault: str = ""


@dataclass(frozen=True, slots=True)
class Table:
    """Titles and blank rows are kept, so `rows[n]` is row n + 1 of a spreadsheet. All rows have one length.

    An empty cell is None. Text keeps its padding; only a workbook's cells have other types.
    """

    sheet: str  # empty for text
    rows: list[list[Cell]]
    merges: Sequence[tuple[int, int, int, int]] = ()  # the first and last row, and the first and last column
    links: Mapping[tuple[int, int], str] = field(default_factory=dict)  # by row and column
    workbook: bytes = field(default=b"", repr=False, compare=False)  # the xlsx that it is a sheet of
    caveat: str = ""  # what of the person's workbook is not in that xlsx
    uncalculated: Sequence[int] = ()  # the columns that have such a cell

    def texts(self) -> list[list[str]]:
        return [[cell_text(cell) for cell in row] for row in self.rows]


def cell_text(cell: Cell) -> str:
    """Trimmed text: Excel's number 46 is "46", and a date is ISO."""
    return "" if cell is None else str(cell).strip()


def too_large(name: str, limit: str) -> TableError:
    return TableError(
        tr("{name} is too large: the limit is {limit}. Split it into smaller files.", name=name, limit=limit)
    )


def damaged(name: str) -> TableError:
    return TableError(
        tr(
            "{name} is damaged, cut short, protected by a password, or no workbook. Open it, and save it as xlsx.",
            name=name,
        )
    )


def require_size(name: str, height: int, width: int) -> None:
    if height > MOST_ROWS:
        raise too_large(name, tr("{most} rows", most=MOST_ROWS))
    if height * width > MOST_CELLS:
        raise too_large(name, tr("{most} cells", most=MOST_CELLS))


def require_text_size(name: str, characters: int) -> None:
    """Many cells can share one long string, which a small file then holds once."""
    if characters > MOST_CHARACTERS:
        raise too_large(name, tr("{most} characters in its cells", most=MOST_CHARACTERS))


def squared(name: str, sheet: str, rows: list[list[Cell]]) -> Table:
    """Pads short rows, and drops the blank ones at the end."""
    while rows and not any(map(cell_text, rows[-1])):
        rows.pop()
    width = max(map(len, rows), default=0)
    require_size(name, len(rows), width)
    require_text_size(name, sum(len(cell) for row in rows for cell in row if type(cell) is str))
    for row in rows:
        row += [None] * (width - len(row))
    return Table(sheet, rows)
