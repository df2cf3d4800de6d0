"""The records that have given numbers or ids, looked up by the thousand."""

from collections.abc import Collection
from datetime import date, datetime
from operator import itemgetter
from typing import NamedTuple

from certpipe.model.record import NEVER
from certpipe.store.engine.database import Database

_MAKER = r"replaceRegexpAll(replaceAll(lowerUTF8(manufacturer_name), 'ё', 'е'), '[^\\pL\\pN]+', ' ')"  # as its index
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
    missing_since: datetime | None
    as_of: datetime = NEVER
    origin: str = "registry"
    superseded: bool = False
    disputed: bool = False
    status_in_russia: str = ""
    body_code: str = ""
    doubt: str = ""  # why an active record is not valid
    production: str = "unknown"
    batch_size: str = ""
    product: str = ""
    manufacturer_name: str = ""
    manufacturer_tax_id: str = ""
    hs_codes: str = ""
    replaced_by: str = ""
    # The details, which only `fit` needs.
    depth: str = "card"
    manufacturer_country: str = ""
    places: str = ""  # the maker's addresses
    brands: str = ""
    models: str = ""
    articles: str = ""
    gtins: str = ""
    item_text: str = ""


# Lists come as text, which the driver reads several times as fast.
_LISTS = {
    "hs_codes": "hs_codes",
    "places": "arrayPushBack(production_sites, manufacturer_address)",
    "brands": "brands",
    "models": "arrayMap(item -> item.3, products)",
    "articles": "arrayMap(item -> item.4, products)",
    "gtins": "arrayFlatten(arrayMap(item -> item.6, products))",
    "item_text": "arrayFilter(x -> x != product, arrayConcat(arrayMap(item -> item.1, products), item_descriptions))",
}
_READ = {
    name: f"arrayStringConcat(arrayDistinct(arrayFilter(x -> x != '', {of})), '; ')" for name, of in _LISTS.items()
}
# The driver then makes each value once, and not once for each row.
_READ |= {name: f"toLowCardinality({name})" for name in ("verdict", "doubt", "status_in_russia")}
_READ["as_of"] = "toDateTime(as_of, 'UTC')"
_COLUMNS = [_READ.get(name, name) for name in Match._fields]
_DETAILS = {name: Match._field_defaults[name] for name in Match._fields[Match._fields.index("depth") :]}


def by_number_keys(
    database: Database, keys: Collection[str], fresh_since: datetime | None = None, *, details: bool = False
) -> list[Match]:
    """May also give others: of another series, with the same id elsewhere, or that once had such a key."""
    if len(keys) > _MOST_INDEXED:
        cores = dict.fromkeys([key.rpartition(":")[2] for key in keys])
        return _matches(database, "substringIndex(number_key, ':', -1)", cores, "NOT superseded", fresh_since, details)
    return _matches(database, "number_key", keys, "NOT superseded", fresh_since, details)


def by_source_ids(
    database: Database, ids: Collection[str], fresh_since: datetime | None = None, *, details: bool = False
) -> list[Match]:
    return _matches(database, "source_id", ids, "true", fresh_since, details)


def of_number(database: Database, key: str) -> list[Match]:
    """Superseded records too."""
    return [match for match in _matches(database, "number_key", [key], "true") if match.number_key == key]


def in_doubt(database: Database, keys: Collection[str], doubts: Collection[str]) -> list[str]:
    """Those of the keys that a record with one of these doubts has. It reads no wide column."""
    query = """SELECT DISTINCT number_key FROM record_validity WHERE doubt IN {doubts:Array(String)}
        AND source_id IN (SELECT source_id FROM record_versions WHERE number_key IN terms)"""
    return database.search(query, keys, itemgetter(0), doubts=list(doubts)) if keys else []


def successors(database: Database, numbers: Collection[str]) -> dict[str, list[str]]:
    """The keys of the records that say they replace each number."""
    query = "SELECT replaces, groupUniqArray(number_key) FROM record_versions WHERE replaces IN terms GROUP BY replaces"
    return dict(database.search(query, numbers, tuple)) if numbers else {}


def by_maker_words(database: Database, words: Collection[str]) -> dict[str, list[tuple[str, list[str]]]]:
    """The names that have each word, with the keys of their records that may be valid. A common word gives none."""
    query = f"""SELECT word, groupArray((manufacturer_name, keys)) FROM (
        SELECT manufacturer_name, groupUniqArray(1001)(number_key) AS keys FROM record_versions
        WHERE hasAnyTokens({_MAKER}, {{words:Array(String)}}) AND status = 'active'
            AND production NOT IN ('batch', 'single') AND ifNull(valid_until >= yesterday(), true)
        GROUP BY manufacturer_name
    ) ARRAY JOIN arrayDistinct(splitByChar(' ', {_MAKER})) AS word WHERE word IN {{words:Array(String)}}
    GROUP BY word HAVING count() <= 100 AND sum(length(keys)) <= 1000"""
    return dict(database.rows(query, words=list(words))) if words else {}


def _matches(
    database: Database,
    column: str,
    values: Collection[str],
    condition: str,
    fresh_since: datetime | None = None,
    details: bool = False,
) -> list[Match]:
    """In one query, since with thousands of values it reads whole columns."""
    if not values:
        return []
    unread = [] if details else [f"toLowCardinality('{value}')" for value in _DETAILS.values()]
    columns = ", ".join(_COLUMNS[: len(_COLUMNS) - len(unread)] + unread)
    sql = f"""
        SELECT {columns} FROM {_WITH_ANOTHER_LIMIT if fresh_since else "record_validity"}
        WHERE {condition} AND source_id IN (SELECT source_id FROM record_versions WHERE {column} IN terms)"""
    return database.search(sql, filter(None, values), Match._make, since=fresh_since or NEVER)
