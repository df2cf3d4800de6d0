"""The part of the fold that keeps one company's name from getting another's address or id."""

import polars as pl
from polars import col

from certpipe.clean.names import may_be_one
from certpipe.model.claim import FLAG, PARTIES


def with_parties(claims: pl.DataFrame) -> pl.DataFrame:
    """Adds for each role whether the claim speaks of the party that the best claim names."""
    claims = claims.with_columns(col("states").alias(role) for role in PARTIES)
    if not claims["id"].is_duplicated().any():
        return claims
    # The best may give a name alone, or an id alone. What the others add to that must be of one party too.
    for telling in (("name", "tax_id", "ogrn"), ("tax_id", "ogrn"), ("name",)):
        best = {
            role: pl.when(role, pl.any_horizontal(col(f"{role}_{each}") != "" for each in telling)).then("merit")
            for role in PARTIES
        }
        claims = claims.with_columns(
            (merit.max().over("id") % claims.height).alias(f"best_{role}") for role, merit in best.items()
        ).with_columns(map(_agrees, PARTIES))
    return claims


def _agrees(role: str) -> pl.Expr:
    def same(name: str) -> pl.Expr:
        own, best = col(name), col(name).gather(f"best_{role}")
        return pl.when(own != "", best != "").then(own == best)

    name, by_id = f"{role}_name", pl.coalesce(same(f"{role}_tax_id"), same(f"{role}_ogrn"))
    paired = col("fetched_at") == col("fetched_at").gather(f"best_{role}")  # a row and its card word a name in two ways
    reworded = pl.when(role, by_id.is_null(), ~paired, ~same(name))
    by_name = reworded.then(pl.struct(name, best=col(name).gather(f"best_{role}"))).map_batches(_alike, FLAG)
    return col(role) & pl.coalesce(by_id, by_name, True)


def _alike(pairs: pl.Series) -> pl.Series:
    found = [may_be_one(*pair.values()) for pair in pairs.drop_nulls()]
    return pl.repeat(None, len(pairs), dtype=FLAG, eager=True).scatter(pairs.is_not_null().arg_true(), found)
