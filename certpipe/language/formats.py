"""Countries and months by name, from Babel's data."""

from datetime import date

from babel import Locale
from babel.dates import format_date


def country_name(code: str, language: str) -> str:
    return str(Locale(language).territories.get(code, code))


def month_name(month: date, language: str, pattern: str = "LLLL y") -> str:
    """The pattern is Babel's: `LLL` gives a short name, and `MMMM` the Russian genitive."""
    return format_date(month, pattern, language)
