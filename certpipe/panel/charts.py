"""The figures behind the calendar of verdicts and the chart of site against store."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import accumulate

from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.model.source import Source, other_kinds
from certpipe.model.verdict import VerdictReport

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
    def stored(self) -> int:
        return sum(report.stored_count for report in self.reports)

    @property
    def buffered(self) -> int:
        return sum(report.buffered_count for report in self.reports)

    @property
    def quarantined(self) -> int:
        return sum(report.quarantined_count for report in self.reports)

    @property
    def held(self) -> dict[str, int]:
        """From the foot of the bar up."""
        rows = sum(report.row_count for report in self.reports)
        return {"stored": self.stored, "cardless": rows, "buffered": self.buffered, "quarantined": self.quarantined}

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
    """The top of the axis: a round figure whose half is whole."""
    highest = max((max(bar.on_site, sum(bar.held.values())) for bar in shown), default=0)
    unit: int = 10 ** (len(str(highest)) - 1)
    return next(top for step in (2, 3, 4, 6, 8, 10) if (top := step * unit) >= highest and top % 2 == 0)
