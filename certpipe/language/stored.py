"""Russian for text that the store holds in English: reasons, warnings, incidents and news.

Such text is messages with punctuation between them. Each is known again by its words, so the store needs no second
column, and rows that an earlier version wrote are covered too. What no message fits stays as it is.
"""

import re
from contextlib import suppress
from datetime import date, datetime
from functools import cache, lru_cache
from string import Formatter
from typing import NamedTuple

from certpipe.language import Text, catalogue, filled, said, written

_LONGEST = 3000
_BETWEEN = re.compile(r"[.,:;)]+(?:\s+\(?|$)|\s*\n\s*| \(")
_ENDS = r"(?=[.,:;)]+(?:\s|$)|\s*\n| \(|$|(?<=[.:]) | and \d+ more)"
_FIELDS = {"count": r"\d{1,15}(?:,\d{3}){0,5}", "time": r"\d{4}-\d\d-\d\d \d\d:\d\d", "kind": r"[a-z_ ]{9,20}?"}
_FEW_WORDS = 9  # letters. Such a message, as "{part} of {whole}", would fit any English, so its values hold none
_NO_ENGLISH = r"(?:(?![a-z]{2} [a-z]{2}|[.,:;] ).){1,200}?"
_FIRST_FIELD = r"(?:(?![.,:;] ).){1,200}?"  # or it would take in the messages before its own


class _Pattern(NamedTuple):
    message: str
    words: tuple[str, ...]
    expression: str


def recognised(text: object, language: str) -> str:
    if isinstance(text, Exception) and len(text.args) == 1:
        text = text.args[0]
    if language == "en" or isinstance(text, Text):
        return said(text, language)
    return _in_russian(str(text)[:_LONGEST]) + str(text)[_LONGEST:]


@cache
def _patterns() -> list[_Pattern]:
    """Those with the most words first."""
    found = []
    for (context, message), entry in catalogue.messages().items():
        for english in () if context else [entry.id] if isinstance(entry.id, str) else entry.id:
            parts = [(words, name) for words, name, _, _ in Formatter().parse(english)]
            expression, few = "", sum(len(words) for words, _ in parts) < _FEW_WORDS
            for words, name in parts:
                value = _NO_ENGLISH if few else ".{1,500}?" if words else _FIRST_FIELD
                expression += re.escape(words) + (f"(?P<{name}>{_FIELDS.get(name, value)})" if name else "")
            found.append(_Pattern(message, tuple(words.lower() for words, _ in parts if words), expression + _ENDS))
    return sorted(found, key=lambda pattern: -sum(map(len, pattern.words)))


@lru_cache(5000)
def _in_russian(text: str) -> str:
    lower, done, at = text.lower(), [], 0
    likely = [pattern for pattern in _patterns() if all(words in lower for words in pattern.words)]
    while at < len(text):
        russian, end = _message_at(text, at, likely) or _value_at(text, at)
        between = _BETWEEN.match(text, end) or re.compile(" *").match(text, end)
        assert between
        done += [russian, between[0]]
        at = between.end()
    return "".join(done)


def _message_at(text: str, at: int, patterns: list[_Pattern]) -> tuple[str, int] | None:
    """A message may have been given a capital. One whose values run on into the next clause is the last choice."""
    for form in dict.fromkeys([text, text[:at] + text[at].lower() + text[at + 1 :]]):
        if found := [(match, each) for each in patterns if (match := re.compile(each.expression).match(form, at))]:
            match, pattern = min(found, key=lambda pair: any("; " in value for value in pair[0].groups()))
            values = {name: _value(name, value) for name, value in match.groupdict().items()}
            wording = catalogue.russian("", pattern.message, values.get("count")) or pattern.message
            russian = filled(re.sub(r"(?<=\w):[^{}]*(?=})", "", wording), values, "ru")
            return russian if form is text else russian[0].upper() + russian[1:], match.end()
    return None


def _value(name: str, text: str) -> object:
    """Digits that are not set apart in English may be an id or a serial."""
    is_figure = re.fullmatch(r"[1-9]\d{0,2}(,\d{3}){1,5}", text) or name == "count"
    return int(text.replace(",", "")) if is_figure else _in_russian(text)


def _value_at(text: str, at: int) -> tuple[str, int]:
    """Up to the next punctuation: a term, a column or a day, or several, as in a partition's name."""
    stop = re.compile(rf"{_BETWEEN.pattern}| (?=and \d+ more)").search(text, at)
    piece = text[at : stop.start() if stop else None]
    words = re.split("([ /])", piece)
    several = "".join(map(_word, words)) if len(words) <= 5 and re.search(r"\d", words[-1]) else piece
    return several if _word(piece) == piece else _word(piece), at + len(piece)


def _word(word: str) -> str:
    with suppress(ValueError):
        if re.fullmatch(r"\d{4}-\d\d-\d\d( \d\d:\d\d)?", word):
            return written((datetime if " " in word else date).fromisoformat(word), "ru")
    codes = (word, word.replace(" ", "_"))
    known = (catalogue.russian(context, code) for context in ("value", "heading") for code in codes)
    return next(filter(None, known), word)
