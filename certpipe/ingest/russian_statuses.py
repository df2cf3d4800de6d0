"""Takes in statuses in Russia, from a user's table or from the API, and logs what they change."""

from collections.abc import Container, Iterable
from datetime import datetime
from typing import NamedTuple

from certpipe.clean.number import candidate_keys
from certpipe.clean.typed_number import read_numbers
from certpipe.model.document import Status
from certpipe.sources.ru.reaeu.exports import StatedStatus
from certpipe.store import damage
from certpipe.store.engine.database import Database
from certpipe.store.facts import russian_statuses
from certpipe.store.records import change_log
from certpipe.store.tables import Loss

NO_INFORMATION = "no information"


class Applied(NamedTuple):
    entries: int
    new: int
    lifted: int


class Update(NamedTuple):
    """What a file would change."""

    origin: str
    entries: int
    held: int  # numbers that the origin has a status for
    changed: dict[russian_statuses.Key, russian_statuses.HeldStatus]
    revived: int  # numbers that were not in force, and are now said to be

    @property
    def counts(self) -> Applied:
        new, lifted = ({e.number for e in self.changed.values() if bool(e.status) is given} for given in (True, False))
        return Applied(self.entries, len(new), len(lifted))

    @property
    def lifted(self) -> int:
        """A word or two of "in force" are news. More of them can be a column that was filled down."""
        return self.counts.lifted + (self.revived if self.revived > 2 else 0)

    @property
    def lifts_most(self) -> bool:
        return 2 * self.lifted > self.held

    def unheard_of(self, keys: Container[str]) -> "Update":
        return self._replace(changed={at: entry for at, entry in self.changed.items() if at[1] not in keys})

    def lifting_nothing(self) -> "Update":
        return self._replace(
            changed={at: entry for at, entry in self.changed.items() if entry.status not in ("", Status.ACTIVE)}
        )


def keys_of(number: str) -> list[str]:
    """Of each document that it may mean. The numbers are untidy, and a missed one would pass for valid."""
    read = read_numbers(number)[1]
    keys = [key for each in read for key in (*each.keys, *(guess for guess, _ in each.guesses))]
    return list(dict.fromkeys([*keys, *candidate_keys(number)]))


def compare(database: Database, origin: str, entries: Iterable[StatedStatus], *, whole: bool) -> Update:
    """With `whole`, what the origin said before and does not say now is lifted."""
    before, count = russian_statuses.held(database, origin), 0
    stated: dict[russian_statuses.Key, russian_statuses.HeldStatus] = {}
    known = {entry_id for entry_id, _ in before}
    for entry in entries:
        count += bool(entry.status)
        for key in keys_of(entry.number) if entry.status or entry.entry_id in known else ():
            earlier = stated.get((entry.entry_id, key))
            # Where a table names a number twice, the worse status stands.
            if not (earlier and not entry.entry_id and earlier.status not in ("", Status.ACTIVE)):
                stated[entry.entry_id, key] = russian_statuses.HeldStatus(entry.number, entry.status)
    if whole:
        stated = {at: entry._replace(status="") for at, entry in before.items()} | stated
    changed = {at: entry for at, entry in stated.items() if entry.status != (before[at].status if at in before else "")}
    revived = {entry.number for at, entry in changed.items() if entry.status == Status.ACTIVE and at in before}
    return Update(origin, count, len({entry.number for entry in before.values()}), changed, len(revived))


def apply(database: Database, update: Update, as_of: datetime) -> Applied:
    russian_statuses.write(database, update.origin, update.changed, as_of)
    return update.counts


def missing_since_logged(database: Database) -> tuple[int, int]:
    """Of the numbers that the log gives a status in Russia: how many have none now, and how many there are."""
    logged = {key for key, status in change_log.statuses_in_russia(database).items() if status != NO_INFORMATION}
    return len(logged - russian_statuses.standing(database).keys()), len(logged)


def log_changes(database: Database, now: datetime, *, lost: bool = False) -> None:
    """Compares the statuses with the log itself, so that it also makes up for a run that was killed.

    A watched number that no record has is logged under its key. Each record that it later has goes on from there.
    Entries that the log has `lost` go back to when they were first written, so only who has not read them gets them.
    """
    standing, logged = russian_statuses.standing(database), change_log.statuses_in_russia(database)
    changes, damaged = [], damage.unmended(database, Loss.STATUSES_IN_RUSSIA)
    records = russian_statuses.records_of(database, written := russian_statuses.last_written(database))
    for source, kind, source_id, number, key in [*records, *russian_statuses.awaited(database, records)]:
        old, new = logged.get(key, NO_INFORMATION), standing.get(key, NO_INFORMATION)
        if old != new and not (damaged and new == NO_INFORMATION):  # a lost status was not lifted
            at = {"source": source, "kind": kind, "source_id": source_id, "shown_by": now, "noticed_at": now}
            at |= {"logged_at": written[key]} if lost else {}
            changes.append(at | {"change": "status_in_russia", "number": number, "old": old, "new": new})
    change_log.add(database, changes)
