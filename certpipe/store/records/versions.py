"""Records. Each is written whole, by the fold, and never amended."""

import time
from collections.abc import Collection, Sequence

import polars as pl

from certpipe.model.claim import DAY, DOCUMENT, FLAG, KEY, MOMENT, TEXT
from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.store.engine import frames
from certpipe.store.engine.database import Database, chunks

_COLUMNS = [
    *(*KEY, *DOCUMENT, "partition_key", "first_seen", "last_seen", "status_since", "previous_status", "missing_since"),
    *("origin", "as_of", "depth", "fetched_at", "listed_at", "fingerprint", "revision", "rank", "versioned", "cards"),
    *("unresolved", "unlisted", "card_owed", "accepted", "disputed", "earliest_end", "term_unread", "superseded"),
    *("retired", "withdrawn", "gainsaid", "news", "logged"),
]
# What a status sweep compares. One that has vouched for a version holds for the next if none of these has changed.
_SWEPT = ("status", "valid_until", "partition_key", "as_of", "disputed")
_OLD = {
    **dict.fromkeys(("status", "number", "number_key", "origin", "partition_key"), TEXT),
    **dict.fromkeys(
        ("withdrawn", "retired", "superseded", "card_owed", "term_unread", "disputed", "missing", "stated", "folded"),
        FLAG,
    ),
    **dict.fromkeys(("as_of", "fetched_at", "logged"), MOMENT),
    **dict.fromkeys(("valid_until", "earliest_end"), DAY),
    "told": pl.List(TEXT),  # see `change_log.reconciled`
    "generation": pl.UInt32(),
    **dict.fromkeys(("status_written", "fingerprint"), pl.UInt64()),
}
OLD = dict.fromkeys(KEY, TEXT) | {f"old.{name}": dtype for name, dtype in _OLD.items()}


def last(database: Database, keys: pl.DataFrame) -> pl.DataFrame:
    """Of each record as it stands, what its next version is compared with, in the columns `old.*`."""
    condition, parameters = frames.of_keys(keys)
    sql = (
        "WITH missing_since IS NOT NULL AS missing, status_raw != '' AS stated, emptyArrayString() AS told "
        f"SELECT {', '.join([*KEY, *_OLD])} FROM record_versions FINAL WHERE {condition}"
    )
    return frames.read(database, sql, OLD, **parameters)


def add(database: Database, records: pl.DataFrame) -> None:
    """In one insert, which also logs their news.

    No clock decides which version stands. A writer reads the generation, then the claims, and writes the next
    generation; of two who do so at once, the one who saw more claims wins.
    """
    written = pl.lit(time.time_ns() // 1000, pl.UInt64)
    unchanged = pl.all_horizontal(pl.col(name).eq_missing(pl.col(f"old.{name}")) for name in _SWEPT)
    stored = records.select(
        *_COLUMNS,
        folded=True,
        generation=pl.col("old.generation").fill_null(0) + 1,
        observations="claims",
        written=written,
        status_written=pl.when(unchanged).then("old.status_written").otherwise(written),
    )
    frames.insert(database, "record_versions", stored)


def documents(database: Database, source: str, kind: Kind, ids: Collection[str]) -> pl.DataFrame:
    schema = {"source_id": TEXT} | DOCUMENT
    sql = (
        f"SELECT {', '.join(schema)} FROM record_versions FINAL "
        "WHERE source = {source:String} AND kind = {kind:String} AND source_id IN {ids:Array(String)}"
    )
    found = (frames.read(database, sql, schema, source=source, kind=kind.value, ids=chunk) for chunk in chunks(ids))
    return pl.concat([pl.DataFrame(schema=schema), *found])


def issued_elsewhere(database: Database, partition: Partition, countries: Sequence[str]) -> set[str]:
    sql = """
        SELECT source_id FROM record_versions FINAL
        WHERE source = {source:String} AND kind = {kind:String} AND partition_key = {key:String}
            AND country NOT IN {countries:Array(String)}"""
    at = partition
    rows = database.rows(sql, source=at.source, kind=at.kind.value, key=at.key, countries=list(countries))
    return {row[0] for row in rows}


def last_shown(database: Database, source: str, kind: Kind, limit: int) -> list[str]:
    """The ids of cards that existed when last asked for, to serve as controls."""
    sql = """
        SELECT source_id FROM record_versions FINAL
        WHERE source = {source:String} AND kind = {kind:String} AND missing_since IS NULL
            AND (depth = 'card' OR listed_at > 0)
        ORDER BY last_seen DESC LIMIT {limit:UInt32}"""
    return [row[0] for row in database.rows(sql, source=source, kind=kind.value, limit=limit)]


def latest_numbers(database: Database, source: str) -> list[str]:
    """For each kind, the number that the registry has shown most recently."""
    sql = "SELECT argMax(number, last_seen) FROM records WHERE source = {source:String} AND number != '' GROUP BY kind"
    return [number for (number,) in database.rows(sql, source=source)]
