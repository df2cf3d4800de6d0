"""How old a source's statuses are, against the age that the operator has asked for."""

from dataclasses import dataclass
from datetime import timedelta

from certpipe.language import joined, tr, trn
from certpipe.model.estimate import span_in_words
from certpipe.model.source import Source
from certpipe.monitor.health.problem import Problem, Subject
from certpipe.settings import Settings

AN_HOURS_WORK = timedelta(minutes=30)  # refreshing leaves the other half to fresh documents
A_DAYS_WORK = 24 * AN_HOURS_WORK
DUE_AT = 0.7  # of the age, so that a status is read again before it is too old


def requests_in(settings: Settings, source: type[Source], time: timedelta) -> int:
    return min(max(int(settings.rate(source) * time.total_seconds()), 1), 2**31)


@dataclass(frozen=True)
class StatusAge:
    source: type[Source]
    goal: timedelta
    reached: timedelta
    changeable: int
    overdue: int
    from_files: int
    needed: int  # requests a day
    allowed: int

    @property
    def summary(self) -> str:
        reached, goal = map(span_in_words, (self.reached, self.goal))
        facts = [
            trn(
                "the {count} status that can change is {age} old, and the goal is {goal}",
                "the oldest of {count} statuses that can change is {age} old, and the goal is {goal}",
                self.changeable,
                age=reached,
                goal=goal,
            ),
            self.overdue and trn("{count} is older than that", "{count} are older than that", self.overdue),
            self.from_files
            and trn(
                "{count} more comes from a file alone, until its day is collected",
                "{count} more come from files alone, until their days are collected",
                self.from_files,
            ),
        ]
        unmet = trn(
            "The goal cannot be met: it needs about {count} request a day, and has {allowed}.",
            "The goal cannot be met: it needs about {count} requests a day, and has {allowed}.",
            self.needed,
            allowed=self.allowed,
        )
        return joined([joined([joined(facts, "; "), "."], ""), self.needed > self.allowed and unmet])

    @property
    def problem(self) -> Problem | None:
        if self.needed > self.allowed:
            step = tr(
                "Raise CERTPIPE_STATUS_AGE, CERTPIPE_{source}__RATE or CERTPIPE_REFRESH_BUDGET.",
                source=self.source.name.upper(),
            )
        else:
            step = tr("They are read again while the source is on, or by `certpipe refresh`.")
        late = self.overdue or self.needed > self.allowed
        return Problem(summary=self.summary, next_step=step, alerts=False, holds=False) if late else None


def status_age(subject: Subject) -> StatusAge | None:
    """None if the source has no status that can change."""
    settings, source, now = subject.database.settings, subject.source, subject.now
    goal, found = settings.age_of_statuses(source), subject.ages
    if found.oldest is None:
        return None
    # Requests for each record: a sweep lists one in twenty twice, a list all twice, and a probe has no list.
    each = 1 / 900 if source.sweeps else 1 if source.partitioning.probed else 1 / 40
    needed = int(found.changeable * each / DUE_AT / (goal / timedelta(days=1)))
    allowed = settings.refresh_ceiling or requests_in(settings, source, A_DAYS_WORK)
    reached = max(now - found.oldest, timedelta(0))
    return StatusAge(source, goal, reached, found.changeable, found.overdue, found.from_files, needed, allowed)
