"""The state of collection as plain figures, for `status --json` and for Prometheus."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from certpipe.model.source import Source
from certpipe.model.verdict import Verdict
from certpipe.monitor.alerts.incidents import standing
from certpipe.monitor.overview import source_state
from certpipe.monitor.status_age import status_age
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
    state, age = source_state(database, source, now), status_age(database, settings, source, now)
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
        "status_age_seconds": round(age.reached.total_seconds()) if age else None,
        "status_age_goal_seconds": settings.age_of_statuses(source).total_seconds(),
        "routes": state.routes,
        "usable_routes": state.healthy_routes,
    }


def prometheus_text(found: dict[str, Any]) -> bytes:
    registry = CollectorRegistry()
    registry.register(_Figures(found))
    return generate_latest(registry)


class _Figures(Collector):
    def __init__(self, found: dict[str, Any]) -> None:
        self._found = found

    def collect(self) -> Iterator[Metric]:
        sources = self._found["sources"]
        yield GaugeMetricFamily("certpipe_open_incidents", "Open incidents.", len(self._found["incidents"]))
        yield GaugeMetricFamily("certpipe_store_damaged", "Whether the store needs mending.", self._found["damaged"])
        partitions = GaugeMetricFamily("certpipe_partitions", "Days or bodies.", labels=["source", "verdict"])
        for each in sources:
            for verdict, count in each["partitions"].items():
                partitions.add_metric([each["source"], verdict], count)
        yield partitions
        families: dict[str, GaugeMetricFamily | CounterMetricFamily] = {
            **{
                key: GaugeMetricFamily(f"certpipe_{name}", text, labels=["source"])
                for key, (name, text) in _GAUGES.items()
            },
            **{key: CounterMetricFamily(f"certpipe_{key}", text, labels=["source"]) for key, text in _COUNTERS.items()},
        }
        for key, family in families.items():
            for each in sources:
                if (value := each[key]) is not None:
                    family.add_metric([each["source"]], value.timestamp() if isinstance(value, datetime) else value)
            yield family
