"""Records that wait for their number."""

from collections.abc import Collection, Sequence
from datetime import datetime

from certpipe.model.document import Kind
from certpipe.model.record import Raw, Via
from certpipe.store.engine.database import Database, chunks

_REGISTER = "source = {source:String} AND kind = {kind:String}"


def add(database: Database, source: str, kind: Kind, sightings: Sequence[tuple[Raw, str]]) -> None:
    """Takes each reply with its partition key."""
    database.insert(
        "buffered_sightings",
        (
            {
                "source": source,
                "kind": kind,
                "source_id": raw.source_id,
                "fetched_at": raw.seen_at,
                "partition_key": partition_key,
                "fingerprint": raw.fingerprint,
                "unlisted": raw.via is Via.UNLISTED,
                "card_owed": not raw.is_card,
            }
            for raw, partition_key in sightings
        ),
    )


def first_seen(database: Database, source: str, kind: Kind, ids: Collection[str]) -> dict[str, datetime]:
    sql = (
        f"SELECT source_id, min(fetched_at) FROM buffered_sightings WHERE {_REGISTER} "
        "AND source_id IN {ids:Array(String)} GROUP BY source_id"
    )
    rows = (row for chunk in chunks(ids) for row in database.rows(sql, source=source, kind=kind.value, ids=chunk))
    return dict(rows)


def awaiting_number(database: Database, source: str, kind: Kind, flagged_since: datetime) -> list[str]:
    """The buffer, and the records that left it without a number and were first seen after `flagged_since`."""
    sql = f"""
        SELECT source_id FROM buffer WHERE {_REGISTER}
        UNION DISTINCT
        SELECT source_id FROM records
        WHERE {_REGISTER} AND source_id IN (SELECT source_id FROM buffered_sightings WHERE {_REGISTER})
            AND number_missing AND missing_since IS NULL AND first_seen > {{since:DateTime64(6)}}"""
    return sorted(row[0] for row in database.rows(sql, source=source, kind=kind.value, since=flagged_since))


def waiting(database: Database, source: str, kind: Kind) -> set[str]:
    sql = f"SELECT source_id FROM buffer WHERE {_REGISTER}"
    return {row[0] for row in database.rows(sql, source=source, kind=kind.value)}
