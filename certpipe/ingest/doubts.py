"""Which of an id's cards are believed. A pure function of its observations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from operator import attrgetter

from certpipe.clean.number import match_key
from certpipe.ingest.fields import DATES, content, has_status, lost_in_items, not_in_force
from certpipe.ingest.parsing import Parsed
from certpipe.model.document import Document, Status
from certpipe.model.record import Judgement, Origin, Raw, Via

ROW_STANDS = timedelta(days=7)  # how long a row that no card has confirmed can challenge a looked-up card


@dataclass(frozen=True, slots=True)
class Judged:
    item: Parsed
    raw: Raw  # with its judgement
    document: Document
    contradicts: bool = False  # it is not merely incomplete, so its row is in doubt too

    @property
    def believed(self) -> bool:
        return self.raw.judgement in (Judgement.SOUND, Judgement.ACCEPTED)


def judge(observations: Sequence[Parsed]) -> list[Judged]:
    """Takes them oldest first. Each card is held against its row and against the last card that was believed."""
    verdicts: list[Judged] = []
    held: Judged | None = None
    incomplete: Judged | None = None  # since `held`. It is not believed, and yet shows how far the document has got
    unconfirmed: Parsed | None = None
    accepted: set[str] = set()
    for item in observations:
        raw = item.raw
        if not raw.is_card or raw.judgement is Judgement.THIN:
            judged = Judged(item, raw, item.document)
        elif not (held or item.row) and _proved_anothers(item.document, observations):
            doubt = "it came with no row, and its id has since been listed with another number, applicant and goods"
            judged = Judged(item, _marked(raw, Judgement.SUSPECT, doubt), item.document, contradicts=True)
        else:
            judged = _judge_card(item, item.row or _challenger(unconfirmed, item), held, incomplete, accepted)
        verdicts.append(judged)
        if raw.is_card and judged.believed:
            held, incomplete, unconfirmed = judged, None, None
            accepted.add(judged.raw.doubt)
            continue
        if raw.origin is Origin.REGISTRY and item.row:
            unconfirmed = item
        if raw.is_card and not judged.contradicts and item.document.number:
            incomplete = judged
    return verdicts


def misfiled(observations: Sequence[Parsed]) -> list[Parsed]:
    """Files' rows with a number that the registry has never shown under their id. They are other documents."""
    rows = [item for item in observations if item.raw.via is Via.FILE and match_key(item.document.number)]
    if not rows:
        return []
    shown = {match_key(item.document.number) for item in observations if item.raw.via is not Via.FILE} - {""}
    return [item for item in rows if shown and match_key(item.document.number) not in shown]


def is_anothers(card: Document, observations: Sequence[Parsed]) -> bool:
    """Whether no row of this id has had the card's number."""
    rows = [item.row for item in observations if item.row and item.row.number]
    return bool(rows) and all(_numbers_differ(card, row) for row in rows)


def _proved_anothers(card: Document, observations: Sequence[Parsed]) -> bool:
    agreed = (item for item in observations if item.row and not _numbers_differ(item.document, item.row))
    return is_anothers(card, observations) and any(_is_of_others(card, item.document) for item in agreed)


def _judge_card(
    item: Parsed, row: Document | None, held: Judged | None, incomplete: Judged | None, accepted: set[str]
) -> Judged:
    raw, card = item.raw, item.document
    contradiction, gap = doubts_about(item, row, held)
    contradiction = contradiction or (_outdated(item, incomplete) if incomplete else "")
    doubt = contradiction or gap
    if not doubt and raw.judgement is not Judgement.ACCEPTED:
        return Judged(item, _marked(raw, Judgement.SOUND, ""), card)
    if raw.judgement is not Judgement.ACCEPTED and doubt not in accepted:
        return Judged(item, _marked(raw, Judgement.SUSPECT, doubt), card, bool(contradiction))
    raw = _marked(raw, Judgement.ACCEPTED, doubt or raw.doubt)
    return Judged(item, raw, _with_caution(card, row, raw.doubt))


def doubts_about(item: Parsed, row: Document | None, held: Judged | None) -> tuple[str, str]:
    """What the card contradicts, and what it lacks. Both are empty for a sound one."""
    card, before = item.document, held.document if held else None
    contradiction = (row and _against_row(card, row)) or (held and _against_record(item, held)) or ""
    if row and held and not contradiction:
        contradiction = _left_behind(card, row, held)
    if card.doubts:
        return contradiction, "; ".join(card.doubts)
    if row and (lacking := _lacks(card, row)):
        return contradiction, f"the card lacks what its row has: {', '.join(lacking)}"
    if held and before:
        coded = not item.misses
        lacking = _lacks(card, before) + sorted(content(before, coded=coded).keys() - content(card).keys())
        lacking += lost_in_items(before, card) if coded else []
        lacking += ["applicant_address"] * _has_only_the_rows_address(card, row, held)
        lacking += ["status"] * (held.item.confirms and not item.confirms)
        if lacking:
            return contradiction, f"the card lacks what the record has: {', '.join(dict.fromkeys(lacking))}"
    return contradiction, ""


def _against_row(card: Document, row: Document) -> str:
    if _numbers_differ(card, row):
        return f"its row has the number {row.number}, and the card {card.number}"
    if _is_numbered_for_others(card, row):
        return "its row has no number, and the card names another applicant and other goods"
    if card.status is not row.status and Status.UNKNOWN not in (card.status, row.status):
        return f"its row says {row.status}, and the card {card.status}"
    if card.status is Status.ACTIVE and not_in_force(row):
        return f"its row has the unknown status {row.status_raw}, and the card says {card.status}"
    for name in DATES:
        listed, own = getattr(row, name), getattr(card, name)
        if listed and own and listed != own:
            return f"its row has {name} {listed}, and the card {own}"
    return ""


def _left_behind(card: Document, row: Document, held: Judged) -> str:
    """A row may word a name in its own way. But where it had the card's words and has moved on, the card is old."""
    for name in ("applicant.name", "manufacturer.name", "product"):
        get = attrgetter(name)
        if held.item.row and get(row) and get(row) != get(card) == get(held.document) == get(held.item.row) != "":
            return f"its row has a new {name.replace('.', ' ')}, and the card the old one"
    return ""


def _has_only_the_rows_address(card: Document, row: Document | None, held: Judged) -> bool:
    """A parser falls back on the row, which hides that the card has lost its own."""
    get = attrgetter("applicant.address")
    return bool(row and held.item.row and get(held.document) != get(card) == get(row) == get(held.item.row) != "")


def _against_record(item: Parsed, held: Judged) -> str:
    card, before = item.document, held.document
    if item.raw.via is not Via.LIST and _numbers_differ(card, before):
        return f"the record has the number {before.number}, and the card {card.number}"
    if item.raw.via is not Via.LIST and not before.number and _is_of_others(card, before):
        return "the record has no number to tell it by, and the card names another applicant and other goods"
    return _outdated(item, held)


def _outdated(item: Parsed, held: Judged) -> str:
    card, before = item.document, held.document
    latest = min(item.raw.as_of, held.raw.as_of) + timedelta(days=1)  # a stamp that came early outranks nothing
    if card.registry_updated_at and before.registry_updated_at:
        older = card.registry_updated_at < before.registry_updated_at <= latest.timestamp()
    elif before.status_changes:
        lost = len(card.status_changes) < len(before.status_changes)
        older = lost and (bool(card.status_changes) or card.status is not before.status)
    else:
        ours, theirs = card.status_changed_on, before.status_changed_on
        older = bool(ours and theirs and ours < theirs <= latest.date() and card.status is not before.status)
    return f"the card says {card.status}, and is older than one that said {before.status}" if older else ""


def _lacks(card: Document, other: Document) -> list[str]:
    missing = [name for name in ("number", *DATES, "product") if getattr(other, name) and not getattr(card, name)]
    missing += ["applicant_name"] * bool(other.applicant.name and not card.applicant.name)
    return missing + ["status"] * (has_status(other) and not has_status(card))


def _numbers_differ(one: Document, other: Document) -> bool:
    return bool(
        one.number and other.number and one.number != other.number and match_key(one.number) != match_key(other.number)
    )


def _is_of_others(card: Document, before: Document) -> bool:
    return all("" != get(card) != get(before) != "" for get in map(attrgetter, ("applicant.name", "product")))


def _is_numbered_for_others(card: Document, row: Document) -> bool:
    """A row words names in its own way, so they count only where a number has come from nowhere."""
    return bool(card.number) and not row.number and _is_of_others(card, row)


def _challenger(unconfirmed: Parsed | None, item: Parsed) -> Document | None:
    """A look-up has no row of its own, and must not clear a stale card that a walk has just refused."""
    if not (unconfirmed and unconfirmed.row) or item.raw.as_of - unconfirmed.raw.as_of > ROW_STANDS:
        return None
    row, card = unconfirmed.row, item.document
    changed_since = card.status_changed_on and card.status_changed_on >= unconfirmed.raw.as_of.date()
    revives = card.status is Status.ACTIVE and not_in_force(row) and not changed_since
    outlasts = card.valid_until and row.valid_until and card.valid_until > row.valid_until and not changed_since
    return row if revives or outlasts or _numbers_differ(card, row) or _is_numbered_for_others(card, row) else None


def _with_caution(card: Document, row: Document | None, doubt: str) -> Document:
    """An accepted card does not overrule its row in what would make the document valid, or another one."""
    if row and _numbers_differ(card, row):
        card = row
    elif row:
        ends = [day for day in (card.valid_until, row.valid_until) if day]
        card = replace(card, number=row.number or card.number, valid_until=min(ends, default=None))
        if card.status is Status.ACTIVE and not_in_force(row):
            card = with_status_of(card, row)
    return replace(card, warnings=[*card.warnings, f"accepted, since it was the same on a later day: {doubt}"])


def with_status_of(document: Document, row: Document) -> Document:
    return replace(
        document,
        status=row.status,
        status_raw=row.status_raw,
        status_changed_on=row.status_changed_on,
        status_basis=row.status_basis,
    )


def _marked(raw: Raw, judgement: Judgement, doubt: str) -> Raw:
    return raw if (raw.judgement, raw.doubt) == (judgement, doubt) else replace(raw, judgement=judgement, doubt=doubt)
