"""The control query that an empty list needs before it is believed."""

import asyncio
from datetime import date, timedelta

from certpipe.collect.job import WalkJob
from certpipe.model.errors import Cause, SourcePaused
from certpipe.model.listing import Listing, PageQuery
from certpipe.store.coverage import verdicts

NEAR_DAYS = 14


async def confirm_empty(job: WalkJob, listing: Listing) -> None:
    """Raises `SourcePaused` unless a query of the same form shows other rows."""
    has_none = type(listing).control is Listing.control and job.link.source.partitioning.dated
    borne_out = await _another_day_shows_rows(job) if has_none else await listing.control()
    if borne_out is None:
        await job.confirm_register()
    elif not borne_out:
        raise SourcePaused(Cause.SILENT, "the list is empty, and a control query shows that its filter hides documents")


async def _another_day_shows_rows(job: WalkJob) -> bool | None:
    """For a source with no control of its own. None if the register shows nothing at all."""
    at, client = job.partition, job.link.client
    day, today = date.fromisoformat(at.key), job.link.source.day_at(job.started)
    known = await asyncio.to_thread(verdicts.fullest, job.database, at)
    near = (day + timedelta(sign * n) for n in range(1, NEAR_DAYS + 1) for sign in (-1, 1))
    for other in dict.fromkeys([*known, *(str(each) for each in near if each <= today)]):
        if (await (await client.listing(at.kind, other)).page(PageQuery(size=1))).rows:
            return True
    return False if await client.shows_anything(at.kind) else None
