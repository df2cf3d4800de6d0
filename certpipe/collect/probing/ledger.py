"""What is known of a body's serials, and the writing of it: documents first, then finds and holes, then the cursor."""

import asyncio
from dataclasses import replace
from datetime import datetime, timedelta

from certpipe.collect.job import WalkJob
from certpipe.model.probing import Hit, Place
from certpipe.store.coverage import listed, serials, series
from certpipe.store.coverage.serials import Answer
from certpipe.store.coverage.series import Progress, Series

# The wait before each sweep of a hole. The first is made by the next run, and the last repeats for good.
SWEEP_WAITS = [timedelta(days=days) for days in (0, 1, 2, 4, 7, 14, 30, 60, 120, 240, 365)]
OFFER_AT = 25  # rows; each offer costs a query to the store


class Ledger:
    def __init__(self, job: WalkJob, settings: Series, progress: Progress, counter: str, answers: list[Answer]) -> None:
        self._job, self._counter, self._clock = job, counter, job.link.runtime.clock
        self.series, self.progress = settings, progress
        self.found = {answer.serial: answer for answer in answers if answer.number}
        self.holes = {answer.serial: answer for answer in answers if not answer.number}
        self.frontier = progress.cursor  # where the cursor will be once all below it is written
        self.shown_before = listed.handles(job.database, job.partition)  # by earlier runs
        self.shown: set[str] = set()
        self.doubted: dict[int, Answer] = {}  # misses since the registry last showed anything
        self._asked: set[int] = set()
        self._missed: dict[int, Answer] = {}
        self._unwritten: dict[str, Answer] = {}  # by the document's id
        self._unoffered: list[Hit] = []

    def is_near(self, serial: int, within: int) -> bool:
        """Whether another serial so close has a document."""
        return any(serial - step in self.found or serial + step in self.found for step in range(1, within + 1))

    def was_missed(self, serial: int) -> bool:
        """In this run."""
        return serial in self._asked

    def answered(self) -> tuple[set[int], set[int]]:
        """The serials that this run has found, and those that it has missed."""
        hits = {serial for serial, answer in self.found.items() if answer.asked_at >= self._job.started}
        return hits, self._asked - hits

    def is_due(self, hole: Answer, now: datetime) -> bool:
        return now >= hole.asked_at + SWEEP_WAITS[min(hole.sweeps, len(SWEEP_WAITS) - 1)]

    def unanswered(self) -> list[int]:
        span = range(self.series.floor, self.frontier + 1)
        return [s for s in span if s not in self.found and s not in self.holes and not self.was_missed(s)]

    async def hit(self, hit: Hit, place: Place) -> None:
        serial = place.serial
        self.found[serial] = self._unwritten[hit.row.source_id] = Answer(
            serial=serial, asked_at=self._clock(), number=hit.number, country=place.country, spelling=place.spelling
        )
        for misses in (self.holes, self._missed, self.doubted):
            misses.pop(serial, None)
        self.shown.add(hit.row.source_id)
        self._unoffered.append(hit)
        if len(self._unoffered) >= OFFER_AT:
            await self._offer()

    def miss(self, serial: int, *, swept: bool, witnessed: bool) -> None:
        now = self._clock()
        hole = self._missed.get(serial) or self.holes.get(serial) or Answer(serial=serial, asked_at=now)
        # A sweep ahead of its time, on request, does not put off the later ones.
        counts = swept and serial in self.holes and self.is_due(hole, now)
        hole = replace(hole, asked_at=now, sweeps=hole.sweeps + 1) if counts else hole
        self.doubted[serial] = replace(hole, witnessed=hole.witnessed or witnessed)
        self._asked.add(serial)

    def believe(self) -> None:
        """The registry has shown something, so it was not silent."""
        self._missed |= self.doubted
        self.doubted = {}

    async def save(self) -> None:
        await self._offer()
        intake = self._job.intake
        # The search has just shown these documents, so they exist, whatever the site says of their cards.
        await intake.settle_absent(len(self.found), shown=True)
        # A serial whose card failed stays unanswered, so that a later run has its search row again.
        owed = {answer.serial for source_id, answer in self._unwritten.items() if source_id in intake.failed}
        finds = [answer for answer in self._unwritten.values() if answer.serial not in owed]
        holes = {s: hole for s, hole in self._missed.items() if s <= self.frontier or s in self.holes or hole.witnessed}
        await asyncio.to_thread(serials.add, self._job.database, self.series, self._counter, [*finds, *holes.values()])
        self._unwritten = {key: answer for key, answer in self._unwritten.items() if answer.serial in owed}
        self._missed = {serial: hole for serial, hole in self._missed.items() if serial not in holes}
        self.holes |= holes
        for serial in range(self.progress.cursor + 1, self.frontier + 1):
            if serial in self.found and serial not in owed:
                self.progress.cursor = serial
            elif serial not in self.holes:
                break
        self._job.report.hole_count = sum(serial <= self.frontier for serial in self.holes)
        await asyncio.to_thread(series.save_progress, self._job.database, self.series, self.progress, self._clock())

    async def _offer(self) -> None:
        hits, self._unoffered = self._unoffered, []
        await self._job.intake.offer(self._job.partition, [hit.row for hit in hits])
