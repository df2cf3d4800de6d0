"""Seeded stories of all that can be done to a store, with every door's verdict compared after each step."""

from itertools import count

import pytest

from certpipe_tests.simulation.feeds.steps import STEPS
from certpipe_tests.simulation.feeds.story import FAULTS
from certpipe_tests.simulation.seeds import SEEDS
from certpipe_tests.support.refold import assert_records_are_folds

# For the one seed of `make test`: asking every door takes over a second a step.
QUICK_STEPS = ("import_lines", "withdraw", "replay", "erase", "restore", "damage", "read_rows")
WRITING_STEPS = [name for name in STEPS if name != "damage"]


def conclude(story):
    story.calm_down()
    story.require_no_finding()
    assert_records_are_folds(story.app.database)


@pytest.mark.parametrize("seed", [seed for seed in SEEDS if seed % 10 == 0])
def test_no_door_says_anything_false_and_a_calm_day_makes_all_true(new_story, seed):
    story = new_story(seed)
    story.wander(STEPS if seed else QUICK_STEPS)
    conclude(story)


@pytest.mark.slow
def test_a_sweep_that_sees_the_shared_register_end_a_document_again_keeps_it_in_doubt(new_story):
    story = new_story(1)
    story.prepare("read_rows")
    story.world.set_status(story.world.shared, "terminated", "eaeu")
    story.prepare("read_shared")
    story.world.wait(13)
    story.take("sweep")
    story.require_no_finding()
    assert story.verdicts[story.world.shared] == {"ambiguous"}


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_the_seeds_reach_each_step_and_each_fault(new_story):
    unreached = {*STEPS, *FAULTS, "a write after the tenth"}
    for seed in range(10, 130, 10):
        story = new_story(seed)
        story.wander(asking=False)
        if not (unreached := unreached - story.reached.keys()):
            break
    assert not unreached


@pytest.mark.slow
@pytest.mark.timeout(1200)
@pytest.mark.parametrize("name", WRITING_STEPS)
def test_a_step_is_cut_off_at_each_write_in_turn(story, name):
    """A kill before a write leaves what a kill after the one before it does."""
    story.prepare("read_shared", "read_cards", "ask_russia")
    for write in count(1):
        story.world.change(story.chance, hours=[2])
        if name == "withdraw":
            story.prepare("import_lines")
        if name == "mend" and story.oracle.whole:
            story.take("damage", table="record_versions", asking=False)
        if not story.take(name, ["killed before", "failed at"][write % 2], write):
            break
    assert story.reached[name] and story.reached[f"{name} under a fault"]
    conclude(story)
