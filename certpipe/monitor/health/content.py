"""Does what was collected look right?"""

from collections.abc import Mapping
from datetime import date, datetime, timedelta
from statistics import median

from certpipe.model.verdict import Verdict
from certpipe.monitor.health.problem import Problem, Subject, some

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
    if not subject.source.partitioning.dated:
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
    if subject.source.partitioning.dated:
        return None
    rows = subject.rows(f"""
        WITH toDate32({{now:DateTime64(6)}}) AS today
        SELECT toString(kind), toString(partition_key),
            dateDiff('day', assumeNotNull(max(registered_on)), today) AS silent
        FROM record_versions FINAL WHERE {_OURS} AND registered_on BETWEEN today - 365 AND today
        GROUP BY kind, partition_key
        HAVING count() >= 20 AND silent <= 180
            AND silent > greatest(14, 10 * dateDiff('day', min(registered_on), max(registered_on)) / count())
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
    """Numbers that the shared register has and a national copy lacks. It alerts once a later walk has missed them."""
    source = subject.source
    if source.versioned:
        return None
    by_day = source.partitioning.dated
    # `superseded` is false exactly where no better source holds the number.
    rows = subject.rows("""
        SELECT toString(kind), toString(ifNull(registered_on, toDate32(0))), count(), min(first_seen), min(number)
        FROM record_versions FINAL
        WHERE versioned AND rank > 0 AND country = {country:String} AND NOT superseded AND number != ''
            AND missing_since IS NULL
        GROUP BY kind, registered_on ORDER BY registered_on DESC, kind""")
    # A number belongs to its day, or else to any body at all. None stands for a partition that is not whole.
    walks: dict[tuple[str, str], list[datetime | None]] = {}
    for partition in set(subject.scope) - subject.acknowledged:
        report = subject.reports.get(partition)
        whole_at = report.checked_at if report and report.verdict is Verdict.COMPLETE else None
        walks.setdefault((partition.kind, partition.key if by_day else ""), []).append(whole_at)
    lacking = [
        (count, number, all(at and at > seen for at in times))
        for kind, day, count, seen, number in rows
        if any(times := walks.get((kind, day if by_day else ""), []))
    ]
    if not lacking:
        return None
    query = (
        "SELECT kind, number, registered_on AS day FROM documents "
        f"WHERE source = 'eaeu' AND country = '{source.country}' AND missing_since IS NULL"
    )
    if by_day:
        query += (
            " AND (kind, toString(day)) IN "
            f"(SELECT kind, partition_key FROM completeness WHERE source = '{source.name}' AND verdict = 'complete')"
        )
    return Problem(
        summary=f"this copy lacks {sum(row[0] for row in lacking)} of the shared register's numbers, "
        f"such as {', '.join(row[1] for row in lacking[:3])}.",
        next_step=f"Look for them on the registry's own site. This lists them: {query}",
        alerts=any(row[2] for row in lacking),
    )
