"""Makes every definition from the list of sources."""

import dagster as dg

from certpipe.defs.assets import build_asset
from certpipe.defs.automation import Automation, Job
from certpipe.defs.orders import build_order_sensor
from certpipe.defs.partitions import job_name
from certpipe.defs.resources import SOURCE_TAG, Wiring, build_resources
from certpipe.defs.upkeep import build_upkeep_jobs
from certpipe.defs.watch import build_watch
from certpipe.model.source import Source


def build_definitions(wiring: Wiring) -> dg.Definitions:
    shared = dg.Definitions(resources=build_resources(wiring), executor=dg.in_process_executor)
    return dg.Definitions.merge(shared, build_watch(wiring), *(_of_source(wiring, source) for source in wiring.sources))


def _of_source(wiring: Wiring, source: type[Source]) -> dg.Definitions:
    assets = {kind: build_asset(wiring, source, kind) for kind in source.kinds}
    jobs: list[Job] = [
        dg.define_asset_job(job_name(source.name, kind), [asset], run_tags={SOURCE_TAG: source.name})
        for kind, asset in assets.items()
    ]
    orders = build_order_sensor(wiring, source, list(jobs))
    jobs += build_upkeep_jobs(wiring, source)
    automation = Automation(wiring, source, jobs)
    return dg.Definitions(
        assets=list(assets.values()),
        jobs=jobs,
        schedules=automation.schedules(),
        sensors=[*automation.sensors(), orders],
    )
