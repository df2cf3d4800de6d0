"""One switch for each fact about the API that is uncertain, and for each way it can break."""

from dataclasses import dataclass, field
from typing import ClassVar

from certpipe.simulator.registry import Switches


@dataclass(slots=True)
class SynergySwitches(Switches):
    FAULTS: ClassVar[tuple[str, ...]] = ("token_lasts", "ignored_filter", "unstable_order", "repeat_every", "silent")

    max_page_size: int | None = None
    """Larger pages are silently reduced."""
    newest_first: bool = True
    only_in_force: bool = False
    """Listings apply the saved filter for documents in force, asked for or not."""
    renamed_fields: dict[str, str] = field(default_factory=dict)
    """Usual field id to the one served. Labels stay as they are."""
    closed_registers: set[str] = field(default_factory=set)
    bad_token_status: int = 401
    """With 200, only `errorCode` tells."""
    date_keys: bool = True
    """Whether dates have a machine-readable key beside the displayed value. One record in five never has."""
    bare_cards: bool = False
    """Cards come as plain text without their outer braces."""

    token_lasts: int | None = None
    """Requests that the token is still good for."""
    ignored_filter: bool = False
    unstable_order: bool = False
    repeat_every: int = 0
    """Every such row is listed twice, and counted twice."""
    silent: bool = False
