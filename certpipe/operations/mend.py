"""Repairs the store from its own archive: after damage, and after a change of parser. It makes no request."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from certpipe.collect.judge import recheck_each
from certpipe.collect.runtime import Runtime
from certpipe.ingest.commit import refold
from certpipe.ingest.files.loading import Loader
from certpipe.ingest.russian_statuses import log_changes
from certpipe.language import tr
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
from certpipe.store.records import change_log, claims, lag, mending, revisions
from certpipe.store.tables import Loss


def is_due(database: Database, sources: Sequence[type[Source]]) -> bool:
    begun = _mendable(database) or loaded_files.in_state(database, Loading.WITHDRAWING)
    return (
        bool(begun)
        or lag.has_waited(database, timedelta(hours=1))
        or any(_is_outdated(database, source) for source in sources)
    )


def mend(runtime: Runtime, sources: Sequence[type[Source]]) -> Replayed:
    """`sources` are read again if their parser is newer. Damage is mended in all. After a kill it goes on."""
    total = Replayed()
    if restores := damage.unfinished_restores(runtime.database):
        raise StoreError(str(restores[0]))
    while damages := _mendable(runtime.database):  # reading everything may find more
        _make_up_for(runtime, {each.loss for each in damages}, list(dict.fromkeys([*sources, *SOURCES])))
        if any(each.table_name == "change_log" for each in damages):
            log_changes(runtime.database, runtime.clock(), lost=True)
        damage.mark_mended(runtime.database, damages)
    finish_writes(runtime)
    for source in sources:
        _reparse(runtime, source, total)
    return total


def finish_writes(runtime: Runtime) -> None:
    """What killed processes have left half done. It does no harm to those that are still running."""
    database, touched = runtime.database, set[Partition]()
    for file in loaded_files.in_state(database, Loading.WITHDRAWING):
        touched |= Loader(database, runtime.settings, runtime.clock()).withdraw(file)
    settled_to, grown = change_log.settled_to(database), lag.has_waited(database, change_log.LONGEST_INSERT)
    recheck_each(database, touched | refold(database, lag.unfolded(database)), runtime.clock())
    if grown:
        lag.note_folded(database, settled_to)


def _mendable(database: Database) -> list[Damage]:
    """The archive does not hold the statuses in Russia, so only loading them again mends those."""
    return [d for d in damage.unmended(database) if not d.is_restore and d.loss is not Loss.STATUSES_IN_RUSSIA]


def _make_up_for(runtime: Runtime, losses: set[Loss], sources: Sequence[type[Source]]) -> None:
    database = runtime.database
    if Loss.CLAIMS in losses:
        mending.restore_claims(database)
    if losses & {Loss.ARCHIVE, Loss.CLAIMS}:
        for file in loaded_files.in_state(database, Loading.WITHDRAWING, Loading.WITHDRAWN):
            Loader(database, runtime.settings, runtime.clock()).withdraw(file)  # its lines may have lost that mark
    if losses & {Loss.ARCHIVE, Loss.FILES}:
        for file in loaded_files.in_state(database, Loading.LOADED):
            loaded_files.save(database, replace(file, state=Loading.STARTED))  # so that no import of it is skipped
    if Loss.ARCHIVE in losses:
        for partition in sorted(refold(database, mending.note_losses(database))):
            _reopen(database, partition)
    for source in sources if losses & {Loss.RECORDS, Loss.CLAIMS} else ():
        _rebuild(runtime, source, parsing=Loss.CLAIMS in losses)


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


def _rebuild(runtime: Runtime, source: type[Source], *, parsing: bool) -> None:
    database = runtime.database
    for kind in source.kinds:
        ids = {*claims.ids(database, source.name, kind), *archive.ids(database, source.name, kind)}
        if ids:
            runtime.log.warning("%s/%s: restoring its records, after damage to the store.", source.name, kind)
            if parsing:
                replay(runtime, runtime.settings.source(source), kind)
            refold(database, claims.keys(source.name, kind, ids))
            judged = {each for each in verdicts.judged(database, source.name) if each.kind is kind}
            recheck_each(database, judged, runtime.clock())


def _reopen(database: Database, partition: Partition) -> None:
    if report := verdicts.latest(database, partition):
        reason, doubt = tr("damage to the store took some of its cards; collect it again"), Verdict.UNVERIFIED
        reopened = replace(report, verdict=doubt, basis=doubt, reason=reason, basis_reason=reason)
        verdicts.save(database, replace(reopened, landmarks="", resume="", failed_walks=0))
