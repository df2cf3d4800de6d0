"""The status in which each observation showed a record."""

import polars as pl

from certpipe.model.claim import KEY, Face, has_face
from certpipe.store.engine import frames
from certpipe.store.engine.database import Database


def add(database: Database, claims: pl.DataFrame) -> None:
    """Takes them as the fold has judged them. A row and its card are one observation."""
    alone = pl.col("states") & ~pl.col("counts").any().over("id") & pl.col("states").cum_sum().over("id").eq(1)
    seen = (
        claims.select(
            *KEY,
            "id",
            "as_of",
            "status",
            "status_raw",
            "revision",
            "fetched_at",
            "face",
            believed=pl.col("counts") | alone,
        )
        .filter(~has_face(Face.LOST))
        .sort("believed", maintain_order=True)
        .unique(["id", "fetched_at"], keep="last")
    )
    frames.insert(database, "status_observations", seen.drop("id", "face").rename({"fetched_at": "observed_at"}))
