"""What damage has taken from the claims and the archive, as far as other tables still witness it."""

import polars as pl

from certpipe.store.engine import frames
from certpipe.store.engine.database import Database
from certpipe.store.migrate import MIGRATIONS, run_step
from certpipe.store.records.claims import KEYS

_KEY = "source, kind, source_id"
_WRITE_TAKES = 120_000_000  # microseconds at most, from a batch's claims to its records
_SPILL = " SETTINGS join_algorithm = 'grace_hash'"
_ARCHIVED = f"SELECT {_KEY}, fetched_at FROM raw_replies"
_UNARCHIVED = f"""
    INSERT INTO claims ({_KEY}, fetched_at, face) SELECT {_KEY}, fetched_at, 'unarchived'
    FROM (SELECT {_KEY}, fetched_at FROM claims WHERE face = 'card') AS said
    LEFT ANTI JOIN ({_ARCHIVED}) AS kept USING ({_KEY}, fetched_at)"""
_LOST = f"""
    INSERT INTO claims ({_KEY}, fetched_at, face, as_of) SELECT {_KEY}, fetched_at, 'lost', as_of
    FROM (SELECT {_KEY}, observed_at AS fetched_at, as_of FROM status_observations FINAL) AS history
    LEFT ANTI JOIN (
        {_ARCHIVED} UNION ALL SELECT {_KEY}, fetched_at FROM claims WHERE revision > 0 OR face IN ('seen', 'denied')
    ) AS kept USING ({_KEY}, fetched_at)"""


def restore_claims(database: Database) -> None:
    """Those that the archive cannot give back. Call it before any record is folded again."""
    run_step(database, MIGRATIONS / "0003_whole_store" / "35_seeds.sql")


def lagging(database: Database, file_id: str = "") -> pl.DataFrame:
    """The ids whose records are older than their claims: among a file's lines, or else among the latest claims."""
    latest = f"written + {_WRITE_TAKES:d} > (SELECT max(written) FROM record_versions)"
    late = f"FROM claims WHERE {'handle = {file:String}' if file_id else latest}"
    sql = f"""SELECT {_KEY} FROM (
        SELECT {_KEY}, written, true AS claim {late}
        UNION ALL SELECT {_KEY}, written, false FROM record_versions WHERE ({_KEY}) IN (SELECT {_KEY} {late})
    ) GROUP BY {_KEY} HAVING maxIf(written, claim) > maxIf(written, NOT claim) ORDER BY ALL"""
    return frames.read(database, sql, KEYS, file=file_id)


def note_losses(database: Database) -> pl.DataFrame:
    """Has lost cards fetched again, and counts what nothing holds any more against `valid`. Returns their keys."""
    database.execute(_UNARCHIVED + _SPILL)
    database.execute(_LOST + _SPILL)
    return frames.read(database, f"SELECT DISTINCT {_KEY} FROM claims WHERE face IN ('lost', 'unarchived')", KEYS)
