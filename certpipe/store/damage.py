"""The record of damage to the store's files, and what is put in doubt by it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from datetime import datetime, timedelta

from certpipe.store import incidents
from certpipe.store.database import Database
from certpipe.store.incidents import Message

ARCHIVE = "raw_replies"
# What the archive gives again.
DERIVED = {"record_versions", "status_observations", "buffered_sightings", "set_aside"}
# What the next run makes again, or does without.
_PASSING = {"leases", "route_health", "checkpoints", "schema_migrations", "damaged_parts", "alert_deliveries"}
# What only a backup gives again. No verdict rests on these.
_JOURNALS = {
    *("switches", "acknowledgements", "operator_changes", "collection_orders"),
    *("runs", "incident_log", "alert_messages", "change_log"),
}
# What people set. A walk goes by these, and cannot make them again.
_CHOICES = {"series_settings", "country_switches"}
SHOWN_FOR = timedelta(days=7)  # a loss that nothing but a backup makes good

# ClickHouse also detaches parts for reasons that lose no row, such as `ignored` and `covered-by-broken`.
_UNRECORDED = """
    SELECT table AS table_name, name AS part, toUInt32(modification_time) AS detached_at, now64(6, 'UTC') AS noticed_at
    FROM system.detached_parts
    WHERE database = currentDatabase() AND (ifNull(reason, '') = '' OR startsWith(reason, 'broken'))
        AND (table_name, part, detached_at) NOT IN (SELECT table_name, part, detached_at FROM damaged_parts)"""
# With no landmarks and nothing to resume, the next walk reads the whole list.
_REOPEN = """
    INSERT INTO verdicts SELECT * REPLACE (
        'unverified' AS verdict, 'unverified' AS basis, {reason:String} AS reason, {reason:String} AS basis_reason,
        '' AS cause, '' AS landmarks, '' AS resume, 0 AS failed_walks, sequence + 1 AS sequence
    ) FROM (SELECT * FROM verdicts FINAL)"""


@dataclass(frozen=True, slots=True, kw_only=True)
class Damage:
    table_name: str
    part: str
    detached_at: int  # tells two parts of one name apart: ClickHouse gives a lost part's name again
    noticed_at: datetime
    mended: int = 0

    @property
    def bears_verdicts(self) -> bool:
        return self.table_name not in _PASSING | _JOURNALS

    @property
    def needs_backup(self) -> bool:
        return self.table_name in _JOURNALS | _CHOICES

    @property
    def summary(self) -> str:
        return f"The store is damaged: part {self.part} of the table {self.table_name} is broken or gone."

    @property
    def next_step(self) -> str:
        if self.needs_backup:
            return "Only a backup has its rows. Restore one, or look over your switches and bodies."
        if self.table_name in DERIVED:
            return "Nothing is complete or valid until `certpipe collect` or `replay` restores its rows."
        if self.bears_verdicts:
            return "`certpipe collect` asks the registry again for what was lost."
        return "No document is affected, and the next `certpipe collect` makes up for it."


def notice(database: Database) -> None:
    """Records the parts that have been detached. The record comes last, so a killed process leaves no step undone."""
    found = [Damage(**row) for row in database.dicts(_UNRECORDED)]
    if not found:
        return
    bearing = {damage.table_name for damage in found if damage.bears_verdicts}
    if evidence := sorted(bearing - DERIVED - {ARCHIVE}):
        database.execute(_REOPEN, reason=f"damage to the store took rows of {', '.join(evidence)}; collect it again")
    if told := [damage for damage in found if damage.table_name not in _PASSING]:
        incidents.post(database, _alert(told))
    database.insert("damaged_parts", (_row(damage) for damage in found))


def outstanding(database: Database, now: datetime) -> list[Damage]:
    """What the operator should know of."""
    return [d for d in _all(database) if not d.mended or (d.needs_backup and now - d.noticed_at < SHOWN_FOR)]


def unmended(database: Database) -> list[Damage]:
    return [damage for damage in _all(database) if not damage.mended]


def mark_mended(database: Database, damages: Sequence[Damage]) -> None:
    database.insert("damaged_parts", (_row(damage) | {"mended": 1} for damage in damages))


def withholds_verdicts(database: Database) -> bool:
    return bool(database.value("SELECT damaged FROM store_state"))


def _all(database: Database) -> list[Damage]:
    columns = ", ".join(field.name for field in fields(Damage))
    return [Damage(**row) for row in database.dicts(f"SELECT {columns} FROM damaged_parts FINAL ORDER BY ALL")]


def _row(damage: Damage) -> dict[str, object]:
    return asdict(damage) | {"bears_verdicts": damage.bears_verdicts}


def _alert(damages: Sequence[Damage]) -> Message:
    first = min(damages, key=lambda damage: (damage.table_name, damage.part))
    return Message(
        id=f"damage {first.table_name} {first.part} {first.detached_at}",
        created_at=first.noticed_at,
        level="failure",
        title="Alert: certpipe, damage to the store",
        body="\n".join(f"{damage.summary} {damage.next_step}" for damage in damages),
    )
