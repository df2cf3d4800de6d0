"""For each body and kind that is probed by number: what the operator set, and how far the runs have come."""

from dataclasses import asdict, dataclass, fields
from datetime import datetime

from certpipe.model.document import Kind
from certpipe.model.partition import Body, Partition
from certpipe.model.probing import Spelling
from certpipe.store.engine.database import Database


@dataclass(frozen=True, slots=True, kw_only=True)
class Series:
    source: str
    kind: Kind
    body: str
    spelling: Spelling  # of the start number
    start: int  # the serial from which the count goes up
    start_country: str = ""
    floor: int  # every serial from this one to the cursor is to be accounted for
    look_ahead: int
    sloppy: bool = False
    started_at: datetime  # when `start` was set

    @property
    def partition(self) -> Partition:
        return Body(self.source, self.kind, self.body).partition


@dataclass(slots=True, kw_only=True)
class Progress:
    cursor: int  # the last serial found, with nothing unanswered between the start and it
    spelling: Spelling
    scope: str | None = None  # the body's value of the search filter; empty if it has none, None if not yet sought
    looked_at: datetime | None = None  # the last look far ahead
    passes: int = 0  # since then
    far_step: int = 0  # where the next such look goes on


def save(database: Database, series: Series, at: datetime) -> None:
    database.insert("series_settings", [asdict(series) | {"changed_at": at}])


def load(database: Database, source: str) -> dict[Partition, Series]:
    columns = ", ".join(field.name for field in fields(Series))
    rows = database.dicts(
        f"SELECT {columns} FROM series_settings FINAL WHERE source = {{source:String}}", source=source
    )
    found = (Series(kind=Kind(row.pop("kind")), spelling=Spelling(row.pop("spelling")), **row) for row in rows)
    return {series.partition: series for series in found}


def save_progress(database: Database, series: Series, progress: Progress, at: datetime) -> None:
    key = {"source": series.source, "kind": series.kind, "body": series.body, "started_at": series.started_at}
    database.insert("series_progress", [key | asdict(progress) | {"saved_at": at}])


def progress_of(database: Database, *wanted: Series) -> list[Progress]:
    rows = database.dicts(
        f"SELECT source, kind, body, started_at, {', '.join(field.name for field in fields(Progress))} "
        "FROM series_progress FINAL WHERE body IN {bodies:Array(String)}",
        bodies=[series.body for series in wanted],
    )
    saved = {tuple(row.pop(name) for name in ("source", "kind", "body", "started_at")): row for row in rows}
    return [
        Progress(spelling=Spelling(row.pop("spelling")), **row)
        if (row := saved.get((series.source, series.kind, series.body, series.started_at)))
        else Progress(cursor=series.start - 1, spelling=series.spelling)
        for series in wanted
    ]
