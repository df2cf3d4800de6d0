"""How old the statuses are, and the sweeps that vouch for them."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.model.record import NEVER
from certpipe.store.engine.database import Database
from certpipe.store.records.remembered import Question, Remembered

# A terminated document can be restored by a court, so only the archive, the bin and a term long over are final.
# A record that only a file has shown may have no id that the registry knows.
_CAN_CHANGE = """missing_since IS NULL AND status NOT IN ('archived', 'deleted')
    AND ifNull(valid_until > toDate32({before:DateTime64(6)}) - 30, true)"""
_MAY_CHANGE = f"""(as_of < {{before:DateTime64(6)}} OR as_of > {{horizon:DateTime64(6)}})
    AND {_CAN_CHANGE} AND (depth = 'card' OR listed_at > 0)"""
_UNSEEN_SINCE = "if(as_of > {horizon:DateTime64(6)}, first_seen - INTERVAL 100 YEAR, as_of)"
_REGISTER = "source = {source:String} AND kind = {kind:String}"
_UNUSUAL = "status NOT IN ('active', 'archived', 'unknown')"


class Day(NamedTuple):
    key: str
    records: int
    unusual: int
    archived: int  # or past their end date, and so about to be
    oldest: datetime  # of the statuses that are due


class Ages(NamedTuple):
    changeable: int
    overdue: int
    oldest: datetime | None
    from_files: int  # changeable records that only a file has shown, which no refresh reaches
    held: Counter[tuple[str, str]]  # all records, by kind and partition key


def stalest(
    database: Database, source: str, before: datetime, limit: int, horizon: datetime
) -> Sequence[tuple[str, str, int, int]]:
    """Partitions with records whose status can still change, longest unseen first: kind, key, such records, all."""
    sql = f"""
        SELECT toString(kind), toString(partition_key), countIf({_MAY_CHANGE}) AS changeable, count()
        FROM record_facts WHERE source = {{source:String}}
        GROUP BY kind, partition_key HAVING changeable > 0
        ORDER BY minIf({_UNSEEN_SINCE}, {_MAY_CHANGE}), partition_key DESC, kind LIMIT {{limit:UInt32}}"""
    return database.rows(sql, source=source, before=before, limit=limit, horizon=horizon)


def changeable(
    database: Database, partition: Partition, before: datetime, limit: int, horizon: datetime
) -> Sequence[tuple[str, int]]:
    """Such records of one partition, longest unseen first: id and fingerprint."""
    sql = f"""
        SELECT source_id, fingerprint FROM record_facts
        WHERE source = {{source:String}} AND kind = {{kind:String}} AND partition_key = {{key:String}} AND {_MAY_CHANGE}
        ORDER BY {_UNSEEN_SINCE}, source_id LIMIT {{limit:UInt32}}"""
    at = partition
    return database.rows(
        sql, source=at.source, kind=at.kind.value, key=at.key, before=before, limit=limit, horizon=horizon
    )


def due_days(database: Database, source: str, kind: Kind, before: datetime, horizon: datetime) -> list[Day]:
    """The days that hold a status which is due, in order."""
    sql = f"""
        SELECT toString(partition_key) AS key, count(), countIf({_UNUSUAL}),
            countIf(status = 'archived' OR valid_until < toDate32({{before:DateTime64(6)}})),
            minIf({_UNSEEN_SINCE}, {_MAY_CHANGE})
        FROM record_facts WHERE {_REGISTER} AND partition_key != ''
        GROUP BY key HAVING countIf({_MAY_CHANGE}) > 0 ORDER BY key"""
    return [Day(*row) for row in database.rows(sql, source=source, kind=kind.value, before=before, horizon=horizon)]


def unusual_ids(database: Database, source: str, kind: Kind, first: str, last: str, now: datetime) -> set[str]:
    """Of these days, the records that a list of the unusual statuses is bound to show."""
    sql = f"""
        SELECT source_id FROM record_versions FINAL
        WHERE {_REGISTER} AND partition_key BETWEEN {{first:String}} AND {{last:String}} AND {_UNUSUAL}
            AND {_CAN_CHANGE} AND listed_at > 0 AND NOT (retired OR unlisted)"""
    return {row[0] for row in database.rows(sql, source=source, kind=kind.value, first=first, last=last, before=now)}


def vouch(database: Database, source: str, kind: Kind, days: Iterable[str], at: datetime, *, open_ended: bool) -> None:
    sweep = {
        "source": source,
        "kind": kind,
        "swept_at": at,
        "open_ended": open_ended,
        "written": time.time_ns() // 1000,
    }
    database.insert("status_sweeps", (sweep | {"partition_key": day} for day in days))


def by_hour(today: date) -> Question:
    """The records, and the statuses that can still change, by the hour that they speak for."""
    sql = f"""
        WITH ({_CAN_CHANGE}) AS open, open AND (depth = 'card' OR listed_at > 0) AS ours
        SELECT partition_key, kind, count(), countIf(ours), minIf(toUnixTimestamp64Micro(as_of), ours),
            countIf(open AND NOT ours AND NOT superseded)
        FROM record_facts WHERE source = {{source:String}} AND $WHICH
        GROUP BY partition_key, kind, toStartOfHour(as_of)"""
    return Question("ages", sql, {"before": datetime.combine(today, datetime.min.time(), UTC)})


def of_source(known: Remembered, now: datetime, goal: timedelta) -> Ages:
    """The statuses of one hour count as overdue together."""
    sql = "SELECT 1 FROM record_versions WHERE source = {source:String} LIMIT 1"
    has_any = known.database.value(sql, source=known.source)  # the view takes five times as long to say so
    rows = known.ask(by_hour(now.astimezone(UTC).date())) if has_any else []
    hours = [(count, NEVER + timedelta(microseconds=oldest)) for *_, count, oldest, _ in rows if count]
    held = Counter[tuple[str, str]]()
    for key, kind, count, *_ in rows:
        held[kind, key] += count
    return Ages(
        changeable=sum(count for count, _ in hours),
        overdue=sum(count for count, oldest in hours if oldest < now - goal),
        oldest=min((oldest for _, oldest in hours), default=None),
        from_files=sum(row[-1] for row in rows),
        held=held,
    )
