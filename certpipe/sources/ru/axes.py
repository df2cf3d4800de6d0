"""The ways to slice one day under the page cap."""

import re
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from itertools import pairwise

from certpipe.model.dates import EARLIEST, LATEST
from certpipe.model.listing import Axis, Facets, Slice


def squashed(name: object) -> str:
    return re.sub(r"\W", "", str(name or "").lower().replace("ё", "е"))


class Choice(Axis):
    """A filter by id, with the ids from the register's own list. A row shows the name, not the id."""

    def __init__(self, name: str, names: Mapping[str, str]) -> None:
        self.name = name
        self._names = {value: squashed(label) for value, label in names.items()}
        self._known = set(self._names.values()) - {""}

    def parts(self, cuts: Slice) -> Sequence[str]:
        return () if any(cut.axis == self.name for cut in cuts) else list(self._names)

    def admits(self, value: str, facets: Facets) -> bool | None:
        shown = facets.get(self.name)
        return shown == self._names[value] if shown in self._known else None


class Digits(Axis):
    """Numbers end in `digits/year`, so a search for `7/` gives about a tenth of a day, and `07/` a hundredth."""

    name = "number"

    def __init__(self, depth: int) -> None:
        self._depth = depth
        self.total = depth > 1  # only the first digit leaves rows behind: those with no number

    def parts(self, cuts: Slice) -> Sequence[str]:
        tails = [cut.value for cut in cuts if cut.axis == self.name]
        if len(tails) != self._depth - 1:
            return ()
        return [f"{digit}{tails[-1] if tails else '/'}" for digit in range(10)]

    def admits(self, value: str, facets: Facets) -> bool:
        return value in (facets.get(self.name) or "")


class EndDates(Axis):
    """Ranges of the end date, halved as far as needed. It reaches rows with no number, and misses those with no end."""

    name = "endDate"
    total = False

    def __init__(self, day: date) -> None:
        # Terms are whole years, so the cuts lie halfway between them.
        self._edges = [EARLIEST, *(day + timedelta(days=182 + 365 * years) for years in range(6)), LATEST]

    def parts(self, cuts: Slice) -> Sequence[str]:
        edges = self._edges
        if ranges := [cut.value for cut in cuts if cut.axis == self.name]:
            first, last = map(date.fromisoformat, ranges[-1].split())
            if first in (last, EARLIEST) or last >= LATEST - timedelta(days=1):
                return ()
            edges = [first, first + timedelta(days=(last - first).days // 2 + 1), last + timedelta(days=1)]
        return [f"{start} {end - timedelta(days=1)}" for start, end in pairwise(edges)]

    def admits(self, value: str, facets: Facets) -> bool:
        first, last = value.split()
        return first <= (facets.get(self.name) or "") <= last
