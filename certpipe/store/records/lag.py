"""Claims that a kill has left unfolded: they are written before their records, in a statement of their own."""

from datetime import datetime, timedelta

import polars as pl

from certpipe.store.engine import frames
from certpipe.store.engine.database import Database
from certpipe.store.records.claims import KEYS

_KEY = ", ".join(KEYS)
_SINCE = "written > assumeNotNull((SELECT sum(written) FROM folded_to FINAL))"


def unfolded(database: Database) -> pl.DataFrame:
    """The ids with a claim that is newer than their record, if they have one. Some may be being folded now."""
    sql = f"""SELECT {_KEY} FROM (
        SELECT {_KEY}, written, true AS claim FROM claims WHERE {_SINCE}
        UNION ALL SELECT {_KEY}, written, false FROM record_versions WHERE {_SINCE}
    ) GROUP BY {_KEY} HAVING maxIf(written, claim) > maxIf(written, NOT claim) ORDER BY ALL"""
    return frames.read(database, sql, KEYS)


def has_waited(database: Database, span: timedelta) -> bool:
    """Whether a claim of that age has not been looked at."""
    sql = f"""SELECT 1 FROM claims
        WHERE {_SINCE} AND written < toUnixTimestamp64Micro(now64(6) - toIntervalSecond({{span:UInt32}})) LIMIT 1"""
    return bool(database.value(sql, span=int(span.total_seconds())))


def note_folded(database: Database, before: datetime) -> None:
    database.insert("folded_to", [{"written": int(before.timestamp() * 1e6)}])
