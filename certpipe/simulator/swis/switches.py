"""One switch for each fact about the site that is uncertain, and for each way it can break."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

from certpipe.simulator.registry import Switches


@dataclass(slots=True)
class SwisSwitches(Switches):
    FAULTS: ClassVar[tuple[str, ...]] = ("ignored_filters", "silent", "outage")

    matching: Literal["exact", "partial"] = "partial"
    """Both ignore case, and both find a number typed without its leading ЕАЭС."""
    min_fragment: int = 1
    """Shorter queries find nothing."""
    ignores_spaces: bool = False
    page_size: int = 20
    pager: bool = True
    """Whether PageNumber is honoured. No page says that there are more."""
    newest_first: bool = False
    not_found_status: int = 200
    not_found_text: bool = True
    hs_separator: str = ", "
    card_dates: Literal["numeric", "words"] = "numeric"
    missing_card_status: int = 404

    ignored_filters: set[str] = field(default_factory=set)
    """Form fields other than the number, such as "Agency"."""
    silent: bool = False
    outage: bool = False
    """Every page is a notice with status 200 and no form."""
