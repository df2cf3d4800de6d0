"""Calendar time, which is always injected. Waits and deadlines use the event loop's time."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

Clock = Callable[[], datetime]


def system_clock() -> datetime:
    return datetime.now(UTC)


def horizon(now: datetime) -> datetime:
    """Workers' clocks differ a little. A stored time beyond this came from a wrong clock, and proves nothing."""
    return now + timedelta(minutes=10)
