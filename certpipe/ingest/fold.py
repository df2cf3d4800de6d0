"""Records from claims, and from nothing else. No store and no clock; the order of the claims does not matter."""

from functools import cache
from typing import NamedTuple

import polars as pl
from polars import col

from certpipe.ingest import belief, namesakes
from certpipe.ingest.belief import Suspicion, earlier
from certpipe.ingest.parties import with_parties
from certpipe.language import tr
from certpipe.model.claim import (
    ACTIVE,
    FIELDS,
    HAS_STATUS,
    KEY,
    MOMENT,
    NUMBER_CORE,
    PARTIES,
    Face,
    Field,
    Flaw,
    Given,
    Term,
    has_face,
)
from certpipe.model.document import Status
from certpipe.model.record import NEVER, NUMBER_WAIT, Depth, Origin, Via

_JUDGEMENTS = {"judged_accepted": Face.ACCEPTED, "withdrawn": Face.WITHDRAWN, "unarchived": Face.UNARCHIVED}
_LINE, _ROW, _CARD, _SEEN, _DENIED = map(has_face, (Face.LINE, Face.ROW, Face.CARD, Face.SEEN, Face.DENIED))
_SEEN_AT = pl.when(_LINE).then("fetched_at").otherwise("as_of")
_STATUS, _DATES = ("status", "status_raw"), ("registered_on", "valid_until")
_GOODS = ("products", "hs_codes", "okpd2_codes", "production_sites")
_MAKER = ("manufacturer_name", "manufacturer_address")
_NEVER = pl.lit(NEVER, MOMENT)


class Folded(NamedTuple):
    records: pl.DataFrame  # one for each id. It is no record yet unless it `exists`, and has stopped `waiting`
    claims: pl.DataFrame  # with what was made of each


def fold(claims: pl.DataFrame) -> Folded:
    claims = _with_goods_joined(with_parties(_standing(belief.judged(_ordered(claims)))))
    places = claims.group_by("id", maintain_order=True).agg(**_places())
    records = namesakes.compared(_records(claims, places), claims)
    return Folded(namesakes.with_twins(_settled(records)), claims)


def _ordered(claims: pl.DataFrame) -> pl.DataFrame:
    """By id and time, with each judgement as a flag of the claim that it judges. At one moment, `active` yields."""
    judges = has_face(*_JUDGEMENTS.values())
    judged = claims.select(judges.any()).item()
    flags = {
        name: has_face(face).any().over(*KEY, "fetched_at") if judged else pl.lit(False)
        for name, face in _JUDGEMENTS.items()
    }
    claims = (
        claims.with_columns(**flags, claims=pl.len().over(KEY), core=NUMBER_CORE)
        .filter(~judges)
        .sort(*KEY, "as_of", col("face").cast(pl.Enum(Face)), ~ACTIVE, "fetched_at")
        .with_row_index("place")
        .with_columns(
            id=pl.struct(KEY).rle_id(),
            readable=has_face(Face.LINE, Face.ROW, Face.CARD) & (col("flaw") != Flaw.UNREADABLE),
            accepted=col("judged_accepted"),
        )
    )
    # A line with a number that the registry has never shown under its id is another document's. A team may have
    # numbered its rows itself, so until the registry shows the id, it is the latest line's.
    named = col("readable") & (col("core") != "") & ~col("withdrawn")
    space = col("id")
    if claims["one_id_space"].any():  # then an id is taken, whatever the kind that it was shown under
        space = pl.when(col("one_id_space").any()).then(space.min()).otherwise(space).over("source", "source_id")
    claims = claims.with_columns(space=space)
    latest = col("core").gather(_last(named).over("space"))
    foreign = (
        pl.when((named & ~_LINE).any().over("space"))
        .then(~(named & ~_LINE).any().over("space", "core"))
        .otherwise((col("origin") == Origin.IMPORT) & (col("core") != latest))
    )
    misfiled = _LINE & named & foreign
    return claims.with_columns(
        first_place=pl.when(col("id").diff().fill_null(1) != 0).then("place").forward_fill(), misfiled=misfiled
    ).with_columns(void=col("withdrawn") | col("misfiled"))


def _standing(claims: pl.DataFrame) -> pl.DataFrame:
    """Adds which claims give fields (`states`) and the status (`counts`), and which stand `against` being valid."""
    disputes = col("suspicion").is_in([Suspicion.ANOTHERS.value, Suspicion.OLDER.value]) & ~col("believed")
    paired = _ROW & _CARD.shift(-1) & (col("fetched_at") == col("fetched_at").shift(-1)) & (col("id").diff(-1) == 0)
    paired = paired.fill_null(False)
    # Of an accepted card that is another's, only the row is taken.
    own = pl.when(_CARD).then(col("believed") & (col("suspicion") != Suspicion.ANOTHERS)).otherwise(~col("void"))
    firm = col("readable") & own & ~(paired & disputes.shift(-1))
    half = (paired & ~col("readable").shift(-1)) | (col("flaw") == Flaw.UNCARDED)
    claims = claims.with_columns(firm=firm, disputes=disputes, half=half)
    # Until something is believed, the last row is better than nothing. It stays if that has its number or its goods.
    claims = claims.with_columns(first_firm=pl.when("firm").then("place").min().over("id"))
    early = _ROW & col("readable") & (col("place") < col("first_firm")).fill_null(True)
    borne_out = ((col(name) == col(name).gather("first_firm")) & (col(name) != "") for name in ("core", "product"))
    stopgap = (col("place") == _last(early).over("id")) & pl.any_horizontal(col("first_firm").is_null(), *borne_out)
    repeated = earlier(col("firm") & ~_LINE & HAS_STATUS)
    claims = claims.with_columns(
        *(pl.when(_SEEN).then(col(n).gather(repeated).fill_null(col(n))).otherwise(n).alias(n) for n in _STATUS),
        states=col("firm") | stopgap.fill_null(False),
    ).with_columns(says=(col("states") | _SEEN) & HAS_STATUS)

    def latest(mask: pl.Expr) -> pl.Expr:
        return col("as_of").gather(earlier(col("says") & mask, 0))

    # Only a newer card answers a registry. A newer line can answer a line.
    carded = latest(_CARD & ACTIVE)
    answered = [(latest(~_LINE & ~ACTIVE), carded), (latest(_LINE & ~ACTIVE), latest((_CARD | _LINE) & ACTIVE))]
    revives = pl.any_horizontal(ended.is_not_null() & ~(answer > ended).fill_null(False) for ended, answer in answered)
    last_state = col("status_changes").list.last().struct.field("status")
    ended = pl.when(HAS_STATUS).then(~ACTIVE).otherwise((last_state != Status.ACTIVE).fill_null(False))
    unclear = col("flaw").is_in([Flaw.UNREADABLE.value, Flaw.UNSURE.value]) | has_face(Face.LOST, Face.DENIED)
    # A hollow card may hide that it has ended: it has no status, or neither it nor its row has the last day any more.
    dated = col("valid_until").is_not_null()
    lost_end = ~dated & ~(paired & dated).shift(1, fill_value=False) & earlier(col("states") & dated).is_not_null()
    unclear |= _CARD & ~col("believed") & (~HAS_STATUS | lost_end)
    claims = claims.with_columns(
        counts=col("says") & ~(ACTIVE & revives),
        against=ended | unclear | col("disputes"),
        at=pl.when(col("flaw") == Flaw.UNDATED).then("fetched_at").otherwise("as_of"),
        card_at=pl.when(col("says") & ACTIVE & _CARD).then("as_of").max().over("id"),
        line_at=pl.when(col("says") & ACTIVE & _LINE).then("as_of").max().over("id"),
        line=_LINE,
        merit=col("place").cast(pl.Int64) + (_CARD.cast(pl.Int64) * 2 + _LINE.cast(pl.Int64)) * claims.height,
    )
    claims = claims.with_columns(present=col("status").gather(_last(col("counts")).over("id")))
    before = _last(col("counts") & (col("status") != col("present"))).over("id")
    # Only a card changes a card's number, or makes a term longer. A newer line can do so for a line.
    claims = claims.with_columns(
        last_card=_last(col("believed")).over("id"),
        last_line=_last(col("states") & _LINE & col("valid_until").is_not_null()).over("id"),
    )
    named = col("states") & (col("core") != "")
    number = col("core").gather(pl.coalesce(_last(named & (col("place") == col("last_card"))), _last(named)).over("id"))
    current = (col("as_of") >= col("as_of").gather("last_card")).fill_null(True)
    return claims.with_columns(
        bounds=col("states") & current & (~_LINE | (col("place") == col("last_line"))),
        open=~col("withdrawn")
        & (~col("misfiled") | col("against"))
        & ~namesakes.answered(col("card_at"), col("line_at")),
        before=before,
        streak=col("counts") & (col("place") > before).fill_null(True),
        numbered=col("states") & (col("core") == number).fill_null(False),
    )


def _with_goods_joined(claims: pl.DataFrame) -> pl.DataFrame:
    """A table may have a row for each of a document's goods. Then the last of those lines names them all."""
    listing = ["id", "handle", "as_of", "core"]
    lines = claims.filter("line", "states", col("claims") > 1).select("place", *listing, "product", *_GOODS, *_MAKER)
    if (lines := lines.filter(pl.len().over(listing) > 1)).is_empty():
        return claims
    name, address = map(col, _MAKER)
    other = pl.when(name != name.filter(name != "").last().over(listing), name != "").then(name + ", " + address)
    lines = lines.with_columns(production_sites=pl.concat_list("production_sites", other.str.strip_suffix(", ")))
    goods = lines.group_by(listing).agg(
        col("place").max(),
        col("product").filter(col("product") != "").unique(maintain_order=True).str.join("; "),
        col(_GOODS).explode().drop_nulls().unique(maintain_order=True),
    )
    return claims.update(goods.drop(listing), on="place")


def _last(mask: pl.Expr) -> pl.Expr:
    return pl.when(mask).then("place").max()


@cache
def _places() -> dict[str, pl.Expr]:
    """For each id: where the claims stand that give each thing, and what is summed up from them all."""

    def best(mask: pl.Expr) -> pl.Expr:
        return pl.when(mask).then("merit").max()

    def giver(field: Field) -> pl.Expr:
        party = field.name.partition("_")[0]
        if field.given is Given.BEST:
            return best(col(party if party in PARTIES and field.name != "applicant_role" else "states") & field.filled)
        # An end date can be lifted, so an accepted card that has none hides the older ones.
        lifts = col("accepted") & (col("flaw") == Flaw.NONE) & (col("term") == Term.READ) & HAS_STATUS
        return _last(col("states") & (field.filled | (lifts & (field.name == "valid_until"))))

    replied, dated = col("readable") & ~_LINE, col("status_changed_on").is_not_null()
    return {
        **{field.name: giver(field) for field in FIELDS if field.given in (Given.BEST, Given.LATEST)},
        Given.WITH_NUMBER.name: best(col("numbered")),
        Given.WITH_STATUS.name: pl.coalesce(best(col("streak") & dated), best(col("streak") & ~_SEEN)),
        Given.ALONE.name: best(col("states")),
        "any": pl.coalesce(_last(col("number_key") != ""), col("place").max()),
        "latest": pl.coalesce(_last(col("states") & ~_LINE), _last(col("states")), col("place").max()),
        "sighted": _last((col("states") & ~_LINE) | (_SEEN & col("says"))),
        "since": pl.when("streak").then("place").min(),
        "confirmed": _last(col("counts")),
        "said": _last(col("says")),
        "before": col("before").max(),
        "card": _last(col("believed")),
        "reply": _last(replied),
        "listed": _last(replied & (col("via") != Via.LOOK_UP)),
        "first_seen": pl.when(col("readable") & ~col("void")).then(_SEEN_AT).min(),
        "listed_at": pl.when(replied & (col("via") == Via.LIST)).then("as_of").max(),
        "denied_at": pl.when(_DENIED & (col("place") > _last(col("states") & ~_LINE)).fill_null(True))
        .then("as_of")
        .min(),
        "asked_at": pl.when(replied | _DENIED).then("as_of").max(),
        "exists": (col("states") & ~col("half")).any(),
        "has_void": col("void").any(),
        "lined": (_LINE & col("against")).any() | (_DENIED.any() & ~replied.any()),
        "cards": col("believed").sum(),
        "disputed": (col("open") & col("against")).any(),
        "earliest_end": pl.when("open").then("valid_until").min(),
        "bound": pl.when("bounds").then("valid_until").min(),
        "term_unread": ~(col("states") & (col("term") == Term.READ)).any()
        | (col("open") & (col("term") == Term.UNREADABLE)).any(),
        "revision": pl.when("readable").then("revision").min().fill_null(0),
        "one_id_space": col("one_id_space").any(),
    }


def _records(claims: pl.DataFrame, places: pl.DataFrame) -> pl.DataFrame:
    best = pl.coalesce(Given.ALONE.name, "any")
    givers = places.select(
        (pl.coalesce(f.name if f.name in places.columns else f.given.name, best) % claims.height).alias(f.name)
        for f in FIELDS
    )
    claims = claims.with_columns(seen_at=_SEEN_AT, active=ACTIVE, row=_ROW)
    wanted = {
        "latest": ("partition_key", "as_of", "seen_at", "origin", "unresolved", "rank", "versioned"),
        "sighted": ("as_of",),
        "since": ("seen_at",),
        "confirmed": ("as_of", "origin"),
        "said": ("counts",),
        "before": ("status",),
        "card": ("as_of", "fetched_at", "accepted", "reason", "unresolved", "unarchived"),
        "reply": ("row", "active", "firm", "core", "valid_until"),
        "listed": ("via", "firm", "fingerprint", "status", "number_key", "registered_on", "valid_until"),
    }
    summed = places.drop(*(name for name in places.columns if name in givers.columns))
    parts = [
        claims[[*KEY, "claims", "card_at", "line_at"]][places["any"]],
        claims.select(col(each.name).gather(each) for each in givers.get_columns()),
        *(belief.taken(claims, names, places[who]) for who, names in wanted.items()),
    ]
    return summed.hstack([column for part in parts for column in part.get_columns()]).with_columns(
        valid_until=pl.coalesce("bound", "valid_until"),
        rank=col("latest.rank"),
        versioned=col("latest.versioned"),
        listed_at=col("listed_at").fill_null(_NEVER),
        waiting=((col("number") == "") & (col("asked_at") - col("first_seen") < NUMBER_WAIT)).fill_null(False),
    )


def _settled(records: pl.DataFrame) -> pl.DataFrame:
    carded, accepted = col("card").is_not_null(), col("card.accepted").fill_null(False)
    missing = pl.when(~(col("sighted.as_of") > col("denied_at")).fill_null(False)).then("denied_at")
    unheeded = ~col("said.counts").fill_null(True)  # a row or a line would revive it
    renumbered = (col("reply.firm") & (col("reply.core") != "") & (col("reply.core") != NUMBER_CORE)).fill_null(False)
    lengthened = col("reply.valid_until") > col("valid_until")
    remark = pl.lit(tr("accepted, since it was the same on a later day") + ": ") + col("card.reason")
    records = records.with_columns(
        partition_key=pl.when("exists").then("latest.partition_key").otherwise(pl.lit("")),
        first_seen=pl.coalesce("first_seen", _NEVER),
        last_seen=pl.coalesce("sighted.as_of", "latest.as_of"),
        status_since=pl.coalesce("since.seen_at", "first_seen", _NEVER),
        previous_status=col("before.status").fill_null(""),
        missing_since=missing,
        origin=pl.coalesce("confirmed.origin", "latest.origin"),
        as_of=pl.coalesce("confirmed.as_of", "latest.as_of"),
        depth=pl.when(carded).then(pl.lit(Depth.CARD.value)).otherwise(pl.lit(Depth.ROW.value)),
        fetched_at=pl.coalesce("card.as_of", _NEVER),
        unresolved=pl.coalesce("card.unresolved", "latest.unresolved"),
        unlisted=(col("listed.via") == Via.UNLISTED).fill_null(False),
        card_owed=((col("card") != col("reply")) | col("card.unarchived")).fill_null(True),
        accepted=accepted,
        warnings=pl.when(accepted & (col("card.reason") != ""))
        .then(pl.concat_list("warnings", remark))
        .otherwise("warnings"),
        withdrawn=~col("exists"),
        disputed=pl.when(ACTIVE).then((col("disputed") | renumbered) & missing.is_null()).otherwise(unheeded),
        earliest_end=pl.when((col("earliest_end") < col("valid_until")).fill_null(True)).then("earliest_end"),
    )
    doubted = col("disputed") | (ACTIVE & col("earliest_end").is_not_null())
    agrees = pl.all_horizontal(
        *((col(f"listed.{name}") == col(name)).fill_null(col(f"listed.{name}").is_null()) for name in _DATES),
        (col("listed.status") == col("status")) | (col("listed.status") == Status.UNKNOWN),
        (col("listed.number_key") == col("number_key")) | (col("listed.number_key") == ""),
    )
    in_step = col("listed.firm") & agrees & ~doubted & ~col("unlisted") & col("missing_since").is_null()
    return records.with_columns(
        # A walk skips a row with this fingerprint, so a record that is in doubt has none.
        fingerprint=pl.when(in_step).then("listed.fingerprint").otherwise(pl.lit(0, pl.UInt64)),
        unproved=(col("reply.row") & ((col("reply.active") & doubted) | renumbered | lengthened)).fill_null(False),
    )
