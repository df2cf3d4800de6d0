"""The embedded store has this machine's clock. If that was ahead for a while, some claims now lie in the future."""

from dataclasses import replace
from datetime import datetime

import polars as pl
from polars import col

from certpipe.model.claim import KEY
from certpipe.model.clock import horizon
from certpipe.model.document import Kind
from certpipe.store.engine.database import Database
from certpipe.store.facts import archive
from certpipe.store.records import change_log, claims


def corrected(database: Database, held: pl.DataFrame, fetched: pl.DataFrame | None, now: datetime) -> pl.DataFrame:
    """Whichever clock was wrong, such a claim came before the reply that has just been `fetched` for its id."""
    future = col("as_of") > horizon(now)
    if fetched is None or not held.select(future.any()).item():
        return held
    back = pl.duration(microseconds=col("as_of").rank("dense", descending=True).over(KEY))
    moved = (
        held.filter(future)
        .join(fetched.group_by("source_id").agg(came=col("as_of").min()), on="source_id")
        .with_columns(as_of=col("came") - back)
        .drop("came")
    )
    for (source, kind), some in moved.group_by("source", "kind"):
        times = {(source_id, at): as_of for source_id, at, as_of in some["source_id", "fetched_at", "as_of"].rows()}
        for raws in archive.replies(database, source, Kind(kind), set(some["source_id"])):
            late = [replace(raw, speaks_for=at) for raw in raws if (at := times.get((raw.source_id, raw.fetched_at)))]
            archive.add(database, source, Kind(kind), archive.framed(late))
    claims.add(database, moved)
    change_log.redate(database, moved.select(KEY).unique(), now)
    return pl.concat([held.join(moved, on=[*KEY, "fetched_at", "face"], how="anti"), moved])
