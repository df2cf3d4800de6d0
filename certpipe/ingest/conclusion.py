"""From an id's dossier to all that has to be written for it. No store and no clock."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from certpipe.clean.number import match_key
from certpipe.ingest import changes, doubts, precedence
from certpipe.ingest.assembly import assemble
from certpipe.ingest.dossier import TICK, Dossier
from certpipe.ingest.doubts import Judged
from certpipe.ingest.parsing import Parsed, set_aside
from certpipe.ingest.precedence import Statement, Weight
from certpipe.model.change import Change
from certpipe.model.document import Document
from certpipe.model.record import (
    BY_NUMBER,
    NEVER,
    NUMBER_WAIT,
    Depth,
    Judgement,
    Origin,
    Raw,
    Record,
    State,
    Via,
)
from certpipe.store.records.set_aside import Aside
from certpipe.store.records.versions import Past


@dataclass(slots=True)
class Conclusion:
    restated: list[Raw] = field(default_factory=list)  # observations with a new judgement or time
    history: list[tuple[Raw, Document]] = field(default_factory=list)
    disbelieved: list[tuple[Raw, Document]] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    waiting: list[tuple[Raw, str]] = field(default_factory=list)  # sightings with no number, and their partitions
    record: Record | None = None
    aside: Aside | None = None
    misfiled: list[Parsed] = field(default_factory=list)  # files' rows of other documents, keyed by their numbers


def conclude(dossier: Dossier, horizon: datetime, promoted_at: datetime | None = None) -> Conclusion:
    withdrawn = [item for item in dossier.observations if item.raw.judgement is Judgement.WITHDRAWN]
    standing = [item for item in dossier.observations if item.raw.judgement is not Judgement.WITHDRAWN]
    misfiled = doubts.misfiled(standing)
    past = dossier.past
    if withdrawn or misfiled:
        own = [item for item in standing if item not in misfiled]
        dossier = replace(dossier, observations=own, past=None if past and past.withdrawn else past)
    result = _from_own(dossier, horizon, promoted_at, may_wait=not past)
    result.disbelieved += [(item.raw, item.document) for item in (*withdrawn, *misfiled)]
    result.misfiled = [_by_number(item) for item in misfiled]
    if past and withdrawn and not dossier.observations:
        result.record = _withdrawn(withdrawn[-1], past)
    if past and result.record:
        result.record.generation, result.record.observations = past.generation + 1, dossier.archived
        if past.withdrawn:  # its first arrival was taken back, and keeps its name in the log
            result.changes = [replace(each, shown_by=result.record.first_seen) for each in result.changes]
    return result


def _by_number(item: Parsed) -> Parsed:
    source_id, doubt = BY_NUMBER + match_key(item.document.number), "the registry shows another number under its id"
    raw = replace(item.raw, source_id=source_id, partition_key="", doubt=doubt)
    return Parsed(raw, replace(item.document, url=""), "")


def _withdrawn(item: Parsed, past: Past) -> Record:
    return Record(
        raw=replace(item.raw, fetched_at=NEVER),
        document=item.document,
        partition_key="",
        first_seen=past.first_seen,
        last_seen=NEVER,
        status_since=NEVER,
        origin=item.raw.origin,
        depth=Depth.ROW,
        retired=True,
        withdrawn=True,
    )


def _from_own(dossier: Dossier, horizon: datetime, promoted_at: datetime | None, may_wait: bool) -> Conclusion:
    judged = doubts.judge(precedence.in_order(dossier.observations, horizon))
    stated = [precedence.statement_of(each) for each in judged]
    statements = [each for each in stated if each]
    result = Conclusion(aside=_aside(judged))
    for each, statement in zip(judged, stated, strict=True):
        archived = each.item.raw is not dossier.stands_in and each.item not in dossier.unread
        if archived and (each.raw is not each.item.raw or each.raw in dossier.redated):
            result.restated.append(each.raw)
        if statement and (statement.confirms or (statement is statements[0] and len(statements) == 1)):
            result.history.append((each.raw, statement.document))
        else:
            result.disbelieved.append((each.raw, each.document))
    # Until something is believed, the last row is better than nothing. Readers have seen it, so the log starts from it.
    provisional = [
        Statement(each.item, each.raw, each.item.row, Weight.ROW, each.raw.as_of)
        for each in judged[: stated.index(statements[0]) if statements else None]
        if each.item.row
    ]
    if not (shown := statements or provisional[-1:]):
        return result
    record = assemble(dossier, judged, shown, horizon)
    if not record.document.number:
        depth, via = Depth.ROW if record.card_owed else Depth.CARD, Via.UNLISTED if record.unlisted else Via.LIST
        latest = replace(shown[-1].raw, fingerprint=record.raw.fingerprint, depth=depth, via=via)
        result.waiting = [(each.raw, each.item.partition_key) for each in shown[:-1][:1]]
        result.waiting.append((latest, record.partition_key))
        may_wait = may_wait and any(each.raw.origin is Origin.REGISTRY for each in judged)
        if may_wait and (promoted_at or record.last_seen) - record.first_seen < NUMBER_WAIT:
            return result
    result.record = record
    if past := dossier.past:
        # A time that was wrong is replaced by the corrected one of the same replies.
        corrected = max((raw.as_of for raw in dossier.redated), default=None)
        earlier = statements[-2].as_of if len(statements) > 1 else NEVER
        confirmed, carded = ((corrected or earlier) if at > horizon else at for at in (past.as_of, past.fetched_at))
        confirmed = min(confirmed, _unheard_since(dossier))
        if provisional and len(statements) == 1:  # an accepted card may be as old as the row that stood in for it
            confirmed = min(confirmed, provisional[-1].as_of)
        result.changes += changes.since(provisional + statements, confirmed, carded)
    else:
        result.changes.append(changes.arrival(record, promoted_at or shown[-1].raw.seen_at))
    return result


def _unheard_since(dossier: Dossier) -> datetime:
    """A killed run leaves replies in the archive that the record has not heard, and a sighting may have passed them."""
    assert dossier.past
    unheard = dossier.archived - dossier.past.observations if dossier.past.generation else 0
    newest = sorted((item.raw for item in dossier.observations), key=lambda raw: raw.fetched_at, reverse=True)
    times = [raw.as_of - TICK for raw in newest[: max(unheard, 0)] if raw.origin is Origin.REGISTRY]
    return min(times, default=dossier.past.as_of)


def _aside(judged: Sequence[Judged]) -> Aside | None:
    cards = [each for each in judged if each.raw.is_card]
    if cards and not cards[-1].believed:
        return set_aside(cards[-1].raw, State.SUSPECT, cards[-1].raw.doubt)
    if any(each.item.raw.judgement is not Judgement.SOUND for each in cards[-2:]):
        return set_aside(cards[-1].raw, State.CLEARED, "")
    return None
