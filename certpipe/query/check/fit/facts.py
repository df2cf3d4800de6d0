"""Holds each fact of the user's against the document. It differs only if the document states it otherwise."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, timedelta
from functools import lru_cache

from certpipe.clean.codes import country_code
from certpipe.clean.countries import country_named
from certpipe.clean.number import maker_country
from certpipe.clean.terms import term_in
from certpipe.language import term
from certpipe.model.dates import parse_date
from certpipe.query.check.fit.codes import by_gtin, by_hs_code
from certpipe.query.check.fit.finding import (
    AGREES,
    NOT_FOUND,
    UNREAD,
    Finding,
    Outcome,
    is_a_country,
    is_stated,
    otherwise,
)
from certpipe.query.check.fit.makers import maker_likeness
from certpipe.query.check.fit.names import by_article, by_brand, by_model
from certpipe.query.check.fit.passage import Likeness, Passage
from certpipe.query.check.fit.statements import Statements, goes_on

_QUOTED = re.compile(r'[«"“]([^«»"“”]+)[»"”]')
_KINDS = {"declaration": r"декл|declar|\bд(?:о?с)?\b", "certificate": r"серт|certif|\bс/?с\b|^с$"}
_BEHIND_A_NAME = re.compile(r"[,(]\s*([^,()]+)")
_CHINA = frozenset(("CN", "HK", "MO"))
_NO_END = re.compile(r"бессроч|без срока|не ?огранич", re.IGNORECASE)


def _manufacturer(ours: str, document: Statements) -> Finding:
    """In price lists this column often holds a brand, or a country."""
    match = document.match
    theirs = match.manufacturer_name
    if is_a_country(ours):
        return UNREAD
    if ours == theirs:
        return AGREES
    names = [name for name in ours.split("\n") if name] if "\n" in ours else []
    if (address := _BEHIND_A_NAME.search(ours)) and is_a_country(address[1].strip()):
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
    return otherwise(theirs, goes_on(theirs)) if is_stated(theirs) else NOT_FOUND


def _made_in(ours: str, document: Statements) -> Finding:
    """A maker may have plants in several countries."""
    match, countries = document.match, _countries(ours)
    if not countries:
        return UNREAD
    if match.manufacturer_country in countries:
        return AGREES
    if not match.manufacturer_country:
        return NOT_FOUND
    elsewhere = _countries(match.places[:5000]) | {maker_country(match.number_key)}
    if countries & elsewhere or (len(ours) > 3 and Passage(f"{document.text} {match.places}").find(Passage(ours))[0]):
        return AGREES
    if match.manufacturer_country in _CHINA and countries & _CHINA:
        return Finding(Outcome.RESEMBLES, match.manufacturer_country)
    return otherwise(match.manufacturer_country, goes_on(match.places))


@lru_cache(1 << 12)
def _countries(text: str) -> frozenset[str]:
    parts = [text, *map(str.strip, re.split(r"[,;:/\n()]", text))]
    return frozenset(filter(None, map(country_named, parts))) or frozenset(filter(None, [country_code(text)]))


def _kind(ours: str, document: Statements) -> Finding:
    named = [kind for kind, words in _KINDS.items() if re.search(words, ours.lower())]
    if document.match.kind in named:
        return AGREES
    return Finding(Outcome.DIFFERS, term(document.match.kind)) if named else UNREAD


def _day(ours: str, theirs: date | None, end: int) -> Finding:
    days = _days(ours, end)
    if not days:
        return UNREAD
    if theirs in days:
        return AGREES
    return Finding(Outcome.DIFFERS, theirs) if theirs else NOT_FOUND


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
    "hs_code": by_hs_code,
    "brand": by_brand,
    "model": by_model,
    "article": by_article,
    "gtin": by_gtin,
    "manufacturer": _manufacturer,
    "made_in": _made_in,
    "kind": _kind,
    "registered_on": lambda ours, document: _day(ours, document.match.registered_on, 0),
    "valid_until": lambda ours, document: _day(ours, document.match.valid_until, 1),
}
