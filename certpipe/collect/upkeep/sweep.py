"""Vouches for the statuses of many days at once, from a short list that is compared with the store both ways."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime

from certpipe.collect.cards.intake import CardIntake
from certpipe.collect.cards.review import review
from certpipe.collect.judge import recheck_left
from certpipe.collect.link import Link, connect
from certpipe.collect.runtime import Runtime
from certpipe.model.clock import horizon
from certpipe.model.document import Kind
from certpipe.model.errors import RegistryError
from certpipe.model.lookup import Shown, Span
from certpipe.model.partition import Partition
from certpipe.model.record import State
from certpipe.model.source import Source
from certpipe.store.coverage import runs
from certpipe.store.records import ages, holdings
from certpipe.store.records.ages import Day

SPAN_ROWS = 1200  # that the store expects of one span, which leaves room under the cap for those that are new
FEW_ARCHIVED = 300


@dataclass(slots=True)
class Swept:
    days: int = 0
    cards: int = 0
    requests: int = 0
    doubts: list[str] = field(default_factory=list)  # why some days have to be read in the long way
    error: str = ""


async def sweep(runtime: Runtime, source: Source, before: datetime, budget: int) -> Swept:
    database, result = runtime.database, Swept()
    for kind in source.kinds:
        days = ages.due_days(database, source.name, kind, before, horizon(runtime.clock()))
        if not days or result.error or result.requests >= budget:
            continue
        async with connect(runtime, source) as link:
            timer, error, cards = asyncio.get_running_loop().time(), None, result.cards
            try:
                for group in sorted(_groups(source, days), key=lambda group: min(day.oldest for day in group)):
                    if result.requests + link.fetcher.tally.requests + _cost(group) > budget:
                        break
                    if doubt := await _sweep(link, kind, group, result):
                        result.doubts.append(f"{source.name}/{kind} {group[0].key} to {group[-1].key}: {doubt}")
                        if "ignored" in doubt:
                            break
            except RegistryError as caught:
                error = caught
            entry = link.run_entry(
                "refresh", kind, asyncio.get_running_loop().time() - timer, result.cards - cards, error
            )
            result.requests, result.error = result.requests + entry.requests, entry.detail
            runs.add(database, entry)
    return result


def _groups(source: Source, days: Sequence[Day]) -> Iterator[list[Day]]:
    group: list[Day] = []
    for day in days:
        if source.sweeps == "unusual" and group and sum(each.unusual for each in (*group, day)) > SPAN_ROWS:
            yield group
            group = []
        group.append(day)
    yield group


def _cost(group: Sequence[Day]) -> int:
    return 2 * sum(day.unusual for day in group) // 100 + 6


async def _sweep(link: Link, kind: Kind, days: Sequence[Day], result: Swept) -> str:
    source, database, started = link.source, link.runtime.database, link.runtime.clock()
    first, last, keys = days[0].key, days[-1].key, {day.key for day in days}
    open_ended = source.sweeps == "changed" or sum(day.archived for day in days) <= FEW_ARCHIVED
    since = min(day.oldest for day in days)
    span = Span(date.fromisoformat(first), date.fromisoformat(last), source.day_at(started), since, open_ended)
    found = await link.client.sweep(kind, span)
    shown = {each.row.source_id: each for each in found.rows}
    held = await asyncio.to_thread(holdings.of_ids, database, source.name, kind, shown)
    left: set[str] = set()
    if source.sweeps == "unusual" and not found.doubt:
        left = (
            await asyncio.to_thread(ages.unusual_ids, database, source.name, kind, first, last, started) - shown.keys()
        )
    # A record that is held as a row stays one: its card waits for the catching-up.
    news: dict[bool, list[Shown]] = defaultdict(list)
    for source_id, each in shown.items():
        holding = held.get(source_id)
        ours = holding or (each.partition_key in keys and not each.row.owner)
        if ours and each.partition_key and not (holding and holding.fingerprint == each.row.fingerprint):
            news[bool(holding and holding.state is State.ROW)].append(each)
    failure = await _take(link, kind, news[True], set(), result, rows_only=True)
    failure = await _take(link, kind, news[False], left, result, rows_only=False) or failure
    if left and not failure and left & ages.unusual_ids(database, source.name, kind, first, last, started):
        failure = "the list leaves out a document whose card has an unusual status"
    if doubt := found.doubt or failure:
        return doubt
    await asyncio.to_thread(ages.vouch, database, source.name, kind, sorted(keys), started, open_ended=open_ended)
    result.days += len(keys)
    return ""


async def _take(link: Link, kind: Kind, rows: Sequence[Shown], ids: set[str], result: Swept, *, rows_only: bool) -> str:
    """Stores the rows that are news, and the cards of `ids`. Says why, if that has left anything in doubt."""
    if not rows and not ids:
        return ""
    by_day, started = defaultdict(list), link.runtime.clock()
    for each in rows:
        by_day[Partition(link.source.name, kind, each.partition_key)].append(each.row)
    async with CardIntake.opened(link, kind, rows_only=rows_only) as intake:
        for partition, own in by_day.items():
            await intake.offer(partition, own)
        await intake.ask_for(dict.fromkeys(sorted(ids), ("", "")))
        await intake.settle_absent(len(ids) + len(rows))
        await review(link, intake, kind, intake.writer.carded_partitions, started)
    intake.writer.left_partitions |= {partition.key for partition in by_day}
    recheck_left(link.runtime.database, link.source.name, kind, intake.writer, link.runtime.clock())
    result.cards += intake.writer.committed * (not rows_only)
    held = holdings.of_ids(
        link.runtime.database, link.source.name, kind, [*ids, *(each.row.source_id for each in rows)]
    )
    unsure = intake.failed or any(each.state in (State.SUSPECT, State.UNREADABLE) for each in held.values())
    return "some of the changed documents could not be read" if unsure else ""
