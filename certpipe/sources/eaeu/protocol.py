"""The settings, and how a record shows its id and its kind."""

import re
from typing import Any

from pydantic import Field, field_validator

from certpipe.model.document import MEMBERS, Kind
from certpipe.model.source import SourceSettings
from certpipe.sources.eec import kinds

SITE = "https://tech.eaeunion.org"
CARD_PAGE = SITE + "/tech/registers/35-1/ru/registryList/conformityDocs/view/{}"
ALL_COUNTRIES = tuple(sorted(MEMBERS))  # sorted, as any value of the setting is


class EaeuSettings(SourceSettings):
    base_url: str = SITE
    # Public clients wait 90 to 150 seconds for a page.
    timeout: float = Field(default=90, gt=0)
    deadline: float = Field(default=240, gt=0)
    countries: tuple[str, ...] = ALL_COUNTRIES
    page_size: int = Field(default=250, ge=2, le=500)
    path: str = Field(default="/spd/find", pattern=r"^(/[\w.-]+)+$")
    collection: str = "kbdallread.service-prop-35_1-conformityDocDetailsType"

    @field_validator("countries", mode="before")
    @classmethod
    def _members_only(cls, value: Any) -> tuple[str, ...]:
        codes = set(re.findall(r"\w+", str(value).upper()))
        if not codes or not codes.issubset(MEMBERS):
            raise ValueError(f"name one or more of {', '.join(ALL_COUNTRIES)}, as in KG,KZ")
        return tuple(sorted(codes))


def record_id(record: Any) -> str:
    """Empty if the record has none. An id goes into filters unquoted, so nothing else may pass for one."""
    value = record.get("_id") if isinstance(record, dict) else None
    value = value.get("$oid") if isinstance(value, dict) else value
    return value if isinstance(value, str) and re.fullmatch(r"[0-9a-fA-F]{24}", value) else ""


def kind_of(record: dict[str, Any]) -> Kind:
    """The code comes first, since listings are filtered by it. Every record gets a kind, and only one."""
    return (
        kinds.by_code(record.get("conformityDocKindCode"))
        or kinds.by_name(record.get("conformityDocKindName"))
        or kinds.by_number(record.get("docId"))
        or kinds.by_scheme(record)
        or kinds.by_form(record)
    )
