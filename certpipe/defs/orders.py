"""Queues a run for each "collect again" and "collect now" of the panel."""

from collections.abc import Sequence

import dagster as dg

from certpipe.collect.planner import Why
from certpipe.defs.automation import SENSOR_ON, Job
from certpipe.defs.partitions import job_name, register_bodies, register_name
from certpipe.defs.resources import Wiring
from certpipe.model.source import Source
from certpipe.store import orders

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
                run_key=order,
                job_name=job_name(source.name, partition.kind),
                partition_key=partition.key,
                run_config={"ops": {register_name(source.name, partition.kind): {"config": config}}},
                tags={ORDER_TAG: order, "dagster/priority": str(PRIORITY)},
            )
            for partition, at in orders.latest(wiring.database, source.name, wiring.clock()).items()
            if not _has_run(context.instance, order := f"{partition} {at.isoformat()}")
        ]
        if not requests:
            return dg.SkipReason("Nothing was asked for.")
        register_bodies(context.instance, wiring.database, source)
        return requests

    return take_orders


def _has_run(instance: dg.DagsterInstance, order: str) -> bool:
    return instance.get_runs_count(dg.RunsFilter(tags={ORDER_TAG: order})) > 0
