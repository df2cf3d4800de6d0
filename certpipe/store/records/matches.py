"""The records that have given numbers or ids, looked up by the thousand."""

from collections.abc import Collection
from datetime import date, datetime
from typing import NamedTuple

from certpipe.model.record import NEVER
from certpipe.store.engine.database import Database, chunks

_KEY = "source, kind, source_id"
_MOST_INDEXED = 20_000  # keys. More hit every granule, and most differ only in their series

# Age is the last doubt that the view raises, so another limit changes no other.
_WITH_ANOTHER_LIMIT = """(
    WITH multiIf(judged.doubt NOT IN ('', 'old'), judged.doubt,
        as_of BETWEEN {since:DateTime64(6)} AND (SELECT until FROM fresh_period), '', 'old') AS other
    SELECT * REPLACE (
        other AS doubt, multiIf(other = '', 'valid', other = 'old', 'ambiguous', judged.verdict) AS verdict
    ) FROM record_validity AS judged
)"""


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
    doubt: str = ""  # why an active record is not valid


def by_number_keys(database: Database, keys: Collection[str], fresh_since: datetime | None = None) -> list[Match]:
    """May also give a record of another series, or one that had such a key before its number was corrected."""
    if len(keys) > _MOST_INDEXED:
        cores = {key.rpartition(":")[2] for key in keys}
        return _matches(database, "substringIndex(number_key, ':', -1)", cores, "NOT superseded", fresh_since)
    return _matches(database, "number_key", keys, "NOT superseded", fresh_since)


def by_source_ids(database: Database, ids: Collection[str], fresh_since: datetime | None = None) -> list[Match]:
    return _matches(database, "source_id", ids, "true", fresh_since)


def of_number(database: Database, key: str) -> list[Match]:
    """Superseded records too."""
    return _matches(database, "number_key", [key], "true")


def _matches(
    database: Database, column: str, values: Collection[str], condition: str, fresh_since: datetime | None = None
) -> list[Match]:
    # With thousands of values a query reads the whole column, so queries are few. A server caps each parameter's
    # length, so each has many parameters.
    found: dict[tuple[str, ...], Match] = {}
    view = _WITH_ANOTHER_LIMIT if fresh_since else "record_validity"
    for batch in chunks(chunks((value for value in values if 0 < len(value) <= 100), 1000), 250):
        parts = {f"part{n}": " ".join(part) for n, part in enumerate(batch)}
        joined = ", ".join(f"{{{name}:String}}" for name in parts)
        wanted = f"SELECT arrayJoin(splitByChar(' ', concatWithSeparator(' ', {joined})))"
        rows = database.rows(
            f"SELECT {', '.join(Match._fields)} FROM {view} WHERE {condition} "
            f"AND ({_KEY}) IN (SELECT {_KEY} FROM record_versions WHERE {column} IN ({wanted}))",
            **parts | ({"since": fresh_since} if fresh_since else {}),
        )
        found |= {row[:3]: Match._make(row) for row in rows}
    return list(found.values())
