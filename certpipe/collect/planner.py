"""Decides what should be collected without anybody asking. It uses only the store, and requests nothing itself."""

from collections.abc import Mapping
from datetime import date, datetime, timedelta
from itertools import takewhile

from certpipe.collect.probing.starting import unstarted_bodies
from certpipe.model.clock import SKEW
from certpipe.model.document import Kind
from certpipe.model.errors import Cause
from certpipe.model.partition import Partition
from certpipe.model.plan import PlannedWalk, Why, round_began
from certpipe.model.source import Source
from certpipe.model.verdict import Verdict, VerdictReport
from certpipe.store.control import acknowledgements, switches
from certpipe.store.coverage import runs, verdicts
from certpipe.store.coverage.scope import scope
from certpipe.store.engine.database import Database

FIRST_BACK_OFF = timedelta(minutes=5)
LONGEST_PAUSE = timedelta(hours=1)
LONGEST_BACK_OFF = timedelta(hours=12)
# A day of at most this age is walked again this often: documents are published late, back-dated and changed.
REVISITS = [
    (timedelta(days=7), timedelta(days=1)),
    (timedelta(days=60), timedelta(days=10)),
    (timedelta.max, timedelta(days=180)),
]


def plan(database: Database, source: type[Source], now: datetime, first_day: date | None = None) -> list[PlannedWalk]:
    """Most urgent first, and then newest first. A paused register gets one task, once its pause is over."""
    switch = switches.sources(database).get(source.name)
    if not switch or not switch.enabled:
        return []
    reports = verdicts.current(database, source.name)
    accepted = acknowledgements.in_force(database, source.name, reports)
    since = switch.since and min(switch.since, source.day_at(now))
    unstarted = list(unstarted_bodies(database, source))  # each is started by its first walk
    if unstarted:
        disabled = switches.disabled_bodies(database, source.name)
        unstarted = [partition for partition in unstarted if partition.key not in disabled]
    tasks = [
        PlannedWalk(partition, why, _rows_first(source, partition, reports.get(partition), why, now))
        for partition in scope(database, source, since, now, reports) + unstarted
        if (source.partitioning.day_of(partition.key) or date.max) >= (first_day or date.min)
        and (why := _why(source, partition, reports.get(partition), partition in accepted, now))
    ]
    tasks.sort(key=lambda task: (task.why, _rank(source, task, reports, now)), reverse=True)
    for kind in source.kinds:
        if until := paused_until(database, source.name, kind, now):
            probe = [task for task in tasks if task.partition.kind is kind][: int(now >= until)]
            tasks = [task for task in tasks if task.partition.kind is not kind or task in probe]
    return tasks


def paused_until(database: Database, source: str, kind: Kind, now: datetime) -> datetime | None:
    """When a register whose last runs could not read it may be tried again; None if it is not paused."""
    recent = runs.recent(database, source, "collect", kind, 8, now)
    failed = list(takewhile(lambda run: run.cause not in ("", Cause.SWITCHED_OFF), recent))
    return failed[0].ended_at + _back_off(len(failed), LONGEST_PAUSE) if failed else None


def why_not(database: Database, partition: Partition, now: datetime) -> str:
    """Why an automatic run should no longer start, having waited in the queue; empty if it should."""
    if not switches.is_on(database, partition.source):
        return "the source is switched off"
    if partition.key in switches.disabled_bodies(database, partition.source):
        return "the body is switched off"
    until = paused_until(database, partition.source, partition.kind, now)
    return f"the register is paused until {until:%Y-%m-%d %H:%M} UTC" if until and now < until else ""


def is_caught_up(database: Database, partition: Partition, *, rows_only: bool) -> bool:
    """Whether something else has done the work of a catching-up run."""
    report = verdicts.latest(database, partition)
    return report is not None and (
        report.verdict is Verdict.COMPLETE or (rows_only and report.verdict is Verdict.LISTED)
    )


def _rows_first(
    source: type[Source], partition: Partition, report: VerdictReport | None, why: Why, now: datetime
) -> bool:
    """Every old day is read as rows before any of them gets its cards."""
    day = source.partitioning.day_of(partition.key)
    if not source.rows_suffice or not day or source.day_at(now) - day <= timedelta(days=1):
        return False
    unread = report is None or (report.basis is Verdict.UNVERIFIED and not report.stored_count)
    return unread and why in (Why.CATCH_UP, Why.REPAIR)


def _why(
    source: type[Source], partition: Partition, report: VerdictReport | None, accepted: bool, now: datetime
) -> Why | None:
    day = source.partitioning.day_of(partition.key)
    age = source.day_at(now) - day if day else timedelta(0)
    if report is None:
        return Why.FRESH if age <= timedelta(days=1) else Why.CATCH_UP
    rested = now - report.checked_at
    if rested < -SKEW:  # the clock was ahead, and may have taken an open day for a finished one
        return Why.REPAIR if report.verdict.needs_repair or age <= REVISITS[0][0] else Why.REVISIT
    if report.verdict.needs_repair and not accepted:
        # A registry's outage ends for all partitions at once, so those that it failed do not wait long.
        longest = LONGEST_PAUSE if report.cause and report.basis is Verdict.UNVERIFIED else LONGEST_BACK_OFF
        longest = longest if age else min(longest, source.rhythm)
        return Why.REPAIR if rested >= _back_off(report.failed_walks, longest) else None
    if report.verdict is Verdict.LISTED and day:
        return Why.FRESH if age <= timedelta(days=1) else Why.CARDS
    if not age:
        return Why.FRESH if report.checked_at < round_began(source, now) else None
    if report.verdict is Verdict.OPEN:
        return Why.FRESH  # the closing pass
    interval = next(every for up_to, every in REVISITS if age <= up_to)
    return Why.REVISIT if rested >= interval else None


def _rank(
    source: type[Source], task: PlannedWalk, reports: Mapping[Partition, VerdictReport], now: datetime
) -> tuple[float, str]:
    """Days go newest first. Bodies go longest unseen first, so that none starves when a round does not reach all."""
    report = reports.get(task.partition)
    if source.partitioning.dated:
        # A day that keeps failing by itself must not be the only probe of a paused register.
        return -(report.failed_walks // 3 if report and task.why is Why.REPAIR else 0), task.partition.key
    return abs(now - report.checked_at).total_seconds() if report else float("inf"), task.partition.key


def _back_off(failures: int, longest: timedelta) -> timedelta:
    return timedelta(0) if not failures else min(FIRST_BACK_OFF * (1 << min(failures - 1, 12)), longest)
