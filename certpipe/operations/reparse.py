"""Brings stored records up to their parser's present revision, from the archive."""

from certpipe.collect.runtime import Runtime
from certpipe.model.source import Source
from certpipe.operations.replay import Replayed, replay_ids
from certpipe.store import revisions
from certpipe.store.database import Database


def is_due(database: Database, source: type[Source]) -> bool:
    return revisions.reached(database, source.name) < source.revision and any(
        revisions.outdated(database, source, kind, limit=1) for kind in source.kinds
    )


def reparse(runtime: Runtime, source: Source) -> Replayed:
    """Makes no request. After a kill it goes on with the records that are left."""
    database, total = runtime.database, Replayed()
    if revisions.reached(database, source.name) < source.revision:
        for kind in source.kinds:
            replay_ids(runtime, source, kind, revisions.outdated(database, type(source), kind), total)
        revisions.reach(database, source.name, source.revision)
    return total
