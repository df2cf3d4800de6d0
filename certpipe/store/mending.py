"""What a replay cannot give back after damage, as far as other tables still witness it."""

from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.store.database import Database

_KEY = "source, kind, source_id"
_VANISHED = f"""
    INSERT INTO record_versions SELECT * EXCEPT gone_at REPLACE (gone_at AS missing_since, written + 1 AS written)
    FROM (
        SELECT held.*, gone_at FROM (SELECT * FROM record_versions FINAL WHERE missing_since IS NULL AND ({_KEY}) IN (
            SELECT {_KEY} FROM change_log WHERE change = 'vanished')) AS held
        JOIN (SELECT {_KEY}, max(noticed_at) AS gone_at FROM change_log WHERE change = 'vanished' GROUP BY ALL) AS gone
        USING ({_KEY}) WHERE gone_at > last_seen
    )"""
# Each is a set of records that have lost an observation.
_OUTRUN = f"""
    SELECT {_KEY} FROM (SELECT {_KEY}, status, as_of FROM record_versions FINAL) AS held
    JOIN (
        SELECT {_KEY}, argMax(status, as_of) AS last_status, max(as_of) AS last_at
        FROM status_observations FINAL WHERE believed GROUP BY ALL
    ) AS history USING ({_KEY}) WHERE last_at > as_of AND last_status != status"""
_UNARCHIVED = f"""
    SELECT {_KEY} FROM (SELECT {_KEY}, observations FROM record_versions FINAL) AS held
    LEFT JOIN (SELECT {_KEY}, uniqExact(fetched_at) AS archived FROM raw_replies GROUP BY ALL) AS kept USING ({_KEY})
    WHERE archived < greatest(observations, 1)"""
_OWE = """
    INSERT INTO record_versions SELECT * REPLACE (
        0 AS fingerprint, true AS card_owed, disputed OR {disputed:Bool} AS disputed, written + 1 AS written
    ) FROM (SELECT * FROM record_versions FINAL WHERE (source, kind, source_id) IN (%s))"""
_SPILL = " SETTINGS join_algorithm = 'grace_hash'"


def restore_vanished(database: Database) -> None:
    database.execute(_VANISHED)


def owe_lost_cards(database: Database) -> set[Partition]:
    """Has the next walk fetch the cards that the archive has lost, and names their partitions.

    A record whose history has a later status than the archive now gives is not valid until then.
    """
    partitions = set()
    for ids, disputed in ((_OUTRUN, True), (_UNARCHIVED, False)):
        rows = database.rows(
            f"SELECT DISTINCT source, kind, partition_key FROM record_versions FINAL WHERE ({_KEY}) IN ({ids}){_SPILL}"
        )
        partitions |= {Partition(source, Kind(kind), key) for source, kind, key in rows}
        if rows:
            database.execute(_OWE % ids + _SPILL, disputed=disputed)
    return partitions
