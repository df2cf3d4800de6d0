"""The log of runs that asked a registry something: the ground for statistics, freshness and pauses."""

from dataclasses import asdict, dataclass, fields
from datetime import datetime

from certpipe.model.clock import horizon
from certpipe.store.engine.database import Database


@dataclass(frozen=True, slots=True, kw_only=True)
class RunEntry:
    source: str
    task: str
    kind: str
    partition_key: str = ""
    ended_at: datetime
    succeeded: bool
    cause: str = ""
    detail: str = ""
    fetched: int
    requests: int
    failures: int
    bans: int
    seconds: float
    run_id: str
    listed_count: int = 0
    stored_count: int = 0
    buffered_count: int = 0
    quarantined_count: int = 0
    missing_count: int = 0


def add(database: Database, run: RunEntry) -> None:
    database.insert("runs", [asdict(run)])


def recent(database: Database, source: str, task: str, kind: str, limit: int, now: datetime) -> list[RunEntry]:
    """Newest first, and none that a wrong clock has put in the future."""
    rows = database.dicts(
        f"SELECT {', '.join(f.name for f in fields(RunEntry))} FROM runs FINAL WHERE source = {{source:String}} "
        "AND task = {task:String} AND kind = {kind:String} AND ended_at < {before:DateTime64(6)} "
        "ORDER BY ended_at DESC LIMIT {limit:UInt32}",
        before=horizon(now),
        source=source,
        task=task,
        kind=str(kind),
        limit=limit,
    )
    return [RunEntry(**row) for row in rows]


def last_success(database: Database, source: str, task: str, now: datetime) -> dict[str, datetime]:
    """By kind."""
    sql = (
        "SELECT toString(kind), max(ended_at) FROM runs "
        "WHERE source = {source:String} AND task = {task:String} AND succeeded "
        "AND ended_at < {before:DateTime64(6)} GROUP BY kind"
    )
    return dict(database.rows(sql, source=source, task=task, before=horizon(now)))


def totals(database: Database) -> dict[str, tuple[int, int, int]]:
    """By source: requests, failures and bans, ever."""
    sql = "SELECT toString(source), (sum(requests), sum(failures), sum(bans)) FROM runs FINAL GROUP BY source"
    return dict(database.rows(sql))
