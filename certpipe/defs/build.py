"""Makes every definition from the list of sources."""

import dagster as dg

from certpipe.defs.assets import build_asset
from certpipe.defs.automation import Automation, Job
from certpipe.defs.feeds import BODIES, STATUSES_IN_RUSSIA, build_open_data, build_standing
from certpipe.defs.follow import build_follower
from certpipe.defs.market import build_market
from certpipe.defs.orders import build_order_sensor
from certpipe.defs.registers import registers_of
from certpipe.defs.report import build_report
from certpipe.defs.resources import SOURCE_TAG, Wiring, build_resources
from certpipe.defs.upkeep import build_mending, build_promotion, build_upkeep_jobs
from certpipe.defs.watch import build_watch
from certpipe.defs.watchlists import build_watchlists
from certpipe.model.source import Source
from certpipe.sources import SOURCES


def build_definitions(wiring: Wiring) -> dg.Definitions:
    # Each asset here writes records, and so stands upstream of `records`.
    feeds = dg.Definitions.merge(dg.Definitions(), *(_of_source(wiring, source) for source in wiring.sources))
    whole = wiring.sources is SOURCES  # a part of the sources is built for one command, which needs no more
    feeds = dg.Definitions.merge(feeds, build_open_data(wiring)) if whole else feeds
    specs = [spec for asset in feeds.assets or () if isinstance(asset, dg.AssetsDefinition) for spec in asset.specs]
    data = dg.Definitions.merge(
        feeds, build_market(wiring, [spec.key for spec in specs], [STATUSES_IN_RUSSIA, BODIES] * whole)
    )
    if whole:
        data = dg.Definitions.merge(data, build_standing(wiring), build_watchlists(wiring), build_report(wiring))
    ours = dg.Definitions.merge(data, build_mending(wiring), build_watch(wiring))
    shared = dg.Definitions(resources=build_resources(wiring), executor=dg.in_process_executor)
    return dg.Definitions.merge(shared, ours, build_follower(wiring, ours))


def _of_source(wiring: Wiring, source: type[Source]) -> dg.Definitions:
    assets = {
        register: build_asset(wiring, source, register.kind, rows=register.rows) for register in registers_of(source)
    }
    jobs: list[Job] = [
        dg.define_asset_job(register.job_name, [asset], run_tags={SOURCE_TAG: source.name})
        for register, asset in assets.items()
    ]
    orders = build_order_sensor(wiring, source, list(jobs))
    jobs += build_upkeep_jobs(wiring, source)
    automation = Automation(wiring, source, jobs)
    return dg.Definitions(
        assets=[*assets.values(), build_promotion(wiring, source)],
        jobs=jobs,
        schedules=automation.schedules(),
        sensors=[*automation.sensors(), orders],
    )
