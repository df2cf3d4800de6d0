"""What gave no record: the quarantine, and the ids that the registry says it does not have."""

from collections.abc import Sequence

import polars as pl

from certpipe.model.claim import KEY
from certpipe.model.document import Kind
from certpipe.model.record import Depth, Raw, State, Via
from certpipe.store.engine import frames
from certpipe.store.engine.database import Database


def add_replies(database: Database, source: str, kind: Kind, replies: Sequence[tuple[Raw, State, str]]) -> None:
    """Each with its state and the reason."""
    rows = (
        {
            "source": source,
            "kind": kind,
            "source_id": raw.source_id,
            "state": state,
            "reason": reason,
            "partition_key": raw.partition_key,
            "fetched_at": raw.as_of,
            "unlisted": raw.via is Via.UNLISTED,
            "fingerprint": raw.fingerprint if raw.depth is Depth.CARD else 0,  # a bad row does not put off its card
        }
        for raw, state, reason in replies
    )
    database.insert("set_aside", rows)


def add_cards(database: Database, cards: pl.DataFrame) -> None:
    """Takes suspect ones as the fold has judged them. One that it has accepted leaves the quarantine."""
    state = pl.when("believed").then(pl.lit(State.CLEARED.value)).otherwise(pl.lit(State.SUSPECT.value))
    unlisted = pl.col("via") == Via.UNLISTED
    kept = [*KEY, "reason", "partition_key", "fingerprint"]
    frames.insert(database, "set_aside", cards.select(*kept, state=state, fetched_at="as_of", unlisted=unlisted))


def add_lines(database: Database, source: str, kind: Kind, lines: pl.DataFrame) -> None:
    """Takes `source_id`, `reason` and `fetched_at`."""
    shared = {"source": source, "kind": kind.value, "state": State.REJECTED.value}
    frames.insert(database, "set_aside", lines.with_columns(**{name: pl.lit(text) for name, text in shared.items()}))
