"""CERTPIPE_TEST_SEEDS picks the seeds, as `17` or `0-999`. A failing test's name holds its seed."""

import os

import pytest

from certpipe.collect import commit
from certpipe.collect.listing.survey import Survey
from certpipe.model.errors import RegistryError
from certpipe.model.listing import Page
from certpipe.store import checkpoints
from certpipe_tests.simulation.simulation import Story
from certpipe_tests.simulation.worlds import WORLDS
from certpipe_tests.support.harness import Harness

_FIRST, _, _LAST = os.environ.get("CERTPIPE_TEST_SEEDS", "0-15").partition("-")
_RUSSIAN_SEEDS = range(0, 60 * len(WORLDS), len(WORLDS))


@pytest.fixture(scope="module")
def new_story(clickhouse_server, tmp_path_factory):
    """The stories share one database, emptied for each: creating one takes longer than telling a story."""
    url = f"{clickhouse_server}/simulation_{os.getpid()}"
    database = Harness(tmp_path_factory.mktemp("simulation"), url).database

    def make(seed, monkeypatch):
        filled = "database = currentDatabase() AND active AND table != 'schema_migrations'"
        for (table,) in database.rows(f"SELECT DISTINCT table FROM system.parts WHERE {filled}"):
            database.execute(f"TRUNCATE TABLE {table}")
        app = Harness(tmp_path_factory.getbasetemp() / "story", url)
        app._database = database
        return Story(app, seed, monkeypatch)

    yield make
    database.execute(f"DROP DATABASE {database.name} SYNC")


@pytest.mark.parametrize("seed", range(int(_FIRST), int(_LAST or _FIRST) + 1))
def test_nothing_is_lost_doubled_or_falsely_complete(new_story, monkeypatch, seed):
    assert new_story(seed, monkeypatch).tell()["complete"]


def test_a_seed_reproduces_its_story(new_story, monkeypatch):
    def requests():
        story = new_story(6 * len(WORLDS), monkeypatch)
        story.tell()
        return [(entry.request.path, entry.request.body, entry.via, entry.status) for entry in story.registry.log]

    first = requests()
    assert len(first) > 50
    assert requests() == first


def test_it_catches_a_checkpoint_written_before_its_data(new_story, monkeypatch):
    def checkpoint_first(database, source, kind, batch):
        checkpoints.add(database, batch.checkpoints)
        commit.commit(database, source, kind, batch)

    monkeypatch.setattr("certpipe.collect.writer.commit", checkpoint_first)
    with pytest.raises(AssertionError, match="a checkpoint is ahead of its data"):
        for seed in _RUSSIAN_SEEDS:
            new_story(seed, monkeypatch).tell()


def test_it_catches_an_error_taken_for_the_end_of_a_list(new_story, monkeypatch):
    read = Survey.read

    async def forgiving(survey, query):
        try:
            return await read(survey, query)
        except RegistryError:
            return Page()

    async def no_control(link, kind):
        pass

    monkeypatch.setattr(Survey, "read", forgiving)
    monkeypatch.setattr("certpipe.collect.link.Link.confirm_alive", no_control)
    with pytest.raises(AssertionError, match="falsely complete"):
        for seed in _RUSSIAN_SEEDS:
            new_story(seed, monkeypatch).tell()
