"""The order in which countries of manufacture are tried for a body."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from functools import cache

import pycountry

COMMON = 20  # countries that are tried for every serial, beside the body's own


@cache
def every_country() -> tuple[str, ...]:
    """ISO 3166, and `EU`, which bodies write for goods that are made in several of its states."""
    return ("EU", *sorted(country.alpha_2 for country in pycountry.countries))


class Matrix:
    def __init__(self, body: str, counts: Mapping[str, Counter[str]], default: Sequence[str], off: Set[str]) -> None:
        self.own = Counter(counts.get(body, ()))
        self._off = off
        pooled = sum(counts.values(), Counter[str]())
        known = dict.fromkeys([*default, *sorted(pooled), *every_country()])
        self._general = sorted(known, key=lambda country: -pooled[country])
        self._common = set(self._general[:COMMON])

    def learn(self, country: str) -> None:
        self.own[country] += 1
        if country not in self._general:
            self._general.append(country)

    def order(self, *, general: bool) -> list[str]:
        """Every country that is switched on: the body's own, most frequent first, and then those of all bodies."""
        countries = [country for country in self._general if country not in self._off]
        return countries if general else sorted(countries, key=lambda country: -self.own[country])

    def likely(self, *, general: bool = False) -> list[str]:
        """Those that are worth a request for every serial."""
        return [country for country in self.order(general=general) if country in self._common or self.own[country]]
