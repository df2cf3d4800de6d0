"""Documents as frames, and back. Both ways go through JSON, which is quicker than walking their fields."""

import io
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import orjson
import polars as pl
from pydantic import TypeAdapter

from certpipe.clean.number import match_key
from certpipe.model.claim import DOCUMENT, PARTIES, PARTY, TEXT, TEXTS
from certpipe.model.document import Document

_OWN = {name: dtype for name, dtype in DOCUMENT.items() if name.partition("_")[2] not in PARTY or name == "body_name"}
del _OWN["number_key"]
_NESTED = _OWN | dict.fromkeys(PARTIES, pl.Struct(dict.fromkeys(PARTY, TEXT))) | {"doubts": TEXTS}


def framed(values: Sequence[Any], schema: Mapping[str, pl.DataType]) -> pl.DataFrame:
    """From dictionaries or dataclasses."""
    if not values:
        return pl.DataFrame(schema=schema)
    return pl.read_ndjson(io.BytesIO(b"\n".join(map(orjson.dumps, values))), schema=schema)


def frame_of(documents: Sequence[Document]) -> pl.DataFrame:
    return (
        framed(documents, _NESTED)
        .with_columns(
            *(pl.col(role).struct.field(name).alias(f"{role}_{name}") for role in PARTIES for name in PARTY),
            number_key=pl.Series([match_key(document.number) for document in documents], dtype=TEXT),
        )
        .drop(PARTIES)
    )


def documents_in(frame: pl.DataFrame) -> list[Document]:
    parties = (pl.struct(pl.col(f"{role}_{name}").alias(name) for name in PARTY).alias(role) for role in PARTIES)
    return _reader().validate_json(frame.select(*_OWN, *parties).write_json())


@cache
def _reader() -> TypeAdapter[list[Document]]:
    return TypeAdapter(list[Document])
