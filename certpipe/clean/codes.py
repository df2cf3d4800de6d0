"""HS codes, technical regulations and countries, in one spelling for all registries."""

import re
from collections.abc import Iterable
from functools import cache

import pycountry

# Either a customary grouping ("8428 90 800 0", "8471.30.0000") or one run of digits.
_HS_CODE = re.compile(r"(?<!\d)(\d{4}[ .]\d\d(?:[ .]\d{3}(?:[ .]\d)?|[ .]\d\d(?:[ .]\d\d)?|\.\d{4})?|\d{2,10})(?!\d)")
_OKPD2 = re.compile(r"(?<![\d.])\d\d(?:\.\d{1,2}){1,2}(?:\.\d{3})?(?![\d.])")
_REGULATION = re.compile(
    r"(?<![А-ЯA-Z])(?:[ТT][РPR]\s*)(ТС|TC|TС|ТC|CU|[ЕE][АA]Э[СC]|EAEU)\s*(?:№\s*)?(\d{1,3})\s*/\s*(\d{4})",
    re.IGNORECASE,
)


def distinct(values: Iterable[str | None]) -> list[str]:
    """The non-empty values, trimmed, each once, in their first order."""
    found = {value.strip(): None for value in values if value}
    found.pop("", None)
    return list(found)


def hs_codes_in(text: str) -> list[str]:
    """Codes stay strings: chapters 01-09 begin with a zero, and a short prefix is not padded."""
    return distinct(code.replace(" ", "").replace(".", "") for code in _HS_CODE.findall(text))


def goods_codes_in(text: str) -> tuple[list[str], list[str]]:
    """The HS codes and the OKPD 2 codes of a field that takes both."""
    return hs_codes_in(_OKPD2.sub("", text)), distinct(_OKPD2.findall(text))


def regulations_in(text: str) -> list[str]:
    """Every regulation that the text cites, as `ТР ТС 021/2011` or `ТР ЕАЭС 051/2021`."""
    return distinct(
        f"ТР {'ТС' if len(union) == 2 else 'ЕАЭС'} {int(number):03}/{year}"
        for union, number, year in _REGULATION.findall(text)
    )


@cache
def country_code(code: str) -> str:
    """ISO alpha-2 for a numeric, two-letter or three-letter code; empty for one that ISO 3166 lacks."""
    code = code.strip().upper()
    if code.isdigit():
        found = pycountry.countries.get(numeric=code.zfill(3))
    else:
        found = pycountry.countries.get(alpha_2=code) or pycountry.countries.get(alpha_3=code)
    return found.alpha_2 if found else ""
