"""The observations, as they came. One is written again only to change its judgement or its time."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any

import polars as pl

from certpipe.model.claim import MOMENT, TEXT
from certpipe.model.document import Kind
from certpipe.model.record import Depth, Judgement, Origin, Raw, Via
from certpipe.store.engine import frames
from certpipe.store.engine.database import Database, chunks

SCHEMA: dict[str, pl.DataType] = {
    **dict.fromkeys(("source_id", "partition_key", "handle", "origin", "depth", "via", "judgement", "doubt"), TEXT),
    "fetched_at": MOMENT,
    "as_of": MOMENT,
    "fingerprint": pl.UInt64(),
    "row": pl.Binary(),
    "card": pl.Binary(),
}
_REGISTER = "source = {source:String} AND kind = {kind:String}"


def framed(raws: Sequence[Raw]) -> pl.DataFrame:
    return pl.DataFrame({name: [getattr(raw, name) for raw in raws] for name in SCHEMA}, schema=SCHEMA)


def unframed(raws: pl.DataFrame) -> list[Raw]:
    return [_raw(**row) for row in raws.select(*SCHEMA).iter_rows(named=True)]


def add(database: Database, source: str, kind: Kind, raws: pl.DataFrame) -> None:
    frames.insert(database, "raw_replies", raws.select(*SCHEMA, source=pl.lit(source), kind=pl.lit(kind.value)))


def latest(database: Database, source: str, kind: Kind, ids: Collection[str]) -> dict[str, Raw]:
    return {raw.source_id: raw for raw in heard(database, source, kind, ids)}


def heard(database: Database, source: str, kind: Kind, ids: Collection[str]) -> list[Raw]:
    """What the registry itself has said of each id, oldest first."""
    return [raw for batch in replies(database, source, kind, ids) for raw in batch if raw.origin is Origin.REGISTRY]


def replies(database: Database, source: str, kind: Kind, ids: Collection[str]) -> Iterator[list[Raw]]:
    """Every reply for these ids, in batches, each id's oldest first."""
    sql = f"SELECT {', '.join(SCHEMA)} FROM raw_replies FINAL WHERE {_REGISTER} AND source_id IN {{ids:Array(String)}}"
    for chunk in chunks(sorted(ids)):
        found = frames.read(database, sql, SCHEMA, source=source, kind=kind.value, ids=chunk)
        yield unframed(found.sort("source_id", "as_of", "fetched_at"))


def _raw(*, as_of: datetime, origin: str, depth: str, via: str, judgement: str, **values: Any) -> Raw:
    return Raw(
        origin=Origin(origin),
        depth=Depth(depth),
        via=Via(via),
        judgement=Judgement(judgement) if judgement in (Judgement.ACCEPTED, Judgement.WITHDRAWN) else Judgement.NONE,
        speaks_for=None if as_of == values["fetched_at"] else as_of,
        **values,
    )


def ids(database: Database, source: str, kind: Kind, partition_keys: Sequence[str] | None = None) -> list[str]:
    narrowed = "" if partition_keys is None else "AND partition_key IN {keys:Array(String)}"
    sql = f"SELECT DISTINCT source_id FROM raw_replies WHERE {_REGISTER} {narrowed}"
    return [row[0] for row in database.rows(sql, source=source, kind=kind.value, keys=list(partition_keys or ()))]


def holds_any(database: Database, source: str) -> bool:
    return bool(database.value("SELECT 1 FROM raw_replies WHERE source = {source:String} LIMIT 1", source=source))
