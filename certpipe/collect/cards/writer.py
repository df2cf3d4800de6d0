"""Gathers fetched replies into batches, resolves their dictionary ids, and commits them."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field

import orjson

from certpipe.collect.link import Link
from certpipe.ingest.commit import Batch, commit, refold
from certpipe.ingest.parsing import Parsed, Unread, parse
from certpipe.model.document import Kind
from certpipe.model.errors import RegistryError
from certpipe.model.partition import Partition
from certpipe.model.record import Raw
from certpipe.model.source import DictionaryKey, Entries
from certpipe.sources.shapes import stable_bytes
from certpipe.store.coverage.checkpoints import Checkpoint
from certpipe.store.coverage.listed import Listed
from certpipe.store.facts import dictionaries
from certpipe.store.records import claims

MOST_UNCOMMITTED = 500  # what a kill can cost
BATCH_SIZE = 250  # half of that, so that fetching goes on during a commit
BATCH_SECONDS = 3
BATCH_PAGES = 20  # pages that need no card come fast, and each checkpoint holds its page's rows
# At a gentle rate a batch is ten documents, and a dictionary request for each batch would add a tenth to the day.
# So a document that needs new entries is archived at once, and waits this long for company.
DICTIONARY_BATCH = 200
DICTIONARY_SECONDS = 60


@dataclass(slots=True, eq=False)
class Ticket:
    """A page's checkpoint, which is written once every id of the page has been committed."""

    checkpoint: Checkpoint
    owed: set[str] = field(default_factory=set)


class Writer:
    def __init__(self, link: Link, kind: Kind) -> None:
        self._link, self._kind = link, kind
        self._database = link.runtime.database
        self.room = asyncio.Semaphore(MOST_UNCOMMITTED)  # taken before a fetch, and given back after its commit
        self.uncommitted: set[str] = set()
        self.failed: dict[str, RegistryError] = {}
        self.left_partitions: set[str] = set()
        self.left_kinds: set[Partition] = set()  # partitions of other kinds, which have lost or regained a record
        self.carded_partitions: set[str] = set()
        self.suspect: set[str] = set()
        self.unproved: list[Raw] = []  # rows that only their cards can bear out
        self.committed = 0
        self._lone_rows: list[Raw] = []
        self._raws: list[tuple[Raw, bool]] = []
        self._listed: list[Listed] = []
        self._tickets: list[Ticket] = []
        self._waiting: list[Parsed] = []
        self._waiting_since = 0.0
        self._entries: Entries | None = None
        self._asked: set[DictionaryKey] = set()
        self._full = asyncio.Event()
        self._turn = asyncio.Lock()

    @property
    def pending(self) -> int:
        return len(self._raws) + len(self._waiting)

    def add(self, raw: Raw, *, archived: bool = False) -> None:
        self._raws.append((raw, archived))
        if self.pending >= BATCH_SIZE:
            self._full.set()

    def add_lone_row(self, row: Raw) -> None:
        """A row whose card has not come. It settles nothing: the card is still owed."""
        self._lone_rows.append(row)

    def note(self, listed: list[Listed], ticket: Ticket | None = None) -> None:
        self._listed += listed
        if ticket:
            self._tickets.append(ticket)
            if sum(not waiting.owed for waiting in self._tickets) >= BATCH_PAGES:
                self._full.set()

    def give_up(self, source_id: str, error: RegistryError | None) -> None:
        """The id will not be committed, so neither will the checkpoint of its page."""
        if error:
            self.failed[source_id] = error
        self.uncommitted.discard(source_id)
        self.room.release()

    async def keep_writing(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(BATCH_SECONDS):  # `wait_for` can swallow a cancellation in Python 3.11
                    await self._full.wait()
            await self.flush(everything=False)

    async def flush(self, *, everything: bool = True) -> None:
        async with self._turn:
            self._full.clear()
            raws, self._raws = self._raws, []
            batch = Batch(listed=self._listed, raws=[raw for raw, archived in raws if not archived])
            self._listed = []
            now = asyncio.get_running_loop().time()
            if not self._waiting:
                self._waiting_since = now
            await self._parse([raw for raw, _ in raws], batch)
            unresolved: set[str] = set()
            overdue = len(self._waiting) >= DICTIONARY_BATCH or now - self._waiting_since >= DICTIONARY_SECONDS
            if self._waiting and (everything or overdue):
                unresolved = await self._resolve(batch)
            done = [item.raw.source_id for item in batch.parsed]
            settled = {*done} - self.failed.keys()  # an archived card does not stand for one that failed
            for ticket in list(self._tickets):
                ticket.owed -= settled
                if not ticket.owed:
                    batch.checkpoints.append(ticket.checkpoint)
                    self._tickets.remove(ticket)
            self.uncommitted.difference_update(done)  # a ticket that comes during the commit goes in a later batch
            self._add_lone_rows(batch)
            if done or batch.listed or batch.raws or batch.checkpoints:
                await self._commit(batch)
            if unresolved:
                await asyncio.to_thread(self._fold_unresolved, unresolved)
            self.committed += len(done)
            for _ in done:
                self.room.release()

    def _add_lone_rows(self, batch: Batch) -> None:
        if self._entries is None:
            return  # any that have come since this flush began go in the next
        rows, self._lone_rows = self._lone_rows, []
        results = (parse(self._link.source, self._kind, row, self._entries) for row in rows)
        readable = [item for item in results if isinstance(item, Parsed)]
        batch.raws += [item.raw for item in readable]
        batch.parsed += readable

    async def _commit(self, batch: Batch) -> None:
        source, batch.entries = self._link.source, self._entries
        done = await asyncio.to_thread(commit, self._database, source, self._kind, batch)
        self.suspect |= done.suspect
        self.unproved += [i.raw for i in batch.parsed if not i.raw.is_card and i.raw.source_id in done.unproved]
        self.carded_partitions |= {i.partition_key for i in batch.parsed if isinstance(i, Parsed) and i.raw.is_card}
        unsettled = {partition for partition in done.unsettled if partition.source == source.name}
        self.left_partitions |= {partition.key for partition in unsettled if partition.kind is self._kind}
        self.left_kinds |= {partition for partition in unsettled if partition.kind is not self._kind}

    def _fold_unresolved(self, ids: set[str]) -> None:
        """An archived card may say that a record has ended, and that cannot wait for the names of its codes."""
        source = self._link.source
        known = claims.known(self._database, claims.keys(source.name, self._kind, ids), 0)
        refold(self._database, known.filter("claimed"), source)

    async def _parse(self, raws: list[Raw], batch: Batch) -> None:
        if (raws or self._lone_rows) and self._entries is None:
            self._entries = await asyncio.to_thread(dictionaries.load, self._database, self._link.source.name)
        for index, raw in enumerate(raws):
            result = parse(self._link.source, self._kind, raw, self._entries or {})
            if not isinstance(result, Unread) and result.misses - self._asked:
                self._waiting.append(result)
            else:
                batch.parsed.append(result)
            if index % 20 == 19:
                await asyncio.sleep(0)  # the lanes must not miss their turns at the throttle

    async def _resolve(self, batch: Batch) -> set[str]:
        """Returns the ids that it has had to give up."""
        assert self._entries is not None
        while waiting := self._waiting:
            self._waiting = []
            keys = {key for item in waiting for key in item.misses} - self._asked
            try:
                found = await self._link.client.entries(keys)
            except RegistryError as error:
                for item in waiting:
                    self.give_up(item.raw.source_id, error)
                return {item.raw.source_id for item in waiting}
            # As the store will give them back, so that a replay parses alike.
            found = {key: orjson.loads(stable_bytes(entry, sort=False)) for key, entry in found.items()}
            name, now = self._link.source.name, self._link.runtime.clock()
            await asyncio.to_thread(dictionaries.add, self._database, name, found, now)
            self._entries |= found
            self._asked |= keys
            await self._parse([item.raw for item in waiting], batch)
        return set()
