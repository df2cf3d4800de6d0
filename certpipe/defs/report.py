"""The month's report, as an asset."""

import dagster as dg

from certpipe.defs.automation import SCHEDULE_ON
from certpipe.defs.resources import Wiring, plain_failures
from certpipe.operations.report import make_report
from certpipe.operations.runtime import Database, Runtime
from certpipe.query.collection import enabled_sources
from certpipe.sources.ru import Russia

_READS = ("market_size", "body_market_share", "lab_market_share", "client_moves", "origin_trends", "regulation_market")


def build_report(wiring: Wiring) -> dg.Definitions:
    months = dg.MonthlyPartitionsDefinition(start_date="2015-01-01", timezone=Russia.zone.key)

    @dg.asset(
        description="The month's market as a workbook with charts, in `reports/` in the home. `whole` says whether "
        "every register that it counts was complete in that month.",
        partitions_def=months,
        deps=_READS,
        group_name="market",
        kinds={"excel"},
    )
    def market_report(
        context: dg.AssetExecutionContext, clickhouse: dg.ResourceParam[Database]
    ) -> dg.MaterializeResult[None]:
        month = context.partition_time_window.start.date()
        path = wiring.settings.home / "reports" / f"market-{month:%Y-%m}.xlsx"
        path.parent.mkdir(parents=True, exist_ok=True)
        with plain_failures():
            done = make_report(Runtime(settings=wiring.settings, database=clickhouse, clock=wiring.clock), month, path)
        return dg.MaterializeResult(
            metadata={
                "path": dg.MetadataValue.path(path),
                "documents": done.document_count,
                "whole": not done.gaps,
                "not whole": "; ".join(done.gaps),
                "panel": dg.MetadataValue.url(f"{wiring.panel_url}/market?from={month:%Y-%m}&to={month:%Y-%m}"),
            }
        )

    job = dg.define_asset_job("make_market_report", [market_report])

    # Not on the first, since documents are published some days late.
    @dg.schedule(job=job, cron_schedule="0 6 8 * *", execution_timezone=Russia.zone.key, default_status=SCHEDULE_ON)
    def market_report_monthly(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        if not enabled_sources(wiring.database):
            return dg.SkipReason("No source is on.")
        return dg.RunRequest(partition_key=months.get_partition_keys(context.scheduled_execution_time)[-1])

    return dg.Definitions(assets=[market_report], jobs=[job], schedules=[market_report_monthly])
