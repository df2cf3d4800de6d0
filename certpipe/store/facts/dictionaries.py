"""The registries' dictionaries, such as HS codes by the registry's own id."""

from datetime import datetime

import orjson

from certpipe.model.source import Entries
from certpipe.store.engine.database import Database


def load(database: Database, source: str) -> Entries:
    sql = "SELECT dictionary, entry_id, entry FROM dictionary_entries FINAL WHERE source = {source:String}"
    return {(name, entry_id): orjson.loads(entry) for name, entry_id, entry in database.rows(sql, source=source)}


def add(database: Database, source: str, entries: Entries, at: datetime) -> None:
    database.insert(
        "dictionary_entries",
        (
            {"source": source, "dictionary": name, "entry_id": key, "entry": orjson.dumps(e).decode(), "fetched_at": at}
            for (name, key), e in entries.items()
        ),
    )
