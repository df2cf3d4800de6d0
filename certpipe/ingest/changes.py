"""A change is the difference between the old answer and the new one. Learning more is no change."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

import orjson
import polars as pl
from polars import col

from certpipe.model.claim import CONTENT, MOMENT, NUMBER_CORE, TEXT, Face, has_face
from certpipe.model.document import Status
from certpipe.model.record import NEVER, Origin

BACKFILLED_AFTER = timedelta(days=14)
FILES_COME_WITHIN = timedelta(days=60)  # of the day that they speak for
_DETAILS = [field for field in CONTENT if field.name not in ("number", "valid_until")]
_INHERITED = [f"old.{name}" for name in ("status", "stated", "valid_until", "origin", "as_of")]


def with_news(records: pl.DataFrame, claims: pl.DataFrame, now: datetime) -> pl.DataFrame:
    """Takes records beside what readers last saw of them, in the columns `old.*`. Adds their `news`, and `logged`.

    A record's entries are numbered, in microseconds, so that one which two processes log at once stays one.
    """
    shown, was_shown = ~col("withdrawn"), ~col("old.withdrawn").fill_null(True)
    kept, missing = shown & was_shown, col("missing_since").is_not_null() | ~shown
    was_missing = col("old.missing").fill_null(False)
    from_a_file, was_from_a_file = col("origin") != Origin.REGISTRY, col("old.origin") != Origin.REGISTRY
    late = (now.date() - col("registered_on") > BACKFILLED_AFTER).fill_null(from_a_file)
    # An old file's news, or the expiry of a document that only an old file had shown.
    expiry = (
        was_from_a_file & (col("as_of") - col("old.as_of") > FILES_COME_WITHIN) & (col("status") == Status.ARCHIVED)
    )
    dated = now - pl.max_horizontal("as_of", pl.when("heir").then("old.as_of")) > FILES_COME_WITHIN
    historic = pl.when(from_a_file).then(dated).otherwise(expiry).fill_null(False)
    historic &= ~col("has_void")
    new_card = (col("old.fetched_at") > NEVER) & (col("fetched_at") > col("old.fetched_at"))
    was_dated = col("old.valid_until").is_not_null() | (new_card & ~col("old.term_unread"))
    details = _details(records.filter(kept & new_card), claims)
    records = _with_heirs(records).join(details, on="id", how="left", maintain_order="left")
    # Under another kind an id has another record. Readers knew it by the number of the one that it has just left.
    left = pl.when(col("moved") & ~col("old.retired") & (col("old.number_key") != ""))
    formers = {"former": "old.number", "former_key": "old.number_key"}
    records = records.with_columns(
        (left.then(old).max().over("source", "source_id") if records["moved"].any() else pl.lit(None, TEXT)).alias(name)
        for name, old in formers.items()
    )

    def differs(name: str) -> pl.Expr:
        """If damage has taken the record, the log gives its status, and no more is known."""
        known = col("old.generation").is_not_null() | (name == "status")
        return (kept & known | col("heir") & (f"old.{name}" in _INHERITED)) & col(name).ne_missing(col(f"old.{name}"))

    def text(name: str) -> pl.Expr:
        return col(name).cast(pl.String).fill_null("")

    was_stated = (col("old.status") != Status.UNKNOWN) | (col("old.stated") & (col("as_of") > col("old.as_of")))
    # A line had this id by mistake. What it said was another document's, so its number is none and the rest no news.
    misfiled = col("has_void") & was_from_a_file & differs("number_key")
    old_number = pl.when(misfiled).then(pl.lit("")).otherwise(pl.coalesce("former", text("old.number")))
    renumbered = pl.when(~col("retired")).then(col("former_key") != col("number_key")).fill_null(differs("number_key"))
    no_news = historic | misfiled
    blank, never, restated = pl.lit(""), pl.lit(False), differs("status") & was_stated
    first_status = pl.when(restated).then(text("old.status")).otherwise(text("status"))
    entries = {
        "new": (shown & ~was_shown & ~was_missing, blank, first_status, late),
        "returned": (was_missing & ~missing, blank, text("status"), never),
        "number": (renumbered, old_number, text("number"), historic),
        "status": (restated, text("old.status"), text("status"), no_news),
        "valid_until": (differs("valid_until") & was_dated, text("old.valid_until"), text("valid_until"), no_news),
        "details": (col("details_old").is_not_null(), col("details_old"), col("details_new"), historic),
        "vanished": (
            missing & ~was_missing & (shown | was_shown),
            pl.when(shown).then("status").otherwise("old.status"),
            blank,
            never,
        ),
    }
    found = pl.concat(
        records.lazy().filter(holds).select("id", "old.logged", change=pl.lit(change), old=old, new=new, historic=past)
        for change, (holds, old, new, past) in entries.items()
    ).collect()
    place = pl.int_range(1, pl.len() + 1).over("id")
    news = (
        found.with_columns(shown_by=(col("old.logged").dt.epoch("us").fill_null(-1) + place).cast(MOMENT))
        .group_by("id")
        .agg(
            news=pl.struct("change", "shown_by", "old", "new", "historic", noticed_at=pl.lit(now, MOMENT)),
            last=col("shown_by").max(),
        )
    )
    return records.join(news, on="id", how="left", maintain_order="left").with_columns(
        news=col("news").fill_null([]), logged=pl.coalesce("last", "old.logged", pl.lit(NEVER, MOMENT))
    )


def _with_heirs(records: pl.DataFrame) -> pl.DataFrame:
    """A new record that takes a number over is an `heir`. It is compared with what readers saw of the one before."""
    outranked = records.filter("superseded", ~pl.any_horizontal("old.superseded", "old.retired", "old.missing"))
    if outranked.is_empty():
        return records.with_columns(heir=False)
    left = outranked.sort("old.as_of", "id").select("kind", *_INHERITED, core=NUMBER_CORE, left="number_key")
    arrived = records.filter(col("old.withdrawn").is_null(), ~pl.any_horizontal("superseded", "retired", "withdrawn"))
    heirs = (
        arrived.select("id", "kind", "number_key", core=NUMBER_CORE)
        .join(left, on=["kind", "core"], maintain_order="right")
        .filter((col("left") == col("number_key")) | (col("left") == col("core")))
        .unique("id", keep="last")
    )
    return records.with_columns(heir=False).update(heirs.select("id", *_INHERITED, heir=True), on="id")


def _details(records: pl.DataFrame, claims: pl.DataFrame) -> pl.DataFrame:
    """Between the card that readers saw and the new one. Today's parser has read both, so a better one is no change."""
    found: list[tuple[int, str, str]] = []
    if not records.is_empty():
        names = [field.name for field in _DETAILS]
        cards = claims.filter(has_face(Face.CARD), "states").select("id", "as_of", "unresolved", "revision", *names)
        pairs = records.select("id", "fetched_at", "old.fetched_at")
        new, old = (pairs.join(cards, left_on=["id", at], right_on=["id", "as_of"]) for at in pairs.columns[1:])
        differing = new.join(old, on=["id", "revision"], suffix="_old").filter(
            pl.any_horizontal(col(name).ne_missing(col(f"{name}_old")) for name in names)
        )
        for row in differing.unique("id").iter_rows(named=True):
            if changed := list(_changed(row)):
                was, now = (orjson.dumps({name: row[name + end] for name in changed}).decode() for end in ("_old", ""))
                found.append((row["id"], was, now))
    return pl.DataFrame(found, {"id": pl.UInt32, "details_old": pl.String, "details_new": pl.String}, orient="row")


def _changed(row: dict[str, Any]) -> Iterator[str]:
    for field in _DETAILS:
        old, new = row[f"{field.name}_old"], row[field.name]
        comparable = not (field.coded and (row["unresolved"] or row["unresolved_old"]))
        if comparable and new and field.blank not in (old, new) and not _keeps(old, new):
            yield field.name


def _keeps(old: Any, new: Any) -> bool:
    """Whether the new value only fills blanks of the old. The order of a list means nothing."""
    if old == new or not old:
        return True
    if isinstance(old, dict):
        return all(_keeps(old[name], new[name]) for name in old)
    if not isinstance(old, list) or len(old) != len(new):
        return False
    return sorted(map(repr, old)) == sorted(map(repr, new)) or all(map(_keeps, old, new))
