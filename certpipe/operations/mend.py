"""Repairs the store from its own archive: after damage, and after a change of parser. It makes no request."""

from collections.abc import Sequence
from dataclasses import replace

from certpipe.collect.runtime import Runtime
from certpipe.ingest.files.loading import Loader
from certpipe.model.errors import StoreError
from certpipe.model.partition import Partition
from certpipe.model.source import Source
from certpipe.model.verdict import Verdict
from certpipe.operations.replay import Replayed, replay, replay_ids
from certpipe.sources import SOURCES
from certpipe.store import damage
from certpipe.store.coverage import verdicts
from certpipe.store.damage import Damage
from certpipe.store.engine.database import Database
from certpipe.store.facts import archive, loaded_files
from certpipe.store.facts.loaded_files import Loading
from certpipe.store.records import mending, revisions
from certpipe.store.tables import Loss


def is_due(database: Database, sources: Sequence[type[Source]]) -> bool:
    return bool(_mendable(database)) or any(_is_outdated(database, source) for source in sources)


def mend(runtime: Runtime, sources: Sequence[type[Source]]) -> Replayed:
    """`sources` are read again if their parser is newer. Damage is mended in all. After a kill it goes on."""
    total = Replayed()
    if restores := damage.unfinished_restores(runtime.database):
        raise StoreError(str(restores[0]))
    while damages := _mendable(runtime.database):  # reading everything may find more
        _make_up_for(runtime, {each.loss for each in damages}, list(dict.fromkeys([*sources, *SOURCES])))
        damage.mark_mended(runtime.database, damages)
    for source in sources:
        _reparse(runtime, source, total)
    return total


def _mendable(database: Database) -> list[Damage]:
    """The archive does not hold the statuses in Russia, so only loading them again mends those."""
    return [d for d in damage.unmended(database) if not d.is_restore and d.loss is not Loss.STATUSES_IN_RUSSIA]


def _make_up_for(runtime: Runtime, losses: set[Loss], sources: Sequence[type[Source]]) -> None:
    database = runtime.database
    if Loss.ARCHIVE in losses:
        mending.note_lost_from_archive(database)
        for file in loaded_files.in_state(database, Loading.WITHDRAWING, Loading.WITHDRAWN):
            Loader(database, runtime.settings, runtime.clock()).withdraw(file)  # its lines may have lost that mark
    if losses & {Loss.ARCHIVE, Loss.FILES}:
        for file in loaded_files.in_state(database, Loading.LOADED):
            loaded_files.save(database, replace(file, state=Loading.STARTED))  # so that no import of it is skipped
    if Loss.RECORDS in losses:
        _rebuild(runtime, sources)
        mending.note_lost_with_records(database, runtime.clock())
    if losses & {Loss.ARCHIVE, Loss.RECORDS}:
        for partition in sorted(mending.owe_lost_cards(database)):
            _reopen(database, partition)


def _is_outdated(database: Database, source: type[Source]) -> bool:
    return revisions.reached(database, source.name) < source.revision and any(
        revisions.outdated(database, source, kind, limit=1) for kind in source.kinds
    )


def _reparse(runtime: Runtime, source: type[Source], total: Replayed) -> None:
    database = runtime.database
    if revisions.reached(database, source.name) < source.revision:
        for kind in source.kinds:
            if ids := revisions.outdated(database, source, kind):
                runtime.log.info("%s/%s: reading %d records again, with a newer parser.", source.name, kind, len(ids))
                replay_ids(runtime, runtime.settings.source(source), kind, ids, total)
        revisions.reach(database, source.name, source.revision)


def _rebuild(runtime: Runtime, sources: Sequence[type[Source]]) -> None:
    for source in sources:
        if archive.holds_any(runtime.database, source.name):
            runtime.log.warning("%s: restoring its records from the archive, after damage to the store.", source.name)
            for kind in source.kinds:
                replay(runtime, runtime.settings.source(source), kind)


def _reopen(database: Database, partition: Partition) -> None:
    if report := verdicts.latest(database, partition):
        reason, doubt = "damage to the store took some of its cards; collect it again", Verdict.UNVERIFIED
        reopened = replace(report, verdict=doubt, basis=doubt, reason=reason, basis_reason=reason)
        verdicts.save(database, replace(reopened, landmarks="", resume="", failed_walks=0))
