"""Fetches the records that wait for a number. The commit promotes those that have one, or have waited long enough."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from certpipe.collect.runtime import Runtime
from certpipe.collect.upkeep.lookups import fetch_again
from certpipe.ingest.commit import Batch, commit
from certpipe.ingest.parsing import Parsed, parse
from certpipe.model.document import Kind
from certpipe.model.source import Source
from certpipe.store.coverage import runs
from certpipe.store.engine.database import Database
from certpipe.store.facts import archive, dictionaries
from certpipe.store.records import buffer, change_log, versions

PROMOTE_EVERY = timedelta(hours=12)
RETRY_AFTER = timedelta(hours=1)
LATE_NUMBERS = timedelta(days=60)  # from first sight: how long a record flagged `number_missing` is still asked after


@dataclass(frozen=True, slots=True)
class Promotion:
    kind: Kind
    checked: int
    promoted: int
    waiting: int
    problem: str


async def promote(runtime: Runtime, source: Source) -> list[Promotion]:
    database, results = runtime.database, []
    for kind in source.kinds:
        if ids := buffer.awaiting_number(database, source.name, kind, runtime.clock() - LATE_NUMBERS):
            before = buffer.waiting(database, source.name, kind)
            found = await fetch_again(runtime, source, kind, ids, "promote")
            _promote_vanished(runtime, source, kind, before & found.absent)
            after = buffer.waiting(database, source.name, kind)
            results.append(Promotion(kind, len(ids), len(before - after), len(after), found.run.detail))
    return results


def is_due(database: Database, source: type[Source], now: datetime) -> bool:
    successes = runs.last_success(database, source.name, "promote", now)
    for kind in source.kinds:
        tried = runs.recent(database, source.name, "promote", kind, 1, now)
        rested = not tried or now - tried[0].ended_at >= RETRY_AFTER
        stale = kind not in successes or now - successes[kind] >= PROMOTE_EVERY
        if rested and stale and buffer.awaiting_number(database, source.name, kind, now - LATE_NUMBERS):
            return True
    return False


def _promote_vanished(runtime: Runtime, source: Source, kind: Kind, ids: set[str]) -> None:
    """A record that the registry has withdrawn will get no number, and is promoted from the archive in its time."""
    database, now = runtime.database, runtime.clock()
    if ids:
        entries = dictionaries.load(database, source.name)
        results = (
            parse(source, kind, raw, entries) for raw in archive.latest(database, source.name, kind, ids).values()
        )
        parsed = [result for result in results if isinstance(result, Parsed)]
        commit(database, source, kind, Batch(now=now, parsed=parsed, promoted_at=now))
        change_log.add_vanished(database, source.name, kind, ids, now)
        versions.mark_vanished(database, source.name, kind, ids, now)
