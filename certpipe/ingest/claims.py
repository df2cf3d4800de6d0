"""What each observation claims."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

import polars as pl
from polars import col

from certpipe.ingest.documents import frame_of
from certpipe.ingest.parsing import Parsed, Unread
from certpipe.model.claim import CLAIM, MOMENT, Face, Flaw, Term, completed, has_face
from certpipe.model.dates import NO_TERM, UNREADABLE_END
from certpipe.model.document import Document, Kind, Status
from certpipe.model.record import (
    BY_NUMBER,
    CLOSED,
    FILE_RANK,
    NEVER,
    REJECTED,
    UNCARDED,
    UNDATED,
    UNSURE,
    Depth,
    Judgement,
    Origin,
    Raw,
    Via,
)
from certpipe.model.source import Source

_NOTHING = Document(number="", country="", status=Status.UNKNOWN)
_FLAWS = {UNCARDED: Flaw.UNCARDED, UNDATED: Flaw.UNDATED, UNSURE: Flaw.UNSURE, REJECTED: Flaw.UNREADABLE}
_OF_A_RAW = ("source_id", "origin", "via", "handle", "fingerprint", "doubt")
_TICK = timedelta(microseconds=1)


def of_observations(source: Source, kind: Kind, items: Sequence[Parsed | Unread]) -> pl.DataFrame:
    said = [(item, face, document) for item in items for face, document in _faces(item)]
    if not said:
        return pl.DataFrame(schema=CLAIM)
    raws = [item.raw for item, _, _ in said]
    facts: dict[str, list[Any]] = {name: [getattr(raw, name) for raw in raws] for name in _OF_A_RAW} | {
        "face": [face for _, face, _ in said],
        "partition_key": [
            each.partition_key if isinstance(each, Parsed) else each.raw.partition_key for each, *_ in said
        ],
        "unresolved": [isinstance(item, Parsed) and bool(item.misses) for item, _, _ in said],
    }
    frame = frame_of([document or _NOTHING for _, _, document in said]).with_columns(
        *(pl.Series(name, values, CLAIM[name]) for name, values in facts.items()),
        *(
            pl.Series(n, [(getattr(raw, n) - NEVER) // _TICK for raw in raws]).cast(MOMENT)
            for n in ("fetched_at", "as_of")
        ),
        unread=pl.Series([document is None for _, _, document in said]),
    )
    return of_frame(source, kind, frame)


def of_frame(source: Source, kind: Kind, frame: pl.DataFrame) -> pl.DataFrame:
    """Takes the columns of the archive beside those of the documents."""
    by_number = col("source_id").str.starts_with(BY_NUMBER)
    doubts = col("doubts").list.join("; ") if "doubts" in frame.columns else pl.lit("")
    flaw = (
        pl.when("unread")
        .then(pl.lit(Flaw.UNREADABLE.value))
        .when(col("warnings").list.contains(CLOSED))
        .then(pl.lit(Flaw.UNSURE.value))
        .when(~has_face(Face.CARD))
        .then(col("doubt").replace_strict(_FLAWS, default="", return_dtype=pl.String))
        .when(doubts != "")
        .then(pl.lit(Flaw.DOUBTED.value))
        .otherwise(pl.lit(""))
    )
    unreadable = col("warnings").list.join("\n").str.contains(UNREADABLE_END, literal=True)
    stated = ~(has_face(Face.ROW) & (not source.rows_suffice)) & ~col("warnings").list.contains(str(NO_TERM))
    term = (
        pl.when(col("valid_until").is_not_null() | (stated & ~unreadable))
        .then(pl.lit(Term.READ.value))
        .when(unreadable)
        .then(pl.lit(Term.UNREADABLE.value))
        .otherwise(pl.lit(Term.UNSTATED.value))
    )
    return completed(
        frame.with_columns(
            source=pl.lit(source.name),
            kind=pl.lit(kind.value),
            rank=pl.when(by_number).then(FILE_RANK).otherwise(source.rank),
            versioned=~by_number & source.versioned,
            one_id_space=~by_number & source.one_id_space,
            revision=source.revision,
            flaw=flaw,
            doubt=doubts,
            term=term,
            number_key=pl.when(by_number).then(col("source_id").str.strip_prefix(BY_NUMBER)).otherwise("number_key"),
        )
    )


def bare(source: str, kind: Kind, face: Face, raws: Sequence[Raw]) -> pl.DataFrame:
    """Claims that say nothing but their face."""
    times = {name: [getattr(raw, name) for raw in raws] for name in ("source_id", "fetched_at", "as_of")}
    frame = pl.DataFrame(times, {name: CLAIM[name] for name in times})
    shared = {"source": source, "kind": kind.value, "face": face.value, "origin": Origin.REGISTRY.value}
    return completed(frame.with_columns(**{name: pl.lit(text) for name, text in shared.items()}))


def denied_numbers(source: Source, kind: Kind, keys: Collection[str], rank: int, at: datetime) -> pl.DataFrame:
    """A register of this rank has no such numbers. Each is filed as a line with no id is."""
    frame = pl.DataFrame({"number_key": sorted(keys)}, {"number_key": CLAIM["number_key"]})
    shared = {"source": source.name, "kind": kind.value, "face": Face.DENIED.value, "origin": Origin.REGISTRY.value}
    facts = {name: pl.lit(value) for name, value in (shared | {"rank": rank, "fetched_at": at, "as_of": at}).items()}
    return completed(frame.with_columns(source_id=BY_NUMBER + col("number_key"), **facts))


def by_their_numbers(lines: pl.DataFrame) -> pl.DataFrame:
    """Lines that stand under another document's id."""
    blank = dict.fromkeys(("url", "partition_key"), pl.lit(""))
    keyed: dict[str, Any] = {
        "source_id": BY_NUMBER + col("number_key"),
        "rank": FILE_RANK,
        "versioned": False,
        "one_id_space": False,
    }
    return completed(lines.with_columns(**blank, **keyed))


def _faces(item: Parsed | Unread) -> Iterator[tuple[Face, Document | None]]:
    raw = item.raw
    if item.row:
        yield Face.ROW, item.row
    face = Face.LINE if raw.via is Via.FILE else Face.ROW if raw.depth is Depth.ROW else Face.CARD
    yield face, item.document if isinstance(item, Parsed) else None
    if raw.judgement is not Judgement.NONE:
        yield Face(raw.judgement), _NOTHING
