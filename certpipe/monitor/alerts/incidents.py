"""One message when trouble starts, one a day while it lasts, and one when it is over."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from certpipe.model.clock import horizon
from certpipe.model.message import Message
from certpipe.monitor.health import CHECKS, COLLECTION
from certpipe.monitor.health.problem import Problem, Subject, some
from certpipe.sources import SOURCES
from certpipe.store.engine.database import Database
from certpipe.store.outbox import incidents
from certpipe.store.outbox.incidents import Incident

REMIND_EVERY = timedelta(hours=23, minutes=55)  # just under a day, so that it does not slip by a watch each time
OUTAGE = "collection"
_PART_OF_AN_OUTAGE = ("settings", *COLLECTION, "runs")  # in the order in which they best explain it
_MOST_PARTITIONS = 500  # kept with an incident

Findings = Mapping[str, Mapping[str, Problem | None]]  # by source, then by check


def update(database: Database, findings: Findings, now: datetime, dagster_url: str) -> None:
    known = {(incident.source, incident.topic): incident for incident in incidents.open_incidents(database)}
    for source, checks in findings.items():
        topics = _by_topic(checks)
        in_outage = _is_trouble(checks.get(topics.get(OUTAGE, "")), known.get((source, OUTAGE)))
        for topic, check in topics.items():
            incident = known.pop((source, topic), None)
            # An outage explains thin counts, refused proxies and an old buffer, so those keep quiet until it ends.
            if topic != OUTAGE and in_outage:
                continue
            # A message is posted before its incident is saved: a crash between them repeats it, and loses none.
            if (problem := checks[check]) and problem.alerts:
                _advance(database, incident, _found(source, topic, check, problem, now), dagster_url)
            elif incident and not _is_trouble(problem, incident):
                incidents.post(database, _ending(database, incident, now))
                incidents.save(database, replace(incident, closed_at=now), now)
    for incident in known.values():  # of a source that has been switched off
        incidents.save(database, replace(incident, closed_at=now), now)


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
    return any(_is_trouble(check(subject), incident) for check in checks)


def _subject(database: Database, name: str, now: datetime) -> Subject | None:
    return next((Subject.load(database, source, now) for source in SOURCES if source.name == name), None)


def _is_trouble(problem: Problem | None, incident: Incident | None) -> bool:
    return problem is not None and (problem.alerts or (problem.holds and incident is not None))


def _by_topic(checks: Mapping[str, Problem | None]) -> dict[str, str]:
    """The check that speaks for each topic."""
    topics = {name: name for name in checks if name not in _PART_OF_AN_OUTAGE}
    if parts := [name for name in _PART_OF_AN_OUTAGE if name in checks]:
        topics[OUTAGE] = max(parts, key=lambda name: (True, p.alerts, p.holds) if (p := checks[name]) else (False,))
    return topics


def _found(source: str, topic: str, check: str, problem: Problem, now: datetime) -> Incident:
    return Incident(
        source=source,
        topic=topic,
        opened_at=now,
        since=min(problem.since or now, now),
        told_at=now,
        summary=problem.summary,
        next_step=problem.next_step,
        run_id=problem.run_id,
        found_by=check,
        partitions=[f"{at.kind} {at.key}" for at in problem.partitions[-_MOST_PARTITIONS:]],
    )


def _advance(database: Database, incident: Incident | None, found: Incident, dagster_url: str) -> None:
    current, now = found, found.told_at
    if incident is None:
        incidents.post(database, _alert(current, "Alert", now, dagster_url))
    else:
        current = replace(found, opened_at=incident.opened_at, since=min(incident.since, found.since))
        if now - REMIND_EVERY < incident.told_at <= horizon(now):
            current = replace(current, told_at=incident.told_at)
        else:
            incidents.post(database, _alert(current, "Reminder", now, dagster_url))
    if current != incident:
        incidents.save(database, current, now)


def _alert(incident: Incident, heading: str, now: datetime, dagster_url: str) -> Message:
    link = dagster_url.rstrip("/") + (f"/runs/{incident.run_id}" if incident.run_id else "/runs")
    return Message(
        id=f"{_name(incident)} {heading} {incident.told_at.isoformat()}",
        created_at=now,
        level="failure" if incident.topic == OUTAGE else "warning",
        title=f"{heading}: certpipe {incident.source}, {_headline(incident)}",
        body=(
            f"{incident.summary}\nSince: {incident.since:%Y-%m-%d %H:%M} UTC\nRun: {link}\nNext "
            f"step: {incident.next_step}"
        ),
    )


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
    return Message(
        id=f"{_name(incident)} {heading}",
        created_at=now,
        level=level,
        title=f"{heading}: certpipe {incident.source}, {_headline(incident)}",
        body="\n".join(lines),
    )


def _name(incident: Incident) -> str:
    return f"{incident.source} {incident.topic} {incident.opened_at.isoformat()}"


def _headline(incident: Incident) -> str:
    return incident.summary.partition(":")[0] if incident.topic == OUTAGE else incident.topic.replace("_", " ")
