import re
from contextlib import suppress

import polars as pl
import pytest

from certpipe.collect.evidence import assess
from certpipe.collect.evidence.replies import Replies
from certpipe.collect.listing.partition import PartitionWalker
from certpipe.ingest import belief, commit, misdated
from certpipe.model.errors import RegistryError
from certpipe.model.listing import Page
from certpipe.model.proof import Ground, Proof
from certpipe.simulator import Blank, Capped, Deaf, Partial, Status, WrongClock
from certpipe.store.coverage import checkpoints
from certpipe_tests.simulation.findings import Findings
from certpipe_tests.simulation.seeds import SEEDS
from certpipe_tests.simulation.simulation import Story, cast
from certpipe_tests.simulation.storms import Storm
from certpipe_tests.simulation.worlds import WORLDS, Belarus, Russia

_RUSSIAN_SEEDS = range(0, 60 * len(WORLDS), len(WORLDS))
# Each guards a rule that few stories reach.
RARE_STORIES = [
    *(34, 174, 176, 183, 222, 1190, 1212, 1599, 2551, 2656, 2697, 2769, 2836, 2942, 2970, 3005, 3048),
    *(3132, 3180, 3222, 3269, 3304, 3493, 3508, 3641, 3726, 3894),
    *(5082, 5149, 5180, 5328, 6319, 6423, 6486, 6554, 6749, 6852, 7043, 30125, 30137, 32035, 33097, 34015),
    *(35007, 35034, 35051, 35108, 36158, 36604, 36618, 36659, 38166),
]
_NO_CONTROL = (assess, "_if_empty", lambda *evidence: Proof(Ground.EMPTY))


@pytest.fixture
def new_story(new_harness, monkeypatch):
    return lambda seed: Story(new_harness(), seed, monkeypatch)


def _tell(story):
    try:
        assert story.tell()["complete"] or story.world.all_in_force()
    finally:
        print(story)  # pytest shows it for a failure


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_is_lost_doubled_or_falsely_complete(new_story, seed):
    _tell(new_story(seed))


@pytest.mark.slow
@pytest.mark.parametrize("seed", RARE_STORIES)
def test_a_rare_story(new_story, seed):
    _tell(new_story(seed))


@pytest.mark.slow
def test_a_seed_reproduces_its_story(new_story):
    def requests():
        story = new_story(6 * len(WORLDS))
        story.tell()
        return [(entry.request.path, entry.request.body, entry.via, entry.status) for entry in story.registry.log]

    first = requests()
    assert len(first) > 50
    assert requests() == first


def is_caught(new_story, seeds, harm):
    for seed in seeds:
        try:
            new_story(seed).tell()
        except Findings as error:
            if any(re.match(harm, finding.kind) for finding in error.findings):
                return True
    return False


@pytest.mark.slow
def test_it_catches_a_checkpoint_written_before_its_data(new_story, monkeypatch):
    def checkpoint_first(database, source, kind, batch):
        checkpoints.add(database, batch.checkpoints)
        return commit.commit(database, source, kind, batch)

    monkeypatch.setattr("certpipe.collect.cards.writer.commit", checkpoint_first)
    with pytest.raises(AssertionError, match="a checkpoint is ahead of its data"):
        for seed in _RUSSIAN_SEEDS:
            with suppress(Findings):
                new_story(seed).tell()


def test_it_catches_an_error_taken_for_the_end_of_a_list(new_story, monkeypatch):
    read = PartitionWalker.page

    async def forgiving(walker, ledger, query):
        try:
            return await read(walker, ledger, query)
        except RegistryError:
            return Page()

    def harms():
        return new_story(WORLDS.index(Russia)).harms_of(Storm(faults=[Status(503, what="listing")]))

    monkeypatch.setattr(*_NO_CONTROL)
    assert harms() == set()
    monkeypatch.setattr(PartitionWalker, "page", forgiving)
    assert harms() == {"falsely complete"}


def test_it_catches_a_cut_list_taken_for_a_whole_one(new_story, monkeypatch):
    def harms():
        return new_story(WORLDS.index(Belarus)).harms_of(Storm(lies=[Capped(rows=10), Deaf(to=["order"])]))

    assert harms() == set()
    monkeypatch.setattr(Replies, "outruns", lambda *reply: True)
    monkeypatch.setattr(Replies, "may_be_cut", lambda *reply: False)
    assert harms() == {"falsely complete"}


def _no_suspicion(cards, items):
    return cards.select("place", believed=pl.lit(True))


# What switches each rule off, and the manner of lie that it guards against.
RULES_OFF = {
    "a silence needs a control": (Blank, [_NO_CONTROL]),
    "a time in the future is corrected": (WrongClock, [(misdated, "corrected", lambda _, held, *__: held)]),
    "suspect replies overwrite nothing": (Partial, [(belief, "_verdicts", _no_suspicion)]),
}
# Where the search begins, to save minutes.
_CAUGHT_BY = {"suspect replies overwrite nothing": 86}


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("rule", RULES_OFF)
def test_it_fails_with_a_rule_switched_off(new_story, monkeypatch, rule):
    manner, patches = RULES_OFF[rule]
    for patch in patches:
        monkeypatch.setattr(*patch)
    first = _CAUGHT_BY.get(rule, 0)
    seeds = (seed for seed in [*range(first, 1000), *range(first)] if cast(seed)[1] is manner)
    assert is_caught(new_story, seeds, "falsely|a field|a change that never|complete with")
