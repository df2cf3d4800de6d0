"""All that was said of each id, parsed. A claim that is written again replaces itself."""

import time
from collections.abc import Collection
from datetime import datetime

import polars as pl

from certpipe.model.claim import CLAIM, FLAG, KEY, NUMBER_CORE, TEXT
from certpipe.model.document import Kind
from certpipe.store.engine import frames
from certpipe.store.engine.database import Database, chunks

KEYS = dict.fromkeys(KEY, TEXT)
_KEY = ", ".join(KEY)
_BY_ID = "source = {source:String} AND kind = {kind:String} AND source_id IN {ids:Array(String)}"


def keys(source: str, kind: Kind, ids: Collection[str]) -> pl.DataFrame:
    found = pl.DataFrame({"source_id": sorted(ids)}, {"source_id": TEXT})
    return found.with_columns(source=pl.lit(source), kind=pl.lit(kind.value)).select(KEY)


def add(database: Database, claims: pl.DataFrame) -> int:
    """Returns the stamp of this writing. A claim that was read from the store goes one step ahead of itself."""
    stamp = time.time_ns() // 1000
    written = pl.col("written") + 1 if "written" in claims.columns else pl.lit(stamp, pl.UInt64)
    frames.insert(database, "claims", claims.select(*CLAIM, written=written))
    return stamp


def add_seen(database: Database, source: str, kind: Kind, ids: Collection[str], at: datetime) -> None:
    """An id keeps only its last sighting, so that a walk which finds nothing new makes the store no larger."""
    for chunk in chunks(ids):
        database.execute(
            f"INSERT INTO claims ({_KEY}, face, as_of, number_key, rank, written) "
            f"SELECT {_KEY}, 'seen', {{at:DateTime64(6)}}, number_key, rank, generation FROM record_versions FINAL "
            f"WHERE {_BY_ID} AND last_seen < {{at:DateTime64(6)}}",
            source=source,
            kind=kind.value,
            ids=chunk,
            at=at,
        )


def of(database: Database, keys: pl.DataFrame) -> pl.DataFrame:
    condition, parameters = frames.of_keys(keys)
    schema = CLAIM | {"written": pl.UInt64()}
    return frames.read(
        database, f"SELECT {', '.join(schema)} FROM claims FINAL WHERE {condition}", schema, **parameters
    )


def known(database: Database, keys: pl.DataFrame, stamp: int) -> pl.DataFrame:
    """Those of which the store has more than the claims that were written with this stamp.

    One is `claimed` if it has other claims, or a record. It is `unparsed` if an archived reply has given no claim: its
    run ended early, or there was damage or an upgrade.
    """
    condition, parameters = frames.of_keys(keys)
    sql = f"""
        SELECT {_KEY}, max(said), max(lacking) FROM (
            SELECT {_KEY}, max(earlier) AS said, max(archived) AND NOT max(parsed) AS lacking FROM (
                SELECT {_KEY}, fetched_at, written != {stamp:d} AS earlier, false AS archived,
                    revision > 0 AND face IN ('line', 'row', 'card') AS parsed FROM claims
                UNION ALL SELECT {_KEY}, fetched_at, false, true, false FROM raw_replies
                UNION ALL SELECT {_KEY}, fetched_at, true, false, false FROM record_versions
            ) WHERE {condition} GROUP BY {_KEY}, fetched_at HAVING said OR lacking
        ) GROUP BY {_KEY}"""
    return frames.read(database, sql, KEYS | {"claimed": FLAG, "unparsed": FLAG}, **parameters)


def namesakes(database: Database, claims: pl.DataFrame) -> pl.DataFrame:
    """The ids that have borne one of these claims' numbers."""
    if not (cores := claims.filter(pl.col("number_key") != "").select(NUMBER_CORE.unique()).to_series().to_list()):
        return pl.DataFrame(schema=KEYS)
    sql = f"""SELECT DISTINCT {_KEY} FROM claims
        WHERE kind IN {{kinds:Array(String)}} AND number_core IN {{cores:Array(String)}}"""
    return frames.read(database, sql, KEYS, kinds=claims["kind"].unique().to_list(), cores=cores)


def withdraw(database: Database, file_id: str) -> pl.DataFrame:
    """Withdraws a file's lines, in the archive and here. Returns their keys."""
    database.execute(
        "INSERT INTO raw_replies SELECT * REPLACE ('withdrawn' AS judgement) "
        "FROM (SELECT * FROM raw_replies FINAL WHERE handle = {file:String} AND judgement != 'withdrawn')",
        file=file_id,
    )
    lines = f"SELECT {_KEY}, fetched_at FROM claims WHERE handle = {{file:String}}"
    lines += f" UNION DISTINCT SELECT {_KEY}, fetched_at FROM raw_replies WHERE handle = {{file:String}}"
    database.execute(
        f"INSERT INTO claims ({_KEY}, fetched_at, face) SELECT *, 'withdrawn' FROM ({lines})", file=file_id
    )
    return frames.read(database, f"SELECT DISTINCT {_KEY} FROM ({lines}) ORDER BY ALL", KEYS, file=file_id)


def ids(database: Database, source: str, kind: Kind) -> list[str]:
    sql = "SELECT DISTINCT source_id FROM claims WHERE source = {source:String} AND kind = {kind:String} ORDER BY ALL"
    return [row[0] for row in database.rows(sql, source=source, kind=kind.value)]


def numbers(database: Database, source: str, kind: Kind, ids: Collection[str]) -> list[tuple[str, str]]:
    """Each id with each number that was said to be its own, believed or not."""
    sql = f"SELECT DISTINCT source_id, number FROM claims WHERE {_BY_ID} AND number != '' ORDER BY ALL"
    found = (database.rows(sql, source=source, kind=kind.value, ids=chunk) for chunk in chunks(ids))
    return [(source_id, number) for rows in found for source_id, number in rows]
