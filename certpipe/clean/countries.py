"""Countries by the names that forms and files give them."""

import gettext
import re
from collections import defaultdict
from functools import cache, lru_cache

import pycountry

from certpipe.model.text import folded

# Everyday names, and those of Russia's classifier, that ISO 3166 and its translations lack.
_ALIASES = {
    "RU": "россия, рф, ресей, russia", "KZ": "рк", "KG": "кыргызстан, киргизия", "BY": "белоруссия, рб",
    "CN": "кнр, prc", "US": "сша, ақш, соединенные штаты", "AE": "оаэ, uae", "TR": "turkey", "ZA": "юар",
    "GB": "англия, великобритания, соединенное королевство, uk, great britain, england", "NL": "голландия",
    "KR": "корея, южная корея, korea", "KP": "кндр, северная корея, корея народно демократическая, корея кндр",
    "TW": "тайвань, тайвань китай", "MO": "макао, макао китай", "MD": "молдавия, молдова", "MK": "македония",
    "HK": "гонконг китай, специальный административный регион китая гонконг китайской народной республики",
    "CD": "конго демократическая, др конго", "VI": "виргинские острова сша", "CZ": "чехия", "DE": "фрг",
    "MX": "соединенные штаты мексики", "PS": "палестина", "MM": "бирма", "SZ": "свазиленд",
}  # fmt: skip
# Words of a full name that tell no two countries apart, as "народная" and "демократическая" do.
_STATE_FORM = re.compile(r"республика|королевство|государство|исламск.+|переходное|союза|republic|of|the")
_ENDING = re.compile(r"(?<=...)(?:ск..|и?стан|и[яи]|[аяи])$")


@lru_cache(4096)
def country_named(text: str) -> str:
    """ISO alpha-2 for a name in Russian, Kazakh or English, or a code in letters; empty for any other text.

    Of an address or a list, the first country counts. What follows its comma may still be a part of its name.
    """
    parts = re.split(r"[,;(]| - ", text)
    runs = (" ".join(parts[start : start + length]) for start in range(len(parts)) for length in (3, 2, 1))
    return next(filter(None, map(country_called, dict.fromkeys((text, *runs)))), "")


def country_called(text: str) -> str:
    """As `country_named`, for a text that is one country's name and nothing else."""
    names, stems = _names()
    return names.get(name := folded(text)) or stems.get(_stems(name), "")


def _stems(name: str) -> frozenset[str]:
    """Alike for "Иран, Исламская Республика" and "Иран", or "Киргизская Республика" and "Киргизия"."""
    return frozenset(filter(None, map(_stem, name.split())))


@lru_cache(4096)
def _stem(word: str) -> str:
    return "" if _STATE_FORM.fullmatch(word) else _ENDING.sub("", word)


@cache
def _names() -> tuple[dict[str, str], dict[frozenset[str], str]]:
    translations = [gettext.translation("iso3166-1", pycountry.LOCALES_DIR, [each]).gettext for each in ("kk", "ru")]
    names: dict[str, str] = {}
    for country in pycountry.countries:
        english = [name for form in ("name", "official_name", "common_name") if (name := getattr(country, form, ""))]
        spellings = english + [translate(name) for name in english for translate in translations]
        names |= {folded(name): country.alpha_2 for name in spellings}
    names |= {name: code for code, aliases in _ALIASES.items() for name in aliases.split(", ")}
    meanings = defaultdict(set)
    for name, code in names.items():
        meanings[_stems(folded(name))].add(code)
    codes = {code.lower(): each.alpha_2 for each in pycountry.countries for code in (each.alpha_2, each.alpha_3)}
    return codes | names, {stems: found.pop() for stems, found in meanings.items() if len(found) == 1}
