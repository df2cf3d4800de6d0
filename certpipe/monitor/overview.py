"""The state of collection, for `certpipe status`, the digest and the panel."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

from certpipe.model.partition import Partition
from certpipe.model.source import Source, other_kinds
from certpipe.model.verdict import Verdict, VerdictReport
from certpipe.monitor.catch_up import CatchUp, catch_up
from certpipe.monitor.health.problem import Subject
from certpipe.monitor.status_age import StatusAge, status_age
from certpipe.store.control import routes, switches
from certpipe.store.engine.database import Database

SILENT_SECONDS = 90  # a run that has not touched its lease for this long is dead


@dataclass(frozen=True, kw_only=True)
class SourceState:
    source: type[Source]
    enabled: bool
    since: date | None
    reports: dict[Partition, VerdictReport]
    acknowledged: set[Partition]
    running: set[Partition]  # being walked now
    bodies_off: set[str]
    partitions: int  # those that were walked, their other kinds, and those that are left
    not_collected: int  # partitions in range that have never been walked: what is left of a backfill
    unwalked: int  # records outside the walked partitions, which only files and look-ups have shown
    age: StatusAge | None
    catch_up: CatchUp | None = None
    last_success: datetime | None = None
    newest_document: date | None = None
    oldest_buffered: datetime | None = None
    routes: int = 0
    healthy_routes: int = 0

    @property
    def not_whole(self) -> list[VerdictReport]:
        """Without the bodies that are off, and what is unverified only because its walk has not ended."""
        troubled = (
            report
            for at, report in self.reports.items()
            if report.verdict.needs_repair
            and at.key not in self.bodies_off
            and not (at in self.running and report.failed_walks == 1)
        )
        return sorted(troubled, key=lambda report: report.partition.key, reverse=True)

    @property
    def other_kinds(self) -> list[Partition]:
        """The kinds that were never collected, of each day or body that was."""
        return other_kinds(self.source, self.reports)

    def first_of_last(self, count: int, today: date) -> date:
        """A day from which on there are so many partitions. Older ones need not be counted, to show these."""
        keys = sorted(at.key for at in self.reports if at.key <= today.isoformat())
        dated = self.source.partitioning.dated and len(keys) > count > 0
        return date.fromisoformat(keys[-count]) if dated else date(2000, 1, 1)

    @property
    def complete(self) -> int:
        return sum(report.verdict is Verdict.COMPLETE for report in self.reports.values())

    @property
    def stored(self) -> int:
        return sum(report.stored_count for report in self.reports.values())

    @property
    def rows(self) -> int:
        """Records with no card."""
        return sum(report.row_count for report in self.reports.values())

    @property
    def missing(self) -> int:
        return sum(report.missing_count for report in self.reports.values())

    @property
    def buffered(self) -> int:
        return sum(report.buffered_count for report in self.reports.values())

    @property
    def quarantined(self) -> int:
        return sum(report.quarantined_count for report in self.reports.values())


def running_among(database: Database, reports: Mapping[Partition, VerdictReport]) -> set[Partition]:
    """Those whose walk has begun, and whose run still shows life. It may be a run of another Dagster instance."""
    walking = {at: report.run_id for at, report in reports.items() if report.walking}
    alive = routes.live_runs(database, SILENT_SECONDS) if walking else set()
    return {at for at, run_id in walking.items() if run_id in alive}


def source_states(database: Database, sources: Sequence[type[Source]], now: datetime) -> list[SourceState]:
    with ThreadPoolExecutor() as pool:  # most of the time is spent waiting for the store
        return list(pool.map(lambda source: source_state(database, source, now), sources))


def source_state(database: Database, source: type[Source], now: datetime) -> SourceState:
    subject = Subject.load(database, source, now)
    walked = {(at.kind, at.key) for at in subject.reports}
    left = set(subject.scope) - subject.reports.keys() if subject.enabled or subject.reports else set()
    details: dict[str, Any] = {}
    if subject.reports:
        used = [h for h in routes.load_health(database, source.name) if now - h.updated_at < timedelta(days=7)]
        details = {
            "last_success": max(subject.statistics.last_successes().values(), default=None),
            "newest_document": subject.statistics.newest_document(),
            "oldest_buffered": subject.statistics.buffer()[1],
            "routes": len(used),
            "healthy_routes": sum(not health.strikes for health in used),
        }
    return SourceState(
        source=source,
        enabled=subject.enabled,
        since=subject.switch.since if subject.switch else None,
        reports=subject.reports,
        acknowledged=subject.acknowledged,
        running=running_among(database, subject.reports),
        bodies_off=switches.disabled_bodies(database, source.name),
        partitions=len(subject.reports) + len(left.union(other_kinds(source, subject.reports))),
        not_collected=len(left),
        unwalked=sum(count for at, count in subject.ages.held.items() if at not in walked),
        age=status_age(subject),
        catch_up=catch_up(subject),
        **details,
    )
