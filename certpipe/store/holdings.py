"""What the store holds for an id, across records, the buffer and the quarantine."""

from collections.abc import Collection
from typing import Any

from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.model.record import Holding, State
from certpipe.store.database import Database, chunks

_SQL = """
    SELECT source_id, 'stored' AS state, toString(partition_key), fingerprint, fetched_at, toString(status), unresolved
    FROM record_versions FINAL WHERE {wanted}
    UNION ALL
    SELECT source_id, 'buffered', toString(partition_key), fingerprint, fetched_at, '', false
    FROM buffered_sightings WHERE {wanted}
    UNION ALL
    SELECT source_id, toString(state), toString(partition_key), fingerprint, fetched_at, '', false
    FROM set_aside FINAL WHERE {wanted}
"""
_REGISTER = "source = {source:String} AND kind = {kind:String}"
# For one fetch, a record outranks the rest: a promotion or a replay has read it since.
_PRECEDENCE = {State.STORED: 2, State.BUFFERED: 1}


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
    rows = database.rows(_SQL.format(wanted=f"{_REGISTER} AND source_id IN {ids}"), **parameters)
    ordered = sorted(rows, key=lambda row: (row[4], _PRECEDENCE.get(row[1], 0)))
    return {
        source_id: Holding(State(state), key, fingerprint, fetched_at, status, bool(unresolved))
        for source_id, state, key, fingerprint, fetched_at, status, unresolved in ordered
    }
