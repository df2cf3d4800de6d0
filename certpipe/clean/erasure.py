"""Knows an erased person by salted hashes, and takes their data out of a document."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

from certpipe.model.document import Document, Party
from certpipe.model.text import folded

ERASED = "[erased]"
_TITLE = "(?:ип|чп|кфх|глава|индивидуальный|частный|предприниматель|крестьянского|фермерского|хозяйства)"
_TITLES = re.compile(rf"^(?:{_TITLE} )+|(?: {_TITLE})+$")  # 1C puts them last
# A sole trader's title, a patronymic, or two bare words. For lower case, and for ClickHouse's engine too.
PERSON = re.compile(
    r"(^|[^а-яё])(ип|чп|кфх|предприниматель)([^а-яё]|$)|(вич|ьич|вна|чна|ызы|улы|оглы)([^а-яё]|$)|^[а-яё-]+ [а-яё-]+$"
)
COMPANY = re.compile(r"[\"«]|\b(?:ооо|[озп]?ао|общество|тоо|осоо|llc|ltd|co|inc|gmbh|limited)\b", re.IGNORECASE)
_ESCAPED = re.compile(r"\\+u04([0-9a-f]{2})", re.IGNORECASE)  # a Cyrillic letter, as some sites write JSON
_DIGITS = re.compile(r"(?<!\d)\d{9,15}(?!\d)")
_PATRONYMIC = "(?:ич|вна|чна|ызы|улы|оглы)"
_BETWEEN_WORDS = r"[\s.-]{1,3}"
_ENDING = "(?:ая|[иы]й|[ое]го|[ое]му|[аяйьуюеыи]|[оеыи]м|[ое]й)"
_GIVEN_NAMES = rf"\w+\s+\w+(?:(?:ич|[вч]н){_ENDING}?|ызы|улы|оглы)(?!\w)"
_FULL_NAMES = [
    re.compile(rf"(?<![\w-]){order}", re.IGNORECASE)
    for order in (rf"[\w-]+\s+{_GIVEN_NAMES}", rf"{_GIVEN_NAMES}\s+[\w-]+")
]
_CONTACT = re.compile(r"[\w.+-]+@[\w.-]+|(?<!\w)(?:\+\d{1,3}|8)[\s(-]*\d{3}[\s)-]*\d{3}[\s-]?\d\d[\s-]?\d\d(?!\d)")
_KEPT = ("number", "status_raw", "url", "hs_codes", "okpd2_codes", "regulations", "replaces", "replaced_by")


def bare_name(name: str) -> str:
    return _TITLES.sub("", folded(name))


def full_name(name: str) -> str:
    """Empty unless it has two words: a surname alone is many people's."""
    return bare if len((bare := bare_name(name)).split()) > 1 else ""


def name_key(name: str) -> str:
    """The same for a full name in any grammatical case and either order."""
    return " ".join(sorted(re.sub(rf"(?<=\w\w){_ENDING}{{1,4}}$", "", word) + "-" for word in full_name(name).split()))


def initials_at(party: Party, *, bare: bool = False) -> str:
    """A surname with initials is many people's, but one person's at an address. With `bare`, only of such a name."""
    surname, *rest = sorted(full_name(party.name).split(), key=lambda word: len(word) == 1) or [""]
    address = folded(party.address).replace(" ", "")
    fits = address and rest and not (bare and any(len(word) > 1 for word in rest))
    return f"{surname} {''.join(word[0] for word in rest)} at {address}" if fits else ""


def surname_spellings(name: str) -> set[str]:
    """What a search in any case has to look for: its stem, with `ё` and without, and escaped as in JSON."""
    stem = _stem(full_name(name).split()[0])
    plain = {stem, *(f"{stem[:at]}ё{stem[at + 1 :]}" for at, letter in enumerate(stem) if letter == "е")}
    return plain | {json.dumps(form)[1:-1] for each in plain for form in (each.title(), each.upper())}


def pattern_of(ids: Iterable[str] = (), names: Iterable[str] = ()) -> re.Pattern[str]:
    """Finds an id that is no part of a longer number, and a full name in any grammatical case and either order."""
    forms = [rf"(?<!\d){each}(?!\d)" for each in ids]
    for name in names:
        words = [_declined(word) for word in full_name(name).split()]
        # With a patronymic after them, two words are another person's name.
        end = rf"(?![\s-]+\w+{_PATRONYMIC}\b)" if len(words) == 2 else ""
        for order in (words, [*words[1:], words[0]]):
            forms.append(rf"(?<![а-яёa-z]){_BETWEEN_WORDS.join(order)}(?![а-яёa-z]){end}")
    return re.compile("|".join(forms) or "(?!)", re.IGNORECASE)


def owned(tax_id: str, name: str = "") -> str:
    """What is marked once this is known to be the name of the tax id's holder; with no name, once any is."""
    return f"{tax_id} is named {full_name(name)}"


def _stem(word: str) -> str:
    return re.sub(r"(?<=\w{3})(?:ая|[иы]й|[аяйь])$", "", word)


def _declined(word: str) -> str:
    """Only a case's ending may follow, so that Иван is not Иванов."""
    return re.escape(_stem(word)).replace("е", "[её]") + f"{_ENDING}?" * (len(word) > 2)


def text_of(payload: bytes) -> str:
    return _ESCAPED.sub(lambda found: chr(0x400 + int(found[1], 16)), payload.decode(errors="replace"))


def mark_of(salt: str, text: str) -> str:
    return hashlib.blake2b(text.encode(), key=salt.encode(), digest_size=16).hexdigest()


@dataclass(frozen=True)
class Erased:
    marks: Mapping[str, Set[str]]  # by salt

    def __bool__(self) -> bool:
        return bool(self.marks)

    def knows(self, text: str) -> bool:
        return bool(text) and any(mark_of(salt, text) in marks for salt, marks in self.marks.items())

    def is_named(self, name: str) -> bool:
        return any(map(self.knows, (folded(name), bare_name(name), name_key(name))))

    def has_id(self, text: str) -> bool:
        return any(map(self.knows, set(_DIGITS.findall(text))))

    def has_name(self, text: str) -> bool:
        return any(map(self.is_named, {name for order in _FULL_NAMES for name in order.findall(text)}))

    def is_namesakes(self, document: Document) -> bool:
        parties = document.parties
        return not any(map(self.is_party, parties)) and any(self._is_their_name(party.name) for party in parties)

    def is_party(self, party: Party) -> bool:
        """A namesake with another tax id is another person."""
        if party.tax_id:
            return self.knows(party.tax_id)
        return self.knows(party.ogrn) or self._is_their_name(party.name) or self.knows(initials_at(party, bare=True))

    def _is_their_name(self, name: str) -> bool:
        """With any words around it, such as «самозанятая», unless they make it a company's."""
        return self.is_named(name) or (self.has_name(name) and not COMPANY.search(name))

    def without(self, document: Document, *, known: Iterable[Party] = ()) -> Document:
        """The same object if it names nobody who is erased. `known` are such people in other parts of its reply."""
        parties = {"applicant": document.applicant, "manufacturer": document.manufacturer}
        people = [*known, *filter(self.is_party, parties.values())]
        if not people and self.is_namesakes(document):
            return document
        names = {bare_name(person.name) for person in people} - {""}
        gone = {
            role
            for role, party in parties.items()
            if self.is_party(party)
            or (bare_name(party.name) in names and party.tax_id in ("", *(p.tax_id for p in people)))
        }
        terms = _pattern(people)
        clean = replace(
            document,
            **{
                f.name: self._cleaned(getattr(document, f.name), terms) for f in fields(document) if f.name not in _KEPT
            },
        )
        for role in gone:
            setattr(clean, role, Party(name=ERASED, country=parties[role].country))
        clean.accepted_by = "" if "applicant" in gone else clean.accepted_by
        clean.production_sites = [] if "manufacturer" in gone else clean.production_sites
        return document if clean == document else clean

    def _cleaned(self, value: Any, terms: re.Pattern[str] | None) -> Any:
        if type(value) is str:
            value = _DIGITS.sub(lambda found: ERASED if self.knows(found[0]) else found[0], value)
            for order in _FULL_NAMES:
                value = order.sub(lambda found: ERASED if self.is_named(found[0]) else found[0], value)
            return terms.sub(ERASED, value) if terms else value
        if type(value) is list:
            return [self._cleaned(item, terms) for item in value]
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{f.name: self._cleaned(getattr(value, f.name), terms) for f in fields(value)})
        return value


def _pattern(people: Iterable[Party]) -> re.Pattern[str] | None:
    """Their ids, addresses and any contact, and their names in any case and with initials."""
    parts = []
    for person in sorted(people, key=lambda each: -len(bare_name(each.name))):  # a full name before its initials
        parts += [
            r"\W*".join(map(re.escape, re.findall(r"\w+", text)))
            for text in (person.address, person.tax_id, person.ogrn)
            if len(text) > 8
        ]
        if words := [word for word in bare_name(person.name).split() if word != "erased"]:
            stems = [
                re.escape(word.rstrip("аяйь") if len(word) > 4 else word).replace("е", "[её]") + r"\w{0,3}(?!\w)"
                for word in words
            ]
            given = rf"(?:{'|'.join([*(f'{re.escape(word[0])}[.]' for word in words[1:]), *stems[1:]]) or '(?!)'})"
            parts.append(rf"(?<!\w)(?:{given}\s*){{0,2}}{stems[0]}(?:\s*{given}){{0,3}}")
        parts.append(_CONTACT.pattern)
    return re.compile("|".join(parts), re.IGNORECASE) if parts else None
