"""What an operator sets and asks for."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import NamedTuple

# A daemon that is started next week must not surprise anybody with requests to a registry.
ORDER_LIFETIME = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Author:
    """Who makes a change, when and why."""

    at: datetime
    who: str
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Switch:
    enabled: bool
    since: date | None
    changed_at: datetime


class Order(NamedTuple):
    """A request to the daemon to collect a partition."""

    at: datetime
    failure: str = ""  # why its run ended before it began to walk
    run_id: str = ""
