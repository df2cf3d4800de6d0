"""Frames to the store and back, as Arrow."""

import io
from collections.abc import Mapping
from typing import Any

import polars as pl

from certpipe.store.engine.database import Database


def insert(database: Database, table: str, frame: pl.DataFrame) -> None:
    if not frame.is_empty():
        block = io.BytesIO()
        frame.write_ipc_stream(block, compat_level=pl.CompatLevel.oldest())  # ClickHouse 26.3 cannot read string views
        database.insert_block(table, block.getvalue(), "ArrowStream", frame.columns)


def read(database: Database, sql: str, schema: Mapping[str, pl.DataType], /, **parameters: Any) -> pl.DataFrame:
    """`sql` gives the schema's columns, in its order."""
    if pl.Binary() in schema.values():  # a reply may hold bytes that are no text
        sql += " SETTINGS output_format_arrow_string_as_string = 0, output_format_arrow_compression_method = 'none'"
    frame = pl.read_ipc_stream(b"".join(database.stream(sql, "ArrowStream", trusted=True, **parameters)))
    frame.columns = list(schema)
    return frame.cast(pl.Schema(schema))


def of_keys(keys: pl.DataFrame) -> tuple[str, dict[str, Any]]:
    """The condition and its parameters for the records with these `source`, `kind` and `source_id`."""
    conditions = []
    parameters: dict[str, Any] = {}
    for n, (source, kind, ids) in enumerate(keys.group_by("source", "kind").agg("source_id").iter_rows()):
        conditions.append(
            f"source = {{source{n}:String}} AND kind = {{kind{n}:String}} AND source_id IN {{ids{n}:Array(String)}}"
        )
        parameters |= {f"source{n}": source, f"kind{n}": kind, f"ids{n}": ids}
    return f"({' OR '.join(conditions) or 'false'})", parameters
