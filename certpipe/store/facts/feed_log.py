"""What the feeds have done."""

from datetime import datetime
from typing import NamedTuple

from certpipe.store.engine.database import Database


class FeedEvent(NamedTuple):
    at: datetime
    subject: str
    detail: str


def add(database: Database, feed: str, event: str, at: datetime, subject: str = "", detail: str = "") -> None:
    database.insert("feed_log", [{"feed": feed, "event": event, "at": at, "subject": subject, "detail": detail}])


def entries(database: Database, feed: str, event: str) -> list[FeedEvent]:
    """Oldest first."""
    sql = (
        "SELECT at, subject, detail FROM feed_log FINAL "
        "WHERE feed = {feed:String} AND event = {event:String} ORDER BY at"
    )
    return [FeedEvent(*row) for row in database.rows(sql, feed=feed, event=event)]
