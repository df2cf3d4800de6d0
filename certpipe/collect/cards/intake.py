"""Decides which of the rows that a walker finds are news, and which of them need their card."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Self

from certpipe.collect.cards.lanes import Lanes, Wanted, asked_directly
from certpipe.collect.cards.writer import Ticket, Writer
from certpipe.collect.concurrency import task_group
from certpipe.collect.link import Link
from certpipe.ingest.commit import commit_absence, commit_seen
from certpipe.language import tr
from certpipe.model.clock import horizon
from certpipe.model.document import Kind
from certpipe.model.errors import Cause, RegistryError, RequestFailed
from certpipe.model.listing import Row
from certpipe.model.partition import Partition
from certpipe.model.plan import Progress
from certpipe.model.record import UNCARDED, Depth, Holding, Raw, State, Via
from certpipe.store.coverage.checkpoints import Checkpoint
from certpipe.store.coverage.listed import Listed
from certpipe.store.engine.database import chunks
from certpipe.store.facts import archive
from certpipe.store.records import holdings, misdated

QUARANTINE_REST = timedelta(days=1)  # before an unreadable card is fetched again, in case the registry mended it


class CardIntake:
    """Everything that a walker finds goes through here. Open it with `opened`."""

    def __init__(self, link: Link, kind: Kind, *, force: bool, rows_only: bool) -> None:
        self._link, self._kind, self._force, self._rows_only = link, kind, force, rows_only
        self._database, self._name, self._clock = link.runtime.database, link.source.name, link.runtime.clock
        self.writer = Writer(link, kind)
        self.unchanged: set[str] = set()
        self._without_status: set[str] = set()  # their rows do not show it
        self._lanes = Lanes(link, kind, self.writer, self._report_progress)
        self._offered: dict[str, int] = {}
        self._asked: set[str] = set()  # by a run of rows, for their cards

    @classmethod
    @asynccontextmanager
    async def opened(
        cls, link: Link, kind: Kind, *, force: bool = False, rows_only: bool = False
    ) -> AsyncIterator[Self]:
        intake = cls(link, kind, force=force, rows_only=rows_only)
        started = link.runtime.clock()
        await asyncio.to_thread(misdated.mend, link.runtime.database, link.source.name, kind, started)
        async with task_group() as group:
            workers = [group.create_task(intake._lanes.work()) for _ in range(link.lanes)]
            workers.append(group.create_task(intake.writer.keep_writing()))
            yield intake
            await intake._confirm(started)
            for worker in workers:
                worker.cancel()

    @property
    def failed(self) -> Mapping[str, RegistryError]:
        return self.writer.failed

    @property
    def stopped(self) -> RegistryError | None:
        return self._lanes.stopped

    @property
    def wants_cards(self) -> bool:
        return not (self._rows_only or self.stopped)

    @property
    def absent(self) -> dict[str, Raw]:
        return self._lanes.absent

    async def offer(self, partition: Partition, rows: Sequence[Row], checkpoint: Checkpoint | None = None) -> None:
        """Queues the rows that are new or changed. The checkpoint is written after all of them are committed."""
        marked = {row.source_id: (row, row.fingerprint) for row in rows}
        self._without_status.update(row.source_id for row in rows if not row.shows_status)
        new = {key: item for key, item in marked.items() if self._offered.get(key) != item[1]}
        held = await asyncio.to_thread(holdings.of_ids, self._database, self._name, self._kind, new) if new else {}
        wanted, unresolved = [], []
        for source_id, (row, fingerprint) in new.items():
            if self._offered.get(source_id) == fingerprint:
                continue  # another slice offered it in the meantime
            # A row that has changed since this run took it is news, whatever the store holds yet.
            retaken = source_id in self._offered and source_id not in self.unchanged
            self._offered[source_id] = fingerprint
            holding = held.get(source_id)
            if holding and not retaken and (holding.partition_key, holding.fingerprint) == (partition.key, fingerprint):
                if not self._is_due(holding):
                    self.unchanged.add(source_id)
                    unresolved += [source_id] * holding.unresolved
                    if holding.state not in (State.STORED, State.ROW):  # then the row confirms no record
                        self._without_status.add(source_id)
                    continue
            elif holding and holding.partition_key != partition.key:
                self.writer.left_partitions.add(holding.partition_key)
            self.unchanged.discard(source_id)
            is_news = bool(holding and holding.state is not State.BUFFERED and holding.fingerprint != fingerprint)
            wanted.append((row, fingerprint, is_news))
        self.writer.uncommitted.update(row.source_id for row, *_ in wanted)
        owed = {key for key in marked if key in self.writer.uncommitted or key in self.failed or key in self.absent}
        # An unchanged row is noted too: a record can reach a partition by a direct look-up, without being listed there.
        listed = [Listed(partition, source_id, row.handle) for source_id, (row, _) in new.items()]
        self.writer.note(listed, Ticket(checkpoint, owed) if checkpoint else None)
        for row, fingerprint, is_news in wanted:
            await self._take(partition, row, fingerprint, is_news)
        await self._parse_again(unresolved)
        self._report_progress()

    def keep_row(self, partition_key: str, row: Row) -> None:
        """Of another partition's document. If its own list leaves it out, its card is held against this row."""
        self.writer.add_lone_row(replace(self._raw(partition_key, row, 0), depth=Depth.ROW, card=b"", doubt=UNCARDED))

    async def ask_for(self, wanted: Mapping[str, tuple[str, str]], via: Via = Via.LOOK_UP) -> None:
        """Asks for cards directly. `wanted` gives each id's partition key and handle, where they are known."""
        for chunk in chunks(wanted, 200):
            archived = await asyncio.to_thread(archive.latest, self._database, self._name, self._kind, chunk)
            for source_id in chunk:
                self._offered[source_id] = 0
                key, handle = wanted[source_id]
                row = asked_directly(source_id, archived.get(source_id), self._clock(), via)
                row = replace(row, partition_key=key or row.partition_key, handle=handle or row.handle)
                await self._lanes.queue.put(Wanted(row))

    async def ask_once_more(self, ids: Sequence[str]) -> None:
        """Their records stand, so a card that does not come is no failure."""
        await self.ask_for(dict.fromkeys(ids, ("", "")))
        await self.drain()
        for source_id in ids:
            self.absent.pop(source_id, None)
            self.writer.failed.pop(source_id, None)

    def passed_over(self, held: Mapping[str, Holding]) -> set[str]:
        """Of these, the ids whose card is due, and that this run has not yet dealt with."""
        waiting = (State.STORED, State.ROW, State.BUFFERED, State.SUSPECT, State.DENIED)
        return {
            source_id
            for source_id, holding in held.items()
            if source_id not in self._offered and holding.state in waiting and self._wants_card(holding)
        }

    async def drain(self) -> None:
        """Returns when all that was offered is committed, or has failed.

        A row alone never revives a document, so even a run of rows fetches the card of one that would.
        """
        await self._lanes.queue.join()
        await self.writer.flush()
        unproved, self.writer.unproved = self.writer.unproved, []
        if unproved := [row for row in unproved if self._rows_only and row.source_id not in self._asked]:
            self._asked.update(row.source_id for row in unproved)
            for row in unproved:
                await self._lanes.queue.put(Wanted(row, row_is_news=True))
            await self.drain()
        self._report_progress()

    async def settle_absent(self, out_of: int, *, shown: bool = False) -> RegistryError | None:
        """Records the ids that the registry denies having, unless the denials look like an outage.

        A row that is listed is kept as the record. With `shown` all are, and their denials are believed at once.
        """
        await self.drain()
        absent, self._lanes.absent = self.absent, {}
        if not absent:
            return None
        doubt: RegistryError | None = None
        if len(absent) > mass_threshold(out_of):
            doubt = RequestFailed(
                Cause.SILENT, tr("{count} documents vanished at once, which looks like an outage", count=len(absent))
            )
        elif not await self._lanes.cards_work(excluding=absent):
            doubt = RequestFailed(Cause.URL_CHANGED, tr("no card is found, not even one that is known to exist"))
        if doubt:
            self.writer.failed |= dict.fromkeys(absent, doubt)
            return doubt
        for raw in absent.values():
            if shown or raw.via is Via.LIST:  # it goes after the denial, or the document would have vanished
                self.writer.add_lone_row(
                    replace(raw, depth=Depth.ROW, fetched_at=raw.fetched_at + timedelta.resolution)
                )
        await self.drain()
        source, denied = self._link.source, [*absent.values()]
        await asyncio.to_thread(commit_absence, self._database, source, self._kind, denied, gone=not shown)
        return None

    async def _confirm(self, at: datetime) -> None:
        """Stores that the unchanged rows were seen. Where a card has failed, an archived one gets the codes it lacked.

        A kill may have left a record behind its claims. Then its row was skipped wrongly, and its card is fetched.
        """
        await self.drain()
        if self.failed and not self.stopped:
            held = await asyncio.to_thread(holdings.of_ids, self._database, self._name, self._kind, [*self.failed])
            await self._parse_again([source_id for source_id, holding in held.items() if holding.unresolved])
            await self.drain()
        seen = self.unchanged - self._without_status
        if outdated := await asyncio.to_thread(commit_seen, self._database, self._link.source, self._kind, seen, at):
            await self.ask_once_more(sorted(outdated))

    def _is_due(self, holding: Holding) -> bool:
        """Whether an id needs attention though its row is unchanged."""
        if self._force or holding.state is State.RETIRED or holding.as_of > horizon(self._clock()):
            return True
        if holding.state is State.UNREADABLE:
            return not self._rows_only and self._clock() - holding.fetched_at >= QUARANTINE_REST
        return self._wants_card(holding)

    def _wants_card(self, holding: Holding) -> bool:
        """An accepted card is the registry's word for now, and each walk asks whether it still is."""
        owed = holding.card_owed or holding.accepted or holding.state in (State.SUSPECT, State.DENIED, State.ABSENT)
        return not self._rows_only and (owed or holding.fetched_at > horizon(self._clock()))

    def _raw(self, partition_key: str, row: Row, fingerprint: int) -> Raw:
        card = row.raw if row.whole else row.card
        return Raw(
            source_id=row.source_id,
            partition_key=partition_key,
            fetched_at=self._clock(),
            fingerprint=fingerprint,
            handle=row.handle,
            row=b"" if row.whole else row.raw,
            card=card,
            depth=Depth.CARD if card else Depth.ROW,
        )

    async def _take(self, partition: Partition, row: Row, fingerprint: int, is_news: bool) -> None:
        raw = self._raw(partition.key, row, fingerprint)
        if raw.card or self._rows_only:
            await self.writer.room.acquire()
            self.writer.add(raw)
        else:
            await self._lanes.queue.put(Wanted(raw, is_news))

    async def _parse_again(self, ids: Sequence[str]) -> None:
        """The dictionaries may have gained the entries that these records lacked. Their cards are in the archive."""
        if ids:
            for raw in await asyncio.to_thread(archive.heard, self._database, self._name, self._kind, ids):
                await self.writer.room.acquire()
                self.writer.add(raw, archived=True)

    def _report_progress(self) -> None:
        offered = len(self._offered)
        settled = min(offered, len(self.unchanged) + self.writer.committed + self.writer.pending)
        self._link.runtime.progress(Progress(offered, settled, self._link.fetcher.tally.requests))


def mass_threshold(out_of: int) -> int:
    """More documents than this do not leave a registry together."""
    return max(5, out_of // 10)
