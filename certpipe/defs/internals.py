"""All that certpipe needs of Dagster beyond its documented interface. Read this file at an upgrade.

Nothing here names a table. What writes is a method of the instance that Dagster's own daemon or UI calls too.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import AssetCheckEvaluationTargetMaterializationData
from dagster._core.execution.backfill import BulkActionStatus
from dagster._core.execution.retries import auto_reexecution_should_retry_run

from certpipe.model.clock import horizon

LOCATION = "certpipe"  # the name of our code location under `certpipe up`
_END_OF_TIME = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


# Checks


class CheckState(NamedTuple):
    passed: bool | None  # None if the UI shows no result
    has_materialisation: bool


def check_states(instance: dg.DagsterInstance, key: dg.AssetCheckKey) -> dict[str | None, CheckState]:
    """By partition."""
    results = {"SUCCEEDED": True, "FAILED": False}
    return {
        info.partition_key: CheckState(
            results.get(info.latest_execution_status.name) if info.is_current else None,
            info.latest_materialization_storage_id is not None,
        )
        for info in instance.event_log_storage.get_asset_check_partition_info([key])
    }


def has_results(instance: dg.DagsterInstance, key: dg.AssetCheckKey, count: int) -> bool:
    """Whether the check has at least so many."""
    return len(instance.event_log_storage.get_asset_check_execution_history(key, count)) == count


def check_target(record: dg.EventLogRecord) -> AssetCheckEvaluationTargetMaterializationData:
    """A result that does not name the latest materialisation is shown grey."""
    return AssetCheckEvaluationTargetMaterializationData(
        storage_id=record.storage_id, run_id=record.run_id, timestamp=record.timestamp
    )


# Backfills


class Backfill(NamedTuple):
    id: str
    launched: datetime
    still_to_do: Callable[[dg.AssetKey, str], Iterable[str]]  # the partitions left of an asset, given its job's name


def running_backfills(instance: dg.DagsterInstance) -> Iterator[Backfill]:
    for backfill in instance.get_backfills(status=BulkActionStatus.REQUESTED):

        def still_to_do(key: dg.AssetKey, job_name: str, backfill: Any = backfill) -> Iterable[str]:
            if data := backfill.asset_backfill_data:
                left = data.get_targeted_partitions_without_materialization_status().partitions_subsets_by_asset_key
                return left[key].get_partition_keys() if key in left else ()
            keys = list(backfill.partition_names or ()) if backfill.job_name == job_name else []
            last = backfill.last_submitted_partition_name
            return keys[keys.index(last) + 1 :] if last in keys else keys

        yield Backfill(backfill.backfill_id, datetime.fromtimestamp(backfill.backfill_timestamp, UTC), still_to_do)


# Runs


def tag_run(instance: dg.DagsterInstance, run: dg.DagsterRun, tags: dict[str, str]) -> None:
    instance.add_run_tags(run.run_id, tags)


def fail_run(instance: dg.DagsterInstance, run: dg.DagsterRun, message: str) -> None:
    instance.report_run_failed(run, message)


def requeue_unstarted(instance: dg.DagsterInstance) -> None:
    """A run whose process was still loading at the last stop would hold its pool until it timed out."""
    for record in instance.get_run_records(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTING])):
        if ".dagster/grpc_info" in (run := record.dagster_run).tags:  # the others wait in the farm's queues
            instance.report_dagster_event(dg.DagsterEvent.job_enqueue(run), run.run_id)


def would_be_retried(instance: dg.DagsterInstance, run: dg.DagsterRun) -> bool:
    failed = run.with_status(dg.DagsterRunStatus.FAILURE)
    return instance.run_retries_enabled and auto_reexecution_should_retry_run(instance, failed, None)


def events_of(instance: dg.DagsterInstance, run_id: str, types: set[dg.DagsterEventType]) -> Sequence[dg.EventLogEntry]:
    return instance.all_logs(run_id, of_type=types)


def pools_of(run: dg.DagsterRun) -> Collection[str]:
    return (run.run_op_concurrency.all_pools or ()) if run.run_op_concurrency else ()


def location_of(run: dg.DagsterRun) -> str | None:
    """None for a run of the command line."""
    return run.remote_job_origin.location_name if run.remote_job_origin else None


def event_files(instance: dg.DagsterInstance, run_id: str) -> list[Path]:
    """On SQLite a run has files of its own, which deleting the run empties and leaves behind."""
    folder = Path(instance.root_directory, "history", "runs")
    return [folder / f"{run_id}.db{ending}" for ending in ("", "-wal", "-shm")]


# Sensors and schedules


def last_ticks(instance: dg.DagsterInstance) -> Iterator[tuple[str, bool, list[str]]]:
    """Of each that is on: its name, whether it is a sensor, and the statuses of its last ticks, newest first."""
    for state in instance.all_instigator_state() if instance.schedule_storage else ():
        if state.is_running:
            ticks = instance.get_ticks(state.instigator_origin_id, state.selector_id, limit=3)
            yield state.instigator_name, state.instigator_type.name == "SENSOR", [tick.status.name for tick in ticks]


def forget_future_ticks(instance: dg.DagsterInstance, now: datetime) -> None:
    """Ours go on from their last tick, and would wait for as long as the clock was once ahead."""
    limit = horizon(now).timestamp()
    for state in instance.all_instigator_state():
        if state.origin.location_name != LOCATION:
            continue
        if instance.get_ticks(state.instigator_origin_id, state.selector_id, after=limit, limit=1):
            instance.purge_ticks(state.instigator_origin_id, state.selector_id, before=_END_OF_TIME)
        data: Any = state.instigator_data
        times = {name: at for name, at in (data._asdict() if data else {}).items() if name.endswith("_timestamp")}
        if ahead := {name: now.timestamp() for name, at in times.items() if at and at > limit}:
            instance.update_instigator_state(state.with_data(data._replace(**ahead)))


# The instance


def recall(instance: dg.DagsterInstance, name: str) -> str | None:
    return instance.run_storage.get_cursor_values({name}).get(name)


def remember(instance: dg.DagsterInstance, name: str, value: str) -> None:
    instance.run_storage.set_cursor_values({name: value})


def migrate(instance: dg.DagsterInstance) -> None:
    """As `dagster instance migrate` does."""
    instance.upgrade()


# The UI and the farm, whose packages are slow to load or optional


def serve_ui(arguments: Sequence[str], listen: Callable[[Any], None]) -> None:
    """Dagster's command opens the instance and the workspace, and `listen` is given the app to serve."""
    from dagster_webserver import cli
    from dagster_webserver.app import create_app_from_workspace_process_context

    def host(context: Any, _host: str, _port: int, path_prefix: str, _log_level: str, poll_rate: int) -> None:
        listen(create_app_from_workspace_process_context(context, path_prefix, poll_rate))

    # There is no such port: a later Dagster that listened by itself would fail, and not serve without the guard.
    with patch.object(cli, "host_dagster_ui_with_workspace_process_context", host):
        cli.dagster_webserver([*arguments, "--port", "-1"], auto_envvar_prefix="DAGSTER_WEBSERVER")


def take_runs(celery: Any) -> None:
    """Gives a Celery app the task that executes a run."""
    from dagster_celery.tasks import create_execute_job_task

    create_execute_job_task(celery)


def is_on_farm(run: dg.DagsterRun) -> bool:
    return "dagster-celery/task_id" in run.tags
