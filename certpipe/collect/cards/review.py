"""The end of a run that fetched cards: doubts the thin ones, and accepts the doubted ones that have lasted."""

import asyncio
from collections.abc import Iterable
from datetime import datetime

from certpipe.collect.cards.intake import CardIntake
from certpipe.collect.link import Link
from certpipe.ingest import acceptance, thin
from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.model.record import State
from certpipe.store.records import holdings, missing_fields


async def review(link: Link, intake: CardIntake, kind: Kind, keys: Iterable[str], since: datetime) -> None:
    """`keys` are the partitions that the run has added cards to, and `since` is its start."""
    database, source, clock = link.runtime.database, link.source, link.runtime.clock
    await intake.drain()
    doubted = set(intake.writer.suspect)
    for key in sorted(keys):
        partition = Partition(source.name, kind, key)
        if found := await asyncio.to_thread(thin.demote, database, source, partition, since, clock()):
            doubted |= found
            intake.writer.left_partitions.add(key)
    if not doubted:
        return
    lasting = await asyncio.to_thread(acceptance.repeated, database, source, kind, doubted, since, clock())
    if lasting and await _cards_are_sound(link, intake, kind):
        await asyncio.to_thread(acceptance.accept, database, source, kind, lasting, clock())
        intake.writer.left_partitions |= {item.raw.partition_key for item in lasting}


async def _cards_are_sound(link: Link, intake: CardIntake, kind: Kind) -> bool:
    """The control: a card that was full comes back full. With none to ask for, these cards are all that there is."""
    database, name, asked_at = link.runtime.database, link.source.name, link.runtime.clock()
    controls = await asyncio.to_thread(missing_fields.controls, database, name, kind, 2)
    for source_id in controls:
        await intake.ask_for({source_id: ("", "")})
        await intake.drain()
        intake.absent.pop(source_id, None)
        intake.writer.failed.pop(source_id, None)
        holding = (await asyncio.to_thread(holdings.of_ids, database, name, kind, [source_id]))[source_id]
        if holding.fetched_at >= asked_at:
            return holding.state is State.STORED
    return not controls
