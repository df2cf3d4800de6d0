"""Numbers of a probed registry that a shared register holds, and our national copy lacks."""

from certpipe.model.document import Kind
from certpipe.model.probing import ProbedSource
from certpipe.store.database import Database

_LACKING = """
    SELECT kind, number, extractGroups(number_key, {pattern:String}) AS parts FROM record_versions FINAL
    WHERE rank > 0 AND country = {country:String} AND NOT superseded AND notEmpty(parts)
"""


def of_body(database: Database, source: type[ProbedSource], kind: Kind, body: str) -> list[str]:
    rows = database.rows(
        f"SELECT number FROM ({_LACKING}) WHERE kind = {{kind:String}} AND parts[1] = {{body:String}}",
        pattern=source.numbering.key_pattern,
        country=source.country,
        kind=kind.value,
        body=body,
    )
    return [row[0] for row in rows]


def lowest(database: Database, source: type[ProbedSource]) -> list[str]:
    """The one with the lowest serial, for each body and kind."""
    rows = database.rows(
        f"SELECT argMin(number, toUInt64OrZero(parts[2])) FROM ({_LACKING}) WHERE toUInt64OrZero(parts[2]) > 0 "
        "GROUP BY kind, parts[1]",
        pattern=source.numbering.key_pattern,
        country=source.country,
    )
    return [row[0] for row in rows]
