"""Vouches for the statuses of many days at once, from a short list that is compared with the store both ways."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import partial

from certpipe.collect.cards.intake import CardIntake
from certpipe.collect.cards.review import review
from certpipe.collect.evidence.assess import assess
from certpipe.collect.evidence.ledger import Ledger
from certpipe.collect.judge import recheck_left
from certpipe.collect.link import Link, connect
from certpipe.collect.listing.walker import Walker
from certpipe.collect.runtime import Runtime
from certpipe.model.clock import horizon
from certpipe.model.document import Kind
from certpipe.model.errors import RegistryError
from certpipe.model.listing import Listing, Row
from certpipe.model.lookup import Span
from certpipe.model.partition import Partition
from certpipe.model.proof import Ground, Proof
from certpipe.model.record import State
from certpipe.model.source import Source
from certpipe.store.coverage import listed, runs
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


class _Walker(Walker):
    """Keeps the rows until the sweep knows which of them are news."""

    def __init__(self, link: Link) -> None:
        super().__init__(link.lanes)
        self.rows: dict[str, Row] = {}
        self.others: dict[str, Row] = {}

    async def take(self, rows: Sequence[Row]) -> None:
        self.rows.update((row.source_id, row) for row in rows)

    async def notice(self, rows: Sequence[Row]) -> None:
        self.others.update((row.source_id, row) for row in rows)


async def sweep(runtime: Runtime, source: Source, before: datetime, budget: int) -> Swept:
    database, result = runtime.database, Swept()
    for kind in source.kinds:
        days = ages.due_days(database, source.name, kind, before, horizon(runtime.clock()))
        if not days or result.error or result.requests >= budget:
            continue
        async with connect(runtime, source) as link:
            timer, error, cards = asyncio.get_running_loop().time(), None, result.cards
            try:
                await _sweep_register(link, kind, days, budget - result.requests, result)
            except RegistryError as caught:
                error = caught
            entry = link.run_entry(
                "refresh", kind, asyncio.get_running_loop().time() - timer, result.cards - cards, error
            )
            result.requests, result.error = result.requests + entry.requests, entry.detail
            runs.add(database, entry)
    return result


async def _sweep_register(link: Link, kind: Kind, days: Sequence[Day], budget: int, result: Swept) -> None:
    """The annexes of a sweep's list are short, so they are read once for all the days."""
    source, database, started = link.source, link.runtime.database, link.runtime.clock()
    groups = sorted(_groups(source, days), key=lambda group: min(day.oldest for day in group))
    if _cost(groups[0]) > budget:
        return
    whole = _span(link, days, all(_span(link, group).with_archived for group in groups))
    annexes = (await link.client.sweep(kind, whole)).annexes
    if annexes and (
        doubt := await _compare(link, kind, annexes, days, partial(_of_annexes, link, kind, whole), result)
    ):
        result.doubts.append(f"{source.name}/{kind} {whole.first} to {whole.last}: {doubt}")
        return
    for group in groups:
        if group is not groups[0] and link.fetcher.tally.requests + _cost(group) > budget:
            return
        span, first, last = _span(link, group), group[0].key, group[-1].key
        listing = await link.client.sweep(kind, span)
        if doubt := await _compare(link, kind, [listing], group, partial(_of_list, link, kind, span), result):
            result.doubts.append(f"{source.name}/{kind} {first} to {last}: {doubt}")
            if doubt.ground in (Ground.FILTER_FAILS, Ground.SILENT):
                return
        else:
            keys = [day.key for day in group]
            await asyncio.to_thread(
                ages.vouch, database, source.name, kind, keys, started, open_ended=span.with_archived
            )
            result.days += len(keys)


def _groups(source: Source, days: Sequence[Day]) -> Iterator[list[Day]]:
    group: list[Day] = []
    for day in days:
        if source.sweeps == "unusual" and group and sum(each.unusual for each in (*group, day)) > SPAN_ROWS:
            yield group
            group = []
        group.append(day)
    yield group


def _cost(group: Sequence[Day]) -> int:
    return 2 * sum(day.unusual for day in group) // 100 + 8


def _span(link: Link, days: Sequence[Day], with_archived: bool | None = None) -> Span:
    source, first, last = link.source, date.fromisoformat(days[0].key), date.fromisoformat(days[-1].key)
    if with_archived is None:
        with_archived = source.sweeps == "changed" or sum(day.archived for day in days) <= FEW_ARCHIVED
    return Span(first, last, source.day_at(link.runtime.clock()), min(day.oldest for day in days), with_archived)


def _of_list(link: Link, kind: Kind, span: Span) -> set[str]:
    """The records that the list is bound to show, as the store has them now."""
    if link.source.sweeps != "unusual":
        return set()
    days = link.runtime.database, link.source.name, kind, str(span.first), str(span.last)
    return ages.unusual_ids(*days, link.runtime.clock()) | (
        listed.archived(*days, None) if span.with_archived else set()
    )


def _of_annexes(link: Link, kind: Kind, span: Span) -> set[str]:
    days = link.runtime.database, link.source.name, kind, str(span.first), str(span.last)
    return set() if span.with_archived else listed.archived(*days, span.today)


async def _compare(
    link: Link, kind: Kind, lists: Sequence[Listing], days: Sequence[Day], owed: Callable[[], set[str]], result: Swept
) -> Proof | None:
    """Stores what the lists show that is news, and asks after what has left them. Returns what stays in doubt."""
    walker, ledgers, keys = _Walker(link), [Ledger(listing) for listing in lists], {day.key for day in days}
    proofs = [await walker.prove(ledger) for ledger in ledgers]
    doubt = next((proof for proof in proofs if not proof.whole), None)
    shown = walker.others | walker.rows
    held = await asyncio.to_thread(holdings.of_ids, link.runtime.database, link.source.name, kind, shown)
    left = set() if doubt else await asyncio.to_thread(owed) - walker.rows.keys()
    # A record that is held as a row stays one: its card waits for the catching-up.
    news: dict[bool, list[Row]] = defaultdict(list)
    for source_id, row in shown.items():
        holding, day = held.get(source_id), row.facets.get("day")
        # A lesser register that says the same again gainsays any national card that has come in between.
        known = holding and holding.fingerprint == row.fingerprint and not link.source.rank
        if (holding or (day in keys and not row.owner)) and day and not known:
            news[bool(holding and holding.state is State.ROW)].append(row)
    read = await _take(link, kind, news[True], set(), result, rows_only=True)
    read &= await _take(link, kind, news[False], left, result, rows_only=False)
    if doubt or not read:
        return doubt or Proof.saying(Ground.INTERRUPTED, "some of the changed documents could not be read")
    proof = assess(ledgers[0], left and left & await asyncio.to_thread(owed))
    assert isinstance(proof, Proof)
    return None if proof.whole else proof


async def _take(link: Link, kind: Kind, rows: Sequence[Row], ids: set[str], result: Swept, *, rows_only: bool) -> bool:
    """Stores the rows that are news, and the cards of `ids`. False if any could not be read."""
    if not rows and not ids:
        return True
    by_day, started = defaultdict(list), link.runtime.clock()
    for row in rows:
        by_day[Partition(link.source.name, kind, row.facets["day"] or "")].append(row)
    async with CardIntake.opened(link, kind, rows_only=rows_only) as intake:
        for partition, own in by_day.items():
            await intake.offer(partition, own)
        await intake.ask_for(dict.fromkeys(sorted(ids), ("", "")))
        await intake.settle_absent(len(ids) + len(rows))
        await review(link, intake, kind, intake.writer.carded_partitions, started)
    intake.writer.left_partitions |= {partition.key for partition in by_day}
    recheck_left(link.runtime.database, link.source.name, kind, intake.writer, link.runtime.clock())
    result.cards += intake.writer.committed * (not rows_only)
    held = holdings.of_ids(link.runtime.database, link.source.name, kind, [*ids, *(row.source_id for row in rows)])
    unsure = intake.failed or any(each.state in (State.SUSPECT, State.UNREADABLE) for each in held.values())
    return not unsure
