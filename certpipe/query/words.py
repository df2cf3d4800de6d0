"""SQL conditions for typed words. A word may be a part of a longer one, in any case, with `ё` or a look-alike."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise, product
from operator import add
from typing import Any, NamedTuple

from certpipe.clean.alphabets import TO_CYRILLIC, TO_LATIN
from certpipe.clean.names import fold_name
from certpipe.clean.number import in_cyrillic
from certpipe.store.engine.database import Database

# Each text index of `record_versions`, and what it covers.
_INDEXES = {
    "by_word": "lowerUTF8(product)",
    "by_brand": "lowerUTF8(arrayStringConcat(brands, ' '))",
    "by_item": "lowerUTF8(item_words)",
}
_TEXT = f"concatWithSeparator(' ', {', '.join(_INDEXES.values())})"  # its case is folded as theirs is
_IN_TOKEN = "multiSearchAny(token, arrayMap(each -> lowerUTF8(each), {{{}:Array(String)}}))"
_ENDING = "(?:[аяыиеоуюьй]|[аяоеёы][мх]|[ая]ми|[оеё]в|[оеыи]й|ая|яя|[оеыи]е|[ыи]ми?|их|[ое](?:го|му)|ую|ью)"
_INFLECTED = re.compile(f"([а-яё]{{2,}}?)(?:[оеё]к|к{_ENDING})|([а-яё]{{3,}}?){_ENDING}")  # «игрушки», «игрушек»
_RUN = re.compile(r"\d+|[^\W\d_]+")
_TWINS = {chr(one): chr(other) for one, other in (TO_CYRILLIC | TO_LATIN).items()} | {"е": "eё", "ё": "еe"}
_MOST_TOKENS = 300  # a piece that is in more words than this narrows too little
_MOST_NEEDLES = 255
_LONGEST_LIST = 15_000  # characters; a server caps the length of a parameter


class Condition(NamedTuple):
    sql: str
    parameters: dict[str, Any]


def of_body(text: str) -> Condition:
    """Every word, but for a legal form, is in the body's code or in its name. Any of its accreditations will do."""
    text = text.lstrip("№ ") or text
    if kyrgyz := re.fullmatch(r"(?i)KG\W*(?:417\D+)?(\d{3})", text):  # its records have only the last three digits
        return Condition("(country = 'KG' AND endsWith(body_code, {body:String}))", {"body": kyrgyz[1]})
    typed, kept = _words(text), fold_name(text).split()
    named = [word for word in typed if set(fold_name(word).split()) & set(kept)] or typed
    words = {f"body{n}": _spellings(word) for n, word in enumerate(named)}
    either = [" AND ".join(_occurs(column, word) for word in words) for column in ("body_code", "body_name")]
    if re.match(r"RA\W*RU|[РP][ОO][СC]{2}", text, re.IGNORECASE):
        either.append("position(body_code, {body_end:String}) > 0")
    return Condition(f"({' OR '.join(either)})", words | {"body_end": "." + in_cyrillic(text[-6:].upper())})


def in_product(database: Database, text: str) -> Condition:
    """Every word occurs in the description, a brand, or an item's name or model, or does so with another ending.

    The indexes know only whole words, so those that hold each typed word are first picked from their dictionaries.
    """
    words = {word: [word] if word.isalnum() else _RUN.findall(word) for word in _words(text)}
    spelt = {piece: _spellings(piece, word) for word, pieces in words.items() for piece in pieces}
    tokens = _tokens_with(database, spelt)
    conditions, parameters = [], dict[str, Any]()
    for n, found in enumerate(tokens.values()):
        either = (f"hasAnyTokens({indexed}, {{tokens{n}:Array(String)}})" for indexed in _INDEXES.values())
        conditions.append(f"({' OR '.join(either)})" if found else "false")
        parameters[f"tokens{n}"] = found
    for n, (word, pieces) in enumerate(words.items()):
        if len(pieces) > 1:
            conditions.append(f"match({_TEXT}, {{product{n}:String}})")
            parameters[f"product{n}"] = _with_any_marks(pieces)
        elif word not in tokens:  # it has a mark at an end, or is too common, so the text itself is read
            inflected = f" OR match({_TEXT}, {{forms{n}:String}})" * bool(_forms(word))
            conditions.append(f"({_occurs(_TEXT, f'product{n}')}{inflected})")
            parameters |= {f"product{n}": _spellings(word), f"forms{n}": _forms(word)}
    return Condition(" AND ".join(conditions), parameters)


def _forms(word: str) -> str:
    """A pattern for a Russian word with any ending, or none. It is a whole word, since «вод» is in too many."""
    if not (found := _INFLECTED.fullmatch(word)):
        return ""
    stem = re.sub("[её]", "[её]", found[1] or found[2]) + "[оеё]?к" * bool(found[1])
    return rf"(?:^|\PL){stem}{_ENDING}?(?:\PL|$)"


def _needles(word: str, spellings: Sequence[str]) -> list[str]:
    """A few strings, of which each spelling and each form holds one. A slip leaves one half of a word as it is."""
    halves = [word[: len(word) // 2], word[len(word) // 2 :]] if len(word) > 5 else []
    stem = found[1] or found[2] if (found := _INFLECTED.fullmatch(word)) else ""
    stems = map("".join, product(*("её" if letter in "её" else letter for letter in stem[:8]))) if stem else ()
    return halves + [each for each in (*spellings, *stems) if not any(half in each for half in halves)]


def _with_any_marks(pieces: Sequence[str]) -> str:
    """A pattern. Between two figures there must be some: 3,2 is not 32."""
    gaps = (rf"[^\pL\pN]{{{(one + other).isdigit():d},3}}" for one, other in pairwise(pieces))
    spelt = ("".join(f"[{letter}{_TWINS.get(letter, '')}]" for letter in piece) for piece in pieces)
    return "".join(map(add, spelt, [*gaps, ""]))


def _tokens_with(database: Database, pieces: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """The indexed words that hold each piece, in any of its spellings. A piece that too many hold is left out."""
    if not pieces:
        return {}
    spellings = {f"piece{n}": each for n, each in enumerate(pieces.values())}
    forms = {f"{name}_forms": _forms(piece) for name, piece in zip(spellings, pieces, strict=True)}
    holds = (
        _IN_TOKEN.format(name) + f" OR match(token, {{{name}_forms:String}})" * bool(forms[f"{name}_forms"])
        for name in spellings
    )
    lists = (f"groupUniqArrayIf({_MOST_TOKENS})(token, {each})" for each in holds)
    dictionaries = (
        f"SELECT token FROM mergeTreeTextIndex(currentDatabase(), record_versions, {index})" for index in _INDEXES
    )
    # A pattern is slow, so it is tried only on the few words that hold a needle.
    likely = [each for piece, spelt in pieces.items() for each in _needles(piece, spelt)]
    narrowed = f" WHERE {_IN_TOKEN.format('likely')}" * (any(forms.values()) and len(likely) <= _MOST_NEEDLES)
    sql = f"SELECT {', '.join(lists)} FROM ({' UNION ALL '.join(dictionaries)}){narrowed}"
    (row,) = database.rows(sql, **spellings, **forms, likely=likely[:_MOST_NEEDLES])
    return {
        piece: found
        for piece, found in zip(pieces, row, strict=True)
        if len(found) < _MOST_TOKENS and sum(map(len, found)) < _LONGEST_LIST
    }


def _occurs(column: str, parameter: str) -> str:
    return f"multiSearchAnyCaseInsensitiveUTF8({column}, {{{parameter}:Array(String)}})"


def _words(text: str) -> list[str]:
    """Quotes and dashes come in many shapes, and a sentence's punctuation is no part of a word."""
    typed = (word.strip(".,;:!?()") for word in re.split(r"[\s\"'`«»“”„‘’‐‑‒–—−]+|(?<=[^\W\d])-(?=[^\W\d])", text))
    return [word.lower()[:100] for word in [*filter(None, typed)] or [text]]


def _spellings(word: str, part_of: str = "") -> list[str]:
    """With each letter in turn as its twin. A search for several strings is twice as fast as a pattern.

    A code may also be wholly in the other alphabet. A word may not: «сор» is not in `Copper`.
    """
    plain = word.replace("ё", "е")
    slips = (
        f"{plain[:n]}{twin}{plain[n + 1 :]}"
        for n, letter in enumerate(plain)
        for twin in (_TWINS.get(letter, letter) if len(word) > 2 else "ё" * (letter == "е"))
    )
    wholly = () if (part_of or word).isalpha() else (plain.translate(TO_CYRILLIC), plain.translate(TO_LATIN))
    return sorted({word, plain, *slips, *wholly})
