"""The records that have given numbers or ids, looked up by the thousand."""

from collections.abc import Collection
from datetime import date, datetime
from typing import NamedTuple

from certpipe.model.record import NEVER
from certpipe.store.engine.database import Database, chunks
from certpipe.store.records.versions import FILE_RANK

_KEY = "source, kind, source_id"


class Match(NamedTuple):
    """What the list check needs of a record."""

    source: str
    kind: str
    source_id: str
    number_key: str
    number: str
    country: str
    verdict: str
    status: str
    registered_on: date | None
    valid_until: date | None
    expired: bool
    applicant_name: str
    url: str
    last_seen: datetime
    missing_since: datetime | None
    as_of: datetime = NEVER
    origin: str = "registry"
    superseded: bool = False
    disputed: bool = False
    status_in_russia: str = ""
    body_code: str = ""


def by_number_keys(database: Database, keys: Collection[str]) -> list[Match]:
    """May also give a record that had one of the keys before its number was corrected."""
    return _matches(database, "number_key", keys, "NOT superseded")


def by_source_ids(database: Database, ids: Collection[str]) -> list[Match]:
    return _matches(database, "source_id", ids, "true")


def of_number(database: Database, key: str) -> list[Match]:
    """Superseded records too."""
    return _matches(database, "number_key", [key], "true")


def holds_unidentified(database: Database) -> bool:
    """Whether any record is keyed by its number."""
    return bool(database.value(f"SELECT 1 FROM record_versions WHERE rank = {FILE_RANK} LIMIT 1"))


def _matches(database: Database, column: str, values: Collection[str], condition: str) -> list[Match]:
    # With thousands of values a query reads the whole column, so queries are few. A server caps each parameter's
    # length, so each has many parameters.
    found: dict[tuple[str, ...], Match] = {}
    for batch in chunks(chunks((value for value in values if 0 < len(value) <= 100), 1000), 250):
        parts = {f"part{n}": " ".join(part) for n, part in enumerate(batch)}
        joined = ", ".join(f"{{{name}:String}}" for name in parts)
        wanted = f"SELECT arrayJoin(splitByChar(' ', concatWithSeparator(' ', {joined})))"
        rows = database.rows(
            f"SELECT {', '.join(Match._fields)} FROM record_validity WHERE {condition} "
            f"AND ({_KEY}) IN (SELECT {_KEY} FROM record_versions WHERE {column} IN ({wanted}))",
            **parts,
        )
        found |= {tuple(row[:3]): Match._make(row) for row in rows}
    return list(found.values())
