"""Gives the verdict, by comparing every id that the registry has shown with what the store holds."""

from collections import Counter
from collections.abc import Iterator, Set
from datetime import datetime

from certpipe.collect.cards.writer import Writer
from certpipe.language import tr, trn
from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.model.record import State
from certpipe.model.verdict import Verdict, VerdictReport
from certpipe.store.coverage import listed, verdicts, witnessed
from certpipe.store.engine.database import Database
from certpipe.store.records import holdings


def judge(database: Database, report: VerdictReport) -> None:
    """Fills in the counts, the verdict and its reason. The verdict is never better than the report's basis."""
    partition = report.partition
    known = listed.handles(database, partition)
    held = holdings.of_partition(database, partition)
    unlisted = holdings.of_ids(database, partition.source, partition.kind, witnessed.unlisted_ids(database, partition))
    report.witnessed_count = sum(each.state is not State.ABSENT for each in unlisted.values())
    held |= unlisted
    missing = sorted(known.keys() - held.keys())
    here = [h for h in held.values() if h.partition_key == partition.key and h.state is not State.RETIRED]
    # What the list has stopped showing is kept, and is no longer counted as listed.
    counts = Counter(h.state for h in here if not h.unlisted or h.state in (State.UNREADABLE, State.SUSPECT))
    report.stored_count, report.buffered_count = counts[State.STORED], counts[State.BUFFERED]
    report.quarantined_count = counts[State.UNREADABLE] + counts[State.JUNK] + counts[State.SUSPECT]
    report.row_count = counts[State.ROW]
    report.absent_count, report.missing_count = counts[State.ABSENT] + counts[State.DENIED], len(missing)
    report.listed_count = counts.total() + len(missing)

    notes = {
        tr("absent documents, whose card the registry denies having"): sum(h.state is State.ABSENT for h in here),
        tr("junk records, in quarantine"): counts[State.JUNK],
        tr("records with a code that the registry's dictionaries lack"): sum(h.unresolved for h in here),
        tr("doubted cards, accepted since they were the same on a later day"): sum(h.accepted for h in here),
    }
    report.warnings = [warning for warning in report.warnings if warning.rpartition(": ")[0] not in notes]
    report.warnings += [f"{note}: {count}" for note, count in notes.items() if count]

    # Only a believed card takes a document off to another partition.
    counts[State.SUSPECT] = sum(holding.state is State.SUSPECT for holding in held.values())
    faults = list(_faults(report, missing, counts))
    # A walk holds its lists against each such document whose card answers. A few that came since may just be new.
    if report.basis is Verdict.COMPLETE and report.witnessed_count > (max(5, len(known) // 3) if known else 0):
        doubt = trn(
            "its lists leave out {count} document that a file or a look-up showed, so they may leave out others",
            "its lists leave out {count} documents that a file or a look-up showed, so they may leave out others",
            report.witnessed_count,
        )
        report.verdict, report.reason = Verdict.UNVERIFIED, "; ".join([*faults, doubt])
        return
    report.verdict = Verdict.SHORT if faults and report.basis is not Verdict.OPEN else report.basis
    if not faults or report.basis is not Verdict.COMPLETE:
        faults.append(report.basis_reason)
    if report.verdict is Verdict.COMPLETE and (owed := sum(holding.card_owed for holding in here)):
        report.verdict = Verdict.LISTED
        faults.append(trn("{count} card not yet fetched", "{count} cards not yet fetched", owed))
    report.reason = "; ".join(faults)


def _faults(report: VerdictReport, missing: list[str], counts: Counter[State]) -> Iterator[str]:
    if missing:
        said = tr("{missing} of {listed} listed documents are missing, such as {id}")
        yield said.format(missing=len(missing), listed=report.listed_count, id=missing[0])
    if counts[State.UNREADABLE]:
        yield trn(
            "{count} unreadable record in quarantine; after a parser fix, run `certpipe replay {source}`",
            "{count} unreadable records in quarantine; after a parser fix, run `certpipe replay {source}`",
            counts[State.UNREADABLE],
            source=report.partition.source,
        )
    if counts[State.SUSPECT]:
        yield trn(
            "{count} suspect card in quarantine, to be asked for again",
            "{count} suspect cards in quarantine, to be asked for again",
            counts[State.SUSPECT],
        )
    if counts[State.DENIED]:
        yield trn(
            "the registry denies the card of {count} listed document, to be asked for again",
            "the registry denies the cards of {count} listed documents, to be asked for again",
            counts[State.DENIED],
        )


def recheck(database: Database, partition: Partition, now: datetime) -> VerdictReport | None:
    """Judges a partition again on its last walk's evidence, with no request. None if it was never walked."""
    report = verdicts.latest(database, partition)
    if report is None or report.walking:
        return report
    before, held = report.verdict, report.listed_count - report.missing_count
    judge(database, report)
    if report.listed_count - report.missing_count > held:
        report.landmarks = ""  # a document has come from elsewhere, and only the whole list can show that it has it
    if report.verdict is not before:
        report.checked_at = now
        if not report.verdict.needs_repair:
            report.failed_walks, report.cause = 0, ""
    verdicts.save(database, report, only_after=report.sequence)
    return report


def recheck_each(database: Database, touched: Set[Partition], now: datetime) -> None:
    """A file can touch thousands that were never walked, so those are left out in one query."""
    for source in sorted({partition.source for partition in touched}):
        for partition in sorted(touched & verdicts.judged(database, source)):
            recheck(database, partition, now)


def recheck_left(database: Database, source: str, kind: Kind, writer: Writer, now: datetime) -> None:
    """Judges again the partitions that a run has changed from outside."""
    recheck_each(database, writer.left_kinds | {Partition(source, kind, key) for key in writer.left_partitions}, now)
