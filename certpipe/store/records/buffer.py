"""Records that wait for their number."""

from datetime import datetime

import polars as pl

from certpipe.model.claim import KEY
from certpipe.model.document import Kind
from certpipe.store.engine import frames
from certpipe.store.engine.database import Database

_REGISTER = "source = {source:String} AND kind = {kind:String}"


def add(database: Database, records: pl.DataFrame) -> None:
    """The first sighting of each, and the last."""
    kept = [*KEY, "partition_key", "fingerprint", "unlisted", "card_owed"]
    ends = (records.select(*kept, fetched_at=at) for at in ("first_seen", "last_seen"))
    frames.insert(database, "buffered_sightings", pl.concat(ends))


def awaiting_number(database: Database, source: str, kind: Kind, flagged_since: datetime) -> list[str]:
    """The buffer, and the records that left it without a number and were first seen after `flagged_since`."""
    sql = f"""
        SELECT source_id FROM buffer WHERE {_REGISTER}
        UNION DISTINCT
        SELECT source_id FROM records
        WHERE {_REGISTER} AND source_id IN (SELECT source_id FROM buffered_sightings WHERE {_REGISTER})
            AND number_missing AND missing_since IS NULL AND first_seen > {{since:DateTime64(6)}}"""
    return sorted(row[0] for row in database.rows(sql, source=source, kind=kind.value, since=flagged_since))


def waiting(database: Database, source: str, kind: Kind) -> set[str]:
    sql = f"SELECT source_id FROM buffer WHERE {_REGISTER}"
    return {row[0] for row in database.rows(sql, source=source, kind=kind.value)}
