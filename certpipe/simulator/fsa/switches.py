"""One switch for each fact about the site that is uncertain, and for each way it is known to break."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

from certpipe.simulator.registry import Switches


@dataclass(slots=True)
class FsaSwitches(Switches):
    FAULTS: ClassVar[tuple[str, ...]] = (
        "ignored_filters", "unsliced_every", "unstable_order", "short_page", "arrivals", "silent", "path_prefix",
        "challenge",
    )  # fmt: skip

    max_pages: int = 20
    """Page indexes below this are served."""
    cap: Literal["error", "empty", "repeat"] = "error"
    max_page_size: int = 100
    declaration_total: int | None = 1000
    """The total that a listing claims; None for the real one."""
    certificate_total: int | None = None
    bad_token_status: int = 401
    certificate_date_keys: tuple[str, str] = ("minDate", "maxDate")
    """The pair that is honoured; any other is ignored."""
    omit_nulls: bool = False
    modern_rows: bool = False
    """Declaration rows carry the keys that were added after 2023."""
    id_sort: Literal["honoured", "ignored", "error"] = "honoured"
    ties_reverse: bool = True
    """Whether a descending sort by date also reverses the rows of one date."""

    ignored_filters: set[str] = field(default_factory=set)
    """Filter keys, or searched columns such as "number"."""
    unsliced_every: int = 0
    """Ids divisible by this match no applicant type, though their rows show one."""
    unstable_order: bool = False
    short_page: tuple[int, int] | None = None
    """A page index, and how many of its rows are kept."""
    arrivals: int = 0
    """Rows still to be published, one before each page after a query's first."""
    silent: bool = False
    path_prefix: str = ""
    challenge: bool = False
