"""The shapes of the calendar of verdicts, the chart of site against store, and the market's chart by month."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import accumulate
from typing import NamedTuple

from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.model.source import Source, other_kinds
from certpipe.model.verdict import VerdictReport
from certpipe.query.market.table import Figure, Table

WEEKS = 4


@dataclass(frozen=True, slots=True)
class Bar:
    """One day or one body, all kinds together."""

    key: str
    reports: list[VerdictReport]
    lacking: Sequence[Kind] = ()  # the kinds that were never collected, where another was

    @property
    def on_site(self) -> int:
        return sum(max(report.listed_count, report.registry_count or 0) for report in self.reports)

    @property
    def held(self) -> dict[str, int]:
        """From the foot of the bar up."""
        return {
            "stored": sum(report.stored_count for report in self.reports),
            "cardless": sum(report.row_count for report in self.reports),
            "buffered": sum(report.buffered_count for report in self.reports),
            "quarantined": sum(report.quarantined_count for report in self.reports),
        }

    @property
    def lag(self) -> int:
        """What the site shows and we lack. Ids that the registry says are absent are accounted for."""
        absent = sum(report.absent_count for report in self.reports)
        return max(self.on_site - sum(self.held.values()) - absent, 0)

    @property
    def parts(self) -> list[tuple[str, int, int]]:
        """The name, the foot and the size of each part that has any."""
        sizes = self.held | {"lag": self.lag}
        feet = accumulate(sizes.values(), initial=0)
        return [(name, foot, size) for (name, size), foot in zip(sizes.items(), feet, strict=False) if size]


def calendar_days(last: date) -> list[date]:
    """Whole weeks, the last of which holds `last`."""
    monday = last - timedelta(days=last.weekday(), weeks=WEEKS - 1)
    return [monday + timedelta(days=offset) for offset in range(7 * WEEKS)]


def bars(source: type[Source], reports: Mapping[Partition, VerdictReport], keys: Iterable[object]) -> list[Bar]:
    found = []
    for key in map(str, keys):
        held = [at for kind in source.kinds if (at := Partition(source.name, kind, key)) in reports]
        found.append(Bar(key, [reports[at] for at in held], [at.kind for at in other_kinds(source, held)]))
    return found


def scale(shown: Iterable[Bar]) -> int:
    return _top(max((max(bar.on_site, sum(bar.held.values())) for bar in shown), default=0))


class Block(NamedTuple):
    """One series in one month. Its edges are in hundredths of the chart's height, from the top."""

    series: int
    figure: Figure
    y: float
    height: float


def columns(table: Table) -> tuple[int, list[list[Block]]]:
    """The top of the axis, and each month's stack. What is not whole shows even where none of it is held."""
    months = [[cell for cell in row[1:-1] if isinstance(cell, Figure)] for row in table.rows]
    top, stacks = _top(int(max(sum(each.value for each in month) for month in months))), []
    for month in months:
        heights = [max(100 * each.value / top, 1.5 * (each.value > 0 or not each.sure)) for each in month]
        edges = zip(month, accumulate(heights), heights, strict=True)
        stacks.append(
            [
                Block(at, each, round(100 - edge, 2), round(height, 2))
                for at, (each, edge, height) in enumerate(edges)
                if height
            ]
        )
    return top, stacks


def _top(highest: int) -> int:
    """Of an axis: a round figure whose half is whole."""
    unit: int = 10 ** (len(str(highest)) - 1)
    return next(
        top
        for step in (12, 16, 20, 24, 30, 40, 50, 60, 80, 100)
        if (top := step * unit // 10) >= highest and top % 2 == 0
    )
