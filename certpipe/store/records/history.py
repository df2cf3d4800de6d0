"""The status in which each observation showed a record."""

from collections.abc import Sequence

from certpipe.model.document import Document, Kind
from certpipe.model.record import Raw
from certpipe.model.source import Source
from certpipe.store.engine.database import Database

Seen = Sequence[tuple[Raw, Document]]


def add(database: Database, source: Source, kind: Kind, seen: Seen, disbelieved: Seen = ()) -> None:
    database.insert(
        "status_observations",
        (
            {
                "source": source.name,
                "kind": kind,
                "source_id": raw.source_id,
                "observed_at": raw.fetched_at,
                "as_of": raw.as_of,
                "believed": believed,
                "status": document.status,
                "status_raw": document.status_raw,
                "revision": source.revision,
            }
            for believed, some in ((True, seen), (False, disbelieved))
            for raw, document in some
        ),
    )
