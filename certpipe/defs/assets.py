"""An asset for each register, with the check of registry against store."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import dagster as dg

from certpipe.defs.columns import RECORD_COLUMNS
from certpipe.defs.internals import DATA_VERSION_TAG, PARTITION_NAME_TAG
from certpipe.defs.partitions import partitions_of, register_bodies
from certpipe.defs.registers import CHECK, Register, Shown
from certpipe.defs.resources import AUTOMATIC_TAG, SOURCE_TAG, VERDICT_TAG, ProxyPool, Wiring, plain_failures
from certpipe.defs.retries import retried_if_interrupted
from certpipe.model.document import Kind
from certpipe.model.plan import Options, Why
from certpipe.model.source import Source
from certpipe.model.verdict import Verdict, VerdictReport
from certpipe.operations.partitions import collect_partition, judge_again, why_skipped
from certpipe.query.explain import explanation_of


class CollectConfig(dg.Config):
    full: bool = False
    """Read the whole list, even where a routine pass would do."""
    force: bool = False
    """Fetch every card again."""
    sweep: bool = False
    """Retry every recorded hole now."""


def build_asset(wiring: Wiring, source: type[Source], kind: Kind, *, rows: bool) -> dg.AssetsDefinition:
    register = Register(source, kind, rows)
    spec = _spec(wiring, register)
    check = dg.AssetCheckSpec(
        CHECK,
        asset=spec.key,
        partitions_def=spec.partitions_def,
        description="Every id that the registry showed is in the store.",
    )

    # No backfill policy: with any, Dagster drops the partition from the check's result.
    @dg.multi_asset(name=register.op_name, specs=[spec], check_specs=[check], can_subset=True, pool=source.name)
    def walk(
        context: dg.AssetExecutionContext, config: CollectConfig, proxy_pool: dg.ResourceParam[ProxyPool]
    ) -> Iterator[Any]:
        run = context.run
        partition = register.partition(run.tags.get(PARTITION_NAME_TAG) or context.partition_key)
        if SOURCE_TAG not in run.tags:  # the UI launches an asset through a job of Dagster's own
            context.instance.add_run_tags(run.run_id, {SOURCE_TAG: source.name})
        runtime = proxy_pool.runtime(run, context.log)
        with plain_failures(), retried_if_interrupted(context):
            why = next((each for each in Why if each.tag == run.tags.get(AUTOMATIC_TAG)), None)
            excuse = why_skipped(runtime, partition, why, rows_only=rows)
            collecting = spec.key in context.selected_asset_keys and not excuse
            if collecting:
                options = Options(full=config.full, force=config.force, sweep=config.sweep, rows_only=rows)
                report = collect_partition(runtime, source, partition, options)
                register_bodies(context.instance, runtime.database, source)
            else:
                context.log.info("Making no request: %s.", excuse or "only the check was asked for")
                report = judge_again(runtime, partition)
        wiring.on_result(report)
        context.instance.add_run_tags(run.run_id, {VERDICT_TAG: "skipped" if excuse else report.verdict.value})
        yield from _events(wiring, context, register, report, collecting)

    return walk


def _spec(wiring: Wiring, register: Register) -> dg.AssetSpec:
    source = register.source
    description = f"{source.title}: {register.kind.replace('_', ' ')}s, {source.partitioning.label}."
    if register.rows:
        description += " The lists alone: number, status, dates and names, for a few hundredths of the requests."
    elif source.rows_suffice:
        description += " It reads the lists itself, and fetches each document's card."
    return dg.AssetSpec(
        register.key,
        description=description,
        deps=[replace(register, rows=True).key] if source.rows_suffice and not register.rows else [],
        group_name=source.name,
        kinds={"clickhouse"},
        partitions_def=partitions_of(source, register.kind, wiring.first_day(source)),
        code_version=str(source.revision),
        freshness_policy=dg.FreshnessPolicy.time_window(fail_window=3 * source.rhythm, warn_window=2 * source.rhythm),
        metadata={"dagster/column_schema": RECORD_COLUMNS, "panel": dg.MetadataValue.url(wiring.panel_url)},
        skippable=True,
    )


def _events(
    wiring: Wiring, context: dg.AssetExecutionContext, register: Register, report: VerdictReport, collected: bool
) -> Iterator[Any]:
    metadata, version = register.metadata(report, wiring.panel_url), register.data_version(report)
    metadata["proof"] = dg.MetadataValue.md(explanation_of(wiring.database, report).markdown())
    for warning in report.warnings:
        context.log.warning(warning)
    shown = register.shown(report, register.source.day_at(wiring.clock()))
    # A day that ended during its walk must fail no backfill. The sensor `follow_store` then takes it back.
    passed = shown is Shown.MATERIALISED or (collected and report.verdict is Verdict.OPEN)
    checked = [register.result(report, passed, metadata)] if context.selected_asset_check_keys else []
    if collected and passed:
        yield dg.MaterializeResult(
            asset_key=register.key, metadata=metadata, check_results=checked, data_version=dg.DataVersion(version)
        )
        return
    yield from checked
    if collected:
        context.log_event(
            dg.AssetObservation(register.key, None, metadata, report.partition.key, {DATA_VERSION_TAG: version})
        )
        raise dg.Failure(f"{report.partition} is {report.verdict}: {report.reason}", metadata, allow_retries=False)
