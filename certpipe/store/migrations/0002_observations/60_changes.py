"""Fills the change log from the history of format 1, a share of the ids at a time so that memory stays flat."""

from certpipe.store.engine.database import Database

IDS_AT_ONCE = 500_000
_COLUMNS = (
    "INSERT INTO change_log (source, kind, source_id, change, shown_by, number, old, new, noticed_at, backfilled)"
)
_SHARE = "cityHash64(source_id) % {shares:UInt32} = {share:UInt32}"
_RECORDS = f"FROM record_versions FINAL WHERE generation = 0 AND {_SHARE}"
# A status that went blank and came back never changed.
_SPELLS = f"""
    SELECT source, kind, source_id,
        arrayCompact(seen -> seen.2, arraySort(groupArray((observed_at, toString(status))))) AS spells
    FROM status_observations FINAL WHERE (status != 'unknown' OR status_raw != '') AND {_SHARE}
    GROUP BY source, kind, source_id HAVING length(spells) > 1"""
_STEPS = (
    f"""{_COLUMNS}
    SELECT source, kind, source_id, 'new', 0, number, '', if(empty(spells), toString(status), spells[1].2), first_seen,
        ifNull(registered_on < toDate32(first_seen) - 14, false)
    FROM (SELECT source, kind, source_id, number, status, first_seen, registered_on {_RECORDS}) AS held
    LEFT JOIN ({_SPELLS}) AS history USING (source, kind, source_id)""",
    f"""{_COLUMNS}
    SELECT source, kind, source_id, 'status', spells[n].1, number, spells[n - 1].2, spells[n].2, spells[n].1, false
    FROM (
        SELECT source, kind, source_id, number, spells FROM (SELECT source, kind, source_id, number {_RECORDS}) AS held
        JOIN ({_SPELLS}) AS history USING (source, kind, source_id)
    ) ARRAY JOIN range(2, length(spells) + 1) AS n""",
    f"""{_COLUMNS}
    SELECT source, kind, source_id, 'vanished', last_seen, number, status, '', assumeNotNull(missing_since), false
    {_RECORDS} AND missing_since IS NOT NULL""",
)


def run(database: Database) -> None:
    shares = int(database.value("SELECT count() FROM record_versions")) // IDS_AT_ONCE + 1
    for share in range(shares):
        for step in _STEPS:
            database.execute(step, shares=shares, share=share)
