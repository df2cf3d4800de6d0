"""What a replay cannot give back after damage, as far as other tables still witness it."""

from datetime import datetime

from certpipe.clean.number import match_key
from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.store.engine.database import Database, chunks

_KEY = "source, kind, source_id"
_SPILL = " SETTINGS join_algorithm = 'grace_hash'"
_VANISHED = f"""
    INSERT INTO record_versions SELECT * EXCEPT gone_at REPLACE (gone_at AS missing_since, written + 1 AS written)
    FROM (
        SELECT held.*, gone_at FROM (SELECT * FROM record_versions FINAL WHERE missing_since IS NULL AND ({_KEY}) IN (
            SELECT {_KEY} FROM change_log WHERE change = 'vanished')) AS held
        JOIN (SELECT {_KEY}, max(noticed_at) AS gone_at FROM change_log WHERE change = 'vanished' GROUP BY ALL) AS gone
        USING ({_KEY}) WHERE gone_at > last_seen
    )"""
_UNARCHIVED = f"""
    SELECT {_KEY} FROM (SELECT {_KEY}, observations FROM record_versions FINAL) AS held
    LEFT JOIN (SELECT {_KEY}, uniqExact(fetched_at) AS archived FROM raw_replies GROUP BY ALL) AS kept USING ({_KEY})
    WHERE archived < greatest(observations, 1)"""

# Each gives the numbers against which something may have been lost, and the time that it spoke for.
_JUST_AFTER = "toIntervalMicrosecond(1)"
# A record that is not in force would be built again without the observation that ended it.
_ONLY_IN_THE_RECORD = f"""
    SELECT number_key, greatest(as_of, last_seen) + {_JUST_AFTER} AS lost_at FROM records
    WHERE (status != 'active' OR disputed OR expired) AND ({_KEY}) IN ({_UNARCHIVED})"""
_ONLY_IN_THE_HISTORY = f"""
    SELECT number_key, lost_at FROM (SELECT {_KEY}, number_key, as_of FROM record_versions FINAL) AS held
    JOIN (
        SELECT {_KEY}, if(status = 'active', as_of, as_of + {_JUST_AFTER}) AS lost_at
        FROM (SELECT {_KEY}, observed_at AS fetched_at, as_of, status FROM status_observations FINAL) AS history
        LEFT ANTI JOIN (SELECT {_KEY}, fetched_at FROM raw_replies) AS kept USING ({_KEY}, fetched_at)
    ) AS lost USING ({_KEY}) WHERE lost_at > as_of"""
# The record is gone too, and only the log of changes has its number.
_GONE = f"""
    SELECT number, max(as_of) + {_JUST_AFTER}
    FROM (SELECT {_KEY}, as_of FROM status_observations WHERE status != 'active') AS history
    LEFT ANTI JOIN (SELECT {_KEY} FROM record_versions) AS held USING ({_KEY})
    JOIN (SELECT DISTINCT {_KEY}, number FROM change_log) AS logged USING ({_KEY}) GROUP BY number"""
_GIVEN = """
    SELECT pair.1 AS number_key, fromUnixTimestamp64Micro(pair.2, 'UTC') AS lost_at
    FROM (SELECT arrayJoin({pairs:Array(Tuple(String, Int64))}) AS pair)"""
# An unchanged row is not archived. Only its record knew that a register had repeated "not in force" after a file or
# another register said "active".
_SEEN_AGAIN = """
    SELECT number_key, {now:DateTime64(6)} AS lost_at FROM record_versions FINAL
    WHERE listed_at > 0 AND if(
        status = 'active', origin != 'registry' AND previous_status != '', rank > 0 AND status != 'unknown'
    )"""
_NOTE = f"""
    INSERT INTO lost_observations SELECT {_KEY}, lost_at
    FROM (SELECT {_KEY}, number_key FROM record_versions FINAL WHERE number_key != '') AS held
    JOIN (SELECT number_key, max(lost_at) AS lost_at FROM (%s) GROUP BY number_key) AS lost USING number_key"""
_UNANSWERED = f"""
    SELECT {_KEY} FROM (SELECT {_KEY}, as_of FROM record_versions FINAL WHERE status = 'active') AS held
    JOIN (SELECT {_KEY}, max(as_of) AS lost_at FROM lost_observations GROUP BY ALL) AS lost USING ({_KEY})
    WHERE lost_at > as_of"""
_OWE = """
    INSERT INTO record_versions SELECT * REPLACE (
        0 AS fingerprint, true AS card_owed, disputed OR {disputed:Bool} AS disputed, written + 1 AS written
    ) FROM (SELECT * FROM record_versions FINAL WHERE (source, kind, source_id) IN (%s))"""


def note_lost_from_archive(database: Database) -> None:
    """Call it before any record is built again."""
    database.execute(_NOTE % _ONLY_IN_THE_RECORD + _SPILL)


def note_lost_with_records(database: Database, now: datetime) -> None:
    """Call it once the records are built again."""
    database.execute(_VANISHED)
    gone = [(match_key(number), round(at.timestamp() * 1e6)) for number, at in database.rows(_GONE + _SPILL)]
    for pairs in chunks(gone, 20_000):
        database.execute(_NOTE % _GIVEN + _SPILL, pairs=pairs)
    database.execute(_NOTE % _SEEN_AGAIN + _SPILL, now=now)


def owe_lost_cards(database: Database) -> set[Partition]:
    """Has the next walk fetch the cards of the records that have lost something, and names their partitions.

    One that has lost something newer than its status is not valid until then.
    """
    database.execute(_NOTE % _ONLY_IN_THE_HISTORY + _SPILL)
    partitions = set()
    for ids, disputed in ((_UNANSWERED, True), (_UNARCHIVED, False)):
        rows = database.rows(
            f"SELECT DISTINCT source, kind, partition_key FROM record_versions FINAL WHERE ({_KEY}) IN ({ids}){_SPILL}"
        )
        partitions |= {Partition(source, Kind(kind), key) for source, kind, key in rows}
        if rows:
            database.execute(_OWE % ids + _SPILL, disputed=disputed)
    return partitions
