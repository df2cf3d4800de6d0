"""Accepts a doubted card that the registry has given again on a later day."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import takewhile

from certpipe.ingest.commit import Batch, commit
from certpipe.ingest.dossier import gather
from certpipe.ingest.doubts import is_anothers, judge
from certpipe.ingest.parsing import Parsed
from certpipe.ingest.precedence import in_order
from certpipe.model.clock import horizon
from certpipe.model.document import Kind
from certpipe.model.record import Judgement
from certpipe.model.source import Source
from certpipe.store.engine.database import Database, chunks
from certpipe.store.facts import dictionaries
from certpipe.store.records import missing_fields

APART = timedelta(hours=12)  # midnight does not end a bad hour


def repeated(
    database: Database, source: Source, kind: Kind, ids: Collection[str], since: datetime, now: datetime
) -> list[Parsed]:
    """The doubted cards that came after `since`, and are the same as on an earlier day.

    Cards with other documents' numbers count only where some card has been sound.
    """
    any_sound = bool(missing_fields.controls(database, source.name, kind, 1))
    entries, found = dictionaries.load(database, source.name), []
    for chunk in chunks(sorted(ids)):
        for dossier in gather(database, source, kind, chunk, [], lambda: entries).values():
            cards = [each for each in judge(in_order(dossier.observations, horizon(now))) if each.raw.is_card]
            doubted = list(takewhile(lambda each: not each.believed, reversed(cards)))
            if not doubted or not since <= (at := doubted[0].raw.as_of) <= horizon(now):
                continue
            last = doubted[0]
            if (any_sound or not is_anothers(last.document, dossier.observations)) and any(
                each.document == last.document
                and at - each.raw.as_of >= APART
                and source.day_at(each.raw.as_of) < source.day_at(at)
                for each in doubted
            ):
                found.append(replace(last.item, raw=replace(last.raw, judgement=Judgement.ACCEPTED)))
    return found


def accept(database: Database, source: Source, kind: Kind, cards: Sequence[Parsed], now: datetime) -> None:
    for chunk in chunks(cards, 500):
        commit(database, source, kind, Batch(raws=[item.raw for item in chunk], parsed=chunk, now=now))
