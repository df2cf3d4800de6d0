"""Partitions whose trouble an operator has accepted. Their verdicts stay, and they stop alerting."""

from collections.abc import Mapping
from datetime import timedelta

from certpipe.language import tr
from certpipe.model.document import Kind
from certpipe.model.operator import Author
from certpipe.model.partition import Partition
from certpipe.model.proof import Ground
from certpipe.model.verdict import Verdict, VerdictReport
from certpipe.store.control import switches
from certpipe.store.engine.database import Database


def add(database: Database, report: VerdictReport, change: Author) -> None:
    at = report.partition
    switches.record(database, str(at), tr("acknowledged as {verdict}", verdict=report.verdict), change)
    row = {"source": at.source, "kind": at.kind, "partition_key": at.key, "verdict": report.verdict}
    # The time is the row's version, and the row before may have been written under a clock that was ahead.
    before = database.value(
        "SELECT max(acknowledged_at) FROM acknowledgements WHERE partition_key = {key:String}", key=at.key
    )
    version = max(change.at, before + timedelta(microseconds=1))
    row_of_why = {"missing_count": report.missing_count, "reason": change.reason, "acknowledged_at": version}
    database.insert("acknowledgements", [row | row_of_why])


def add_cause(database: Database, source: str, ground: Ground, change: Author) -> None:
    """For each partition of the source that is unverified on this ground, now or later. Its row has no kind."""
    switches.record(database, source, tr("acknowledged the cause {cause}", cause=ground), change)
    row = {"source": source, "kind": "", "partition_key": ground, "verdict": Verdict.UNVERIFIED, "missing_count": 0}
    database.insert("acknowledgements", [row | {"reason": change.reason, "acknowledged_at": change.at}])


def end(database: Database, partition: Partition) -> None:
    """For when the trouble is over, or the acknowledgement would cover the next one too."""
    rows = """acknowledgements WHERE source = {source:String} AND kind = {kind:String}
        AND partition_key = {key:String} AND verdict IN ('short', 'unverified')"""
    one = {"source": partition.source, "kind": partition.kind.value, "key": partition.key}
    if database.value(f"SELECT count() FROM {rows}", **one):  # a deletion is slow even when it finds nothing
        database.execute(f"DELETE FROM {rows}", **one)


def in_force(database: Database, source: str, reports: Mapping[Partition, VerdictReport]) -> set[Partition]:
    """An acknowledgement lapses when the verdict changes, or more documents go missing."""
    sql = (
        "SELECT kind, partition_key, verdict, missing_count FROM acknowledgements FINAL WHERE source = {source:String}"
    )
    rows = database.rows(sql, source=source)
    grounds = {key for kind, key, *_ in rows if not kind}
    return {at for at, each in reports.items() if each.ground in grounds and each.verdict is Verdict.UNVERIFIED} | {
        report.partition
        for kind, key, verdict, missing in rows
        if kind
        and (report := reports.get(Partition(source, Kind(kind), key)))
        and (report.walking or (report.verdict == verdict and report.missing_count <= missing))
    }
