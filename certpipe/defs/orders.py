"""Queues a run for each "collect again" and "collect now" of the panel."""

from collections.abc import Sequence
from datetime import datetime

import dagster as dg

from certpipe.defs.automation import SENSOR_ON, Job
from certpipe.defs.failures import failure_text
from certpipe.defs.partitions import register_bodies
from certpipe.defs.registers import Register
from certpipe.defs.resources import Wiring
from certpipe.model.partition import Partition
from certpipe.model.plan import Why
from certpipe.model.source import Source
from certpipe.operations import orders

ORDER_TAG = "certpipe/order"
PRIORITY = max(Why) + 1  # somebody is waiting


def build_order_sensor(wiring: Wiring, source: type[Source], jobs: Sequence[Job]) -> dg.SensorDefinition:
    # Whoever asks doubts what is stored, so the whole list is read, or every hole is tried.
    config = {source.partitioning.thorough: True}

    @dg.sensor(
        name=f"{source.name}_orders",
        description="Requests the partitions that were asked for in the panel, even while the source is off.",
        jobs=jobs,
        minimum_interval_seconds=15,
        default_status=SENSOR_ON,
    )
    def take_orders(context: dg.SensorEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        requests = [
            dg.RunRequest(
                run_key=name,
                job_name=Register(source, partition.kind).job_name,
                partition_key=partition.key,
                run_config=Register(source, partition.kind).run_config(**config),
                tags={ORDER_TAG: name, "dagster/priority": str(PRIORITY)},
            )
            for partition, order in orders.standing(wiring.database, source, wiring.clock()).items()
            if not _has_run(context.instance, name := _name(partition, order.at))
        ]
        if not requests:
            return dg.SkipReason("Nothing was asked for.")
        register_bodies(context.instance, wiring.database, source)
        return requests

    return take_orders


def note_failed_orders(instance: dg.DagsterInstance, wiring: Wiring, source: type[Source]) -> None:
    """A run that fails before its walk leaves no verdict, and the panel cannot ask Dagster what became of it."""
    ended = [dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]
    for partition, order in orders.standing(wiring.database, source, wiring.clock()).items():
        failed = dg.RunsFilter(tags={ORDER_TAG: _name(partition, order.at)}, statuses=ended)
        for record in [] if order.failure else instance.get_run_records(failed, limit=1):
            run = record.dagster_run
            why = failure_text(instance, run.run_id) if run.is_failure else "It was cancelled."
            orders.note_failure(wiring.database, partition, order, why, run.run_id)


def _name(partition: Partition, at: datetime) -> str:
    return f"{partition} {at.isoformat()}"


def _has_run(instance: dg.DagsterInstance, order: str) -> bool:
    return bool(instance.get_run_records(dg.RunsFilter(tags={ORDER_TAG: order}), limit=1))
