"""Short names of the customs tariff's chapters and of the union's technical regulations, for charts and tables."""

import csv
from functools import cache
from pathlib import Path


def chapter_title(chapter: str, language: str) -> str:
    return _titles().get(chapter, {}).get(language, "")


def regulation_title(regulation: str, language: str) -> str:
    """One run of numbers serves both ТР ТС and ТР ЕАЭС, so `021/2011` is enough."""
    return _titles().get(regulation[-8:], {}).get(language, "") if "/" in regulation else ""


@cache
def _titles() -> dict[str, dict[str, str]]:
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8") as file:
        return {row["code"]: row for row in csv.DictReader(file, delimiter=";")}
