"""The store's views and the market tables, as assets that one run brings up to date."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from typing import Any

import dagster as dg

from certpipe.defs.automation import SENSOR_ON
from certpipe.defs.claims import unfinished_runs
from certpipe.defs.columns import RECORD_COLUMNS
from certpipe.defs.resources import Wiring, plain_failures
from certpipe.operations import market
from certpipe.operations.runtime import Database, Runtime
from certpipe.query import catalogue

RECORDS, DOCUMENTS, BUILT, COUNTS = "records", "documents", "market_documents", "market_counts"
# Each with what it is made from.
TABLES = {
    BUILT: (DOCUMENTS, "Each document as last seen, with the ids of its companies, body and labs."),
    COUNTS: (BUILT, "Documents by month and by body, lab, origin, HS chapter and regulation."),
    "latest_changes": (BUILT, "Each document's latest change."),
    "client_moves": (BUILT, "Companies that went from one body to another."),
}
VIEWS = {
    "validity": (DOCUMENTS, "Whether each document is in force."),
    "companies": (BUILT, "Each company, with its ids and spellings."),
    "company_holdings": (BUILT, "Each company's documents."),
    "expiring_documents": (BUILT, "Valid documents that end within 90 days."),
    "renewal_leads": (BUILT, "Companies whose serial documents end within 90 days."),
    "body_clients": (BUILT, "Who holds valid documents of each body."),
    "body_risk": (BUILT, "Suspensions and terminations, by body."),
    "product_suppliers": (BUILT, "Who supplies what, by customs code."),
    "lab_tests": (BUILT, "Which laboratories test for which bodies."),
    "market_size": (COUNTS, "Documents by month, country, kind and production."),
    "body_market_share": (COUNTS, "Each certification body's share, by month."),
    "lab_market_share": (COUNTS, "Each laboratory's share, by month."),
    "issuing_flows": (COUNTS, "Where each country's applicants get their documents."),
    "origin_trends": (COUNTS, "Countries of manufacture, by month and customs chapter."),
    "regulation_market": (COUNTS, "Documents under each technical regulation, by month."),
}
_BY_STANDING = ("validity", BUILT)
# They are built each day, changed or not, since terms end.
_FRESH = dg.FreshnessPolicy.time_window(warn_window=timedelta(hours=25), fail_window=timedelta(hours=49))
_EQUAL = dg.AssetCheckSpec(
    "equals_the_records", asset=BUILT, description="Each month holds the documents that the records do, and no other."
)


def build_market(wiring: Wiring, feeds: Iterable[dg.AssetKey], standing: Sequence[dg.AssetKey]) -> dg.Definitions:
    """`feeds` are the assets that write records, and `standing` those that bear on validity from outside."""
    of_records = {
        "dagster/column_schema": RECORD_COLUMNS,
        "panel": dg.MetadataValue.url(f"{wiring.panel_url}/documents"),
    }
    of_market = {"panel": dg.MetadataValue.url(f"{wiring.panel_url}/market")}
    specs = [
        _spec(RECORDS, "Every record of every source, as it now stands.", "store", feeds, of_records),
        _spec(DOCUMENTS, "Each real document once, however many sources hold it.", "store", [RECORDS], of_records),
        *(
            _spec(name, description, "market", [source, *(standing if name in _BY_STANDING else ())], of_market)
            for name, (source, description) in (TABLES | VIEWS).items()
        ),
    ]

    @dg.multi_asset(specs=specs, check_specs=[_EQUAL], can_subset=True)
    def market_tables(
        context: dg.AssetExecutionContext, clickhouse: dg.ResourceParam[Database]
    ) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
        """Builds the months that have changed. A view is only marked, so that the assets which read it start."""
        runtime = Runtime(settings=wiring.settings, database=clickhouse, clock=wiring.clock, log=context.log)
        described = {column.name: column.description for column in RECORD_COLUMNS.columns}
        with plain_failures():
            rebuilt, columns = market.refresh(runtime), catalogue.columns(clickhouse)
            wrong = market.verify(runtime) if _EQUAL.key in context.selected_asset_check_keys else None
            for name in (spec.key.path[0] for spec in specs if spec.key in context.selected_asset_keys):
                schema = dg.TableSchema([dg.TableColumn(*each, described.get(each[0])) for each in columns[name]])
                counted = {} if name in VIEWS else {"dagster/row_count": catalogue.row_count(clickhouse, name)}
                built = {"months built": len(rebuilt)} if name in TABLES else {}
                yield dg.MaterializeResult(asset_key=name, metadata={"dagster/column_schema": schema} | counted | built)
        if wrong is not None:
            months = ", ".join(f"{month:%Y-%m}" for month in wrong)
            description = f"These months differed, and were built again: {months}." if wrong else None
            yield dg.AssetCheckResult(passed=not wrong, description=description)

    job = dg.define_asset_job("build_market", [market_tables], run_tags={"dagster/priority": "5"})

    @dg.sensor(job=job, minimum_interval_seconds=240, default_status=SENSOR_ON)
    def follow_views(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Requests a build when a record or a verdict has changed, or a day has ended. A command may have built it."""
        version, is_built = market.version(wiring.database)
        if not (version or context.cursor) or unfinished_runs(context.instance, job.name):
            return dg.SensorResult(skip_reason="There is no record, or the tables are being built.")
        if version == context.cursor and is_built:
            return dg.SensorResult(skip_reason="Nothing has changed.")
        return dg.SensorResult([dg.RunRequest()], cursor=version)

    return dg.Definitions(assets=[market_tables], jobs=[job], sensors=[follow_views])


def _spec(name: str, description: str, group: str, deps: Iterable[Any], metadata: dict[str, Any]) -> dg.AssetSpec:
    return dg.AssetSpec(
        name,
        description=description,
        group_name=group,
        deps=deps,
        kinds={"clickhouse", "table" if name in TABLES else "view"},
        metadata={"dagster/table_name": name} | metadata,
        freshness_policy=_FRESH if name in TABLES else None,
        skippable=True,
    )
