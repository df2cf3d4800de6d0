"""One switch for each fact about the API that is uncertain, and for each way it can break."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

from certpipe.simulator.registry import Switches


@dataclass(slots=True)
class EaeuSwitches(Switches):
    FAULTS: ClassVar[tuple[str, ...]] = ("short_pages", "ignored_filters", "silent")

    max_limit: int | None = None
    """Larger pages are silently reduced."""
    sorts: bool = True
    """Whether `sort` is honoured. Without it records come in the order of their arrival."""
    extended_json: bool = False
    """Whether a filter may use {"$oid": ...} and {"$date": ...}."""
    date_encoding: Literal["iso", "long", "mixed"] = "mixed"
    midnight: Literal["moscow", "utc", "mixed"] = "mixed"
    """Where a date's midnight is. Moscow's is 21:00 UTC of the day before."""
    absent_kind_share: float = 0.1
    instance_codes_share: float = 0.2
    """Records whose HS codes are only on the product instances."""
    html_entities: bool = False
    """Quotes in names are written as entities, while the truth keeps the quotes."""

    short_pages: int | None = None
    """No page has more rows than this, whatever is left."""
    ignored_filters: set[str] = field(default_factory=set)
    """Field paths, such as "docStartDate"."""
    silent: bool = False
