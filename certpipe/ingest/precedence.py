"""One document from all that is believed of an id, in whatever order it arrived."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import IntEnum
from itertools import takewhile
from typing import Any

from certpipe.clean.number import match_key
from certpipe.ingest.doubts import Judged
from certpipe.ingest.fields import DATES, DETAILS, PARTIES, PARTY, STATUS, has_status, is_blank
from certpipe.ingest.parsing import Parsed
from certpipe.model.document import Document, Party, Status
from certpipe.model.record import Judgement, Origin, Raw


class Weight(IntEnum):
    ROW = 0
    FILE = 1
    CARD = 2


@dataclass(frozen=True, slots=True)
class Statement:
    """The part of an observation that is believed."""

    item: Parsed
    raw: Raw
    document: Document
    weight: Weight
    as_of: datetime

    @property
    def confirms(self) -> bool:
        """For the status."""
        return self.item.confirms and has_status(self.document)


def in_order(observations: Iterable[Parsed], horizon: datetime) -> list[Parsed]:
    """Oldest first. A time beyond the horizon outranks nothing, and of two for one moment `active` yields."""
    return sorted(
        observations,
        key=lambda item: (
            item.raw.as_of <= horizon,
            item.raw.as_of,
            item.raw.origin is Origin.REGISTRY,
            item.document.status is not Status.ACTIVE,
            item.raw.fetched_at,
        ),
    )


def statement_of(judged: Judged) -> Statement | None:
    item, raw = judged.item, judged.raw
    if judged.believed:
        weight = Weight.CARD if raw.is_card else Weight.ROW if raw.origin is Origin.REGISTRY else Weight.FILE
        return Statement(item, raw, judged.document, weight, raw.as_of)
    # Of a card that only lacks something, as much is believed as a row would say.
    part = judged.document if raw.judgement is Judgement.THIN else None if judged.contradicts else item.row
    return Statement(item, raw, part, Weight.ROW, raw.as_of) if part else None


def fold(statements: Sequence[Statement]) -> Document:
    """Takes them oldest first. Status, number and dates are the latest; the rest is the best; a blank wipes nothing."""
    if len(statements) == 1:
        return statements[0].document
    latest = statements[::-1]
    best = [each.document for each in sorted(latest, key=lambda each: -each.weight)]
    values = {name: _first(best, name) for name in DETAILS}
    values |= {role: _party([getattr(document, role) for document in best]) for role in PARTIES}
    values |= {name: _first([each.document for each in _dating(latest, name)], name) for name in DATES}
    key = match_key(_first([each.document for each in latest], "number"))
    values["number"] = next(document.number for document in best if match_key(document.number) == key)
    if streak := present_streak(statements):
        told_by = max(reversed(streak), key=lambda each: each.weight).document
        values |= {name: getattr(told_by, name) for name in STATUS}
    return replace(best[0], **values)


def present_streak(statements: Sequence[Statement]) -> list[Statement]:
    """Those that have confirmed for the present status since it last changed, oldest first."""
    latest = [each for each in reversed(statements) if each.confirms]
    return list(takewhile(lambda each: each.document.status is latest[0].document.status, latest))[::-1]


def _first(candidates: Sequence[Any], name: str) -> Any:
    values = [getattr(candidate, name) for candidate in candidates]
    return next((value for value in values if not is_blank(value)), values[0])


def _dating(latest: Sequence[Statement], name: str) -> Sequence[Statement]:
    """An end date can be lifted, so an accepted card that has none hides the older ones."""
    for index, each in enumerate(latest):
        if name == "valid_until" and each.raw.judgement is Judgement.ACCEPTED and not each.document.doubts:
            return latest[: index + 1]
    return latest


def _party(best: Sequence[Party]) -> Party:
    """One company's name never gets another's address."""
    named = [party for party in best if party.name or party.tax_id] or best
    first = named[0]

    def is_same(party: Party) -> bool:
        return party.tax_id == first.tax_id or not (party.tax_id and first.tax_id)

    same = [party for party in best if is_same(party)]
    return Party(**{name: _first(same, name) for name in PARTY})
