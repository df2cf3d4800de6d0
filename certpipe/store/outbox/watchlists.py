"""Watchlists, the documents that concern them, and the news that they have been told."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, fields
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

from certpipe.store.engine.database import Database, chunks

_KEY = "source, kind, source_id"
_DOCUMENT = "concat(kind, ' ', substringIndex(number_key, ':', -1))"
_ABOUT = f"""{_KEY}, number, number_key, country, applicant_tax_id, manufacturer_tax_id, body_code, hs_codes,
    {_DOCUMENT} AS document"""
_UNFILED = "withdrawn OR origin != 'registry' AND missing_since IS NULL"  # if it vanished, it went with its file
_OURS = "(name, list_created_at) IN (SELECT name, created_at FROM watchlists FINAL WHERE NOT removed)"


def _all(column: str) -> str:
    return f"(SELECT arrayJoin({column}) FROM watchlists FINAL WHERE NOT removed)"


_OF_PARTIES = f"""FROM market_documents WHERE (company_id IN {_all("companies")} OR maker_id IN {_all("companies")}
    OR arrayExists(lab -> lab IN {_all("labs")}, lab_codes))
    AND assumeNotNull((SELECT sum(length(companies) + length(labs)) FROM watchlists FINAL WHERE NOT removed)) > 0"""
# A row may show none of these. The file's line that it has outranked may have shown them.
_ON_CARDS = ("applicant_tax_id", "manufacturer_tax_id", "hs_codes")
_BY_CARD = f"""applicant_tax_id IN {_all("tax_ids")} OR manufacturer_tax_id IN {_all("tax_ids")}
    OR arrayExists(code -> arrayExists(prefix -> startsWith(code, prefix), assumeNotNull((
        SELECT groupUniqArrayArray(hs_prefixes) FROM watchlists FINAL WHERE NOT removed))), hs_codes)"""
_BY_BODY = f"body_code IN {_all('bodies')} OR rightUTF8(body_code, 4) IN {_all('bodies')}"
_OUTRANKED = f"superseded AND NOT retired AND ({_BY_CARD})"
_CONCERNS = f"""(({_KEY}) IN (SELECT {_KEY} {_OF_PARTIES}) OR number_key IN {_all("keys")} OR {_BY_CARD}
    OR {_DOCUMENT} IN (SELECT {_DOCUMENT} FROM record_versions WHERE {_OUTRANKED}) OR {_BY_BODY})"""


@dataclass(frozen=True, kw_only=True)
class Watchlist:
    name: str
    created_at: datetime
    numbers: list[str] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    awaited: list[str] = field(default_factory=list)
    unstated: list[str] = field(default_factory=list)
    tax_ids: list[str] = field(default_factory=list)
    bodies: list[str] = field(default_factory=list)
    hs_prefixes: list[str] = field(default_factory=list)
    companies: list[str] = field(default_factory=list)
    labs: list[str] = field(default_factory=list)
    removed: bool = False


class Item(NamedTuple):
    item_id: str
    topic: str
    subject: str
    text: str


def load(database: Database) -> dict[str, Watchlist]:
    sql = f"SELECT {', '.join(f.name for f in fields(Watchlist))} FROM watchlists FINAL WHERE NOT removed ORDER BY name"
    return {row["name"]: Watchlist(**row) for row in database.dicts(sql)}


def save(database: Database, watchlist: Watchlist) -> None:
    database.insert("watchlists", [asdict(watchlist)])


def cursors(database: Database) -> dict[str, datetime]:
    return dict(database.rows("SELECT name, max(read_to) FROM watchlist_cursors GROUP BY name"))


def advance(database: Database, names: Iterable[str], to: datetime) -> None:
    database.insert("watchlist_cursors", ({"name": name, "read_to": to} for name in names))


def changes(database: Database, since: datetime, oldest: datetime) -> list[dict[str, Any]]:
    """Those of any list's documents, oldest first. History counts only as the arrival of a watched number.

    A row shows no tax id and no HS code, so a record that has just got its card brings its changes since `oldest`.
    """
    carded = f"""SELECT {_KEY} FROM record_versions
        WHERE depth = 'card' AND written >= toUnixTimestamp64Micro({{since:DateTime64(6)}} - INTERVAL 1 HOUR)"""
    logged = f"""FROM change_log FINAL WHERE (logged_at >= {{since:DateTime64(6)}}
            OR NOT historic AND noticed_at > {{oldest:DateTime64(6)}} AND ({_KEY}) IN ({carded}))
        AND NOT (withdrawn OR moot) AND change != 'details' AND (change = 'new' OR NOT historic)"""
    # A correction may have taken a document off a list since its change.
    before = """JSONExtractString(old, 'applicant_tax_id') AS applicant_tax_id,
        JSONExtractString(old, 'manufacturer_tax_id') AS manufacturer_tax_id,
        JSONExtractString(old, 'body_code') AS body_code, JSONExtract(old, 'hs_codes', 'Array(String)') AS hs_codes"""
    corrected = f"""SELECT {_KEY}, {before} FROM change_log
        WHERE change = 'details' AND logged_at >= {{since:DateTime64(6)}} AND ({_BY_CARD} OR {_BY_BODY})"""
    return _concerned(
        database,
        f"""SELECT {_ABOUT}, gone, status, change, old, new, shown_by, historic, noticed_at, logged_at, logged_number
        FROM (
            SELECT {_ABOUT}, {_UNFILED} AS gone, status
            FROM record_versions FINAL WHERE {_CONCERNS} AND ({_KEY}) IN (SELECT {_KEY} {logged})
            UNION ALL
            SELECT {_ABOUT}, gone, status FROM ({corrected}) AS was JOIN (
                SELECT {_KEY}, number, number_key, country, {_UNFILED} AS gone, status FROM record_versions FINAL
                WHERE ({_KEY}) IN (SELECT {_KEY} FROM ({corrected}))
            ) AS is_now USING ({_KEY})
            UNION ALL  -- a status in Russia of a number that no record has
            SELECT DISTINCT {_KEY}, number, substring(source_id, position(source_id, ':') + 1), '', '', '', '', [],
                '', false, '' {logged} AND source = ''
        ) AS held
        JOIN (
            SELECT {_KEY}, change, old, new, shown_by, historic, noticed_at, logged_at, number AS logged_number {logged}
        ) AS log USING ({_KEY})
        WHERE NOT historic OR number_key IN {_all("keys")}
        ORDER BY noticed_at, number, shown_by""",
        since=since,
        oldest=oldest,
    )


def renumbered(database: Database, name: str) -> Sequence[tuple[str, str]]:
    """The old and the new number of each such change since the list's cursor, oldest first."""
    sql = """
        SELECT old, new FROM change_log FINAL WHERE change = 'number' AND NOT withdrawn
            AND logged_at >= (SELECT max(read_to) FROM watchlist_cursors WHERE name = {name:String})
        ORDER BY logged_at"""
    return database.rows(sql, name=name)


def ending(database: Database, first: date, last: date) -> list[dict[str, Any]]:
    return _concerned(
        database,
        f"""SELECT {_ABOUT}, valid_until, first_number FROM documents AS held LEFT JOIN (
            SELECT {_KEY}, argMin(old, shown_by) AS first_number FROM change_log
            WHERE change = 'number' AND old != '' GROUP BY {_KEY}
        ) AS renumbered USING ({_KEY})
        WHERE valid_until BETWEEN {{first:Date32}} AND {{last:Date32}}
            AND status = 'active' AND missing_since IS NULL AND {_CONCERNS} ORDER BY valid_until, number""",
        first=first,
        last=last,
    )


def issued_by(database: Database, body_keys: Sequence[str]) -> list[dict[str, Any]]:
    return _concerned(
        database,
        f"SELECT {_ABOUT} FROM documents WHERE rightUTF8(body_code, 6) IN {{keys:Array(String)}} "
        f"AND status = 'active' AND {_CONCERNS}",
        keys=list(body_keys),
    )


def _concerned(database: Database, select: str, /, **parameters: Any) -> list[dict[str, Any]]:
    """Each document with its `companies`, its `labs` and what its row lacks, if a list watches any of them."""
    if not (rows := database.dicts(select, **parameters)):
        return []
    sql = f"""SELECT {_DOCUMENT}, {", ".join(_ON_CARDS)} FROM record_versions FINAL
        WHERE {_OUTRANKED} AND source_id IN (SELECT source_id FROM record_versions WHERE {_OUTRANKED})"""
    lent = {document: values for document, *values in database.rows(sql)}
    for row in rows:
        row |= {name: row[name] or each for name, each in zip(_ON_CARDS, lent.get(row["document"], ()), strict=False)}
    sql = f"SELECT {_KEY}, [company_id, maker_id], lab_codes {_OF_PARTIES} AND source_id IN {{ids:Array(String)}}"
    found = {
        tuple(key): {"companies": companies, "labs": labs}
        for ids in chunks({row["source_id"] for row in rows}, 20_000)
        for *key, companies, labs in database.rows(sql, ids=ids)
    }
    return [row | found.get((row["source"], row["kind"], row["source_id"]), {}) for row in rows]


def told(database: Database) -> set[tuple[str, str]]:
    """By list and item."""
    return set(map(tuple, database.rows(f"SELECT name, item_id FROM watchlist_news WHERE {_OURS}")))


def post(database: Database, watchlist: Watchlist, message_id: str, items: Sequence[Item], now: datetime) -> None:
    """In one insert, so that a message is there whole or not at all. Their times keep the items in order."""
    shared = {"name": watchlist.name, "list_created_at": watchlist.created_at, "message_id": message_id}
    rows = (shared | item._asdict() | {"told_at": now + timedelta(microseconds=n)} for n, item in enumerate(items))
    database.insert("watchlist_news", rows)


def undelivered(database: Database, channel: str) -> list[tuple[str, str, datetime, list[Item]]]:
    """Each message's id, list, time and items, oldest first. A new channel gets only what no other has had."""
    sent = "SELECT message_id FROM alert_deliveries"
    rows = database.rows(
        f"""SELECT message_id, any(name), min(told_at) AS at,
            arraySort(item -> (item.3, item.5), groupArray((item_id, toString(topic), subject, text, told_at)))
        FROM watchlist_news FINAL WHERE {_OURS} AND message_id NOT IN ({sent} WHERE channel = {{channel:String}})
            AND (message_id NOT IN ({sent}) OR told_at >= (
                SELECT min(delivered_at) FROM alert_deliveries
                WHERE channel = {{channel:String}} AND message_id = 'watchlists'
            ))
        GROUP BY message_id ORDER BY at, message_id""",
        channel=channel,
    )
    return [(message_id, name, at, [Item(*item[:4]) for item in items]) for message_id, name, at, items in rows]


def news(database: Database, watchlist: Watchlist, limit: int) -> list[dict[str, Any]]:
    """Newest first."""
    return database.dicts(
        "SELECT told_at, topic, subject, text, message_id IN (SELECT message_id FROM alert_deliveries) AS sent "
        "FROM watchlist_news FINAL WHERE name = {name:String} AND list_created_at = {at:DateTime64(6)} "
        f"ORDER BY told_at DESC, subject LIMIT {limit:d}",
        name=watchlist.name,
        at=watchlist.created_at,
    )
