"""Which of the main fields the stored cards lack."""

from datetime import datetime
from typing import NamedTuple

from certpipe.model.partition import Partition
from certpipe.store.engine.database import Database

_BLANK = {
    "product": "product = ''",
    "hs_codes": "empty(hs_codes) AND NOT unresolved",
    "status": "status = 'unknown' AND status_raw = ''",
    "manufacturer": "manufacturer_name = '' AND manufacturer_address = ''",
    "applicant": "applicant_name = '' AND applicant_tax_id = ''",
}
# Many sound cards lack these.
_MINOR = {
    "regulations": "empty(regulations) AND NOT unresolved",
    "tax_id": "applicant_tax_id = ''",
    "address": "applicant_address = ''",
    "labs": "empty(labs)",
}
_BLANK |= _MINOR
FIELDS, MINOR = tuple(_BLANK), tuple(_MINOR)
SAMPLE = 2000
_LACKS = ", ".join(f"if({blank}, '{name}', '')" for name, blank in _BLANK.items())
_CARDS = f"""
    SELECT source_id, fetched_at, first_seen, accepted, arrayStringConcat(arrayFilter(x -> x != '', [{_LACKS}]), ' ')
    FROM record_versions FINAL
    WHERE source = {{source:String}} AND kind = {{kind:String}} AND depth = 'card' AND NOT retired
        AND missing_since IS NULL AND match(number, {{numbers:String}})"""


class Card(NamedTuple):
    source_id: str
    fetched_at: datetime
    first_seen: datetime
    accepted: bool
    lacks: tuple[str, ...]


def of_partition(database: Database, partition: Partition, numbers: str) -> list[Card]:
    """In the order of their fetching. `numbers` is a pattern that narrows them."""
    return _cards(database, partition, numbers, "partition_key = {key:String} ORDER BY fetched_at")


def elsewhere(database: Database, partition: Partition, numbers: str) -> list[Card]:
    return _cards(database, partition, numbers, f"partition_key != {{key:String}} LIMIT {SAMPLE}")


def _cards(database: Database, at: Partition, numbers: str, which: str) -> list[Card]:
    rows = database.rows(f"{_CARDS} AND {which}", source=at.source, kind=at.kind.value, key=at.key, numbers=numbers)
    return [Card(i, fetched, first, accepted, tuple(lacks.split())) for i, fetched, first, accepted, lacks in rows]


def controls(database: Database, source: str, kind: str, limit: int) -> list[str]:
    """Ids whose cards were sound and full when last fetched, the fullest first."""
    sql = f"""
        SELECT source_id FROM (
            SELECT source_id, length(arrayFilter(x -> x != '', [{_LACKS}])) AS gaps, last_seen
            FROM record_versions FINAL
            WHERE source = {{source:String}} AND kind = {{kind:String}} AND depth = 'card' AND missing_since IS NULL
                AND NOT (card_owed OR accepted OR retired)
            LIMIT {SAMPLE}
        ) ORDER BY gaps, last_seen DESC, source_id LIMIT {{limit:UInt32}}"""
    return [row[0] for row in database.rows(sql, source=source, kind=kind, limit=limit)]
