"""Rebuilds records from the raw archive, with no request to any registry."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, fields
from functools import partial

from certpipe.collect.judge import recheck_each
from certpipe.collect.runtime import Runtime
from certpipe.ingest.commit import Batch, commit
from certpipe.ingest.parsing import Parsed, parse_all
from certpipe.model.document import Kind
from certpipe.model.memory import rare_collections
from certpipe.model.partition import Partition
from certpipe.model.plan import Progress
from certpipe.model.record import Raw, State
from certpipe.model.source import Source
from certpipe.operations.processes import worker_processes
from certpipe.settings import Settings
from certpipe.store.engine.database import Database, chunks
from certpipe.store.facts import archive, dictionaries
from certpipe.store.migrate import open_store

SHARE = 4000  # ids that a worker takes at a time


@dataclass(slots=True)
class Replayed:
    records: int = 0
    replies: int = 0
    unreadable: int = 0
    unresolved: int = 0  # they need dictionary entries that were never fetched

    def add(self, other: "Replayed") -> None:
        for each in fields(self):
            setattr(self, each.name, getattr(self, each.name) + getattr(other, each.name))


_Outcome = tuple[Replayed, set[Partition]]  # the partitions whose verdicts have to be given again


def archived_ids(runtime: Runtime, source: type[Source], kind: Kind, partition_keys: Sequence[str] | None) -> list[str]:
    return archive.ids(runtime.database, source.name, kind, partition_keys)


def replay(runtime: Runtime, source: Source, kind: Kind, partition_keys: Sequence[str] | None = None) -> Replayed:
    return replay_ids(runtime, source, kind, archived_ids(runtime, type(source), kind, partition_keys), Replayed())


def replay_ids(
    runtime: Runtime, source: Source, kind: Kind, ids: Sequence[str], result: Replayed, processes: int = 1
) -> Replayed:
    """Adds its counts to `result`. With several `processes`, the program's main module must be safe to import."""
    touched: set[Partition] = set()
    shares = list(chunks(sorted(ids), SHARE))
    with ExitStack() as stack:
        if processes > 1 and len(shares) > 2:
            pool = stack.enter_context(worker_processes(min(processes, len(shares))))
            outcomes = pool.map(partial(_in_worker, runtime.settings, source, kind), shares)
        else:
            outcomes = _replayed(runtime.database, source, kind, ids)
        for counts, partitions in outcomes:
            result.add(counts)
            touched |= partitions
            runtime.progress(Progress(len(ids), result.records, 0))
    recheck_each(runtime.database, touched, runtime.clock())
    return result


def _in_worker(settings: Settings, source: Source, kind: Kind, ids: Sequence[str]) -> _Outcome:
    total, touched = Replayed(), set()
    for counts, partitions in _replayed(open_store(settings), source, kind, ids):
        total.add(counts)
        touched |= partitions
    return total, touched


def _replayed(database: Database, source: Source, kind: Kind, ids: Sequence[str]) -> Iterator[_Outcome]:
    """While one batch is parsed, the next is read and the last is written."""
    entries = dictionaries.load(database, source.name)

    def write(raws: list[Raw], batch: Batch) -> _Outcome:
        counts = Replayed(
            records=len({raw.source_id for raw in raws}),
            replies=len(raws),
            unreadable=sum(not isinstance(item, Parsed) and item.state is State.UNREADABLE for item in batch.parsed),
            unresolved=sum(isinstance(item, Parsed) and bool(item.misses) for item in batch.parsed),
        )
        read = {Partition(source.name, kind, key) for key in {raw.partition_key for raw in raws}}
        return counts, read | commit(database, source, kind, batch).unsettled

    writing: Future[_Outcome] | None = None
    batches = archive.replies(database, source.name, kind, ids)
    with rare_collections(), ThreadPoolExecutor(2) as store:
        reading = store.submit(next, batches, None)
        while (raws := reading.result()) is not None:
            reading = store.submit(next, batches, None)
            batch = Batch(parsed=parse_all(source, kind, raws, entries), entries=entries)
            if writing:
                yield writing.result()
            writing = store.submit(write, raws, batch)
        if writing:
            yield writing.result()
