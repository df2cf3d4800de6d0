"""One message when trouble starts, one a day while it lasts, and one when it is over."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from certpipe.monitor.health import COLLECTION
from certpipe.monitor.health.problem import Problem
from certpipe.store import incidents
from certpipe.store.database import Database
from certpipe.store.incidents import Incident, Message

REMIND_EVERY = timedelta(hours=23, minutes=55)  # just under a day, so that it does not slip by a watch each time
OUTAGE = "collection"
_PART_OF_AN_OUTAGE = ("settings", *COLLECTION, "runs")  # in the order in which they best explain it

Findings = Mapping[str, Mapping[str, Problem | None]]  # by source, then by check


def update(database: Database, findings: Findings, now: datetime, dagster_url: str) -> None:
    known = {(incident.source, incident.topic): incident for incident in incidents.open_incidents(database)}
    for source, checks in findings.items():
        topics = _by_topic(checks)
        outage = topics.get(OUTAGE)
        in_outage = outage is not None and (outage.alerts or (outage.holds and (source, OUTAGE) in known))
        for topic, problem in topics.items():
            incident = known.pop((source, topic), None)
            # An outage explains thin counts, refused proxies and an old buffer, so those keep quiet until it ends.
            if topic == OUTAGE or not in_outage:
                _advance(database, incident, source, topic, problem, now, dagster_url)
    for incident in known.values():  # of a source that has been switched off
        incidents.save(database, replace(incident, closed_at=now), now)


def _by_topic(checks: Mapping[str, Problem | None]) -> dict[str, Problem | None]:
    topics = {name: problem for name, problem in checks.items() if name not in _PART_OF_AN_OUTAGE}
    if checks.keys() & set(_PART_OF_AN_OUTAGE):
        found = [problem for name in _PART_OF_AN_OUTAGE if (problem := checks.get(name))]
        topics[OUTAGE] = max(found, key=lambda problem: (problem.alerts, problem.holds), default=None)
    return topics


def _advance(
    database: Database,
    incident: Incident | None,
    source: str,
    topic: str,
    problem: Problem | None,
    now: datetime,
    dagster_url: str,
) -> None:
    """The message is posted before the incident is saved: a crash between them repeats a message, and loses none."""
    if problem is None or not (problem.alerts or (incident and problem.holds)):
        if incident:
            incidents.post(database, _recovery(incident, now))
            incidents.save(database, replace(incident, closed_at=now), now)
        return
    if not problem.alerts:
        return
    current = Incident(
        source=source,
        topic=topic,
        opened_at=incident.opened_at if incident else now,
        since=incident.since if incident else min(problem.since or now, now),
        told_at=incident.told_at if incident else now,
        summary=problem.summary,
        next_step=problem.next_step,
        run_id=problem.run_id,
    )
    if incident is None:
        incidents.post(database, _alert(current, "Alert", now, dagster_url))
    elif now - incident.told_at >= REMIND_EVERY:
        incidents.post(database, _alert(current, "Reminder", now, dagster_url))
        current = replace(current, told_at=now)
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


def _recovery(incident: Incident, now: datetime) -> Message:
    hours = (now - incident.since).total_seconds() / 3600
    return Message(
        id=f"{_name(incident)} Recovered",
        created_at=now,
        level="success",
        title=f"Recovered: certpipe {incident.source}, {_headline(incident)}",
        body=f"Over after {hours:.1f} hours; it began {incident.since:%Y-%m-%d %H:%M} UTC.",
    )


def _name(incident: Incident) -> str:
    return f"{incident.source} {incident.topic} {incident.opened_at.isoformat()}"


def _headline(incident: Incident) -> str:
    return incident.summary.partition(":")[0] if incident.topic == OUTAGE else incident.topic.replace("_", " ")
