"""An asset for each register, with the check of registry against store."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from certpipe.defs.columns import RECORD_COLUMNS
from certpipe.defs.partitions import partitions_of, register_bodies
from certpipe.defs.registers import CHECK, Register, Shown
from certpipe.defs.resources import AUTOMATIC_TAG, PARTITION_TAG, ProxyPool, Wiring, plain_failures
from certpipe.defs.states import Stored
from certpipe.model.document import Kind
from certpipe.model.plan import Options, Why
from certpipe.model.source import Source
from certpipe.model.text import counted
from certpipe.model.verdict import VerdictReport
from certpipe.operations.partitions import collect_partition, judge_again, why_skipped
from certpipe.query.collection import reports_of
from certpipe.query.explain import explanation_of


class CollectConfig(dg.Config):
    full: bool = False
    """Read the whole list, even where a routine pass would do."""
    force: bool = False
    """Fetch every card again."""
    sweep: bool = False
    """Retry every recorded hole now."""
    store_only: bool = False
    """Ask no registry: show what the store holds, and fail if that is not whole. It takes a range of partitions."""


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
        if config.store_only:
            _show_store(wiring, context, register)
            return
        partition = register.partition(run.tags.get(PARTITION_TAG) or context.partition_key)
        runtime = proxy_pool.runtime(context)
        today = source.day_at(wiring.clock())  # a day that ends during its walk must fail no backfill
        with plain_failures():
            why = next((each for each in Why if each.tag == run.tags.get(AUTOMATIC_TAG)), None)
            excuse = why_skipped(runtime, source, partition, why, rows_only=rows)
            collecting = spec.key in context.selected_asset_keys and not excuse
            if collecting:
                options = Options(full=config.full, force=config.force, sweep=config.sweep, rows_only=rows)
                report = collect_partition(runtime, source, partition, options)
                register_bodies(context.instance, runtime.database, source)
            else:
                context.log.info("Making no request: %s.", excuse or "only the check was asked for")
                report = judge_again(runtime, partition)
        wiring.on_result(report)
        yield from _events(wiring, context, register, report, register.shown(report, today), collecting)

    return walk


def _spec(wiring: Wiring, register: Register) -> dg.AssetSpec:
    source = register.source
    description = f"{source.title}: {register.kind.replace('_', ' ')}s, {source.partitioning.label}."
    if register.rows:
        description += " The lists alone: number, status, dates and names, for a few hundredths of the requests."
    elif source.rows_suffice:
        description += " It reads the lists itself, and fetches each document's card, so it needs no asset of rows."
    return dg.AssetSpec(
        register.key,
        description=description,
        group_name=source.name,
        kinds={"clickhouse"},
        partitions_def=partitions_of(source, register.kind, wiring.first_day(source)),
        code_version=str(source.revision),
        freshness_policy=dg.FreshnessPolicy.time_window(fail_window=3 * source.rhythm, warn_window=2 * source.rhythm),
        metadata={"dagster/column_schema": RECORD_COLUMNS, "panel": dg.MetadataValue.url(wiring.panel_url)},
        skippable=True,
    )


def _events(
    wiring: Wiring,
    context: dg.AssetExecutionContext,
    register: Register,
    report: VerdictReport,
    shown: Shown,
    collected: bool,
) -> Iterator[Any]:
    metadata = register.metadata(report, wiring.panel_url)
    metadata["proof"] = dg.MetadataValue.md(explanation_of(wiring.database, register.source, report).markdown())
    for warning in report.warnings:
        context.log.warning(warning)
    checked = [register.result(report, shown, metadata)] if context.selected_asset_check_keys else []
    if collected and shown is Shown.MATERIALISED:
        version = dg.DataVersion(f"{report.checked_at:%Y%m%dT%H%M%S}")
        yield dg.MaterializeResult(
            asset_key=register.key, metadata=metadata, check_results=checked, data_version=version
        )
        return
    yield from checked
    if collected:
        context.log_event(dg.AssetObservation(register.key, None, metadata, report.partition.key))
        why = f"{report.partition} is {report.verdict}: {register.reason(report, shown)}"
        raise dg.Failure(why, metadata, allow_retries=False)


def _show_store(wiring: Wiring, context: dg.AssetExecutionContext, register: Register) -> None:
    with plain_failures():
        stored = Stored(wiring, register, reports_of(wiring.database, register.source))
    lacking = 0
    for key in context.partition_keys:
        whole = stored.shown(key) is Shown.MATERIALISED
        stored.restate(context, key, materialise=whole)
        lacking += not whole
    if lacking:
        why = (
            f"Not whole in the store: {counted(lacking, 'partition')}. Each one's check says why. No request was made."
        )
        raise dg.Failure(why, {"verdict": "not whole"}, allow_retries=False)
