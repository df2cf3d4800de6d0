"""What a perfect collector would hold."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

Kind = Literal["declaration", "certificate", "identification_act"]
State = Literal["active", "suspended", "terminated", "archived"]


@dataclass(frozen=True, slots=True)
class Truth:
    """One published record. Text is exactly as published, and empty where the registry shows none."""

    source: str
    kind: Kind
    source_id: str
    number: str
    status: State
    registered_on: date
    valid_until: date | None
    country: str
    body: str
    applicant_name: str
    applicant_tax_id: str
    manufacturer_name: str
    manufacturer_country: str
    product: str
    hs_codes: tuple[str, ...]
    regulations: tuple[str, ...]
    junk: bool = False
