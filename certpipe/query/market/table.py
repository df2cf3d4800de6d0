"""A table of figures, which a page and a workbook can both show."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal, NamedTuple


class Figure(NamedTuple):
    value: float
    address: str = ""  # of what it counts
    form: Literal["count", "share", "growth", "points"] = "count"
    sure: bool = True  # false over months that are not whole, or a field that most documents lack


class Name(NamedTuple):
    text: str
    address: str = ""
    code: str = ""  # a tax id or an accreditation number, for which a workbook has a column


class Column(NamedTuple):
    heading: str
    code: str = ""  # the heading of its names' codes


Cell = Figure | Name | str | date | None


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()
    doubts: Sequence[str] = ()  # why its shares and trends are not facts
    empty: str = ""
    total: int = 0  # of rows, if more than those that were asked for
    months: Sequence[date] = field(default=(), kw_only=True)  # if each row is one, with a series in each column

    @property
    def left_out(self) -> int:
        return max(self.total - len(self.rows), 0)

    def without(self, *columns: object) -> "Table":
        """What is the same in each row goes without saying."""
        kept = [at for at, column in enumerate(self.columns) if column not in columns]
        return replace(
            self, columns=[self.columns[at] for at in kept], rows=[[row[at] for at in kept] for row in self.rows]
        )


class Headline(NamedTuple):
    title: str
    value: Figure | Name | None
    change: Figure | None = None
    note: str = ""
