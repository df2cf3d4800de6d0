"""One pass over a body: retry its holes, count on from its cursor, and now and then look far ahead."""

import asyncio
from dataclasses import replace
from datetime import timedelta

from certpipe.collect import witnesses
from certpipe.collect.cards.intake import QUARANTINE_REST
from certpipe.collect.evidence.serials import Count, assess_count, outline_count
from certpipe.collect.job import WalkJob
from certpipe.collect.live import store_denials
from certpipe.collect.probing import ladder
from certpipe.collect.probing.guesses import Effort, Guesses
from certpipe.collect.probing.ledger import Ledger
from certpipe.collect.probing.matrix import Matrix
from certpipe.collect.probing.search import Search
from certpipe.collect.probing.starting import imported_places, reveal_bodies
from certpipe.model.clock import age
from certpipe.model.errors import Cause, RegistryError, RequestFailed, UsageError
from certpipe.model.probing import Place, ProbedSource, Spelling
from certpipe.model.record import State
from certpipe.store.control import country_switches
from certpipe.store.coverage import serials, series, witnessed
from certpipe.store.records import claims, holdings

LOOK_EVERY = timedelta(days=1)
LOOK_EVERY_PASSES = 4
COMB = 100  # serials after the last document, each of which is asked for once a week
COMB_EVERY = timedelta(days=7)
NEAR = 3  # serials after a document for which other spellings are tried
LONGEST_GAP = 10_000  # each serial of a gap costs a request, so a longer one is left to the operator
DEEP_HOLES_BUDGET = 1000  # requests in one run, for holes that are far from any document
SAVE_EVERY = 250  # searches


async def walk_numbers(job: WalkJob) -> None:
    walk = await asyncio.to_thread(_Walk, job)
    job.report.resume = ""
    try:
        await walk.run()
    except RegistryError:
        await walk.save()
        raise


class _Walk:
    def __init__(self, job: WalkJob) -> None:
        source, database = type(job.link.source), job.database
        assert issubclass(source, ProbedSource)
        if job.partition not in series.load(database, source.name):
            reveal_bodies(database, source, job.started)
        settings = series.load(database, source.name).get(job.partition)
        if settings is None:
            raise UsageError(f"{job.partition} has no start number. Give one: certpipe bodies add {source.name} NUMBER")
        numbering, (progress,) = source.numbering, series.progress_of(database, settings)
        counter = numbering.counter(settings.spelling)
        answers = serials.load(database, settings, counter)
        off = country_switches.disabled(database, source.name)[settings.body]
        matrix = Matrix(settings.body, serials.countries(database, source.name), numbering.countries, off)
        self._job, self._series, self._progress = job, settings, progress
        self._ledger = Ledger(job, settings, progress, counter, answers)
        spellings = (answer.spelling for answer in answers if answer.serial >= settings.start)
        self._guesses = Guesses(numbering, settings, matrix, spellings)
        self._search = Search(job, numbering, self._ledger, self._guesses)
        self._witnessed: dict[int, Place] = {
            place.serial: place
            for number in witnessed.of_body(database, source, settings.kind, settings.body)
            if (place := numbering.typed(number)) and place.serial and numbering.counter(place.spelling) == counter
        }
        imported = (
            imported_places(database, source, settings.kind, settings.body).get(settings.body, {}).get(counter, {})
        )
        self._imported = {serial for serial in imported if serial < settings.start}  # known, so they cost no search
        self._witnessed |= {serial: place for serial, place in imported.items() if serial >= settings.start}
        for hint in (answer for answer in answers if answer.spelling and not answer.number):
            given = Place(body=settings.body, kind=settings.kind, serial=hint.serial, spelling=Spelling(hint.spelling))
            self._witnessed.setdefault(hint.serial, replace(given, country=hint.country))
        self._typed = numbering.typed
        self._combed_to = 0
        self._saved_at = 0
        self._swept: set[int] = set()
        self._explored: set[int] = set()

    async def run(self) -> None:
        job, progress = self._job, self._progress
        if job.options.sweep and not progress.scope:
            progress.scope = None
        if self._ledger.holes and not self._ledger.found:
            await self._advance()  # a sweep needs a known document as its control
        try:
            await self._sweep()
        except RequestFailed as error:
            if error.cause is not Cause.SILENT:
                await self._advance()  # a hole whose search always fails must not keep new documents out
            raise
        await self._advance()
        await self._respell()
        await self._ask_for_witnessed()
        await self._look_further()
        await self._fill()
        if job.options.sweep:
            await self._sweep()
        await self._search.confirm()
        await self.save()
        self._conclude()
        await self._fetch_owed()
        await asyncio.to_thread(self._deny_holes)

    async def save(self) -> None:
        self._progress.spelling, self._saved_at = self._guesses.spelling, self._search.requests
        await self._ledger.save()
        self._job.asked = list(outline_count(*self._ledger.answered()))

    async def _fetch_owed(self) -> None:
        """Asks directly for each id that a search has ever shown and the store lacks, or cannot read."""
        job, key = self._job, self._job.partition.key
        known = self._ledger.shown_before
        held = await asyncio.to_thread(holdings.of_partition, job.database, job.partition)
        settled = {
            source_id
            for source_id, holding in held.items()
            if holding.state is not State.UNREADABLE or job.started - holding.fetched_at < QUARANTINE_REST
        }
        # It may be the row that was wrong, and a card alone cannot show that.
        suspect = sorted(i for i in job.intake.passed_over(held) if held[i].state is State.SUSPECT)
        name, kind = job.partition.source, job.partition.kind
        for source_id, number in await asyncio.to_thread(claims.numbers, job.database, name, kind, suspect):
            await self._search.show_again(source_id, number)
        owed = known.keys() - self._ledger.shown - (set() if job.options.force else settled)
        owed |= job.intake.passed_over(held) & known.keys()
        unlisted = await asyncio.to_thread(witnessed.unlisted_ids, job.database, job.partition)
        shown = await asyncio.to_thread(holdings.of_ids, job.database, name, kind, unlisted)
        owed |= job.intake.passed_over(shown)
        await job.intake.ask_for({source_id: (key, known.get(source_id, "")) for source_id in sorted(owed)})

    def _deny_holes(self) -> None:
        """Numbers that a file or the shared register shows, and that were not found in their own spellings."""
        job, missed = self._job, {serial for serial, hole in self._ledger.holes.items() if hole.witnessed}
        if places := {place for serial, place in self._witnessed.items() if serial in missed}:
            denied = [each for each in witnesses.unsought(job) if self._typed(each.number) in places]
            store_denials(job.link.runtime, type(job.link.source), denied)

    async def _find(self, serial: int, effort: Effort) -> bool:
        place, start = self._witnessed.get(serial), self._series.start
        country = place.country if place else self._series.start_country if serial == start else ""
        effort = max(effort, Effort.VARIED) if place else effort
        found = await self._search.find(serial, effort, country, witnessed=place is not None)
        await self._save_if_due()
        return found

    async def _save_if_due(self) -> None:
        if self._search.requests - self._saved_at >= SAVE_EVERY:
            await self._search.confirm()
            await self.save()

    async def _advance(self) -> None:
        """The look-ahead slides on after each document, new or known."""
        ledger = self._ledger
        serial = ledger.frontier + 1
        while serial <= ledger.frontier + self._series.look_ahead:
            effort = Effort.NEAR if serial <= ledger.frontier + NEAR else Effort.USUAL
            if serial in ledger.found or (not ledger.was_missed(serial) and await self._find(serial, effort)):
                ledger.frontier, self._progress.far_step = serial, 0
            serial += 1

    async def _respell(self) -> None:
        """A serial that was just passed over may only be spelt in another way, and then so may the next ones."""
        ledger, search = self._ledger, self._search
        found = False
        while True:
            known, last = len(ledger.found), ledger.frontier + (NEAR if found else 0)
            for serial in sorted(search.tried):
                if serial <= last and serial not in self._swept and ledger.is_near(serial, NEAR):
                    await search.respell(serial)
                    await self._save_if_due()
            if len(ledger.found) == known:
                return
            found = True
            await self._advance()

    async def _sweep(self) -> None:
        ledger, search, everything = self._ledger, self._search, self._job.options.sweep
        if everything:
            await self.save()  # this run's misses become holes
        due = {
            serial: hole
            for serial, hole in ledger.holes.items()
            if everything
            or ledger.is_due(hole, self._job.started)
            or (serial in self._witnessed and not hole.witnessed)
        }
        if due and not self._swept and not await search.tails_work():
            await search.expect_alive()  # before hundreds of requests to a site that may be silent
        near = {serial for serial in due if ledger.is_near(serial, self._series.look_ahead)}
        for serial in sorted(near):
            await self._sweep_from(serial)
        budget = search.requests + DEEP_HOLES_BUDGET
        for serial in sorted(due.keys() - near, key=lambda serial: (due[serial].asked_at, serial)):
            if everything or search.requests < budget:
                await self._sweep_from(serial)

    async def _sweep_from(self, first: int) -> None:
        """A hole that has filled makes its neighbours worth a look, due or not."""
        pending = [first]
        while pending:
            serial = pending.pop()
            hole = self._ledger.holes.get(serial)
            if hole and serial not in self._swept:
                self._swept.add(serial)
                if await self._find(serial, Effort.UTMOST if hole.sweeps or self._job.options.sweep else Effort.SWEEP):
                    pending += [serial - 1, serial + 1]

    async def _ask_for_witnessed(self) -> None:
        ledger = self._ledger
        for serial in sorted(self._witnessed.keys() - ledger.found.keys() - ledger.holes.keys()):
            if not ledger.was_missed(serial):
                await self._find(serial, Effort.VARIED)

    async def _look_further(self) -> None:
        """Looks for what the look-ahead cannot see: a next number that is odd, or a count that has jumped."""
        ledger, progress, now = self._ledger, self._progress, self._job.started
        asked = self._job.options.sweep or self._job.options.full
        first = progress.looked_at is None
        due = asked or progress.looked_at is None or now - progress.looked_at >= LOOK_EVERY
        due = due or progress.passes + 1 >= LOOK_EVERY_PASSES
        combed_at = self._job.report.reconciled_at
        comb = asked or first or not combed_at or age(combed_at, now) >= COMB_EVERY
        while True:
            before = ledger.frontier
            await self._cross_gaps(explore=due)
            if await self._insist_on_next(due, first=first and not asked and bool(ledger.found)):
                await self._advance()
                continue
            if comb and ledger.found:
                await self._comb()
                await self._cross_gaps(explore=True)
            if due and ledger.found:
                await self._look_far(whole=asked or first)
                await self._cross_gaps(explore=True)
            if ledger.frontier == before:
                break
        progress.looked_at, progress.passes = (now, 0) if due else (progress.looked_at, progress.passes + 1)

    async def _insist_on_next(self, due: bool, *, first: bool) -> bool:
        """The newest document is no hole until another follows it, so no sweep would find it."""
        search, following = self._search, self._ledger.frontier + 1
        if search.scoped:
            found = await self._find(following, Effort.SWEEP)
            if found:
                search.forget_scope()
            return found
        if not due or (self._guesses.spelling.names_country and await search.tails_work()):
            return False
        for serial in range(following, following + (NEAR if self._job.options.sweep else 1)):
            if await self._find(serial, Effort.VARIED if first else Effort.UTMOST):
                return True
        return False

    async def _comb(self) -> None:
        """A short run of documents after a gap falls between any two samples, so every serial is asked for."""
        ledger = self._ledger
        serial, last = ledger.frontier + 1, ledger.frontier + COMB
        while serial <= last:
            if serial in ledger.found or (not ledger.was_missed(serial) and await self._find(serial, Effort.USUAL)):
                last = serial + COMB
            serial += 1
        self._combed_to = last

    async def _look_far(self, *, whole: bool) -> None:
        ledger, search, progress = self._ledger, self._search, self._progress
        first, known = ledger.frontier + self._series.look_ahead + 1, len(ledger.found)
        if await search.tails_work():
            blocks, budget = list(ladder.blocks(first)), search.requests + self._series.look_ahead - 1
            for step in range(0 if whole else progress.far_step, len(blocks)):
                await search.glance(*blocks[step])
                progress.far_step = (step + 1) % len(blocks)
                if len(ledger.found) > known or (not whole and search.requests >= budget):
                    return
        else:
            for serial in ladder.rungs(first, self._job.link.runtime.chance):
                if serial not in ledger.found and await self._find(serial, Effort.BRIEF):
                    return

    async def _cross_gaps(self, *, explore: bool) -> None:
        """Moves on to documents beyond the look-ahead. One that stands alone may be a mistake, and moves nothing."""
        ledger, reach = self._ledger, self._series.look_ahead
        await self._advance()
        for serial in sorted(serial for serial in ledger.found if serial > ledger.frontier):
            if not ledger.frontier < serial <= ledger.frontier + LONGEST_GAP:
                continue
            if (explore or serial in self._swept) and serial not in self._explored:
                self._explored.add(serial)
                for other in (serial + sign * step for step in range(1, NEAR + 1) for sign in (1, -1)):
                    if other > 0 and not ledger.is_near(serial, reach):
                        await self._find(other, Effort.USUAL)
            if ledger.is_near(serial, reach):
                ledger.frontier = serial
                await self._advance()

    async def _fill(self) -> None:
        """Asks for what is unanswered below the frontier: a crossed gap, a failed card, or history on request."""
        ledger = self._ledger
        for serial in sorted(set(ledger.unanswered()) - self._imported, reverse=True):
            await self._find(serial, Effort.NEAR if ledger.is_near(serial, self._series.look_ahead) else Effort.BRIEF)

    def _conclude(self) -> None:
        ledger, job, series = self._ledger, self._job, self._series
        count = Count(
            start=self._guesses.spelling.number(series.start, series.start_country),
            floor=series.floor,
            frontier=ledger.frontier,
            looked_to=max(self._combed_to, ledger.frontier + series.look_ahead),
            look_ahead=series.look_ahead,
            found={serial: answer.number for serial, answer in ledger.found.items()},
            imported=sum(serial >= series.floor for serial in self._imported),
        )
        job.conclude(proof := assess_count(count))
        if self._combed_to and proof.whole:
            job.report.reconciled_at = job.started
