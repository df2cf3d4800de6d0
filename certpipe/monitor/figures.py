"""The state of collection as plain figures, for `status --json` and for Prometheus."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from prometheus_client import CollectorRegistry, Gauge, disable_created_metrics, generate_latest
from prometheus_client import Counter as Total

from certpipe.model.source import Source
from certpipe.model.verdict import Verdict
from certpipe.monitor.alerts.incidents import standing
from certpipe.monitor.overview import source_state
from certpipe.settings import Settings
from certpipe.store import damage
from certpipe.store.coverage import runs
from certpipe.store.engine.database import Database

_GAUGES = {
    "enabled": ("source_enabled", "Whether the source is collected automatically."),
    "stored": ("stored_records", "Records with a card."),
    "rows": ("row_records", "Records with no card yet."),
    "missing": ("missing_records", "Ids that the registry showed and the store lacks."),
    "buffered": ("buffered_records", "Records that wait for their number."),
    "quarantined": ("quarantined_records", "Records that are set aside."),
    "last_success": ("last_success_timestamp_seconds", "When a walk last succeeded."),
    "status_age_seconds": ("status_age_seconds", "The age of the oldest status that can still change."),
    "status_age_goal_seconds": ("status_age_goal_seconds", "CERTPIPE_STATUS_AGE."),
    "routes": ("proxies", "Routes that were used in the last week."),
    "usable_routes": ("usable_proxies", "Of those, the ones that are let in."),
}
_COUNTERS = {"requests": "Requests to the registry.", "failures": "Requests that failed.", "bans": "Refusals."}

disable_created_metrics()  # type: ignore[no-untyped-call]  # the totals are the store's, and were not made at a scrape


def figures(database: Database, settings: Settings, sources: Sequence[type[Source]], now: datetime) -> dict[str, Any]:
    totals = runs.totals(database)
    return {
        "as_of": now,
        "damaged": bool(damage.unmended(database)),
        "sources": [
            _of_source(database, settings, source, now)
            | dict(zip(_COUNTERS, totals.get(source.name, (0, 0, 0)), strict=True))
            for source in sources
        ],
        "incidents": [
            {name: getattr(each, name) for name in ("source", "topic", "since", "summary", "next_step")}
            for each in standing(database, now)
        ],
    }


def _of_source(database: Database, settings: Settings, source: type[Source], now: datetime) -> dict[str, Any]:
    state = source_state(database, source, now)
    counts = Counter(report.verdict for report in state.reports.values())
    return {
        "source": source.name,
        "enabled": state.enabled,
        "partitions": {verdict.value: counts[verdict] for verdict in Verdict} | {"not_collected": state.not_collected},
        "not_whole": [
            {
                "kind": each.partition.kind,
                "partition_key": each.partition.key,
                "verdict": each.verdict,
                "reason": each.reason,
            }
            for each in state.not_whole
        ],
        **{
            name: getattr(state, name)
            for name in ("stored", "rows", "missing", "buffered", "quarantined", "last_success")
        },
        "status_age_seconds": round(state.age.reached.total_seconds()) if state.age else None,
        "status_age_goal_seconds": settings.age_of_statuses(source).total_seconds(),
        "routes": state.routes,
        "usable_routes": state.healthy_routes,
    }


def prometheus_text(found: dict[str, Any]) -> bytes:
    registry = CollectorRegistry()

    def gauge(name: str, text: str, *labels: str) -> Gauge:
        return Gauge(f"certpipe_{name}", text, labels, registry=registry)

    gauge("open_incidents", "Open incidents.").set(len(found["incidents"]))
    gauge("store_damaged", "Whether the store needs mending.").set(found["damaged"])
    partitions = gauge("partitions", "Days or bodies.", "source", "verdict")
    gauges = {key: gauge(name, text, "source") for key, (name, text) in _GAUGES.items()}
    counters = {key: Total(f"certpipe_{key}", text, ["source"], registry=registry) for key, text in _COUNTERS.items()}
    for each in found["sources"]:
        for verdict, count in each["partitions"].items():
            partitions.labels(each["source"], verdict).set(count)
        for key, metric in gauges.items():
            if (value := each[key]) is not None:
                metric.labels(each["source"]).set(value.timestamp() if isinstance(value, datetime) else value)
        for key, counter in counters.items():
            counter.labels(each["source"]).inc(each[key])
    return generate_latest(registry)
