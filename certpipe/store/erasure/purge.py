"""The only statements that remove facts: an erased person's, from the tables and then from the disk.

A mutation's text stays on the disk and in a server's logs, so each names its rows by key or by hash.
"""

import re
import time
from collections.abc import Collection
from contextlib import suppress

import orjson

from certpipe.clean.erasure import ERASED
from certpipe.store import damage
from certpipe.store.engine.database import Database, NotPermitted, chunks
from certpipe.store.erasure.subjects import KEY, holds_a_term
from certpipe.store.tables import TABLES, Role, Table

PATIENCE = 60  # seconds, for the queries that still read a replaced part
_PERSONAL = [table for table in TABLES.values() if table.personal]
_THEIRS = "table IN {tables:Array(String)} AND database = currentDatabase()"


def old_versions(database: Database) -> None:
    """Of the records in `erasure_work`, which have been archived and built again without the person."""
    name, mine = database.name, _in_work(database)
    for table, key, mark in (
        ("raw_replies", f"{KEY}, fetched_at", "cityHash64(row, card, doubt)"),
        ("claims", f"{KEY}, fetched_at, face", "version"),
        ("record_versions", KEY, "version"),
    ):
        replaced = f"""
            SELECT {key}, old FROM (SELECT {key}, {mark} AS old FROM {name}.{table} WHERE {mine}) AS every
            JOIN (SELECT {key}, {mark} AS new FROM {name}.{table} FINAL WHERE {mine}) AS last USING ({key})
            WHERE old != new"""
        _mutate(database, f"{table} DELETE WHERE {mine} AND ({key}, {mark}) IN ({replaced})")


def mentions(database: Database, terms: Collection[str], pattern: re.Pattern[str]) -> None:
    """What no new record replaces: its logged details, and each row of another table that has a term and `pattern`."""
    _mutate(database, f"change_log UPDATE old = '', new = '' WHERE change = 'details' AND {_in_work(database)}")
    for table in (each for each in _PERSONAL if not each.by_record and each.role is not Role.MARKET):
        found = database.search(
            f"SELECT cityHash64(tuple(*)), formatRowNoNewline('JSONEachRow', *) FROM {table.name} "
            f"WHERE {holds_a_term(table)}",
            terms,
            tuple,
        )
        pairs = ((mark, row := orjson.loads(text), _without(pattern, table, row)) for mark, text in found)
        changed = {mark: clean for mark, row, clean in pairs if clean != row}
        database.insert(table.name, changed.values())
        columns = database.dicts(f"DESCRIBE TABLE {table.name}") if changed else []
        whole_row = f"cityHash64(tuple({', '.join(column['name'] for column in columns)}))"
        for marks in chunks(changed):
            _mutate(database, f"{table.name} DELETE WHERE {whole_row} IN ({', '.join(map(str, marks))})")


def from_disk(database: Database) -> list[str]:
    """A replaced part is kept for minutes, and a broken one for ever. Returns the tables that have one left."""
    names = [table.name for table in _PERSONAL]
    with suppress(NotPermitted):
        damage.notice(database)
        for table, part in database.rows(
            f"SELECT table, name FROM system.detached_parts WHERE {_THEIRS}", tables=names
        ):
            database.execute(f"ALTER TABLE {table} DROP DETACHED PART '{part}' SETTINGS allow_drop_detached = 1")

    def replaced() -> set[tuple[str, str]]:
        sql = f"SELECT table, name FROM system.parts WHERE _state != 'Active' AND {_THEIRS}"
        return {(table, part) for table, part in database.rows(sql, tables=names)}

    try:
        left = replaced()
    except NotPermitted:
        return []  # a server's own business, which it sees to within minutes
    hurried, deadline = {table for table, _ in left}, time.monotonic() + PATIENCE
    for table in hurried:
        database.execute(f"ALTER TABLE {table} MODIFY SETTING old_parts_lifetime = 0")
    while left and time.monotonic() < deadline:
        for table in {table for table, _ in left}:
            database.execute(f"SYSTEM START CLEANUP {table}")
        time.sleep(0.1)
        left &= replaced()
    for table in hurried:
        database.execute(f"ALTER TABLE {table} RESET SETTING old_parts_lifetime")
    return sorted({table for table, _ in left})


def _without(pattern: re.Pattern[str], table: Table, row: dict[str, object]) -> dict[str, object]:
    def clean(value: object) -> object:
        if isinstance(value, list):
            return [item for item in value if not pattern.search(item)]
        return pattern.sub(ERASED, str(value))

    return row | {name: clean(row[name]) for name in table.personal}


def _in_work(database: Database) -> str:
    return f"({KEY}) IN (SELECT {KEY} FROM {database.name}.erasure_work)"  # a mutation runs in no database


def _mutate(database: Database, change: str) -> None:
    database.execute(f"ALTER TABLE {change} SETTINGS mutations_sync = 2, allow_nondeterministic_mutations = 1")
