"""Asks directly for the ids that a partition is known to have, and that its lists did not show this time."""

import asyncio
from collections.abc import Mapping, Set

from certpipe.collect.cards.intake import mass_threshold
from certpipe.collect.job import WalkJob
from certpipe.model.document import Status
from certpipe.model.partition import OTHER, Partition
from certpipe.model.record import Holding, State, Via
from certpipe.store.coverage import listed, witnessed
from certpipe.store.engine.database import Database, chunks
from certpipe.store.records import holdings

ASKED_AGAIN = 25  # cards in one walk, of documents that an earlier list left out too
ENDED = frozenset({Status.TERMINATED, Status.SUSPENDED, Status.PARTLY_SUSPENDED, Status.INVALID, Status.ARCHIVED})


async def fetch_owed(job: WalkJob, shown: Set[str], *, list_is_whole: bool) -> None:
    """Fetches what is owed. After a whole list it also asks after the records that are not in it."""
    intake, key = job.intake, job.partition.key
    await intake.drain()
    handles = await asyncio.to_thread(listed.handles, job.database, job.partition)
    held = await asyncio.to_thread(holdings.of_partition, job.database, job.partition)
    witnesses = await asyncio.to_thread(_witnesses, job.database, job.partition)
    owed = handles.keys() - held.keys() - intake.failed.keys() - intake.absent.keys()
    await intake.ask_for({i: (key, handles[i]) for i in sorted(owed & shown)})
    gone = owed - shown
    here = {i: holding for i, holding in held.items() if holding.partition_key == key}
    due = intake.passed_over(witnesses)
    if list_is_whole:
        dropped = {i for i in here.keys() - shown if here[i].state is not State.RETIRED}
        gone |= {i for i in dropped if not here[i].unlisted}
        # These keep the partition unverified until they are listed again, or have vanished.
        gone.update(sorted(dropped & _existing(here, key))[:ASKED_AGAIN])
        due.update(sorted(_existing(_carded(witnesses), key) - shown)[:ASKED_AGAIN])
    await intake.ask_for({i: (key, handles.get(i, "")) for i in sorted(intake.passed_over(here) - gone)})
    await intake.ask_for(dict.fromkeys(sorted(due), (key, "")))
    known = len(handles) + len(witnesses)
    for chunk in chunks(sorted(gone), 25):
        await intake.ask_for({i: (key, handles.get(i, "")) for i in chunk}, Via.UNLISTED)
        await intake.drain()
        if intake.stopped or len(intake.absent) > mass_threshold(known):
            break
    if doubt := await intake.settle_absent(known):
        job.interrupt(doubt)


async def still_there(job: WalkJob, seen: Set[str]) -> set[str]:
    """The documents that the lists did not show, and that the registry's last word says are theirs to show."""
    database, at = job.database, job.partition
    held = await asyncio.to_thread(holdings.of_partition, database, at)
    held |= _carded(await asyncio.to_thread(_witnesses, database, at))
    hidden = _existing(held, at.key) - seen
    hidden -= await asyncio.to_thread(listed.elsewhere, database, at, hidden)  # on its way to another body or kind
    return hidden or (await _of_the_bodies(job, seen) if at.key == OTHER else hidden)


def expected_ids(database: Database, partition: Partition) -> set[str]:
    """What the partition's lists should show, before any card is asked for. Some are known to have left them."""
    held = holdings.of_partition(database, partition)
    given_up = {i for i, holding in held.items() if holding.unlisted and holding.status in ENDED}
    return (listed.handles(database, partition).keys() - held.keys()) | (_existing(held, partition.key) - given_up)


async def _of_the_bodies(job: WalkJob, seen: Set[str]) -> set[str]:
    """The whole register's list owes the ids of every body too. A few cards tell whether they have been withdrawn."""
    database, at, intake = job.database, job.partition, job.intake
    known = await asyncio.to_thread(listed.of_register, database, at.source, at.kind)

    async def unshown(ids: Set[str]) -> set[str]:
        held = await asyncio.to_thread(holdings.of_ids, database, at.source, at.kind, ids)
        return {i for i in ids if i not in held or _exists(held[i])}

    if not (hidden := await unshown(known.keys() - seen)):
        return hidden
    asked = {i: known[i] for i in sorted(hidden)[:ASKED_AGAIN]}
    await intake.ask_for(asked)
    intake.writer.left_partitions.update(key for key, _ in asked.values())
    await intake.settle_absent(len(known))
    return await unshown(hidden)


def _witnesses(database: Database, at: Partition) -> dict[str, Holding]:
    """What a file or a look-up has shown of the partition, and none of its lists."""
    return holdings.of_ids(database, at.source, at.kind, witnessed.unlisted_ids(database, at))


def _carded(held: Mapping[str, Holding]) -> dict[str, Holding]:
    return {i: holding for i, holding in held.items() if holding.state is State.STORED}


def _existing(held: Mapping[str, Holding], key: str) -> set[str]:
    return {i for i, holding in held.items() if holding.partition_key == key and _exists(holding)}


def _exists(holding: Holding) -> bool:
    alive = holding.state in (State.STORED, State.ROW, State.BUFFERED, State.SUSPECT)
    return alive and holding.status != Status.DELETED
