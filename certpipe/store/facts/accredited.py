"""The register of accredited certification bodies."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from certpipe.model.record import NEVER
from certpipe.store.engine.database import Database


class Accredited(NamedTuple):
    body_id: str
    code: str
    name: str
    status: str


def save(database: Database, country: str, bodies: Iterable[Accredited], at: datetime) -> None:
    sql = "SELECT body_id, toString(status), status_since FROM body_versions FINAL WHERE country = {country:String}"
    before = {body_id: (status, since) for body_id, status, since in database.rows(sql, country=country)}
    rows = []
    for body in bodies:
        status, since = before.get(body.body_id, (body.status, NEVER))
        rows.append(
            body._asdict() | {"country": country, "as_of": at, "status_since": since if status == body.status else at}
        )
    database.insert("body_versions", rows)


def troubled(database: Database) -> dict[tuple[str, str], tuple[str, datetime]]:
    """The bodies that are not in force, by country and `key_of`: each one's status, and when we saw it begin."""
    sql = (
        "SELECT toString(country), body_key, body_status, since FROM body_standing "
        "WHERE body_status NOT IN ('active', 'unknown')"
    )
    return {(country, key): (status, since) for country, key, status, since in database.rows(sql)}


def key_of(code: str) -> str:
    return code[-6:]
