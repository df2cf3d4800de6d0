"""Asks the registry for one serial in the cheapest way that works, and checks that its silence means something."""

import asyncio
import re
from collections.abc import Sequence

from certpipe.collect.job import WalkJob
from certpipe.collect.probing.guesses import Effort, Guesses
from certpipe.collect.probing.ledger import Ledger
from certpipe.language import tr
from certpipe.model.errors import Cause, RequestFailed, SourcePaused
from certpipe.model.probing import Hit, Numbering, SearchClient, Spelling
from certpipe.store.coverage import serials

MOST_PAGES = 10  # for one tail
CONTROLS = 3  # known numbers to try, since any one of them may have been withdrawn


class Search:
    def __init__(self, job: WalkJob, numbering: Numbering, ledger: Ledger, guesses: Guesses) -> None:
        assert isinstance(job.link.client, SearchClient)
        self._job, self._client, self._kind = job, job.link.client, job.partition.kind
        self._numbering, self._ledger, self._guesses = numbering, ledger, guesses
        self._counter = numbering.counter(ledger.series.spelling)
        self.requests = 0
        self.scoped = False  # searches for a tail are narrowed to the body
        self.tried: dict[int, set[str]] = {}  # the whole numbers that have missed in this run, by serial
        self._sought = 0
        self._tail: Spelling | None = None
        self._tail_tried = False
        self._page_size = 0  # at least; the site does not say whether a page is the last
        self._page_size_measured = False

    async def find(self, serial: int, effort: Effort, country: str = "", *, witnessed: bool = False) -> bool:
        ledger, guesses = self._ledger, self._guesses
        if serial in ledger.found:
            return True
        self._sought = serial
        # A whole number that is sure to be right is the narrower query.
        vague = guesses.spelling.names_country or guesses.unsteady or effort >= Effort.VARIED
        if not (vague and await self.tails_work() and await self._by_tail(serial, thorough=effort >= Effort.SWEEP)):
            await self._by_numbers(serial, guesses.numbers(serial, effort, country))
        if serial not in ledger.found:
            ledger.miss(serial, swept=effort >= Effort.SWEEP, witnessed=witnessed)
        return serial in ledger.found

    async def respell(self, serial: int) -> None:
        """Asks for one of `tried` in the spellings that it has not had."""
        if serial in self._ledger.found:
            return
        self._sought, tried = serial, self.tried[serial]
        await self._by_numbers(serial, [number for number in self._guesses.respellings(serial) if number not in tried])

    async def show_again(self, source_id: str, number: str) -> None:
        """Gets a known document a fresh row, and with it a fresh card."""
        self.requests += 1
        hits = await self._client.search(self._kind, number)
        await self._job.intake.offer(self._job.partition, [hit.row for hit in hits if hit.row.source_id == source_id])

    async def glance(self, serial: int, open_digits: int) -> None:
        """Takes what the first page shows of a block of serials. Only for a site on which tails work."""
        spelling, country = self._guesses.spelling, ""
        if spelling.names_country:
            block = self._numbering.tails(spelling)[-1].beginning(serial, open_digits)
            hits = await self._ask(block, scope=self._scope)
            if self.scoped or not hits:
                return
            country = next(iter(self._guesses.matrix.likely()), "")  # other bodies may have filled the page
        await self._ask(spelling.beginning(serial, open_digits, country))

    async def tails_work(self) -> bool:
        """Decided anew in each run, on a document that is known to exist."""
        if not self._tail_tried and (known := self._known()):
            self._tail_tried = True
            scope = self._ledger.progress.scope
            for tail in self._numbering.tails(self._guesses.spelling):
                text = tail.number(known[0])
                self.scoped = bool(scope) and await self._shows(text, scope or "")
                if self.scoped or await self._shows(text):
                    self._tail = tail
                    break
        return self._tail is not None

    def forget_scope(self) -> None:
        self.scoped, self._ledger.progress.scope = False, None

    async def confirm(self) -> None:
        """The control query. It has the form of the queries that missed, or it would not vouch for them."""
        if not self._ledger.doubted:
            return
        if self._tail:
            for serial in self._known():
                if await self._shows(self._tail.number(serial), self._scope):
                    return
            raise SourcePaused(Cause.SILENT, tr("the search has stopped finding documents that are known to exist"))
        await self.expect_alive()

    async def expect_alive(self) -> None:
        for serial in self._known():
            if await self._ask(self._ledger.found[serial].number):
                return
        job, source = self._job, self._job.link.source
        for kind in sorted(source.kinds, key=lambda kind: kind is not self._kind):
            numbers = await asyncio.to_thread(serials.latest_numbers, job.database, source.name, kind, CONTROLS)
            for number in numbers:
                if await self._client.search(kind, number):
                    self._ledger.believe()
                    return
            if numbers:  # another register vouches for this one only if this one has never shown anything
                raise SourcePaused(
                    Cause.SILENT, tr("the search finds nothing, not even documents that are known to exist")
                )
        try:
            await job.link.confirm_alive(self._kind)
        except SourcePaused as error:
            if error.cause is not Cause.SILENT:
                raise
            raise SourcePaused(
                Cause.SILENT, tr("the search finds nothing, not even the start number; check it")
            ) from None
        self._ledger.believe()

    @property
    def _scope(self) -> str:
        return (self.scoped and self._ledger.progress.scope) or ""

    def _known(self) -> list[int]:
        """The highest serials whose numbers are regular."""
        found = self._ledger.found
        return sorted((serial for serial in found if found[serial].spelling), reverse=True)[:CONTROLS]

    async def _by_numbers(self, serial: int, numbers: Sequence[str]) -> None:
        for number in numbers:
            await self._ask(number)
            if serial in self._ledger.found:
                return
        self.tried.setdefault(serial, set()).update(numbers)

    async def _by_tail(self, serial: int, *, thorough: bool) -> bool:
        """False if a full page may have hidden the document."""
        assert self._tail
        text = self._tail.number(serial)
        # A body can be entered anew under another value of the filter, so a thorough search does without it.
        if (thorough or not self.scoped) and await self._read_pages(text, serial):
            return True
        if self.scoped:
            await self._ask(text, scope=self._scope)
        return self.scoped

    async def _read_pages(self, text: str, serial: int) -> bool:
        seen: set[str] = set()
        for page in range(1, MOST_PAGES + 1):
            ids = {hit.row.source_id for hit in await self._ask(text, page=page)}
            if serial in self._ledger.found:
                return True
            if page > 1 and ids <= seen:
                return page > 2  # only if pages have been seen to turn
            if ids & seen:
                return False  # the order is not stable, so a row can fall between two pages
            if not await self._may_be_full(len(ids)):
                return True
            if self._ledger.progress.scope is None and await self._learn_scope():
                return False
            seen |= ids
        return False

    async def _may_be_full(self, rows: int) -> bool:
        if rows and rows >= self._page_size and not self._page_size_measured:
            self._page_size_measured = True
            await self._ask(self._numbering.tails(self._guesses.spelling)[-1].rstrip("#"), vouches=False)
        return rows > 0 and rows >= self._page_size

    async def _learn_scope(self) -> bool:
        """Tries each value of the filter on a known number. It costs a request for each, once in a body's life."""
        progress, number = self._ledger.progress, self._ledger.found[self._known()[0]].number
        self.requests += 1
        scopes = await self._client.scopes(self._kind)
        progress.scope = ""
        for index, scope in enumerate(scopes):
            if await self._shows(number, scope):
                # A filter that is ignored shows the number under any value.
                if index or not await self._shows(number, scopes[-1]):
                    progress.scope, self.scoped = scope, True
                break
        return self.scoped

    async def _shows(self, text: str, scope: str = "") -> bool:
        hits = await self._ask(text, scope=scope, vouches=False)
        shown = any(text.upper() in hit.number.upper() for hit in hits)
        if shown:
            self._ledger.believe()
        return shown

    async def _ask(self, text: str, *, page: int = 1, scope: str = "", vouches: bool = True) -> Sequence[Hit]:
        if stopped := self._job.intake.stopped:
            raise stopped
        self.requests += 1
        hits = await self._client.search(self._kind, text, page=page, scope=scope)
        self._page_size = max(self._page_size, len(hits))
        for hit in hits:
            await self._take(hit)
        if hits and vouches:
            if self._answers_another(text, hits):
                raise RequestFailed(Cause.FORMAT_CHANGED, tr("search {text}: only other numbers came back", text=text))
            if not all(hit.number for hit in hits):
                raise RequestFailed(
                    Cause.FORMAT_CHANGED, tr("search {text}: a row has no number to place it by", text=text)
                )
            self._ledger.believe()
        return hits

    def _answers_another(self, text: str, hits: Sequence[Hit]) -> bool:
        """Only the last digits are compared, since the site may be lenient about letters and zeros."""
        digits = "".join(re.findall(r"\d+", text)[-1:])
        if any(digits in hit.number for hit in hits):
            return False
        shown = {place.serial for hit in hits if (place := self._numbering.place(hit.number))}
        return bool(shown) and int(digits) not in shown

    async def _take(self, hit: Hit) -> None:
        """A search can show other numbers than the one asked for. Those of this body are as good as any."""
        ledger, place, source_id = self._ledger, self._numbering.place(hit.number), hit.row.source_id
        if not place or place.body != ledger.series.body or source_id in ledger.shown:
            return
        if place.serial < ledger.series.floor and place.serial != self._sought:
            return
        if place.spelling and (place.kind, self._numbering.counter(place.spelling)) != (self._kind, self._counter):
            return
        known = ledger.found.get(place.serial)
        if not known:
            self._guesses.learn(place)
        elif known.number == hit.number and known.asked_at < self._job.started and source_id in ledger.shown_before:
            # A control, whose row may have changed. A new id would mean that the number has been registered twice.
            await self._job.intake.offer(self._job.partition, [hit.row])
            return
        await ledger.hit(hit, place)
