"""Rows whose time decides which of them stands, and that a wrong clock has put in the future."""

from datetime import datetime

from certpipe.model.clock import horizon
from certpipe.model.document import Kind
from certpipe.store.engine.database import Database

_FUTURE = "source = {source:String} AND kind = {kind:String} AND fetched_at > {horizon:DateTime64(6)}"


def mend(database: Database, source: str, kind: Kind, now: datetime) -> None:
    """Sightings in the buffer get today's date. Ids that were set aside become owed again; their replies stay."""
    values = {"source": source, "kind": kind.value, "horizon": horizon(now), "now": now}
    buffered, aside = database.rows(
        f"SELECT (SELECT count() FROM buffered_sightings WHERE {_FUTURE}), "
        f"(SELECT count() FROM set_aside WHERE {_FUTURE})",
        **values,
    )[0]
    if buffered:
        database.execute(
            "INSERT INTO buffered_sightings SELECT * REPLACE ({now:DateTime64(6)} AS fetched_at, 0 AS fingerprint) "
            f"FROM (SELECT * FROM buffered_sightings WHERE {_FUTURE})",
            **values,
        )
        database.execute(f"DELETE FROM buffered_sightings WHERE {_FUTURE}", **values)
    if aside:
        database.execute(f"DELETE FROM set_aside WHERE {_FUTURE}", **values)
