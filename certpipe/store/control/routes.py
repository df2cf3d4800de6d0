"""Route health and rate leases, which all collecting processes share."""

from collections.abc import Iterable
from dataclasses import asdict, fields

from certpipe.model.route import RouteHealth
from certpipe.store.engine.database import Database

LEASE_SECONDS = 8
_NOT_AHEAD = "renewed_at < now64(6) + INTERVAL 1 MINUTE"  # a lease from before the clock was set back is over


def save_health(database: Database, source: str, routes: Iterable[RouteHealth]) -> None:
    database.insert("route_health", (asdict(route) | {"source": source} for route in routes))


def load_health(database: Database, source: str) -> list[RouteHealth]:
    columns = ", ".join(f.name for f in fields(RouteHealth))
    sql = f"SELECT {columns} FROM route_health FINAL WHERE source = {{source:String}}"
    return [RouteHealth(**row) for row in database.dicts(sql, source=source)]


def renew_lease(database: Database, source: str, holder: str, run_id: str) -> None:
    renew_leases(database, source, [holder], run_id)


def renew_leases(
    database: Database, source: str, holders: Iterable[str], run_id: str, *, released: bool = False
) -> None:
    lease = {"source": source, "run_id": run_id, "released": released}
    database.insert("leases", (lease | {"holder": holder} for holder in holders))


def live_leases(database: Database, source: str) -> int:
    sql = (
        "SELECT count() FROM leases FINAL WHERE source = {source:String} AND NOT released "
        f"AND renewed_at > now64(6) - INTERVAL {LEASE_SECONDS} SECOND AND {_NOT_AHEAD}"
    )
    return int(database.value(sql, source=source))


def live_runs(database: Database, seconds: int) -> set[str]:
    """The runs that have touched a lease in the last `seconds`."""
    sql = (
        "SELECT DISTINCT run_id FROM leases WHERE renewed_at > now64(6) - toIntervalSecond({seconds:UInt32}) "
        f"AND {_NOT_AHEAD}"
    )
    return {row[0] for row in database.rows(sql, seconds=seconds)}
