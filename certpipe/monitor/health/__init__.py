"""Checks of a whole source, beyond each partition's own verdict. docs/runbook.md has an entry for each."""

from datetime import datetime

from certpipe.model.source import Source
from certpipe.monitor.health import collection, content
from certpipe.monitor.health.problem import Check, Problem, Subject
from certpipe.store.engine.database import Database

# These share one incident: an outage fails them one after another, and deserves one alert.
COLLECTION: dict[str, Check] = {
    "verdicts": collection.verdicts,
    "freshness": collection.freshness,
    "coverage": collection.coverage,
}
CHECKS: dict[str, Check] = COLLECTION | {
    "proxies": collection.proxies,
    "buffer": collection.buffer,
    "stalled_bodies": content.stalled_bodies,
    "volume": content.volume,
    "new_fields": content.new_fields,
    "empty_fields": content.empty_fields,
    "quarantine": content.quarantine,
    "second_witness": content.second_witness,
}


def examine(database: Database, source: type[Source], now: datetime) -> dict[str, Problem | None]:
    """Each check's finding. A source that was switched off, or was never collected, has no checks."""
    subject = Subject.load(database, source, now)
    return {name: check(subject) for name, check in CHECKS.items()} if subject.is_watched else {}
