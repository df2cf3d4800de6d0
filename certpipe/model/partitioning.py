"""How a source is cut into partitions. A source names one of these, and callers ask it what they need to know."""

from dataclasses import dataclass
from datetime import date, timedelta

from certpipe.language import tr
from certpipe.model.errors import UsageError


@dataclass(frozen=True, kw_only=True)
class Partitioning:
    label: str
    dated: bool = False  # a key is a stretch of the calendar; otherwise it is a body, which is found or added
    probed: bool = False  # there is no list, so numbers are counted through from a known one
    keeps_rest: bool = False  # the register is also listed whole, in the partition `OTHER`
    stale_after: timedelta = timedelta(days=7)  # a `complete` that is older has to be proved again
    thorough: str = "full"  # the option that makes a walk take nothing for granted

    def day_of(self, key: str) -> date | None:
        """The day that a partition stands for; None for a body."""
        return date.fromisoformat(key) if self.dated else None

    def key_for(self, registered_on: date | None) -> str:
        """The partition that a document's own date puts it in; empty where the date does not decide."""
        return registered_on.isoformat() if self.dated and registered_on else ""

    def is_open(self, key: str, today: date) -> bool:
        """Whether the partition's time is not over, so that no reading of it can be final."""
        day = self.day_of(key)
        return day is not None and day >= today

    def check_choice(self, source: str, *, body: bool, days: bool) -> None:
        """Refuses a choice of partitions that is made in the other way."""
        if body if self.dated else days:
            raise UsageError(f"{source} is {self.label}. Leave out {'--body' if self.dated else '--from and --to'}.")

    def require_bodies(self, source: str) -> None:
        if self.dated:
            raise UsageError(tr("{source} is {how}, and has no bodies.", source=source, how=self.label))


BY_DAY = Partitioning(label=tr("listed by day"), dated=True, stale_after=timedelta(days=365))
BY_BODY = Partitioning(label=tr("listed by body"), keeps_rest=True)
BY_NUMBER = Partitioning(label=tr("probed by number, for each body"), probed=True, thorough="sweep")
