"""The walker of a partition: it hands each row to its owner, and saves the pages that a later walk can resume from."""

import asyncio
from collections.abc import Sequence
from dataclasses import astuple, replace
from datetime import date, timedelta

import orjson

from certpipe.collect.evidence.ledger import Ledger, Query, Reading
from certpipe.collect.job import WalkJob
from certpipe.collect.listing.kinds import KindFinder
from certpipe.collect.listing.walker import Walker
from certpipe.model.document import Kind
from certpipe.model.listing import Facets, Listing, Owner, Page, PageQuery, Row
from certpipe.model.partition import OTHER, Body, body_slug
from certpipe.model.proof import End
from certpipe.model.record import State
from certpipe.store.coverage import bodies, verdicts
from certpipe.store.coverage.checkpoints import Checkpoint
from certpipe.store.coverage.listed import Listed
from certpipe.store.records import holdings

NEAR_DAYS = 14


class PartitionWalker(Walker):
    def __init__(self, job: WalkJob, saved: dict[str, str]) -> None:
        super().__init__(job.link.lanes)
        self._job, self._saved, self._kinds = job, saved, KindFinder(job)
        self.seen: dict[str, Facets] = {}  # in any of the partition's lists
        self.foreign: set[str] = set()  # of those, the rows of other partitions
        self._bodies: set[Body] = set()
        self._unchanged: set[str] = set()  # the slices that still begin as they did

    async def page(self, ledger: Ledger, query: PageQuery) -> Page:
        if self._is_saved(ledger.listing, query):
            ledger.resumed = self._job.link.source.partitioning.dated  # a body's list is too long to be read again
            return _loaded(self._saved[_key(ledger.listing, query)])
        page, key = await ledger.listing.page(query), _key(ledger.listing, query)
        if not query.index:
            self._unchanged.discard(key)
            if key in self._saved and _outline(_loaded(self._saved[key])) == _outline(page):
                self._unchanged.add(key)
        return page

    async def turn(self, ledger: Ledger, query: PageQuery, page: Page) -> None:
        job = self._job
        if self._is_saved(ledger.listing, query):
            return self._remember(page.rows)
        rows, checkpoint = await self._sorted(page.rows), None
        if job.report.resume and not any(row.home for row in rows):
            outlines = [(row.source_id, row.facets, row.owner and tuple(row.owner)) for row in rows]
            text = orjson.dumps((outlines, page.total, page.last)).decode()
            checkpoint = Checkpoint(job.partition, job.report.resume, _key(ledger.listing, query), text)
        return await self._offer(rows, checkpoint)

    async def take(self, rows: Sequence[Row]) -> None:
        await self._offer(await self._sorted(rows), None)

    async def notice(self, rows: Sequence[Row]) -> None:
        await self._send_home(await self._changed([row for row in rows if row.source_id not in self.seen]))

    async def last_control(self, ledger: Ledger, query: Query) -> None:
        job, at = self._job, self._job.partition
        by_other_days = job.link.source.partitioning.dated and not ledger.listing.wider()
        for day in await self._other_days() if by_other_days else ():
            if await self.ask(ledger, replace(query, size=1), await job.link.client.listing(at.kind, day)):
                return
        ledger.never_shown = not await job.link.confirm_alive(at.kind)
        if not by_other_days:
            ledger.readings.append(Reading(query, End.WHOLE if ledger.never_shown else End.ENOUGH, pages=[0]))

    def owns(self, row: Row) -> bool:
        at, owner = self._job.partition, row.owner
        return not owner or (owner.body is not None and Body(at.source, owner.kind, owner.body).partition == at)

    async def _other_days(self) -> list[str]:
        job = self._job
        day, today = date.fromisoformat(job.partition.key), job.link.source.day_at(job.started)
        known = await asyncio.to_thread(verdicts.fullest, job.database, job.partition)
        near = (day + timedelta(sign * n) for n in range(1, NEAR_DAYS + 1) for sign in (-1, 1))
        return list(dict.fromkeys([*known, *(str(each) for each in near if each <= today)]))

    async def _sorted(self, rows: Sequence[Row]) -> Sequence[Row]:
        """Only other partitions' rows keep an owner."""
        return await self._kinds.sort([replace(row, owner=None) if self.owns(row) else row for row in rows])

    def _is_saved(self, listing: Listing, query: PageQuery) -> bool:
        first = _key(listing, replace(query, index=0, after=""))
        return query.index > 0 and first in self._unchanged and _key(listing, query) in self._saved

    def _remember(self, rows: Sequence[Row]) -> None:
        self.seen.update((row.source_id, row.facets) for row in rows)
        self.foreign.update(row.source_id for row in rows if row.owner)

    async def _offer(self, rows: Sequence[Row], checkpoint: Checkpoint | None) -> None:
        job = self._job
        foreign = [row for row in rows if row.owner and row.source_id not in self.seen]
        self._remember(rows)
        if job.partition.key == OTHER and foreign:
            await self._hand_to_bodies(foreign)
        strays = [row for row in rows if row.home and row.owner and row.owner.kind is job.partition.kind]
        strays += await self._changed(foreign)
        await self._send_home(strays)
        # A checkpoint waits only for this partition's own rows.
        await job.intake.offer(job.partition, [row for row in rows if not row.owner], None if strays else checkpoint)

    async def _send_home(self, strays: Sequence[Row]) -> None:
        job = self._job
        for home in sorted({row.home for row in strays}):
            job.intake.writer.left_partitions.add(home)  # so that it is judged again
            await job.intake.offer(replace(job.partition, key=home), [row for row in strays if row.home == home])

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
        """Rows of other lists that differ from their records, each with its `home`, whose walk may be far off."""
        job, at, changed = self._job, self._job.partition, []

        def is_of_our_kind(row: Row) -> bool:
            return not row.owner or row.owner.kind is at.kind

        rows = list(filter(is_of_our_kind, rows))
        held = await asyncio.to_thread(holdings.of_ids, job.database, at.source, at.kind, [r.source_id for r in rows])
        for row in rows:
            holding, body = held.get(row.source_id), body_slug(row.owner.body) if row.owner and row.owner.body else ""
            if not holding and body and at.key == OTHER and not row.whole:
                job.intake.keep_row(body, row)
            elif holding and holding.state in (State.STORED, State.ROW) and holding.fingerprint != row.fingerprint:
                changed.append(replace(row, home=body or holding.partition_key))
        placed = await self._kinds.sort(changed)
        return [row for row in placed if row.home and is_of_our_kind(row)]


def _key(listing: Listing, query: PageQuery) -> str:
    return listing.name + orjson.dumps(astuple(query), default=tuple).decode()


def _loaded(text: str) -> Page:
    outlines, total, last = orjson.loads(text)
    rows = [
        Row(source_id=source_id, facets=facets, owner=owner and Owner(Kind(owner[0]), owner[1]))
        for source_id, facets, owner in outlines
    ]
    return Page(rows=rows, total=total, last=last)


def _outline(page: Page) -> tuple[list[str], int | None]:
    return [row.source_id for row in page.rows], page.total
