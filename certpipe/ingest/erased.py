"""An observation that named an erased person is archived as the documents that it gave, without that person.

The reply itself cannot be kept: it holds contacts and names in fields that no parser reads.
"""

from functools import cache

import orjson
from pydantic import TypeAdapter

from certpipe.model.claim import CONTENT, Role
from certpipe.model.document import Document
from certpipe.model.record import Raw

MARK = b"erased:"


def is_erased(raw: Raw) -> bool:
    return (raw.card or raw.row).startswith(MARK)


def frozen(document: Document | None) -> bytes:
    return MARK + (orjson.dumps(document) if document else b"")


def thawed(payload: bytes) -> Document | None:
    text = payload.removeprefix(MARK)
    return _reader().validate_json(text) if payload.startswith(MARK) and text else None


def lend_details(row: bytes, card: Document) -> None:
    """A parser would have taken some from the row itself. Without them the card would seem thinner than the last."""
    listed = thawed(row)
    for field in (each for each in CONTENT if each.role is Role.DETAIL):
        if (value := getattr(listed, field.name, None)) and getattr(card, field.name) in (field.blank, []):
            setattr(card, field.name, value)


@cache
def _reader() -> TypeAdapter[Document]:
    return TypeAdapter(Document)
