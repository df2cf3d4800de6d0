"""The oracle notices each harm that it is there for, and an honest story leaves it silent."""

import pytest

from certpipe.model.errors import StoreError
from certpipe.query.check.answers import Answer
from certpipe_tests.support.crash import FailingStore

pytestmark = pytest.mark.slow


def rules(story):
    return {finding.rule for finding in story.oracle.findings}


def test_it_notices_a_failed_write_that_is_swallowed(story, monkeypatch):
    story.prepare("read_shared")
    insert = FailingStore.insert_block

    def swallowing(store, table, *arguments):
        try:
            insert(store, table, *arguments)
        except StoreError:
            assert table == "russian_statuses"

    monkeypatch.setattr(FailingStore, "insert_block", swallowing)
    story.take("import_russia", "failed at", 1, status="terminated")
    assert rules(story) == {"a failed write is acknowledged", "valid against the newest claim"}


def test_it_notices_a_replay_that_turns_a_document_valid(story):
    story.prepare("read_shared")
    story.take("import_russia", status="suspended")
    assert not rules(story)
    story.app.database.execute("TRUNCATE TABLE russian_statuses")
    story.take("replay")
    assert {"turned valid with no news", "valid against the newest claim"} <= rules(story)


def test_it_notices_a_door_that_goes_its_own_way(story, monkeypatch):
    monkeypatch.setattr("certpipe.api.check_numbers", lambda *given, **options: [Answer("expired")] * 4)
    story.take("read_cards")
    assert rules(story) == {"the doors disagree"}


def test_it_notices_an_erased_person_who_comes_back(story):
    story.prepare("read_cards", "erase")
    assert not rules(story)
    story.app.database.execute("TRUNCATE TABLE erased_marks")
    story.take("import_lines", lines=[story.line(story.world.person.number, "active")], asking=False)
    assert rules(story) == {"an erased person is held"}


def test_it_notices_a_change_that_is_logged_again(story):
    story.prepare("read_cards")
    story.app.database.execute("TRUNCATE TABLE change_log")
    story.app.database.execute("TRUNCATE TABLE record_versions")
    story.prepare("replay")
    assert rules(story) == {"an entry does not follow the last"}


def test_a_replay_may_bring_out_the_card_of_a_killed_run(story):
    """The one way in which a replay turns a document valid: the registry had said so."""
    world = story.world
    world.set_status(world.plain, "suspended")
    story.take("read_cards")
    world.set_status(world.plain, "active")
    for write in range(1, 10):
        story.take("read_cards", "killed after", write)
        before = story.verdicts[world.plain]
        story.take("replay")
        if story.verdicts[world.plain] == {"valid"}:
            break
    assert "valid" not in before
    assert (story.verdicts[world.plain], rules(story)) == ({"valid"}, set())
