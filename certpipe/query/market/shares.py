"""The size of any part of the market, and who has what share of it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import polars as pl

from certpipe.language import joined, tr
from certpipe.model.document import MEMBERS
from certpipe.query.market.coverage import KINDS, Coverage, Register
from certpipe.query.market.names import names
from certpipe.query.market.once import once
from certpipe.query.market.selection import Selection
from certpipe.query.market.table import Cell, Column, Figure, Name, Table
from certpipe.store.market.counts import FACETS, SUMMED_BY, counts, sizes

BODY, COMPANY = Column(tr("Body"), tr("Body's code")), Column(tr("Company"), tr("Tax id or OGRN"))
DOCUMENTS, SHARE, POINTS = Column(tr("Documents")), Column(tr("Share")), Column(tr("Change, points"))

_OF_A_COMPANY = ("production", "body", "chapter", "regulation")

COLUMNS = {
    "country": Column(tr("Issued in")),
    "production": Column(tr("Production")),
    "body": BODY,
    "lab": Column(tr("Laboratory"), tr("Accreditation")),
    "made_in": Column(tr("Made in")),
    "chapter": Column(tr("Goods"), tr("HS chapter")),
    "regulation": Column(tr("Regulation"), tr("Number")),
}
STATED = {
    "body": tr("{share:.0%} of the documents name a body."),
    "lab": tr("{share:.0%} of the documents name a laboratory. One can name several."),
    "made_in": tr("{share:.0%} of the documents name a country of manufacture."),
    "chapter": tr("{share:.0%} of the documents give an HS code. One can fall in several chapters."),
    "regulation": tr("{share:.0%} of the documents cite a regulation. One can cite several."),
    "production": tr("{share:.0%} of the documents state their production."),
}


class Place(NamedTuple):
    """Of one body, lab or other value, among the documents that have the field."""

    value: str
    documents: Figure
    share: Figure
    change: Figure | None  # in points of the share; none if nothing is held of the period before

    def cells(self, facet: str, among: Selection) -> list[Cell]:
        return [self.documents._replace(address=among.but(**{facet: self.value}).address()), self.share, self.change]


@dataclass(frozen=True)
class Shares:
    coverage: Coverage

    def size(self, selection: Selection) -> Figure:
        count = self._tally("production", selection, False).total()
        return Figure(count, selection.address(), sure=self.coverage.is_whole(selection))

    def months(self, selection: Selection) -> list[date]:
        """Those in which it has documents."""
        return self._with(selection, "production")["month"].unique().sort().to_list()

    def growth(self, selection: Selection, value: str = "", facet: str = "production") -> Figure | None:
        """Against the period before. A gap would pass for a fall, so over one there is no figure."""
        if not self.coverage.is_whole(_both(selection)):
            return None
        tallies = (self._tally(facet, selection, before) for before in (False, True))
        now, before = (tally[value] if value else tally.total() for tally in tallies)
        return Figure(now / before - 1, form="growth") if before else None

    def trend(self, selection: Selection, title: str, by: str = "country", among: Selection | None = None) -> Table:
        """`among` is the same documents in more months, if those are counted anyway."""
        cover = self.coverage
        frame = self._with(among, "production") if among else self._sizes(selection)
        frame = frame.filter(pl.col("month").is_in(selection.months), facet="production")
        found = Counter({key[:2]: key[2] for key in frame.group_by("month", by).agg(pl.sum("count")).rows()})
        held = {series for _, series in found}
        order = [*dict.fromkeys(each for each in (*MEMBERS, *KINDS, *sorted(held)) if each in held)]
        rows: list[list[Cell]] = []
        for month in selection.months:
            whole = selection.but(first=month, last=month)
            parts = [(whole.but(**{by: each}), found[month, each]) for each in order]
            parts.append((whole, sum(count for _, count in parts)))
            rows.append([month, *(Figure(count, at.address(), sure=cover.is_whole(at)) for at, count in parts)])
        series = [Column(name.text) for name in map(self.names(by, order, selection).__getitem__, order)]
        columns = [Column(tr("Month")), *series, Column(tr("Total"))]
        note = tr("By the month of registration. A batch document and a five-year serial one each count as one.")
        return Table(title, columns, rows if order else [], [note], self.doubts(selection), months=selection.months)

    @once
    def places(self, facet: str, selection: Selection) -> list[Place]:
        """The largest first. One that has lost all since the period before is here too."""
        now, before = (self._tally(facet, selection, each) for each in (False, True))
        (stated, known), (stated_before, known_before) = (
            self._stated(facet, selection, each) for each in (False, True)
        )
        sure = known >= 0.5 and self.coverage.is_whole(selection)
        comparable = sure and known_before >= 0.5 and self.coverage.is_whole(_both(selection))
        found = []
        for value in sorted({*now, *before} - {""} if stated else (), key=lambda each: (-now[each], each)):
            share = now[value] / stated
            points = 100 * (share - before[value] / stated_before) if stated_before else None
            change = None if points is None else Figure(points, "", "points", comparable)
            found.append(Place(value, Figure(now[value], sure=sure), Figure(share, "", "share", sure), change))
        return found

    def ranking(self, facet: str, selection: Selection, title: str, limit: int, by_change: bool = False) -> Table:
        """Bodies and labs compete, so theirs is a change of share. For the rest it is the growth in documents."""
        places, in_points = self.places(facet, selection), facet in ("body", "lab")
        total = len(places := places if in_points else [each for each in places if each.documents.value])
        if by_change:
            moved = sorted((each for each in places if each.change), key=lambda each: each.change or (), reverse=True)
            places, total = moved[: limit // 2] + moved[limit // 2 :][-(limit // 2) :], len(moved)
        named = self.names(facet, [each.value for each in places[:limit]], selection)
        rows: list[list[Cell]] = []
        for place in places[:limit]:
            value, (documents, share, change) = place.value, place.cells(facet, selection)
            if facet == "country":
                documents, change = self.size(one := selection.but(country=value)), self.growth(one)
            elif not in_points:
                change = self.growth(selection, value, facet) if place.share.sure else None
            rows.append([named[value], documents, share, change])
        changed = [POINTS if in_points else Column(tr("Growth"))] * any(row[3] for row in rows)
        return Table(
            title,
            [COLUMNS[facet], DOCUMENTS, SHARE, *changed],
            [row[: 3 + len(changed)] for row in rows],
            [self.stated(facet, selection), self.compared(selection) if changed else ""],
            self.doubts(_both(selection), facet, selection),
            tr("Nothing is held of the period before.") if by_change else "",
            total,
        )

    @once
    def registers(self, selection: Selection) -> list[Register]:
        """Bodies compete within one. Those that can be compared come first, and then where a body's gain is worth
        the most documents: a point of a large register is more than a point of a small one."""
        found = {}
        for country, kind in self.coverage.registers(selection):
            one = selection.but(country=country, kind=kind)
            stated, share = self._stated("body", one, False)
            if stated:
                gain = max((each.change.value for each in self.places("body", one) if each.change), default=0)
                found[country, kind] = (share >= 0.5 and self.coverage.is_whole(_both(one)), gain * stated, stated)
        return sorted(found, key=found.__getitem__, reverse=True)

    def stated(self, facet: str, selection: Selection) -> str:
        if facet not in STATED or not self.size(selection).value:
            return ""
        share = self._stated(facet, selection, False)[1]
        return STATED[facet].format(share=min(max(share, 0.01), 0.99) if 0 < share < 1 else share)

    def compared(self, selection: Selection) -> str:
        before = selection.before
        assert before.first and before.last
        return tr("Compared with: {period}.", period=self.coverage.period(before.first, before.last))

    def doubts(self, months: Selection, facet: str = "", *selections: Selection) -> list[str]:
        gaps = self.coverage.gaps(months)
        found: list[str] = [tr("Not whole in our copy: {gaps}.", gaps=joined(gaps, "; "))] if gaps else []
        if any(0 < self._stated(facet, each, False)[1] < 0.5 for each in selections):
            found.append(tr("Most documents lack this field, so these shares may not be the market's."))
        return found

    def by_register(self, facet: str, at: Selection, registers: Iterable[Register]) -> tuple[list[str], list[str]]:
        """The notes and the doubts of a table of these. Each is judged by itself, as its shares are."""
        ones = {each: at.but(country=each[0], kind=each[1]) for each in registers}
        stated = [
            joined([self.coverage.name(country, [kind]), self.stated(facet, one)], ": ")
            for (country, kind), one in ones.items()
            if self._stated(facet, one, False)[1] < 1
        ]
        notes = [tr("A share is of one country's documents of one kind."), *stated, self.compared(at)]
        return notes, self.doubts(_both(at), facet, *ones.values())

    def names(self, facet: str, values: list[str], at: Selection) -> dict[str, Name]:
        return names(self.coverage, facet, values, at)

    def _stated(self, facet: str, selection: Selection, before: bool) -> tuple[int, float]:
        """How many documents have the field, and what share that is."""
        size = self._tally("production", selection, before).total()
        stated = size - self._tally(facet, selection, before)[""]
        return stated, stated / size if size else 0

    @once
    def _tally(self, facet: str, selection: Selection, before: bool) -> Counter[str]:
        """A period and the one before it are read together, and so are all registers and all facets."""
        frame = self._with(_both(selection).but(country="", kind=""), facet)
        kept = [pl.col(name) == value for name in ("country", "kind") if (value := getattr(selection, name))]
        kept.append(pl.col("facet") == ("production" if facet == "country" else facet))
        if selection.first:
            kept.append((pl.col("month") < selection.first) == before)
        elif before:
            return Counter()
        value = {
            "country": pl.col("country"),
            "body": pl.when(pl.col("value") != "").then(pl.col("country") + "/" + pl.col("value")).otherwise("value"),
            "production": pl.col("value").replace("unknown", ""),
        }.get(facet, pl.col("value"))
        return Counter(dict(frame.filter(*kept).group_by(value).agg(pl.sum("count")).iter_rows()))

    def _with(self, selection: Selection, facet: str) -> pl.DataFrame:
        """The counts of a facet, and of the others that its page shows."""
        return self._frame(selection, *_OF_A_COMPANY if selection.company and facet in _OF_A_COMPANY else FACETS)

    def _sizes(self, at: Selection) -> pl.DataFrame:
        """Those of one body, lab, chapter or heading have been counted by the build."""
        narrowed = at.given().keys() - SUMMED_BY
        if narrowed == {"body"} and at.country in ("", at.body[:2]):
            facet, value, rest = "body", at.body[3:], at.but(body="", country=at.body[:2])
        elif narrowed == {"lab"}:
            facet, value, rest = "lab", at.lab, at.but(lab="")
        elif narrowed == {"hs"} and len(at.hs) in (2, 4):
            facet, value, rest = "hs_start", at.hs, at.but(hs="")
        else:
            return self._frame(at, "production")
        return sizes(self.coverage.database, facet, value, rest.where, **rest.given())

    @once
    def _frame(self, selection: Selection, *facets: str) -> pl.DataFrame:
        return counts(self.coverage.database, facets, selection.where, selection.rows, **selection.given())


def _both(selection: Selection) -> Selection:
    """With the period before it."""
    first: date | None = selection.before.first if selection.first else None
    return selection.but(first=first)
