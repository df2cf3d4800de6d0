"""An asset for each register, with the check of registry against store."""

import asyncio
from collections.abc import Iterator
from typing import Any

import dagster as dg

from certpipe.collect.job import Options
from certpipe.collect.judge import recheck
from certpipe.collect.planner import why_not
from certpipe.collect.run import collect
from certpipe.defs.partitions import partitions_of, register_bodies, register_name
from certpipe.defs.resources import SOURCE_TAG, VERDICT_TAG, Wiring, plain_failures
from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.model.source import Source
from certpipe.model.verdict import Verdict, VerdictReport

CHECK = "registry_against_store"


class CollectConfig(dg.Config):
    full: bool = False
    """Read the whole list, even where a routine pass would do."""
    force: bool = False
    """Fetch every card again."""
    sweep: bool = False
    """Retry every recorded hole now."""


def build_asset(wiring: Wiring, source: type[Source], kind: Kind) -> dg.AssetsDefinition:
    key, partitions = dg.AssetKey([source.name, kind.value]), partitions_of(source, kind, wiring.first_day(source))
    description = f"{source.title}: {kind.replace('_', ' ')}s, {source.partitioning.label}."
    check = dg.AssetCheckSpec(
        CHECK, asset=key, partitions_def=partitions, description="Every id that the registry showed is in the store."
    )

    # No backfill policy: with any, Dagster drops the partition from the check's result.
    @dg.multi_asset(
        name=register_name(source.name, kind),
        specs=[
            dg.AssetSpec(
                key,
                description=description,
                group_name=source.name,
                kinds={"clickhouse"},
                partitions_def=partitions,
                skippable=True,
            )
        ],
        check_specs=[check],
        can_subset=True,
        pool=source.name,
        required_resource_keys={"clickhouse", "proxy_pool"},
    )
    def register(context: dg.AssetExecutionContext, config: CollectConfig) -> Iterator[Any]:
        partition = Partition(source.name, kind, context.run.tags.get("dagster/partition") or context.partition_key)
        if SOURCE_TAG not in context.run.tags:  # the UI launches an asset through a job of Dagster's own
            context.instance.add_run_tags(context.run.run_id, {SOURCE_TAG: source.name})
        runtime = context.resources.proxy_pool.runtime(context.run, context.log)
        with plain_failures():
            excuse = why_not(runtime.database, partition, runtime.clock()) if runtime.automatic else ""
            collecting = key in context.selected_asset_keys and not excuse
            if collecting:
                options = Options(full=config.full, force=config.force, sweep=config.sweep)
                report = asyncio.run(collect(runtime, wiring.settings.source(source), partition, options))
                register_bodies(context.instance, runtime.database, source)
            else:
                context.log.info("Making no request: %s.", excuse or "only the check was asked for")
                never = VerdictReport(
                    partition=partition, checked_at=runtime.clock(), reason="it has never been collected"
                )
                report = recheck(runtime.database, partition, runtime.clock()) or never
        wiring.on_result(report)
        context.instance.add_run_tags(context.run.run_id, {VERDICT_TAG: "skipped" if excuse else report.verdict.value})
        yield from _events(context, key, report, collecting)

    return register


def _events(
    context: dg.AssetExecutionContext, key: dg.AssetKey, report: VerdictReport, collected: bool
) -> Iterator[Any]:
    """Only a complete partition is materialised, so that "failed and missing" picks exactly those that are not."""
    metadata = _metadata(report)
    for warning in report.warnings:
        context.log.warning(warning)
    if context.selected_asset_check_keys:
        passed = not report.verdict.needs_repair
        checked = [dg.AssetCheckResult(passed=passed, check_name=CHECK, description=report.reason, metadata=metadata)]
    else:
        checked = []
    if collected and report.verdict is Verdict.COMPLETE:
        yield dg.MaterializeResult(asset_key=key, metadata=metadata, check_results=checked)
        return
    yield from checked
    if collected and report.verdict is Verdict.OPEN:
        context.log_event(dg.AssetObservation(key, partition=report.partition.key, metadata=metadata))
    elif collected:
        raise dg.Failure(f"{report.partition} is {report.verdict}: {report.reason}", metadata, allow_retries=False)


def _metadata(report: VerdictReport) -> dict[str, Any]:
    return {
        "verdict": report.verdict.value,
        "reason": report.reason,
        "claimed": "not believable" if report.registry_count is None else report.registry_count,
        "listed": report.listed_count,
        "stored": report.stored_count,
        "buffered": report.buffered_count,
        "quarantined": report.quarantined_count,
        "absent": report.absent_count,
        "missing": report.missing_count,
        "holes": report.hole_count,
        "fetched": report.fetched,
        "requests": report.requests,
        "failures": report.failures,
        "bans": report.bans,
        "seconds": round(report.seconds, 1),
        "warnings": "; ".join(report.warnings) or "none",
    }
