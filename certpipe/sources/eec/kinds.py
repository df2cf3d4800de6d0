"""What a record's kind can be told from. The code may be absent, so each source tries these in its own order."""

import re
from collections.abc import Mapping
from typing import Any

from certpipe.clean.number import loose_key
from certpipe.model.document import Kind

CODES = {"05": Kind.CERTIFICATE, "10": Kind.DECLARATION, "15": Kind.CERTIFICATE, "20": Kind.DECLARATION}

# Over a match key, in which Cyrillic look-alikes are Latin. The country that comes first is the issuer.
_ISSUER = re.compile(r"RU|BY(?=112)|KG(?=417)|KZ|AM(?=\d)")
_MARKS = {
    Kind.DECLARATION: re.compile(r"RUD|BY11211|KG417\d{3}D\d|KZ\d{7}13|AM\d{3}SB"),
    Kind.CERTIFICATE: re.compile(r"RUC|BY1120[236]|KG417\d{3}[A-Z]{2}\d|KZ\d{7}0[15]|AM\d{3}SA"),
}


def issuer(number: str) -> str:
    found = _ISSUER.search(loose_key(number))
    return found[0] if found else ""


def by_number(number: object) -> Kind | None:
    key = loose_key(str(number or ""))
    start = _ISSUER.search(key)
    return next((kind for kind, mark in _MARKS.items() if start and mark.match(key, start.start())), None)


def by_code(code: object) -> Kind | None:
    return CODES.get(str(code).strip().zfill(2))


def by_name(name: object) -> Kind | None:
    """The first of the two words decides: a long name can mention both."""
    found = re.search("(деклар)|сертиф", str(name).lower())
    return (Kind.DECLARATION if found[1] else Kind.CERTIFICATE) if found else None


def by_scheme(record: Mapping[str, Any]) -> Kind | None:
    """Schemes are named `1д` to `6д`, and `1с` to `9с`."""
    found = re.search(r"\d\s?(?:([дd])|[сc])\b", str(record.get("certificationSchemeCode")).lower())
    return (Kind.DECLARATION if found[1] else Kind.CERTIFICATE) if found else None


def by_form(record: Mapping[str, Any]) -> Kind:
    """The last resort, which always answers: only a certificate is printed on a numbered form."""
    return Kind.CERTIFICATE if record.get("formNumberId") else Kind.DECLARATION
