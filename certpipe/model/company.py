"""Tells company identifiers apart: by length, then by check digit and country."""

import re

from stdnum.by import unp
from stdnum.ru import inn, ogrn

from certpipe.model.document import Party


def identify(party: Party, *identifiers: str | None) -> Party:
    """Puts each identifier in its own field of `party`. One that fits no type is kept, as an `unknown` tax id."""
    for identifier in identifiers:
        value = re.sub(r"\s", "", identifier or "")
        if not value.strip("-0"):
            continue
        kind = identifier_type(value, party.country)
        if kind == "ogrn":
            party.ogrn = value
        elif kind == "okpo":
            party.okpo = value
        elif not party.tax_id or (party.tax_id_type == "unknown" and kind != "unknown"):
            party.tax_id, party.tax_id_type = value, kind
    return party


def identifier_type(value: str, country: str) -> str:
    """`inn`, `bin`, `iin`, `unp`, `kg_inn`, `am_tin`, `ogrn`, `okpo` or `unknown`."""
    length = len(value)
    if length == 9 and country in ("BY", "") and unp.is_valid(value):
        return "unp"
    if not (value.isascii() and value.isdigit()):
        return "unknown"
    if length == 8:
        return "am_tin" if country == "AM" else "okpo"
    if length == 14 and country == "KG":
        return "kg_inn"
    if length in (13, 15) and ogrn.is_valid(value):
        return "ogrn"
    russian = length in (10, 12) and inn.is_valid(value)
    kazakh = length == 12 and country != "RU" and _kazakh_check_digit(value) == int(value[11])
    if kazakh and (country == "KZ" or not russian):
        # A person's number begins with a birth date, whose fifth digit cannot pass 3.
        return "iin" if value[4] in "0123" else "bin"
    return "inn" if russian and not kazakh else "unknown"


def _kazakh_check_digit(value: str) -> int:
    first = sum(int(digit) * (index + 1) for index, digit in enumerate(value[:11])) % 11
    if first != 10:
        return first
    return sum(int(digit) * ((index + 2) % 11 + 1) for index, digit in enumerate(value[:11])) % 11
