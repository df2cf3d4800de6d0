"""Which months of which registers the copy holds whole."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache
from itertools import groupby
from typing import Any

from certpipe.language import joined, term, tr
from certpipe.language.formats import country_name, month_name
from certpipe.model.dates import add_months
from certpipe.model.document import MEMBERS
from certpipe.query.market.once import once
from certpipe.query.market.selection import FIRST_MONTH, Selection
from certpipe.store.engine.database import Database

KINDS = ("certificate", "declaration")
Register = tuple[str, str]  # a country's documents of one kind
_MONTHS = "SELECT toString(country), toString(kind), groupUniqArray(month) FROM market_size GROUP BY country, kind"
_BODIES = "SELECT toString(country), body_name, body_code FROM market_bodies"


@lru_cache(2)
def _of_build(database: Database, build: object, sql: str) -> Sequence[Any]:
    """Every page waits for these before it can ask anything else, and only a new build changes them."""
    return database.rows(sql)


@dataclass(frozen=True)
class Coverage:
    database: Database
    language: str
    this_month: date

    @property
    @once
    def held(self) -> dict[Register, list[date]]:
        """The months in which each register has any document."""
        return {
            (country, kind): sorted(month for month in months if month and FIRST_MONTH <= month <= self.this_month)
            for country, kind, months in _of_build(self.database, self._build, _MONTHS)
        }

    @property
    @once
    def bodies(self) -> dict[str, tuple[str, str]]:
        """The name and the code of each, by its country, a slash and its code."""
        rows = _of_build(self.database, self._build, _BODIES)
        return {f"{country}/{code}": (name, code) for country, name, code in rows}

    @property
    @once
    def _whole(self) -> set[tuple[str, str, date]]:
        return set(
            map(tuple, self.database.rows("SELECT toString(country), toString(kind), month FROM complete_months"))
        )

    @property
    @once
    def _build(self) -> tuple[int, datetime] | None:
        return next(iter(self.database.rows("SELECT sequence, built_at FROM market_state")), None)

    @property
    def built_at(self) -> datetime | None:
        return self._build[1] if self._build and self._build[1].year > FIRST_MONTH.year else None

    @property
    @once
    def months(self) -> list[date]:
        """From the first that has a document to this one."""
        first = min((months[0] for months in self.held.values() if months), default=self.this_month)
        return Selection(first=first, last=self.this_month).months

    def last_quarter(self) -> tuple[date, date]:
        """The latest that has ended and has documents, or else this one so far."""
        begun = add_months(self.this_month, -((self.this_month.month - 1) % 3))
        latest = max((month for months in self.held.values() for month in months if month < begun), default=None)
        if latest is None:
            return begun, self.this_month
        first = add_months(latest, -((latest.month - 1) % 3))
        return first, add_months(first, 2)

    def registers(self, selection: Selection) -> list[Register]:
        """Those that the figures speak for. If the copy has none of what is asked for, that is one long gap."""
        asked = self._asked(selection)
        known = self.held.keys() | {(country, kind) for country, kind, _ in self._whole}
        return [register for register in asked if register in known] or asked

    @once
    def is_whole(self, selection: Selection) -> bool:
        return not any(self._gaps(selection))

    def gaps(self, selection: Selection) -> list[str]:
        """In words, with one line for the kinds of a country that lack the same months."""
        lines: list[str] = []
        for (country, months), found in groupby(self._gaps(selection), lambda gap: (gap[0][0], gap[1])):
            where = self.name(country, [kind for (_, kind), _ in found])
            lines.append(tr("{register}: {months}", register=where, months=self._spans(months)))
        return lines

    def absent(self, selection: Selection) -> list[str]:
        """The registers that were asked for, and that the figures leave out."""
        ours = self.registers(selection)
        lacking = groupby((each for each in self._asked(selection) if each not in ours), lambda each: each[0])
        return [self.name(country, [kind for _, kind in found]) for country, found in lacking]

    def name(self, country: str, kinds: Sequence[str] = KINDS) -> str:
        land = country_name(country, self.language)
        if len(kinds) > 1:
            return land
        kind = {"certificate": tr("certificates"), "declaration": tr("declarations")}.get(kinds[0], term(kinds[0]))
        return joined([land, kind], ", ")

    def period(self, first: date, last: date) -> str:
        if first == last:
            return month_name(first, self.language)
        if first.month % 3 == 1 and last == add_months(first, 2):
            return month_name(first, self.language, "QQQ y").replace("-й", "")
        start = month_name(first, self.language, "LLLL" if first.year == last.year else "LLLL y")
        return f"{start} – {month_name(last, self.language)}"

    def _asked(self, selection: Selection) -> list[Register]:
        country = selection.country or selection.body[:2]
        countries = [country] if country else dict.fromkeys([*MEMBERS, *(each for each, _ in self.held)])
        return [(each, kind) for each in countries for kind in ([selection.kind] if selection.kind else KINDS)]

    def _gaps(self, selection: Selection) -> Iterator[tuple[Register, list[date]]]:
        """Of all time, this month is left out: it is never whole, and each answer says how old it is."""
        months = selection.months if selection.first and selection.last else self.months[:-1] or self.months
        for register in self.registers(selection):
            if lacking := [month for month in months if (*register, month) not in self._whole]:
                yield register, lacking

    def _spans(self, months: Iterable[date]) -> str:
        runs = groupby(enumerate(months), lambda pair: add_months(pair[1], -pair[0]))
        return ", ".join(self.period(run[0][1], run[-1][1]) for run in (list(found) for _, found in runs))
