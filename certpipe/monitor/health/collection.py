"""Is the source being collected?"""

from collections import defaultdict
from dataclasses import replace
from datetime import timedelta

from certpipe.language import joined, tr, trn
from certpipe.model.errors import CARDS_ALONE_FAIL, Cause
from certpipe.model.record import NUMBER_WAIT
from certpipe.model.verdict import Verdict, VerdictReport
from certpipe.monitor.health.problem import Problem, Subject, some
from certpipe.store.control import routes

STALE_ROUNDS = 3
LONGEST_WALK = timedelta(hours=12)


def verdicts(subject: Subject) -> Problem | None:
    """Looks at every partition in range: a green today must not hide a red yesterday."""
    watched = (subject.reports.get(p) for p in subject.scope if p not in subject.acknowledged)
    troubled = [report for report in watched if report and report.verdict.needs_repair]
    failed = [r for r in troubled if r.cause != Cause.SWITCHED_OFF and not _is_under_way(subject, r)]
    if not failed:
        repairing = [report for report in troubled if report.failed_walks > 1]
        if not repairing:
            return None
        names = [report.partition for report in repairing]
        return Problem(
            summary=tr("being repaired: {partitions}", partitions=_names(repairing)),
            next_step="",
            alerts=False,
            partitions=names,
        )
    by_cause = defaultdict(list)
    for report in failed:
        by_cause[_cause(report)].append(report)
    first, *others = (
        _not_whole(subject, max(reports, key=lambda report: report.checked_at), failed)
        for reports in sorted(by_cause.values(), key=lambda same: (bool(same[0].cause), len(same)), reverse=True)
    )
    return replace(first, others=others)


def _cause(report: VerdictReport) -> str:
    """A few cards that fail are another trouble than a site that is down, though the error is the same."""
    return f"{report.cause or report.verdict}{', cards alone' * (CARDS_ALONE_FAIL in report.reason)}"


def _not_whole(subject: Subject, example: VerdictReport, failed: list[VerdictReport]) -> Problem:
    facts, next_step = _explained(subject, example)
    facts = facts.removeprefix(f"{example.cause}: ")
    return Problem(
        summary=f"{example.cause or example.verdict}: not whole: {_names(failed)}.\n{facts}",
        next_step=next_step,
        since=min(report.checked_at for report in failed),
        run_id=example.run_id,
        partitions=[report.partition for report in failed],
        cause=_cause(example),
        stops_all=bool(example.cause) and CARDS_ALONE_FAIL not in example.reason,
    )


def _explained(subject: Subject, report: VerdictReport) -> tuple[str, str]:
    """What happened, and the one thing to do. A verdict's reason may hold both, and its own advice knows most."""
    name, reason = subject.source.name, report.reason
    retry: str = (
        tr("It is collected again by itself.")
        if subject.enabled
        else tr("The source is off, so run `certpipe collect`.")
    )
    if report.walking:
        return tr("A walk started and never ended."), retry
    if CARDS_ALONE_FAIL in reason:
        return reason.removesuffix(" Collect again later."), retry
    if report.cause:
        advice = Cause(report.cause).advice(name)
        return reason.replace(advice, "").strip(), advice
    clauses = reason.split("; ")
    if commands := "; ".join(clause for clause in clauses if "`" in clause):
        retry = f"{commands[0].upper()}{commands[1:].rstrip('.')}."
    accept = tr("If it cannot be made whole, accept it in the panel or with `certpipe acknowledge`.")
    facts = "; ".join(clause for clause in clauses if "`" not in clause)
    return facts, joined([retry, accept])


def freshness(subject: Subject) -> Problem | None:
    if not subject.switch or not subject.scope:
        return None
    successes = subject.statistics.last_successes()
    walking = {r.partition.kind for r in subject.reports.values() if _is_under_way(subject, r) and r.failed_walks == 1}
    kinds = {partition.kind for partition in subject.scope} - walking
    switched_at = subject.switched_at
    last = {kind: max(successes.get(kind, switched_at), switched_at) for kind in kinds}
    stale = sorted(kind for kind, at in last.items() if subject.now - at > STALE_ROUNDS * subject.source.rhythm)
    if not stale:
        return None
    return Problem(
        summary=tr("stopped: no successful run for {kinds}.", kinds=some(stale)),
        next_step=tr("Look at `certpipe status`, and at the source's sensor and queued runs in Dagster."),
        since=min((last[kind] for kind in stale if last[kind].timestamp()), default=None),
        partitions=[] if subject.source.partitioning.dated else [p for p in subject.scope if p.kind in stale],
        cause=_unless_failing(subject, "stopped"),
        stops_all=True,
    )


def coverage(subject: Subject) -> Problem | None:
    """Partitions that nobody has looked at, or not for long. It alerts only if the catching up has stopped too."""
    if not subject.enabled:
        return None
    source, now = subject.source, subject.now
    by_day = source.partitioning.dated
    settled = source.day_at(now - timedelta(hours=3)).isoformat()  # leaves time for the closing pass
    lacking = [
        partition
        for partition in subject.scope
        if partition not in subject.acknowledged
        and not (by_day and partition.key >= settled)
        and (
            (report := subject.reports.get(partition)) is None
            or report.verdict is Verdict.OPEN
            or not subject.is_past(report.checked_at)
            or now - report.checked_at > source.partitioning.stale_after
        )
    ]
    if not lacking:
        return None
    closed = (r.checked_at for r in subject.reports.values() if not by_day or r.partition.key < settled)
    moved_at = max([subject.switched_at, *filter(subject.is_past, closed)])
    recent = source.day_at(now - timedelta(days=14)).isoformat()
    behind = trn(
        "behind: {count} partition with no recent `complete`",
        "behind: {count} partitions with no recent `complete`",
        len(lacking),
    )
    return Problem(
        summary=f"{behind}: {some([f'{p.kind} {p.key}' for p in sorted(lacking, key=lambda p: p.key, reverse=True)])}.",
        next_step=tr("Check that the source's sensor is running in Dagster."),
        alerts=now - moved_at > timedelta(days=1),
        holds=any(not by_day or partition.key >= recent for partition in lacking),
        partitions=lacking,
        cause=_unless_failing(subject, "behind"),
    )


def _unless_failing(subject: Subject, cause: str) -> str:
    """While runs go on and fail, their verdicts have the cause."""
    return "" if subject.statistics.is_failing(STALE_ROUNDS * subject.source.rhythm) else cause


def proxies(subject: Subject) -> Problem | None:
    """Refusals from an outage that is over are not counted: those routes are merely waiting for their turn."""
    name, now = subject.source.name, subject.now
    outage = subject.statistics.last_outage()
    used = [h for h in routes.load_health(subject.database, name) if now - h.updated_at < timedelta(days=1)]
    refused = [health for health in used if health.strikes and health.failed_at > outage]
    if len(used) < 2 or 2 * len(refused) < len(used):
        return None
    return Problem(
        summary=tr("only {healthy} of {total} proxies are healthy.", healthy=len(used) - len(refused), total=len(used)),
        next_step=tr("`certpipe proxies` shows each one's last error. Replace the refused ones; no restart is needed."),
        since=min(health.failed_at for health in refused),
    )


def buffer(subject: Subject) -> Problem | None:
    count, oldest, ahead = subject.statistics.buffer()
    if oldest and subject.now - oldest > NUMBER_WAIT + timedelta(days=1):
        summary = trn(
            "the oldest of {count} buffered record has waited {days} days for promotion.",
            "the oldest of {count} buffered records has waited {days} days for promotion.",
            count,
            days=(subject.now - oldest).days,
        )
    elif ahead:
        summary, oldest = (
            trn(
                "{count} of {total} buffered records is dated in the future, so its wait is not known.",
                "{count} of {total} buffered records are dated in the future, so their wait is not known.",
                ahead,
                total=count,
            ),
            None,
        )
    else:
        return None
    return Problem(
        summary=summary,
        next_step=tr("Run `certpipe promote {source}`, and read its error if it has one.", source=subject.source.name),
        since=oldest + NUMBER_WAIT if oldest else None,
    )


def _is_under_way(subject: Subject, report: VerdictReport) -> bool:
    return report.walking and subject.is_past(report.checked_at) and subject.now - report.checked_at < LONGEST_WALK


def _names(reports: list[VerdictReport]) -> str:
    newest_first = sorted(reports, key=lambda report: report.partition.key, reverse=True)
    return some([f"{report.partition.kind} {report.partition.key}" for report in newest_first])
