"""What has changed in a document, as against what we have merely learned of it."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass
from datetime import datetime, timedelta
from typing import Any

import orjson

from certpipe.clean.number import match_key
from certpipe.ingest.fields import content, has_status
from certpipe.ingest.precedence import Statement, Weight, fold
from certpipe.model.change import Change
from certpipe.model.document import Document, Status
from certpipe.model.record import NEVER, Origin, Record

BACKFILLED_AFTER = timedelta(days=14)
FILES_COME_WITHIN = timedelta(days=60)  # of the day that they speak for


def arrival(record: Record, at: datetime) -> Change:
    registered = record.document.registered_on
    late = at.date() - registered > BACKFILLED_AFTER if registered else record.origin is not Origin.REGISTRY
    return Change(
        source_id=record.raw.source_id,
        change="new",
        shown_by=NEVER,
        noticed_at=at,
        number=record.document.number,
        new=record.document.status,
        backfilled=late,
        historic=late,
    )


def since(statements: Sequence[Statement], confirmed: datetime, carded: datetime) -> Iterator[Change]:
    """The changes that statements show after the record's last one, and after its last card.

    Both sides of each comparison are read by today's parser, so a better parser changes nothing.
    """
    card: Statement | None = None
    for index, each in enumerate(statements):
        after_card = card if each.weight is Weight.CARD else None
        found: list[tuple[str, str, str]] = []
        if index and each.as_of > min(confirmed, carded if after_card else confirmed):
            before, after = fold(statements[:index]), fold(statements[: index + 1])
            if each.as_of > confirmed:
                found += _vitals(before, after, was_told=after_card is not None)
            if after_card and each.as_of > carded:
                found += _details(after_card, each)
        for change, old, new in found:
            yield Change(
                source_id=each.raw.source_id,
                change=change,
                shown_by=each.raw.fetched_at,
                noticed_at=each.raw.seen_at,
                number=after.number,
                old=old,
                new=new,
                historic=_is_history(statements[index - 1], each),
            )
        if each.weight is Weight.CARD:
            card = each


def _is_history(before: Statement, each: Statement) -> bool:
    """An old file's news, or the expiry of a document that only an old file had shown."""
    if each.raw.origin is not Origin.REGISTRY:
        return each.raw.seen_at - each.as_of > FILES_COME_WITHIN
    stale = before.raw.origin is not Origin.REGISTRY and each.as_of - before.as_of > FILES_COME_WITHIN
    return stale and each.document.status is Status.ARCHIVED


def _vitals(before: Document, after: Document, *, was_told: bool) -> Iterator[tuple[str, str, str]]:
    if has_status(before) and before.status is not after.status:
        yield "status", before.status, after.status
    if match_key(before.number) != match_key(after.number):
        yield "number", before.number, after.number
    if before.valid_until != after.valid_until and (before.valid_until or was_told):
        yield "valid_until", str(before.valid_until or ""), str(after.valid_until or "")


def _details(before: Statement, after: Statement) -> Iterator[tuple[str, str, str]]:
    coded = not (before.item.misses or after.item.misses)
    old, new = (
        content(each.document, coded=coded) | {"registered_on": each.document.registered_on} for each in (before, after)
    )
    if names := [name for name in old if old[name] and new.get(name) and not _keeps(old[name], new[name])]:
        was, now = (orjson.dumps({name: values[name] for name in names}).decode() for values in (old, new))
        yield "details", was, now


def _keeps(old: Any, new: Any) -> bool:
    """Whether the new value only fills blanks of the old. The order of a list means nothing."""
    if old == new or not old:
        return True
    if is_dataclass(old):
        return all(_keeps(getattr(old, each.name), getattr(new, each.name)) for each in fields(old))
    if not isinstance(old, list) or len(old) != len(new):
        return False
    return sorted(map(repr, old)) == sorted(map(repr, new)) or all(map(_keeps, old, new))
