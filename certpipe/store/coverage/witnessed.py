"""What a shared register, a file or a look-up has shown, and the walks have not."""

from collections.abc import Sequence

from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.model.probing import ProbedSource
from certpipe.model.record import FILE_RANK
from certpipe.model.source import Source
from certpipe.store.engine.database import Database

_NUMBERS = """
    SELECT kind, number, extractGroups(number_key, {pattern:String}) AS parts FROM record_versions FINAL
    WHERE country = {country:String} AND NOT retired AND notEmpty(parts)
"""
_SHARED = f"{_NUMBERS} AND rank > 0 AND rank < {FILE_RANK} AND NOT superseded"
_IMPORTED = f"{_NUMBERS} AND origin != 'registry' AND depth = 'row' AND NOT superseded"
_OF_BODY = "kind = {kind:String} AND parts[1] = {body:String}"


def unlisted_ids(database: Database, partition: Partition) -> list[str]:
    """The partition's records that none of its lists has shown."""
    here = "source = {source:String} AND kind = {kind:String} AND partition_key = {key:String}"
    sql = (
        f"SELECT source_id FROM record_versions FINAL WHERE {here} AND NOT retired "
        f"AND source_id NOT IN (SELECT source_id FROM listed_ids WHERE {here})"
    )
    return [row[0] for row in database.rows(sql, source=partition.source, kind=partition.kind.value, key=partition.key)]


def by_number(database: Database, source: Source, kind: Kind, scope: str, most: int) -> Sequence[tuple[str, str]]:
    """The numbers, with their keys, that only a lesser copy gives a day or a body. Of many, each call picks others."""
    within = "registered_on = {scope:Date32}"
    if not source.partitioning.dated:
        within = "(endsWith(body_code, {scope:String}) OR position(number, {scope:String}) > 0)"
    sql = f"""SELECT number, number_key FROM record_versions FINAL
        WHERE rank > 0 AND country = {{country:String}} AND kind = {{kind:String}} AND {within}
            AND NOT (retired OR superseded) AND missing_since IS NULL ORDER BY rand() LIMIT {most:d}"""
    return sorted(database.rows(sql, country=source.country, kind=kind.value, scope=scope))


def of_body(database: Database, source: type[ProbedSource], kind: Kind, body: str) -> list[str]:
    """Numbers that a shared register holds, and our national copy lacks."""
    return _numbers(database, source, f"({_SHARED}) WHERE {_OF_BODY}", kind=kind.value, body=body)


def imported(database: Database, source: type[ProbedSource], kind: Kind, body: str) -> list[str]:
    """Numbers that only a file has shown: of one body, or of all."""
    condition = _OF_BODY if body else "kind = {kind:String}"
    return _numbers(database, source, f"({_IMPORTED}) WHERE {condition}", kind=kind.value, body=body)


def _numbers(database: Database, source: type[ProbedSource], table: str, **values: str) -> list[str]:
    rows = database.rows(
        f"SELECT number FROM {table}", pattern=source.numbering.key_pattern, country=source.country, **values
    )
    return [row[0] for row in rows]


def lowest(database: Database, source: type[ProbedSource]) -> list[str]:
    """The one with the lowest serial, for each body and kind."""
    rows = database.rows(
        f"SELECT argMin(number, toUInt64OrZero(parts[2])) FROM ({_SHARED}) WHERE toUInt64OrZero(parts[2]) > 0 "
        "GROUP BY kind, parts[1]",
        pattern=source.numbering.key_pattern,
        country=source.country,
    )
    return [row[0] for row in rows]
