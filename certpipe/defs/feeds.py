"""The feeds beside the registers: FSA's open data, the statuses in Russia, and the accredited bodies."""

from typing import Any

import dagster as dg

from certpipe.defs.automation import SCHEDULE_ON, SENSOR_ON, Job
from certpipe.defs.claims import unfinished_runs
from certpipe.defs.resources import AUTOMATIC_TAG, SOURCE_TAG, ProxyPool, Wiring, plain_failures
from certpipe.defs.states import latest_materialisation
from certpipe.defs.upkeep import NO_TIME_LIMIT
from certpipe.model.document import Kind
from certpipe.model.source import Feed
from certpipe.operations import accredited, open_data, reaeu
from certpipe.operations.scheduling import why_idle
from certpipe.query.collection import Month, open_data_months
from certpipe.sources.ru import Russia
from certpipe.sources.ru.accredited import AccreditedBodies
from certpipe.sources.ru.open_data import OpenData
from certpipe.sources.ru.reaeu import Reaeu

STATUSES_IN_RUSSIA = dg.AssetKey([Reaeu.name, "status_in_russia"])
BODIES = dg.AssetKey("accredited_bodies")


def build_open_data(wiring: Wiring) -> dg.Definitions:
    start = wiring.first_day(OpenData).replace(day=1).isoformat()
    months = dg.MonthlyPartitionsDefinition(start_date=start, timezone=OpenData.zone.key)

    def asset_of(kind: Kind) -> dg.AssetsDefinition:
        @dg.asset(
            key=[OpenData.name, kind.value],
            description=f"FSA's monthly file of the {kind}s that were registered or changed. A month that has no file "
            "says so in `state`, and is not waited for.",
            partitions_def=months,
            group_name=OpenData.name,
            kinds={"clickhouse"},
            pool=OpenData.name,
        )
        def load(
            context: dg.AssetExecutionContext, proxy_pool: dg.ResourceParam[ProxyPool]
        ) -> dg.MaterializeResult[None]:
            key = context.partition_key[:7]
            with plain_failures():
                ((month, problem),) = open_data.collect_months(proxy_pool.runtime(context), kind, key, key)
            if problem:
                raise dg.Failure(problem, allow_retries=False)
            return dg.MaterializeResult(metadata=_metadata(month))

        return load

    @dg.op(pool=OpenData.name)
    def load_new_months(context: dg.OpExecutionContext, proxy_pool: dg.ResourceParam[ProxyPool]) -> None:
        """Loads each file of open data that is new, or has been uploaded again."""
        runtime = proxy_pool.runtime(context)
        with plain_failures():
            problems = [why for kind in Russia.kinds for _, why in open_data.collect_months(runtime, kind) if why]
        if problems:
            raise dg.Failure("\n".join(problems[:10]), allow_retries=False)

    @dg.job(description=load_new_months.description, run_tags=NO_TIME_LIMIT | {SOURCE_TAG: OpenData.name})
    def collect_ru_opendata() -> None:
        load_new_months()

    @dg.sensor(minimum_interval_seconds=120, default_status=SENSOR_ON)
    def follow_open_data(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Shows the months that the daily job or the command line has loaded, and no others."""
        stored = [each for each in open_data_months(wiring.database) if each.state != open_data.FAILED]
        keys, events = months.get_partition_keys(), []
        for kind in Russia.kinds:
            key, instance = dg.AssetKey([OpenData.name, kind.value]), context.instance
            held = {day: each for each in stored if each.kind == kind and (day := f"{each.month}-01") in keys}
            statuses = instance.get_status_by_partition(key, keys, months) or {}
            if any(
                status is dg.AssetPartitionStatus.MATERIALIZED for day, status in statuses.items() if day not in held
            ):
                instance.wipe_assets([key])  # Dagster cannot take back one partition
            for day, month in held.items():
                event = dg.AssetMaterialization(key, None, _metadata(month), day)
                latest = latest_materialisation(instance, key, day)
                shown = latest.asset_materialization if latest else None
                if not shown or not event.metadata.items() <= shown.metadata.items():
                    events.append(event)
        return dg.SensorResult(asset_events=events, skip_reason=None if events else "Nothing differs.")

    return dg.Definitions(
        assets=[asset_of(kind) for kind in Russia.kinds],
        jobs=[collect_ru_opendata],
        schedules=[_daily(wiring, OpenData, collect_ru_opendata, "40 3 * * *")],
        sensors=[follow_open_data],
    )


def build_standing(wiring: Wiring) -> dg.Definitions:
    """What bears on a document from outside its own register."""

    @dg.asset(key=STATUSES_IN_RUSSIA, group_name=Reaeu.name, kinds={"clickhouse"}, pool=Reaeu.name)
    def statuses(
        context: dg.AssetExecutionContext, proxy_pool: dg.ResourceParam[ProxyPool]
    ) -> dg.MaterializeResult[None]:
        """What Russia says of other states' documents."""
        with plain_failures():
            files = reaeu.collect(proxy_pool.runtime(context)).files
        counts = {name: sum(getattr(done, name) for done in files.values()) for name in ("new", "lifted")}
        return dg.MaterializeResult(metadata={"files": ", ".join(files) or "none is newer"} | counts)

    @dg.asset(key=BODIES, group_name=AccreditedBodies.name, kinds={"clickhouse"}, pool=AccreditedBodies.name)
    def bodies(
        context: dg.AssetExecutionContext, proxy_pool: dg.ResourceParam[ProxyPool]
    ) -> dg.MaterializeResult[None]:
        """Russia's certification bodies, with their statuses."""
        with plain_failures():
            return dg.MaterializeResult(metadata={"dagster/row_count": accredited.collect(proxy_pool.runtime(context))})

    def daily(feed: type[Feed], asset: dg.AssetsDefinition, cron: str) -> dg.Definitions:
        job = dg.define_asset_job(f"collect_{feed.name}", [asset], run_tags={SOURCE_TAG: feed.name})
        return dg.Definitions(assets=[asset], jobs=[job], schedules=[_daily(wiring, feed, job, cron)])

    return dg.Definitions.merge(daily(Reaeu, statuses, "30 5 * * *"), daily(AccreditedBodies, bodies, "10 4 * * *"))


def _daily(wiring: Wiring, feed: type[Feed], job: Job, cron: str) -> dg.ScheduleDefinition:
    def evaluate(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        if idle := why_idle(wiring.settings, wiring.database, feed):
            return dg.SkipReason(idle)
        if unfinished_runs(context.instance, job.name):
            return dg.SkipReason("The last run has not ended.")
        return dg.RunRequest(tags={AUTOMATIC_TAG: "daily"})

    return dg.ScheduleDefinition(
        name=f"{feed.name}_daily",
        job=job,
        cron_schedule=cron,
        execution_timezone=feed.zone.key,
        execution_fn=evaluate,
        default_status=SCHEDULE_ON,
    )


def _metadata(month: Month) -> dict[str, Any]:
    archives = ", ".join(month.archives) or "none"
    return {
        "state": month.state,
        "archives": archives,
        "dagster/partition_row_count": month.rows,
        "quarantined": month.rejected,
    }
