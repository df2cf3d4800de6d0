"""Holds the user's HS codes and GTINs against the document."""

import re
from functools import lru_cache

from certpipe.clean.codes import hs_codes_in
from certpipe.clean.number import normalised
from certpipe.query.check.fit.finding import (
    AGREES,
    NOT_FOUND,
    UNREAD,
    Finding,
    Outcome,
    otherwise,
)
from certpipe.query.check.fit.statements import Statements

DIGITS = re.compile(r"\d+")
ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+?\d+", re.IGNORECASE)  # what a spreadsheet leaves of a long number
_DECIMALS = re.compile(r"(?<=\d{4})[.,]0$")
_INSIDE_A_CODE = re.compile(r"(?<=\d)[ .-](?=\d{1,3}(?!\d))|(?<=\d),(?=\d{3}(?!\d))")
_NO_HS_CODE = re.compile(r"0+|\d\d\.\d\d\.\d\d\.\d{3}")  # a filler, or a code of OKPD 2
_PADDING = re.compile(r"(?<=\d{4})(?:00)+\b")


def by_hs_code(ours: str, document: Statements) -> Finding:
    if ours == document.match.hs_codes:
        return AGREES
    match, codes = document.match, _codes(ours)
    if not codes and match.hs_codes and (headings := _headings_left(ours)) and not _by_prefix(headings, match.hs_codes):
        return otherwise(match.hs_codes, document.is_open or "ВЭД" in document.text.upper())
    if not codes or _NO_HS_CODE.fullmatch(ours):
        return UNREAD
    if _by_prefix(codes, match.hs_codes):
        listed = (run for run in _numbers(ours) if len(run) > 3) if len(ours) > 13 else ()
        lacks_one = not all(_by_prefix(_codes(run), match.hs_codes) for run in listed)
        return Finding(Outcome.RESEMBLES, match.hs_codes) if lacks_one else AGREES
    if (cited := document.text.upper().partition("ВЭД")[2]) and _by_prefix(codes, "; ".join(hs_codes_in(cited))):
        return AGREES
    if _by_prefix(_codes(_PADDING.sub("", " ; ".join(codes))), _PADDING.sub("", match.hs_codes)):
        return Finding(Outcome.RESEMBLES, match.hs_codes)  # a heading may have been filled up with zeros
    return otherwise(match.hs_codes, document.is_open) if match.hs_codes else NOT_FOUND


def _headings_left(text: str) -> tuple[str, ...]:
    """`8,51671E+09` still shows its heading, unless the rounding has carried into that."""
    if not (rounded := re.fullmatch(r"(\d)[.,](\d{4,8})E\+?0?([89])", text, re.IGNORECASE)):
        return ()
    digits = rounded[1] + rounded[2]
    return tuple(("0" * (rounded[3] == "8") + each)[:4] for each in (digits, str(int(digits) - 1)))


def _by_prefix(ours: tuple[str, ...], theirs: str) -> bool:
    return any(other.startswith(ours) or any(code.startswith(other) for code in ours) for other in _codes(theirs))


def share_an_hs_code(one: str, other: str) -> bool:
    """A heading is too wide to count: kettles and irons are both in 8516."""
    ours, theirs = ({code[:6] for code in _codes(text) if len(code) > 5} for text in (one, other))
    return not ours.isdisjoint(theirs)


@lru_cache(1 << 14)
def _codes(text: str) -> tuple[str, ...]:
    """One of an odd length, or a long one, may have lost its leading zero. A marketplace puts a title behind it."""
    runs = [run for run in _numbers(text) if len(run) <= 10]
    codes = [run for run in runs if len(run) > 2] or runs
    restored = [f"0{code}" for code in codes if len(code) % 2 or len(code) == 8]
    return (*(code for code in codes if len(code) > 1), *restored)


def _numbers(text: str) -> list[str]:
    return DIGITS.findall(_INSIDE_A_CODE.sub("", _DECIMALS.sub("", ROUNDED.sub("", normalised(text)))))


def by_gtin(ours: str, document: Statements) -> Finding:
    """One that begins with 2 is a shop's own, as are those that the marketplaces make up."""
    runs = [ours] if ours.isascii() and ours.isdigit() else _numbers(re.sub(r"(?<!\d{8}) ", "", ours))
    codes, stated = {run.lstrip("0") for run in runs if 7 <= len(run) <= 14}, document.match.gtins
    if not codes:
        return UNREAD
    for text, shortest in ((stated, 0), (document.text, 11)):
        sought = {code for code in codes if len(code) >= shortest and code in text}
        if sought and sought & {run.lstrip("0") for run in DIGITS.findall(text)}:
            return AGREES
    if not DIGITS.search(stated) or "OZN" in ours or not any(map(_is_makers_gtin, codes)):
        return NOT_FOUND
    if any(code[-13:-1] in stated for code in codes if len(code) > 12):  # a box has its item's code within its own
        return Finding(Outcome.RESEMBLES, stated)
    return otherwise(stated, document.is_open)


def _is_makers_gtin(code: str) -> bool:
    check = sum(int(digit) * (3 if place % 2 else 1) for place, digit in enumerate(reversed(code)))
    return check % 10 == 0 and not (len(code) == 13 and code[0] == "2")
