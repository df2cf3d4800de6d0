"""Does what was collected look right?"""

from collections.abc import Mapping
from datetime import date, timedelta
from statistics import median

from certpipe.model.source import Walk
from certpipe.model.verdict import Report, Verdict
from certpipe.reports.health.problem import Problem, Subject, some

_OURS = "source = {source:String}"
_FILLED = {
    "number": "number != ''",
    "status": "status != 'unknown'",
    "registered_on": "registered_on IS NOT NULL",
    "valid_until": "valid_until IS NOT NULL",
    "applicant_name": "applicant_name != ''",
    "applicant_tax_id": "applicant_tax_id != ''",
    "manufacturer_name": "manufacturer_name != ''",
    "manufacturer_country": "manufacturer_country != ''",
    "product": "product != ''",
    "hs_codes": "notEmpty(hs_codes)",
    "regulations": "notEmpty(regulations)",
}


def volume(subject: Subject) -> Problem | None:
    """A count can be wrong at the registry itself, and then every comparison with the registry passes."""
    if subject.source.walk is not Walk.BY_DAY:
        return None
    today, doubts = subject.source.day_at(subject.now), []
    for kind in subject.source.kinds:
        reports = [r for r in subject.reports.values() if r.partition.kind is kind and r.verdict is Verdict.COMPLETE]
        counts = {date.fromisoformat(report.partition.key): report.listed_count for report in reports}
        for report in reports:
            day = date.fromisoformat(report.partition.key)
            recent = (today - day).days <= 3 and report.partition not in subject.acknowledged
            if recent and (doubt := _doubt(day, counts)):
                doubts.append(f"{kind} {day} has {counts[day]}, {doubt}")
    if not doubts:
        return None
    return Problem(
        summary=f"suspicious counts: {'; '.join(doubts)}.",
        next_step="Compare with the registry in a browser. If the count is right, `certpipe acknowledge` the day.",
    )


def _doubt(day: date, counts: Mapping[date, int]) -> str:
    count = counts[day]
    weekdays = [counts[before] for weeks in range(1, 9) if (before := day - timedelta(weeks=weeks)) in counts]
    usual = median(weekdays) if weekdays else 0
    holidays = day.month == 1 and day.day <= 11
    if usual >= 20 and count < usual / 2 and not holidays:
        return f"against a usual {usual:.0f} on that weekday"
    if count >= 20 and all(counts.get(day - timedelta(days=back)) == count for back in (1, 2)):
        return "the same as on the two days before"
    # One day in a hundred ends in 00 by chance, so a large day has to be rounder than that.
    if count and count % (100 if count <= 1000 else 500) == 0:
        return "a round number"
    return ""


def stalled_bodies(subject: Subject) -> Problem | None:
    """Silent for ten times its usual gap. After half a year it counts as retired."""
    if subject.source.walk is Walk.BY_DAY:
        return None
    rows = subject.rows(f"""
        WITH toDate32({{now:DateTime64(6)}}) AS today
        SELECT toString(kind), toString(partition_key), today - assumeNotNull(max(registered_on)) AS silent
        FROM record_versions FINAL WHERE {_OURS} AND registered_on BETWEEN today - 365 AND today
        GROUP BY kind, partition_key
        HAVING count() >= 20 AND silent <= 180
            AND silent > greatest(14, 10 * (max(registered_on) - min(registered_on)) / count())
        ORDER BY silent""")
    watched = {(p.kind, p.key) for p in subject.scope if p not in subject.acknowledged}
    stalled = [f"{kind} {key} ({days} days)" for kind, key, days in rows if (kind, key) in watched]
    if not stalled:
        return None
    return Problem(
        summary=f"no new documents from: {some(stalled)}.",
        next_step="If the body has changed its numbering, use `certpipe bodies set`. If it has closed, switch it off.",
    )


def new_fields(subject: Subject) -> Problem | None:
    rows = subject.rows(f"""
        SELECT toString(field), min(fetched_at) AS since FROM record_versions ARRAY JOIN unread_fields AS field
        WHERE {_OURS} GROUP BY field HAVING since > {{now:DateTime64(6)}} - INTERVAL 3 DAY ORDER BY field""")
    if not rows:
        return None
    return Problem(
        summary=f"the registry sends fields that the parser does not read: {some([row[0] for row in rows], 10)}.",
        next_step=f"They are kept in the raw archive. Map them, then run `certpipe replay {subject.source.name}`.",
        since=min(row[1] for row in rows),
    )


def empty_fields(subject: Subject) -> Problem | None:
    shares = ", ".join(f"avg({condition})" for condition in _FILLED.values())
    rows = subject.rows(f"""
        SELECT toString(kind), first_seen > {{now:DateTime64(6)}} - INTERVAL 2 DAY AS recent, [{shares}]
        FROM record_versions WHERE {_OURS} AND first_seen > {{now:DateTime64(6)}} - INTERVAL 30 DAY
        GROUP BY kind, recent HAVING count() >= 30""")
    filled = {(kind, bool(recent)): values for kind, recent, values in rows}
    falls = [
        f"{kind} {column} ({before:.0%} to {after:.0%})"
        for kind in subject.source.kinds
        for column, before, after in zip(
            _FILLED, filled.get((kind, False), ()), filled.get((kind, True), ()), strict=False
        )
        if before - after > 0.35
    ]
    if not falls:
        return None
    return Problem(
        summary=f"fields are filled less often than before: {some(falls)}.",
        next_step=f"The format may have changed: run `certpipe doctor {subject.source.name}`.",
    )


def quarantine(subject: Subject) -> Problem | None:
    """Unreadable records also leave their partition short, and that alerts. Fresh junk is only worth a look."""
    unreadable, junk, reason = subject.rows(f"""
        SELECT countIf(state = 'unreadable'),
            countIf(state = 'junk' AND fetched_at > {{now:DateTime64(6)}} - INTERVAL 1 DAY), argMax(reason, fetched_at)
        FROM quarantine WHERE {_OURS}""")[0]
    if not unreadable and not junk:
        return None
    return Problem(
        summary=f"{unreadable} unreadable records, and {junk} new junk ones, are quarantined; the latest: {reason}.",
        next_step=f"See the view `quarantine`. After a parser fix, run `certpipe replay {subject.source.name}`.",
        alerts=junk >= 20,
    )


def second_witness(subject: Subject) -> Problem | None:
    """Numbers that the shared register has, and a national copy lacks although it was walked afterwards."""
    source = subject.source
    if source.versioned:
        return None
    # `superseded` is false exactly where no better source holds the number.
    rows = subject.rows("""
        SELECT toString(kind), toString(ifNull(registered_on, toDate32(0))), count(), min(first_seen), any(number)
        FROM record_versions FINAL
        WHERE rank > 0 AND versioned AND country = {country:String} AND NOT superseded AND number != ''
        GROUP BY kind, registered_on ORDER BY registered_on DESC""")
    whole = [report for report in subject.reports.values() if report.verdict is Verdict.COMPLETE]
    by_day = source.walk is Walk.BY_DAY
    walked: dict[tuple[str, str], list[Report]] = {}
    for report in whole:
        walked.setdefault((report.partition.kind, report.partition.key if by_day else ""), []).append(report)
    lacking = [
        (count, number, any(report.checked_at > seen for report in reports))
        for kind, day, count, seen, number in rows
        if (reports := walked.get((kind, day if by_day else "")))
    ]
    if not lacking:
        return None
    return Problem(
        summary=f"the shared register has {sum(row[0] for row in lacking)} numbers that this copy lacks, "
        f"such as {some([row[1] for row in lacking], 3)}.",
        next_step=f"List them: SELECT number FROM documents WHERE source = 'eaeu' AND country = '{source.country}'",
        alerts=any(row[2] for row in lacking),
    )
