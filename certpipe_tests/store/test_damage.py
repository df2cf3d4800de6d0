"""Damage to the files of a stopped store."""

import os
import shutil
from pathlib import Path

import pytest

from certpipe.operations.mend import mend
from certpipe.simulator import Fsa
from certpipe.store import backup, damage
from certpipe.store.engine.embedded import launcher
from certpipe.store.outbox import incidents
from certpipe_tests.support.harness import DAY, requests_for


def truncate(part):
    os.truncate(part / "data.bin", (part / "data.bin").stat().st_size // 2)


def zero(part):
    size = (part / "data.bin").stat().st_size
    with (part / "data.bin").open("r+b") as file:
        file.seek(size // 2)
        file.write(bytes(size - size // 2))


gone = shutil.rmtree


class Scene:
    """A day of 30 documents. Ten were terminated later, and what that wrote lies in parts of its own."""

    def __init__(self, app):
        self.app, self.fsa = app, app.serve(Fsa(now=app.clock))
        self.ids = self.fsa.add_day("declaration", DAY, 30)
        for source_id in self.ids:
            self.fsa.set_status(source_id, "active")
        app.database.execute("SYSTEM STOP MERGES")
        app.collect()
        self.valid = set(app.ids("validity", "verdict = 'valid'"))
        self.terminated = set(sorted(self.valid)[:10])
        self.valid -= self.terminated
        assert len(self.terminated) == 10
        app.clock.advance(days=1)

    def terminate_ten(self):
        """Returns the folders of the parts that this wrote, by table."""
        sql = "SELECT table, path FROM system.parts WHERE active AND database = currentDatabase() ORDER BY name"
        before = set(self.app.database.rows(sql))
        for source_id in self.terminated:
            self.fsa.set_status(source_id, "terminated")
        assert self.app.collect().verdict == "complete"
        self.app.clock.advance(days=1)
        parts = {}
        for table, folder in set(self.app.database.rows(sql)) - before:
            parts.setdefault(table, []).append(Path(folder))
        return parts

    def harm(self, how, parts):
        launcher.stop(self.app.settings)
        for part in parts:
            how(part)

    def answers(self):
        """The day's verdict, and the ids that are called valid."""
        verdicts = [row["verdict"] for row in self.app.sql("SELECT verdict FROM completeness")]
        return verdicts, set(self.app.ids("validity", "verdict = 'valid'"))

    def damaged(self):
        return {each.table_name for each in damage.outstanding(self.app.database, self.app.clock())}


@pytest.fixture
def scene(embedded):
    return Scene(embedded)


@pytest.mark.parametrize("how", [truncate, zero, gone])
def test_no_verdict_rests_on_damaged_records(scene, how, tmp_path):
    app = scene.app
    scene.harm(how, scene.terminate_ten()["record_versions"])
    assert scene.answers() == (["unverified"], set())
    assert scene.damaged() == {"record_versions"}
    (alert,) = incidents.undelivered(app.database, "any", app.clock().replace(year=2020))
    assert "record_versions is broken or gone" in alert.body
    assert backup.back_up(app.database, tmp_path / "all.zip", app.clock())
    scene.fsa.log.clear()
    mend(app.runtime(), [])
    assert scene.answers() == (["complete"], scene.valid)
    assert not scene.damaged() and not scene.fsa.log
    assert len(app.sql("SELECT * FROM changes WHERE change = 'status'")) == 10


@pytest.mark.slow
def test_what_the_archive_has_lost_too_is_not_valid_until_it_is_fetched_again(scene):
    app, parts = scene.app, scene.terminate_ten()
    scene.harm(truncate, parts["record_versions"] + parts["raw_replies"])
    mend(app.runtime(), [])
    assert scene.answers() == (["unverified"], scene.valid)
    scene.fsa.log.clear()
    assert app.collect().verdict == "complete"
    assert len(requests_for(scene.fsa, "card")) == 10
    assert set(app.ids("validity", "verdict = 'terminated'")) == scene.terminated


@pytest.mark.slow
def test_a_withdrawn_document_does_not_come_back_with_the_mending(scene):
    withdrawn = scene.valid.pop()
    scene.fsa.remove(withdrawn)
    scene.harm(gone, scene.terminate_ten()["record_versions"])
    mend(scene.app.runtime(), [])
    assert scene.answers()[1] == scene.valid


@pytest.mark.slow
@pytest.mark.parametrize("command", [("replay", "ru"), ("collect", "ru", "--from", DAY, "--kind", "declaration")])
def test_status_names_damage_and_either_command_mends_it(scene, command):
    app = scene.app
    scene.harm(zero, scene.terminate_ten()["record_versions"])
    assert "The store is damaged" in app.run("status").stdout
    done = app.run(*command)
    assert done.returncode == 0, done.stderr
    assert scene.answers() == (["complete"], scene.valid)


def test_a_part_that_rots_under_a_running_store_is_set_aside_when_it_is_read(scene):
    for part in scene.terminate_ten()["record_versions"]:
        zero(part)
    assert len(scene.app.sql("SELECT * FROM records")) == 30
    assert scene.answers() == (["unverified"], set())
