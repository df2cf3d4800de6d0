"""What Russia says of other states' documents."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import NamedTuple

from certpipe.model.record import BY_NUMBER
from certpipe.store.engine.database import Database, chunks

Key = tuple[str, str]  # the entry's id, where it has one, and a key of its number


class HeldStatus(NamedTuple):
    number: str
    status: str


def held(database: Database, origin: str) -> dict[Key, HeldStatus]:
    sql = (
        "SELECT entry_id, number_key, number, status FROM russian_statuses FINAL "
        "WHERE origin = {origin:String} AND status != ''"
    )
    return {(row[0], row[1]): HeldStatus(*row[2:]) for row in database.rows(sql, origin=origin)}


def write(database: Database, origin: str, entries: Mapping[Key, HeldStatus], as_of: datetime) -> None:
    """In one insert, so that a table is replaced whole or not at all."""
    rows = (
        {"origin": origin, "entry_id": entry_id, "number_key": key, "as_of": as_of, **entry._asdict()}
        for (entry_id, key), entry in entries.items()
    )
    database.insert("russian_statuses", rows)


def origins(database: Database) -> set[str]:
    return {row[0] for row in database.rows("SELECT DISTINCT origin FROM russian_statuses")}


def standing(database: Database) -> dict[str, str]:
    """By the key of a number."""
    return dict(database.rows("SELECT number_key, standing FROM russian_standing"))


def records_of(database: Database, keys: Collection[str]) -> list[tuple[str, str, str, str, str]]:
    """Source, kind, id, number and key of the foreign documents with these keys."""
    sql = (
        "SELECT toString(source), toString(kind), source_id, number, number_key FROM record_versions FINAL "
        "WHERE country != 'RU' AND number_key IN {keys:Array(String)} AND NOT (retired OR superseded)"
    )
    return [tuple(row) for chunk in chunks(keys) for row in database.rows(sql, keys=chunk)]


def awaited(database: Database, records: Collection[tuple[str, ...]]) -> list[tuple[str, str, str, str, str]]:
    """The same for the watched numbers that none of these records has, each under one of its keys."""
    sql = """
        SELECT number, max(number_key), groupArray(number_key) FROM russian_statuses
        WHERE number_key IN (SELECT arrayJoin(awaited) FROM watchlists FINAL WHERE NOT removed) GROUP BY number"""
    held = {record[-1] for record in records}
    found = {key: number for number, key, keys in database.rows(sql) if held.isdisjoint(keys)}
    return [("", "", BY_NUMBER + key, number, key) for key, number in found.items()]


def last_written(database: Database) -> dict[str, datetime]:
    """By the key of each number that was ever listed."""
    return dict(database.rows("SELECT number_key, max(written_at) FROM russian_statuses GROUP BY number_key"))
