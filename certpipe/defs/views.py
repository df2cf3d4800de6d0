"""The store's views as assets. ClickHouse computes them at each query, so there is nothing to run."""

from collections.abc import Iterable, Sequence
from typing import Any

import dagster as dg

from certpipe.defs.automation import SENSOR_ON
from certpipe.defs.columns import RECORD_COLUMNS
from certpipe.defs.resources import Wiring, plain_failures
from certpipe.query import catalogue

RECORDS, DOCUMENTS = "records", "documents"
# Each of these reads `documents`.
MARKET_VIEWS = {
    "validity": "Whether each document is in force.",
    "latest_changes": "Each document's latest change.",
    "expiring_documents": "Valid documents that end within 90 days.",
    "body_market_share": "Each certification body's share, by month.",
    "issuing_flows": "Where each country's applicants get their documents.",
    "body_clients": "Who holds valid documents of each body.",
    "body_risk": "Suspensions and terminations, by body.",
    "product_suppliers": "Who supplies what, by customs code.",
    "company_holdings": "Each company's documents.",
    "origin_trends": "Countries of manufacture, by month and customs chapter.",
    "regulation_market": "Documents under each technical regulation, by month.",
    "lab_tests": "Which laboratories test for which bodies.",
}
_BY_STANDING = ("validity", "body_risk")


def build_views(wiring: Wiring, feeds: Iterable[dg.AssetKey], standing: Sequence[dg.AssetKey]) -> dg.Definitions:
    """`feeds` are the assets that write records, and `standing` those that bear on validity from outside."""
    of_records = {
        "dagster/column_schema": RECORD_COLUMNS,
        "panel": dg.MetadataValue.url(f"{wiring.panel_url}/documents"),
    }
    specs = [
        _spec(RECORDS, "Every record of every source, as it now stands.", "store", feeds, of_records),
        _spec(DOCUMENTS, "Each real document once, however many sources hold it.", "store", [RECORDS], of_records),
        *(
            _spec(name, description, "market", [DOCUMENTS, *(standing if name in _BY_STANDING else ())], {})
            for name, description in MARKET_VIEWS.items()
        ),
    ]

    @dg.op
    def mark_materialised(context: dg.OpExecutionContext) -> None:
        """Marks the views as materialised, which starts the assets that depend on them."""
        with plain_failures():
            size, columns = catalogue.size(wiring.database), catalogue.columns(wiring.database)
        counts = {RECORDS: size.records, DOCUMENTS: size.documents}
        described = {column.name: column.description for column in RECORD_COLUMNS.columns}
        for name in (RECORDS, DOCUMENTS, *MARKET_VIEWS):
            schema = dg.TableSchema([dg.TableColumn(*each, described.get(each[0])) for each in columns[name]])
            counted = {"dagster/row_count": counts[name]} if name in counts else {}
            context.log_event(dg.AssetMaterialization(name, metadata={"dagster/column_schema": schema, **counted}))

    # In a run, since an event that has none can never be deleted.
    @dg.job(description=mark_materialised.description, run_tags={"dagster/priority": "5"})
    def mark_views() -> None:
        mark_materialised()

    @dg.sensor(job=mark_views, minimum_interval_seconds=270, default_status=SENSOR_ON)
    def follow_views(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Has the views marked as materialised when any record has changed."""
        size = catalogue.size(wiring.database)
        if size.version == context.cursor or not (size.records or context.cursor):
            return dg.SensorResult(skip_reason="No record has changed.")
        return dg.SensorResult([dg.RunRequest()], cursor=size.version)

    return dg.Definitions(assets=specs, jobs=[mark_views], sensors=[follow_views])


def _spec(name: str, description: str, group: str, deps: Iterable[Any], metadata: dict[str, Any]) -> dg.AssetSpec:
    return dg.AssetSpec(
        name,
        description=description,
        group_name=group,
        deps=deps,
        kinds={"clickhouse", "view"},
        metadata={"dagster/table_name": name} | metadata,
    )
