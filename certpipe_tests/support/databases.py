"""Empty databases for the tests. Creating and dropping one costs eight times as much as emptying it."""

import uuid
from contextlib import contextmanager

from certpipe.settings import Settings
from certpipe.store.migrate import MIGRATIONS, open_store, run_step

_SCHEMA = """
    SELECT arraySort(groupArray((name, if(engine = 'View', '', toString(uuid)), cityHash64(create_table_query)))),
        (SELECT max(version) FROM schema_migrations)
    FROM system.tables WHERE database = currentDatabase()"""
_FILLED = """
    SELECT DISTINCT table FROM system.parts
    WHERE database = currentDatabase() AND active AND table != 'schema_migrations'"""


def keep_fresh(database, since="2026-09-25 09:00:00"):
    """The views read the store's own clock. This makes a status fresh for as long as it is by the tests' first day."""
    database.execute(
        "CREATE OR REPLACE VIEW fresh_period AS "
        f"SELECT toDateTime64('{since}', 6, 'UTC') AS since, toDateTime64('2200-01-01', 6, 'UTC') AS until"
    )


@contextmanager
def real_freshness(database):
    run_step(database, MIGRATIONS.parent / "views" / "15_freshness.sql")
    yield
    keep_fresh(database)


class Databases:
    def __init__(self, server):
        self._server, self._spare, self._schemas = server, [], {}

    def url(self, database):
        return f"{self._server}/{database.name}"

    def take(self):
        if self._spare:
            return self._spare.pop()
        database = open_store(Settings.of({"CERTPIPE_CLICKHOUSE_URL": f"{self._server}/test_{uuid.uuid4().hex[:12]}"}))
        keep_fresh(database)
        self._schemas[database.name] = database.rows(_SCHEMA)
        return database

    def give_back(self, database, *, reusable=True):
        if reusable and database.rows(_SCHEMA) == self._schemas[database.name]:
            for (table,) in database.rows(_FILLED):
                database.execute(f"TRUNCATE TABLE {table}")
            self._spare.append(database)
        else:
            database.execute(f"DROP DATABASE {database.name} SYNC")

    def close(self):
        while self._spare:
            self.give_back(self._spare.pop(), reusable=False)
