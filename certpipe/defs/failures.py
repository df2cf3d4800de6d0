"""Trouble that only Dagster knows of: dead workers, crashed runs and failing ticks."""

from datetime import UTC, datetime

import dagster as dg

from certpipe.defs.internals import InstigatorType, TickStatus
from certpipe.defs.resources import SOURCE_TAG, VERDICT_TAG
from certpipe.model.clock import SKEW
from certpipe.monitor.health.problem import Problem, some
from certpipe.operations.runtime import Database
from certpipe.operations.scheduling import alive_among
from certpipe.sources import SOURCES

SILENT_SECONDS = 90  # a run that has not touched its lease for this long is dead
INTERRUPTED = "DagsterExecutionInterruptedError"
_ENDED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE]


def dead_runs(instance: dg.DagsterInstance, database: Database) -> list[dg.DagsterRun]:
    """The default launcher cannot see a killed worker, whose run would hold its source's pool for hours."""
    now = datetime.now(UTC).timestamp()
    old = [
        record.dagster_run
        for record in instance.get_run_records(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED]))
        # A run from the UI has its source's pool from the start, and the tag only once its step begins.
        if (SOURCE_TAG in record.dagster_run.tags or pooled_source(record.dagster_run))
        and not now - SILENT_SECONDS <= (record.start_time or 0) < now + SKEW.total_seconds()
    ]
    alive = alive_among(database, (run.run_id for run in old), SILENT_SECONDS)
    return [run for run in old if run.run_id not in alive]


def pooled_source(run: dg.DagsterRun) -> str | None:
    """The source whose pool the run takes. Other pools belong to a team's own code."""
    pools = (run.run_op_concurrency.all_pools or ()) if run.run_op_concurrency else ()
    return min((source.name for source in SOURCES if source.name in pools), default=None)


def failure_text(instance: dg.DagsterInstance, run_id: str) -> str:
    kinds = {
        dg.DagsterEventType.STEP_FAILURE,
        dg.DagsterEventType.RESOURCE_INIT_FAILURE,
        dg.DagsterEventType.RUN_FAILURE,
    }
    for entry in instance.all_logs(run_id, of_type=kinds):
        error = getattr(entry.get_dagster_event().event_specific_data, "error", None)
        while error and error.cause and error.cls_name != "Failure":
            error = error.cause
        if error:
            return str(error.message).strip().removeprefix("dagster._core.definitions.events.Failure: ")[:1500]
        if entry.message:
            return entry.message
    return "no reason was recorded"


def crashed_runs(instance: dg.DagsterInstance, source: str) -> Problem | None:
    """A job's latest run failed without reaching a verdict, so the store cannot tell why."""
    latest: dict[str, dg.RunRecord] = {}
    for record in instance.get_run_records(dg.RunsFilter(statuses=_ENDED, tags={SOURCE_TAG: source}), limit=10):
        latest.setdefault(record.dagster_run.job_name, record)
    for name, record in latest.items():
        run = record.dagster_run
        text = failure_text(instance, run.run_id) if run.is_failure and VERDICT_TAG not in run.tags else ""
        if text and INTERRUPTED not in text:  # whoever stopped it needs no alert
            return Problem(
                summary=f"run failed: {name} {run.tags.get('dagster/partition', '')}: {text}",
                next_step="Open the run. Its partition is collected again by itself.",
                since=record.create_timestamp,
                run_id=run.run_id,
            )
    return None


def failing_ticks(instance: dg.DagsterInstance) -> Problem | None:
    failing = []
    for state in instance.all_instigator_state() if instance.schedule_storage else ():
        ended = [TickStatus.SUCCESS, TickStatus.SKIPPED, TickStatus.FAILURE]
        # A sensor gets a second chance within a minute; a schedule does not.
        needed = 2 if state.instigator_type is InstigatorType.SENSOR else 1
        ticks = instance.get_ticks(state.instigator_origin_id, state.selector_id, limit=needed, statuses=ended)
        if state.is_running and len(ticks) == needed and all(tick.status is TickStatus.FAILURE for tick in ticks):
            failing.append(state.instigator_name)
    if not failing:
        return None
    return Problem(
        summary=f"these sensors and schedules are failing: {some(sorted(failing))}.",
        next_step="Read their last ticks on Dagster's Automation page.",
    )
