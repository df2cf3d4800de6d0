"""All that certpipe needs of Dagster beyond its documented interface. Read this file at an upgrade.

Nothing here names a table, and nothing here writes.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import AssetCheckEvaluationTargetMaterializationData
from dagster._core.execution.backfill import BulkActionStatus
from dagster._core.launcher import CheckRunHealthResult, WorkerStatus

from certpipe.model.clock import horizon

LOCATION = "certpipe"  # the name of our code location under `certpipe up`
UI_JOB = "__ASSET_JOB"  # through which the UI launches an asset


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


def worker_health(death: str | None) -> CheckRunHealthResult:
    """What a launcher answers to run monitoring."""
    return CheckRunHealthResult(WorkerStatus.FAILED if death else WorkerStatus.RUNNING, death)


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


def has_future_ticks(instance: dg.DagsterInstance, now: datetime) -> bool:
    """A sensor or a schedule goes on from its last tick, so it waits for as long as the clock was once ahead."""
    limit = horizon(now).timestamp()
    for state in instance.all_instigator_state():
        data: Any = state.instigator_data
        times = [at for name, at in (data._asdict() if data else {}).items() if name.endswith("_timestamp") and at]
        times += [tick.timestamp for tick in instance.get_ticks(state.instigator_origin_id, state.selector_id, limit=1)]
        if state.origin.location_name == LOCATION and max(times, default=0) > limit:
            return True
    return False


def automation_is_as_shipped(instance: dg.DagsterInstance) -> bool:
    """Whether every sensor and schedule is ours, and none has been switched off."""
    return all(each.origin.location_name == LOCATION and each.is_running for each in instance.all_instigator_state())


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
