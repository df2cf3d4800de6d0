"""The certification bodies that each register is partitioned by."""

from collections.abc import Iterable

from certpipe.model.document import Kind
from certpipe.model.partition import Body
from certpipe.store.database import Database


def add(database: Database, bodies: Iterable[Body]) -> None:
    """A body that is already known keeps its name, unless a new one is given."""
    given = list(bodies)
    known = {body.partition: body for source in {body.source for body in given} for body in load(database, source)}
    database.insert(
        "known_bodies",
        (
            {"source": body.source, "kind": body.kind, "slug": body.partition.key, "code": body.code, "name": body.name}
            for body in given
            if body.partition not in known or body.name not in ("", known[body.partition].name)
        ),
    )


def load(database: Database, source: str) -> list[Body]:
    sql = "SELECT kind, code, name FROM known_bodies FINAL WHERE source = {source:String} ORDER BY kind, slug"
    return [Body(source, Kind(kind), code, name) for kind, code, name in database.rows(sql, source=source)]
