"""The figures that the health checks and the overview judge a source by."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Any

from certpipe.model.clock import horizon
from certpipe.model.source import Source
from certpipe.store.engine.database import Database

_OURS = "source = {source:String}"
_NOW, _HORIZON = "{now:DateTime64(6)}", "{horizon:DateTime64(6)}"
_FILLED = {
    "number": "number != ''",
    "status": "status != 'unknown'",
    "registered_on": "registered_on IS NOT NULL",
    "valid_until": "valid_until IS NOT NULL",
    "applicant_name": "applicant_name != ''",
    "applicant_tax_id": "applicant_tax_id != ''",
    "manufacturer_name": "manufacturer_name != ''",
    "manufacturer_country": "manufacturer_country != ''",
    "product": "product != ''",
    "hs_codes": "notEmpty(hs_codes)",
    "regulations": "notEmpty(regulations)",
}


class Statistics:
    """No time beyond the horizon counts as recent."""

    def __init__(self, database: Database, source: type[Source], now: datetime) -> None:
        self._database, self._source, self._now = database, source, now
        self._parameters = {
            "source": source.name,
            "country": source.country,
            "today": source.day_at(now),
            "now": now,
            "horizon": horizon(now),
        }

    def _rows(self, sql: str) -> Sequence[Any]:
        return self._database.rows(sql, **self._parameters)

    def last_successes(self) -> dict[str, datetime]:
        """Of collection, by kind."""
        return dict(
            self._rows(f"""
                SELECT toString(kind), max(ended_at) FROM runs
                WHERE {_OURS} AND task = 'collect' AND succeeded AND ended_at <= {_HORIZON} GROUP BY kind""")
        )

    def last_outage(self) -> datetime:
        sql = f"SELECT max(ended_at) FROM runs WHERE {_OURS} AND cause != '' AND ended_at <= {_HORIZON}"
        ended: datetime = self._rows(sql)[0][0]
        return ended

    def is_failing(self, within: timedelta) -> bool:
        """Whether the latest walk ended so lately, and failed."""
        latest = self._rows(f"""
            SELECT ended_at, succeeded FROM runs WHERE {_OURS} AND task = 'collect' AND ended_at <= {_HORIZON}
            ORDER BY ended_at DESC LIMIT 1""")
        return any(not succeeded and self._now - ended_at <= within for ended_at, succeeded in latest)

    def last_switched(self) -> datetime:
        """The start of 1970 if no such time can be believed."""
        changed: datetime = self._rows(f"""
            SELECT max(changed_at) FROM operator_changes
            WHERE subject = {{source:String}} AND changed_at <= {_HORIZON}""")[0][0]
        return changed

    def newest_document(self) -> date | None:
        sql = f"SELECT max(registered_on) FROM record_versions WHERE {_OURS} AND registered_on <= {{today:Date32}}"
        lately = f"{sql} AND registered_on > {{today:Date32}} - 200"  # an index spares it the rest
        newest: date | None = self._rows(lately)[0][0] or self._rows(sql)[0][0]
        return newest

    def buffer(self) -> tuple[int, datetime | None, int]:
        """How many records wait, since when the oldest does, and how many are dated in the future."""
        count, oldest, ahead = self._rows(f"""
            SELECT count(), minOrNullIf(first_seen, first_seen <= {_HORIZON}), countIf(first_seen > {_HORIZON})
            FROM buffer WHERE {_OURS}""")[0]
        return count, oldest, ahead

    def silent_bodies(self) -> Sequence[tuple[str, str, int]]:
        """Kind, body and days: silent for ten times its usual gap. After half a year it counts as retired."""
        return self._rows(f"""
            WITH {{today:Date32}} AS today
            SELECT toString(kind), toString(partition_key),
                dateDiff('day', assumeNotNull(max(registered_on)), today) AS silent
            FROM record_versions FINAL WHERE {_OURS} AND registered_on BETWEEN today - 365 AND today
            GROUP BY kind, partition_key
            HAVING count() >= 20 AND silent <= 180
                AND silent > greatest(14, 10 * dateDiff('day', min(registered_on), max(registered_on)) / count())
            ORDER BY silent""")

    def new_fields(self) -> dict[str, datetime]:
        """Those that the parser does not read, and that first came in the last three days."""
        return dict(
            self._rows(f"""
                SELECT toString(field), min(fetched_at) AS since FROM record_versions ARRAY JOIN unread_fields AS field
                WHERE {_OURS} AND fetched_at <= {_HORIZON}
                GROUP BY field HAVING since > {_NOW} - INTERVAL 3 DAY ORDER BY field""")
        )

    def filled_shares(self) -> dict[tuple[str, bool], dict[str, float]]:
        """By kind, and by whether the cards are of the last two days or of the month before. A row lacks much."""
        shares = ", ".join(f"avg({condition})" for condition in _FILLED.values())
        rows = self._rows(f"""
            SELECT toString(kind), first_seen > {_NOW} - INTERVAL 2 DAY AS recent, [{shares}] FROM record_versions
            WHERE {_OURS} AND depth = 'card' AND origin = 'registry'
                AND first_seen BETWEEN {_NOW} - INTERVAL 30 DAY AND {_HORIZON}
            GROUP BY kind, recent HAVING count() >= 30""")
        return {(kind, bool(recent)): dict(zip(_FILLED, values, strict=True)) for kind, recent, values in rows}

    def quarantine(self) -> tuple[int, int, int, str]:
        """The unreadable replies, the suspect ones, the last day's junk, and the latest one's reason."""
        unreadable, suspect, junk, reason = self._rows(f"""
            SELECT countIf(state = 'unreadable'), countIf(state = 'suspect'),
                countIf(state = 'junk' AND fetched_at BETWEEN {_NOW} - INTERVAL 1 DAY AND {_HORIZON}),
                argMax(reason, (fetched_at <= {_HORIZON}, fetched_at))
            FROM quarantine WHERE {_OURS}""")[0]
        return unreadable, suspect, junk, reason

    def only_shared(self) -> Sequence[tuple[str, str, int, datetime, str]]:
        """The country's numbers that only the shared register holds: kind, day, count, first seen, and an example."""
        # `superseded` is false exactly where no better source holds the number.
        return self._rows(f"""
            SELECT toString(kind), toString(ifNull(registered_on, toDate32(0))), count(),
                minIf(first_seen, first_seen <= {_HORIZON}), min(number)
            FROM record_versions FINAL
            WHERE versioned AND rank > 0 AND country = {{country:String}} AND NOT superseded AND number != ''
                AND missing_since IS NULL
            GROUP BY kind, registered_on ORDER BY registered_on DESC, kind""")

    def only_shared_query(self) -> str:
        """Lists those numbers, for a person to run."""
        query = (
            "SELECT kind, number, registered_on AS day FROM documents "
            f"WHERE source = 'eaeu' AND country = '{self._source.country}' AND missing_since IS NULL"
        )
        if self._source.partitioning.dated:
            query += (
                " AND (kind, toString(day)) IN (SELECT kind, partition_key FROM completeness "
                f"WHERE source = '{self._source.name}' AND verdict IN ('complete', 'listed'))"
            )
        return query


def daily_statistics(
    database: Database, source: str, first: date, last: date, limit: int = 1000
) -> list[dict[str, Any]]:
    """Rows of the view of that name for the days that were collected, newest first."""
    return database.dicts(
        f"SELECT * FROM daily_statistics WHERE {_OURS} AND day BETWEEN {{first:Date32}} AND {{last:Date32}} "
        "AND verdict != 'not collected' ORDER BY day DESC, kind DESC LIMIT {limit:UInt32}",
        source=source,
        first=first,
        last=last,
        limit=limit,
    )
