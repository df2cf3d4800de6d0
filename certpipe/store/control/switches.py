"""Which sources and bodies are collected automatically, and the record of what people changed."""

from datetime import date, timedelta

from certpipe.language import joined, tr
from certpipe.model.operator import Author, Switch
from certpipe.store.engine.database import Database


def record(database: Database, subject: str, what: str, change: Author) -> None:
    row = {"changed_at": change.at, "who": change.who, "subject": subject, "change": what, "reason": change.reason}
    database.insert("operator_changes", [row])


def set_source(database: Database, source: str, enabled: bool, since: date | None, change: Author) -> None:
    _set(database, source, "", enabled, since, change)


def set_body(database: Database, source: str, slug: str, enabled: bool, change: Author) -> None:
    _set(database, source, slug, enabled, None, change)


def _set(database: Database, source: str, body: str, enabled: bool, since: date | None, change: Author) -> None:
    what = joined([tr("switched on"), since and tr("since {day}", day=since)], ", ") if enabled else "switched off"
    record(database, f"{source} {body}".strip(), what, change)
    # The time is the row's version, and the row before may have been written under a clock that was ahead.
    sql = "SELECT max(changed_at) FROM switches WHERE source = {source:String} AND body = {body:String}"
    at = max(change.at, database.value(sql, source=source, body=body) + timedelta(microseconds=1))
    database.insert(
        "switches", [{"source": source, "body": body, "enabled": enabled, "since": since, "changed_at": at}]
    )


def sources(database: Database) -> dict[str, Switch]:
    """A source that is not here has never been switched on."""
    sql = "SELECT source, enabled, since, changed_at FROM switches FINAL WHERE body = ''"
    return {source: Switch(*switch) for source, *switch in database.rows(sql)}


def is_on(database: Database, source: str) -> bool:
    switch = sources(database).get(source)
    return switch is not None and switch.enabled


def disabled_bodies(database: Database, source: str) -> set[str]:
    sql = "SELECT body FROM switches FINAL WHERE source = {source:String} AND body != '' AND NOT enabled"
    return {row[0] for row in database.rows(sql, source=source)}
