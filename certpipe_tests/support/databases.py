"""Empty databases for the tests. Creating and dropping one costs eight times as much as emptying it."""

import uuid

from certpipe.settings import Settings
from certpipe.store.migrate import open_store

_SCHEMA = """
    SELECT arraySort(groupArray((name, uuid, cityHash64(create_table_query)))),
        (SELECT max(version) FROM schema_migrations)
    FROM system.tables WHERE database = currentDatabase()"""
_FILLED = """
    SELECT DISTINCT table FROM system.parts
    WHERE database = currentDatabase() AND active AND table != 'schema_migrations'"""


class Databases:
    def __init__(self, server):
        self._server, self._spare, self._schemas = server, [], {}

    def url(self, database):
        return f"{self._server}/{database.name}"

    def take(self):
        if self._spare:
            return self._spare.pop()
        database = open_store(Settings.of({"CERTPIPE_CLICKHOUSE_URL": f"{self._server}/test_{uuid.uuid4().hex[:12]}"}))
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
