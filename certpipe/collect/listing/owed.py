"""Asks directly for the ids that a partition is known to have, and that its list did not show this time."""

import asyncio
from collections.abc import Sequence, Set

from certpipe.collect import silence
from certpipe.collect.cards.intake import mass_threshold
from certpipe.collect.job import WalkJob
from certpipe.collect.listing import hidden
from certpipe.collect.listing.survey import Survey
from certpipe.model.partition import OTHER, Partition
from certpipe.model.record import Holding, State, Via
from certpipe.model.verdict import Verdict
from certpipe.store.coverage import listed, witnessed
from certpipe.store.engine.database import Database, chunks
from certpipe.store.records import holdings, versions

ASKED_AGAIN = 25  # cards in one walk, of documents that an earlier list left out too


async def fetch_owed(job: WalkJob, surveys: Sequence[Survey], *, list_is_whole: bool) -> None:
    """Fetches what is owed. After a whole list it also asks after stored records that have dropped out of it."""
    intake, key = job.intake, job.partition.key
    await intake.drain()
    foreign = {source_id for survey in surveys for source_id in survey.foreign}  # changed owner, so not hidden
    shown = {source_id for survey in surveys for source_id in survey.seen} - foreign
    if countries := surveys[0].listing.countries:
        # What was collected under a wider choice is no longer asked for, so it has not dropped out.
        shown |= await asyncio.to_thread(versions.issued_elsewhere, job.database, job.partition, countries)
    handles = await asyncio.to_thread(listed.handles, job.database, job.partition)
    held = await asyncio.to_thread(holdings.of_partition, job.database, job.partition)
    owed = handles.keys() - held.keys() - intake.failed.keys() - intake.absent.keys()
    await intake.ask_for({i: (key, handles[i]) for i in sorted(owed & shown)})
    gone = owed - shown
    here = {i: holding for i, holding in held.items() if holding.partition_key == key}
    suspected = list_is_whole and bool(handles) and silence.needs_proof(shown, handles.keys())
    if suspected:
        dropped = {i for i in here.keys() - shown if here[i].state is not State.RETIRED}
        gone |= {i for i in dropped if not here[i].unlisted}
        # These keep the partition unverified until they are listed again, or have ended or vanished.
        gone.update(sorted(i for i in dropped - foreign if _in_force(here[i], key))[:ASKED_AGAIN])
    await intake.ask_for({i: (key, handles.get(i, "")) for i in sorted(intake.passed_over(here) - gone)})
    unlisted = await asyncio.to_thread(witnessed.unlisted_ids, job.database, job.partition)
    witnesses = await asyncio.to_thread(
        holdings.of_ids, job.database, job.partition.source, job.partition.kind, unlisted
    )
    await intake.ask_for(dict.fromkeys(sorted(intake.passed_over(witnesses)), (key, "")))
    known = len(handles) + len(witnesses)
    for chunk in chunks(sorted(gone), 25):
        await intake.ask_for({i: (key, handles.get(i, "")) for i in chunk}, Via.UNLISTED)
        await intake.drain()
        if intake.stopped or len(intake.absent) > mass_threshold(known):
            break
    if doubt := await intake.settle_absent(known):
        job.interrupt(doubt)
    elif job.report.basis is Verdict.COMPLETE and (reason := await _doubt(job, surveys, shown | foreign, suspected)):
        job.unverified(reason)
    elif list_is_whole and key == OTHER and await asyncio.to_thread(_shows_none_known, job, shown | foreign):
        job.unverified("the list of the whole register shows none of the documents that it is known to have")


def _shows_none_known(job: WalkJob, shown: Set[str]) -> bool:
    source, kind = job.partition.source, job.partition.kind
    if not shown.isdisjoint(known := listed.sample(job.database, source, kind)):
        return False
    held = holdings.of_ids(job.database, source, kind, known)
    return sum(i not in held or hidden.exists(held[i], held[i].partition_key) for i in known) > 1


def expected_ids(database: Database, partition: Partition) -> set[str]:
    """What any list of the partition is bound to show, as far as the store knows."""
    held = holdings.of_partition(database, partition)
    return {i for i in listed.handles(database, partition) if i not in held or _in_force(held[i], partition.key)}


def _in_force(holding: Holding, key: str) -> bool:
    return hidden.exists(holding, key) and holding.status not in hidden.ENDED


async def _doubt(job: WalkJob, surveys: Sequence[Survey], shown: Set[str], suspected: bool) -> str:
    database, partition = job.database, job.partition
    if suspected and (reason := await asyncio.to_thread(hidden.doubt_of, database, partition, shown)):
        return reason
    if surveys[0].listing.all_in_force and await asyncio.to_thread(
        listed.has_dropped, database, partition.source, partition.kind, hidden.ENDED
    ):
        return hidden.ONLY_IN_FORCE
    return ""
