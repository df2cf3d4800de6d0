"""Asks directly for the ids that a partition is known to have, and that its list did not show this time."""

import asyncio
from collections.abc import Sequence, Set

from certpipe.collect.cards.intake import mass_threshold
from certpipe.collect.job import WalkJob
from certpipe.collect.listing.survey import Survey
from certpipe.model.document import Status
from certpipe.model.record import State, Via
from certpipe.store import holdings, listed, records
from certpipe.store.database import chunks


async def fetch_owed(job: WalkJob, surveys: Sequence[Survey], *, list_is_whole: bool) -> None:
    """Fetches what is owed. After a whole list it also asks after stored records that have dropped out of it."""
    intake, key = job.intake, job.partition.key
    await intake.drain()
    foreign = {source_id for survey in surveys for source_id in survey.foreign}
    shown = {source_id for survey in surveys for source_id in survey.seen} - foreign
    if countries := surveys[0].listing.countries:
        # What was collected under a wider choice is no longer asked for, so it has not dropped out.
        shown |= await asyncio.to_thread(records.issued_elsewhere, job.database, job.partition, countries)
    handles = await asyncio.to_thread(listed.handles, job.database, job.partition)
    held = await asyncio.to_thread(holdings.of_partition, job.database, job.partition)
    owed = handles.keys() - held.keys() - intake.failed.keys() - intake.absent.keys()
    await intake.ask_for({i: (key, handles[i]) for i in sorted(owed & shown)})
    gone = owed - shown
    if list_is_whole:
        gone |= {i for i in held.keys() - shown if held[i].partition_key == key and not held[i].unlisted}
    gone -= {i for i in gone & held.keys() if held[i].state is State.RECLASSIFIED}
    due = intake.passed_over({i: holding for i, holding in held.items() if holding.partition_key == key}) - gone
    await intake.ask_for({i: (key, handles.get(i, "")) for i in sorted(due)})
    known = len(handles)
    for chunk in chunks(sorted(gone), 25):
        await intake.ask_for({i: (key, handles.get(i, "")) for i in chunk}, Via.UNLISTED)
        await intake.drain()
        if intake.stopped or len(intake.absent) > mass_threshold(known):
            break
    if doubt := await intake.settle_absent(known):
        job.interrupt(doubt)
    elif list_is_whole and held.keys() - shown:
        await _doubt_a_list_that_hides(job, shown | foreign, known)  # a row that changed owner is not hidden


async def _doubt_a_list_that_hides(job: WalkJob, shown: Set[str], known: int) -> None:
    held = await asyncio.to_thread(holdings.of_partition, job.database, job.partition)
    hidden = sum(
        source_id not in shown
        and holding.state in (State.STORED, State.ROW)
        and (holding.status, holding.partition_key) == (Status.ACTIVE, job.partition.key)
        for source_id, holding in held.items()
    )
    if hidden > mass_threshold(known):
        job.unverified(f"the list leaves out {hidden} documents whose cards are in force, so it may leave out others")
