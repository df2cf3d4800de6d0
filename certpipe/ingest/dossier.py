"""Gathers all that the store holds of some ids: every observation, parsed, and the present record."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from certpipe.ingest.parsing import Parsed, parse
from certpipe.model.clock import horizon
from certpipe.model.document import Kind
from certpipe.model.record import Depth, Origin, Raw, State, Via
from certpipe.model.source import Entries, Source
from certpipe.store.engine.database import Database
from certpipe.store.facts import archive
from certpipe.store.records import buffer, versions
from certpipe.store.records.versions import Past

JUST_NOW = timedelta(hours=1)
TICK = timedelta(microseconds=1)


@dataclass(slots=True)
class Dossier:
    past: Past | None
    buffered_since: datetime | None
    observations: list[Parsed] = field(default_factory=list)
    archived: int = 0
    redated: list[Raw] = field(default_factory=list)
    stands_in: Raw | None = None  # the record itself, for a card that is lost or can no longer be read
    unread: list[Parsed] = field(default_factory=list)  # the rows of cards that cannot be read
    unreadable: list[datetime] = field(default_factory=list)  # when the registry said something that cannot be read


def gather(
    database: Database,
    source: Source,
    kind: Kind,
    ids: Collection[str],
    given: Sequence[Parsed],
    entries: Callable[[], Entries],
) -> dict[str, Dossier]:
    """`given` are observations that are parsed already. Call it after archiving them.

    Records are read before the archive. So of two processes that write one id at once, the one that writes the later
    generation has seen all that the other has.
    """
    past = versions.past(database, source.name, kind, ids)
    buffered = buffer.first_seen(database, source.name, kind, set(ids) - past.keys())
    found = {source_id: Dossier(past.get(source_id), buffered.get(source_id)) for source_id in ids}
    known: dict[str, dict[datetime, Parsed]] = defaultdict(dict)
    for item in given:
        known[item.raw.source_id][item.raw.fetched_at] = item
    times = archive.times(database, source.name, kind, ids)
    for source_id, dossier in found.items():
        dossier.observations = list(known[source_id].values())
        dossier.archived = len(known[source_id].keys() | times[source_id].archived)
        dossier.unreadable += times[source_id].lost
    wanting = [source_id for source_id, dossier in found.items() if dossier.archived > len(dossier.observations)]
    for raws in archive.replies(database, source.name, kind, wanting):
        others = [raw for raw in raws if raw.fetched_at not in known[raw.source_id]]
        for raw, result in zip(others, _parsed(source, kind, others, entries()), strict=True):
            dossier = found[raw.source_id]
            if result:
                (dossier.observations if result.raw is raw else dossier.unread).append(result)
            if not (result and result.raw is raw) and raw.origin is Origin.REGISTRY:
                dossier.unreadable.append(raw.as_of)
    _stand_in(database, source, kind, found)
    for dossier in found.values():
        if dossier.past or dossier.observations:
            dossier.observations += dossier.unread
    return found


def _parsed(source: Source, kind: Kind, raws: Sequence[Raw], entries: Entries) -> Iterator[Parsed | None]:
    """A card that cannot be read gives its row, which may say that the document has ended."""
    last: Parsed | None = None
    for raw in raws:
        if last and _payload(last.raw) == _payload(raw):  # as most look-ups are
            yield replace(last, raw=raw)
            continue
        result = parse(source, kind, raw, entries)
        last = result if isinstance(result, Parsed) else None
        if not isinstance(result, Parsed) and result.state is State.UNREADABLE and raw.is_card and raw.via is Via.LIST:
            result = parse(source, kind, replace(raw, depth=Depth.ROW), entries)
        yield result if isinstance(result, Parsed) else None


def _payload(raw: Raw) -> tuple[object, ...]:
    return raw.source_id, raw.partition_key, raw.origin, raw.depth, raw.via, raw.row, raw.card


def _stand_in(database: Database, source: Source, kind: Kind, found: dict[str, Dossier]) -> None:
    lost = [
        source_id
        for source_id, dossier in found.items()
        if dossier.past
        and dossier.past.depth == Depth.CARD
        and not any(
            item.raw.is_card and dossier.past.fetched_at in (item.raw.as_of, item.raw.fetched_at)
            for item in dossier.observations
        )
    ]
    for raw, document in versions.as_observations(database, source.name, kind, lost):
        found[raw.source_id].stands_in = raw
        found[raw.source_id].observations.append(Parsed(raw, document, raw.partition_key))


def redate(dossier: Dossier, now: datetime) -> None:
    """Whichever clock was wrong, a reply that is dated in the future came before the one that has just come."""
    ours = [item for item in dossier.observations if item.raw.origin is Origin.REGISTRY]
    future = sorted((item for item in ours if item.raw.as_of > horizon(now)), key=lambda item: item.raw.as_of)
    fresh = [item.raw.as_of for item in ours if now - JUST_NOW <= item.raw.as_of <= horizon(now)]
    if future and fresh:
        for back, item in enumerate(reversed(future), 1):
            raw = replace(item.raw, speaks_for=max(fresh) - back * TICK)
            dossier.observations[dossier.observations.index(item)] = replace(item, raw=raw)
            if item.raw is dossier.stands_in:
                dossier.stands_in = raw
            dossier.redated.append(raw)
