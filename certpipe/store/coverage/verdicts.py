"""Each partition's latest verdict."""

from dataclasses import fields
from typing import Any

from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.model.verdict import Verdict, VerdictReport
from certpipe.store.control import acknowledgements
from certpipe.store.engine.database import Database
from certpipe.store.records.remembered import Question, Remembered

_COLUMNS = [f.name for f in fields(VerdictReport) if f.name != "partition"]
_ONE = "source = {source:String} AND kind = {kind:String} AND partition_key = {key:String}"
LIVE = Question(
    "completeness",
    "SELECT partition_key, kind, verdict, reason, stored_count, buffered_count, missing_count, row_count "
    "FROM completeness WHERE source = {source:String} AND $WHICH",
)


def save(database: Database, report: VerdictReport, *, only_after: int | None = None) -> None:
    """With `only_after`, the report amends the verdict of that sequence, and yields to any that was saved since."""
    at = report.partition
    # A sequence, not a time, orders verdicts: a slow clock on one worker must not keep an old `complete` on top.
    one = {"source": at.source, "kind": at.kind.value, "key": at.key}
    held, rows, sequence = database.rows(
        f"SELECT sum(stored + buffered), sum(row_count), (SELECT max(sequence) FROM verdicts WHERE {_ONE}) "
        f"FROM partition_counts WHERE {_ONE}",
        **one,
    )[0]
    if not report.verdict.needs_repair:
        acknowledgements.end(database, at)
    row = {name: getattr(report, name) for name in _COLUMNS}
    # Never less than what was judged, so that a loss between the judgement and this count still shows.
    held_count = max(held or 0, report.stored_count + report.buffered_count)
    key = {"source": at.source, "kind": at.kind, "partition_key": at.key}
    sequence = (sequence or 0) + 1 if only_after is None else only_after
    counts = {"held_count": held_count, "held_rows": max(rows or 0, report.row_count), "sequence": sequence}
    database.insert("verdicts", [row | key | counts])


def latest(database: Database, partition: Partition) -> VerdictReport | None:
    """As it was written. `current` also sees later losses."""
    found = _select(database, _ONE, source=partition.source, kind=partition.kind.value, key=partition.key)
    return found[0] if found else None


def judged(database: Database, source: str) -> set[Partition]:
    sql = "SELECT DISTINCT kind, partition_key FROM verdicts WHERE source = {source:String}"
    return {Partition(source, Kind(kind), key) for kind, key in database.rows(sql, source=source)}


def fullest(database: Database, besides: Partition) -> list[str]:
    """The key of the register's partition that has listed the most, if any other has listed anything."""
    sql = """
        SELECT partition_key FROM verdicts FINAL WHERE source = {source:String} AND kind = {kind:String}
            AND partition_key != {key:String} AND listed_count > 0 ORDER BY listed_count DESC LIMIT 1"""
    return [key for (key,) in database.rows(sql, source=besides.source, kind=besides.kind.value, key=besides.key)]


def current(database: Database, source: str, known: Remembered | None = None) -> dict[Partition, VerdictReport]:
    """Every partition of a source, with the verdict and counts that `completeness` gives now."""
    reports = {report.partition: report for report in _select(database, "source = {source:String}", source=source)}
    if not reports:
        return reports
    live = (known or Remembered(database, source)).ask(LIVE)
    for key, kind, verdict, reason, stored, buffered, missing, rows in live:
        if report := reports.get(Partition(source, Kind(kind), key)):
            report.verdict, report.reason = Verdict(verdict), reason
            report.stored_count, report.buffered_count, report.missing_count = stored, buffered, missing
            report.row_count = rows
    return reports


def _select(database: Database, condition: str, /, **parameters: Any) -> list[VerdictReport]:
    sql = f"SELECT source, kind, partition_key, {', '.join(_COLUMNS)} FROM verdicts FINAL WHERE {condition}"
    return [
        VerdictReport(
            partition=Partition(row.pop("source"), Kind(row.pop("kind")), row.pop("partition_key")),
            verdict=Verdict(row.pop("verdict")),
            basis=Verdict(row.pop("basis")),
            **row,
        )
        for row in database.dicts(sql, **parameters)
    ]
