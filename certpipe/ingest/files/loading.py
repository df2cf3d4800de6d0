"""Loads a sheet's rows as observations, and takes a load back. Either can be repeated, also after a kill."""

import hashlib
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import datetime

import polars as pl
from polars import col

from certpipe.ingest import claims
from certpipe.ingest.commit import Batch, commit, commit_claims, refold
from certpipe.ingest.documents import documents_in
from certpipe.ingest.files.dating import Dating
from certpipe.ingest.files.lines import Observed, Observer
from certpipe.ingest.files.reading import Reading
from certpipe.ingest.parsing import parse_all
from certpipe.model.claim import MOMENT, NUMBER_CORE
from certpipe.model.document import Document, Kind, Status
from certpipe.model.errors import CertpipeError
from certpipe.model.memory import rare_collections
from certpipe.model.partition import Partition
from certpipe.model.record import UNDATED, UNSURE, Origin
from certpipe.model.source import Source
from certpipe.settings import Settings
from certpipe.store.engine.database import Database
from certpipe.store.erasure import subjects
from certpipe.store.facts import archive, loaded_files
from certpipe.store.facts.loaded_files import LoadedFile, Loading
from certpipe.store.records import claims as stored
from certpipe.store.records import set_aside

SHOWN = 5  # of the documents, and of the bad rows
LINES_AT_ONCE = 10_000
_GONE = (Loading.WITHDRAWING, Loading.WITHDRAWN)


@dataclass
class Loaded:
    name: str
    layout: str
    columns: dict[str, str]  # the heading that each was read from
    unread_dates: str
    unread_numbers: str
    rows: int = 0
    rejected: int = 0
    undated: int = 0
    unsure: int = 0  # in force by their status, and not by the rest of the line
    repeated: bool = False  # it was loaded before, and nothing has changed
    replaced: bool = False  # an earlier load of it, by another map or date, was withdrawn
    sample: list[tuple[str, Document]] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    unknown_statuses: Counter[str] = field(default_factory=Counter)
    sources: set[type[Source]] = field(default_factory=set)
    touched: set[Partition] = field(default_factory=set)


@dataclass(frozen=True)
class Loader:
    database: Database
    settings: Settings
    now: datetime
    progress: Callable[[int], None] = lambda _: None

    def preview(self, name: str, reading: Reading, dating: Dating) -> Loaded:
        """Reads every row, and stores nothing."""
        result = _result(name, reading)
        file = LoadedFile(file_id="", content="", name=name, origin="", loaded_at=self.now)
        for _ in self._batches(file, reading, dating, result):
            self.progress(result.rows)
        return result

    @rare_collections()
    def load(self, name: str, content: str, reading: Reading, dating: Dating) -> Loaded:
        """`content` is a hash of the sheet. An earlier load of it that was read in another way is withdrawn."""
        database, layout, result = self.database, reading.layout, _result(name, reading)
        earlier = loaded_files.with_content(database, content)
        standing = any(each.state == Loading.LOADED for each in earlier)
        if standing and layout.origin is Origin.OPEN_DATA and dating == Dating():  # a copy that has lost its name
            return replace(result, repeated=True)
        gone = [each.file_id for each in earlier if each.state in _GONE]
        recipe = (content, layout.source, layout.kind, sorted(reading.places.items()), sorted(layout.statuses.items()))
        stem = hashlib.sha256(repr((recipe, dating.moment, dating.day)).encode()).hexdigest()[:16]
        file_id = f"{stem}-{sum(each.startswith(stem) for each in gone)}:"
        file = next((each for each in earlier if each.file_id == file_id), None)
        if file is None:
            at = max(self.now, loaded_files.first_free_moment(database))
            file = LoadedFile(file_id=file_id, content=content, name=name, origin=layout.origin, loaded_at=at)
            file = loaded_files.save(database, file)
        result.repeated = file.state == Loading.LOADED
        if not result.repeated:
            lines = self._store(file, reading, dating, result)
            file = next(each for each in loaded_files.with_content(database, content) if each.file_id == file_id)
            if file.state in _GONE:  # a withdrawal says so before it looks for lines, so one of us sees the other
                self.withdraw(file)
                raise CertpipeError(f"{name} was withdrawn while it was loading. Nothing of it counts.")
            if not result.rows:  # a wrong map must neither take the place of a right one, nor count against it
                file = loaded_files.save(database, replace(file, lines=max(lines, 1)))
                result.touched |= self.withdraw(file) if standing else set()
                return result
            loaded_files.save(database, replace(file, state=Loading.LOADED, lines=lines))
        for other in earlier:
            if other.file_id != file_id and other.state != Loading.WITHDRAWN:
                result.touched |= self.withdraw(other)
                result.replaced |= not other.file_id.startswith(stem)
        return result

    def withdraw(self, file: LoadedFile) -> set[Partition]:
        """Its observations stay in the archive, and count for nothing. Returns the partitions that it has changed."""
        database = self.database
        file = loaded_files.save(database, replace(file, state=Loading.WITHDRAWING))
        touched = refold(database, stored.withdraw(database, file.file_id))
        loaded_files.clear_rejected(database, file.file_id)
        loaded_files.save(database, replace(file, state=Loading.WITHDRAWN))
        return touched

    def _store(self, file: LoadedFile, reading: Reading, dating: Dating, result: Loaded) -> int:
        """Returns the number of the last line. Two batches are written while the next is read.

        One that names a document of an earlier batch waits for it, so that the changes are logged in the file's order.
        """
        database, layout = self.database, reading.layout

        def write(observed: list[Observed], rejected: pl.DataFrame) -> None:
            for source_type, kind, lines in observed:
                source = self.settings.source(source_type)
                if subjects.load(database):  # each line has to be searched for the erased
                    raws = archive.unframed(lines)
                    done = commit(database, source, kind, Batch(raws=raws, parsed=parse_all(source, kind, raws, {})))
                else:
                    done = commit_claims(database, source, kind, lines, claims.of_frame(source, kind, lines), lines)
                result.touched |= done.unsettled
            set_aside.add_lines(database, layout.source, layout.kind or Kind.DECLARATION, rejected)

        last, writing, earlier = 0, deque[Future[None]](), set[str]()
        with ThreadPoolExecutor(2) as store:
            for observed, rejected, last in self._batches(file, reading, dating, result):  # noqa: B007
                named = {name for each in observed for name in _named(each.lines)} - {""}
                while len(writing) > (1 if earlier.isdisjoint(named) else 0):
                    writing.popleft().result()
                writing.append(store.submit(write, observed, rejected))
                earlier = named
                self.progress(result.rows)
            for each in writing:
                each.result()
        return last

    def _batches(
        self, file: LoadedFile, reading: Reading, dating: Dating, result: Loaded
    ) -> Iterator[tuple[list[Observed], pl.DataFrame, int]]:
        observer = Observer(reading, dating, file.file_id, file.loaded_at)
        name = file.name.encode(errors="replace").decode()
        for cells in reading.frames(LINES_AT_ONCE):
            observed, bad = observer.observe(cells)
            rejected = bad.select(
                source_id=file.file_id + col("line").cast(pl.String),
                reason=pl.format("{}, line {}: {}", pl.lit(name), "line", "fault"),
                fetched_at=pl.lit(file.loaded_at, MOMENT) + pl.duration(microseconds="line"),
            )
            for each in observed:
                _count(result, each.source, each.lines.filter(~col("unread")))
            result.rejected += rejected.height
            result.faults += rejected["reason"].head(SHOWN - len(result.faults)).to_list()
            yield observed, rejected, cells["line"][-1]


def _named(lines: pl.DataFrame) -> list[str]:
    """The ids and the numbers, without their series. A line with no id has its number for one."""
    keys = pl.concat([lines["source_id"], lines["number_key"]]).to_frame("number_key")
    return keys.select(NUMBER_CORE).to_series().to_list()


def _result(name: str, reading: Reading) -> Loaded:
    columns = {column: reading.headings[at] for column, at in reading.places.items()}
    return Loaded(name, reading.layout.title, columns, reading.unread_dates, reading.unread_numbers)


def _count(result: Loaded, source: type[Source], lines: pl.DataFrame) -> None:
    result.rows += lines.height
    result.sources |= {source} if lines.height else set()
    result.undated += int((lines["doubt"] == UNDATED).sum())
    result.unsure += int((lines["doubt"] == UNSURE).sum())
    first = lines.head(SHOWN - len(result.sample))
    result.sample += zip(first["source_id"], documents_in(first), strict=True)
    unknown = lines["status_raw"].filter(lines["status"] == Status.UNKNOWN).str.head(40).value_counts(sort=True)
    result.unknown_statuses.update(dict(unknown.head(max(100 - len(result.unknown_statuses), 0)).rows()))
