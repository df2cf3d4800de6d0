"""The log of changes. A record's own entries reach it with the record, through the view `record_news`."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

import polars as pl
from polars import col

from certpipe.clean.number import match_key
from certpipe.model.claim import FLAG, KEY, MOMENT, TEXT
from certpipe.model.record import BY_NUMBER
from certpipe.store.engine import frames
from certpipe.store.engine.database import Database

LONGEST_INSERT = timedelta(minutes=5)  # from the stamping of an entry to its appearing
_KEY = ", ".join(KEY)
_LOGGED = dict.fromkeys(KEY, TEXT) | {"logged": MOMENT, "status": TEXT, "missing": FLAG, "restated": FLAG}
_LOGGED |= {"told": pl.List(TEXT)}
_LAST_OF = "argMaxIf(change || new, shown_by, change = '{}' AND NOT withdrawn)"
_TOLD = ", ".join(map(_LAST_OF.format, ("number", "valid_until", "details")))


def add(database: Database, entries: Sequence[Mapping[str, object]]) -> None:
    """Those that no record brings with it."""
    database.insert("change_log", entries)


def reconciled(database: Database, keys: pl.DataFrame, old: pl.DataFrame) -> pl.DataFrame:
    """What readers last saw of these records. After damage or a crash, the log and a record can be out of step.

    Where the log is ahead, `old.told` has its last entries, each as its change and its new value in one text.
    """
    condition, parameters = frames.of_keys(keys)
    sql = f"""
        SELECT {_KEY}, max(shown_by), argMaxIf(new, shown_by, change IN ('new', 'status') AND NOT withdrawn),
            argMaxIf(change, shown_by, change IN ('new', 'vanished', 'returned') AND NOT withdrawn) = 'vanished',
            countIf(change = 'status') > 0, [{_TOLD}]
        FROM change_log FINAL WHERE {condition} AND change != 'status_in_russia' GROUP BY ALL"""
    both = old.join(frames.read(database, sql, _LOGGED, **parameters), on=KEY, how="full", coalesce=True)
    unlogged = both.filter("old.folded", (col("logged") < col("old.logged")).fill_null(True))
    if not unlogged.is_empty():
        _log_again(database, unlogged)
    ahead = (
        (col("logged") > col("old.logged")).fill_null(True) & (col("status") != "") & col("old.folded").fill_null(True)
    )
    lost = ahead & col("old.withdrawn").is_null()
    untold = col("old.disputed") & col("restated")  # since an upgrade, it may have a status that was never logged
    return both.with_columns(
        pl.when(ahead | untold).then("status").otherwise("old.status").alias("old.status"),
        pl.when(ahead | col("old.withdrawn")).then("missing").otherwise("old.missing").alias("old.missing"),
        pl.when(ahead).then("told").otherwise("old.told").alias("old.told"),
        pl.when(lost).then(False).otherwise("old.withdrawn").alias("old.withdrawn"),
        (col("old.stated") | col("restated").fill_null(False)).alias("old.stated"),
        pl.max_horizontal("logged", "old.logged").alias("old.logged"),
    ).select(old.columns)


def _log_again(database: Database, keys: pl.DataFrame) -> None:
    """The store died between a record and its entries. Entries that damage took have been read, and stay lost."""
    condition, parameters = frames.of_keys(keys)
    database.execute(
        f"""INSERT INTO change_log ({_KEY}, number, change, shown_by, old, new, noticed_at, historic, moot, backfilled)
        SELECT {_KEY}, number, entry.change, entry.shown_by, entry.old, entry.new, entry.noticed_at, entry.historic,
            entry.moot, entry.historic AND entry.change = 'new'
        FROM (SELECT {_KEY}, number, news FROM record_versions FINAL WHERE {condition}) ARRAY JOIN news AS entry
        WHERE (SELECT count() FROM damaged_parts WHERE table_name = 'change_log') = 0""",
        **parameters,
    )


def statuses_in_russia(database: Database) -> dict[str, str]:
    """By the key of a number, as the log of changes last gave it. Several records may answer for a number in turn."""
    rows = database.rows(
        "SELECT if(source = '', source_id, ''), number, new FROM change_log FINAL "
        "WHERE change = 'status_in_russia' ORDER BY shown_by"
    )
    return {unheld.removeprefix(BY_NUMBER) or match_key(number): status for unheld, number, status in rows}


def redate(database: Database, keys: pl.DataFrame, now: datetime) -> None:
    """Brings back the entries that a wrong clock put in the future."""
    condition, parameters = frames.of_keys(keys)
    database.execute(
        "INSERT INTO change_log SELECT * REPLACE ({now:DateTime64(6)} AS noticed_at, amendments + 1 AS amendments) "
        f"FROM (SELECT * FROM change_log FINAL WHERE {condition} AND noticed_at > {{now:DateTime64(6)}})",
        now=now,
        **parameters,
    )


def settled_to(database: Database, margin: timedelta = LONGEST_INSERT) -> datetime:
    """No entry is yet to appear with an earlier `logged_at`. Ask this before reading the log."""
    moment: datetime = database.value("SELECT now64(6, 'UTC')")
    return moment - margin
