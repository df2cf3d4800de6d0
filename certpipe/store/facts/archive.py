"""The observations, as they came. One is written again only to change its judgement or its time."""

import io
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import polars as pl

from certpipe.model.document import Kind
from certpipe.model.record import Depth, Judgement, Origin, Raw, Via
from certpipe.store.engine.database import Database, chunks

_SCHEMA: dict[str, pl.DataType] = {
    "source_id": pl.String(),
    "partition_key": pl.String(),
    "fetched_at": pl.Datetime("us", "UTC"),
    "fingerprint": pl.UInt64(),
    "handle": pl.String(),
    "row": pl.Binary(),
    "card": pl.Binary(),
    "as_of": pl.Datetime("us", "UTC"),
    **dict.fromkeys(("origin", "depth", "via", "judgement", "doubt"), pl.String()),
}
_REGISTER = "source = {source:String} AND kind = {kind:String}"


def add(database: Database, source: str, kind: Kind, raws: Sequence[Raw]) -> None:
    """Sent as Arrow, since a reply may hold bytes that JSON cannot carry."""
    if not raws:
        return
    frame = pl.DataFrame({name: [getattr(raw, name) for raw in raws] for name in _SCHEMA}, schema=_SCHEMA)
    frame, block = frame.with_columns(source=pl.lit(source), kind=pl.lit(kind.value)), io.BytesIO()
    frame.write_ipc_stream(block, compat_level=pl.CompatLevel.oldest())  # ClickHouse 26.3 cannot read string views
    database.insert_block("raw_replies", block.getvalue(), "ArrowStream", frame.columns)


def latest(database: Database, source: str, kind: Kind, ids: Collection[str]) -> dict[str, Raw]:
    """The last that the registry itself said of each id."""
    raws = (raw for batch in replies(database, source, kind, ids) for raw in batch if raw.origin is Origin.REGISTRY)
    return {raw.source_id: raw for raw in raws}


class Times(NamedTuple):
    archived: set[datetime]  # the names of an id's observations
    lost: set[datetime]  # what those spoke for that damage has taken


def times(database: Database, source: str, kind: Kind, ids: Collection[str]) -> defaultdict[str, Times]:
    these = f"WHERE {_REGISTER} AND source_id IN {{ids:Array(String)}}"
    sql = (
        f"SELECT source_id, fetched_at, 0 FROM raw_replies {these} "
        f"UNION ALL SELECT source_id, as_of, 1 FROM lost_observations {these}"
    )
    found: defaultdict[str, Times] = defaultdict(lambda: Times(set(), set()))
    for chunk in chunks(ids):
        for source_id, at, is_lost in database.rows(sql, source=source, kind=kind.value, ids=chunk):
            found[source_id][is_lost].add(at)
    return found


def replies(database: Database, source: str, kind: Kind, ids: Collection[str]) -> Iterator[list[Raw]]:
    """Every reply for these ids, in batches, each id's oldest first."""
    for chunk in chunks(sorted(ids)):
        block = b"".join(
            database.stream(
                f"SELECT {', '.join(_SCHEMA)} FROM raw_replies FINAL "
                f"WHERE {_REGISTER} AND source_id IN {{ids:Array(String)}} "
                "SETTINGS output_format_arrow_string_as_string = 0, output_format_arrow_compression_method = 'none'",
                "ArrowStream",
                trusted=True,
                source=source,
                kind=kind.value,
                ids=chunk,
            )
        )
        frame = pl.read_ipc_stream(block).cast(pl.Schema(_SCHEMA))
        yield [_raw(**row) for row in frame.sort("source_id", "as_of", "fetched_at").iter_rows(named=True)]


def _raw(*, as_of: datetime, origin: str, depth: str, via: str, judgement: str, **values: Any) -> Raw:
    return Raw(
        origin=Origin(origin),
        depth=Depth(depth),
        via=Via(via),
        judgement=Judgement(judgement),
        speaks_for=None if as_of == values["fetched_at"] else as_of,
        **values,
    )


def ids(database: Database, source: str, kind: Kind, partition_keys: Sequence[str] | None = None) -> list[str]:
    narrowed = "" if partition_keys is None else "AND partition_key IN {keys:Array(String)}"
    sql = f"SELECT DISTINCT source_id FROM raw_replies WHERE {_REGISTER} {narrowed}"
    return [row[0] for row in database.rows(sql, source=source, kind=kind.value, keys=list(partition_keys or ()))]


def holds_any(database: Database, source: str) -> bool:
    return bool(database.value("SELECT 1 FROM raw_replies WHERE source = {source:String} LIMIT 1", source=source))
