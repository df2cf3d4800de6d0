"""What is done to every source's documents after parsing, because clerks of every country have the same habits."""

import re
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass, replace
from functools import cache
from operator import attrgetter
from typing import Any

from certpipe.model.company import identify_from_text, is_russian, without_identifiers
from certpipe.model.document import Document, Party
from certpipe.model.papers import Subject, may_hold_papers, name_alone, without_papers

_PLACEHOLDER = re.compile(r"[\W_]*(?:нет(?: данных| сведений)?|отсутству[ею]т|не указан[оа]?|н/д|null)?[\W_]*", re.I)
_ABOUT_PARTIES = {"applicant", "manufacturer", "production_sites", "accepted_by"}


def tidied(document: Document) -> Document:
    """The document without identity papers, placeholders and blank entries, and with what its parties' text reveals."""
    document = replace(
        document,
        applicant=_party(document.applicant),
        manufacturer=_party(document.manufacturer),
        products=[item for item in document.products if item.hs_codes or item.gtins or meant(*_strings(item))],
        # A country alone is the form's default, and names no laboratory.
        labs=[t for t in document.labs if t.protocol_date or meant(t.name, t.accreditation, t.protocol_number)],
    )
    if not may_hold_papers("\n".join(_texts(document))):
        return document
    clean = {
        name: _cleaned(getattr(document, name), Subject.PARTY if name in _ABOUT_PARTIES else Subject.GOODS)
        for name in (field.name for field in fields(document))
    }
    return Document(**clean)


def meant(*candidates: str | None) -> str:
    """The first that says something, trimmed. A dash, or "нет", only gets a clerk past a required field."""
    return next((text.strip() for text in candidates if text and not _PLACEHOLDER.fullmatch(text)), "")


def _party(stated: Party) -> Party:
    party = identify_from_text(replace(stated), stated.name, stated.address)
    party.name = meant(name_alone(without_identifiers(party.name)))
    party.address = meant(party.address)
    if not party.country and is_russian(party):
        party.country = "RU"
    return party


def _strings(value: Any) -> tuple[str, ...]:
    return _layout(value.__class__)[0](value)


@cache
def _layout(shape: type) -> tuple[Callable[[Any], tuple[str, ...]], list[str]]:
    """Read from the class, so that a field that is added later is searched too."""
    plain = [field.name for field in fields(shape) if field.type is str]
    nested = [f.name for f in fields(shape) if is_dataclass(f.type) or getattr(f.type, "__origin__", None) is list]
    return attrgetter(plain[0], *plain), nested  # with one name, attrgetter would give no tuple


def _texts(value: Any) -> Iterator[str]:
    strings, nested = _layout(value.__class__)
    yield from strings(value)
    for name in nested:
        member = getattr(value, name)
        for part in member if type(member) is list else (member,):
            if isinstance(part, str):
                yield part
            else:
                yield from _texts(part)


def _cleaned(value: Any, subject: Subject) -> Any:
    if type(value) is str:
        return without_papers(value, subject) if may_hold_papers(value) else value
    if type(value) is list:
        return [clean for item in value if (clean := _cleaned(item, subject)) or not item]
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{field.name: _cleaned(getattr(value, field.name), subject) for field in fields(value)})
    return value
