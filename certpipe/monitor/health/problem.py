"""What a check is given, and what it finds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Self

from certpipe.language import tr
from certpipe.model.clock import horizon
from certpipe.model.operator import Switch
from certpipe.model.partition import Partition
from certpipe.model.source import Source
from certpipe.model.verdict import VerdictReport
from certpipe.monitor.statistics import Statistics
from certpipe.store.control import acknowledgements, switches
from certpipe.store.coverage import verdicts
from certpipe.store.coverage.scope import scope
from certpipe.store.engine.database import Database
from certpipe.store.records import ages
from certpipe.store.records.remembered import Remembered

NOT_CONFIGURED = "not configured"


@dataclass(frozen=True, slots=True, kw_only=True)
class Problem:
    summary: str
    next_step: str
    since: datetime | None = None
    run_id: str = ""
    alerts: bool = True  # False for work that is under way, such as a backfill
    holds: bool = True  # whether it keeps an open incident from being called over
    partitions: Sequence[Partition] = ()  # those that it is about
    cause: str = ""  # each alerts once, even while an incident is open. Empty if it only follows from another
    stops_all: bool = False  # no partition of a register can be collected
    others: Sequence["Problem"] = ()  # what the same check found, with other causes


@dataclass(frozen=True, kw_only=True)
class Subject:
    database: Database
    known: Remembered
    source: type[Source]
    now: datetime
    switch: Switch | None
    reports: dict[Partition, VerdictReport]
    acknowledged: set[Partition]
    scope: list[Partition]

    @classmethod
    def load(cls, database: Database, source: type[Source], now: datetime) -> Self:
        switch = switches.sources(database).get(source.name)
        known = Remembered(database, source.name)
        reports = verdicts.current(database, source.name, known)
        return cls(
            database=database,
            known=known,
            source=source,
            now=now,
            switch=switch,
            reports=reports,
            acknowledged=acknowledgements.in_force(database, source.name, reports),
            scope=scope(database, source, switch.since if switch else None, now, reports),
        )

    @property
    def enabled(self) -> bool:
        return self.switch is not None and self.switch.enabled

    @property
    def is_watched(self) -> bool:
        """False for a source that was switched off, or was never collected."""
        return self.enabled or (not self.switch and bool(self.reports))

    @cached_property
    def ages(self) -> ages.Ages:
        return ages.of_source(self.known, self.now, self.database.settings.age_of_statuses(self.source))

    @property
    def statistics(self) -> Statistics:
        return Statistics(self.database, self.source, self.now)

    @property
    def switched_at(self) -> datetime:
        return (
            self.switch.changed_at
            if self.switch and self.is_past(self.switch.changed_at)
            else self.statistics.last_switched()
        )

    def is_past(self, moment: datetime) -> bool:
        return moment <= horizon(self.now)


Check = Callable[[Subject], Problem | None]


def some(items: Sequence[object], most: int = 5) -> str:
    rest = len(items) - most
    return ", ".join(map(str, items[:most])) + (" " + tr("and {count} more", count=rest) if rest > 0 else "")
