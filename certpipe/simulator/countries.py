"""Countries by their codes and Russian names, and how often each makes the goods."""

import gettext
from dataclasses import dataclass
from functools import cache

import pycountry

UNION = frozenset({"AM", "BY", "KG", "KZ", "RU"})
IMPORTS: dict[str, float] = {
    "CN": 46, "TR": 9, "DE": 7, "IT": 6, "FR": 4, "US": 3, "JP": 3, "KR": 3, "IN": 2, "UZ": 2, "NL": 2, "ES": 2,
    "PL": 1, "VN": 1, "CH": 1, "GB": 1, "CZ": 1, "TH": 1, "EG": 0.5, "RS": 0.5, "MY": 0.5, "BR": 0.3, "CL": 0.2,
}  # fmt: skip


@dataclass(frozen=True, slots=True)
class Country:
    alpha2: str
    numeric: str
    name: str
    official_name: str


@cache
def countries() -> dict[str, Country]:
    russian = gettext.translation("iso3166-1", pycountry.LOCALES_DIR, languages=["ru"]).gettext
    return {
        entry.alpha_2: Country(
            entry.alpha_2, entry.numeric, russian(entry.name), russian(getattr(entry, "official_name", entry.name))
        )
        for entry in pycountry.countries
    }
