"""Countries by the names that forms and files give them."""

import gettext
import re
from functools import cache, lru_cache

import pycountry

from certpipe.model.text import folded

# Everyday names that ISO 3166 and its translations lack.
_ALIASES = {
    "россия": "RU", "рф": "RU", "ресей": "RU", "рк": "KZ", "кыргызстан": "KG", "кыргызская республика": "KG",
    "белоруссия": "BY", "кнр": "CN", "сша": "US", "ақш": "US", "англия": "GB", "великобритания": "GB",
    "корея": "KR", "южная корея": "KR", "республика корея": "KR", "оаэ": "AE", "turkey": "TR", "russia": "RU",
    "корея республика": "KR", "тайвань китай": "TW", "соединенное королевство": "GB", "киргизия": "KG",
    "специальный административный регион китая гонконг китайской народной республики": "HK",
}  # fmt: skip
# Words of a full name that tell no two countries apart, as "народная" and "демократическая" do.
_STATE_FORM = re.compile(r"\b(?:республика|королевство|государство|исламск\w+|переходное|союза|соединенные штаты)\b")
_ENDING = re.compile(r"(?:ская|и[яи]|[аи])$")


@lru_cache(4096)
def country_named(text: str) -> str:
    """ISO alpha-2 for a name in Russian, Kazakh or English, or a code in letters; empty for any other text."""
    names = _names()
    found = next(filter(None, (names.get(folded(part)) for part in (text, *re.split(r"[,;(]| - ", text)))), "")
    if not found and (short := _STATE_FORM.sub("", folded(text)).strip()) != folded(text):
        stem = _ENDING.sub("", short)  # "Киргизская Республика", "Королевство Бельгии"
        found = next(filter(None, (names.get(stem + end) for end in ("", "ия", "а") if len(stem) > 3)), "")
    return found


@cache
def _names() -> dict[str, str]:
    translations = [gettext.translation("iso3166-1", pycountry.LOCALES_DIR, [each]).gettext for each in ("kk", "ru")]
    names: dict[str, str] = {}
    for country in pycountry.countries:
        english = [name for form in ("name", "official_name", "common_name") if (name := getattr(country, form, ""))]
        spellings = english + [translate(name) for name in english for translate in translations]
        names |= {folded(name): country.alpha_2 for name in (*spellings, country.alpha_2, country.alpha_3)}
    return names | _ALIASES
