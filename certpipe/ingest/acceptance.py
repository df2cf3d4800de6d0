"""Accepts a suspect card that the registry has given again on a later day."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime

import polars as pl
from polars import col

from certpipe.ingest import claims
from certpipe.ingest.belief import Suspicion, digest
from certpipe.ingest.commit import commit_claims
from certpipe.ingest.fold import fold
from certpipe.model.claim import Face, has_face
from certpipe.model.document import Kind
from certpipe.model.record import APART, Judgement
from certpipe.model.source import Source
from certpipe.store.engine.database import Database
from certpipe.store.facts import archive
from certpipe.store.records import claims as stored
from certpipe.store.records import missing_fields


def repeated(database: Database, source: Source, kind: Kind, ids: Collection[str], since: datetime) -> pl.DataFrame:
    """The suspect cards that came after `since`, and are the same as on an earlier day.

    Cards with other documents' numbers count only where some card has been sound.
    """
    judged = fold(stored.of(database, stored.keys(source.name, kind, ids))).claims
    believed = pl.when("believed").then("place").max().over("id")
    doubted = judged.filter(has_face(Face.CARD), "readable", (col("place") > believed).fill_null(True))
    day = col("as_of").dt.convert_time_zone(source.zone.key).dt.date()
    # A card that came before the day of its own registration was dated by a slow clock, which proves no earlier day.
    doubted = doubted.filter(~col("registered_on").is_between(day, day.max().over("id"), "right").fill_null(False))
    first = col("as_of").min().over("id", "digest")
    found = doubted.with_columns(digest=digest()).filter(
        col("place") == col("place").max().over("id"),
        col("as_of") >= since,
        col("as_of") - first >= APART,
        day > day.min().over("id", "digest"),
    )
    any_sound = missing_fields.controls(database, source.name, kind, 1)
    return found if any_sound else found.filter(col("suspicion") != Suspicion.ANOTHERS)


def accept(database: Database, source: Source, kind: Kind, cards: pl.DataFrame) -> None:
    named = set(cards["source_id", "fetched_at"].rows())
    for raws in archive.replies(database, source.name, kind, set(cards["source_id"])):
        judged = [
            replace(raw, judgement=Judgement.ACCEPTED) for raw in raws if (raw.source_id, raw.fetched_at) in named
        ]
        said = claims.bare(source.name, kind, Face.ACCEPTED, judged)
        commit_claims(database, source, kind, archive.framed(judged), said, archive.framed([]))
