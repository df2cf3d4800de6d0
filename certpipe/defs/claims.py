"""The partitions that Dagster is already going to collect: in a run, or in a backfill that has yet to reach them."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta

import dagster as dg

from certpipe.defs import internals
from certpipe.defs.registers import Register, registers_of
from certpipe.defs.resources import AUTOMATIC_TAG, PARTITION_TAG
from certpipe.model.clock import horizon
from certpipe.model.partition import Partition
from certpipe.model.source import Source

_WAITING = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.NOT_STARTED]
_UNFINISHED = [*_WAITING, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]


def unfinished_runs(
    instance: dg.DagsterInstance, job_name: str | None = None, within: timedelta | None = None
) -> Sequence[dg.RunRecord]:
    """With `within`, a short job's run that was killed does not keep the next ones from starting."""
    now = datetime.now(UTC)
    since, until = (now - within, horizon(now)) if within else (None, None)
    return instance.get_run_records(
        dg.RunsFilter(job_name=job_name, statuses=_UNFINISHED, created_after=since, created_before=until)
    )


class Claims:
    """Read these before the store: work that ends in between is then seen in one of the two."""

    def __init__(self, instance: dg.DagsterInstance, source: type[Source]) -> None:
        self._source, self._now = source, datetime.now(UTC)
        self._since: dict[Partition, datetime] = {}
        self.in_runs: set[Partition] = set()
        self.automatic_priorities: list[int] = []
        registers = registers_of(source)
        for backfill in internals.running_backfills(instance):
            for register in registers:
                left = backfill.still_to_do(register.key, register.job_name)
                self._claim(map(register.partition, left), backfill.launched)
        for record in unfinished_runs(instance):
            run = record.dagster_run
            if partitions := set(_of_run(run, registers)):
                self.in_runs |= partitions
                behind = run.status in _WAITING and AUTOMATIC_TAG not in run.tags
                self._claim(partitions, record.create_timestamp if behind else self._now)
                if AUTOMATIC_TAG in run.tags:
                    self.automatic_priorities.append(int(run.tags.get("dagster/priority", 0)))

    def hold(self, partition: Partition, *, fresh: bool) -> bool:
        """Fresh work waits for one round at most, since a backfill of years reaches today last."""
        since = self._since.get(partition)
        return since is not None and (not fresh or self._now - since < self._source.rhythm)

    def _claim(self, partitions: Iterable[Partition], since: datetime) -> None:
        for partition in partitions:
            self._since[partition] = max(since, self._since.get(partition, since))


def _of_run(run: dg.DagsterRun, registers: Iterable[Register]) -> Iterator[Partition]:
    """A run from the UI belongs to a job of Dagster's own, and has none of our tags until it starts."""
    if key := run.tags.get(PARTITION_TAG):
        for register in registers:
            if run.job_name == register.job_name or register.key in (run.asset_selection or ()):
                yield register.partition(key)
