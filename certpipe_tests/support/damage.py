"""Damage with no files touched, for the store that the tests share: a detached part is as good as lost."""

from certpipe.store.migrate import open_store

_OURS = "database = currentDatabase()"


def parts_of(app, table):
    """Oldest first."""
    sql = f"SELECT name FROM system.parts WHERE {_OURS} AND active AND table = '{table}' ORDER BY max_block_number"
    return [name for (name,) in app.database.rows(sql)]


def lose_parts(app, table, parts=None):
    """The harness gets a new connection, as the next command would."""
    database = app.database
    database.execute(f"SYSTEM STOP MERGES {table}")
    for part in parts or parts_of(app, table):
        database.execute(f"ALTER TABLE {table} DETACH PART '{part}'")
    database.execute(f"SYSTEM START MERGES {table}")
    app._database = open_store(app.settings)

    @app.callback
    def leave_nothing_to_the_next_test():
        for name, part in database.rows(f"SELECT table, name FROM system.detached_parts WHERE {_OURS}"):
            database.execute(f"ALTER TABLE {name} DROP DETACHED PART '{part}' SETTINGS allow_drop_detached = 1")
