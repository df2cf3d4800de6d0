"""The ways to slice one day under the page cap."""

import re
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from itertools import pairwise

from certpipe.language import tr
from certpipe.model.dates import EARLIEST, LATEST
from certpipe.model.listing import Axis, Facets, Slice
from certpipe.sources.axes import NumberAxis

_CHOICE_WORDS = {
    "idApplicantType": tr("only the type of applicant «{name}»"),
    "idCertObjectType": tr("only the type of production «{name}»"),
}


def squashed(name: object) -> str:
    return re.sub(r"\W", "", str(name or "").lower().replace("ё", "е"))


class Choice(Axis):
    """A filter by id, with the ids from the register's own list. A row shows the name, not the id."""

    def __init__(self, name: str, names: Mapping[str, str]) -> None:
        self.name = name
        self._names = {value: squashed(label) for value, label in names.items()}
        self._labels = names
        self._known = set(self._names.values()) - {""}

    def parts(self, cuts: Slice) -> Sequence[str]:
        return () if any(cut.axis == self.name for cut in cuts) else list(self._names)

    def admits(self, value: str, facets: Facets) -> bool | None:
        shown = facets.get(self.name)
        return shown == self._names[value] if shown in self._known else None

    def describe(self, value: str) -> str:
        words = _CHOICE_WORDS.get(self.name, tr("only the type of document «{name}»"))
        return words.format(name=self._labels[value] or value)


class Digits(NumberAxis):
    """Numbers end in `digits/year`, so a search for `7/` gives about a tenth of a day, and `07/` a hundredth."""

    def parts(self, cuts: Slice) -> Sequence[str]:
        tail = dict(cuts).get(self.name, "/")
        return [f"{digit}{tail}" for digit in range(10)] if len(tail) < 5 else ()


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

    def describe(self, value: str) -> str:
        first, last = value.split()
        return tr("only terms that end from {first} to {last}", first=first, last=last)


class Days(Axis):
    """Halves of a range of registration days."""

    name = "day"

    def __init__(self, first: date, last: date) -> None:
        self._whole = f"{first} {last}"

    def parts(self, cuts: Slice) -> Sequence[str]:
        first, last = map(date.fromisoformat, dict(cuts).get(self.name, self._whole).split())
        middle = first + (last - first) // 2
        return () if first == last else [f"{first} {middle}", f"{middle + timedelta(days=1)} {last}"]

    def admits(self, value: str, facets: Facets) -> bool | None:
        first, last = value.split()
        return first <= day <= last if (day := facets.get(self.name)) else None
