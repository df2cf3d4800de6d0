"""An observation that named an erased person is archived as the documents that it gave, without that person.

The reply itself cannot be kept: it holds contacts and names in fields that no parser reads.
"""

from dataclasses import replace
from functools import cache

import orjson
from pydantic import TypeAdapter

from certpipe.model.document import Document
from certpipe.model.erasure import Erased
from certpipe.model.record import Depth, Raw

MARK = b"erased:"


def is_erased(raw: Raw) -> bool:
    return (raw.card or raw.row).startswith(MARK)


def thawed(payload: bytes) -> Document | None:
    text = payload.removeprefix(MARK)
    return _reader().validate_json(text) if payload.startswith(MARK) and text else None


@cache
def _reader() -> TypeAdapter[Document]:
    return TypeAdapter(Document)


def frozen(erased: Erased, raw: Raw, document: Document | None, row: Document | None) -> Raw:
    """The same object if it names nobody who is erased. A reply that gave no document is emptied."""
    if document is None:
        named = erased.is_named_in(raw.row + b" " + raw.card)
        return replace(raw, row=MARK, card=MARK * bool(raw.card)) if named else raw
    people = list(filter(erased.is_party, (document.applicant, document.manufacturer)))
    clean = erased.without(document)
    if clean is document and not erased.is_named_in(raw.row + b" " + raw.card):
        return raw
    if raw.depth is Depth.ROW:
        return replace(raw, row=MARK + orjson.dumps(clean))
    return replace(
        raw,
        card=MARK + orjson.dumps(clean),
        row=MARK + (orjson.dumps(erased.without(row, known=people)) if row else b""),
    )
