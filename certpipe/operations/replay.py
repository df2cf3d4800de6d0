"""Rebuilds records from the raw archive, with no request to any registry."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from certpipe.collect.judge import recheck_all
from certpipe.collect.runtime import Progress, Runtime
from certpipe.ingest.commit import Batch, commit
from certpipe.ingest.parsing import Parsed, parse
from certpipe.model.document import Kind
from certpipe.model.memory import rare_collections
from certpipe.model.record import State
from certpipe.model.source import Source
from certpipe.store import archive, dictionaries
from certpipe.store.set_aside import Aside


@dataclass(slots=True)
class Replayed:
    records: int = 0
    replies: int = 0
    unreadable: int = 0
    unresolved: int = 0  # they need dictionary entries that were never fetched


@rare_collections()
def replay(runtime: Runtime, source: Source, kind: Kind, partition_keys: Sequence[str] | None = None) -> Replayed:
    database = runtime.database
    ids = archive.ids(database, source.name, kind, partition_keys)
    entries = dictionaries.load(database, source.name)
    result, touched = Replayed(), set()
    writing: Future[None] | None = None
    batches = archive.replies(database, source.name, kind, ids)
    with ThreadPoolExecutor(2) as store:  # while one batch is parsed, the next is read and the last is written
        reading = store.submit(next, batches, None)
        while (raws := reading.result()) is not None:
            reading = store.submit(next, batches, None)
            results = [parse(source, kind, raw, entries) for raw in raws]
            batch = Batch(
                parsed=[item for item in results if isinstance(item, Parsed)],
                asides=[item for item in results if isinstance(item, Aside)],
            )
            if writing:
                writing.result()
            writing = store.submit(commit, database, source, kind, batch)
            touched |= {raw.partition_key for raw in raws}
            result.records += len({raw.source_id for raw in raws})
            result.replies += len(raws)
            result.unreadable += sum(aside.state is State.UNREADABLE for aside in batch.asides)
            result.unresolved += sum(bool(item.misses) for item in batch.parsed)
            runtime.progress(Progress(len(ids), result.records, 0))
        if writing:
            writing.result()
    recheck_all(database, source.name, kind, touched, runtime.clock())
    return result
