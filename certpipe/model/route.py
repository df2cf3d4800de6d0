"""What is known of one route to one registry. Processes share it through the store."""

from dataclasses import dataclass
from datetime import UTC, datetime

from certpipe.language import term, tr

DIRECT = "direct"
NEVER = datetime(2000, 1, 1, tzinfo=UTC)


@dataclass(slots=True, kw_only=True)
class RouteHealth:
    route: str  # holds no credential
    country: str = ""
    strikes: int = 0  # refusals since it last worked
    last_error: str = ""
    failed_at: datetime = NEVER
    worked_at: datetime = NEVER
    cooling_until: datetime = NEVER
    not_before: datetime = NEVER  # from Retry-After, which binds even when no other route is left
    updated_at: datetime = NEVER

    def state(self, now: datetime) -> str:
        if not self.strikes:
            return term("healthy")
        return (
            tr("cooling until {time} UTC", time=self.cooling_until) if self.cooling_until > now else tr("on probation")
        )
