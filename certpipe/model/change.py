"""An entry of the change log."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    source_id: str
    change: str
    shown_by: datetime  # names the observation, so that a change that is logged again stays one
    noticed_at: datetime
    number: str
    old: str = ""
    new: str = ""
    backfilled: bool = False
    historic: bool = False  # it happened long before we learned of it, so it is no news
