"""What damage has taken from the claims and the archive, as far as other tables still witness it."""

import polars as pl

from certpipe.store.engine import frames
from certpipe.store.engine.database import Database
from certpipe.store.migrate import MIGRATIONS, run_step
from certpipe.store.records.claims import KEYS

_KEY = "source, kind, source_id"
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


def note_losses(database: Database) -> pl.DataFrame:
    """Has lost cards fetched again, and counts what nothing holds any more against `valid`. Returns their keys."""
    database.execute(_UNARCHIVED + _SPILL)
    database.execute(_LOST + _SPILL)
    return frames.read(database, f"SELECT DISTINCT {_KEY} FROM claims WHERE face IN ('lost', 'unarchived')", KEYS)
