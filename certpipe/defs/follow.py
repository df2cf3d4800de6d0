"""Keeps each partition and its check equal to `completeness`, whatever has changed that. It asks no registry.

All of it is told by runs, since a run is the only history that Dagster lets one delete.
"""

import time
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice

import dagster as dg

from certpipe.defs import internals
from certpipe.defs.automation import SCHEDULE_ON, SENSOR_ON
from certpipe.defs.claims import Claims, unfinished_runs
from certpipe.defs.partitions import register_bodies, register_name
from certpipe.defs.resources import Wiring, plain_failures
from certpipe.defs.retention import RESTATED_TAG, History
from certpipe.defs.states import Differences, differences
from certpipe.model.source import Source
from certpipe.operations.scheduling import removed_bodies

FOLLOW = "follow_store"
STORE_ONLY_TAG = "certpipe/store_only"
MOST_FAILING_RUNS = 10  # at a time
RUN_SECONDS = 300  # the next run goes on where this one stopped
_RESTATED = {RESTATED_TAG: "true"}
_URGENT = {"dagster/priority": "8"}


def build_follower(wiring: Wiring, followed: dg.Definitions) -> dg.Definitions:
    """It also bounds the history of the `followed` definitions, and its own."""
    history = History.of(followed, FOLLOW)

    @dg.op
    def restate_partitions(context: dg.OpExecutionContext) -> None:
        """Deletes old runs, and tells the state of each partition that Dagster shows wrongly or no longer knows."""
        instance, deadline = context.instance, time.monotonic() + RUN_SECONDS
        pruned = history.delete_old_runs(instance, internals.location_of(context.run))
        with plain_failures():
            database = wiring.database
            if pruned:
                database.value("SELECT 1")  # what is wiped must be told again at once
                history.wipe_old_results(instance)
            for source in wiring.sources:
                for found in differences(wiring, instance, source):
                    for key, materialise in found.to_restate.items():
                        found.stored.restate(context, key, materialise=materialise)
                        if time.monotonic() > deadline:
                            return

    @dg.job(name=FOLLOW, description=restate_partitions.description, run_tags=_URGENT | {"dagster/max_runtime": "900"})
    def restating() -> None:
        restate_partitions()

    def is_running(instance: dg.DagsterInstance) -> bool:
        return bool(unfinished_runs(instance, FOLLOW, within=timedelta(seconds=2 * RUN_SECONDS)))

    @dg.sensor(
        name=FOLLOW,
        description="Requests a run where a partition or its check differs from `completeness`. It asks no registry.",
        jobs=[restating, *(job for job in followed.jobs or () if job.name.startswith("collect_"))],
        minimum_interval_seconds=45,
        default_status=SENSOR_ON,
    )
    def follow_store(context: dg.SensorEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        instance = context.instance
        if is_running(instance):
            return dg.SkipReason("Partitions are being restated.")
        for source in wiring.sources:
            _follow_bodies(wiring, instance, source)
        found = [each for source in wiring.sources for each in differences(wiring, instance, source)]
        failing = sum(STORE_ONLY_TAG in record.dagster_run.tags for record in unfinished_runs(instance))
        requests = list(islice(_failing_runs(found), max(MOST_FAILING_RUNS - failing, 0)))
        if any(each.to_restate for each in found):
            materialises = any(any(each.to_restate.values()) for each in found)
            requests.append(dg.RunRequest(job_name=FOLLOW, tags=_RESTATED if materialises else None))
        return requests or dg.SkipReason("Nothing differs.")

    @dg.schedule(job=restating, cron_schedule="7-59/15 * * * *", default_status=SCHEDULE_ON)
    def prune_history(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Requests a run when old runs have piled up."""
        if is_running(context.instance) or not history.is_overdue(context.instance):
            return dg.SkipReason("There is little to delete.")
        return dg.RunRequest(tags=_RESTATED)

    return dg.Definitions(jobs=[restating], sensors=[follow_store], schedules=[prune_history])


def _failing_runs(found: list[Differences]) -> Iterator[dg.RunRequest]:
    """To Dagster, a partition is failed if the last run that was to materialise it has failed."""
    for each in found:
        register = each.stored.register
        for keys in reversed(each.to_fail):
            stretch = {"dagster/asset_partition_range_start": keys[0], "dagster/asset_partition_range_end": keys[-1]}
            yield dg.RunRequest(
                job_name=register.job_name,
                run_config=register.run_config(store_only=True),
                tags=stretch | _URGENT | {STORE_ONLY_TAG: "true"},
            )


def _follow_bodies(wiring: Wiring, instance: dg.DagsterInstance, source: type[Source]) -> None:
    register_bodies(instance, wiring.database, source)
    if removed := removed_bodies(wiring.database, source):
        for body in removed - Claims(instance, source).in_runs:
            if instance.has_dynamic_partition(name := register_name(source.name, body.kind), body.key):
                instance.delete_dynamic_partition(name, body.key)
