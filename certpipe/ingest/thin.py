"""Finds runs of cards that lack what nearly all cards of their register have. No such card gives itself away."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from certpipe.ingest.commit import Batch, commit
from certpipe.ingest.parsing import Parsed, parse
from certpipe.model.partition import Partition
from certpipe.model.record import Judgement
from certpipe.model.source import Source
from certpipe.store.engine.database import Database
from certpipe.store.facts import archive, dictionaries
from certpipe.store.records import missing_fields
from certpipe.store.records.missing_fields import FIELDS, MINOR, Card

NEARLY_ALL = 0.95
BASELINE = 20  # cards, below which a share says nothing
STRETCH = 20  # cards fetched in a row


def demote(database: Database, source: Source, partition: Partition, since: datetime, now: datetime) -> set[str]:
    """Marks and names the thin cards of a partition, to be asked for again. `since` is when this run began."""
    thin = find(database, source, partition, since)
    entries = dictionaries.load(database, source.name) if thin else {}
    for raws in archive.replies(database, source.name, partition.kind, thin):
        marked = [
            replace(
                raw, judgement=Judgement.THIN, doubt=f"one of a run of cards with no {', '.join(thin[raw.source_id])}"
            )
            for raw in raws
            if raw.is_card and raw.judgement is Judgement.SOUND
        ]
        results = (parse(source, partition.kind, raw, entries) for raw in marked)
        parsed = [item for item in results if isinstance(item, Parsed)]
        commit(database, source, partition.kind, Batch(raws=marked, parsed=parsed, now=now, entries=entries))
    return set(thin)


def find(database: Database, source: Source, partition: Partition, since: datetime) -> dict[str, list[str]]:
    """The ids, with what each lacks."""
    cards = missing_fields.of_partition(database, partition, source.full_cards)
    thin: dict[str, list[str]] = {}
    for name in FIELDS:
        run = _run(cards, name, since)
        if run and _is_expected(database, source, partition, cards, name, since):
            for card in run:
                thin.setdefault(card.source_id, []).append(name)
    return thin


def _run(cards: Sequence[Card], name: str, since: datetime) -> list[Card]:
    def lacking(some: Sequence[Card]) -> list[Card]:
        return [card for card in some if name in card.lacks and not card.accepted]

    if len(lacking(cards)) < 2:
        return []
    fetched = [card for card in cards if card.fetched_at >= since]
    new = [card for card in fetched if card.first_seen >= since]
    limits = [(cards, 2, 0.1), (new, 3, 0.1), (fetched, 3, 0.5)]
    for some, least, share in [(cards, 5, 0.5), (new, 5, 0.5)] if name in MINOR else limits:
        if len(lacking(some)) >= max(least, share * len(some)):
            return lacking(some)
    # A bad minute is a small part of a large day.
    stretches = (lacking(cards[start : start + STRETCH]) for start, card in enumerate(cards) if name in card.lacks)
    enough = STRETCH if name in MINOR else STRETCH / 2
    return list({card: None for stretch in stretches if len(stretch) >= enough for card in stretch})


def _is_expected(
    database: Database, source: Source, partition: Partition, cards: Sequence[Card], name: str, since: datetime
) -> bool:
    if sum(card.accepted and name in card.lacks for card in cards) >= max(2, len(cards) / 10):
        return False  # it has been asked about, and is this partition's way
    earlier = [card for card in cards if card.fetched_at < since]
    if len(earlier) >= BASELINE / 2 and _share(earlier, name) >= NEARLY_ALL:
        return True
    if len(others := missing_fields.elsewhere(database, partition, source.full_cards)) >= BASELINE:
        if _share(others, name) >= NEARLY_ALL:
            return True
        if not source.full_cards:
            return False
    if name in MINOR:
        return False
    # With nothing to compare with, the source's own word counts, or the partition's majority.
    demanded = bool(source.full_cards) and name != "manufacturer"
    return demanded or _share(cards, name) >= (0.75 if name in ("hs_codes", "manufacturer") else 0.5)


def _share(cards: Sequence[Card], name: str) -> float:
    return sum(name not in card.lacks for card in cards) / len(cards)
