"""What is done to every source's documents after parsing, because clerks of every country have the same habits."""

import re
from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

import orjson

from certpipe.clean.company import identify_from_text, is_russian, without_identifiers
from certpipe.clean.identity_papers import Subject, may_hold_papers, name_alone, without_papers
from certpipe.clean.placeholders import meant
from certpipe.model.document import Document, LabTest, Party, Product

_ESCAPE = re.compile(rb"\\(?:u00..|[ntrf])")
_ABOUT_PARTIES = {"applicant", "manufacturer", "production_sites", "accepted_by"}


def tidied(document: Document) -> Document:
    """The document without identity papers, placeholders and blank entries, and with what its parties' text reveals."""
    document = replace(
        document,
        number=meant(document.number),
        applicant=tidied_party(document.applicant),
        manufacturer=tidied_party(document.manufacturer),
        products=tidied_items(document.products),
        labs=tidied_tests(document.labs),
    )
    # As JSON it is searched in one pass. An escaped character could hide a hint, so each counts as a space.
    if may_hold_papers(_ESCAPE.sub(b" ", orjson.dumps(document))):
        for name in _layout(Document).holding_text:
            if (value := getattr(document, name)) and _is_suspect(value):
                setattr(document, name, _cleaned(value, Subject.PARTY if name in _ABOUT_PARTIES else Subject.GOODS))
    return document


def tidied_items(items: list[Product]) -> list[Product]:
    return [item for item in items if item.hs_codes or item.gtins or meant(*_strings(item))]


def tidied_tests(tests: list[LabTest]) -> list[LabTest]:
    """A country alone is the form's default, and names no laboratory."""
    return [test for test in tests if test.protocol_date or meant(test.name, test.accreditation, test.protocol_number)]


def tidied_party(stated: Party) -> Party:
    party = identify_from_text(replace(stated), stated.name, stated.address)
    party.name = meant(name_alone(without_identifiers(party.name)))
    party.address = meant(party.address)
    if not party.country and is_russian(party):
        party.country = "RU"
    return party


class _Layout(NamedTuple):
    strings: Callable[[Any], tuple[str, ...]]
    nested: list[str]
    holding_text: list[str]


def _strings(value: Any) -> tuple[str, ...]:
    return _layout(value.__class__).strings(value)


@cache
def _layout(shape: type) -> _Layout:
    """Read from the class, so that a field that is added later is searched too."""
    plain = [field.name for field in fields(shape) if field.type is str]
    nested = [f.name for f in fields(shape) if is_dataclass(f.type) or getattr(f.type, "__origin__", None) is list]
    return _Layout(attrgetter(plain[0], *plain), nested, plain + nested)  # one name alone would give no tuple


def _is_suspect(value: Any) -> bool:
    return may_hold_papers("\n".join(_texts(value, [])))


def _texts(value: Any, found: list[str]) -> list[str]:
    if isinstance(value, str):
        found.append(value)
    elif type(value) is list:
        for item in value:
            _texts(item, found)
    else:
        strings, nested, _ = _layout(value.__class__)
        found += strings(value)
        for name in nested:
            if member := getattr(value, name):
                _texts(member, found)
    return found


def _cleaned(value: Any, subject: Subject) -> Any:
    if type(value) is str:
        return without_papers(value, subject) if may_hold_papers(value) else value
    if type(value) is list:
        return [clean for item in value if (clean := _cleaned(item, subject)) or not item]
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{field.name: _cleaned(getattr(value, field.name), subject) for field in fields(value)})
    return value
