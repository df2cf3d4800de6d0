"""What the store says of itself: its columns, and how much it holds."""

from collections import defaultdict
from typing import NamedTuple

from certpipe.store.engine.database import Database


class Size(NamedTuple):
    records: int
    documents: int
    version: str  # differs after any write of a record, and any loss


def size(database: Database) -> Size:
    records, documents, written = database.rows(
        "SELECT count(), (SELECT count() FROM documents), sum(cityHash64(version)) FROM record_versions FINAL"
    )[0]
    return Size(records, documents, f"{records}-{written}")


def columns(database: Database) -> dict[str, list[tuple[str, str]]]:
    """By table or view, each column's name and type."""
    found = defaultdict(list)
    for table, name, type_ in database.rows(
        "SELECT table, name, type FROM system.columns WHERE database = currentDatabase() ORDER BY table, position"
    ):
        found[table].append((name, type_))
    return found
