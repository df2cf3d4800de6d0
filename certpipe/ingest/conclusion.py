"""From an id's dossier to all that has to be written for it. No store and no clock."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from certpipe.ingest import changes, doubts, precedence
from certpipe.ingest.dossier import TICK, Dossier
from certpipe.ingest.doubts import Judged, with_status_of
from certpipe.ingest.parsing import set_aside
from certpipe.ingest.precedence import Statement, Weight
from certpipe.model.change import Change
from certpipe.model.document import Document, Status
from certpipe.model.number import match_key
from certpipe.model.record import NEVER, NUMBER_WAIT, Depth, Judgement, Origin, Raw, Record, State, Via
from certpipe.store.set_aside import Aside


@dataclass(slots=True)
class Conclusion:
    restated: list[Raw] = field(default_factory=list)  # observations with a new judgement or time
    history: list[tuple[Raw, Document]] = field(default_factory=list)
    disbelieved: list[tuple[Raw, Document]] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    waiting: list[tuple[Raw, str]] = field(default_factory=list)  # sightings with no number, and their partitions
    record: Record | None = None
    aside: Aside | None = None


def conclude(dossier: Dossier, horizon: datetime | None, promoted_at: datetime | None = None) -> Conclusion:
    judged = doubts.judge(precedence.in_order(dossier.observations, horizon))
    stated = [precedence.statement_of(each) for each in judged]
    statements = [each for each in stated if each]
    result = Conclusion(aside=_aside(judged))
    for each, statement in zip(judged, stated, strict=True):
        archived = each.item.raw is not dossier.stands_in and each.item not in dossier.unread
        if archived and (each.raw is not each.item.raw or each.raw in dossier.redated):
            result.restated.append(each.raw)
        if statement and (statement.vouches or (statement is statements[0] and len(statements) == 1)):
            result.history.append((each.raw, statement.document))
        else:
            result.disbelieved.append((each.raw, each.document))
    # Until something is believed, the last row is better than nothing. It is no ground for a later change.
    shown = (
        statements
        or [
            Statement(each.item, each.raw, each.item.row, Weight.ROW, each.raw.as_of)
            for each in judged
            if each.item.row
        ][-1:]
    )
    if not shown:
        return result
    record = _record(dossier, judged, shown, horizon)
    if not record.document.number:
        depth, via = Depth.ROW if record.card_owed else Depth.CARD, Via.UNLISTED if record.unlisted else Via.LIST
        latest = replace(shown[-1].raw, fingerprint=record.raw.fingerprint, depth=depth, via=via)
        result.waiting = [(each.raw, each.item.partition_key) for each in shown[:-1][:1]]
        result.waiting.append((latest, record.partition_key))
        if not dossier.past and (promoted_at or record.last_seen) - record.first_seen < NUMBER_WAIT:
            return result
    result.record = record
    if past := dossier.past:
        # A time that was wrong is replaced by the corrected one of the same replies.
        corrected = max((raw.as_of for raw in dossier.redated), default=None)
        earlier = statements[-2].as_of if len(statements) > 1 else NEVER
        vouched, carded = (
            (corrected or earlier) if horizon and at > horizon else at for at in (past.as_of, past.fetched_at)
        )
        result.changes += changes.since(statements, min(vouched, _unheard_since(dossier)), carded)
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


def _record(dossier: Dossier, judged: Sequence[Judged], shown: list[Statement], horizon: datetime | None) -> Record:
    past = dossier.past

    def is_sane(at: datetime | None) -> bool:
        return at is not None and (horizon is None or at <= horizon)

    # An unchanged row is not archived: the record keeps the time of that sighting, and it repeats the registry's word.
    sighted = past.last_seen if past and is_sane(past.last_seen) else NEVER
    ours = [each for each in shown if each.raw.origin is Origin.REGISTRY]
    statements = shown
    if ours and ours[-1].as_of < sighted and all(each.raw.as_of != sighted for each in judged):
        ours.append(replace(ours[-1], as_of=sighted))
        place = sum(each.as_of <= sighted or not is_sane(each.as_of) for each in shown)
        statements = [*shown[:place], ours[-1], *shown[place:]]
    spell = precedence.present_spell(statements) or statements[:1]
    before = [each for each in statements[: statements.index(spell[0])] if each.vouches]
    card = next((each for each in reversed(shown) if each.weight is Weight.CARD), None)
    asked = [each for each in judged if each.raw.origin is Origin.REGISTRY]
    listed = [each.raw for each in asked if each.raw.via is not Via.LOOK_UP]
    latest = (ours or statements)[-1]
    firsts = (past.first_seen if past else None, dossier.buffered_since, *(each.raw.seen_at for each in judged))
    record = Record(
        raw=latest.raw,
        document=precedence.fold(statements),
        partition_key=latest.item.partition_key,
        first_seen=min(filter(None, firsts)),
        last_seen=latest.as_of,
        status_since=spell[0].raw.seen_at,
        previous_status=before[-1].document.status if before else "",
        unresolved=bool((card or latest).item.misses),
        origin=spell[-1].raw.origin,
        depth=Depth.CARD if card else Depth.ROW,
        as_of=spell[-1].as_of,
        listed_at=max((raw.as_of for raw in listed if raw.via is Via.LIST), default=NEVER),
        unlisted=bool(listed) and listed[-1].via is Via.UNLISTED,
        card_owed=not card or card.raw is not asked[-1].raw,
        accepted=bool(card and card.raw.judgement is Judgement.ACCEPTED),
        generation=past.generation + 1 if past else 1,
        observations=dossier.archived,
    )
    _heed_doubts(record, judged, spell[-1], horizon if is_sane(spell[-1].as_of) else None)
    row = next((each for each in reversed(shown) if listed and each.raw is listed[-1]), None)
    in_step = row and not record.unlisted and not record.disputed and _same_vitals(row.document, record.document)
    fingerprint = listed[-1].fingerprint if in_step else 0
    record.raw = replace(latest.raw, fingerprint=fingerprint, fetched_at=card.raw.as_of if card else NEVER)
    if past:
        record.superseded = past.superseded and bool(record.document.number)
        record.reclassified = past.reclassified
        if past.missing_since and is_sane(past.missing_since) and not any(e.as_of > past.missing_since for e in ours):
            record.missing_since = past.missing_since
        if dossier.stands_in and not before and past.status == record.document.status:
            record.status_since, record.previous_status = past.status_since, past.previous_status
    return record


def _heed_doubts(record: Record, judged: Sequence[Judged], vouching: Statement, horizon: datetime | None) -> None:
    """A reply that is not believed overwrites nothing, and yet no document is called valid against it."""
    rows = [each.item.row for each in judged if each.item.row and not each.contradicts]
    for each in judged:
        misdated = horizon is not None and each.raw.as_of > horizon
        if not misdated and (each.believed or each.raw.as_of < vouching.as_of):
            continue
        held, row = record.document, each.item.row
        is_news = row and not misdated and not (rows and rows[-1].status is row.status)
        if row and is_news and held.status is Status.ACTIVE and row.status not in (Status.ACTIVE, Status.UNKNOWN):
            record.document = with_status_of(held, row)
            record.previous_status, record.status_since = held.status, each.raw.as_of
        record.disputed |= any(_speaks_against(said, record.document) for said in (each.document, row) if said)


def _speaks_against(said: Document, held: Document) -> bool:
    ended = said.status is not Status.ACTIVE and (said.status is not Status.UNKNOWN or bool(said.status_raw))
    sooner = said.valid_until and (not held.valid_until or said.valid_until < held.valid_until)
    another = said.number and match_key(said.number) != match_key(held.number)
    return held.status is Status.ACTIVE and bool(ended or sooner or another)


def _same_vitals(row: Document, record: Document) -> bool:
    """In all that the row shows."""
    return row is record or (
        row.status in (record.status, Status.UNKNOWN)
        and row.registered_on in (record.registered_on, None)
        and row.valid_until in (record.valid_until, None)
        and match_key(row.number) in (match_key(record.number), "")
    )
