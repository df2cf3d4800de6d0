"""Reads a partition's lists, and holds them against the store."""

import asyncio
from datetime import timedelta

import orjson

from certpipe.collect import witnesses
from certpipe.collect.evidence.assess import assess
from certpipe.collect.evidence.growth import landmarks
from certpipe.collect.evidence.ledger import Landmarks, Ledger
from certpipe.collect.evidence.outline import long_slices, outline
from certpipe.collect.evidence.replies import Replies
from certpipe.collect.job import WalkJob
from certpipe.collect.listing import owed
from certpipe.collect.listing.partition import PartitionWalker
from certpipe.language import tr
from certpipe.model.clock import age
from certpipe.model.errors import Cause, SourcePaused, UsageError
from certpipe.model.listing import Listing, Slice
from certpipe.model.partition import OTHER
from certpipe.model.proof import Ground, Proof
from certpipe.store.coverage import bodies, checkpoints, ledgers, listed
from certpipe.store.records import holdings, versions

RECONCILE_EVERY = timedelta(days=7)


async def walk_listing(job: WalkJob) -> None:
    partition, database = job.partition, job.database
    listing = await job.link.client.listing(partition.kind, await _scope(job))
    saved = await asyncio.to_thread(checkpoints.load, database, partition, job.report.resume) if job.resuming else {}
    dated = job.link.source.partitioning.dated
    long = await asyncio.to_thread(ledgers.long_slices, database, partition) if dated else set()
    walk = _Walk(job, listing, PartitionWalker(job, saved), long)
    try:
        await walk.run()
    finally:
        job.asked = [asked for ledger in walk.opened for asked in outline(ledger)]


async def _scope(job: WalkJob) -> str:
    partition = job.partition
    if job.link.source.partitioning.dated:
        return partition.key
    if partition.key == OTHER:
        return ""
    for body in await asyncio.to_thread(bodies.load, job.database, partition.source):
        if body.partition == partition:
            return body.code
    raise UsageError(f"{partition} is no known body. `certpipe bodies list` shows them.")


class _Walk:
    def __init__(self, job: WalkJob, listing: Listing, walker: PartitionWalker, long: set[Slice]) -> None:
        self._job, self._listing, self._walker, source = job, listing, walker, job.link.source
        self._is_open = source.partitioning.is_open(job.partition.key, source.day_at(job.started))
        main = Ledger(listing, once=self._is_open, long_slices=long)
        annexes = [Ledger(each, once=self._is_open or each.overlaps) for each in listing.annexes]
        # An overlapping list comes first, so that the list which it checks owes its rows.
        self.opened = sorted([main, *annexes], key=lambda ledger: not ledger.listing.overlaps)
        self._proofs: dict[Ledger, Proof] = {}

    async def run(self) -> None:
        job, report, walker = self._job, self._job.report, self._walker
        if not (routine := await self._has_only_grown()):
            report.landmarks = ""
            for ledger in self.opened:
                ledger.before = None
                await self._prove(ledger)
            await self._do_without_filters()
        await walker.take(
            [row for row in self._listing.sample if row.source_id not in walker.seen and self._known(row.source_id)]
        )
        await walker.notice(self._listing.sample)
        proving = [ledger for ledger in self._proofs if not ledger.listing.overlaps]
        if any(self._proofs[ledger].ground is Ground.SILENT for ledger in proving):
            raise SourcePaused(Cause.SILENT, str(Proof(Ground.SILENT)))
        whole = not routine and all(self._proofs[ledger].whole for ledger in proving)
        self._note(proving, routine=routine, whole=whole)

        elsewhere = walker.foreign
        if countries := self._listing.countries:
            # What was collected under a wider choice is no longer asked for, so it has not dropped out.
            elsewhere = await asyncio.to_thread(versions.issued_elsewhere, job.database, job.partition, countries)
        await owed.fetch_owed(
            job, (walker.seen.keys() - walker.foreign) | (elsewhere - walker.foreign), list_is_whole=whole
        )
        if report.cause:
            return
        numbers = await asyncio.to_thread(witnesses.unsought, job) if whole and not self._is_open else []
        unsought = await witnesses.search_for(job, numbers)
        hidden = await owed.still_there(job, walker.seen.keys() | elsewhere) if whole else set()
        main, at = proving[0], job.partition
        for ledger in proving:
            ledger.doubt = ledger.listing.doubt() or unsought
        if self._listing.all_in_force and await asyncio.to_thread(
            listed.holds, job.database, at.source, at.kind, owed.ENDED
        ):
            main.doubt = Proof(Ground.HIDES_ENDED)
        steps = (assess(ledger, hidden if ledger is main else set()) for ledger in proving)
        proofs = [step for step in steps if isinstance(step, Proof)]
        assert len(proofs) == len(proving)
        job.conclude(next((proof for proof in proofs if not proof.whole), proofs[0]))
        if any(ledger.doubt for ledger in proving):
            report.registry_count = None

    def _known(self, source_id: str) -> bool:
        return any(source_id in ledger.rows for ledger in self.opened)

    async def _prove(self, ledger: Ledger) -> Proof:
        shown = {row.source_id: row.facets for row in self._listing.sample} | self._walker.seen
        ledger.rows |= {
            i: facets for i, facets in shown.items() if i not in ledger.rows and ledger.listing.admits(facets)
        }
        self._proofs[ledger] = await self._walker.prove(ledger)
        return self._proofs[ledger]

    async def _has_only_grown(self) -> bool:
        """False unless every list has: which of them a stored id belongs to is not known."""
        job, report = self._job, self._job.report
        marks, by_name = orjson.loads(report.landmarks or "{}"), {each.listing.name: each for each in self.opened}
        if job.options.full or not marks or not report.reconciled_at or marks.keys() - by_name.keys():
            return False
        if age(report.reconciled_at, job.started) > RECONCILE_EVERY:
            return False
        known = await asyncio.to_thread(listed.handles, job.database, job.partition)
        held = await asyncio.to_thread(holdings.of_partition, job.database, job.partition)
        for name, ledger in by_name.items():
            ledger.before = Landmarks(**orjson.loads(marks[name])) if name in marks else None
            proof = await self._prove(ledger)
            if proof.ground is not Ground.GROWN if ledger.before else not (proof.whole or ledger.listing.overlaps):
                return False
        await job.intake.drain()
        if await asyncio.to_thread(witnesses.unsought, job):
            return False
        just_shown = {row.source_id for row in self._listing.sample if self._walker.owns(row)}
        return self._walker.seen.keys() >= (known.keys() - held.keys()) | (just_shown - known.keys())

    async def _do_without_filters(self) -> None:
        """Where a filter fails, or has left out documents that are known, the source may do without it."""
        job = self._job
        spare = {each: other for each in self.opened if (other := each.listing.unfiltered())}
        expected = await asyncio.to_thread(owed.expected_ids, job.database, job.partition) if spare else set()
        lacks_some = not self._walker.seen.keys() >= expected
        for ledger, listing in spare.items():
            if lacks_some or not self._proofs[ledger].whole:
                if self._proofs[ledger].ground in (Ground.FILTER_FAILS, Ground.SILENT):
                    job.warn(
                        tr(
                            "the filter of {name} proved nothing, so the whole register was read",
                            name=ledger.listing.name,
                        )
                    )
                self.opened.append(Ledger(listing))
                await self._prove(self.opened[-1])
                del self._proofs[ledger]

    def _note(self, proving: list[Ledger], *, routine: bool, whole: bool) -> None:
        job, report, foreign = self._job, self._job.report, self._walker.foreign
        report.resume, job.counted_by_store = "", routine
        counts = []
        for ledger in self.opened:
            replies = Replies(ledger)
            for warning in ledger.listing.warnings:
                job.warn(warning)
            if replies.ignored_axes:
                job.warn(
                    tr("the registry ignores these filters: {filters}", filters=", ".join(sorted(replies.ignored_axes)))
                )
            if ledger in proving and replies.count is not None:
                others = len(foreign.intersection(ledger.rows))
                # A row of another partition that is listed twice is not ours either.
                counts.append((len(ledger.rows) if others and self._proofs[ledger].whole else replies.count) - others)
        if len(counts) == len(proving):
            besides = (self._walker.seen.keys() - foreign).difference(*(ledger.rows for ledger in proving))
            report.registry_count = sum(counts) + len(besides)
        if whole:
            report.reconciled_at = job.started
            job.long_slices = long_slices(proving[0])
        if (whole or routine) and not job.link.source.partitioning.dated:
            report.landmarks = self._landmarks()

    def _landmarks(self) -> str:
        """Lists that each fit on a page are read whole every time, and so are all where one has no landmarks."""
        marks = {each.listing: landmarks(each, proof) for each, proof in self._proofs.items() if each.rows}
        if not all(marks.values()) or all(m.total <= each.plans[0].page_size for each, m in marks.items() if m):
            return ""
        return orjson.dumps({each.name: orjson.dumps(m._asdict()).decode() for each, m in marks.items() if m}).decode()
