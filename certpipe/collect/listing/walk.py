"""Reads a partition's lists, and gives the best verdict that they allow together."""

import asyncio
from collections.abc import Sequence
from datetime import timedelta

import orjson

from certpipe.collect import silence
from certpipe.collect.job import WalkJob
from certpipe.collect.listing.landmarks import Landmarks, catch_up
from certpipe.collect.listing.owed import expected_ids, fetch_owed
from certpipe.collect.listing.proof import ListResult, read_open_day, read_until_sure
from certpipe.collect.listing.survey import Runaway, Survey
from certpipe.model.clock import age
from certpipe.model.errors import UsageError
from certpipe.model.partition import OTHER
from certpipe.model.text import counted
from certpipe.model.verdict import Verdict
from certpipe.store.coverage import bodies, checkpoints, listed
from certpipe.store.records import holdings

RECONCILE_EVERY = timedelta(days=7)


async def walk_listing(job: WalkJob) -> None:
    partition, report = job.partition, job.report
    listing = await job.link.client.listing(partition.kind, await _scope(job))
    saved = await asyncio.to_thread(checkpoints.load, job.database, partition, report.resume) if job.resuming else {}
    surveys = [Survey(job, each, saved) for each in (listing, *listing.annexes)]
    caught_up = await _routine_pass(job, surveys)
    if not caught_up:
        report.landmarks = ""
    outcomes = {survey: caught_up.get(survey) or await _read(job, survey) for survey in surveys}
    whole = not caught_up and all(outcome.basis is Verdict.COMPLETE for outcome in outcomes.values())
    if whole and (wider := await _wider_surveys(job, surveys)):
        surveys += wider
        outcomes = {survey: await _read(job, survey) for survey in wider}
        whole = all(outcome.basis is Verdict.COMPLETE for outcome in outcomes.values())
    else:
        report.landmarks = _landmarks(outcomes)
    doubts = {} if caught_up else await _take_shown_outside_pages(surveys)
    if doubts and whole:
        outcomes, whole = outcomes | doubts, False
    _conclude(job, surveys, outcomes)
    report.resume, job.counted_by_store = "", bool(caught_up)
    if whole:
        report.reconciled_at = job.started
    await fetch_owed(job, surveys, list_is_whole=whole)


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


async def _routine_pass(job: WalkJob, surveys: Sequence[Survey]) -> dict[Survey, ListResult]:
    """Empty unless every list has only grown: which of them a stored id belongs to is not known."""
    report, marks = job.report, orjson.loads(job.report.landmarks or "{}")
    if job.options.full or not marks or not report.reconciled_at:
        return {}
    if age(report.reconciled_at, job.started) > RECONCILE_EVERY or marks.keys() - {s.listing.name for s in surveys}:
        return {}
    known = await asyncio.to_thread(listed.handles, job.database, job.partition)
    held = await asyncio.to_thread(holdings.of_partition, job.database, job.partition)
    outcomes = {}
    for survey in surveys:
        if before := marks.get(survey.listing.name):
            if not (now := await catch_up(survey, Landmarks.loads(before))):
                return {}
            reason = "the list has grown only at its head since it was last read whole"
            outcomes[survey] = ListResult(Verdict.COMPLETE, reason, landmarks=now)
    shown_outside_pages = {
        row.source_id for survey in surveys for row in survey.listing.shown_outside_pages() if not row.owner
    }
    owed = (known.keys() - held.keys()) | (shown_outside_pages - known.keys())
    return {} if owed.difference(*(survey.seen for survey in surveys)) else outcomes


async def _read(job: WalkJob, survey: Survey) -> ListResult:
    source = job.link.source
    if not survey.listing.is_needed():
        return ListResult(Verdict.COMPLETE, "", 0)
    try:
        if source.partitioning.is_open(job.partition.key, source.day_at(job.started)):
            return await read_open_day(job, survey)
        return await read_until_sure(job, survey)
    except Runaway:
        reason = "the list could not be cut into slices that read whole; its filters or its paging have changed"
        return ListResult(Verdict.UNVERIFIED, reason)


async def _wider_surveys(job: WalkJob, surveys: Sequence[Survey]) -> list[Survey]:
    """Where a filter has left out documents that are known, the source may have a way to do without it."""
    wider = [listing for survey in surveys if (listing := survey.listing.wider())]
    if not wider or not (expected := await asyncio.to_thread(expected_ids, job.database, job.partition)):
        return []
    shown = {source_id for survey in surveys for source_id in survey.seen}
    return [Survey(job, listing, {}) for listing in wider] if silence.needs_proof(shown, expected) else []


async def _take_shown_outside_pages(surveys: Sequence[Survey]) -> dict[Survey, ListResult]:
    """A row that was shown a moment before its list, and is in no reading of it, is collected and casts doubt."""
    doubts = {}
    for survey in surveys:
        if rows := [
            row for row in survey.listing.shown_outside_pages() if all(row.source_id not in s.seen for s in surveys)
        ]:
            await survey.take(rows)
            reason = f"the list leaves out {counted(len(rows), 'row')} that the registry had just shown"
            doubts[survey] = ListResult(Verdict.UNVERIFIED, reason)
    return doubts


def _landmarks(outcomes: dict[Survey, ListResult]) -> str:
    """Lists that each fit on a page are read whole every time, and so are all where one has no landmarks."""
    marks = {survey: outcome.landmarks for survey, outcome in outcomes.items() if outcome.landmarks}
    if any(survey.seen and survey not in marks for survey in outcomes):
        return ""
    if all(each.total <= survey.page_size for survey, each in marks.items()):
        return ""
    return orjson.dumps({survey.listing.name: each.dumps() for survey, each in marks.items()}).decode()


def _conclude(job: WalkJob, surveys: Sequence[Survey], outcomes: dict[Survey, ListResult]) -> None:
    for survey in surveys:
        for warning in survey.listing.warnings:
            job.warn(warning)
        if survey.ignored_axes:
            job.warn(f"the registry ignores these filters: {', '.join(sorted(survey.ignored_axes))}")
    doubts = [ListResult(Verdict.UNVERIFIED, doubt) for survey in surveys if (doubt := survey.listing.doubt())]
    every = [*doubts, *outcomes.values()]
    worst = next((outcome for outcome in every if outcome.basis is not Verdict.COMPLETE), every[0])
    totals = {survey: outcome.total for survey, outcome in outcomes.items() if not survey.listing.overlaps}
    count = None
    if not doubts and None not in totals.values():
        besides = {i for survey in outcomes if survey.listing.overlaps for i in survey.seen.keys() - survey.foreign}
        count = sum(filter(None, totals.values())) + len(besides.difference(*(survey.seen for survey in totals)))
    job.conclude(worst.basis, worst.reason, count)
