"""The part of the fold that looks across records: at those with one number, and at one id under several kinds."""

import polars as pl
from polars import col

from certpipe.model.claim import ACTIVE, NUMBER_CORE, Face, has_face
from certpipe.model.record import FILE_RANK


def answered(card_at: pl.Expr, line_at: pl.Expr) -> pl.Expr:
    """Whether a claim is answered, given when a believed card and a line last said that the document is in force."""
    return ((card_at > col("at")) | (col("line") & (line_at > col("at")))).fill_null(False)


def compared(records: pl.DataFrame, claims: pl.DataFrame) -> pl.DataFrame:
    """Adds `retired` and `superseded`, and holds against each record what stands unanswered against its namesakes.

    Two records that a national register shows are two documents, whatever their numbers. A file's id may be wrong.
    """
    standing = col("exists") & ~col("waiting")
    newest = pl.when(standing).then("listed_at").rank("ordinal", descending=True).over("source", "source_id") == 1
    moved = col("one_id_space") & standing & ~newest if records["one_id_space"].any() else pl.lit(False)
    records = records.with_columns(moved=moved, retired=moved | ~col("exists"), superseded=False)
    records = records.with_columns(
        lesser=(col("rank") > 0) | col("lined"), stray=col("reply").is_null() & col("denied_at").is_not_null()
    )
    if not records["lesser"].any():
        return records
    facts = ("id", "source_id", "rank", "versioned", "registry_updated_at", "exists", "claims", "lesser", "stray")
    present = records.filter(~col("moved")).select(*facts, "source", "kind", "number_key", "one_id_space", former=False)
    named = (
        pl.concat([present, _under_former_numbers(present, claims)], how="diagonal")
        .with_columns(core=NUMBER_CORE)
        .filter(col("number_key") != "", col("lesser").any().over("kind", "core"))
    )
    bare, other_bare = col("number_key") == col("core"), col("number_key_other") == col("core")
    same, rank, other_rank = col("number_key") == col("number_key_other"), col("rank"), col("rank_other")
    pairs = named.join(named, on=["kind", "core"], suffix="_other").filter(
        col("id") != col("id_other"),
        col("lesser") | col("lesser_other"),
        same | bare | other_bare,
        ~col("former") & (~col("former_other") | ((rank > 0) & (rank >= other_rank))),
    )
    if pairs.is_empty():
        return records
    stamp, other_stamp = col("registry_updated_at"), col("registry_updated_at_other")
    later = (other_stamp > stamp) | ((other_stamp == stamp) & (col("source_id_other") > col("source_id")))
    outdated = same & col("versioned") & (other_rank == rank) & later & col("exists_other")
    # A team's own table may leave out the series.
    outranked = pl.when(same).then(
        (other_rank < rank) | (col("stray") & ~col("stray_other") & (other_rank == rank))
    ).otherwise(bare & (rank == FILE_RANK)) & col("exists_other")
    ranked = pairs.group_by("id").agg(
        outranked=(outranked | outdated).any(),
        outdated=outdated.any(),
        others=col("claims_other").sum(),
        replaced=(col("renumbered_other") & (other_rank < rank)).any(),
    )
    # The denial of an id says nothing of other ids. That of a number stands against each lesser register's copy.
    denied = has_face(Face.DENIED)
    unanswered = claims.filter("open", ~denied | (col("number_key") != "")).select(
        "id", "at", "line", "against", "valid_until", denier=pl.when(denied).then("rank")
    )
    # A lesser register's card does not answer a national one's.
    card_at = pl.when((rank <= other_rank) | col("line")).then("card_at")
    stands = ~answered(card_at, col("line_at")) & ((rank > 0) | (other_rank > 0) | (col("line") & col("against")))
    # Only the register can say that one version outdates another. A line with no last day lifts no other line's.
    unanswered = unanswered.filter(col("line") | ~col("id").is_in(ranked.filter("outdated")["id"].implode()))
    unlifted = col("line") & col("endless") & ~(col("card_at") > col("at")).fill_null(False)
    doubts = (
        pairs.join(unanswered, left_on="id_other", right_on="id")
        .join(records.select("id", "card_at", "line_at", endless=col("valid_until").is_null()), on="id")
        .with_columns(stands=(rank > col("denier")).fill_null(stands))
        .group_by("id")
        .agg(
            contradicted=(col("stands") & col("against")).any(),
            others_end=pl.when(col("stands") | unlifted).then("valid_until").min(),
        )
    )
    return (
        records.join(ranked, on="id", how="left", maintain_order="left")
        .join(doubts, on="id", how="left", maintain_order="left")
        .with_columns(
            superseded=col("outranked").fill_null(False),
            disputed=col("disputed") | pl.any_horizontal("contradicted", "replaced").fill_null(False),
            earliest_end=pl.min_horizontal("earliest_end", "others_end"),
            claims=col("claims") + col("others").fill_null(0),
        )
    )


def with_twins(records: pl.DataFrame) -> pl.DataFrame:
    """Adds `gainsaid`. Nobody can tell which of a number's documents is meant, so none is in force unless all are.

    Its own card cannot answer that, so it is kept apart from `disputed`, which has the card fetched again.
    """
    shown = ~(col("retired") | col("superseded") | col("waiting")) & (col("number_key") != "")
    number = pl.when(shown).then("number_key")
    if not records.select((shown & pl.struct("kind", number).is_duplicated()).any()).item():
        return records.with_columns(gainsaid=False)
    doubted = ~ACTIVE | col("disputed") | col("term_unread") | col("missing_since").is_not_null()
    end = pl.min_horizontal("valid_until", "earliest_end").min().over("kind", number)
    return records.with_columns(
        gainsaid=shown & ~doubted & doubted.any().over("kind", number),
        earliest_end=pl.when(shown & (end < col("valid_until")).fill_null(True)).then(end).otherwise("earliest_end"),
        claims=pl.when(shown).then(col("claims").sum().over("kind", number)).otherwise("claims"),
    )


def _under_former_numbers(records: pl.DataFrame, claims: pl.DataFrame) -> pl.DataFrame:
    """A lesser copy may keep a kind that its document has left, and must not outlive it. A left number is in doubt."""
    shown = claims.filter("states", ~col("line")).select("source", "source_id", "kind", "number_key").unique()
    same_kind = col("kind") == col("kind_now")
    left = pl.when(same_kind).then(col("number_key") != col("number_key_now")).otherwise("one_id_space")
    both = shown.join(records, on=["source", "source_id"], suffix="_now")
    renumbered = ~col("number_key_now").str.ends_with(NUMBER_CORE) & (col("number_key_now") != "")
    return both.filter(left).with_columns(former=True, exists=False, renumbered=renumbered)
