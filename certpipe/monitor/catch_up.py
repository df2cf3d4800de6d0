"""How far back a source's rows and cards have got, and when each should reach the first day."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from certpipe.language import joined, term, tr, trn
from certpipe.model.estimate import estimate
from certpipe.model.partition import Partition
from certpipe.model.source import other_kinds
from certpipe.model.verdict import Verdict
from certpipe.monitor.health.problem import Subject


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    days_left: int
    next_day: str  # the newest that is left; all later ones are done
    requests: int  # until it ends, those of the stage before included


@dataclass(frozen=True, slots=True)
class CatchUp:
    stages: list[Stage]
    running: bool
    left_out: list[Partition]  # the kinds that nobody has asked for, of days that are held in another

    def lines(self, rate: float, now: datetime) -> list[str]:
        lines: list[str] = []
        for stage in self.stages:
            end = now + timedelta(seconds=min(stage.requests / rate, 1e10))
            hope = tr("If `certpipe up` runs, they should end about {time} UTC.", time=end)
            outlook = hope if self.running else tr("The source is off.")
            state = tr("all that were asked for are read.") if self.left_out else tr("all read.")
            if stage.days_left:
                day = date.fromisoformat(stage.next_day)
                left = trn(
                    "{count} day left, from {day} back.",
                    "{count} days left, from {day} back.",
                    stage.days_left,
                    day=day,
                )
                state = joined([left, outlook])
            lines.append(joined([stage.name, state], ": "))
        return lines + [
            trn(
                "Not asked for: the {kinds} of {count} day.",
                "Not asked for: the {kinds} of {count} days.",
                days,
                kinds=term(f"{kind}s"),
            )
            for kind, days in Counter(at.kind for at in self.left_out).items()
        ]


def catch_up(subject: Subject) -> CatchUp | None:
    """None unless an old day lacks its rows or its cards."""
    source, reports = subject.source, subject.reports
    if not source.partitioning.dated or not subject.is_watched:
        return None
    yesterday = (source.day_at(subject.now) - timedelta(days=1)).isoformat()
    old = [at for at in subject.scope if at.key < yesterday]
    if all(at in reports and reports[at].verdict is not Verdict.LISTED for at in old):
        return None
    unread = [at for at in old if at not in reports or reports[at].basis is Verdict.UNVERIFIED]
    uncarded = sorted({*unread, *(at for at in old if at in reports and reports[at].verdict is Verdict.LISTED)})
    left_out = other_kinds(source, set(subject.scope))
    rows = estimate(source, unread, reports).list_requests
    if not source.rows_suffice:
        return CatchUp([_stage(tr("Documents"), unread, rows)], subject.enabled, left_out)
    cards = estimate(source, uncarded, reports)
    total = rows + cards.list_requests + cards.card_requests
    return CatchUp([_stage(tr("Rows"), unread, rows), _stage(tr("Cards"), uncarded, total)], subject.enabled, left_out)


def _stage(name: str, left: Sequence[Partition], requests: int) -> Stage:
    days = {at.key for at in left}
    return Stage(name, len(days), max(days, default=""), requests)
