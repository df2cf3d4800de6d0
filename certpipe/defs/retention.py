"""Bounds Dagster's history. What the runs found is in the store, which tells each partition's state again."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Self

import dagster as dg

from certpipe.defs import internals
from certpipe.defs.orders import ORDER_TAG
from certpipe.defs.resources import SOURCE_TAG
from certpipe.model.operator import ORDER_LIFETIME

RESTATED_TAG = "certpipe/restated"
KEPT_RUNS = 1000
# A run that has restated materialisations may hold the latest of thousands of partitions, so these are kept longer.
KEPT_RESTATEMENTS = 200
BATCH = 100  # runs are deleted in batches, since each deletion is followed by a restatement
AT_A_TIME = 1000
KEPT_RESULTS = 2000  # of an asset's checks, beyond two for each partition
_FINISHED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]


@dataclass(frozen=True)
class History:
    """Of certpipe's jobs and assets alone, since the instance may also hold a team's own."""

    jobs: frozenset[str]
    assets: Mapping[dg.AssetKey, dg.AssetSpec]
    checks: Mapping[dg.AssetKey, list[dg.AssetCheckKey]]

    @classmethod
    def of(cls, definitions: dg.Definitions, *more_jobs: str) -> Self:
        specs: list[dg.AssetSpec] = []
        checks: dict[dg.AssetKey, list[dg.AssetCheckKey]] = {}
        for each in (*(definitions.assets or ()), *(definitions.asset_checks or ())):
            if isinstance(each, dg.AssetsDefinition):
                specs += each.specs
                for check in each.check_specs:
                    checks.setdefault(check.asset_key, []).append(check.key)
            elif isinstance(each, dg.AssetSpec):
                specs.append(each)
        jobs = frozenset(job.name for job in definitions.jobs or ()).union(more_jobs)
        return cls(jobs, {spec.key: spec for spec in specs}, checks)

    def is_overdue(self, instance: dg.DagsterInstance) -> bool:
        return len(list(islice(self._old_runs(instance, None), BATCH))) == BATCH

    def delete_old_runs(self, instance: dg.DagsterInstance, location: str | None) -> bool:
        """Whether a batch was due. Another code `location` may have a job of the same name as one of ours."""
        old = list(self._old_runs(instance, location))
        if len(old) < BATCH:
            return False
        for run_id in old[::-1][:AT_A_TIME]:
            instance.delete_run(run_id)
            for file in internals.event_files(instance, run_id):
                file.unlink(missing_ok=True)
        return True

    def wipe_old_results(self, instance: dg.DagsterInstance) -> None:
        """A check's results outlive their runs, and go only with all of their asset's history."""
        if any(internals.running_backfills(instance)):
            return  # a backfill follows its progress by that history
        for key, checks in self.checks.items():
            partitions = self.assets[key].partitions_def
            size = len(partitions.get_partition_keys(dynamic_partitions_store=instance)) if partitions else 0
            if internals.has_results(instance, checks[0], (KEPT_RESULTS + 2 * size) // len(checks)):
                instance.wipe_assets([key])

    def _old_runs(self, instance: dg.DagsterInstance, location: str | None) -> Iterator[str]:
        backfills = {backfill.id for backfill in internals.running_backfills(instance)}
        room = {False: KEPT_RUNS, True: KEPT_RESTATEMENTS}
        for record in _newest_first(instance):
            run, restated = record.dagster_run, RESTATED_TAG in record.dagster_run.tags
            if not self._is_ours(run) or (location and internals.location_of(run) not in (location, None)):
                continue
            room[restated] -= 1
            # Without its run, an order would be carried out again.
            ordered = ORDER_TAG in run.tags and datetime.now(UTC) - record.create_timestamp < ORDER_LIFETIME
            if room[restated] < 0 and not ordered and run.tags.get("dagster/backfill") not in backfills:
                yield run.run_id

    def _is_ours(self, run: dg.DagsterRun) -> bool:
        selected = {*(run.asset_selection or ()), *(check.asset_key for check in run.asset_check_selection or ())}
        return selected <= self.assets.keys() if selected else run.job_name in self.jobs or SOURCE_TAG in run.tags


def _newest_first(instance: dg.DagsterInstance) -> Iterator[dg.RunRecord]:
    cursor = None
    while page := instance.get_run_records(dg.RunsFilter(statuses=_FINISHED), limit=AT_A_TIME, cursor=cursor):
        yield from page
        cursor = page[-1].dagster_run.run_id
