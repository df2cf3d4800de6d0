"""What is found when one fact of the user's is held against the document."""

import re
from enum import IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

from certpipe.clean.countries import country_named
from certpipe.clean.placeholders import meant
from certpipe.query.check.fit.statements import NOTHING

_FIGURES = frozenset("123456789")
_COUNTRY_ALONE = re.compile(r"[А-Яа-яё ]{2,40}|[A-Za-z ]{4,40}|USA")  # `AGO` and `SMR` may be firms
_MADE_IN = re.compile(r"(?:сделано|произведено|изготовлено) в |made in ", re.IGNORECASE)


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


NOT_FOUND, UNREAD, AGREES = map(Finding, (Outcome.NOT_FOUND, Outcome.UNREAD, Outcome.AGREES))


@lru_cache(1 << 12)
def is_stated(value: str) -> bool:
    """«Нет бренда» is no brand."""
    parts = value.replace("ё", "е").split(" / ")
    return value[-1:] in _FIGURES or any(meant(part) and not NOTHING.fullmatch(part) for part in parts)


@lru_cache(1 << 12)
def is_a_country(text: str) -> bool:
    parts = [part.strip() for part in text.replace("/", ",").split(",")]
    return bool(_MADE_IN.match(text)) or all(_COUNTRY_ALONE.fullmatch(part) and country_named(part) for part in parts)


def otherwise(stated: str, is_open: bool) -> Finding:
    return Finding(Outcome.MAY_BE_IN_ANNEX if is_open else Outcome.DIFFERS, stated)
