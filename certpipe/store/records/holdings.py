"""What the store holds for an id, across records, the buffer and the quarantine."""

from collections.abc import Collection
from typing import Any

from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.model.record import Holding, State
from certpipe.store.engine.database import Database, chunks

# For one fetch, a record outranks the rest: a promotion or a replay has read it since. Only a doubt outranks that.
# Low cardinality lets the rows of a large partition share their strings.
_SQL = """
    SELECT source_id, toLowCardinality(held_as), toLowCardinality(held_in), fingerprint, fetched_at,
        toLowCardinality(held_status), unresolved, unlisted, card_owed, accepted, as_of
    FROM (
        SELECT source_id, multiIf(retired, 'retired', depth = 'card', 'stored', 'row') AS held_as,
            toString(partition_key) AS held_in, fingerprint, fetched_at, toString(status) AS held_status, unresolved,
            unlisted, card_owed, accepted, last_seen AS as_of, 2 AS precedence
        FROM record_versions FINAL WHERE {wanted} AND NOT withdrawn
        UNION ALL
        SELECT source_id, 'buffered', toString(partition_key), fingerprint, fetched_at, '', false,
            unlisted, card_owed, false, fetched_at AS as_of, 1
        FROM buffered_sightings FINAL WHERE {wanted}
        UNION ALL
        SELECT source_id, toString(state), toString(partition_key), fingerprint, fetched_at, '', false,
            unlisted, false, false, fetched_at AS as_of, if(state = 'suspect', 3, 0)
        FROM set_aside FINAL WHERE {wanted} AND state != 'cleared'
    ) ORDER BY fetched_at, precedence
"""
_REGISTER = "source = {source:String} AND kind = {kind:String}"
_RECORDS = (State.STORED, State.ROW, State.RETIRED)


def of_ids(database: Database, source: str, kind: Kind, ids: Collection[str]) -> dict[str, Holding]:
    held: dict[str, Holding] = {}
    for chunk in chunks(ids):
        held |= _newest(database, "{ids:Array(String)}", source=source, kind=kind.value, ids=chunk)
    return held


def of_partition(database: Database, partition: Partition) -> dict[str, Holding]:
    """For the ids that were ever listed in the partition, wherever they are now."""
    listed = f"(SELECT source_id FROM listed_ids WHERE {_REGISTER} AND partition_key = {{key:String}})"
    return _newest(database, listed, source=partition.source, kind=partition.kind.value, key=partition.key)


def _newest(database: Database, ids: str, /, **parameters: Any) -> dict[str, Holding]:
    held: dict[str, Holding] = {}
    recorded: dict[str, State] = {}
    for source_id, word, key, fingerprint, fetched_at, status, *flags, as_of in database.rows(
        _SQL.format(wanted=f"{_REGISTER} AND source_id IN {ids}"), **parameters
    ):
        state = State(word)
        if state in _RECORDS:
            recorded[source_id] = state
        elif source_id in recorded and (state is State.BUFFERED or recorded[source_id] is State.RETIRED):
            continue
        unresolved, unlisted, card_owed, accepted = map(bool, flags)
        held[source_id] = Holding(
            state, key, fingerprint, fetched_at, status, unresolved, unlisted, card_owed, accepted, as_of
        )
    return held
