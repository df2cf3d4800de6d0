from contextlib import ExitStack

import pytest

from certpipe_tests.simulation.feeds.story import Story


@pytest.fixture
def new_story(new_harness):
    with ExitStack() as stories:
        yield lambda seed=0: stories.enter_context(Story(new_harness, seed))


@pytest.fixture
def story(new_story):
    return new_story()
