"""The partitions that Dagster is already going to collect: in a run, or in a backfill that has yet to reach them."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

import dagster as dg

from certpipe.defs.internals import PARTITION_NAME_TAG, BulkActionsFilter, BulkActionStatus, PartitionBackfill
from certpipe.defs.registers import Register, registers_of
from certpipe.defs.resources import AUTOMATIC_TAG
from certpipe.model.partition import Partition
from certpipe.model.source import Source

UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]
_WAITING = UNFINISHED[:2]


class Claims:
    """Read these before the store: work that ends in between is then seen in one of the two."""

    def __init__(self, instance: dg.DagsterInstance, source: type[Source]) -> None:
        self._source, self._now = source, datetime.now(UTC)
        self._since: dict[Partition, datetime] = {}
        self.in_runs: set[Partition] = set()
        self.automatic_priorities: list[int] = []
        registers = registers_of(source)
        for backfill in running_backfills(instance):
            launched = datetime.fromtimestamp(backfill.backfill_timestamp, UTC)
            for register in registers:
                self._claim(map(register.partition, _still_to_do(backfill, register)), launched)
        for record in instance.get_run_records(dg.RunsFilter(statuses=UNFINISHED)):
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


def running_backfills(instance: dg.DagsterInstance) -> list[PartitionBackfill]:
    return list(instance.get_backfills(BulkActionsFilter(statuses=[BulkActionStatus.REQUESTED])))


def _of_run(run: dg.DagsterRun, registers: Iterable[Register]) -> Iterator[Partition]:
    """A run from the UI belongs to a job of Dagster's own, and has none of our tags until it starts."""
    if key := run.tags.get(PARTITION_NAME_TAG):
        for register in registers:
            if run.job_name == register.job_name or register.key in (run.asset_selection or ()):
                yield register.partition(key)


def _still_to_do(backfill: PartitionBackfill, register: Register) -> Iterable[str]:
    if data := backfill.asset_backfill_data:
        left = data.get_targeted_partitions_without_materialization_status().partitions_subsets_by_asset_key
        return left[register.key].get_partition_keys() if register.key in left else ()
    if backfill.job_name != register.job_name:
        return ()
    keys, last = list(backfill.partition_names or ()), backfill.last_submitted_partition_name
    return keys[keys.index(last) + 1 :] if last in keys else keys
