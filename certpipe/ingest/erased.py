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
    for name in (field.name for field in CONTENT if field.role is Role.DETAIL):
        if getattr(listed, name, None) and not getattr(card, name):
            setattr(card, name, getattr(listed, name))


@cache
def _reader() -> TypeAdapter[Document]:
    return TypeAdapter(Document)
