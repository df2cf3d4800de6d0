"""Calendar time, which is always injected. Waits and deadlines use the event loop's time."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

Clock = Callable[[], datetime]

SKEW = timedelta(minutes=10)  # by which the clocks of two workers may differ


def system_clock() -> datetime:
    return datetime.now(UTC)


def horizon(now: datetime) -> datetime:
    """A stored time beyond this came from a wrong clock, and proves nothing."""
    return now + SKEW


def age(moment: datetime, now: datetime) -> timedelta:
    """A time beyond the horizon counts as too old for any purpose."""
    return timedelta.max if moment > horizon(now) else now - moment
