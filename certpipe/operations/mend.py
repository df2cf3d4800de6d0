"""Repairs the store from its own archive: after damage, and after a change of parser. It makes no request."""

from collections.abc import Sequence
from dataclasses import replace

from certpipe.collect.runtime import Runtime
from certpipe.model.partition import Partition
from certpipe.model.source import Source
from certpipe.model.verdict import Verdict
from certpipe.operations.replay import Replayed, replay, replay_ids
from certpipe.sources import SOURCES
from certpipe.store import archive, damage, mending, revisions, verdicts
from certpipe.store.database import Database


def is_due(database: Database, sources: Sequence[type[Source]]) -> bool:
    return bool(damage.unmended(database)) or any(_is_outdated(database, source) for source in sources)


def mend(runtime: Runtime, sources: Sequence[type[Source]]) -> Replayed:
    """`sources` are read again if their parser is newer. Damage is mended in all. After a kill it goes on."""
    total = Replayed()
    while damages := damage.unmended(runtime.database):  # reading everything may find more
        tables = {each.table_name for each in damages}
        if tables & damage.DERIVED:
            _rebuild(runtime, list(dict.fromkeys([*sources, *SOURCES])))
        if tables & {*damage.DERIVED, damage.ARCHIVE}:
            for partition in sorted(mending.owe_lost_cards(runtime.database)):
                _reopen(runtime.database, partition)
        damage.mark_mended(runtime.database, damages)
    for source in sources:
        _reparse(runtime, source, total)
    return total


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
    mending.restore_vanished(runtime.database)


def _reopen(database: Database, partition: Partition) -> None:
    if report := verdicts.latest(database, partition):
        reason, doubt = "damage to the store took some of its cards; collect it again", Verdict.UNVERIFIED
        reopened = replace(report, verdict=doubt, basis=doubt, reason=reason, basis_reason=reason)
        verdicts.save(database, replace(reopened, landmarks="", resume="", failed_walks=0))
