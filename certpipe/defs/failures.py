"""Trouble that only Dagster knows of: dead workers, crashed runs and failing ticks."""

from dataclasses import replace
from datetime import UTC, datetime

import dagster as dg

from certpipe.defs import internals
from certpipe.defs.resources import PARTITION_TAG, SOURCE_TAG, VERDICT_TAG
from certpipe.model.clock import SKEW
from certpipe.model.errors import SettingsError
from certpipe.monitor.health.problem import NOT_CONFIGURED, Problem, some
from certpipe.monitor.overview import SILENT_SECONDS
from certpipe.operations.runtime import Database
from certpipe.operations.scheduling import alive_among
from certpipe.sources import SOURCES

INTERRUPTED = "DagsterExecutionInterruptedError"
_ENDED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE]
_FAILURES = {
    dg.DagsterEventType.STEP_FAILURE,
    dg.DagsterEventType.RESOURCE_INIT_FAILURE,
    dg.DagsterEventType.RUN_FAILURE,
}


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
    pools = internals.pools_of(run)
    return min((source.name for source in SOURCES if source.name in pools), default=None)


def failure_text(instance: dg.DagsterInstance, run_id: str) -> str:
    for entry in internals.events_of(instance, run_id, _FAILURES):
        error = getattr(entry.get_dagster_event().event_specific_data, "error", None)
        while error and error.cause and error.cls_name != "Failure":
            error = error.cause
        if error:
            return str(error.message).strip().removeprefix("dagster._core.definitions.events.Failure: ")[:1500]
        if entry.message:
            return entry.message
    return "no reason was recorded"


def run_problems(instance: dg.DagsterInstance, source: str) -> dict[str, Problem | None]:
    """A job's latest run failed without reaching a verdict, so the store cannot tell why. By the check's name."""
    found: dict[str, Problem | None] = {"settings": None, "runs": None}
    seen, succeeded = set(), False
    for record in instance.get_run_records(dg.RunsFilter(statuses=_ENDED, tags={SOURCE_TAG: source}), limit=10):
        run = record.dagster_run
        if run.is_failure and VERDICT_TAG not in run.tags and run.job_name not in seen:
            text, setting = failure_text(instance, run.run_id), _failed_for_a_setting(instance, run.run_id)
            check = "settings" if setting else "runs"
            # Whoever stopped a run needs no alert, and any later success shows that the settings are right again.
            if INTERRUPTED not in text and not (setting and succeeded) and not found[check]:
                problem = misconfigured(text) if setting else _crash(run, text)
                found[check] = replace(problem, since=record.create_timestamp, run_id=run.run_id)
        seen.add(run.job_name)
        succeeded |= run.is_success
    return found


def misconfigured(error: str) -> Problem:
    return Problem(
        summary=f"{NOT_CONFIGURED}: {error}",
        next_step="Correct it, and restart `certpipe up`.",
        cause=NOT_CONFIGURED,
        stops_all=True,
    )


def _crash(run: dg.DagsterRun, text: str) -> Problem:
    return Problem(
        summary=f"run failed: {run.job_name} {run.tags.get(PARTITION_TAG, '')}: {text}",
        next_step="Open the run. Its partition is collected again by itself.",
        cause="run failed",
    )


def _failed_for_a_setting(instance: dg.DagsterInstance, run_id: str) -> bool:
    for entry in internals.events_of(instance, run_id, {dg.DagsterEventType.STEP_FAILURE}):
        failure = getattr(entry.get_dagster_event().event_specific_data, "user_failure_data", None)
        if failure and failure.metadata.get("error") == dg.MetadataValue.text(SettingsError.__name__):
            return True
    return False


def failing_ticks(instance: dg.DagsterInstance) -> Problem | None:
    failing = []
    for name, is_sensor, statuses in internals.last_ticks(instance):
        needed = 2 if is_sensor else 1  # a sensor gets a second chance within a minute; a schedule does not
        if [status for status in statuses if status != "STARTED"][:needed] == ["FAILURE"] * needed:
            failing.append(name)
    if not failing:
        return None
    return Problem(
        summary=f"these sensors and schedules are failing: {some(sorted(failing))}.",
        next_step="Read their last ticks on Dagster's Automation page.",
    )
