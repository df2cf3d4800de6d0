"""Trouble that only Dagster knows of: dead workers, crashed runs and failing ticks."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import dagster as dg

from certpipe.defs import internals
from certpipe.defs.resources import PARTITION_TAG, SOURCE_TAG
from certpipe.language import tr
from certpipe.model.clock import SKEW
from certpipe.model.errors import SettingsError
from certpipe.monitor.health.problem import NOT_CONFIGURED, Problem, some
from certpipe.monitor.overview import SILENT_SECONDS
from certpipe.operations.runtime import Database
from certpipe.operations.scheduling import is_alive
from certpipe.sources import SOURCES

INTERRUPTED = "DagsterExecutionInterruptedError"
_ENDED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE]
_FAILURES = {
    dg.DagsterEventType.STEP_FAILURE,
    dg.DagsterEventType.RESOURCE_INIT_FAILURE,
    dg.DagsterEventType.RUN_FAILURE,
}


def is_dead(record: dg.RunRecord, database: Database) -> bool:
    """Of a started run."""
    run, now = record.dagster_run, datetime.now(UTC).timestamp()
    young = now - SILENT_SECONDS <= (record.start_time or 0) < now + SKEW.total_seconds()
    return bool(_source_of(run)) and not young and not is_alive(database, run.run_id, SILENT_SECONDS)


def runs_of(
    instance: dg.DagsterInstance, sources: Collection[str], statuses: list[dg.DagsterRunStatus]
) -> list[dg.RunRecord]:
    """The latest few, in the order in which they ended, newest first."""
    filters = partial(dg.RunsFilter, statuses=statuses, updated_before=datetime.now(UTC) + SKEW)
    found = [
        record
        for wanted in (filters(tags={SOURCE_TAG: list(sources)}), filters(job_name=internals.UI_JOB))
        for record in instance.get_run_records(wanted, limit=10, order_by="update_timestamp")
        if _source_of(record.dagster_run) in sources
    ]
    return sorted(found, key=lambda record: record.update_timestamp, reverse=True)[:10]


def _source_of(run: dg.DagsterRun) -> str | None:
    """A run from the UI has its source's pool, and none of our tags."""
    return run.tags.get(SOURCE_TAG) or pooled_source(run)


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
    return tr("no reason was recorded")


def run_problems(instance: dg.DagsterInstance, source: str) -> dict[str, Problem | None]:
    """A job's latest run failed without reaching a verdict, so the store cannot tell why. By the check's name."""
    found: dict[str, Problem | None] = {"settings": None, "runs": None}
    seen, succeeded = set(), False
    for record in runs_of(instance, [source], _ENDED):
        run = record.dagster_run
        if run.is_failure and run.job_name not in seen and not _was_stopped_as_it_loaded(record):
            text, said = failure_text(instance, run.run_id), _failure_metadata(instance, run.run_id)
            setting = said.get("error") == dg.MetadataValue.text(SettingsError.__name__)
            check = "settings" if setting else "runs"
            # Whoever stopped a run needs no alert, and any later success shows that the settings are right again.
            if "verdict" not in said and INTERRUPTED not in text and not (setting and succeeded) and not found[check]:
                problem = misconfigured(text) if setting else _crash(run, text)
                found[check] = replace(problem, since=record.create_timestamp, run_id=run.run_id)
        seen.add(run.job_name)
        succeeded |= run.is_success
    return found


def misconfigured(error: str) -> Problem:
    return Problem(
        summary=f"{NOT_CONFIGURED}: {error}",
        next_step=tr("Correct it, and restart `certpipe up`."),
        cause=NOT_CONFIGURED,
        stops_all=True,
    )


def _crash(run: dg.DagsterRun, text: str) -> Problem:
    return Problem(
        summary=tr(
            "run failed: {job} {partition}: {error}",
            job=run.job_name,
            partition=run.tags.get(PARTITION_TAG, ""),
            error=text,
        ),
        next_step=tr("Open the run. Its partition is collected again by itself."),
        cause="run failed",
    )


def _was_stopped_as_it_loaded(record: dg.RunRecord) -> bool:
    """As any restart of `up` may do. If its retry does not start either, that one alerts."""
    run = record.dagster_run
    return not record.start_time and not internals.is_on_farm(run) and run.tags.get("dagster/will_retry") == "true"


def _failure_metadata(instance: dg.DagsterInstance, run_id: str) -> Mapping[str, object]:
    for entry in internals.events_of(instance, run_id, {dg.DagsterEventType.STEP_FAILURE}):
        if failure := getattr(entry.get_dagster_event().event_specific_data, "user_failure_data", None):
            return dict(failure.metadata)
    return {}


def failing_ticks(instance: dg.DagsterInstance) -> Problem | None:
    failing = []
    for name, is_sensor, statuses in internals.last_ticks(instance):
        needed = 2 if is_sensor else 1  # a sensor gets a second chance within a minute; a schedule does not
        if [status for status in statuses if status != "STARTED"][:needed] == ["FAILURE"] * needed:
            failing.append(name)
    if not failing:
        return None
    return Problem(
        summary=tr("these sensors and schedules are failing: {names}.", names=some(sorted(failing))),
        next_step=tr("Read their last ticks on Dagster's Automation page."),
    )
