"""The certification bodies that each register is partitioned by."""

from collections.abc import Iterable

from certpipe.language import tr
from certpipe.model.document import Kind
from certpipe.model.operator import Author
from certpipe.model.partition import Body, Partition
from certpipe.store.control import switches
from certpipe.store.engine.database import Database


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


def remove(database: Database, body: Body, change: Author) -> None:
    """Forgets the body, its settings and its verdicts. Its documents stay, as does all that the registry answered."""
    source, slug, code = body.source, body.partition.key, body.code
    switches.record(database, f"{source} {code}", tr("removed"), change)
    for table, column, value in (
        ("collection_orders", "partition_key", slug),
        ("acknowledgements", "partition_key", slug),
        ("verdicts", "partition_key", slug),
        ("country_switches", "body", code),
        ("series_settings", "body", code),
        ("switches", "body", slug),
        ("known_bodies", "slug", slug),  # last, so that a removal which broke off can be asked for again
    ):
        sql = f"DELETE FROM {table} WHERE source = {{source:String}} AND {column} = {{value:String}}"
        database.execute(sql, source=source, value=value)


def forget_verdict(database: Database, body: Partition) -> None:
    sql = (
        "DELETE FROM verdicts WHERE source = {source:String} AND kind = {kind:String} AND partition_key = {key:String}"
    )
    database.execute(sql, source=body.source, kind=body.kind.value, key=body.key)


def ever_removed(database: Database, source: str) -> list[str]:
    """Their codes."""
    sql = "SELECT DISTINCT subject FROM operator_changes WHERE change = 'removed' AND startsWith(subject, {of:String})"
    return [subject.partition(" ")[2] for (subject,) in database.rows(sql, of=f"{source} ")]


def load(database: Database, source: str) -> list[Body]:
    sql = "SELECT kind, code, name FROM known_bodies FINAL WHERE source = {source:String} ORDER BY kind, slug"
    return [Body(source, Kind(kind), code, name) for kind, code, name in database.rows(sql, source=source)]
