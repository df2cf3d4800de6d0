"""Reads a partition's list until there is evidence that nothing was missed, or no other way to read it."""

import asyncio
from datetime import timedelta
from typing import NamedTuple

import orjson

from certpipe.collect.job import WalkJob
from certpipe.collect.listing.agreement import disagreement, two_agree
from certpipe.collect.listing.landmarks import Landmarks, catch_up, with_tail
from certpipe.collect.listing.owed import fetch_owed
from certpipe.collect.listing.reading import Reader, Reading
from certpipe.collect.listing.survey import Runaway, Survey
from certpipe.model.errors import UsageError
from certpipe.model.listing import PageQuery
from certpipe.model.partition import OTHER
from certpipe.model.verdict import Verdict
from certpipe.store import bodies, checkpoints, holdings, listed

RECONCILE_EVERY = timedelta(days=7)


class _Outcome(NamedTuple):
    basis: Verdict
    reason: str
    total: int | None
    whole: bool


async def walk_listing(job: WalkJob) -> None:
    partition, report = job.partition, job.report
    listing = await job.link.client.listing(partition.kind, await _scope(job))
    saved = await asyncio.to_thread(checkpoints.load, job.database, partition, report.resume) if job.resuming else {}
    surveys = [Survey(job, each, saved) for each in (listing, *listing.annexes)]
    landmarks = orjson.loads(report.landmarks or "{}")
    outcomes = []
    for survey in surveys:
        survey.landmarks = landmarks.get(survey.listing.name, "")
        outcomes.append(await _walk_one(job, survey))
        report.warnings += [warning for warning in survey.listing.warnings if warning not in report.warnings]
        if survey.ignored_axes:
            report.warnings.append(f"the registry ignores these filters: {', '.join(sorted(survey.ignored_axes))}")
    worst = next((outcome for outcome in outcomes if outcome.basis is not Verdict.COMPLETE), outcomes[0])
    counts = [outcome.total for outcome in outcomes if outcome.total is not None]
    job.conclude(worst.basis, worst.reason, sum(counts) if len(counts) == len(outcomes) else None)
    landmarks = {survey.listing.name: survey.landmarks for survey in surveys if survey.landmarks}
    report.resume, report.landmarks = "", orjson.dumps(landmarks).decode() if landmarks else ""
    if whole := all(outcome.whole for outcome in outcomes):
        report.reconciled_at = job.started
    await fetch_owed(job, surveys, list_is_whole=whole)


async def _walk_one(job: WalkJob, survey: Survey) -> _Outcome:
    source, report = job.link.source, job.report
    whole = False
    try:
        if source.partitioning.is_open(job.partition.key, source.day_at(job.started)):
            await _read_open_day(job, survey)
        elif not await _routine_pass(job, survey):
            report.landmarks = survey.landmarks = ""
            whole = await _read_until_sure(job, survey)
    except Runaway:
        job.unverified("the list could not be cut into slices that read whole; its filters or its paging have changed")
    if doubt := survey.listing.doubt():
        return _Outcome(Verdict.UNVERIFIED, doubt, None, whole=False)
    return _Outcome(report.basis, report.basis_reason, report.registry_count, whole)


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


async def _read_open_day(job: WalkJob, survey: Survey) -> None:
    """Rows are still arriving, so a second reading could prove nothing."""
    reading = await Reader(survey, survey.listing.plans[0], ()).read()
    if not survey.seen:
        await job.link.confirm_alive(job.partition.kind)
    job.conclude(Verdict.OPEN, "the day is not over", _own_count(survey, reading.total))


async def _routine_pass(job: WalkJob, survey: Survey) -> bool:
    report, previous = job.report, job.previous
    if job.options.full or not (previous and survey.landmarks and report.reconciled_at):
        return False
    if job.started - report.reconciled_at > RECONCILE_EVERY:
        return False
    known = await asyncio.to_thread(listed.handles, job.database, job.partition)
    held = await asyncio.to_thread(holdings.of_partition, job.database, job.partition)
    landmarks = await catch_up(survey, Landmarks.loads(survey.landmarks))
    if landmarks is None or known.keys() - held.keys() - survey.seen.keys():
        return False
    survey.landmarks = landmarks.dumps()
    job.counted_by_store = True
    job.conclude(Verdict.COMPLETE, "the list has grown only at its head since it was last read whole", None)
    return True


async def _read_until_sure(job: WalkJob, survey: Survey) -> bool:
    by_day = job.link.source.partitioning.dated
    readings: list[Reading] = []
    totals: set[int | None] = set()
    total: int | None = None
    for plan in survey.listing.plans:
        reading = await Reader(survey, plan, readings).read()
        readings.append(reading)
        if not reading.ids:
            await job.link.confirm_alive(job.partition.kind)  # after each, or an outage's end could vouch for its start
        first, landmarks = readings[0], None
        total = reading.total
        if first.total and first.head and not by_day:
            landmarks = Landmarks(first.total, first.head)
        if landmarks and (reading.root.axis or reading.problems):
            # A long list gains rows while it is read. If those are all that changed, they need no second reading.
            caught_up = await catch_up(survey, landmarks)
            if caught_up and caught_up.total == len(survey.seen):
                await _complete(job, survey, "the registry's count equals the ids listed", caught_up.total, caught_up)
                return True
        if first.total is not None and reading.root.axis:
            total = (await survey.read(PageQuery(size=1))).total
        totals |= {first.total, total}
        if survey.counts_are_constant:
            total = None
        landmarks = landmarks if landmarks and landmarks.total == total else None
        if (
            total
            and _count_proves(survey, readings, total, steady=len(totals) == 1)
            and not (by_day and survey.resumed)
        ):
            await _complete(job, survey, "the registry's count equals the ids listed", total, landmarks)
            return True
        if two_agree(readings, survey.seen) and (total is None or total <= len(survey.seen) + reading.twins):
            believable = total == len(survey.seen) + reading.twins
            await _complete(job, survey, "two readings agree", total if believable else None, None)
            return True
        survey.careful = len(readings) > 1
    if total is not None and total > len(survey.seen):
        reason = f"the registry counts {total} rows, and {len(readings)} readings found {len(survey.seen)}"
        job.conclude(Verdict.UNVERIFIED, reason, _own_count(survey, total))
    else:
        job.unverified(disagreement(readings, survey.seen))
    return False


def _count_proves(survey: Survey, readings: list[Reading], total: int, steady: bool) -> bool:
    last, found = readings[-1], len(survey.seen)
    if not last.problems and len(last.ids) == found and found + last.twins == total:
        return True
    if len(readings) < 2 or not steady or survey.resumed:
        return False
    # Flawed readings can still add up. And if each pages differently and has the same surplus, the rows are doubles.
    return found == total or all((reading.rows, len(reading.ids)) == (total, found) for reading in readings[-2:])


async def _complete(job: WalkJob, survey: Survey, reason: str, total: int | None, landmarks: Landmarks | None) -> None:
    # A list that fits on a page is read whole each time.
    if landmarks and landmarks.total > (survey.served_size or survey.listing.plans[0].page_size):
        survey.landmarks = (landmarks if landmarks.tail else await with_tail(survey, landmarks)).dumps()
    if total and survey.foreign:
        total = min(total, len(survey.seen))  # a row of another partition that is listed twice is not ours either
    job.conclude(Verdict.COMPLETE, reason, _own_count(survey, total))


def _own_count(survey: Survey, total: int | None) -> int | None:
    return None if total is None else max(0, total - len(survey.foreign))
