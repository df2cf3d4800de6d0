"""Certification bodies, and how each writes its numbers."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from random import Random
from typing import Literal

from certpipe.simulator.countries import IMPORTS
from certpipe.simulator.truth import Kind

Slip = Literal["dot-for-slash", "slash-for-dot", "space", "trailing-dot", "lower-case"]


@dataclass(slots=True)
class Body:
    code: str
    agency: str
    """The GUID by which the search form knows it."""
    name: str
    spaced: bool
    unpadded: bool
    sloppy: bool
    countries: Mapping[str, float]
    serials: Counter[Kind] = field(default_factory=Counter)
    """The last serial used. One counter runs across all countries."""

    def number(self, kind: Kind, serial: int, origin: str, slip: Slip | None = None) -> str:
        space = " " if self.spaced != (slip == "space") else ""
        slash = "." if slip == "dot-for-slash" else "/"
        dot = "/" if slip == "slash-for-dot" else "."
        code = self.code.lstrip("0") if self.unpadded else self.code
        tail = f"{origin}.02.{serial:05}" if kind == "certificate" else f"Д.{serial:07}"
        tail = tail.lower() if slip == "lower-case" else tail
        return f"ЕАЭС KG{space}417{slash}{code}{dot}{tail}{'.' if slip == 'trailing-dot' else ''}"


def skewed_countries(rng: Random) -> dict[str, float]:
    """Each body has its own few favourites and a long thin tail."""
    common = IMPORTS | {"RU": 25, "KG": 4, "BY": 2, "KZ": 2}
    ranked = sorted(common, key=lambda country: common[country] * rng.lognormvariate(0, 1.2), reverse=True)
    return {country: 1 / place**1.8 for place, country in enumerate(ranked, 1)}
