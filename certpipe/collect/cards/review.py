"""The end of a run that fetched cards: asks once more for thin ones, and accepts the suspect ones that have lasted."""

import asyncio
from collections.abc import Iterable
from datetime import datetime

from certpipe.collect.cards.intake import CardIntake
from certpipe.collect.link import Link
from certpipe.ingest import acceptance
from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.model.record import State
from certpipe.store.records import holdings, missing_fields


async def review(link: Link, intake: CardIntake, kind: Kind, keys: Iterable[str], since: datetime) -> None:
    """`keys` are the partitions that the run has added cards to, and `since` is its start."""
    database, source = link.runtime.database, link.source
    await intake.drain()
    for key in sorted(keys):
        partition = Partition(source.name, kind, key)
        ids = await asyncio.to_thread(missing_fields.thin, database, partition, source.full_cards, since)
        await intake.ask_once_more([each for each in ids if each in intake.unchanged and intake.wants_cards])
    if not intake.writer.suspect:
        return
    lasting = await asyncio.to_thread(acceptance.repeated, database, source, kind, set(intake.writer.suspect), since)
    if lasting.height and await _cards_are_sound(link, intake, kind):
        await asyncio.to_thread(acceptance.accept, database, source, kind, lasting)
        intake.writer.left_partitions |= set(lasting["partition_key"])


async def _cards_are_sound(link: Link, intake: CardIntake, kind: Kind) -> bool:
    """The control: a card that was full comes back full. With none to ask for, these cards are all that there is."""
    database, name, asked_at = link.runtime.database, link.source.name, link.runtime.clock()
    controls = await asyncio.to_thread(missing_fields.controls, database, name, kind, 2)
    for source_id in controls:
        await intake.ask_once_more([source_id])
        holding = (await asyncio.to_thread(holdings.of_ids, database, name, kind, [source_id]))[source_id]
        if holding.fetched_at >= asked_at:
            return holding.state is State.STORED
    return not controls
