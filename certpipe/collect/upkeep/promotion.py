"""Fetches the records that wait for a number. The commit promotes those that have one, or have waited long enough."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from certpipe.collect.runtime import Runtime
from certpipe.collect.upkeep.lookups import fetch_again
from certpipe.model.document import Kind
from certpipe.model.source import Source
from certpipe.store.coverage import runs
from certpipe.store.engine.database import Database
from certpipe.store.records import buffer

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
            run = await fetch_again(runtime, source, kind, ids, "promote")
            after = buffer.waiting(database, source.name, kind)
            results.append(Promotion(kind, len(ids), len(before - after), len(after), run.detail))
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
