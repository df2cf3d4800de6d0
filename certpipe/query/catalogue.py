"""What the store says of itself: its columns, and how much it holds."""

from collections import defaultdict

from certpipe.store.engine.database import Database


def row_count(database: Database, view: str) -> int:
    return int(database.value("SELECT count() FROM {view:Identifier}", view=view))


def columns(database: Database) -> dict[str, list[tuple[str, str]]]:
    """By table or view, each column's name and type."""
    found = defaultdict(list)
    for table, name, type_ in database.rows(
        "SELECT table, name, type FROM system.columns WHERE database = currentDatabase() ORDER BY table, position"
    ):
        found[table].append((name, type_))
    return found
