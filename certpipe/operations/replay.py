"""Rebuilds records from the raw archive, with no request to any registry."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from certpipe.collect.judge import recheck
from certpipe.collect.runtime import Progress, Runtime
from certpipe.ingest.commit import Batch, Committed, commit
from certpipe.ingest.parsing import Parsed, parse
from certpipe.model.document import Kind
from certpipe.model.memory import rare_collections
from certpipe.model.partition import Partition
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


def replay(runtime: Runtime, source: Source, kind: Kind, partition_keys: Sequence[str] | None = None) -> Replayed:
    return replay_ids(
        runtime, source, kind, archive.ids(runtime.database, source.name, kind, partition_keys), Replayed()
    )


@rare_collections()
def replay_ids(runtime: Runtime, source: Source, kind: Kind, ids: Sequence[str], result: Replayed) -> Replayed:
    """Adds its counts to `result`."""
    database = runtime.database
    entries = dictionaries.load(database, source.name)
    touched: set[Partition] = set()
    writing: Future[Committed] | None = None
    batches = archive.replies(database, source.name, kind, ids)
    with ThreadPoolExecutor(2) as store:  # while one batch is parsed, the next is read and the last is written
        reading = store.submit(next, batches, None)
        while (raws := reading.result()) is not None:
            reading = store.submit(next, batches, None)
            results = [parse(source, kind, raw, entries) for raw in raws]
            batch = Batch(
                parsed=[item for item in results if isinstance(item, Parsed)],
                asides=[item for item in results if isinstance(item, Aside)],
                now=runtime.clock(),
                entries=entries,
            )
            if writing:
                touched |= writing.result().unsettled
            writing = store.submit(commit, database, source, kind, batch)
            touched |= {Partition(source.name, kind, key) for key in {raw.partition_key for raw in raws}}
            result.records += len({raw.source_id for raw in raws})
            result.replies += len(raws)
            result.unreadable += sum(aside.state is State.UNREADABLE for aside in batch.asides)
            result.unresolved += sum(bool(item.misses) for item in batch.parsed)
            runtime.progress(Progress(len(ids), result.records, 0))
        if writing:
            touched |= writing.result().unsettled
    for partition in sorted(touched):
        recheck(database, partition, runtime.clock())
    return result
