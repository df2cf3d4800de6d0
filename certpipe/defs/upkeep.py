"""Work that is not about one partition: promotion, refresh, replay and mending."""

from collections.abc import Iterable
from dataclasses import asdict
from datetime import timedelta
from typing import Any

import dagster as dg

from certpipe.defs.automation import SENSOR_ON, Job
from certpipe.defs.claims import unfinished_runs
from certpipe.defs.registers import Register
from certpipe.defs.resources import SOURCE_TAG, Context, ProxyPool, Wiring, plain_failures
from certpipe.model.document import Kind
from certpipe.model.source import Source
from certpipe.monitor.status_age import AN_HOURS_WORK, DUE_AT, requests_in
from certpipe.operations import mend
from certpipe.operations.replay import archived_ids, replay
from certpipe.operations.upkeep import promote_source, refresh_source

NO_TIME_LIMIT = {"dagster/max_runtime": "0"}  # years of records may take longer than any walk


class ReplayConfig(dg.Config):
    kinds: list[str] = []  # noqa: RUF012 - pydantic copies the default
    """All, if empty."""
    partitions: list[str] = []  # noqa: RUF012
    """Days or bodies; all, if empty."""
    dry_run: bool = False
    """Only report the size."""


def build_promotion(wiring: Wiring, source: type[Source]) -> dg.AssetsDefinition:
    spec = dg.AssetSpec(
        [source.name, "promotion"],
        description="Records that came with no number wait in the buffer. This fetches them again, and promotes "
        "those that are ready.",
        group_name=source.name,
        kinds={"clickhouse"},
        deps=[Register(source, kind).key for kind in source.kinds],
        metadata={"panel": dg.MetadataValue.url(f"{wiring.panel_url}/buffer")},
    )

    @dg.multi_asset(name=f"promote_{source.name}_buffer", specs=[spec], pool=source.name)
    def promotion(
        context: dg.AssetExecutionContext, proxy_pool: dg.ResourceParam[ProxyPool]
    ) -> dg.MaterializeResult[None]:
        runtime = proxy_pool.runtime(context)
        with plain_failures():
            results = promote_source(runtime, source)
        for result in results:
            _observe(context, source, [result.kind], "promotion", asdict(result))
        _fail_on([result.problem for result in results if result.problem])
        counts = ("checked", "promoted", "waiting")
        return dg.MaterializeResult(metadata={name: sum(getattr(each, name) for each in results) for name in counts})

    return promotion


def build_upkeep_jobs(wiring: Wiring, source: type[Source]) -> list[Job]:
    @dg.op(name=f"refresh_{source.name}_statuses", pool=source.name)
    def refreshing(context: dg.OpExecutionContext, proxy_pool: dg.ResourceParam[ProxyPool]) -> None:
        """Reads the statuses that are due by CERTPIPE_STATUS_AGE, longest unseen first."""
        runtime, settings = proxy_pool.runtime(context), wiring.settings
        rest = DUE_AT * settings.age_of_statuses(source) if runtime.automatic else timedelta(0)
        budget = settings.refresh_ceiling or requests_in(settings, source, AN_HOURS_WORK)
        with plain_failures():
            result = refresh_source(runtime, settings.source(source), budget, rest)
        _observe(context, source, source.kinds, "refresh of the whole source", asdict(result))
        _fail_on(result.problems)

    @dg.op(name=f"replay_{source.name}_archive")
    def replaying(
        context: dg.OpExecutionContext, config: ReplayConfig, proxy_pool: dg.ResourceParam[ProxyPool]
    ) -> None:
        """Parses the raw archive again. It makes no request."""
        runtime = proxy_pool.runtime(context)
        keys = config.partitions or None
        with plain_failures():
            if not config.dry_run:
                mend.mend(runtime, [])
            for kind in source.kinds:
                if not config.kinds or kind in config.kinds:
                    size = len(archived_ids(runtime, source, kind, keys))
                    context.log.info("%s: %d records to replay.", kind, size)
                    if not config.dry_run:
                        result = replay(runtime, wiring.settings.source(source), kind, keys)
                        _observe(context, source, [kind], "replay", asdict(result))

    def job(task: str, op: dg.OpDefinition, tags: dict[str, str]) -> dg.JobDefinition:
        @dg.job(name=f"{task}_{source.name}", description=op.description, run_tags={SOURCE_TAG: source.name} | tags)
        def single_step() -> None:
            op()

        return single_step

    promotion = dg.define_asset_job(
        f"promote_{source.name}",
        dg.AssetSelection.assets([source.name, "promotion"]),
        run_tags={SOURCE_TAG: source.name},
    )
    return [promotion, job("refresh", refreshing, {}), job("replay", replaying, NO_TIME_LIMIT)]


def build_mending(wiring: Wiring) -> dg.Definitions:
    @dg.op
    def mend_from_archive(context: dg.OpExecutionContext, proxy_pool: dg.ResourceParam[ProxyPool]) -> None:
        with plain_failures():
            context.log.info("%s", mend.mend(proxy_pool.runtime(context), wiring.sources))

    @dg.job(description=mend.__doc__, run_tags=NO_TIME_LIMIT)
    def mend_store() -> None:
        mend_from_archive()

    @dg.sensor(job=mend_store, minimum_interval_seconds=120, default_status=SENSOR_ON)
    def store_repair(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Requests a mending when the store is damaged, or holds records that an older parser read."""
        running = unfinished_runs(context.instance, mend_store.name)
        if running or not mend.is_due(wiring.database, wiring.sources):
            return dg.SkipReason("Nothing needs mending, or it is being mended.")
        return dg.RunRequest(run_key=f"{wiring.clock():%F %H}")  # one that fails is tried again each hour

    return dg.Definitions(jobs=[mend_store], sensors=[store_repair])


def _observe(context: Context, source: type[Source], kinds: Iterable[Kind], task: str, result: dict[str, Any]) -> None:
    """Shows the work on the registers that it changes. The sensor `follow_store` then corrects their partitions."""
    context.log.info("%s: %s", task, result)
    counts = {name: value for name, value in result.items() if isinstance(value, int)}
    for kind in kinds:
        context.log_event(dg.AssetObservation(Register(source, kind).key, f"A {task}.", {"task": task} | counts))


def _fail_on(problems: list[str]) -> None:
    if problems:
        # The registry's failure is in the store, where the checks find it; this run need not alert by itself.
        raise dg.Failure("; ".join(problems[:3]), {"verdict": "short"}, allow_retries=False)
