"""The made-up document that every registry dresses in its own format."""

from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, Literal

from certpipe.simulator.truth import Kind, State, Truth

Output = Literal["serial", "batch", "single"]
OUTPUT_NAMES: dict[Output, str] = {"serial": "Серийный выпуск", "batch": "Партия", "single": "Единичное изделие"}


@dataclass(frozen=True, slots=True)
class Person:
    surname: str
    first_name: str
    patronymic: str

    def __str__(self) -> str:
        return f"{self.surname} {self.first_name} {self.patronymic}"


@dataclass(frozen=True, slots=True)
class Company:
    name: str
    country: str
    address: str
    head: Person
    tax_id: str = ""
    registration_id: str = ""
    sole_trader: bool = False


@dataclass(frozen=True, slots=True)
class Lab:
    name: str
    accreditation: str


@dataclass(frozen=True, slots=True)
class Item:
    """One of the products that a document covers."""

    name: str
    brand: str
    hs_codes: tuple[str, ...]


@dataclass(slots=True, kw_only=True)
class Document:
    kind: Kind
    country: str
    registered_on: date
    valid_until: date | None
    applicant: Company
    manufacturer: Company
    product: str
    items: tuple[Item, ...]
    regulations: tuple[str, ...]
    output: Output
    labs: tuple[Lab, ...]
    rank: float
    """Its place in any order that the registry leaves undefined."""
    source_id: str = ""
    number: str = ""
    real_number: str = ""
    """The number that it has, or will get once the registry fills it in."""
    body: str = ""
    replaces: str = ""
    """The number of the document that it was issued in place of."""
    status: State = "active"
    changes: list[tuple[State, datetime]] = field(default_factory=list)
    published: bool = True
    junk: bool = False
    edition: int = 0
    """How often it has been edited."""
    updated_at: datetime | None = None
    """For a register that stamps every edit."""
    shows_status: bool = True
    hollow: bool = False
    """Its card is an envelope with nothing in it."""
    has_card: bool = True
    card_lacks: tuple[str, ...] = ()
    """What was left out of its card and not of its row, by the keys of `LOSSES`."""
    filed_card: "Document | None" = None
    """The only card that the registry has under its id, if that was made for another document or another state."""
    listed_as: dict[str, Any] = field(default_factory=dict)
    """The fields that were entered otherwise in its row."""

    @property
    def hs_codes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(code for item in self.items for code in item.hs_codes))

    def truth(self, source: str) -> Truth:
        return Truth(
            source=source,
            kind=self.kind,
            source_id=self.source_id,
            number=self.number,
            status=self.status,
            registered_on=self.registered_on,
            valid_until=self.valid_until,
            country=self.country,
            body=self.body,
            applicant_name=self.applicant.name,
            applicant_tax_id=self.applicant.tax_id,
            manufacturer_name=self.manufacturer.name,
            manufacturer_country=self.manufacturer.country,
            product=self.product,
            hs_codes=self.hs_codes,
            regulations=self.regulations,
            junk=self.junk,
        )
