"""Documents as frames, and back. Nested values go through JSON, which polars reads far faster than lists."""

from collections.abc import Mapping, Sequence
from functools import cache
from operator import attrgetter
from typing import Any

import orjson
import polars as pl
from pydantic import TypeAdapter

from certpipe.clean.number import match_key
from certpipe.model.claim import CONTENT, DOCUMENT, PARTIES, PARTY, TEXT, TEXTS
from certpipe.model.document import Document, Status

_OWN = {name: dtype for name, dtype in DOCUMENT.items() if name.partition("_")[2] not in PARTY or name == "body_name"}
del _OWN["number_key"]
_LISTS = {name: dtype for name, dtype in _OWN.items() if isinstance(dtype, pl.List)}
_LISTS |= {"doubts": TEXTS, "from_row": TEXTS}
_PATHS = {name: name for name in _OWN if name not in _LISTS}
_PATHS |= {f"{role}_{name}": f"{role}.{name}" for role in PARTIES for name in PARTY}


def framed(values: Sequence[Any], schema: Mapping[str, pl.DataType]) -> pl.DataFrame:
    """From dictionaries or dataclasses."""
    return pl.read_json(orjson.dumps(values), schema=schema) if values else pl.DataFrame(schema=schema)


def frame_of(documents: Sequence[Document]) -> pl.DataFrame:
    plain = [pl.Series(name, list(map(attrgetter(path), documents)), DOCUMENT[name]) for name, path in _PATHS.items()]
    keys = pl.Series("number_key", [match_key(document.number) for document in documents], TEXT)
    lists = framed([{name: getattr(document, name) for name in _LISTS} for document in documents], _LISTS)
    return lists.hstack([*plain, keys])


def filled(document: Document) -> set[str]:
    """The fields that are not blank."""
    values = ((each, attrgetter(_PATHS.get(each.name, each.name))(document)) for each in CONTENT)
    has_status = document.status is not Status.UNKNOWN or document.status_raw
    return {each.name for each, value in values if value and value != each.blank} | (
        {"status"} if has_status else set()
    )


def documents_in(frame: pl.DataFrame) -> list[Document]:
    parties = (pl.struct(pl.col(f"{role}_{name}").alias(name) for name in PARTY).alias(role) for role in PARTIES)
    return _reader().validate_json(frame.select(*_OWN, *parties).write_json())


@cache
def _reader() -> TypeAdapter[list[Document]]:
    return TypeAdapter(list[Document])
