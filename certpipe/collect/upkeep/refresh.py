"""Reads statuses again, longest unseen first, within a budget of requests."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from certpipe.collect.run import collect
from certpipe.collect.runtime import Runtime
from certpipe.collect.upkeep.lookups import fetch_again
from certpipe.collect.upkeep.sweep import sweep
from certpipe.model.clock import horizon
from certpipe.model.document import Kind
from certpipe.model.partition import OTHER, Partition
from certpipe.model.plan import Options
from certpipe.model.source import Source
from certpipe.model.verdict import Verdict
from certpipe.store.control import switches
from certpipe.store.coverage import verdicts
from certpipe.store.records import ages

_OVERHEAD = 2  # requests for a login and for the dictionaries


@dataclass(slots=True)
class Refreshed:
    partitions_listed: int = 0
    cards_fetched: int = 0
    requests: int = 0
    exhausted: bool = False
    problems: list[str] = field(default_factory=list)
    days_swept: int = 0


async def refresh(runtime: Runtime, source: Source, budget: int, rest: timedelta = timedelta(0)) -> Refreshed:
    """Records that were seen within `rest` are left alone."""
    database, before, result = runtime.database, runtime.clock() - rest, Refreshed()
    if source.sweeps:
        swept = await sweep(runtime, source, before, budget)
        result.days_swept, result.cards_fetched, result.requests = swept.days, swept.cards, swept.requests
        for doubt in swept.doubts:
            runtime.log.warning("%s. Those days are read in the long way.", doubt)
        if swept.error:
            runtime.log.warning("The sweep failed, so the lists are read in the long way: %s", swept.error)
    skipped = switches.disabled_bodies(database, source.name) if runtime.automatic else set()
    for kind, key, changeable, stored in ages.stalest(database, source.name, before, budget, horizon(runtime.clock())):
        if key in skipped:
            continue
        partition = Partition(source.name, Kind(kind), key)
        cost = _listing_cost(source, partition, stored)
        if cost is not None and cost < changeable and cost <= budget - result.requests:
            # A day that is held as rows is read as rows: its cards wait for the catching-up, which has no budget.
            last = verdicts.latest(database, partition)
            rows_only = source.rows_suffice and bool(last and last.row_count > last.stored_count)
            report = await collect(runtime, source, partition, Options(full=True, rows_only=rows_only))
            result.partitions_listed += 1
            result.cards_fetched += report.fetched
            result.requests += report.requests
            if report.verdict.needs_repair:
                result.problems.append(f"{partition}: {report.reason}")
            if report.cause and report.basis is not Verdict.COMPLETE:
                break
        if not await _by_card(runtime, source, partition, result, before, budget):
            break
    return result


def _listing_cost(source: Source, partition: Partition, stored: int) -> int | None:
    """A row shows the status, so a list is two readings of a hundred a page. None where there is no list to read."""
    if source.partitioning.probed or partition.key == OTHER:
        return None
    return stored // 40 + (14 if source.partitioning.dated else 3)


async def _by_card(
    runtime: Runtime, source: Source, partition: Partition, result: Refreshed, before: datetime, budget: int
) -> bool:
    """Takes whatever a listing has not just shown. False when it is time to stop."""
    room = budget - result.requests - _OVERHEAD
    wanted = ages.changeable(runtime.database, partition, before, max(room, 0) + 1, horizon(runtime.clock()))
    result.exhausted = bool(wanted) and len(wanted) > room
    if ids := [source_id for source_id, _ in wanted[: max(room, 0)]]:
        run = await fetch_again(runtime, source, partition.kind, ids, "refresh")
        result.cards_fetched += run.fetched
        result.requests += run.requests
        if not run.succeeded:
            result.problems.append(f"{partition}: {run.detail}")
            if not run.fetched:
                return False
    return not result.exhausted
