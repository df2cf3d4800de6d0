"""The status in which each fetch saw a record."""

from collections.abc import Sequence

from certpipe.model.document import Document, Kind
from certpipe.model.record import Raw
from certpipe.model.source import Source
from certpipe.store.database import Database


def add(database: Database, source: Source, kind: Kind, seen: Sequence[tuple[Raw, Document]]) -> None:
    database.insert(
        "status_observations",
        (
            {
                "source": source.name,
                "kind": kind,
                "source_id": raw.source_id,
                "observed_at": raw.fetched_at,
                "status": document.status,
                "status_raw": document.status_raw,
                "revision": source.revision,
            }
            for raw, document in seen
        ),
    )
