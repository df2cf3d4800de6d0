"""The one place that knows the order of writes."""

from dataclasses import dataclass, field
from datetime import datetime

from certpipe.ingest.parsing import Parsed
from certpipe.model.document import Kind
from certpipe.model.number import match_key
from certpipe.model.record import NUMBER_WAIT, Raw, Record
from certpipe.model.source import Source
from certpipe.store import archive, buffer, checkpoints, duplicates, history, listed, records, set_aside
from certpipe.store.checkpoints import Checkpoint
from certpipe.store.database import Database
from certpipe.store.listed import Listed
from certpipe.store.records import Past
from certpipe.store.set_aside import Aside


@dataclass(slots=True, kw_only=True)
class Batch:
    listed: list[Listed] = field(default_factory=list)
    raws: list[Raw] = field(default_factory=list)
    parsed: list[Parsed] = field(default_factory=list)
    asides: list[Aside] = field(default_factory=list)
    checkpoints: list[Checkpoint] = field(default_factory=list)
    promoted_at: datetime | None = None  # judges the buffer's wait by this moment, instead of by each fetch


def commit(database: Database, source: Source, kind: Kind, batch: Batch) -> None:
    """Each write is on disk before the next starts, and each is safe to repeat.

    A record's presence is what lets a later walk skip its fetch, so all that the fetch gave is written before it. A
    checkpoint is what lets a later walk skip a page, so it comes after everything.
    """
    listed.add(database, batch.listed)
    archive.add(database, source.name, kind, batch.raws)
    history.add(database, source, kind, [(item.raw, item.document) for item in batch.parsed])
    ready, waiting, number_keys = _sort_out(database, source, kind, batch)
    buffer.add(database, source.name, kind, [(item.raw, item.partition_key) for item in waiting])
    records.add(database, source, kind, ready)
    duplicates.settle(database, kind, number_keys)
    set_aside.add(database, source.name, kind, batch.asides)
    checkpoints.add(database, batch.checkpoints)


def _sort_out(
    database: Database, source: Source, kind: Kind, batch: Batch
) -> tuple[list[Record], list[Parsed], set[str]]:
    """The records to write, the sightings for the buffer, and the numbers whose holders change."""
    ids = {item.raw.source_id for item in batch.parsed}
    past = records.past(database, source.name, kind, ids)
    buffered = buffer.first_seen(database, source.name, kind, ids - past.keys())
    number_keys = {before.number_key for before in past.values()}
    ready, waiting = [], []
    for item in sorted(batch.parsed, key=lambda item: item.raw.fetched_at):
        raw = item.raw
        before = past.get(raw.source_id)
        first_seen = min(before.first_seen if before else buffered.get(raw.source_id, raw.fetched_at), raw.fetched_at)
        if not item.document.number:
            waiting.append(item)
            buffered[raw.source_id] = first_seen
            if not before and (batch.promoted_at or raw.fetched_at) - first_seen < NUMBER_WAIT:
                continue
        record = _record(item, before, first_seen)
        ready.append(record)
        number_key = match_key(item.document.number)
        number_keys.add(number_key)
        if not before or raw.fetched_at >= before.fetched_at:
            past[raw.source_id] = Past.of(record, number_key)
    return ready, waiting, number_keys


def _record(item: Parsed, before: Past | None, first_seen: datetime) -> Record:
    at = item.raw.fetched_at
    record = Record(
        raw=item.raw,
        document=item.document,
        partition_key=item.partition_key,
        first_seen=first_seen,
        last_seen=at,
        status_since=at,
        unresolved=bool(item.misses),
    )
    if before:
        replayed = at <= before.fetched_at
        record.last_seen = max(at, before.last_seen)
        record.superseded = before.superseded and bool(item.document.number)
        record.missing_since = before.missing_since if replayed else None
        if replayed or before.status == item.document.status:
            record.status_since, record.previous_status = before.status_since, before.previous_status
        else:
            record.previous_status = before.status
    return record
