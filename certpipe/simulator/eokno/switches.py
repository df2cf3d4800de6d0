"""One switch for each fact about the pages that is uncertain, and for each way they can break."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from certpipe.simulator.registry import Switches


@dataclass(slots=True)
class EoknoSwitches(Switches):
    FAULTS: ClassVar[tuple[str, ...]] = ("view_lasts", "ignored_filter", "silent", "closed")

    language: Literal["kk", "ru"] = "kk"
    columns: tuple[str, ...] = (
        "number",
        "kind",
        "from",
        "until",
        "status",
        "body",
        "applicant",
        "manufacturer",
        "product",
    )
    max_rows: int = 100
    """Larger pages are silently reduced."""
    first_filter_id: int = 41
    """JSF numbers the filter inputs anew with each release of the page."""
    row_count: bool = True
    """Whether the page and the updates say how many rows match."""

    view_lasts: int | None = None
    """Updates that one ViewState is good for."""
    ignored_filter: bool = False
    silent: bool = False
    closed: bool = False
    """The site only says that the register has moved."""
