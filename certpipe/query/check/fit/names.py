"""Holds the user's brand, model and article against the document."""

import re
from functools import lru_cache

from anyascii import anyascii

from certpipe.clean.names import fold_name
from certpipe.query.check.fit.codes import DIGITS, ROUNDED
from certpipe.query.check.fit.finding import (
    NOT_FOUND,
    UNREAD,
    Finding,
    Outcome,
    is_a_country,
    otherwise,
)
from certpipe.query.check.fit.makers import brand_likeness, maker_likeness
from certpipe.query.check.fit.passage import VARIANT, Likeness, Passage, squeezed
from certpipe.query.check.fit.statements import LABEL, Listed, Statements

_BETWEEN_VALUES = re.compile(r"[;\n]|,\s|\s/\s|[()]")
_BETWEEN_BRANDS = re.compile(r";|,\s")
_PLAIN_CODE = re.compile(r"[\w./-]*[0-9]{3}")
_RATING = re.compile(r"\d+\D{1,3}|IP\d\d")  # `220В`, `500 мл`
_SLIPS = re.compile(r"(?<=\d)[X*](?=\d)|(?<!\d)0+(?=\d)")
_OUTCOMES = {Likeness.SAME: Outcome.AGREES, Likeness.SIMILAR: Outcome.RESEMBLES}


def by_brand(ours: str, document: Statements) -> Finding:
    """Of several columns or spellings one is enough. Of the brands that one cell lists, each must be there."""
    found = _brand(ours, document)
    if found.outcome is Outcome.AGREES and "\n" not in ours and _BETWEEN_BRANDS.search(ours):
        first, *others = _BETWEEN_BRANDS.split(ours)
        listed = [first, *(each for each in others if fold_name(f"{first} {each}") != fold_name(first))]
        if any(Outcome.RESEMBLES < _brand(each, document).outcome < Outcome.UNREAD for each in listed if each.strip()):
            return found._replace(outcome=Outcome.RESEMBLES)
    return found


def _brand(ours: str, document: Statements) -> Finding:
    """Where the document lists its brands, only a whole one of those is proof."""
    if spelt := _entry_of(document.own_brands, ours):
        return Finding(Outcome.AGREES, spelt)
    listed, values = document.brands, [value for value in _values(ours) if not is_a_country(value.text)]
    if not values:
        return UNREAD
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


def by_model(ours: str, document: Statements) -> Finding:
    if (found := _code(ours, document)) is not NOT_FOUND or not (listed := document.models).text:
        return found
    if ROUNDED.fullmatch(ours):
        return UNREAD
    keys = [_in_latin(value.text) for value in _values(ours)]
    for entry in listed.entries.values():
        if (key := _in_latin(entry)) == keys[0] and is_telling(key) and ours.isascii() != entry.isascii():
            return Finding(Outcome.AGREES, entry)
        if _but_for_slips(key) in map(_but_for_slips, keys):
            return Finding(Outcome.RESEMBLES, entry)
    for word in map(Passage, ours.split()[:12]):  # as in a name: «Чайник Tervin AB-125»
        if is_telling(word.squeezed) and (within := listed.passage.find(word))[0] is Likeness.SAME:
            return Finding(Outcome.RESEMBLES, within[1])
    return _against(_values(ours), listed)


@lru_cache(1 << 14)
def _in_latin(code: str) -> str:
    return re.sub(r"[^A-Z\d*+]", "", anyascii(code.upper().replace("Х", "X")))


def _but_for_slips(code: str) -> str:
    """An O for a zero, a star for a times sign, and the zeros that a spreadsheet drops."""
    return _SLIPS.sub("", code.replace("O", "0"))


def by_article(ours: str, document: Statements) -> Finding:
    """It is often a plain word, which is worth no remark."""
    if "\n" in ours:
        return min((by_article(line, document) for line in ours.split("\n")), key=lambda found: found.outcome)
    found = _code(ours, document)
    return NOT_FOUND if found.outcome is Outcome.RESEMBLES and not is_telling(squeezed(ours)) else found


def _code(ours: str, document: Statements) -> Finding:
    """Of several columns one is enough. Of the codes in one cell, each must be there."""
    if "\n" in ours:
        return min((_code(line, document) for line in ours.split("\n")), key=lambda found: found.outcome)
    if (spelt := _entry_of(document.own_models, ours)) and is_telling(squeezed(spelt)):
        return Finding(Outcome.AGREES, spelt)
    if _PLAIN_CODE.fullmatch(ours) and ours[-3:] not in "".join(DIGITS.findall(document.text)):  # as most are
        return NOT_FOUND
    whole, *pieces = _values(ours)
    likeness, spelt = _code_in_text(whole, document)
    if pieces and likeness is not Likeness.SAME:
        codes = [piece for piece in pieces if is_telling(piece.squeezed)] or pieces[:1]
        found = [_code_in_text(code, document) for code in codes]
        some = max(likeness, min(max(found)[0], Likeness.SIMILAR))
        likeness, spelt = max(min(found)[0], some), ", ".join(text for _, text in found if text) or spelt
    return Finding(_OUTCOMES[likeness], spelt) if likeness else NOT_FOUND


def _code_in_text(code: Passage, document: Statements) -> tuple[Likeness, str]:
    """`100`, `220В` or «чёрный» is in many a description, so it must be one of the models that the document lists."""
    likeness, spelt = document.passage.find(code, code=True)
    if likeness is not Likeness.SAME:
        return likeness, spelt
    if is_telling(code.squeezed):
        is_proof = document.own_words.find(code, code=True)[0] is Likeness.SAME
    else:
        is_prose = spelt.islower() and spelt.isalpha() and spelt not in document.own_models
        is_proof = len(code.squeezed) > 2 and code.squeezed in document.models.entries and not is_prose
    return (Likeness.SAME, spelt) if is_proof else (Likeness.SIMILAR, document.around(spelt))


def is_telling(code: str) -> bool:
    return not code.isalpha() and len(code) >= (6 if code.isdigit() else 4) and not _RATING.fullmatch(code)


@lru_cache(1 << 12)
def _values(text: str) -> list[Passage]:
    """The whole cell, and each of the values that it lists, without a label such as «арт.»."""
    pieces = _BETWEEN_VALUES.split(LABEL.sub(";", re.sub(rf"\(({VARIANT})\)", r"\1", text)))
    return [Passage(piece) for piece in dict.fromkeys([text, *filter(None, map(str.strip, pieces))])]


def _entry_of(field: str, ours: str) -> str:
    """Most often it is a whole entry of a short list, and nothing else need be read."""
    if ours in field.split(", ", 20):
        return ours
    return field and Passage(field).entry(Passage(ours))


def _against(values: list[Passage], listed: Listed) -> Finding:
    """Sellers add a colour to a model, or a line to a brand."""
    if not listed.text:
        return NOT_FOUND
    for key in sorted(values[0].runs() & listed.entries.keys()):
        if not is_a_country(listed.entries[key]):
            return Finding(Outcome.RESEMBLES, listed.entries[key])
    return otherwise(listed.text, listed.is_open)
