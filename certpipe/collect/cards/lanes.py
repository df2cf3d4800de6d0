"""Fetches the cards that are wanted, several at once, and tells a missing card from an outage."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from certpipe.collect.cards.writer import Writer
from certpipe.collect.link import Link
from certpipe.language import tr
from certpipe.model.document import Kind
from certpipe.model.errors import Cause, RegistryError, RequestFailed, SourcePaused
from certpipe.model.record import UNCARDED, Depth, Raw, Via
from certpipe.store.facts import archive
from certpipe.store.records import versions

FAILURES_IN_A_ROW = 25  # then a card that is known to exist decides whether the rest are worth asking for


class Wanted(NamedTuple):
    """A card to fetch."""

    row: Raw  # all that is known without it
    row_is_news: bool = False  # the row has changed under a stored record, and counts even if the card never comes


class Lanes:
    def __init__(self, link: Link, kind: Kind, writer: Writer, progressed: Callable[[], None]) -> None:
        self._link, self._kind, self._writer, self._progressed = link, kind, writer, progressed
        self.queue: asyncio.Queue[Wanted] = asyncio.Queue(200)
        self.stopped: RegistryError | None = None  # why cards are no longer asked for
        self.absent: dict[str, Raw] = {}  # said not to exist, which is not yet believed
        self._failures_in_a_row = 0
        self._last_good_handle = ""

    async def work(self) -> None:
        while True:
            wanted = await self.queue.get()
            await self._writer.room.acquire()
            await self._fetch(wanted)
            self.queue.task_done()
            self._progressed()

    async def _fetch(self, wanted: Wanted) -> None:
        row, client = wanted.row, self._link.client
        handle, card, failure = row.handle or row.source_id, None, None
        asked_at = self._link.runtime.clock()
        try:
            if self.stopped:
                raise self.stopped.with_traceback(None)
            # "Not found" is asked twice, since one proxy or one server behind a balancer can say it wrongly.
            card = await client.card(self._kind, handle) or await client.card(self._kind, handle)
        except RegistryError as error:
            failure = error.with_traceback(None)
        if card is not None:
            self._failures_in_a_row, self._last_good_handle = 0, handle
            self._writer.add(replace(row, depth=Depth.CARD, card=card, fetched_at=asked_at))
            return
        if not failure:
            self.absent[row.source_id] = replace(row, depth=Depth.CARD, fetched_at=asked_at)
        if row.via is Via.LIST:  # whatever card comes later is held against it
            self._writer.add_lone_row(row if wanted.row_is_news else replace(row, doubt=UNCARDED))
        self._writer.give_up(row.source_id, failure)
        await self._count_failure(
            failure or RequestFailed(Cause.URL_CHANGED, tr("one card after another is not found"))
        )

    async def _count_failure(self, error: RegistryError) -> None:
        self._failures_in_a_row += 1
        if self.stopped:
            return
        if isinstance(error, SourcePaused):
            self.stopped = error
        elif self._failures_in_a_row == FAILURES_IN_A_ROW:
            if await self.cards_work(excluding=self.absent):
                self._failures_in_a_row = 0
            else:
                self.stopped = error

    async def cards_work(self, excluding: Mapping[str, Raw]) -> bool:
        """The control. A card that it brings may itself be news."""
        client, runtime, at = self._link.client, self._link.runtime, (self._link.source.name, self._kind)
        with suppress(RegistryError):
            if self._last_good_handle:
                return bool(await client.card(self._kind, self._last_good_handle))
            known = await asyncio.to_thread(versions.last_shown, runtime.database, *at, len(excluding) + 2)
            ids = [each for each in known if each not in excluding][:2]
            for before in (await asyncio.to_thread(archive.latest, runtime.database, *at, ids)).values():
                row = asked_directly(before.source_id, before, runtime.clock())
                if card := await client.card(self._kind, row.handle or row.source_id):
                    if card != before.card:
                        await self._writer.room.acquire()
                        self._writer.add(replace(row, depth=Depth.CARD, card=card))
                    return True
        return False


def asked_directly(source_id: str, before: Raw | None, at: datetime, via: Via = Via.LOOK_UP) -> Raw:
    """What is known of a card that no list has just shown. `before` is the registry's last reply about it."""
    return Raw(
        source_id=source_id,
        partition_key=before.partition_key if before else "",
        fetched_at=at,
        fingerprint=0,
        handle=before.handle if before else "",
        row=before.row if before else b"",
        card=b"",
        depth=Depth.ROW,
        via=Via.UNLISTED if before and before.via is Via.UNLISTED else via,
    )
