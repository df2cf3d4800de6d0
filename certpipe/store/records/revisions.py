"""Which revision of its parser a source's records have reached."""

from certpipe.model.document import Kind
from certpipe.model.source import Source
from certpipe.store.engine.database import Database

_REGISTER = "source = {source:String} AND kind = {kind:String}"


def reached(database: Database, source: str) -> int:
    sql = "SELECT max(revision) FROM parsed_revisions WHERE source = {source:String}"
    return int(database.value(sql, source=source))


def reach(database: Database, source: str, revision: int) -> None:
    database.insert("parsed_revisions", [{"source": source, "revision": revision}])


def outdated(database: Database, source: type[Source], kind: Kind, limit: int | None = None) -> list[str]:
    """Ids that an older parser read, or that any parser could not."""
    sql = f"""
        SELECT DISTINCT source_id FROM (
            SELECT source_id FROM record_versions FINAL
            WHERE {_REGISTER} AND (revision < {{revision:UInt16}} OR NOT folded)
            UNION ALL
            SELECT source_id FROM quarantine WHERE {_REGISTER} AND state IN ('unreadable', 'junk')
        ) {"" if limit is None else "LIMIT {limit:UInt32}"}"""
    rows = database.rows(sql, source=source.name, kind=kind.value, revision=source.revision, limit=limit or 0)
    return [row[0] for row in rows]
