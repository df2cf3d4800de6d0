"""Does what was collected look right?"""

from collections.abc import Mapping
from datetime import date, datetime, timedelta
from statistics import median

from certpipe.language import joined, tr, trn
from certpipe.model.estimate import span_in_words
from certpipe.model.verdict import Verdict
from certpipe.monitor.health.problem import Problem, Subject, some


def volume(subject: Subject) -> Problem | None:
    """A count can be wrong at the registry itself, and then every comparison with the registry passes."""
    if not subject.source.partitioning.dated:
        return None
    today, doubts = subject.source.day_at(subject.now), {}
    for kind in subject.source.kinds:
        reports = [r for r in subject.reports.values() if r.partition.kind is kind and r.verdict is Verdict.COMPLETE]
        counts = {date.fromisoformat(report.partition.key): report.listed_count for report in reports}
        for report in reports:
            day = date.fromisoformat(report.partition.key)
            recent = 0 <= (today - day).days <= 3 and report.partition not in subject.acknowledged
            if recent and (doubt := _doubt(day, counts)):
                doubts[report.partition] = joined(
                    [tr("{kind} {day} has {count}", kind=kind, day=day, count=counts[day]), doubt], ", "
                )
    if not doubts:
        return None
    return Problem(
        summary=tr("suspicious counts: {doubts}.", doubts="; ".join(doubts.values())),
        next_step=tr("Compare with the registry in a browser. If the count is right, `certpipe acknowledge` the day."),
        partitions=list(doubts),
    )


def _doubt(day: date, counts: Mapping[date, int]) -> str:
    count = counts[day]
    weekdays = [counts[before] for weeks in range(1, 9) if (before := day - timedelta(weeks=weeks)) in counts]
    usual = median(weekdays) if weekdays else 0
    holidays = day.month == 1 and day.day <= 11
    if usual >= 20 and count < usual / 2 and not holidays:
        return tr("against a usual {usual} on that weekday", usual=round(usual))
    if count >= 20 and all(counts.get(day - timedelta(days=back)) == count for back in (1, 2)):
        return tr("the same as on the two days before")
    # One day in a hundred ends in 00 by chance, so a large day has to be rounder than that.
    if count and count % (100 if count <= 1000 else 500) == 0:
        return tr("a round number")
    return ""


def stalled_bodies(subject: Subject) -> Problem | None:
    """Silent for ten times its usual gap. After half a year it counts as retired."""
    if subject.source.partitioning.dated:
        return None
    watched = {(p.kind.value, p.key): p for p in subject.scope if p not in subject.acknowledged}
    stalled = {
        watched[kind, key]: days for kind, key, days in subject.statistics.silent_bodies() if (kind, key) in watched
    }
    if not stalled:
        return None
    bodies = some([f"{p.kind} {p.key} ({span_in_words(timedelta(days))})" for p, days in stalled.items()])
    return Problem(
        summary=tr("no new documents from: {bodies}.", bodies=bodies),
        next_step=tr(
            "If the body has changed its numbering, use `certpipe bodies set`. If it has closed, switch it off."
        ),
        partitions=list(stalled),
    )


def new_fields(subject: Subject) -> Problem | None:
    fields = subject.statistics.new_fields()
    if not fields:
        return None
    return Problem(
        summary=tr(
            "the registry sends fields that the parser does not read: {fields}.",
            fields=some([f"`{name}`" for name in fields], 10),
        ),
        next_step=tr(
            "They are kept in the raw archive. Map them, then run `certpipe replay {source}`.",
            source=subject.source.name,
        ),
        since=min(fields.values()),
    )


def empty_fields(subject: Subject) -> Problem | None:
    filled = subject.statistics.filled_shares()
    falls = [
        tr("{kind} {column} ({before:.0%} to {after:.0%})", kind=kind, column=column, before=before, after=after)
        for kind in subject.source.kinds
        for column, before in filled.get((kind, False), {}).items()
        if before - (after := filled.get((kind, True), {}).get(column, before)) > 0.35
    ]
    if not falls:
        return None
    return Problem(
        summary=tr("fields are filled less often than before: {fields}.", fields=some(falls)),
        next_step=tr("The format may have changed: run `certpipe doctor {source}`.", source=subject.source.name),
    )


def quarantine(subject: Subject) -> Problem | None:
    """Unreadable and suspect replies also leave their partition short, and that alerts. Junk is only worth a look."""
    unreadable, suspect, junk, reason = subject.statistics.quarantine()
    counts = [
        unreadable and trn("{count} unreadable record", "{count} unreadable records", unreadable),
        suspect and trn("{count} suspect record", "{count} suspect records", suspect),
        junk and trn("{count} new junk record", "{count} new junk records", junk),
    ]
    if not any(counts):
        return None
    steps = [tr("See the view `quarantine`.")]
    steps += [tr("After a parser fix, run `certpipe replay {source}`.", source=subject.source.name)] * bool(
        unreadable or junk
    )
    steps += [tr("Suspect replies are asked for again by themselves.")] * bool(suspect)
    held = joined(counts, ", ")
    return Problem(
        summary=tr("quarantined: {records}; the latest: {reason}.", records=held, reason=reason),
        next_step=" ".join(steps),
        alerts=junk >= 20,
    )


def second_witness(subject: Subject) -> Problem | None:
    """Numbers that the shared register has and a national copy lacks. It alerts once a later walk has missed them."""
    source = subject.source
    if source.versioned:
        return None
    by_day = source.partitioning.dated
    # A number belongs to its day, or else to any body at all. None stands for a partition that is not whole.
    walks: dict[tuple[str, str], list[datetime | None]] = {}
    for partition in set(subject.scope) - subject.acknowledged:
        report = subject.reports.get(partition)
        whole_at = report.checked_at if report and report.verdict is Verdict.COMPLETE else None
        walks.setdefault((partition.kind, partition.key if by_day else ""), []).append(whole_at)
    lacking = [
        (count, number, all(at and at > seen for at in times))
        for kind, day, count, seen, number in subject.statistics.only_shared()
        if any(times := walks.get((kind, day if by_day else ""), []))
    ]
    if not lacking:
        return None
    return Problem(
        summary=tr(
            "this copy lacks {count} of the shared register's numbers, such as {numbers}.",
            count=sum(row[0] for row in lacking),
            numbers=", ".join(row[1] for row in lacking[:3]),
        ),
        next_step=tr(
            "Look for them on the registry's own site. This lists them: {query}",
            query=subject.statistics.only_shared_query(),
        ),
        alerts=any(row[2] for row in lacking),
    )
