"""The serials that a registry has answered for: finds and holes."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from datetime import datetime

from certpipe.model.document import Kind
from certpipe.store.coverage.series import Series
from certpipe.store.engine.database import Database

MATRIX_MEMORY = 1000  # a body's latest finds that make its matrix: its clients change


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    serial: int
    asked_at: datetime
    number: str = ""  # empty for a hole
    country: str = ""
    spelling: str = ""
    sweeps: int = 0
    witnessed: bool = False  # it was asked for by the number that another source holds, or that a person gave


def add(database: Database, series: Series, counter: str, answers: Iterable[Answer]) -> None:
    key = {"source": series.source, "kind": series.kind, "body": series.body, "counter": counter}
    database.insert("probed_serials", (key | asdict(answer) for answer in answers))


def load(database: Database, series: Series, counter: str) -> list[Answer]:
    rows = database.dicts(
        f"SELECT {', '.join(field.name for field in fields(Answer))} FROM probed_serials FINAL "
        "WHERE source = {source:String} AND kind = {kind:String} AND body = {body:String} "
        "AND counter = {counter:String} ORDER BY serial",
        source=series.source,
        kind=series.kind.value,
        body=series.body,
        counter=counter,
    )
    return [Answer(**row) for row in rows]


def holes(database: Database, source: str) -> dict[tuple[Kind, str, str], list[int]]:
    """By kind, body and counter."""
    rows = database.rows(
        "SELECT kind, body, counter, arraySort(groupArray(serial)) FROM holes WHERE source = {source:String} "
        "GROUP BY kind, body, counter",
        source=source,
    )
    return {(Kind(kind), body, counter): list(serials) for kind, body, counter, serials in rows}


def countries(database: Database, source: str) -> defaultdict[str, Counter[str]]:
    """For each body, how many of its latest numbers name each country of manufacture."""
    found: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for body, country, count in database.rows(
        "SELECT body, country, count() FROM (SELECT body, country FROM probed_serials FINAL "
        f"WHERE source = {{source:String}} AND country != '' AND number != '' "
        f"ORDER BY serial DESC LIMIT {MATRIX_MEMORY} BY body) "
        "GROUP BY body, country",
        source=source,
    ):
        found[body][country] = count
    return found


def latest_numbers(database: Database, source: str, kind: Kind, bodies: int) -> list[str]:
    """A number that is known to exist, from each of a few bodies."""
    rows = database.rows(
        "SELECT argMax(number, serial) FROM probed_serials WHERE source = {source:String} AND kind = {kind:String} "
        "AND number != '' GROUP BY body ORDER BY max(asked_at) DESC LIMIT {bodies:UInt32}",
        source=source,
        kind=kind.value,
        bodies=bodies,
    )
    return [row[0] for row in rows]
