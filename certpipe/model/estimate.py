"""How many requests a collection will take, from the partitions that are known or from a typical one."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import timedelta
from statistics import fmean

from certpipe.language import trn
from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.model.source import Source
from certpipe.model.text import counted
from certpipe.model.verdict import Verdict, VerdictReport

ROWS_A_REQUEST = 45  # two readings of a hundred a page, with some short pages
LIST_OVERHEAD = 12  # requests: the login, the dictionaries, and a second reading's slices


@dataclass(frozen=True, slots=True)
class Estimate:
    documents: int
    list_requests: int
    card_requests: int
    basis: str  # where the size of an unread partition comes from; empty if all have been read
    unsized: int  # unread partitions that nothing gives a size for, and that are not counted


def estimate(
    source: type[Source],
    partitions: Collection[Partition],
    reports: Mapping[Partition, VerdictReport],
    *,
    force: bool = False,
) -> Estimate:
    read = {at: r for at, r in reports.items() if r.basis is Verdict.COMPLETE}
    usual: dict[Kind, float] = dict(source.typical_size)
    bases = {kind: f"a typical {size} {kind.replace('_', ' ')}s" for kind, size in usual.items()}
    for kind in source.kinds:
        if sizes := [report.listed_count for at, report in read.items() if at.kind is kind]:
            usual[kind] = fmean(sizes)
            bases[kind] = f"{usual[kind]:.0f} {kind.replace('_', ' ')}s (the mean of {len(sizes):,} known)"
    documents = lists = cards = 0.0
    for at in partitions:
        report = reports.get(at)
        size = max(report.listed_count if report else 0, 0 if at in read else usual.get(at.kind, 0))
        documents += size
        lists += size / ROWS_A_REQUEST + LIST_OVERHEAD
        cards += max(0, size - (0 if force or not report else report.stored_count + report.buffered_count))
    unread = [at.kind for at in partitions if at not in read]
    basis = " and ".join(text for kind, text in bases.items() if kind in unread)
    return Estimate(round(documents), round(lists), round(cards), basis, sum(kind not in usual for kind in unread))


def duration(requests: int, rate: float) -> str:
    hours = requests / rate / 3600
    if hours < 1:
        return counted(max(1, round(hours * 60)), "minute")
    return f"{hours:.1f} hours" if hours < 72 else f"{hours / 24:.1f} days ({hours:.0f} hours)"


def span_in_words(span: timedelta) -> str:
    minutes = max(1, round(span / timedelta(minutes=1)))
    if minutes < 120:
        return trn("{count} minute", "{count} minutes", minutes)
    if minutes < 72 * 60:
        return trn("{count} hour", "{count} hours", round(minutes / 60))
    return trn("{count} day", "{count} days", round(minutes / 1440))
