"""The raw replies."""

import io
from collections.abc import Collection, Iterator, Sequence

import polars as pl

from certpipe.model.document import Kind
from certpipe.model.record import Raw
from certpipe.store.database import Database, chunks

_SCHEMA: dict[str, pl.DataType] = {
    "source_id": pl.String(),
    "partition_key": pl.String(),
    "fetched_at": pl.Datetime("us", "UTC"),
    "fingerprint": pl.UInt64(),
    "handle": pl.String(),
    "row": pl.Binary(),
    "card": pl.Binary(),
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
    return {raw.source_id: raw for batch in replies(database, source, kind, ids) for raw in batch}


def replies(database: Database, source: str, kind: Kind, ids: Collection[str]) -> Iterator[list[Raw]]:
    """Every reply for these ids, in batches, each id's oldest first."""
    for chunk in chunks(sorted(ids)):
        block = b"".join(
            database.stream(
                f"SELECT {', '.join(_SCHEMA)} FROM raw_replies "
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
        frame = frame.unique(["source_id", "fetched_at"]).sort("source_id", "fetched_at")
        yield [Raw(**row) for row in frame.iter_rows(named=True)]


def ids(database: Database, source: str, kind: Kind, partition_keys: Sequence[str] | None = None) -> list[str]:
    narrowed = "" if partition_keys is None else "AND partition_key IN {keys:Array(String)}"
    sql = f"SELECT DISTINCT source_id FROM raw_replies WHERE {_REGISTER} {narrowed}"
    return [row[0] for row in database.rows(sql, source=source, kind=kind.value, keys=list(partition_keys or ()))]


def holds_any(database: Database, source: str) -> bool:
    return bool(database.value("SELECT 1 FROM raw_replies WHERE source = {source:String} LIMIT 1", source=source))
