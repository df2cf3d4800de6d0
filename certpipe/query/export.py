"""The documents that match the filters, as xlsx, CSV or Parquet."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from certpipe.language import joined, said, term, tr, translated, worded
from certpipe.language.stored import recognised
from certpipe.model.partition import Partition, days_between
from certpipe.model.source import Source
from certpipe.model.verdict import Verdict, VerdictReport
from certpipe.query.filters import Filters
from certpipe.query.result_files import FORMATS, ROWS, cells, columns_of, write_parquet
from certpipe.query.search import Search
from certpipe.sources import SOURCES, source_named
from certpipe.store.coverage import series, verdicts
from certpipe.store.coverage.scope import body_partitions
from certpipe.store.engine.database import Database
from certpipe.tabular import Cell
from certpipe.tabular.sheets import format_of, writing

# No addresses and no signatories: a sole proprietor's address is a person's home.
COLUMNS = (
    *("number", "kind", "country", "verdict", "status", "status_in_russia", "registered_on", "valid_until"),
    *("applicant_name", "applicant_tax_id", "applicant_country", "manufacturer_name", "manufacturer_country"),
    *("product", "hs_codes", "regulations", "scheme", "production", "body_code", "body_name"),
    *("url", "last_seen", "source", "source_id", "as_of", "origin", "depth", "applicant_ogrn", "manufacturer_ogrn"),
    *("manufacturer_tax_id", "brands", "batch_size", "replaced_by"),
)
_WORDED = ("kind", "verdict", "status", "status_in_russia", "production", "origin", "depth")


@dataclass(frozen=True, slots=True)
class Gap:
    """Days, or a body, of which documents may be lacking."""

    source: str
    kind: str
    where: str
    verdict: str
    reason: str = ""

    def cells(self, language: str) -> list[Cell]:
        where = said(tr("all") if self.where == "all" else self.where, language)
        kind, verdict = worded(self.kind, language), worded(self.verdict, language)
        return [self.source, kind, where, verdict, recognised(self.reason, language)]

    def in_words(self) -> str:
        what = [
            source_named(self.source).title,
            self.kind and term(f"{self.kind}s"),
            self.where != "all" and self.where,
        ]
        return joined([joined(what, ", "), term(self.verdict)], ": ")


@dataclass(frozen=True, slots=True)
class Exported:
    count: int
    gaps: list[Gap]
    notes: list[str]


def export(database: Database, filters: Filters, path: Path, language: str, now: datetime) -> Exported:
    return export_found(Search(database, filters), path, language, now)


def export_found(search: Search, path: Path, language: str, now: datetime, notes: Sequence[str] = ()) -> Exported:
    as_parquet, headings = format_of(path, FORMATS) == "parquet", translated(COLUMNS, language)
    filters, count = search.filters, search.count()
    gaps = gaps_in(search.database, filters, now)
    if as_parquet:
        write_parquet(search.stream(COLUMNS, "Parquet", count), path)
        return Exported(count, gaps, search.left_out())
    title, about = translated(["Documents", "About"], language)
    with writing(path) as writer:
        writer.table(title, chain([headings], _rows(search, count, language)))
        done = Exported(count, gaps, [*notes, *writer.notes, *search.left_out()])
        writer.appendix(about, _about(done, filters, language, now))
    return done


def _rows(search: Search, count: int, language: str) -> Iterator[list[Cell]]:
    coded = [COLUMNS.index(name) for name in _WORDED if language == "ru"]
    columns = columns_of(search.database, f"SELECT {', '.join(COLUMNS)} FROM record_validity")
    for row in cells(columns, search.stream(COLUMNS, ROWS, count)):
        for at in coded:
            row[at] = row[at] and worded(str(row[at]), language)
        yield row


def gaps_in(database: Database, filters: Filters, now: datetime) -> list[Gap]:
    """What the copy does not cover, of all that the filters ask for."""
    return [gap for source in SOURCES for gap in _gaps(database, source, filters, now)]


def _gaps(database: Database, source: type[Source], filters: Filters, now: datetime) -> Iterator[Gap]:
    national = not source.rank
    if filters.source not in ("", source.name) or (national and filters.country not in ("", source.country)):
        return
    reports = verdicts.current(database, source.name)
    if not reports:
        # The shared register is the only source for a country that has none of its own.
        if filters.source or national or all(filters.country != each.country for each in SOURCES if not each.rank):
            yield Gap(source.name, filters.kind, "all", "not collected")
        return
    kinds = [kind for kind in source.kinds if filters.kind in ("", kind)]
    if source.partitioning.dated:
        walked = [date.fromisoformat(partition.key) for partition in reports]
        first = max(filters.registered_from or min(walked), min(source.first_day, *walked))
        days = days_between(first, min(filters.registered_to or max(*walked, first), source.day_at(now)))
        wanted = [Partition(source.name, kind, day) for kind in kinds for day in days]
        yield from _never_collected([partition for partition in wanted if partition not in reports])
    else:
        wanted = [partition for partition in body_partitions(database, source) if partition.kind in kinds]
        yield from (Gap(at.source, at.kind, at.key, "not collected") for at in wanted if at not in reports)
        for at, held in series.load(database, source.name).items():
            if at in wanted and held.floor > 1:
                yield Gap(
                    at.source,
                    at.kind,
                    at.key,
                    "partial",
                    tr("serials below {serial:d} were not asked about", serial=held.floor),
                )
    held_kinds = {at.kind for at in wanted}
    yield from (Gap(source.name, kind, "all", "not collected") for kind in kinds if wanted and kind not in held_kinds)
    for at in wanted:
        if (report := reports.get(at)) and report.verdict is not Verdict.COMPLETE:
            yield Gap(
                at.source,
                at.kind,
                joined([source.partitioning.day_of(at.key) or at.key]),
                report.verdict,
                _why(report),
            )


def _why(report: VerdictReport) -> str:
    """Without the commands and settings that only the operator can use."""
    return report.cause or "; ".join(part for part in report.reason.split("; ") if not re.search("`|CERTPIPE_", part))


def _never_collected(days: Sequence[Partition]) -> Iterator[Gap]:
    """Days in a row make one gap."""
    runs = groupby(enumerate(days), lambda pair: (pair[1].kind, date.fromisoformat(pair[1].key) - timedelta(pair[0])))
    for _, run in runs:
        first, *rest = (partition for _, partition in run)
        yield Gap(first.source, first.kind, _span(first.key, rest[-1].key if rest else ""), "not collected")


def _span(first: str, last: str) -> str:
    days = [date.fromisoformat(key) for key in (first, last) if key]
    return tr("{first} to {last}", first=days[0], last=days[1]) if last else joined(days)


def _about(done: Exported, filters: Filters, language: str, now: datetime) -> list[Sequence[Cell]]:
    made, documents, filtered, incomplete, notes = translated(
        ["Made at (UTC)", "Documents", "Filters", "Not complete", "Notes"], language
    )
    russia = tr(
        "A foreign document may be void in Russia though it is valid at home, and though we have no word of that."
    )
    given: Iterable[tuple[str, Any]] = filters.given().items()
    parts: dict[str, Sequence[Sequence[Cell]]] = {
        filtered: [
            (*translated([name], language), worded(value, language) if name in _WORDED else value)
            for name, value in given
        ],
        notes: [(said(note, language), None) for note in (russia, *done.notes)],
        incomplete: [gap.cells(language) for gap in done.gaps],
    }
    rows: list[Sequence[Cell]] = [(made, now), (documents, done.count)]
    for title, part in parts.items():
        rows += [(), (title,), *(part or [("-", None)])]
    return rows
