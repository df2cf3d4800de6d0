"""Decides which rows need their card, and fetches those in lanes."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import timedelta

from certpipe.collect.cards.writer import Ticket, Writer
from certpipe.collect.concurrency import task_group
from certpipe.collect.link import Link
from certpipe.collect.runtime import Progress
from certpipe.ingest.parsing import set_aside as aside_for
from certpipe.model.document import Kind
from certpipe.model.errors import Cause, RegistryError, RequestFailed, SourcePaused
from certpipe.model.listing import Row
from certpipe.model.partition import Partition
from certpipe.model.record import LOOKED_UP, UNLISTED, Holding, Raw, State
from certpipe.store import archive, holdings, records, set_aside
from certpipe.store.checkpoints import Checkpoint
from certpipe.store.database import chunks
from certpipe.store.listed import Listed

FAILURES_IN_A_ROW = 25  # then a card that is known to exist decides whether the rest are worth asking for
QUARANTINE_REST = timedelta(days=1)  # before an unreadable card is fetched again, in case the registry mended it


class Intake:
    """Everything that a walker finds goes through here. Open it with `opened`."""

    def __init__(self, link: Link, kind: Kind, *, force: bool = False) -> None:
        self._link, self._kind, self._force = link, kind, force
        self._database, self._name, self._clock = link.runtime.database, link.source.name, link.runtime.clock
        self.writer = Writer(link, kind)
        self.stopped: RegistryError | None = None  # why cards are no longer asked for
        self.absent: dict[str, Raw] = {}  # said not to exist, which is not yet believed
        self.unchanged: set[str] = set()
        self.without_status: set[str] = set()  # their rows do not show it
        self._offered: dict[str, int] = {}
        # What to fetch, and for a direct look-up the reply that came last time.
        self._queue: asyncio.Queue[tuple[Raw, Raw | None]] = asyncio.Queue(200)
        self._failures_in_a_row = 0
        self._last_good_handle = ""

    @classmethod
    @asynccontextmanager
    async def opened(cls, link: Link, kind: Kind, *, force: bool = False) -> AsyncIterator["Intake"]:
        intake = cls(link, kind, force=force)
        async with task_group() as group:
            workers = [group.create_task(intake._work()) for _ in range(link.lanes)]
            workers.append(group.create_task(intake.writer.keep_writing()))
            yield intake
            await intake.drain()
            for worker in workers:
                worker.cancel()

    @property
    def failed(self) -> Mapping[str, RegistryError]:
        return self.writer.failed

    async def offer(self, partition: Partition, rows: Sequence[Row], checkpoint: Checkpoint | None = None) -> None:
        """Queues the rows that are new or changed. The checkpoint is written after all of them are committed."""
        marked = {row.source_id: (row, row.fingerprint) for row in rows}
        self.without_status.update(row.source_id for row in rows if not row.shows_status)
        new = {key: item for key, item in marked.items() if self._offered.get(key) != item[1]}
        held = await asyncio.to_thread(holdings.of_ids, self._database, self._name, self._kind, new) if new else {}
        wanted, unresolved = [], []
        for source_id, (row, fingerprint) in new.items():
            if self._offered.get(source_id) == fingerprint:
                continue  # another slice offered it in the meantime
            # A row that differs each time it is shown is fetched once in a run, and no more.
            again = source_id in self._offered and source_id not in self.unchanged
            self._offered[source_id] = fingerprint
            holding = held.get(source_id)
            if again:
                continue
            if holding and self._is_current(holding, partition, fingerprint):
                self.unchanged.add(source_id)
                if holding.unresolved:
                    unresolved.append(source_id)
                continue
            self.unchanged.discard(source_id)
            if holding and holding.partition_key != partition.key:
                self.writer.left_partitions.add(holding.partition_key)
            wanted.append((row, fingerprint))
        self.writer.uncommitted.update(row.source_id for row, _ in wanted)
        owed = {key for key in marked if key in self.writer.uncommitted or key in self.failed or key in self.absent}
        # An unchanged row is noted too: a record can reach a partition by a direct look-up, without being listed there.
        listed = [Listed(partition, source_id, row.handle) for source_id, (row, _) in new.items()]
        self.writer.note(listed, Ticket(checkpoint, owed) if checkpoint else None)
        await self._enqueue(partition, wanted)
        await self._parse_again(unresolved)
        self._report_progress()

    async def look_up(self, wanted: Mapping[str, tuple[str, str]], fingerprint: int) -> None:
        """Asks for records directly. `wanted` gives each id's partition key and handle, where they are known."""
        for chunk in chunks(wanted, 200):
            archived = await asyncio.to_thread(archive.latest, self._database, self._name, self._kind, chunk)
            for source_id in chunk:
                (partition_key, handle), before = wanted[source_id], archived.get(source_id)
                self._offered[source_id] = fingerprint
                raw = Raw(
                    source_id=source_id,
                    partition_key=partition_key or (before.partition_key if before else ""),
                    fetched_at=self._clock(),
                    fingerprint=fingerprint,
                    handle=handle or (before.handle if before else ""),
                    row=before.row if before else b"",
                    card=b"",
                )
                still_listed = before and fingerprint == LOOKED_UP and before.fingerprint != UNLISTED
                await self._queue.put((raw, before if still_listed else None))

    async def drain(self) -> None:
        """Returns when all that was offered is committed, or has failed."""
        await self._queue.join()
        await self.writer.flush()
        self._report_progress()

    async def settle_absent(self, out_of: int) -> RegistryError | None:
        """Records the ids that the registry denies having, unless the denials look like an outage."""
        await self.drain()
        absent, self.absent = self.absent, {}
        if not absent:
            return None
        doubt: RegistryError | None = None
        if len(absent) > mass_threshold(out_of):
            doubt = RequestFailed(Cause.SILENT, f"{len(absent)} documents vanished at once, which looks like an outage")
        elif not await self._cards_work(excluding=absent):
            doubt = RequestFailed(Cause.URL_CHANGED, "no card is found, not even one that is known to exist")
        if doubt:
            self.writer.failed |= dict.fromkeys(absent, doubt)
            return doubt
        asides = [aside_for(raw, State.ABSENT, "the registry has no such card") for raw in absent.values()]
        await asyncio.to_thread(records.mark_vanished, self._database, self._name, self._kind, absent, self._clock())
        await asyncio.to_thread(set_aside.add, self._database, self._name, self._kind, asides)
        return None

    def _is_current(self, holding: Holding, partition: Partition, fingerprint: int) -> bool:
        if self._force or (holding.partition_key, holding.fingerprint) != (partition.key, fingerprint):
            return False
        if holding.state is State.UNREADABLE:
            return self._clock() - holding.fetched_at < QUARANTINE_REST
        return holding.state is not State.ABSENT

    async def _enqueue(self, partition: Partition, wanted: Sequence[tuple[Row, int]]) -> None:
        for row, fingerprint in wanted:
            raw = Raw(
                source_id=row.source_id,
                partition_key=partition.key,
                fetched_at=self._clock(),
                fingerprint=fingerprint,
                handle=row.handle,
                row=b"" if row.whole else row.raw,
                card=row.raw if row.whole else row.card,
            )
            await self._queue.put((raw, None))

    async def _parse_again(self, ids: Sequence[str]) -> None:
        """The dictionaries may have gained the entries that these records lacked. Their cards are in the archive."""
        if ids:
            for raw in (await asyncio.to_thread(archive.latest, self._database, self._name, self._kind, ids)).values():
                await self.writer.room.acquire()
                self.writer.add(raw, archived=True)

    async def _work(self) -> None:
        while True:
            raw, before = await self._queue.get()
            await self.writer.room.acquire()
            if raw.card:
                self.writer.add(raw)
            else:
                await self._fetch(raw, before)
            self._queue.task_done()
            self._report_progress()

    async def _fetch(self, raw: Raw, before: Raw | None) -> None:
        handle, client = raw.handle or raw.source_id, self._link.client
        try:
            if self.stopped:
                raise self.stopped.with_traceback(None)
            asked_at = self._clock()
            # "Not found" is asked twice, since one proxy or one server behind a balancer can say it wrongly.
            card = await client.card(self._kind, handle) or await client.card(self._kind, handle)
        except RegistryError as error:
            self.writer.give_up(raw.source_id, error.with_traceback(None))
            await self._count_failure(error)
            return
        if card is None:
            self.absent[raw.source_id] = raw
            self.writer.give_up(raw.source_id, None)
            await self._count_failure(RequestFailed(Cause.URL_CHANGED, "one card after another is not found"))
        else:
            self._failures_in_a_row, self._last_good_handle = 0, handle
            if before and (before.card, before.partition_key) == (card, raw.partition_key):
                raw = replace(raw, fingerprint=before.fingerprint)  # so its row still spares the next walk a fetch
            self.writer.add(replace(raw, card=card, fetched_at=asked_at))

    async def _count_failure(self, error: RegistryError) -> None:
        self._failures_in_a_row += 1
        if self.stopped:
            return
        if isinstance(error, SourcePaused):
            self.stopped = error
        elif self._failures_in_a_row == FAILURES_IN_A_ROW:
            if await self._cards_work(excluding=self.absent):
                self._failures_in_a_row = 0
            else:
                self.stopped = error

    async def _cards_work(self, excluding: Mapping[str, Raw]) -> bool:
        handles = [self._last_good_handle] if self._last_good_handle else []
        if not handles:
            denied = {raw.handle or raw.source_id for raw in excluding.values()}
            limit = len(denied) + 2
            known = await asyncio.to_thread(records.known_handles, self._database, self._name, self._kind, limit)
            handles = [handle for handle in known if handle not in denied][:2]
        try:
            for handle in handles:
                if await self._link.client.card(self._kind, handle):
                    return True
        except RegistryError:
            pass
        return False

    def _report_progress(self) -> None:
        offered = len(self._offered)
        settled = min(offered, len(self.unchanged) + self.writer.committed + self.writer.pending)
        self._link.runtime.progress(Progress(offered, settled, self._link.fetcher.tally.requests))


def mass_threshold(out_of: int) -> int:
    """More documents than this do not leave a registry together."""
    return max(5, out_of // 10)
