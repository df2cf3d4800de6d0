"""Loads a sheet's rows as observations, and takes a load back. Either can be repeated, also after a kill."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import islice

from certpipe.ingest.commit import Batch, commit
from certpipe.ingest.files.reading import BadRow, Dating, Reading
from certpipe.ingest.parsing import Parsed, parse
from certpipe.model.document import Document, Kind, Status
from certpipe.model.memory import rare_collections
from certpipe.model.partition import Partition
from certpipe.model.record import UNDATED, Judgement, State
from certpipe.model.source import Source
from certpipe.settings import Settings
from certpipe.sources import source_named
from certpipe.store.engine.database import IDS_PER_QUERY, Database
from certpipe.store.facts import archive, loaded_files
from certpipe.store.facts.loaded_files import LoadedFile, Loading
from certpipe.store.records import set_aside
from certpipe.store.records.set_aside import Aside

SHOWN = 5  # of the documents, and of the bad rows


@dataclass
class Loaded:
    name: str
    layout: str
    columns: dict[str, str]  # the heading that each was read from
    rows: int = 0
    rejected: int = 0
    undated: int = 0
    repeated: bool = False  # it was loaded before, and nothing has changed
    replaced: bool = False  # an earlier load of it, by another map or date, was withdrawn
    sample: list[tuple[str, Document]] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    unknown_statuses: Counter[str] = field(default_factory=Counter)
    sources: set[type[Source]] = field(default_factory=set)
    touched: set[Partition] = field(default_factory=set)


Batches = dict[tuple[Source, Kind], list[Parsed]]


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
        gone = [each.file_id for each in earlier if each.state in (Loading.WITHDRAWING, Loading.WITHDRAWN)]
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
            if not result.rows:
                return result  # a wrong map must not take the place of a right one
            loaded_files.save(database, replace(file, state=Loading.LOADED, lines=lines))
        for other in earlier:
            if other.file_id != file_id and other.state != Loading.WITHDRAWN:
                result.touched |= self.withdraw(other)
                result.replaced = True
        return result

    def withdraw(self, file: LoadedFile) -> set[Partition]:
        """Its observations stay in the archive, and count for nothing. Returns the partitions that it has changed."""
        database, touched = self.database, set()
        file = loaded_files.save(database, replace(file, state=Loading.WITHDRAWING))
        for (name, kind), ids in loaded_files.ids_of(database, file.file_id).items():
            source = self.settings.source(source_named(name))
            for raws in archive.replies(database, name, kind, ids):
                own = [replace(raw, judgement=Judgement.WITHDRAWN) for raw in raws if raw.handle == file.file_id]
                parsed = [item for raw in own if isinstance(item := parse(source, kind, raw, {}), Parsed)]
                touched |= commit(database, source, kind, Batch(raws=own, parsed=parsed, now=self.now)).unsettled
        loaded_files.clear_rejected(database, file.file_id)
        loaded_files.save(database, replace(file, state=Loading.WITHDRAWN))
        return touched

    def _store(self, file: LoadedFile, reading: Reading, dating: Dating, result: Loaded) -> int:
        """Returns the number of the last line. One batch is written while the next is read."""

        def write(batches: Batches, asides: list[Aside]) -> None:
            for (source, kind), items in batches.items():
                batch = Batch(raws=[item.raw for item in items], parsed=items, now=self.now)
                result.touched |= commit(self.database, source, kind, batch).unsettled
            set_aside.add(self.database, reading.layout.source, reading.layout.kind or Kind.DECLARATION, asides)

        last = 0
        writing: Future[None] | None = None
        with ThreadPoolExecutor(1) as store:
            for batches, asides, last in self._batches(file, reading, dating, result):  # noqa: B007
                if writing:
                    writing.result()
                writing = store.submit(write, batches, asides)
                self.progress(result.rows)
            if writing:
                writing.result()
        return last

    def _batches(
        self, file: LoadedFile, reading: Reading, dating: Dating, result: Loaded
    ) -> Iterator[tuple[Batches, list[Aside], int]]:
        sources: dict[type[Source], Source] = {}
        while lines := list(islice(reading.lines, IDS_PER_QUERY)):
            batches: Batches = defaultdict(list)
            asides = []
            for line in filter(reading.is_row, lines):
                try:
                    source_type, kind, raw = reading.observed(line, file.file_id, file.loaded_at, dating)
                    source = sources.get(source_type) or sources.setdefault(
                        source_type, self.settings.source(source_type)
                    )
                    if isinstance(item := parse(source, kind, raw, {}), Aside):
                        raise BadRow(item.reason)
                except BadRow as error:
                    if not reading.adopts(line):
                        asides.append(_rejected(file, line.number, str(error)))
                else:
                    batches[source, kind].append(item)
                    _count(result, item)
            result.sources |= sources.keys()
            result.rejected += len(asides)
            result.faults += [aside.reason for aside in asides[: SHOWN - len(result.faults)]]
            yield batches, asides, lines[-1].number


def _result(name: str, reading: Reading) -> Loaded:
    return Loaded(name, reading.layout.title, {column: reading.headings[at] for column, at in reading.places.items()})


def _count(result: Loaded, item: Parsed) -> None:
    result.rows += 1
    result.undated += item.raw.doubt == UNDATED
    if len(result.sample) < SHOWN:
        result.sample.append((item.raw.source_id, item.document))
    if item.document.status is Status.UNKNOWN and len(result.unknown_statuses) < 100:
        result.unknown_statuses[item.document.status_raw[:40]] += 1


def _rejected(file: LoadedFile, line: int, reason: str) -> Aside:
    return Aside(
        source_id=f"{file.file_id}{line}",
        state=State.REJECTED,
        reason=f"{file.name}, line {line}: {reason}".encode(errors="replace").decode(),
        partition_key="",
        fingerprint=0,
        fetched_at=file.loaded_at + timedelta(microseconds=line),
    )
