"""No write that failed is acknowledged. The store itself refuses each, by a constraint that no row meets."""

import itertools
from datetime import date, timedelta
from functools import partial

import pytest

from certpipe.model.errors import StoreError
from certpipe.model.operator import Author
from certpipe.operations import importing, storage
from certpipe.operations.checking import check_numbers
from certpipe.query.collection import unfinished
from certpipe.store import backup, damage
from certpipe.store.engine.database import Database
from certpipe.store.migrate import open_store
from certpipe_tests.support.harness import DAY
from certpipe_tests.support.imports import MAP, load, save, table
from certpipe_tests.support.stock import number
from certpipe_tests.support.virtual import Virtual

_FILLED = "SELECT DISTINCT table FROM system.parts WHERE database = currentDatabase() AND table != 'schema_migrations'"
_ANSWERS = (
    "SELECT source_id, verdict FROM validity",
    "SELECT partition_key, verdict FROM completeness",
    "SELECT source_id, change FROM changes",
    "SELECT state FROM quarantine",
    "SELECT source_id FROM buffer",
)


class Refusing(Database):
    """Has the store refuse its `nth` insert."""

    def __init__(self, database, nth):
        self.__dict__ = dict(database.__dict__)
        self._counter, self._nth, self.refused = itertools.count(1), nth, ""

    def insert_block(self, table, block, *arguments):
        if not block or next(self._counter) != self._nth:
            return super().insert_block(table, block, *arguments)
        self.refused = table
        self.execute(f"ALTER TABLE {table} ADD CONSTRAINT never CHECK 0")
        try:
            return super().insert_block(table, block, *arguments)
        finally:
            self.execute(f"ALTER TABLE {table} DROP CONSTRAINT never")


def answers(app):
    return [sorted(map(tuple, app.database.rows(sql))) for sql in _ANSWERS]


def fail_each_insert(app, command):
    """Each try starts from an empty store, must stop, and must end whole when it is run again. Returns the tables."""
    command(app.database)
    whole, refused = answers(app), set()
    for nth in itertools.count(1):
        for (name,) in app.database.rows(f"{_FILLED} AND active"):
            app.database.execute(f"TRUNCATE TABLE {name}")
        database = Refusing(app.database, nth)
        try:
            command(database)
        except StoreError as error:
            assert "VIOLATED_CONSTRAINT" in str(error)
        else:
            break
        refused.add(database.refused)
        verdicts, partitions, *rest = answers(app)
        assert {each for each in verdicts if each[1] == "valid"} <= set(whole[0])
        assert "complete" not in dict(partitions).values() or [verdicts, partitions, *rest] == whole
        command(app.database)
        assert answers(app) == whole, database.refused
    assert (database.refused, answers(app)) == ("", whole)
    return refused


def publish(fsa):
    ids = fsa.add_day("declaration", DAY, 6, numberless=1)
    fsa.set_status(ids[1], "terminated")
    return ids


def import_lines(app, database):
    lines = table((1, number(1), "ok", "01.03.2024", "01.03.2099", ""), (2, number(2), "ok", "31.02.2024", "", ""))
    return load(app, lines, as_of=date(2026, 10, 8), runtime=app.runtime(database=database))


@pytest.mark.thorough
def test_each_insert_of_a_collect(app, fsa):
    publish(fsa)

    virtual = Virtual(app, fsa)

    def command(database):
        assert virtual.collect(database=database).verdict == "complete"

    assert fail_each_insert(app, command) >= {"listed_ids", "raw_replies", "record_versions", "verdicts", "leases"}


def test_each_insert_of_an_import(app):
    refused = fail_each_insert(app, lambda database: import_lines(app, database))
    assert refused >= {"loaded_files", "raw_replies", "claims", "record_versions", "set_aside"}


@pytest.mark.thorough
def test_each_insert_of_a_restore(app, fsa, new_harness, tmp_path):
    publish(fsa)
    app.collect()
    import_lines(app, app.database)
    backup.back_up(app.database, tmp_path / "all.zip", app.clock())
    other = new_harness()
    refused = fail_each_insert(other, lambda to: backup.restore(to, tmp_path / "all.zip", Author(app.clock(), "me")))
    assert (answers(other), refused >= {"raw_replies", "record_versions", "verdicts"}) == (answers(app), True)


@pytest.mark.thorough
def test_a_half_restored_store_says_so_calls_nothing_valid_and_takes_only_the_rest(app, fsa, new_harness, tmp_path):
    publish(fsa)
    app.collect()
    for name in ("all.zip", "another.zip"):
        backup.back_up(app.database, tmp_path / name, app.clock())
    other, change = new_harness(), Author(app.clock(), "me")

    def killed_after_the_verdicts(name):
        if name == "runs":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        backup.restore(other.database, tmp_path / "all.zip", change, killed_after_the_verdicts)
    assert {verdict for _, verdict in itertools.chain(*answers(other)[:2])} == {"ambiguous", "terminated", "unverified"}
    assert "a restore has begun and has not ended" in other.run("status").stdout
    assert "a restore has begun" in other.run("export", "--out", "all.csv").stderr
    for command in (
        lambda database: import_lines(other, database),
        lambda database: backup.back_up(database, tmp_path / "half.zip", app.clock()),
        lambda database: backup.restore(database, tmp_path / "another.zip", change),
    ):
        with pytest.raises(Exception, match=r"db restore \S+all.zip` again"):
            command(open_store(other.settings))
    backup.restore(open_store(other.settings), tmp_path / "all.zip", change)
    assert answers(other) == answers(app)


def test_a_look_up_does_not_drop_a_termination_that_it_could_not_store(app, fsa):
    (source_id,) = fsa.add_day("declaration", DAY, 1)
    app.collect()
    fsa.set_status(source_id, "terminated")
    app.clock.advance(days=2)
    app.database.execute("ALTER TABLE record_versions MODIFY SETTING parts_to_throw_insert = 1")
    with pytest.raises(StoreError, match="Too many parts"):
        check_numbers(app.runtime(), [fsa.truth()[0].number], live=True)


def test_a_command_names_a_full_disk(app):
    # The store keeps this much of its disk free, and so has no room.
    app.database.execute("ALTER TABLE raw_replies MODIFY SETTING min_free_disk_ratio_to_perform_insert = 1")
    lines = save(app, "old.csv", table((1, number(1), "ok", "", "", "")))
    done = app.run("import", lines, "--map", save(app, "map.yaml", MAP))
    assert (done.returncode, done.stdout, "The disk is full" in done.stderr) == (1, "", True)


@pytest.mark.parametrize("before", ["change_log", "claims"])
def test_a_backup_that_was_made_during_a_walk_restores_to_what_its_claims_say(app, fsa, new_harness, tmp_path, before):
    def meanwhile(table):
        if table == before:
            app.clock.advance(hours=1)
            fsa.set_status(source_id, "terminated")
            fsa.amend(source_id, number=number(77), valid_until=date(2039, 1, 1), product="Чайники")
            fsa.add_day("declaration", DAY, 1)
            app.collect()

    (source_id,) = fsa.add_day("declaration", DAY, 1)
    fsa.set_status(source_id, "active")
    app.collect()
    backup.back_up(app.database, tmp_path / "certpipe-old.zip", app.clock() - timedelta(1))
    storage.back_up(app.runtime(), tmp_path, meanwhile)
    storage.restore((other := new_harness()).runtime(), tmp_path, Author(app.clock(), "me"), lambda _: None)
    assert answers(other)[0] == answers(app)[0] and answers(other)[2] == answers(app)[2]


@pytest.mark.parametrize("before", ["change_log", "claims", "loaded_files"])
def test_files_that_came_or_went_during_a_backup_are_half_done_when_it_is_restored(app, new_harness, tmp_path, before):
    def meanwhile(name):
        if name == before:
            load(app, second, "second.csv", as_of=DAY)
            importing.withdraw_file(app.runtime(), app.home / "first.csv")

    first, second = (table((n, number(n), "ok", DAY, "", "")) for n in (1, 2))
    load(app, first, "first.csv", as_of=DAY)
    storage.back_up(app.runtime(), tmp_path, meanwhile)
    storage.restore((other := new_harness()).runtime(), tmp_path, Author(app.clock(), "me"), lambda _: None)
    assert "second.csv has begun" in unfinished(other.database, app.clock())[0]
    assert "1" not in other.ids()
    load(other, second, "second.csv", as_of=DAY)
    assert answers(other) == answers(app)


def test_a_restore_that_was_killed_at_its_last_step_is_run_again(app, fsa, new_harness, tmp_path, monkeypatch):
    publish(fsa)
    app.collect()
    storage.back_up(app.runtime(), tmp_path, lambda _: None)
    restore = partial(storage.restore, (other := new_harness()).runtime(), tmp_path, Author(app.clock(), "me"), print)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(damage, "end_lag", lambda _: 1 / 0)
        restore()
    restore()
    assert answers(other) == answers(app)
