"""Jobs for each source that are not about one partition: promotion, refresh and replay."""

import asyncio
from dataclasses import asdict
from datetime import timedelta

import dagster as dg

from certpipe.collect.upkeep.promotion import promote
from certpipe.collect.upkeep.refresh import refresh
from certpipe.defs.resources import SOURCE_TAG, VERDICT_TAG, Wiring, plain_failures
from certpipe.model.source import Source
from certpipe.operations.replay import replay
from certpipe.store import archive

REFRESH_REST = timedelta(days=7)  # the schedule leaves alone what was seen this recently


class ReplayConfig(dg.Config):
    kinds: list[str] = []  # noqa: RUF012 - pydantic copies the default
    """All, if empty."""
    partitions: list[str] = []  # noqa: RUF012
    """Days or bodies; all, if empty."""
    dry_run: bool = False
    """Only report the size."""


def build_upkeep_jobs(wiring: Wiring, source: type[Source]) -> list[dg.JobDefinition]:
    needs = {"clickhouse", "proxy_pool"}

    @dg.op(name=f"promote_{source.name}_buffer", pool=source.name, required_resource_keys=needs)
    def promotion(context: dg.OpExecutionContext) -> None:
        """Fetches each record that waits for its number, and promotes those that are ready."""
        runtime = context.resources.proxy_pool.runtime(context.run, context.log)
        with plain_failures():
            results = asyncio.run(promote(runtime, wiring.settings.source(source)))
        _conclude(context, [asdict(result) for result in results], [r.problem for r in results if r.problem])

    @dg.op(name=f"refresh_{source.name}_statuses", pool=source.name, required_resource_keys=needs)
    def refreshing(context: dg.OpExecutionContext) -> None:
        """Reads statuses again, longest unseen first, within CERTPIPE_REFRESH_BUDGET requests."""
        runtime = context.resources.proxy_pool.runtime(context.run, context.log)
        rest = REFRESH_REST if runtime.automatic else timedelta(0)
        with plain_failures():
            result = asyncio.run(refresh(runtime, wiring.settings.source(source), wiring.settings.refresh_budget, rest))
        _conclude(context, asdict(result), result.problems)

    @dg.op(name=f"replay_{source.name}_archive", required_resource_keys=needs)
    def replaying(context: dg.OpExecutionContext, config: ReplayConfig) -> None:
        """Parses the raw archive again. It makes no request."""
        runtime = context.resources.proxy_pool.runtime(context.run, context.log)
        keys = config.partitions or None
        with plain_failures():
            for kind in source.kinds:
                if not config.kinds or kind in config.kinds:
                    size = len(archive.ids(runtime.database, source.name, kind, keys))
                    context.log.info("%s: %d records to replay.", kind, size)
                    if not config.dry_run:
                        context.log.info("%s", replay(runtime, wiring.settings.source(source), kind, keys))

    def job(task: str, op: dg.OpDefinition, tags: dict[str, str]) -> dg.JobDefinition:
        @dg.job(name=f"{task}_{source.name}", description=op.description, run_tags=tags)
        def single_step() -> None:
            op()

        return single_step

    asks = {SOURCE_TAG: source.name}
    return [job("promote", promotion, asks), job("refresh", refreshing, asks), job("replay", replaying, {})]


def _conclude(context: dg.OpExecutionContext, result: object, problems: list[str]) -> None:
    context.log.info("%s", result)
    if problems:
        # The registry's failure is in the store, where the checks find it; this run need not alert by itself.
        context.instance.add_run_tags(context.run.run_id, {VERDICT_TAG: "short"})
        raise dg.Failure("; ".join(problems[:3]), allow_retries=False)
