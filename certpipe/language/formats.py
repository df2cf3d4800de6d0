"""Countries and months by name, from Babel's data."""

from datetime import date

import pycountry
from babel import Locale
from babel.dates import format_date


def country_name(code: str, language: str) -> str:
    return str(Locale(language).territories.get(code, code))


def country_names(language: str) -> dict[str, str]:
    """By code, in the order of the names."""
    names = {each.alpha_2: country_name(each.alpha_2, language) for each in pycountry.countries}
    return dict(sorted(names.items(), key=lambda pair: pair[1]))


def month_name(month: date, language: str, pattern: str = "LLLL y") -> str:
    """The pattern is Babel's: `LLL` gives a short name, and `MMMM` the Russian genitive."""
    return format_date(month, pattern, language)
