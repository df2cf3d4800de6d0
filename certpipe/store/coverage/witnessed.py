"""What a shared register, a file or a look-up has shown, and the walks have not."""

from typing import NamedTuple

from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.model.probing import ProbedSource
from certpipe.model.record import BY_NUMBER, FILE_RANK
from certpipe.store.engine.database import Database

_NUMBERS = """
    SELECT kind, number, extractGroups(number_key, {pattern:String}) AS parts FROM record_versions FINAL
    WHERE country = {country:String} AND NOT retired AND notEmpty(parts)
"""
_SHARED = f"{_NUMBERS} AND rank > 0 AND rank < {FILE_RANK} AND NOT superseded"
_IMPORTED = f"{_NUMBERS} AND origin != 'registry' AND depth = 'row' AND NOT superseded"
_OF_BODY = "kind = {kind:String} AND parts[1] = {body:String}"


class Witness(NamedTuple):
    source: str
    kind: str
    source_id: str
    number_key: str
    number: str


def unlisted_ids(database: Database, partition: Partition) -> list[str]:
    """The partition's records that none of its lists has shown."""
    here = "source = {source:String} AND kind = {kind:String} AND partition_key = {key:String}"
    sql = (
        f"SELECT source_id FROM record_versions FINAL WHERE {here} AND NOT retired "
        f"AND source_id NOT IN (SELECT source_id FROM listed_ids WHERE {here})"
    )
    return [row[0] for row in database.rows(sql, source=partition.source, kind=partition.kind.value, key=partition.key)]


def undenied(database: Database, country: str, kind: Kind, day: str) -> list[Witness]:
    """The records that no national one outranks, and whose numbers were never denied. Of one day, if it is given."""
    lesser = (
        """FROM record_versions FINAL WHERE rank > 0 AND country = {country:String} AND kind = {kind:String}
        AND NOT (retired OR superseded)"""
        + " AND registered_on = {day:Date32}" * bool(day)
    )
    sql = f"""SELECT {", ".join(Witness._fields)} {lesser} AND number_key NOT IN (
        SELECT number_key FROM claims WHERE face = 'denied'
            AND source_id IN (SELECT '{BY_NUMBER}' || number_key {lesser})
    ) ORDER BY number_key"""
    return list(map(Witness._make, database.rows(sql, country=country, kind=kind.value, day=day)))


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
