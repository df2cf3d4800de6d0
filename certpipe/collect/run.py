"""Collects one partition, from the first request to the verdict."""

import asyncio
from dataclasses import replace
from datetime import datetime, timedelta

from certpipe.collect.cards.intake import CardIntake
from certpipe.collect.cards.review import review
from certpipe.collect.job import WalkJob
from certpipe.collect.judge import judge, recheck_left
from certpipe.collect.link import connect
from certpipe.collect.listing.walk import walk_listing
from certpipe.collect.probing.walk import walk_numbers
from certpipe.collect.runtime import Runtime
from certpipe.language import joined, tr
from certpipe.model.clock import age
from certpipe.model.errors import CARDS_ALONE_FAIL, Cause, RegistryError
from certpipe.model.memory import rare_collections
from certpipe.model.partition import Partition
from certpipe.model.plan import Options
from certpipe.model.source import Source
from certpipe.model.verdict import Verdict, VerdictReport
from certpipe.store.coverage import ledgers, runs, verdicts

RESUME_WITHIN = timedelta(hours=24)


async def collect(
    runtime: Runtime, source: Source, partition: Partition, options: Options | None = None
) -> VerdictReport:
    """A registry's failure ends in a verdict. Only the store's, or a wrong setting, is raised."""
    options = options or Options()
    database, loop = runtime.database, asyncio.get_running_loop()
    async with connect(runtime, source) as link:
        started, timer = runtime.clock(), loop.time()
        previous = await asyncio.to_thread(verdicts.latest, database, partition)
        resume = _walk_to_resume(previous, source, started) if not options.force else ""
        report = _opening_report(runtime, partition, previous, resume or started.isoformat())
        await asyncio.to_thread(verdicts.save, database, report)
        report.warnings, report.registry_count = [], None
        async with CardIntake.opened(link, partition.kind, force=options.force, rows_only=options.rows_only) as intake:
            job = WalkJob(
                link=link,
                intake=intake,
                partition=partition,
                options=replace(options, full=options.full or options.force),
                started=started,
                report=report,
                resuming=bool(resume),
            )
            try:
                with rare_collections():
                    await (walk_numbers if source.partitioning.probed else walk_listing)(job)
                await intake.settle_absent(len(intake.unchanged) + intake.writer.committed)
            except RegistryError as error:
                job.interrupt(error)
            await review(link, intake, partition.kind, intake.writer.carded_partitions | {partition.key}, started)
        report.seconds = loop.time() - timer
        await asyncio.to_thread(_close, job)
    return report


def _walk_to_resume(previous: VerdictReport | None, source: Source, now: datetime) -> str:
    """A walk is named by its start. One that began before its day was over saw only a part of it."""
    if not previous or not previous.resume:
        return ""
    began = datetime.fromisoformat(previous.resume)
    too_early = source.partitioning.is_open(previous.partition.key, source.day_at(began))
    return "" if too_early or age(began, now) > RESUME_WITHIN else previous.resume


def _opening_report(runtime: Runtime, partition: Partition, previous: VerdictReport | None, walk: str) -> VerdictReport:
    reason = tr("a walk has started and has not ended; if it is no longer running, collect again")
    return replace(
        previous or VerdictReport(partition=partition, checked_at=runtime.clock()),
        checked_at=runtime.clock(),
        verdict=Verdict.UNVERIFIED,
        basis=Verdict.UNVERIFIED,
        reason=reason,
        basis_reason=reason,
        cause="",
        walking=True,
        failed_walks=previous.failed_walks + 1 if previous else 1,
        resume=walk,
        run_id=runtime.run_id,
    )


def _close(job: WalkJob) -> None:
    report, intake, partition, database = job.report, job.intake, job.partition, job.database
    now = job.link.runtime.clock()
    if intake.failed and not report.cause:
        error = intake.stopped or next(iter(intake.failed.values()))
        failure = tr("{count} of the cards failed ({error})", count=len(intake.failed), error=error)
        if report.basis is Verdict.OPEN and not intake.stopped:
            report.warnings.append(failure)
        else:
            advice = error.cause.advice(partition.source)
            if error.cause is Cause.UNREACHABLE and not intake.stopped:
                advice = joined([CARDS_ALONE_FAIL, tr("Collect again later.")])
            report.cause = error.cause
            report.basis = Verdict.UNVERIFIED if report.basis is Verdict.UNVERIFIED else Verdict.SHORT
            report.basis_reason = f"{failure}. {advice}"
    if report.basis is not Verdict.COMPLETE and (intake.failed or not report.cause):
        report.landmarks = ""  # the next walk has to read the whole list
    judge(database, report)
    if report.verdict in (Verdict.SHORT, Verdict.LISTED) and report.basis is Verdict.COMPLETE:
        report.landmarks = ""  # so that each card that is owed has a fresh row to be held against
    if job.counted_by_store:
        report.registry_count = report.listed_count
    tally = job.link.fetcher.tally
    report.requests, report.failures, report.bans = tally.requests, tally.failures, tally.bans
    report.fetched, report.walking, report.checked_at = intake.writer.committed, False, now
    if not report.verdict.needs_repair:
        report.failed_walks = 0
    assert job.proof
    ledgers.save(database, partition, ledgers.Outline(now, job.proof, job.asked), job.long_slices)
    verdicts.save(database, report)
    intake.writer.left_partitions.discard(partition.key)
    recheck_left(database, partition.source, partition.kind, intake.writer, now)
    # A few bad cards leave their partition short, and are no reason to pause the whole source.
    paused = bool(intake.stopped) or report.basis is Verdict.UNVERIFIED
    runs.add(
        database,
        replace(
            job.link.run_entry("collect", partition.kind, report.seconds, report.fetched),
            partition_key=partition.key,
            succeeded=not report.verdict.needs_repair,
            cause=report.cause if paused else "",
            detail=report.reason,
            listed_count=max(report.listed_count, report.registry_count or 0),
            stored_count=report.stored_count,
            buffered_count=report.buffered_count,
            quarantined_count=report.quarantined_count,
            missing_count=report.missing_count,
        ),
    )
