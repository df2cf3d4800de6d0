"""Incidents, and the outbox of messages about them."""

from dataclasses import asdict, dataclass, field, fields
from datetime import datetime, timedelta

from certpipe.model.message import Message
from certpipe.store.engine.database import Database


@dataclass(frozen=True, slots=True, kw_only=True)
class Incident:
    source: str
    topic: str
    opened_at: datetime
    since: datetime
    told_at: datetime
    closed_at: datetime | None = None
    summary: str
    next_step: str
    run_id: str
    found_by: str = ""  # the check's name
    partitions: list[str] = field(default_factory=list)  # each as `kind key`
    causes: dict[str, datetime] = field(default_factory=dict)  # those that were told, and when each was last seen


def open_incidents(database: Database) -> list[Incident]:
    columns = ", ".join(f.name for f in fields(Incident))
    sql = f"SELECT {columns} FROM incident_log FINAL WHERE closed_at IS NULL ORDER BY opened_at, source, topic"
    return [Incident(**row) for row in database.dicts(sql)]


def save(database: Database, incident: Incident, now: datetime) -> None:
    # The time is the row's version, and the row before may have been written under a clock that was ahead.
    before = database.value(
        "SELECT max(updated_at) FROM incident_log WHERE source = {source:String} AND topic = {topic:String}",
        source=incident.source,
        topic=incident.topic,
    )
    database.insert("incident_log", [asdict(incident) | {"updated_at": max(now, before + timedelta(microseconds=1))}])


def post(database: Database, message: Message) -> None:
    database.insert("alert_messages", [asdict(message)])


def undelivered(database: Database, channel: str, since: datetime) -> list[Message]:
    sql = (
        f"SELECT {', '.join(f.name for f in fields(Message))} FROM alert_messages FINAL "
        "WHERE created_at >= {since:DateTime64(6)} "
        "AND id NOT IN (SELECT message_id FROM alert_deliveries WHERE channel = {channel:String}) "
        "ORDER BY created_at, id"
    )
    return [Message(**row) for row in database.dicts(sql, channel=channel, since=since)]


def delivered(database: Database, message_id: str, channel: str, now: datetime) -> None:
    database.insert("alert_deliveries", [{"message_id": message_id, "channel": channel, "delivered_at": now}])


def delivered_among(database: Database, channel: str, message_ids: list[str]) -> set[str]:
    sql = (
        "SELECT message_id FROM alert_deliveries WHERE channel = {channel:String} AND message_id IN {ids:Array(String)}"
    )
    return {message_id for (message_id,) in database.rows(sql, channel=channel, ids=message_ids)}


def took_any_since(database: Database, channel: str, since: datetime) -> bool:
    sql = (
        "SELECT max(delivered_at) FROM alert_deliveries WHERE channel = {channel:String} AND message_id != 'watchlists'"
    )
    return bool(database.value(sql, channel=channel) >= since)
