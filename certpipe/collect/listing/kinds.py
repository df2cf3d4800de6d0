"""Finds the kind of a row that does not show it, in a list that several kinds share."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from certpipe.collect.concurrency import task_group
from certpipe.collect.job import WalkJob
from certpipe.model.document import Kind
from certpipe.model.errors import RequestFailed
from certpipe.model.listing import Owner, Row
from certpipe.model.partition import OTHER
from certpipe.model.record import Holding, State
from certpipe.store.records import holdings


class KindFinder:
    """The store is asked before the registry, so a card is not fetched again on each walk."""

    def __init__(self, job: WalkJob) -> None:
        self._job = job
        self._kinds: dict[str, Kind | None] = {}  # None: the card failed, and the row waits for another walk
        self._cards: dict[str, bytes] = {}

    async def sort(self, rows: Sequence[Row]) -> Sequence[Row]:
        job = self._job
        # The kind of another partition's row is needed only to hand it to its body, or to collect it for its owner.
        wanted = (row for row in rows if not row.owner or row.home or self._hands_over)
        doubtful = {row.source_id: row for row in wanted if row.kind_in_card}
        for kind in job.link.source.kinds:
            if ids := doubtful.keys() - self._kinds.keys():
                held = await asyncio.to_thread(holdings.of_ids, job.database, job.partition.source, kind, ids)
                self._kinds |= {i: kind for i, holding in held.items() if self._tells_kind(holding, doubtful[i])}
        async with task_group() as group:
            for source_id in sorted(doubtful.keys() - self._kinds.keys()):
                group.create_task(self._read_card(doubtful[source_id]))
        return [self._placed(row) if row.source_id in doubtful else row for row in rows]

    def _tells_kind(self, holding: Holding, row: Row) -> bool:
        """The kind may have changed along with the row."""
        unchanged = holding.fingerprint == row.fingerprint and not self._job.options.force
        return unchanged and holding.state not in (State.ABSENT, State.DENIED, State.RETIRED, State.SUSPECT)

    @property
    def _hands_over(self) -> bool:
        return self._job.partition.key == OTHER

    async def _read_card(self, row: Row) -> None:
        job, handle = self._job, row.handle or row.source_id
        client, kind = job.link.client, job.partition.kind
        try:
            # As everywhere, "not found" is asked twice. After that the row is ours, as it is if the card tells no kind.
            card = await client.card(kind, handle) or await client.card(kind, handle)
        except RequestFailed as error:
            self._kinds[row.source_id] = None
            job.intake.writer.failed[row.source_id] = error.with_traceback(None)
            return
        self._kinds[row.source_id] = (await client.kind_of(card) if card else None) or kind
        self._cards[row.source_id] = card or b""

    def _placed(self, row: Row) -> Row:
        ours, kind, card = self._job.partition.kind, self._kinds[row.source_id], self._cards.pop(row.source_id, b"")
        if kind is None:
            return replace(row, owner=Owner(ours, None), home="")
        if row.owner:
            return replace(row, owner=row.owner._replace(kind=kind))
        if kind is ours:
            return replace(row, card=card)
        return replace(row, owner=Owner(kind, "" if self._hands_over else None))
