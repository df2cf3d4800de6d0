"""Holds each fact of the user's against the document. It differs only if the document states it otherwise."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, timedelta
from enum import IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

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
_KINDS = {"declaration": r"декл|declar|\bд(?:о?с)?\b", "certificate": r"серт|certif|\bс{1,2}\b"}
_COUNTRY_ALONE = re.compile(r"[А-Яа-яё ]{2,40}|[A-Za-z ]{4,40}")  # `AGO` and `SMR` may be firms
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
    return value[-1:] in _FIGURES or (bool(meant(value)) and not NOTHING.fullmatch(value.replace("ё", "е")))


def _hs_code(ours: str, document: Statements) -> Finding:
    if ours == document.match.hs_codes:
        return _AGREES
    match, codes = document.match, _codes(ours)
    if not codes:
        return _UNREAD
    if _by_prefix(codes, match.hs_codes):
        return _AGREES
    if (cited := document.text.upper().partition("ВЭД")[2]) and _by_prefix(codes, "; ".join(hs_codes_in(cited))):
        return _AGREES
    return Finding(Outcome.DIFFERS, match.hs_codes) if match.hs_codes else _NOT_FOUND


def _by_prefix(ours: tuple[str, ...], theirs: str) -> bool:
    return any(other.startswith(ours) or any(code.startswith(other) for code in ours) for other in _codes(theirs))


def share_an_hs_code(one: str, other: str) -> bool:
    return _by_prefix(_codes(one), other)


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
    for text in (stated, document.text):
        if any(code in text for code in codes) and codes & {run.lstrip("0") for run in _DIGITS.findall(text)}:
            return _AGREES
    own = "OZN" in ours or all(len(code) == 13 and code[0] == "2" for code in codes)
    return _otherwise(stated, document.is_open) if not own and _DIGITS.search(stated) else _NOT_FOUND


def _brand(ours: str, document: Statements) -> Finding:
    if found := _in_fields(Passage(ours), document.match.brands):
        return found
    values = _values(ours)
    likeness, spelt = max(document.passage.find(value) for value in values)
    listed = document.brands
    if likeness is Likeness.SAME and not any(listed.passage.find(value)[0] for value in values):
        # A word of the description, such as «мебель», may be somebody's brand by chance.
        is_a_word = spelt.islower() and not spelt.isascii() and spelt not in _QUOTED.findall(document.text)
        likeness = (
            Likeness.SIMILAR
            if len(spelt) < 3 or (is_a_word and f"\0 {spelt}" not in LABEL.sub("\0", document.text))
            else likeness
        )
    if likeness is not Likeness.SAME:
        others = ((brand_likeness(value.text, entry), entry) for value in values for entry in listed.entries.values())
        likeness, spelt = max([(likeness, spelt), *others])
    if likeness:
        return Finding(_OUTCOMES[likeness], spelt)
    if (maker := document.match.manufacturer_name) and maker_likeness(ours, maker):
        return Finding(Outcome.RESEMBLES, maker)
    return _against(values, listed)


def _model(ours: str, document: Statements) -> Finding:
    found = _article(ours, document)
    return _against(_values(ours), document.models) if found is _NOT_FOUND else found


def _article(ours: str, document: Statements) -> Finding:
    whole, match = Passage(ours), document.match
    if _is_telling(whole.squeezed) and (found := _in_fields(whole, match.models, match.articles)):
        return found
    if _PLAIN_CODE.fullmatch(ours) and ours[-3:] not in "".join(_DIGITS.findall(document.text)):  # as most are
        return _NOT_FOUND
    likeness, spelt = max(document.passage.find(value) for value in _values(ours))
    if likeness is Likeness.SAME and not _is_telling(squeezed := Passage(spelt).squeezed):
        # `100` or `XL` is in many a description, so it must be one of the models that the document lists.
        likeness = Likeness.SAME if len(squeezed) > 2 and squeezed in document.models.entries else Likeness.SIMILAR
    return Finding(_OUTCOMES[likeness], spelt) if likeness else _NOT_FOUND


def _is_telling(code: str) -> bool:
    return len(code) >= (6 if code.isdigit() or code.isalpha() else 4)


@lru_cache(1 << 12)
def _values(text: str) -> list[Passage]:
    """The whole cell, and each of the values that it lists, without a label such as «арт.»."""
    pieces = _BETWEEN_VALUES.split(LABEL.sub(";", text))
    return [Passage(piece) for piece in dict.fromkeys([text, *filter(None, map(str.strip, pieces))])]


def _in_fields(value: Passage, *fields: str) -> Finding | None:
    for field in filter(None, fields):
        likeness, spelt = Passage(field).find(value)
        if likeness is Likeness.SAME:
            return Finding(Outcome.AGREES, spelt)
    return None


def _against(values: list[Passage], listed: Listed) -> Finding:
    """Sellers add a colour to a model, or a line to a brand."""
    if not listed.text:
        return _NOT_FOUND
    if within := sorted(values[0].runs() & listed.entries.keys()):
        return Finding(Outcome.RESEMBLES, listed.entries[within[0]])
    return _otherwise(listed.text, listed.is_open)


def _otherwise(stated: str, is_open: bool) -> Finding:
    return Finding(Outcome.MAY_BE_IN_ANNEX if is_open else Outcome.DIFFERS, stated)


def _manufacturer(ours: str, document: Statements) -> Finding:
    """In price lists this column often holds a brand, or a country."""
    match = document.match
    theirs = match.manufacturer_name
    names = [name for name in ours.split("\n") if name] if "\n" in ours else []
    likeness = max([maker_likeness(name, theirs) for name in (ours, *names)]) if theirs else Likeness.NONE
    if likeness is Likeness.SAME:
        return Finding(Outcome.AGREES, theirs)
    values = [Passage(name) for name in (ours, *names, *_QUOTED.findall(ours)[-1:])]
    if found := _in_fields(values[0], match.brands):
        return found
    if likeness:
        return Finding(Outcome.RESEMBLES, theirs)
    if _COUNTRY_ALONE.fullmatch(ours) and country_named(ours):
        return _UNREAD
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
    return _otherwise(match.manufacturer_country, goes_on(match.places))


@lru_cache(1 << 12)
def _countries(text: str) -> frozenset[str]:
    parts = [text, *map(str.strip, re.split(r"[,;/\n()]", text))]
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
    for line in text.split("\n"):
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
