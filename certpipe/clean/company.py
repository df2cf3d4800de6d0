"""Tells company identifiers apart: by length, then by check digit and country."""

import re

from stdnum.by import unp
from stdnum.ru import inn

from certpipe.model.document import Party

_LABELLED = re.compile(
    r"(?:\b(?P<label>ИНН|ИИН|БИН|УНП|ОГРН(?:\s?ИП)?)(?:\s*[/\\]\s*КПП)?|\bКПП)[\s:№.–-]*"
    r"(?P<value>\d{8,15})(?:\s*[/\\]\s*\d{9})?(?!\d)",
    re.IGNORECASE,
)
_TYPED = re.compile(
    r"(?:(?:ИНН|ИИН|БИН|УН[ПН]|ОКПО|ОГРН ?(?:ИП)?|INN|[BIT]IN|UNP|OGRN|RU|KZ|BY|KG)(?:\W*(?:КПП|БИН|ИИН))?)?\W*"
    r"(\d{10}(?=\W+(?:КПП\W*)?\d{9}\W*$)|\d(?: ?\d){7,14})(?:\W+(?:КПП\W*)?\d{9}|[.,]0)?\W*",
    re.IGNORECASE,
)
_LONG_NUMBER = re.compile(r"\d{8}")  # far quicker to look for, and most text has none
_DIGIT = re.compile(r"\d")
_OGRN = re.compile(r"[15][0-9]{12}|3[0-9]{14}")
_FOREIGN_INN = "9909"  # the Russian tax service gives these to foreign companies


def identify(party: Party, *identifiers: str | None) -> Party:
    """Puts each identifier in its own field of `party`. One that fits no type is kept, as an `unknown` tax id."""
    for identifier in identifiers:
        value = identifier or ""
        if not value.isdigit():
            value = typed_identifier(value) or re.sub(r"\s", "", value)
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


def identify_from_text(party: Party, *texts: str | None) -> Party:
    """Fills the empty identifiers of `party` with those that the texts label, as in "ООО «Пример», ИНН 0000008088"."""
    text = "\n".join(filter(None, texts))
    for match in _LABELLED.finditer(text) if _LONG_NUMBER.search(text) else ():
        label, value = (match["label"] or "").upper(), match["value"]
        if not label or not value.strip("0"):
            continue
        if label.startswith("ОГРН"):
            party.ogrn = party.ogrn or value
        elif not party.tax_id:
            kind = identifier_type(value, party.country)
            if label == "ИНН" and len(value) in (10, 12) and party.country in ("RU", "") and kind == "unknown":
                kind = "inn"  # mistyped, as it may be in its own field
            party.tax_id, party.tax_id_type = value, "unknown" if kind in ("ogrn", "okpo") else kind
    return party


def typed_identifier(text: str) -> str:
    """The digits of a tax id or an OGRN that stands alone or with its KPP, or is labelled in a longer text."""
    if found := _TYPED.fullmatch(text.strip()):
        return found[1].replace(" ", "")
    labelled = identify_from_text(Party(), text)
    return labelled.tax_id or labelled.ogrn


def without_identifiers(name: str) -> str:
    if not (_LONG_NUMBER.search(name) and _LABELLED.search(name)):
        return name
    rest = re.sub(r"\([\0\s,;/]+\)", "\0", _LABELLED.sub("\0", name))
    return re.sub(r"[\s,;/]*\0", "", rest).strip(" ,;")


def is_russian(party: Party, *, by_form: bool = False) -> bool:
    """Whether Russia issued the party's INN or OGRN.

    Other countries' numbers are as long, so a check digit must hold. `by_form` lets a mistyped number pass.
    """
    has_inn = party.tax_id_type == "inn"
    if has_inn and party.tax_id.startswith(_FOREIGN_INN):
        return False
    if _is_ogrn(party.ogrn) or (has_inn and is_inn(party.tax_id)):
        return True
    return by_form and bool(_OGRN.fullmatch(party.ogrn) or (has_inn and identifier_type(party.tax_id, "") == "unknown"))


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
    if _is_ogrn(value):
        return "ogrn"
    russian = is_inn(value)
    kazakh = length == 12 and country != "RU" and _kazakh_check_digit(value) == int(value[11])
    if kazakh and (country == "KZ" or not russian):
        # A person's number begins with a birth date, whose fifth digit cannot pass 3.
        return "iin" if value[4] in "0123" else "bin"
    return "inn" if russian and not kazakh else "unknown"


def is_placeholder(value: str) -> bool:
    """What people type to get past a form. Some of these have a sound check digit."""
    figures = value[len(value) > 12 : -2]  # an OGRN's first is 1, 3 or 5, whatever follows
    is_a_run = figures in "01234567890123456 12345678912345 9876543210987654" or value[3:] == value[:-3]
    return len(set(figures)) < 2 or is_a_run or not _DIGIT.search(value)


def is_russian_okpo(value: str) -> bool:
    sums = (sum(int(digit) * weight for weight, digit in enumerate(value[:-1], first)) % 11 for first in (1, 3))
    return len(value) == 8 and value.isdecimal() and next((each for each in sums if each < 10), 0) == int(value[-1])


def is_inn(value: str) -> bool:
    """Takes bare digits. The library's own test first tidies them, which costs five times as much."""
    if not (len(value) in (10, 12) and value.isascii() and value.isdigit()):
        return False
    return value.endswith((inn.calc_company_check_digit if len(value) == 10 else inn.calc_personal_check_digits)(value))


def _is_ogrn(value: str) -> bool:
    """A company's has 13 digits, and a sole trader's 15."""
    return bool(_OGRN.fullmatch(value)) and int(value[:-1]) % (len(value) - 2) % 10 == int(value[-1])


def _kazakh_check_digit(value: str) -> int:
    first = sum(int(digit) * (index + 1) for index, digit in enumerate(value[:11])) % 11
    if first != 10:
        return first
    return sum(int(digit) * ((index + 2) % 11 + 1) for index, digit in enumerate(value[:11])) % 11
