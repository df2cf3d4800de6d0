"""All that one walk has seen of a list, and has learned about the way in which the register pages it."""

import asyncio
from collections.abc import Sequence
from dataclasses import astuple, replace

import orjson

from certpipe.collect.job import WalkJob
from certpipe.collect.listing.kinds import KindFinder
from certpipe.model.document import Kind
from certpipe.model.listing import BrokenPage, Facets, Listing, Owner, Page, PageQuery, Row
from certpipe.model.partition import OTHER, Body, body_slug
from certpipe.model.record import State
from certpipe.store.coverage import bodies
from certpipe.store.coverage.checkpoints import Checkpoint
from certpipe.store.coverage.listed import Listed
from certpipe.store.records import holdings

SLICES_AT_ONCE = 10


class Runaway(Exception):
    """Slicing has stopped paying: far more pages were read than the rows can account for."""


class Survey:
    def __init__(self, job: WalkJob, listing: Listing, saved: dict[str, str]) -> None:
        self._job, self.listing, self._saved = job, listing, saved
        self.seen: dict[str, Facets] = {}  # the union of every page
        self.foreign: set[str] = set()  # of those, the rows of other partitions
        self.turns = asyncio.Semaphore(min(SLICES_AT_ONCE, job.link.lanes))
        self.page_limit = listing.max_pages
        self.may_probe = not listing.by_key
        self.ignored_axes: set[str] = set()
        self.unstable = False  # the usual order has been seen to repeat rows
        self.careful = False  # readings have disagreed, so only an empty page ends a slice
        self.resumed = False
        self.counts_are_constant = False
        self.silent_cap: int | None = None  # the length at which a slice has been seen to stop short
        self.served_size: int | None = None
        self._cut: tuple[int, bool | None] | None = None
        self._longest: dict[int, int] = {}
        self._bodies: set[Body] = set()
        self._pages_read = 0
        self._kinds = KindFinder(job)

    @property
    def page_size(self) -> int:
        return self.served_size or self.listing.plans[0].page_size

    async def is_cut(self) -> bool | None:
        """The source's own test, which is not repeated for the same rows."""
        if self._cut is None or self._cut[0] != len(self.seen):
            self._cut = len(self.seen), await self.listing.is_cut(self.seen)
        return self._cut[1]

    def full_length(self, size: int) -> int:
        """The longest page that this size has given: a register may serve less than it is asked for."""
        return self._longest.get(size, 0)

    async def read(self, query: PageQuery) -> Page:
        self._pages_read += 1
        if self._pages_read > 200 + 1.5 * len(self.seen):
            raise Runaway
        try:
            page = await self.listing.page(query)
        except BrokenPage as broken:
            await self.take(await self._kinds.sort(broken.rows))
            raise broken.error from None
        self._longest[query.size] = max(self.full_length(query.size), len(page.rows))
        return replace(page, rows=await self._kinds.sort(page.rows))

    async def take(self, rows: Sequence[Row], checkpoint: Checkpoint | None = None) -> None:
        """Every row that a page shows is collected, whatever becomes of the slice that it came in."""
        job = self._job
        foreign = [row for row in rows if row.owner and row.source_id not in self.seen]
        self.remember(rows)
        strays = [row for row in rows if row.home and row.owner and row.owner.kind is job.partition.kind]
        if job.partition.key == OTHER and foreign:
            await self._hand_to_bodies(foreign)
            strays += await self._changed(foreign)
        checkpoint = None if strays else checkpoint  # it waits only for this partition's own rows
        for home in sorted({row.home for row in strays}):
            job.intake.writer.left_partitions.add(home)  # so that it is judged again
            await job.intake.offer(replace(job.partition, key=home), [row for row in strays if row.home == home])
        await job.intake.offer(job.partition, [row for row in rows if not row.owner], checkpoint)

    def remember(self, rows: Sequence[Row]) -> None:
        for row in rows:
            self.seen[row.source_id] = row.facets
            if row.owner:
                self.foreign.add(row.source_id)

    def checkpoint(self, query: PageQuery, page: Page) -> Checkpoint | None:
        if not self._job.report.resume or any(row.home for row in page.rows):
            return None
        rows = [(row.source_id, row.facets, row.owner and tuple(row.owner)) for row in page.rows]
        saved = orjson.dumps((rows, page.total, page.last)).decode()
        return Checkpoint(self._job.partition, self._job.report.resume, self.listing.name + _key(query), saved)

    def saved_page(self, query: PageQuery) -> Page | None:
        if not (saved := self._saved.get(self.listing.name + _key(query))):
            return None
        rows, total, last = orjson.loads(saved)
        return Page(
            rows=[
                Row(source_id=source_id, facets=facets, owner=owner and Owner(Kind(owner[0]), owner[1]))
                for source_id, facets, owner in rows
            ],
            total=total,
            last=last,
        )

    async def _hand_to_bodies(self, rows: Sequence[Row]) -> None:
        """Each id of the whole register is owed by some partition, even if that body's own filter never shows it."""
        job = self._job
        homes = [
            (Body(job.partition.source, row.owner.kind, row.owner.body), row)
            for row in rows
            if row.owner and row.owner.body is not None
        ]
        if new := {body for body, _ in homes if body.code} - self._bodies:
            self._bodies |= new
            await asyncio.to_thread(bodies.add, job.database, new)
        job.intake.writer.note([Listed(body.partition, row.source_id, row.handle) for body, row in homes])

    async def _changed(self, rows: Sequence[Row]) -> list[Row]:
        """Bodies' rows that differ from their records. A routine pass of the body would not read so far back."""
        at = self._job.partition
        homes = {
            r.source_id: body_slug(r.owner.body) for r in rows if r.owner and r.owner.kind is at.kind and r.owner.body
        }
        held = await asyncio.to_thread(holdings.of_ids, self._job.database, at.source, at.kind, homes)
        return [
            replace(row, home=homes[row.source_id])
            for row in rows
            if (holding := held.get(row.source_id))
            and holding.state is State.STORED
            and holding.fingerprint != row.fingerprint
        ]


def _key(query: PageQuery) -> str:
    return orjson.dumps(astuple(query), default=tuple).decode()
