"""Documents as Kazakh bodies issue them, for both of that country's registries."""

from collections import Counter
from dataclasses import replace
from datetime import date

from certpipe.simulator.documents import Document
from certpipe.simulator.maker import Maker
from certpipe.simulator.truth import Kind

_REGIONS = ("7500", "7100", "1100", "3510", "6310")


def region(body: str) -> str:
    return _REGIONS[sum(body.encode()) % len(_REGIONS)]


def body_codes(count: int) -> list[str]:
    """Made-up accreditation numbers, in both spellings."""
    return [f"KZ.O.{index % 9 + 1:02}.{'E' * (index % 2)}9{index + 101:03}" for index in range(count)]


class Issuer:
    def __init__(self, maker: Maker, *, separator: str, first_serial: int = 1) -> None:
        self._maker = maker
        self._separator = separator
        self._first_serial = first_serial
        # Counted by what the number shows of the body, so that two bodies never share a number by accident.
        self._issued: Counter[tuple[str, Kind]] = Counter()

    def issue(self, body: str | None, kind: Kind, day: date) -> Document:
        rng = self._maker.rng
        document = self._maker.document(kind, "KZ", day, line_breaks=False)
        if rng.random() < 0.05:
            # Some applicants are entered under their eight-digit OKPO code.
            document.applicant = replace(document.applicant, tax_id=f"{rng.randrange(10**8):08}")
        issuer = region(body) + body[-3:] if body else "7500000"
        serial = self._first_serial + self._issued[issuer, kind]
        self._issued[issuer, kind] += 1
        if kind == "identification_act":
            document.valid_until, document.regulations, document.status = None, (), "active"
            number = f"АИ-{issuer}-{serial:05}"
        else:
            form = "13.12" if kind == "declaration" else "01.01" if document.output == "serial" else "05.01"
            number = f"ЕАЭС KZ{self._separator}{issuer}.{form}.{serial:05}"
        document.body = body or ""
        document.number = document.real_number = number
        return document
