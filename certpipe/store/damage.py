"""The record of why the store is not whole: parts that are broken or gone, and a restore that has not ended."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields, replace
from datetime import datetime, timedelta

from certpipe.language import tr
from certpipe.model.message import Message
from certpipe.store import tables
from certpipe.store.engine.database import Database
from certpipe.store.outbox import incidents
from certpipe.store.tables import Loss

SHOWN_FOR = timedelta(days=7)  # a loss that mending does not make good
_WHOLE_STORE = ""  # in place of a table's name, for a restore. Its `part` is the backup's id and path
_LAG = "restored"  # in place of a part's name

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
    def is_restore(self) -> bool:
        return self.table_name == _WHOLE_STORE

    @property
    def loss(self) -> Loss:
        return Loss.RECORDS if self.is_restore else tables.named(self.table_name).loss

    @property
    def key(self) -> str:
        return f"{self.table_name} {self.part} {self.detached_at}"

    @property
    def summary(self) -> str:
        if self.is_restore or self.part == _LAG:
            return tr("The store is not whole: a restore has begun and has not ended.")
        return tr(
            "The store is damaged: part {part} of the table {table} is broken or gone.",
            part=self.part,
            table=self.table_name,
        )

    @property
    def next_step(self) -> str:
        if self.is_restore:
            return tr(
                "Until it has, nothing is complete or valid, and nothing else is stored. If it is no longer running, "
                "run `certpipe db restore {path}` again.",
                path=self.part.partition(" ")[2],
            )
        return self.loss.value

    def __str__(self) -> str:
        return f"{self.summary} {self.next_step}"


def notice(database: Database) -> None:
    """Records the parts that have been detached. The record comes last, so a killed process leaves no step undone."""
    found = [Damage(**row) for row in database.dicts(_UNRECORDED)]
    if not found:
        return
    if evidence := sorted({each.table_name for each in found if each.loss in (Loss.COVERAGE, Loss.SERIES)}):
        database.execute(
            _REOPEN,
            reason=tr("damage to the store took rows of {tables}; collect it again", tables=", ".join(evidence)),
        )
    if told := [each for each in found if each.loss is not Loss.NOTHING]:
        incidents.post(database, _alert(told))
    _record(database, found)


def begin_restore(database: Database, backup_id: str, path: str, now: datetime) -> None:
    part = f"{backup_id} {path}"
    _record(database, [Damage(table_name=_WHOLE_STORE, part=part, detached_at=int(now.timestamp()), noticed_at=now)])


def begin_lag(database: Database, now: datetime) -> None:
    """Records may lag behind their claims. Unless `end_lag` follows, mending makes them all again."""
    _record(
        database, [Damage(table_name="record_versions", part=_LAG, detached_at=int(now.timestamp()), noticed_at=now)]
    )


def lags_behind(database: Database, backup_id: str) -> bool:
    """Whether that backup has been loaded, and only its records are left to be made again."""
    loaded = any(each.is_restore and each.mended and each.part.startswith(backup_id) for each in _all(database))
    return loaded and any(each.part == _LAG for each in unmended(database))


def end_lag(database: Database) -> None:
    mark_mended(database, [each for each in unmended(database) if each.part == _LAG])


def unfinished_restores(database: Database) -> list[Damage]:
    return [each for each in unmended(database) if each.is_restore]


def outstanding(database: Database, now: datetime) -> list[Damage]:
    """What the operator should know of."""
    return [d for d in _all(database) if not d.mended or (d.loss.needs_a_person and now - d.noticed_at < SHOWN_FOR)]


def unmended(database: Database, loss: Loss | None = None) -> list[Damage]:
    return [each for each in _all(database) if not each.mended and loss in (None, each.loss)]


def mark_mended(database: Database, damages: Sequence[Damage]) -> None:
    _record(database, (replace(each, mended=1) for each in damages))


def _all(database: Database) -> list[Damage]:
    columns = ", ".join(field.name for field in fields(Damage))
    return [Damage(**row) for row in database.dicts(f"SELECT {columns} FROM damaged_parts FINAL ORDER BY ALL")]


def _record(database: Database, damages: Iterable[Damage]) -> None:
    database.insert("damaged_parts", (asdict(each) | {"bears_verdicts": each.loss.bears_verdicts} for each in damages))


def _alert(damages: Sequence[Damage]) -> Message:
    first = min(damages, key=lambda damage: (damage.table_name, damage.part))
    return Message(
        id=f"damage {first.key}",
        created_at=first.noticed_at,
        level="failure",
        title="Alert: certpipe, damage to the store",
        body="\n".join(map(str, damages)),
    )
