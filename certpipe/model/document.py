"""What every source makes of a reply: one shape for all registries."""

from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum

MEMBERS = ("RU", "KZ", "BY", "KG", "AM")  # the union's states, in the order in which people are shown them
ANY_FIELD = "*"


class Kind(StrEnum):
    DECLARATION = "declaration"
    CERTIFICATE = "certificate"
    IDENTIFICATION_ACT = "identification_act"


class Status(StrEnum):
    """The registry's word, never derived from a date. "Resumed" and "extended" are `active`."""

    ACTIVE = "active"
    SUSPENDED = "suspended"
    PARTLY_SUSPENDED = "partly_suspended"
    TERMINATED = "terminated"
    ARCHIVED = "archived"
    ORDER_ISSUED = "order_issued"
    TERMINATION_NOTIFIED = "termination_notified"
    INVALID = "invalid"
    DELETED = "deleted"
    DRAFT = "draft"
    PENDING = "pending"
    UNKNOWN = "unknown"


class Production(StrEnum):
    SERIAL = "serial"
    BATCH = "batch"
    SINGLE = "single"
    UNKNOWN = "unknown"


@dataclass(slots=True, kw_only=True)
class Party:
    """An applicant or a manufacturer. Countries are ISO alpha-2."""

    name: str = ""
    tax_id: str = ""
    tax_id_type: str = ""
    ogrn: str = ""
    okpo: str = ""
    country: str = ""
    address: str = ""


@dataclass(slots=True, kw_only=True)
class Product:
    name: str = ""
    brand: str = ""
    model: str = ""
    article: str = ""
    hs_codes: list[str] = field(default_factory=list)
    gtins: list[str] = field(default_factory=list)


@dataclass(slots=True, kw_only=True)
class LabTest:
    """One test report. A laboratory that is named without a report has an entry too."""

    name: str = ""
    accreditation: str = ""
    country: str = ""
    protocol_number: str = ""
    protocol_date: date | None = None


@dataclass(slots=True, kw_only=True)
class StatusChange:
    """A change as the registry dates it, which may be long before we saw it."""

    status: Status
    changed_on: date | None = None
    basis: str = ""


@dataclass(slots=True, kw_only=True)
class Document:
    """docs/data.md describes each field under its column's name."""

    number: str
    country: str
    status: Status
    status_raw: str = ""
    status_changed_on: date | None = None
    status_basis: str = ""
    status_changes: list[StatusChange] = field(default_factory=list)
    registered_on: date | None = None
    valid_until: date | None = None
    scheme: str = ""
    production: Production = Production.UNKNOWN
    batch_size: str = ""
    blank_number: str = ""
    applicant: Party = field(default_factory=Party)
    applicant_role: str = ""
    manufacturer: Party = field(default_factory=Party)
    production_sites: list[str] = field(default_factory=list)
    product: str = ""
    products: list[Product] = field(default_factory=list)
    item_descriptions: list[str] = field(default_factory=list)
    product_groups: list[str] = field(default_factory=list)
    hs_codes: list[str] = field(default_factory=list)
    okpd2_codes: list[str] = field(default_factory=list)
    regulations: list[str] = field(default_factory=list)
    standards: list[str] = field(default_factory=list)
    body_code: str = ""
    body_name: str = ""
    labs: list[LabTest] = field(default_factory=list)
    replaces: str = ""
    replaced_by: str = ""
    accepted_by: str = ""
    registry_updated_at: int = 0  # Unix seconds; 0 when the registry does not say
    url: str = ""
    unread_fields: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # not stored: why the parser itself distrusts the card
    # The fields that the card itself lacks, and its row gave. A parser that does not say is run again without the row.
    from_row: list[str] = field(default_factory=lambda: [ANY_FIELD])

    @property
    def parties(self) -> tuple[Party, Party]:
        return self.applicant, self.manufacturer
