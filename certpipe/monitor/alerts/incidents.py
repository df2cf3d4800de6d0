"""One message when trouble starts or gets a new cause, one a day while it lasts, and one when it is over."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from certpipe.model.clock import horizon
from certpipe.model.message import Message
from certpipe.monitor.health import CHECKS, COLLECTION
from certpipe.monitor.health.problem import NOT_CONFIGURED, Problem, Subject, some
from certpipe.sources import SOURCES
from certpipe.store.engine.database import Database
from certpipe.store.outbox import incidents
from certpipe.store.outbox.incidents import Incident

REMIND_EVERY = timedelta(hours=23, minutes=55)  # just under a day, so that it does not slip by a watch each time
FORGET_AFTER = timedelta(hours=1)  # a cause is out of sight while its partition is tried again, and must not seem new
OUTAGE = "collection"
_PART_OF_AN_OUTAGE = ("settings", *COLLECTION, "runs")  # in the order in which they best explain it
_MOST_PARTITIONS = 500  # kept with an incident

Findings = Mapping[str, Mapping[str, Problem | None]]  # by source, then by check


class _Finding(NamedTuple):
    check: str
    problem: Problem


def update(database: Database, findings: Findings, now: datetime, dagster_url: str) -> None:
    known = {(incident.source, incident.topic): incident for incident in incidents.open_incidents(database)}
    for source, checks in findings.items():
        topics = _by_topic(checks)
        # An outage explains thin counts, refused proxies and an old buffer, so those keep quiet until it ends.
        quiet = _is_outage(topics.get(OUTAGE, []), known.get((source, OUTAGE)))
        for topic, found in topics.items():
            incident = known.pop((source, topic), None)
            if topic != OUTAGE and quiet:
                continue
            # A message is posted before its incident is saved: a crash between them repeats it, and loses none.
            if alerting := [each for each in found if each.problem.alerts]:
                _advance(database, source, topic, incident, alerting, now, dagster_url)
            elif incident and not any(each.problem.holds for each in found):
                _close(database, incident, _ending(database, incident, now))
    for incident in known.values():
        ending = _message(incident, "Closed", "info", "Not repaired, but the source was switched off.", now)
        _close(database, incident, ending)


def found_by(database: Database, checks: Collection[str]) -> list[Incident]:
    """The open incidents that these checks speak for."""
    return [incident for incident in incidents.open_incidents(database) if incident.found_by in checks]


def standing(database: Database, now: datetime) -> list[Incident]:
    """The open incidents whose trouble is still there. The others only wait for the next watch to close them."""
    found = incidents.open_incidents(database)
    subjects = {name: _subject(database, name, now) for name in {incident.source for incident in found}}
    return [incident for incident in found if not (subject := subjects[incident.source]) or _stands(incident, subject)]


def _stands(incident: Incident, subject: Subject) -> bool:
    if subject.switch and not subject.enabled:
        return False
    if incident.found_by == "settings":  # only the watch knows the daemon's settings, but a run needs them right
        return not any(at > incident.opened_at for at in subject.statistics.last_successes().values())
    if incident.found_by not in CHECKS:
        return True
    checks = COLLECTION.values() if incident.topic == OUTAGE else [CHECKS[incident.found_by]]
    return any(problem.alerts or problem.holds for check in checks if (problem := check(subject)))


def _subject(database: Database, name: str, now: datetime) -> Subject | None:
    return next((Subject.load(database, source, now) for source in SOURCES if source.name == name), None)


def _by_topic(checks: Mapping[str, Problem | None]) -> dict[str, list[_Finding]]:
    """The problems of each topic that was checked, first the one that explains it best."""
    topics: dict[str, list[_Finding]] = {}
    for name in dict.fromkeys([*(name for name in _PART_OF_AN_OUTAGE if name in checks), *checks]):
        found = topics.setdefault(OUTAGE if name in _PART_OF_AN_OUTAGE else name, [])
        if problem := checks[name]:
            found += [_Finding(name, each) for each in (problem, *problem.others)]
    if checks.get("settings"):  # no run can start, and all else follows from that
        del topics[OUTAGE][1:]
    return topics


def _is_outage(found: Sequence[_Finding], incident: Incident | None) -> bool:
    """Or the catching up after one. A day or a body that fails by itself is none."""
    if alerting := [each.problem for each in found if each.problem.alerts]:
        return any(problem.stops_all for problem in alerting)
    return incident is not None and any(each.problem.holds for each in found)


def _advance(
    database: Database,
    source: str,
    topic: str,
    incident: Incident | None,
    found: Sequence[_Finding],
    now: datetime,
    dagster_url: str,
) -> None:
    told = incident.causes if incident else {}
    new = [each for each in found if each.problem.cause and each.problem.cause not in told]
    if NOT_CONFIGURED in told:  # the setting has just been put right, and no run has had time to catch up
        new = [each for each in new if each.check not in ("freshness", "coverage")]
    check, problem = (new if incident and new else found)[0]
    remembered = {cause: seen for cause, seen in told.items() if now - FORGET_AFTER < seen <= horizon(now)}
    current = Incident(
        source=source,
        topic=topic,
        opened_at=incident.opened_at if incident else now,
        since=min(problem.since or now, incident.since if incident else now, now),
        told_at=now,
        summary=problem.summary,
        next_step=problem.next_step,
        run_id=problem.run_id,
        found_by=check,
        partitions=[f"{at.kind} {at.key}" for at in problem.partitions[-_MOST_PARTITIONS:]],
        causes=remembered | {each.problem.cause: now for each in found if each.problem.cause},
    )
    if incident is None or new:
        incidents.post(database, _alert(current, "Alert", now, dagster_url))
    elif now - REMIND_EVERY < incident.told_at <= horizon(now):
        current = replace(current, told_at=incident.told_at)
    else:
        incidents.post(database, _alert(current, "Reminder", now, dagster_url))
    if current != incident:
        incidents.save(database, current, now)


def _close(database: Database, incident: Incident, ending: Message) -> None:
    incidents.post(database, ending)
    incidents.save(database, replace(incident, closed_at=ending.created_at), ending.created_at)


def _alert(incident: Incident, heading: str, now: datetime, dagster_url: str) -> Message:
    link = dagster_url.rstrip("/") + (f"/runs/{incident.run_id}" if incident.run_id else "/runs")
    body = (
        f"{incident.summary}\nSince: {incident.since:%Y-%m-%d %H:%M} UTC\nRun: {link}\nNext step: {incident.next_step}"
    )
    message = _message(incident, heading, "failure" if incident.topic == OUTAGE else "warning", body, now)
    return replace(message, id=f"{message.id} {incident.told_at.isoformat()}")  # an incident may send several


def _ending(database: Database, incident: Incident, now: datetime) -> Message:
    """Trouble that was switched off or accepted is no longer watched, and must not be taken for repaired."""
    since = min(incident.since, now)
    heading, level = "Recovered", "success"
    lines = [f"Over after {(now - since).total_seconds() / 3600:.1f} hours; it began {since:%Y-%m-%d %H:%M} UTC."]
    if incident.partitions and (subject := _subject(database, incident.source, now)):
        watched = {f"{at.kind} {at.key}": at for at in subject.scope}
        if accepted := [name for name in incident.partitions if watched.get(name) in subject.acknowledged]:
            lines.append(f"Not repaired, but accepted by an operator: {some(accepted)}.")
        left = [name for name in incident.partitions if name not in watched]
        if left and not subject.source.partitioning.dated:
            heading, level = "Closed", "info"
            lines[0] = f"Not repaired, but switched off or removed, and no longer collected: {some(left)}."
    return _message(incident, heading, level, "\n".join(lines), now)


def _message(incident: Incident, heading: str, level: str, body: str, now: datetime) -> Message:
    headline = incident.summary.partition(":")[0] if incident.topic == OUTAGE else incident.topic.replace("_", " ")
    name = f"{incident.source} {incident.topic} {incident.opened_at.isoformat()} {heading}"
    title = f"{heading}: certpipe {incident.source}, {headline}"
    return Message(id=name, created_at=now, level=level, title=title, body=body)
