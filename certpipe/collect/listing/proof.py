"""Reads one list until there is evidence that nothing was missed, or no other way to read it."""

from dataclasses import dataclass

from certpipe.collect import silence
from certpipe.collect.job import WalkJob
from certpipe.collect.listing import agreement
from certpipe.collect.listing.control import confirm_empty
from certpipe.collect.listing.landmarks import Landmarks, catch_up, with_tail
from certpipe.collect.listing.reading import Reader, Reading
from certpipe.collect.listing.survey import Survey
from certpipe.model.listing import PageQuery
from certpipe.model.verdict import Verdict

_COUNTED = "the registry's count equals the ids listed"
_MAY_BE_CUT = "the list comes in one order only, so it is not known whether it and its count are cut short together"


@dataclass(frozen=True, slots=True)
class ListResult:
    basis: Verdict
    reason: str
    total: int | None = None  # of this partition's own rows
    landmarks: Landmarks | None = None


async def read_open_day(job: WalkJob, survey: Survey) -> ListResult:
    """Rows are still arriving, so a second reading could prove nothing."""
    reading = await Reader(survey, survey.listing.plans[0], ()).read()
    await _control_if_empty(job, survey)
    return ListResult(Verdict.OPEN, "the day is not over", _own_count(survey, reading.total))


async def read_until_sure(job: WalkJob, survey: Survey) -> ListResult:
    by_day = job.link.source.partitioning.dated
    readings: list[Reading] = []
    totals: set[int | None] = set()
    total: int | None = None
    for plan in survey.listing.plans:
        reading = await Reader(survey, plan, readings).read()
        readings.append(reading)
        await _control_if_empty(job, survey)  # after each, or an outage's end could vouch for its start
        _look_for_cap(survey, readings)
        first, landmarks = readings[0], None
        total = reading.total
        if reading is first and await _count_may_be_capped(job, survey, reading):
            survey.counts_are_constant = True
        if first.total and first.head and not by_day and not survey.counts_are_constant:
            landmarks = Landmarks(first.total, first.head)
        if landmarks and (reading.root.axis or reading.problems):
            # A long list gains rows while it is read. If those are all that changed, they need no second reading.
            caught_up = await catch_up(survey, landmarks)
            if caught_up and caught_up.total == len(survey.seen):
                return await _complete(survey, _COUNTED, caught_up.total, caught_up)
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
            return await _complete(survey, _COUNTED, total, landmarks)
        found = len(survey.seen) + reading.duplicates
        if (total is None or total <= found) and await _readings_prove(survey, readings, counted=total == found):
            return await _complete(survey, "two readings agree", total if total == found else None, None)
        survey.careful = len(readings) > 1
    if total is not None and total > len(survey.seen):
        reason = f"the registry counts {total} rows, and {len(readings)} readings found {len(survey.seen)}"
        return ListResult(Verdict.UNVERIFIED, reason, _own_count(survey, total))
    return ListResult(Verdict.UNVERIFIED, agreement.disagreement(readings, survey.seen))


async def _control_if_empty(job: WalkJob, survey: Survey) -> None:
    if silence.needs_proof(survey.seen):
        await confirm_empty(job, survey.listing)


def _look_for_cap(survey: Survey, readings: list[Reading]) -> None:
    """A cap within one page shows only once another reading has found what it hid. Any slice of its length is cut."""
    if survey.silent_cap is None and (cap := agreement.silent_cap(readings, survey.seen)):
        survey.silent_cap = cap
        for reading in readings:
            reading.doubt_slices_of(cap)


async def _count_may_be_capped(job: WalkJob, survey: Survey, reading: Reading) -> bool:
    """A register that cuts a list can cut its count too. One request for the list's other end tells."""
    total = reading.total or 0
    if reading.root.axis or total != len(reading.ids) or total < 2:
        return False
    query = PageQuery(size=len(reading.head), descending=not survey.listing.plans[0].descending, by_id=True)
    page = await survey.read(query)
    await survey.take(page.rows)
    ids = [row.source_id for row in page.rows]
    if ids and (ids == reading.head[: len(ids)] or not survey.listing.heeds_order):
        if (cut := await survey.is_cut()) is not None:
            return cut
        job.warn(_MAY_BE_CUT)
        return agreement.is_round([reading], total)
    return page.total == total and not reading.ids.issuperset(ids)


def _count_proves(survey: Survey, readings: list[Reading], total: int, steady: bool) -> bool:
    last, found = readings[-1], len(survey.seen)
    if not last.problems and len(last.ids) == found and found + last.duplicates == total:
        return True
    if len(readings) < 2 or not steady or survey.resumed:
        return False
    # Flawed readings can still add up. And if each pages differently and has the same surplus, the rows are doubles.
    doubled = all((reading.rows, len(reading.ids)) == (total, found) for reading in readings[-2:])
    return found == total or (doubled and agreement.are_two(readings[-2], readings[-1], survey.listing.heeds_order))


async def _readings_prove(survey: Survey, readings: list[Reading], *, counted: bool) -> bool:
    """Readings that showed the same rows in the same order need the count, or the source's own test for a cap."""
    suspect = agreement.is_round(readings, len(survey.seen))
    if agreement.two_agree(readings, survey.seen, survey.listing.heeds_order) and not suspect:
        return True
    if not any(agreement.agreeing(readings, survey.seen)):
        return False
    if counted:
        return True
    cut = await survey.is_cut()
    return len(survey.seen) == 1 if cut is None else not cut  # one row has no order to show


async def _complete(survey: Survey, reason: str, total: int | None, landmarks: Landmarks | None) -> ListResult:
    if landmarks and not landmarks.tail and landmarks.total > survey.page_size:
        landmarks = await with_tail(survey, landmarks)
    if total and survey.foreign:
        total = min(total, len(survey.seen))  # a row of another partition that is listed twice is not ours either
    return ListResult(Verdict.COMPLETE, reason, _own_count(survey, total), landmarks)


def _own_count(survey: Survey, total: int | None) -> int | None:
    return None if total is None else max(0, total - len(survey.foreign))
