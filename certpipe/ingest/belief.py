"""Which cards are believed. Each is held against its row, and against the last card that was believed."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from enum import StrEnum
from functools import cache
from typing import NamedTuple

import polars as pl
from polars import col

from certpipe.language import Text, tr
from certpipe.model.claim import CONTENT, DOCUMENT, HAS_STATUS, ITEM, TEST, Face, Flaw, Role, has_face
from certpipe.model.document import ANY_FIELD, Status
from certpipe.model.record import Via

ROW_STANDS = timedelta(days=7)  # how long a row that no card has confirmed can challenge a looked-up card
_WORDED = ("applicant_name", "manufacturer_name", "product")  # a row may word these in its own way
_COMPARED = [
    *("place", "as_of", "fetched_at", "number", "number_key", "status", "registered_on", "valid_until"),
    *("registry_updated_at", "status_changed_on", "stated", "history", "filled", *_WORDED),
]
_BITS = {field.name: 1 << place for place, field in enumerate(CONTENT)} | {"status": 1 << len(CONTENT)}
_OF_A_ROW = _BITS["status"] + sum(_BITS[field.name] for field in CONTENT if field.role is not Role.DETAIL)
_DETAILS = pl.lit(sum(_BITS.values()) - _OF_A_ROW, pl.UInt64)  # negated, an untyped literal would become null
_CODED = sum(_BITS[field.name] for field in CONTENT if field.coded)
_ENDED = [Status.SUSPENDED.value, Status.PARTLY_SUSPENDED.value, Status.TERMINATED.value, Status.ARCHIVED.value]
_ITEMS = {"products": ITEM, "labs": TEST}
_LEGAL_FORM = r"\b(?:обществ|ограничен|ответствен|акционерн|закрыт|открыт|публичн|индивидуальн|предприним|товарищес)\w*"


class Suspicion(StrEnum):
    ANOTHERS = "another's"
    OLDER = "older"
    THINNER = "thinner"


class Check(NamedTuple):
    suspicion: Suspicion
    holds: pl.Expr
    reason: pl.Expr  # for people. Nothing is decided by it


def earlier(mask: pl.Expr, back: int = 1) -> pl.Expr:
    """The place of the id's latest such claim before this one; with `back` 0, up to this one."""
    found = pl.when(mask).then("place").forward_fill().shift(back)
    return pl.when(found >= col("first_place")).then(found)


def judged(claims: pl.DataFrame) -> pl.DataFrame:
    """Takes them by id, oldest first. Adds each card's `suspicion` with its `reason`, and whether it is `believed`.

    A card's belief rests only on earlier cards', so all are judged at once, and again until no belief changes.
    """
    is_card = col("readable") & has_face(Face.CARD)
    claims = claims.with_columns(believed=is_card, suspicion=pl.lit(""), reason=pl.lit(""))
    if not claims["believed"].any():
        return claims
    is_row = col("readable") & has_face(Face.ROW)
    row = earlier(is_row)
    marked = claims.with_columns(
        is_card=is_card,
        stated=HAS_STATUS,
        history=col("status_changes").list.len(),
        filled=_filled(),
        row=row,
        own_row=pl.when(col("fetched_at").gather(row) == col("fetched_at")).then(row),
        ended_row=earlier(is_row & col("status").is_in(_ENDED)),
        last_row=pl.when(is_row).then("place").max().over("id"),
        repeats=earlier(is_card).is_not_null() & is_card,
    )
    items = dict(_item_counts()) if marked["repeats"].any() else {}
    marked = marked.with_columns(**items, digest=digest() if items else pl.lit(0), lent=_lent() if items else pl.lit(0))
    while True:
        found = _verdicts(_compared(marked, list(items)), tuple(items))
        after = {name: marked[name].clone().scatter(found["place"], found[name]) for name in found.columns[1:]}
        if not items or all(after[name].equals(marked[name]) for name in after):
            return claims.with_columns(**after)
        marked = marked.with_columns(**after)


def digest() -> pl.Expr:
    """Equal for two claims that say the same."""
    return pl.struct(*DOCUMENT, "doubt").hash()


def _compared(claims: pl.DataFrame, items: list[str]) -> pl.DataFrame:
    """Each card beside the claims that it is held against, whose columns bear their names as prefixes."""
    held = earlier(col("believed") & (col("suspicion") != Suspicion.ANOTHERS))
    thin = earlier(col("is_card") & (col("suspicion") == Suspicion.THINNER) & (col("number") != ""))
    cards = claims.with_columns(
        held=held,
        last=earlier(col("believed")),
        held_row=col("own_row").gather(held),
        thin=pl.when(held.is_null() | (thin > held)).then(thin),
    ).filter("is_card")
    others = dict.fromkeys(("row", "last_row", "held_row", "thin"), _COMPARED)
    others |= {
        "ended_row": ["status"],
        "held": [*_COMPARED, *items, "lent"],
        "last": ["digest", "suspicion", "accepted"],
    }
    # A look-up has no row of its own, and must not clear a stale card that a walk has just refused.
    unconfirmed = col("row").is_not_null() & (col("row") > col("held")).fill_null(True)
    listed = col("own_row").is_not_null()
    changed = (col("status_changed_on") >= col("row.as_of").dt.date()).fill_null(False)
    excused = pl.when("unresolved").then(pl.lit(_CODED, pl.UInt64)).otherwise(0)
    return pl.concat(
        [cards, *(taken(claims, names, cards[who]) for who, names in others.items())], how="horizontal"
    ).with_columns(
        listed=listed,
        unconfirmed=unconfirmed,
        challenged=listed | (unconfirmed & ~changed & (col("as_of") - col("row.as_of") <= ROW_STANDS)),
        excused=excused,
        blank=~(col("filled") | excused),
    )


def taken(claims: pl.DataFrame, names: Sequence[str], places: pl.Series) -> pl.DataFrame:
    """These columns of the claims at these places, under the name of the places and a dot."""
    found = claims[list(names)][places]
    found.columns = [f"{places.name}.{name}" for name in names]
    return found


def _verdicts(cards: pl.DataFrame, items: tuple[str, ...]) -> pl.DataFrame:
    checks, first = _checks(items)
    cards = cards.with_columns(check=first)
    failed = [(n, checks[n]) for n in cards["check"].drop_nulls().unique()]
    cards = cards.with_columns(
        suspicion=pl.coalesce(
            *(pl.when(col("check") == n).then(pl.lit(c.suspicion.value)) for n, c in failed), pl.lit("")
        ),
        reason=pl.coalesce(*(pl.when(col("check") == n).then(check.reason) for n, check in failed), pl.lit("")),
    )
    suspect = col("suspicion") != ""
    again = col("last.accepted") & (col("digest") == col("last.digest")) & (col("suspicion") == col("last.suspicion"))
    accepted = col("judged_accepted") | (again.fill_null(False) & suspect)
    return cards.select("place", "suspicion", "reason", accepted=accepted, believed=accepted | ~suspect)


@cache
def _checks(items: tuple[str, ...]) -> tuple[list[Check], pl.Expr]:
    """Also gives the place of the first that holds. With no `items`, no card follows another."""
    listed = col("listed")
    checks = [*_anothers(col("unconfirmed")), *_older(listed, col("challenged")), *_thinner(listed, items)]
    checks = [
        c for c in checks if items or not any(n.startswith(("held.", "thin.")) for n in c.holds.meta.root_names())
    ]
    return checks, pl.coalesce(pl.when(check.holds).then(n) for n, check in enumerate(checks))


def _anothers(unconfirmed: pl.Expr) -> Iterator[Check]:
    def of_others(who: str) -> pl.Expr:
        return _differs(who, "applicant_name") & _differs(who, "product")

    alone = (col("via") != Via.LIST) & ~(unconfirmed & (col("row.number") != "")).fill_null(False)
    others = pl.lit(tr("it has no number to be told by, and the card names another applicant and other goods"))
    dated_otherwise = (col("registered_on") != col("row.registered_on")) | (
        col("valid_until") != col("row.valid_until")
    )
    unnumbered = (col("number") == "") | col("from_row").list.contains("number")
    numberless = col("listed") & (col("row.number") != "") & unnumbered
    first = col("row").is_null() & col("held").is_null()
    for holds, reason in (
        (
            unconfirmed & _differs("row", "number_key"),
            _told(tr("its row has the number {old}, and the card {new}"), "number"),
        ),
        (
            alone & _differs("held", "number_key"),
            _told(tr("the record has the number {old}, and the card {new}"), "number", "held"),
        ),
        (unconfirmed & (col("row.number") == "") & (col("number") != "") & of_others("row"), others),
        (numberless & (dated_otherwise | of_others("row")), pl.lit(tr("it has no number, and is unlike its row"))),
        (alone & (col("held.number") == "") & of_others("held"), others),
        (
            first & _differs("last_row", "number_key") & of_others("last_row"),
            pl.lit(
                tr("it came with no row, and its id has since been listed with another number, applicant and goods")
            ),
        ),
    ):
        yield Check(Suspicion.ANOTHERS, holds, reason)


def _older(listed: pl.Expr, challenged: pl.Expr) -> Iterator[Check]:
    """Where a card and its row differ, nothing tells which is the older."""
    revives = (col("status") == Status.ACTIVE) & col("row.stated") & (col("row.status") != Status.ACTIVE)
    differs = (listed & _differs("row", "status", Status.UNKNOWN)) | (challenged & revives)
    yield Check(Suspicion.OLDER, differs, _told(tr("its row says {old}, and the card {new}"), "status"))
    outlasts = challenged & (col("valid_until") > col("row.valid_until"))
    for name, more in (("registered_on", pl.lit(False)), ("valid_until", outlasts)):
        differs = (listed & (col(name) != col(f"row.{name}"))) | more
        yield Check(Suspicion.OLDER, differs, _told(tr("its row has {name} {old}, and the card {new}"), name))
    for who in ("held", "thin"):
        yield Check(
            Suspicion.OLDER,
            _precedes(who),
            _told(tr("it is older than a card that said {old}, and says {new}"), "status", who),
        )
    # A stale row may come with it, and agree.
    has_ended = col("status_changes").list.eval(pl.element().struct.field("status").is_in(_ENDED)).list.any()
    always_active = (col("status") == Status.ACTIVE) & (col("history") > 0) & ~has_ended
    unaware = always_active & (col("ended_row") >= col("last").fill_null(0))
    told = _told(tr("a row has said {old}, and the card that it has always been {new}"), "status", "ended_row")
    yield Check(Suspicion.OLDER, unaware, told)
    for name in _WORDED:
        kept = (col(name) == col(f"held.{name}")) & (col(name) == col(f"held_row.{name}"))
        reason = pl.lit(tr("its row has a new {name}, and the card the old one", name=name.replace("_", " ")))
        yield Check(Suspicion.OLDER, listed & kept & _differs("row", name), reason)
    ours, theirs = (_name_words(col(name)) for name in ("applicant_name", "row.applicant_name"))
    unlike = (ours.list.len() > 0) & (theirs.list.len() > 0) & (ours.list.set_intersection(theirs).list.len() == 0)
    yield Check(Suspicion.OLDER, listed & unlike, pl.lit(tr("its row names another applicant")))


def _precedes(who: str) -> pl.Expr:
    """By the registry's own stamps. One that came early outranks nothing."""
    latest = pl.min_horizontal("as_of", f"{who}.as_of") + timedelta(days=1)
    stamp, day, count = (col(f"{who}.{name}") for name in ("registry_updated_at", "status_changed_on", "history"))
    other_status = col(f"{who}.stated") & (col("status") != col(f"{who}.status"))
    # It is in force since a day after which the other still said that it was not.
    outlived = (
        (col("status") == Status.ACTIVE) & (col("status_changed_on") == day) & (day < col(f"{who}.as_of").dt.date())
    )
    return (
        pl.when((col("registry_updated_at") != 0) & (stamp != 0))
        .then((col("registry_updated_at") < stamp) & (stamp <= latest.dt.epoch("s")))
        .when(count > 0)
        .then((col("history") < count) & ((col("history") > 0) | other_status))
        .otherwise(((col("status_changed_on") < day) | outlived) & (day <= latest.dt.date()) & other_status)
    )


def _thinner(listed: pl.Expr, items: tuple[str, ...]) -> Iterator[Check]:
    yield Check(Suspicion.THINNER, col("flaw") == Flaw.DOUBTED, col("doubt"))
    blank = col("blank")
    lacking = col("row.filled") & blank & _OF_A_ROW
    yield Check(
        Suspicion.THINNER,
        listed & (lacking != 0),
        pl.lit(tr("the card lacks what its row has: {fields}", fields="")) + _named(lacking),
    )
    if not items:
        return
    # A parser falls back on the row. That must not hide what the card has lost, nor blame it for what the row has.
    lacks, own = tr("the card lacks what the record has: {fields}", fields=""), ~col("held.lent")
    rows_details = col("held.lent") & col("held_row.filled").fill_null(0) & _DETAILS
    lacking = col("held.filled") & ((blank & ~rows_details) | (col("lent") & own & ~col("excused")))
    yield Check(Suspicion.THINNER, lacking != 0, pl.lit(lacks) + _named(lacking))
    for name in (each for each in items if "." in each):
        count = f"{name.partition('.')[0]} count"
        lost = (col(name) < col(f"held.{name}")) & ((col(name) == 0) | (col(count) == col(f"held.{count}")))
        yield Check(Suspicion.THINNER, lost & ~col("unresolved"), pl.lit(lacks + name))


@cache
def _filled() -> pl.Expr:
    """A bit for each field that is not blank."""
    tests = {field.name: field.filled for field in CONTENT} | {"status": HAS_STATUS}
    return pl.sum_horizontal(test.cast(pl.UInt64) * pl.lit(_BITS[name], pl.UInt64) for name, test in tests.items())


def _lent() -> pl.Expr:
    bits = _BITS | {ANY_FIELD: sum(_BITS.values())}
    return col("from_row").list.eval(pl.element().replace_strict(bits, default=0, return_dtype=pl.UInt64)).list.sum()


def _named(bits: pl.Expr) -> pl.Expr:
    def names(values: pl.Series) -> pl.Series:
        found = {each: ", ".join(name for name, bit in _BITS.items() if each & bit) for each in values.unique()}
        return values.replace_strict(found, return_dtype=pl.String)

    return bits.fill_null(0).map_batches(names, pl.String)


@cache
def _item_counts() -> tuple[tuple[str, pl.Expr], ...]:
    """How many goods and tests there are, and how many of them have each field."""

    def has(part: str) -> pl.Expr:
        value = pl.element().struct.field(part)
        return value.list.len() > 0 if part in ("hs_codes", "gtins") else value.cast(pl.String) != ""

    counts = [(f"{name} count", col(name).list.len()) for name in _ITEMS]
    return (*counts, *((f"{n}.{part}", col(n).list.eval(has(part)).list.sum()) for n in _ITEMS for part in _ITEMS[n]))


def _name_words(name: pl.Expr) -> pl.Expr:
    plain = name.str.to_lowercase().str.replace_all("ё", "е", literal=True).str.replace_all(_LEGAL_FORM, "")
    return plain.str.extract_all(r"\w{4,}")


def _differs(who: str, name: str, blank: str = "") -> pl.Expr:
    ours, theirs = col(name), col(f"{who}.{name}")
    return (ours != theirs) & (ours != blank) & (theirs != blank)


def _told(text: Text, name: str, who: str = "row") -> pl.Expr:
    return pl.format(text.format(name=name, old="{}", new="{}"), f"{who}.{name}", name)
