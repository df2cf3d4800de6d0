"""The one way into the store, and the one place that knows the order of writes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache

from certpipe.clean.number import match_key
from certpipe.ingest.conclusion import Conclusion, conclude
from certpipe.ingest.dossier import Dossier, gather, redate
from certpipe.ingest.parsing import Parsed
from certpipe.ingest.parsing import set_aside as aside_for
from certpipe.ingest.redaction import redact
from certpipe.model.clock import horizon
from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.model.record import Judgement, Origin, Raw, State
from certpipe.model.source import Entries, Source
from certpipe.store.coverage import checkpoints, listed
from certpipe.store.coverage.checkpoints import Checkpoint
from certpipe.store.coverage.listed import Listed
from certpipe.store.engine.database import Database
from certpipe.store.erasure import subjects
from certpipe.store.facts import archive, dictionaries
from certpipe.store.records import buffer, change_log, duplicates, history, kind_changes, set_aside, versions
from certpipe.store.records.set_aside import Aside


@dataclass(slots=True, kw_only=True)
class Batch:
    now: datetime  # shows which stored times lie in the future
    listed: list[Listed] = field(default_factory=list)
    raws: list[Raw] = field(default_factory=list)  # to archive
    parsed: list[Parsed] = field(default_factory=list)  # archived now or earlier; their ids' records are built anew
    asides: list[Aside] = field(default_factory=list)
    checkpoints: list[Checkpoint] = field(default_factory=list)
    promoted_at: datetime | None = None  # judges the buffer's wait by this moment, instead of by each fetch
    entries: Entries | None = None  # the source's dictionaries, where the caller has them at hand
    rebuilt: Sequence[str] = ()  # further ids whose records are built anew


@dataclass(slots=True)
class Committed:
    suspect: set[str] = field(default_factory=set)
    unsettled: set[Partition] = field(default_factory=set)  # their verdicts have to be given again


def commit(database: Database, source: Source, kind: Kind, batch: Batch) -> Committed:
    """Each write is on disk before the next starts, and each is safe to repeat.

    A record's presence is what lets a later walk skip its fetch, so all that the fetch gave is written before it. A
    checkpoint is what lets a later walk skip a page, so it comes after everything.
    """
    name = source.name
    if people := subjects.load(database):
        entries = dictionaries.load(database, name) if batch.entries is None else batch.entries
        raws, parsed = redact(database, source, kind, entries, batch.raws, batch.parsed)
        batch = replace(batch, raws=raws, parsed=parsed, entries=entries)
    listed.add(database, batch.listed)
    archive.add(database, name, kind, batch.raws)
    dossiers = _dossiers(database, source, kind, batch)
    for dossier in dossiers.values() if people else ():
        dossier.observations = [
            replace(item, document=people.without(item.document)) if item.raw is dossier.stands_in else item
            for item in dossier.observations
        ]
    limit = horizon(batch.now)
    ends = {source_id: conclude(dossier, limit, batch.promoted_at) for source_id, dossier in dossiers.items()}
    found = ends.values()
    archive.add(database, name, kind, [raw for end in found for raw in end.restated])
    history.add(
        database,
        source,
        kind,
        [seen for end in found for seen in end.history],
        disbelieved=[seen for end in found for seen in end.disbelieved],
    )
    change_log.redate(database, name, kind, [raw for dossier in dossiers.values() for raw in dossier.redated])
    change_log.add(database, name, kind, [change for end in found for change in end.changes])
    if withdrawn := [raw for raw in batch.raws if raw.judgement is Judgement.WITHDRAWN]:
        gone = {source_id for source_id, end in ends.items() if end.record and end.record.withdrawn}
        change_log.withdraw(database, name, kind, withdrawn, gone)
    if misfiled := [item for end in found for item in end.misfiled]:
        commit(database, source, kind, Batch(raws=[item.raw for item in misfiled], parsed=misfiled, now=batch.now))
    buffer.add(database, name, kind, [sighting for end in found for sighting in end.waiting])
    ready = [end.record for end in found if end.record]
    versions.add(database, source, kind, ready)
    result = _outcome(name, kind, dossiers, ends)
    if source.one_id_space:
        result.unsettled |= kind_changes.settle(database, name, [record.raw.source_id for record in ready], limit)
    keys = {match_key(record.document.number) for record in ready}
    duplicates.settle(database, kind, keys | {each.past.number_key for each in dossiers.values() if each.past})
    set_aside.add(database, name, kind, [*(end.aside for end in found if end.aside), *batch.asides])
    checkpoints.add(database, batch.checkpoints)
    return result


def commit_absence(
    database: Database, source: str, kind: Kind, denied: Sequence[Raw], vanished_at: datetime | None
) -> None:
    """The registry has no card for these. With `vanished_at`, that means that the documents are gone."""
    ids = [raw.source_id for raw in denied]
    if vanished_at:
        change_log.add_vanished(database, source, kind, ids, vanished_at)
        versions.mark_vanished(database, source, kind, ids, vanished_at)
    asides = [aside_for(raw, State.ABSENT, "the registry has no such card") for raw in denied]
    set_aside.add(database, source, kind, asides)


def _dossiers(database: Database, source: Source, kind: Kind, batch: Batch) -> dict[str, Dossier]:
    @cache
    def entries() -> Entries:
        return dictionaries.load(database, source.name) if batch.entries is None else batch.entries

    ids = {*batch.rebuilt, *(item.raw.source_id for item in batch.parsed)}
    ids |= {aside.source_id for aside in batch.asides if aside.state is State.UNREADABLE}
    found = gather(database, source, kind, sorted(ids), batch.parsed, entries)
    if batch.raws:  # only a reply that has just come can correct the time of another
        for dossier in found.values():
            redate(dossier, batch.now)
    # An older parser does not undo a newer one's work, unless it has something new to add.
    return {
        source_id: dossier
        for source_id, dossier in found.items()
        if not (past := dossier.past) or past.revision <= source.revision or dossier.archived > past.observations
    }


def _outcome(source: str, kind: Kind, dossiers: dict[str, Dossier], ends: dict[str, Conclusion]) -> Committed:
    result, keys = Committed(), set()
    for source_id, end in ends.items():
        past, record = dossiers[source_id].past, end.record
        if end.aside:
            keys.add(end.aside.partition_key)
            if end.aside.state is State.SUSPECT:
                result.suspect.add(source_id)
        if record and not past and record.origin is not Origin.REGISTRY:
            keys.add(record.partition_key)  # a witness
        if past and record and (past.partition_key, past.card_owed) != (record.partition_key, record.card_owed):
            keys |= {past.partition_key, record.partition_key}
    result.unsettled = {Partition(source, kind, key) for key in keys}
    return result
