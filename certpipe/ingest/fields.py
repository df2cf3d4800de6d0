"""The fields of a document, by the part that each plays in believing it."""

from dataclasses import fields
from operator import attrgetter
from typing import Any

from certpipe.model.document import Document, Party, Production, Status

PARTIES = ("applicant", "manufacturer")
STATUS = ("status", "status_raw", "status_changed_on", "status_basis")
DATES = ("registered_on", "valid_until")
_NOTES = ("unread_fields", "warnings", "doubts")
DETAILS = tuple(f.name for f in fields(Document) if f.name not in ("number", *STATUS, *DATES, *PARTIES, *_NOTES))
PARTY = tuple(f.name for f in fields(Party))

# What a card says of the goods and the companies, under the names of the columns.
_BOOKKEEPING = ("url", "registry_updated_at", "status_changes", "accepted_by")
_CONTENT = {name: attrgetter(name) for name in DETAILS if name not in _BOOKKEEPING} | {
    f"{role}_{name}": attrgetter(f"{role}.{name}") for role in PARTIES for name in PARTY
}
_FROM_DICTIONARIES = frozenset(
    {
        "scheme",
        "products",
        "hs_codes",
        "okpd2_codes",
        "regulations",
        "labs",
        "applicant_country",
        "manufacturer_country",
    }
)


def is_blank(value: Any) -> bool:
    return not value or value is Production.UNKNOWN


def has_status(document: Document) -> bool:
    """A word that we do not know is a status too."""
    return document.status is not Status.UNKNOWN or bool(document.status_raw)


def not_in_force(document: Document) -> bool:
    return has_status(document) and document.status is not Status.ACTIVE


def lost_in_items(old: Document, new: Document) -> list[str]:
    """The fields of goods and tests that have gone blank, unless their items have gone with them."""
    lost = []
    for name in ("products", "labs"):
        before, after = getattr(old, name), getattr(new, name)
        for each in fields(before[0]) if before and after and before != after else ():
            was, now = (sum(bool(getattr(item, each.name)) for item in items) for items in (before, after))
            if now < was and (not now or len(after) == len(before)):
                lost.append(f"{name}.{each.name}")
    return lost


def content(document: Document, *, coded: bool = True) -> dict[str, Any]:
    """The fields that are filled. Without `coded`, only those that a gap in a dictionary cannot touch."""
    values = ((name, get(document)) for name, get in _CONTENT.items() if coded or name not in _FROM_DICTIONARIES)
    return {name: value for name, value in values if not is_blank(value)}
