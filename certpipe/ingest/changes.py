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
_HANDED = ("status", "valid_until", "origin", "as_of")
_KNOWN = ("stated", "term_unread")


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
    had_card = col("old.fetched_at") > NEVER
    new_card = had_card & (col("fetched_at") > col("old.fetched_at"))
    # A row or a line may only have left the last day out. Learning it is news if that ends a document in force.
    in_force = (col("old.status") == Status.ACTIVE) & (now - col("old.as_of") <= FILES_COME_WITHIN)
    in_force &= ~(col("old.earliest_end") < now.date()).fill_null(False)
    ends = in_force & (col("valid_until") < now.date())
    told = new_card | ((had_card | ends) & (col("as_of") > col("old.as_of")))  # and not merely read better
    was_dated = col("old.valid_until").is_not_null() | (told & ~col("old.term_unread"))
    details = _details(records.filter(kept & new_card), claims)
    compared = _handed_over(records).join(details, on="id", how="left", maintain_order="left")
    # Under another kind an id has another record. Readers knew it by the number of the one that it has just left.
    left = pl.when(col("moved") & ~col("old.retired") & (col("old.number_key") != ""))
    formers = {"former": "old.number", "former_key": "old.number_key"}
    compared = compared.with_columns(
        (left.then(old).max().over("source", "source_id") if records["moved"].any() else pl.lit(None, TEXT)).alias(name)
        for name, old in formers.items()
    )

    def differs(name: str) -> pl.Expr:
        """If damage has taken the record, the log gives its status, and no more is known."""
        known = col("old.generation").is_not_null() | (name == "status")
        handed = (col("heir") | col("leaver")) & (name in _HANDED)
        return (kept & known | handed) & col(name).ne_missing(col(f"old.{name}"))

    def text(name: str) -> pl.Expr:
        return col(name).cast(pl.String).fill_null("")

    was_stated = (col("old.status") != Status.UNKNOWN) | (col("old.stated") & (col("as_of") > col("old.as_of")))
    # A line had this id by mistake. What it said was another document's, so its number is none and the rest no news.
    misfiled = col("has_void") & was_from_a_file & differs("number_key")
    old_number = pl.when(misfiled).then(pl.lit("")).otherwise(pl.coalesce("former", text("old.number")))
    renumbered = pl.when(~col("retired")).then(col("former_key") != col("number_key")).fill_null(differs("number_key"))
    no_news = historic | misfiled
    # An earlier format took the word of a row that its card disputes. Doubting that row revives nothing.
    doubted = col("disputed") & (col("status") == Status.ACTIVE)
    reread = (~col("old.folded") & doubted & (col("as_of") <= col("old.as_of"))).fill_null(False)
    blank, never, restated = pl.lit(""), pl.lit(False), differs("status") & was_stated & ~reread
    first_status = pl.when(restated).then(text("old.status")).otherwise(text("status"))
    entries = {
        "new": (shown & ~was_shown & ~was_missing, blank, first_status, late),
        "returned": ((was_missing | col("lapsed")) & ~missing, blank, first_status, never),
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
    outranked = col("superseded") | (col("retired") & shown)
    known = (col("heir") & (col("placed") | late)) | col("lapsed")
    moot = {"new": known, "returned": col("heir"), "vanished": col("leaver")}
    found = pl.concat(
        compared.lazy()
        .filter(holds, ~col("old.told").list.contains(change + new).fill_null(False))
        .select("id", "old.logged", old=old, new=new, historic=past, moot=outranked | moot.get(change, never))
        .with_columns(change=pl.lit(change))
        for change, (holds, old, new, past) in entries.items()
    ).collect()
    place = pl.int_range(1, pl.len() + 1).over("id")
    news = (
        found.with_columns(shown_by=(col("old.logged").dt.epoch("us").fill_null(-1) + place).cast(MOMENT))
        .group_by("id")
        .agg(
            news=pl.struct("change", "shown_by", "old", "new", "historic", "moot", noticed_at=pl.lit(now, MOMENT)),
            last=col("shown_by").max(),
        )
    )
    return records.join(news, on="id", how="left", maintain_order="left").with_columns(
        news=col("news").fill_null([]), logged=pl.coalesce("last", "old.logged", pl.lit(NEVER, MOMENT))
    )


def _handed_over(records: pl.DataFrame) -> pl.DataFrame:
    """Several records answer for a number in turn, and the one that comes or goes logs how the two differ.

    An `heir` gets as `old.*` what readers saw of the record before it, unless that had `lapsed`. A `leaver` gets what
    they see of the record that it uncovers. A recent document is new again until it is `placed` by firm and goods.
    """
    answered = (~col("old.superseded") & (col("old.retired") == col("old.withdrawn"))).fill_null(False)
    answers, was_shown = ~col("superseded") & ~col("retired"), ~col("old.withdrawn").fill_null(True)
    records = records.with_columns(heir=False, leaver=False, lapsed=False, placed=False)
    if not records.select((answered & ~answers).any()).item():
        return records
    numbered = records.filter(col("number_key") != "").with_columns(core=NUMBER_CORE)
    former = numbered.filter(answered).sort(was_shown, "old.as_of", "id").unique(["kind", "core"], keep="last")
    pairs = numbered.filter(answers).join(former.filter(~answers, ~col("moved")), on=["kind", "core"], suffix="_was")
    keys = col("number_key"), col("number_key_was")
    pairs = pairs.filter((keys[0] == keys[1]) | (keys[0] == col("core")) | (keys[1] == col("core"))).sort("id")
    lapsed = col("old.missing_was") | col("old.withdrawn_was")
    inherited = (pl.when(~lapsed).then(f"old.{name}_was").alias(f"old.{name}") for name in (*_HANDED, *_KNOWN))
    placed = (col("applicant_tax_id_was") != "") & (col("hs_codes_was").list.len() > 0)
    heirs = pairs.filter(~was_shown).select("id", *inherited, heir=~lapsed, lapsed=lapsed, placed=placed)
    left = pairs.filter("old.superseded", was_shown, "withdrawn_was", ~lapsed, col("missing_since").is_null())
    leavers = left.select(*_HANDED, id="id_was", leaver=True).unique("id", keep="last")
    return records.update(heirs, on="id", include_nulls=True).update(leavers, on="id", include_nulls=True)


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
