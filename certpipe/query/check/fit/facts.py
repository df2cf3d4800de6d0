"""Holds each fact of the user's against the document. It differs only if the document states it otherwise."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, timedelta
from enum import IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

from anyascii import anyascii

from certpipe.clean.codes import country_code, hs_codes_in
from certpipe.clean.countries import country_named
from certpipe.clean.number import maker_country, normalised
from certpipe.clean.terms import term_in
from certpipe.clean.tidy import meant
from certpipe.language import term
from certpipe.model.dates import parse_date
from certpipe.query.check.fit.makers import brand_likeness, maker_likeness
from certpipe.query.check.fit.passage import Likeness, Passage
from certpipe.query.check.fit.statements import LABEL, NOTHING, Listed, Statements, goes_on

_BETWEEN_VALUES = re.compile(r"[;\n]|,\s|\s/\s|[()]")
_DIGITS = re.compile(r"\d+")
_FIGURES = frozenset("123456789")
_PLAIN_CODE = re.compile(r"[\w./-]*[0-9]{3}")
_QUOTED = re.compile(r'[«"“]([^«»"“”]+)[»"”]')
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+?\d+", re.IGNORECASE)  # what a spreadsheet leaves of a long number
_DECIMALS = re.compile(r"(?<=\d{4})[.,]0$")
_INSIDE_A_CODE = re.compile(r"(?<=\d)[ .-](?=\d{1,3}(?!\d))|(?<=\d),(?=\d{3}(?!\d))")
_KINDS = {"declaration": r"декл|declar|\bд(?:о?с)?\b", "certificate": r"серт|certif|\bс/?с\b|^с$"}
_COUNTRY_ALONE = re.compile(r"[А-Яа-яё ]{2,40}|[A-Za-z ]{4,40}|USA")  # `AGO` and `SMR` may be firms
_MADE_IN = re.compile(r"(?:сделано|произведено|изготовлено) в |made in ", re.IGNORECASE)
_RATING = re.compile(r"\d+\D{1,3}|IP\d\d")  # `220В`, `500 мл`
_NO_HS_CODE = re.compile(r"0+|\d\d\.\d\d\.\d\d\.\d{3}")  # a filler, or a code of OKPD 2
_PADDING = re.compile(r"(?<=\d{4})(?:00)+\b")
_SLIPS = re.compile(r"(?<=\d)[X*](?=\d)|(?<!\d)0+(?=\d)")
_BEHIND_A_NAME = re.compile(r"[,(]\s*([^,()]+)")
_CHINA = frozenset(("CN", "HK", "MO"))
_NO_END = re.compile(r"бессроч|без срока|не ?огранич", re.IGNORECASE)


class Outcome(IntEnum):
    AGREES = auto()
    RESEMBLES = auto()
    NOT_FOUND = auto()
    MAY_BE_IN_ANNEX = auto()
    DIFFERS = auto()
    UNREAD = auto()  # the user's value


class Finding(NamedTuple):
    outcome: Outcome
    theirs: object = ""


_NOT_FOUND, _UNREAD, _AGREES = map(Finding, (Outcome.NOT_FOUND, Outcome.UNREAD, Outcome.AGREES))
_OUTCOMES = {Likeness.SAME: Outcome.AGREES, Likeness.SIMILAR: Outcome.RESEMBLES}


@lru_cache(1 << 12)
def is_stated(value: str) -> bool:
    """«Нет бренда» is no brand."""
    parts = value.replace("ё", "е").split(" / ")
    return value[-1:] in _FIGURES or any(meant(part) and not NOTHING.fullmatch(part) for part in parts)


def _hs_code(ours: str, document: Statements) -> Finding:
    if ours == document.match.hs_codes:
        return _AGREES
    match, codes = document.match, _codes(ours)
    if not codes or _NO_HS_CODE.fullmatch(ours):
        return _UNREAD
    if _by_prefix(codes, match.hs_codes):
        return _AGREES
    if (cited := document.text.upper().partition("ВЭД")[2]) and _by_prefix(codes, "; ".join(hs_codes_in(cited))):
        return _AGREES
    if _by_prefix(_codes(_PADDING.sub("", " ; ".join(codes))), _PADDING.sub("", match.hs_codes)):
        return Finding(Outcome.RESEMBLES, match.hs_codes)  # a heading may have been filled up with zeros
    return _otherwise(match.hs_codes, document.is_open) if match.hs_codes else _NOT_FOUND


def _by_prefix(ours: tuple[str, ...], theirs: str) -> bool:
    return any(other.startswith(ours) or any(code.startswith(other) for code in ours) for other in _codes(theirs))


def share_an_hs_code(one: str, other: str) -> bool:
    """A heading is too wide to count: kettles and irons are both in 8516."""
    ours, theirs = ({code[:6] for code in _codes(text) if len(code) > 5} for text in (one, other))
    return not ours.isdisjoint(theirs)


@lru_cache(1 << 14)
def _codes(text: str) -> tuple[str, ...]:
    """One of an odd length may have lost its leading zero. A marketplace puts the code's title behind it."""
    runs = [run for run in _numbers(text) if len(run) <= 10]
    codes = [run for run in runs if len(run) > 2] or runs
    return (*(code for code in codes if len(code) > 1), *(f"0{code}" for code in codes if len(code) % 2))


def _numbers(text: str) -> list[str]:
    return _DIGITS.findall(_INSIDE_A_CODE.sub("", _DECIMALS.sub("", _ROUNDED.sub("", normalised(text)))))


def _gtin(ours: str, document: Statements) -> Finding:
    """One that begins with 2 is a shop's own, as are those that the marketplaces make up."""
    runs = [ours] if ours.isascii() and ours.isdigit() else _numbers(re.sub(r"(?<!\d{8}) ", "", ours))
    codes, stated = {run.lstrip("0") for run in runs if 7 <= len(run) <= 14}, document.match.gtins
    if not codes:
        return _UNREAD
    for text, shortest in ((stated, 0), (document.text, 11)):
        sought = {code for code in codes if len(code) >= shortest and code in text}
        if sought and sought & {run.lstrip("0") for run in _DIGITS.findall(text)}:
            return _AGREES
    if not _DIGITS.search(stated) or "OZN" in ours or not any(map(_is_makers_gtin, codes)):
        return _NOT_FOUND
    if any(code[-13:-1] in stated for code in codes if len(code) > 12):  # a box has its item's code within its own
        return Finding(Outcome.RESEMBLES, stated)
    return _otherwise(stated, document.is_open)


def _is_makers_gtin(code: str) -> bool:
    check = sum(int(digit) * (3 if place % 2 else 1) for place, digit in enumerate(reversed(code)))
    return check % 10 == 0 and not (len(code) == 13 and code[0] == "2")


def _brand(ours: str, document: Statements) -> Finding:
    """Where the document lists its brands, only a whole one of those is proof."""
    if spelt := _entry_of(document.match.brands, ours):
        return Finding(Outcome.AGREES, spelt)
    listed, values = document.brands, [value for value in _values(ours) if not _is_a_country(value.text)]
    if not values:
        return _UNREAD
    for value in values:
        if entry := listed.entries.get(value.squeezed):
            return Finding(Outcome.AGREES, entry)
    found = [_brand_in_text(value, document) for value in values]
    found += ((brand_likeness(value.text, entry), entry) for value in values for entry in listed.entries.values())
    if (best := max(found))[0]:
        return Finding(_OUTCOMES[best[0]], best[1])
    if (maker := document.match.manufacturer_name) and maker_likeness(ours, maker):
        return Finding(Outcome.RESEMBLES, maker)
    return _against(values, listed)


def _brand_in_text(brand: Passage, document: Statements) -> tuple[Likeness, str]:
    likeness, spelt = document.passage.find(brand)
    if likeness is not Likeness.SAME:
        return likeness, spelt
    listed = document.brands
    if longer := next((entry for key, entry in listed.entries.items() if brand.squeezed in key), ""):
        return Likeness.SIMILAR, longer
    if listed.passage.find(brand)[0] is Likeness.SAME or (
        _is_a_name(spelt, document) and document.own_words.find(brand)[0] is Likeness.SAME
    ):
        return Likeness.SAME, spelt
    return Likeness.SIMILAR, document.around(spelt)


def _is_a_name(spelt: str, document: Statements) -> bool:
    """A word of the description, such as «Мебель» or `LED`, may be somebody's brand by chance."""
    marks = [r"\0[\s:–«\"“-]*"]  # a label
    if not document.brands.text and len(spelt) > 2:
        if spelt.isascii() and not (spelt.isupper() and len(spelt) < 4):
            return True
        marks += [r'[«"“]\s*', *["[а-яё] +"] * (spelt[0].isupper() and not spelt.isascii())]
    return bool(re.search(f"(?:{'|'.join(marks)}){re.escape(spelt)}", LABEL.sub("\0", document.text)))


@lru_cache(1 << 12)
def _is_a_country(text: str) -> bool:
    parts = [part.strip() for part in text.replace("/", ",").split(",")]
    return bool(_MADE_IN.match(text)) or all(_COUNTRY_ALONE.fullmatch(part) and country_named(part) for part in parts)


def _model(ours: str, document: Statements) -> Finding:
    if (found := _code(ours, document)) is not _NOT_FOUND or not (listed := document.models).text:
        return found
    if _ROUNDED.fullmatch(ours):
        return _UNREAD
    keys = [_in_latin(value.text) for value in _values(ours)]
    for entry in listed.entries.values():
        if (key := _in_latin(entry)) == keys[0] and _is_telling(key) and ours.isascii() != entry.isascii():
            return Finding(Outcome.AGREES, entry)
        if _but_for_slips(key) in map(_but_for_slips, keys):
            return Finding(Outcome.RESEMBLES, entry)
    for word in map(Passage, ours.split()[:12]):  # as in a name: «Чайник Tervin AB-125»
        if _is_telling(word.squeezed) and (within := listed.passage.find(word))[0] is Likeness.SAME:
            return Finding(Outcome.RESEMBLES, within[1])
    return _against(_values(ours), listed)


@lru_cache(1 << 14)
def _in_latin(code: str) -> str:
    return re.sub(r"[^A-Z\d*+]", "", anyascii(code.upper().replace("Х", "X")))


def _but_for_slips(code: str) -> str:
    """An O for a zero, a star for a times sign, and the zeros that a spreadsheet drops."""
    return _SLIPS.sub("", code.replace("O", "0"))


def _article(ours: str, document: Statements) -> Finding:
    """It is often a plain word, which is worth no remark."""
    if "\n" in ours:
        return min((_article(line, document) for line in ours.split("\n")), key=lambda found: found.outcome)
    found = _code(ours, document)
    return _NOT_FOUND if found.outcome is Outcome.RESEMBLES and not _is_telling(Passage(ours).squeezed) else found


def _code(ours: str, document: Statements) -> Finding:
    """Of several columns one is enough. Of the codes in one cell, each must be there."""
    if "\n" in ours:
        return min((_code(line, document) for line in ours.split("\n")), key=lambda found: found.outcome)
    if (spelt := _entry_of(document.match.models, ours)) and _is_telling(Passage(spelt).squeezed):
        return Finding(Outcome.AGREES, spelt)
    if _PLAIN_CODE.fullmatch(ours) and ours[-3:] not in "".join(_DIGITS.findall(document.text)):  # as most are
        return _NOT_FOUND
    whole, *pieces = _values(ours)
    likeness, spelt = _code_in_text(whole, document)
    if pieces and likeness is not Likeness.SAME:
        codes = [piece for piece in pieces if _is_telling(piece.squeezed)] or pieces[:1]
        found = [_code_in_text(code, document) for code in codes]
        some = max(likeness, min(max(found)[0], Likeness.SIMILAR))
        likeness, spelt = max(min(found)[0], some), ", ".join(text for _, text in found if text) or spelt
    return Finding(_OUTCOMES[likeness], spelt) if likeness else _NOT_FOUND


def _code_in_text(code: Passage, document: Statements) -> tuple[Likeness, str]:
    """`100`, `220В` or «чёрный» is in many a description, so it must be one of the models that the document lists."""
    likeness, spelt = document.passage.find(code, code=True)
    if likeness is not Likeness.SAME:
        return likeness, spelt
    if _is_telling(code.squeezed):
        is_proof = document.own_words.find(code, code=True)[0] is Likeness.SAME
    else:
        is_proof = len(code.squeezed) > 2 and code.squeezed in document.models.entries
    return (Likeness.SAME, spelt) if is_proof else (Likeness.SIMILAR, document.around(spelt))


def _is_telling(code: str) -> bool:
    return not code.isalpha() and len(code) >= (6 if code.isdigit() else 4) and not _RATING.fullmatch(code)


@lru_cache(1 << 12)
def _values(text: str) -> list[Passage]:
    """The whole cell, and each of the values that it lists, without a label such as «арт.»."""
    pieces = _BETWEEN_VALUES.split(LABEL.sub(";", text))
    return [Passage(piece) for piece in dict.fromkeys([text, *filter(None, map(str.strip, pieces))])]


def _entry_of(field: str, ours: str) -> str:
    """Most often it is a whole entry of a short list, and nothing else need be read."""
    if ours in field.split(", ", 20):
        return ours
    return field and Passage(field).entry(Passage(ours))


def _against(values: list[Passage], listed: Listed) -> Finding:
    """Sellers add a colour to a model, or a line to a brand."""
    if not listed.text:
        return _NOT_FOUND
    for key in sorted(values[0].runs() & listed.entries.keys()):
        if not _is_a_country(listed.entries[key]):
            return Finding(Outcome.RESEMBLES, listed.entries[key])
    return _otherwise(listed.text, listed.is_open)


def _otherwise(stated: str, is_open: bool) -> Finding:
    return Finding(Outcome.MAY_BE_IN_ANNEX if is_open else Outcome.DIFFERS, stated)


def _manufacturer(ours: str, document: Statements) -> Finding:
    """In price lists this column often holds a brand, or a country."""
    match = document.match
    theirs = match.manufacturer_name
    if _is_a_country(ours):
        return _UNREAD
    if ours == theirs:
        return _AGREES
    names = [name for name in ours.split("\n") if name] if "\n" in ours else []
    if (address := _BEHIND_A_NAME.search(ours)) and _is_a_country(address[1].strip()):
        names.append(ours[: address.start()].rstrip())
    likeness = max([maker_likeness(name, theirs) for name in (ours, *names)]) if theirs else Likeness.NONE
    if likeness is Likeness.SAME:
        return Finding(Outcome.AGREES, theirs)
    values = [Passage(name) for name in (ours, *names, *_QUOTED.findall(ours)[-1:])]
    if brand := document.brands.entries.get(values[0].squeezed):
        return Finding(Outcome.AGREES, brand)
    # Sellers often name the importer, who is the applicant.
    if likeness or (theirs and maker_likeness(ours, match.applicant_name) is Likeness.SAME):
        return Finding(Outcome.RESEMBLES, theirs)
    found_in = ((passage.find(value)) for passage in (document.passage, Passage(match.places)) for value in values)
    if (quoted := max(found_in))[0]:
        return Finding(Outcome.RESEMBLES, quoted[1])
    return _otherwise(theirs, goes_on(theirs)) if is_stated(theirs) else _NOT_FOUND


def _made_in(ours: str, document: Statements) -> Finding:
    """A maker may have plants in several countries."""
    match, countries = document.match, _countries(ours)
    if not countries:
        return _UNREAD
    if match.manufacturer_country in countries:
        return _AGREES
    if not match.manufacturer_country:
        return _NOT_FOUND
    elsewhere = _countries(match.places[:5000]) | {maker_country(match.number_key)}
    if countries & elsewhere or (len(ours) > 3 and Passage(f"{document.text} {match.places}").find(Passage(ours))[0]):
        return _AGREES
    if match.manufacturer_country in _CHINA and countries & _CHINA:
        return Finding(Outcome.RESEMBLES, match.manufacturer_country)
    return _otherwise(match.manufacturer_country, goes_on(match.places))


@lru_cache(1 << 12)
def _countries(text: str) -> frozenset[str]:
    parts = [text, *map(str.strip, re.split(r"[,;:/\n()]", text))]
    return frozenset(filter(None, map(country_named, parts))) or frozenset(filter(None, [country_code(text)]))


def _kind(ours: str, document: Statements) -> Finding:
    named = [kind for kind, words in _KINDS.items() if re.search(words, ours.lower())]
    if document.match.kind in named:
        return _AGREES
    return Finding(Outcome.DIFFERS, term(document.match.kind)) if named else _UNREAD


def _day(ours: str, theirs: date | None, end: int) -> Finding:
    days = _days(ours, end)
    if not days:
        return _UNREAD
    if theirs in days:
        return _AGREES
    return Finding(Outcome.DIFFERS, theirs) if theirs else _NOT_FOUND


@lru_cache(1 << 12)
def _days(text: str, end: int) -> frozenset[date | None]:
    """None is for no end. With slashes the month may come first, so both readings count."""
    days: set[date | None] = set()
    for line in re.split("[\n;]", text):
        both = term_in(line) or ("", "")
        day = re.sub(r"^(\d\d?\W\d\d?\W)(\d\d)$", r"\g<1>20\2", both[end] or both[1] or line.strip())
        if re.fullmatch(r"[3-7]\d{4}", day):  # a spreadsheet's own count of days
            day = str(date(1899, 12, 30) + timedelta(int(day)))
        for reading in (day, re.sub(r"^(\d\d?)/(\d\d?)/", r"\2/\1/", day)):
            with suppress(ValueError):
                days |= {None} if _NO_END.search(reading) else {parse_date(reading, UTC)} - {None}
    return frozenset(days)


COMPARISONS: dict[str, Callable[[str, Statements], Finding]] = {
    "hs_code": _hs_code,
    "brand": _brand,
    "model": _model,
    "article": _article,
    "gtin": _gtin,
    "manufacturer": _manufacturer,
    "made_in": _made_in,
    "kind": _kind,
    "registered_on": lambda ours, document: _day(ours, document.match.registered_on, 0),
    "valid_until": lambda ours, document: _day(ours, document.match.valid_until, 1),
}
