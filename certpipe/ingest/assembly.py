"""One record from an id's judged observations, and from what its last version knew."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from certpipe.clean.number import match_key
from certpipe.ingest import precedence
from certpipe.ingest.dossier import Dossier
from certpipe.ingest.doubts import Judged, with_status_of
from certpipe.ingest.fields import has_status, not_in_force
from certpipe.ingest.precedence import Statement, Weight
from certpipe.model.document import Document, Status
from certpipe.model.record import (
    BY_NUMBER,
    NEVER,
    UNDATED,
    Depth,
    Judgement,
    Origin,
    Record,
    Via,
)
from certpipe.store.records.versions import Past

_FINAL = (Status.TERMINATED, Status.INVALID)


def assemble(dossier: Dossier, judged: Sequence[Judged], shown: list[Statement], horizon: datetime) -> Record:
    past = dossier.past

    def is_sane(at: datetime | None) -> bool:
        return at is not None and at <= horizon

    # An unchanged row is not archived: the record keeps the time of that sighting, and it repeats the registry's word.
    sighted = past.last_seen if past and is_sane(past.last_seen) else NEVER
    ours = [each for each in shown if each.raw.origin is Origin.REGISTRY]
    statements = shown
    if ours and ours[-1].as_of < sighted and all(each.raw.as_of != sighted for each in judged):
        ours.append(replace(ours[-1], as_of=sighted))
        place = sum(each.as_of <= sighted or not is_sane(each.as_of) for each in shown)
        statements = [*shown[:place], ours[-1], *shown[place:]]
    streak = precedence.present_streak(statements) or statements[:1]
    before = [each for each in statements[: statements.index(streak[0])] if each.confirms]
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
        status_since=streak[0].raw.seen_at,
        previous_status=before[-1].document.status if before else "",
        unresolved=bool((card or latest).item.misses),
        origin=streak[-1].raw.origin,
        depth=Depth.CARD if card else Depth.ROW,
        as_of=streak[-1].as_of,
        listed_at=max((raw.as_of for raw in listed if raw.via is Via.LIST), default=NEVER),
        unlisted=bool(listed) and listed[-1].via is Via.UNLISTED,
        card_owed=not card or card.raw is not asked[-1].raw,
        accepted=bool(card and card.raw.judgement is Judgement.ACCEPTED),
        generation=past.generation + 1 if past else 1,
        observations=dossier.archived,
    )
    if latest.raw.source_id.startswith(BY_NUMBER) and latest.raw.doubt == UNDATED:
        record.last_seen = latest.raw.fetched_at  # what it says may be as new as that
    _heed_doubts(record, judged, streak[-1], horizon)
    if record.document.status is Status.ACTIVE:
        unheard = any(is_sane(at) and at > streak[-1].as_of for at in dossier.unreadable)
        # A termination is final as a rule, so a row that undoes a card's is more likely stale than right.
        undone = bool(card and card.document.status in _FINAL and card.as_of < streak[0].as_of)
        record.disputed |= unheard or undone
    row = next((each for each in reversed(shown) if listed and each.raw is listed[-1]), None)
    in_step = row and not record.unlisted and not record.disputed and _same_vitals(row.document, record.document)
    fingerprint = listed[-1].fingerprint if in_step else 0
    record.raw = replace(latest.raw, fingerprint=fingerprint, fetched_at=card.raw.as_of if card else NEVER)
    if past:
        record.superseded = past.superseded and bool(record.document.number)
        record.retired = past.retired
        if past.missing_since and is_sane(past.missing_since) and not any(e.as_of > past.missing_since for e in ours):
            record.missing_since = past.missing_since
        if dossier.stands_in and not before and past.status == record.document.status:
            record.status_since, record.previous_status = past.status_since, past.previous_status
        if _restates(record, past):
            record.status_written = past.status_written
    return record


def _restates(record: Record, past: Past) -> bool:
    """Whether nothing new was observed, and nothing that a status sweep compares is read otherwise."""
    now = (record.observations, record.partition_key, record.document.status, record.document.valid_until)
    return not past.disputed and now == (past.observations, past.partition_key, past.status, past.valid_until)


def _heed_doubts(record: Record, judged: Sequence[Judged], confirming: Statement, horizon: datetime) -> None:
    """A reply that is not believed overwrites nothing, and yet no document is called valid against it."""
    rows = [each.item.row for each in judged if each.item.row and not each.contradicts]
    record.disputed = confirming.raw.via is Via.FILE and confirming.raw.doubt not in ("", UNDATED)
    for each in judged:
        if each.raw.doubt == UNDATED and each.raw.fetched_at > confirming.as_of:
            record.disputed |= _speaks_against(each.document, record.document)
        misdated = confirming.as_of <= horizon < each.raw.as_of
        if not misdated and (each.believed or each.raw.as_of < confirming.as_of):
            continue
        held, row = record.document, each.item.row
        is_news = row and not misdated and not (rows and rows[-1].status is row.status)
        if row and is_news and held.status is Status.ACTIVE and row.status not in (Status.ACTIVE, Status.UNKNOWN):
            record.document = with_status_of(held, row)
            record.previous_status, record.status_since = held.status, each.raw.as_of
        record.disputed |= any(_speaks_against(said, record.document) for said in (each.document, row) if said)


def _speaks_against(said: Document, held: Document) -> bool:
    history = [] if has_status(said) else said.status_changes[-1:]
    ended = not_in_force(said) or any(change.status is not Status.ACTIVE for change in history)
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
