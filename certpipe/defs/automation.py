"""Schedules and sensors that request collection. They only ask: the planner decides, from the store."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

import dagster as dg

from certpipe.defs.claims import Claims, unfinished_runs
from certpipe.defs.partitions import register_name, unregistered_bodies
from certpipe.defs.registers import Register, registers_of
from certpipe.defs.resources import AUTOMATIC_TAG, Wiring
from certpipe.model.document import Kind
from certpipe.model.errors import SettingsError
from certpipe.model.plan import PlannedWalk, Why, round_began
from certpipe.model.source import Source
from certpipe.operations import scheduling
from certpipe.operations.watchlists import confirmation_is_due

QUEUE_DEPTH = 3  # automatic runs in flight for each slot of a source's pool, so that an outage piles up nothing
NIGHT_HOUR = 2
SCHEDULE_GRACE = timedelta(minutes=5)  # after this, the sensor takes over what a missed tick left
SCHEDULE_ON, SENSOR_ON = dg.DefaultScheduleStatus.RUNNING, dg.DefaultSensorStatus.RUNNING

Job = Any  # a job, or what `define_asset_job` returns, whose class Dagster does not export


class Automation:
    """All of it is running from the start, and asks for nothing until the operator enables the source."""

    def __init__(self, wiring: Wiring, source: type[Source], jobs: Sequence[Job]) -> None:
        self._wiring, self._source = wiring, source
        self._jobs = {job.name: job for job in jobs}

    def schedules(self) -> list[dg.ScheduleDefinition]:
        source = self._source
        hours = max(1, round(source.rhythm / timedelta(hours=1)))
        every_round = f"0 */{hours} * * *" if 1 < hours < 24 else "0 * * * *" if hours == 1 else "0 0 * * *"
        found = [self._refresh_schedule()]
        for kind in source.kinds:
            fresh = "Looks for fresh documents, and closes each finished day."
            found.append(self._schedule(kind, "fresh", every_round, Why.FRESH, fresh))
            if source.partitioning.dated:
                again = "Walks recent days again, and older ones in rotation."
                found.append(self._schedule(kind, "revisit", "30 * * * *", Why.REVISIT, again))
        return found

    def sensors(self) -> list[dg.SensorDefinition]:
        source, wiring = self._source, self._wiring

        @dg.sensor(
            name=f"{source.name}_repair",
            description="Requests each partition that is missing, short, unverified or left by a dead worker.",
            jobs=[self._jobs[register.job_name] for register in registers_of(source)],
            minimum_interval_seconds=30,
            default_status=SENSOR_ON,
        )
        def repair(context: dg.SensorEvaluationContext) -> dg.SensorResult:
            claims, now = Claims(context.instance, source), wiring.clock()
            late = now - round_began(source, now) >= SCHEDULE_GRACE
            tasks = [t for t in self._plan(now) if t.why is not Why.REVISIT and (late or t.why is not Why.FRESH)]
            requests = self._requests(claims, tasks)
            return dg.SensorResult(
                run_requests=requests,
                skip_reason=None if requests else "Nothing is due, or the source is off or paused.",
                dynamic_partitions_requests=[
                    dg.AddDynamicPartitionsRequest(name, keys)
                    for name, keys in unregistered_bodies(context.instance, wiring.database, source).items()
                ],
            )

        @dg.sensor(
            name=f"{source.name}_promotion",
            description="Requests a promotion when the last successful one is 12 hours old.",
            job=self._jobs[f"promote_{source.name}"],
            minimum_interval_seconds=600,
            default_status=SENSOR_ON,
        )
        def promote(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
            if self._may_run(context.instance, "promote") and scheduling.promotion_is_due(
                wiring.database, source, wiring.clock()
            ):
                return dg.RunRequest(tags=_tags(Why.REPAIR))
            return dg.SkipReason("No promotion is due.")

        return [repair, promote]

    def _schedule(self, kind: Kind, name: str, cron: str, why: Why, description: str) -> dg.ScheduleDefinition:
        source = self._source

        def evaluate(context: dg.ScheduleEvaluationContext) -> Iterator[dg.RunRequest | dg.SkipReason]:
            claims = Claims(context.instance, source)
            due = (task for task in self._plan(self._wiring.clock()) if task.why is why)
            unknown = unregistered_bodies(context.instance, self._wiring.database, source)
            skipped = unknown.get(register_name(source.name, kind), [])
            tasks = [task for task in due if task.partition.kind is kind and task.partition.key not in skipped]
            requests = self._requests(claims, tasks)
            # A schedule's run keys count only within one tick. A sensor's would block every later repair.
            yield from (request.with_replaced_attrs(run_key=request.partition_key) for request in requests)
            if not requests:
                yield dg.SkipReason("Nothing is due, or the source is off.")

        return dg.ScheduleDefinition(
            name=f"{register_name(source.name, kind)}_{name}",
            description=description,
            job=self._jobs[Register(source, kind).job_name],
            cron_schedule=cron,
            execution_timezone=source.zone.key,
            execution_fn=evaluate,
            default_status=SCHEDULE_ON,
        )

    def _refresh_schedule(self) -> dg.ScheduleDefinition:
        def evaluate(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
            if not self._may_run(context.instance, "refresh"):
                return dg.SkipReason("The source is off or paused.")
            wiring, source, now = self._wiring, self._source, self._wiring.clock()
            if wiring.settings.refresh_ceiling and now.astimezone(source.zone).hour != NIGHT_HOUR:
                return dg.SkipReason("CERTPIPE_REFRESH_BUDGET is set, so it is spent once a night.")
            watched = confirmation_is_due(wiring.database, source, now)
            if not watched and not scheduling.statuses_are_due(wiring.settings, wiring.database, source, now):
                return dg.SkipReason("No status is due.")
            return dg.RunRequest(tags=_tags(Why.REPAIR if watched else Why.REVISIT))

        return dg.ScheduleDefinition(
            name=f"{self._source.name}_refresh",
            description="Reads the statuses that are due.",
            job=self._jobs[f"refresh_{self._source.name}"],
            cron_schedule="20 * * * *",
            execution_timezone=self._source.zone.key,
            execution_fn=evaluate,
            default_status=SCHEDULE_ON,
        )

    def _plan(self, now: datetime) -> list[PlannedWalk]:
        wiring, source = self._wiring, self._source
        return scheduling.walks_due(wiring.database, source, now, wiring.first_day(source)) if self._is_ready() else []

    def _is_ready(self) -> bool:
        try:
            return not scheduling.why_idle(self._wiring.settings, self._wiring.database, self._source)
        except SettingsError:  # one that keeps all the settings from loading
            return False

    def _may_run(self, instance: dg.DagsterInstance, task: str) -> bool:
        source, database = self._source, self._wiring.database
        return (
            self._is_ready()
            and not scheduling.is_paused(database, source, self._wiring.clock())
            and not unfinished_runs(instance, f"{task}_{source.name}")
        )

    def _requests(self, claims: Claims, tasks: Iterable[PlannedWalk]) -> list[dg.RunRequest]:
        """Work of one urgency never waits for room that less urgent work has taken."""
        priorities = list(claims.automatic_priorities)
        depth, requests = QUEUE_DEPTH * self._wiring.settings.runs_per_source, []
        for task in tasks:
            claimed = claims.hold(task.partition, fresh=task.why is Why.FRESH)
            if not claimed and sum(priority >= task.why for priority in priorities) < depth:
                priorities.append(task.why)
                name = Register(self._source, task.partition.kind, task.rows_only).job_name
                requests.append(dg.RunRequest(job_name=name, partition_key=task.partition.key, tags=_tags(task.why)))
        return requests


def _tags(why: Why) -> dict[str, str]:
    return {AUTOMATIC_TAG: why.tag, "dagster/priority": str(why.value)}
