"""An excuse stands only if no collector could do better: an honest registry gives the very same replies."""

import re
from pathlib import Path

import pytest

from certpipe_tests.simulation.excuses import EXCUSES
from certpipe_tests.simulation.twins import TWINS, Play

_QUICK = ("all_are_of_the_other_kind", "the_serial_is_a_hole", "it_has_no_hs_codes", "nothing_has_changed")
_CASES = [
    pytest.param(needed, world, script, id=script.__name__, marks=() if script.__name__ in _QUICK else pytest.mark.slow)
    for excuse in TWINS
    for world, script, needed in TWINS[excuse]
]


def test_every_excuse_has_a_twin():
    assert TWINS.keys() == EXCUSES.keys()


def test_the_manual_lists_every_excuse():
    page = (Path(__file__).parents[2] / "docs/architecture.md").read_text()
    section = page.partition("## What cannot be detected")[2].partition("\n## ")[0]
    assert re.findall(r"^\| (.+?) \|", section, re.MULTILINE)[1:] == list(EXCUSES)


@pytest.mark.parametrize(("needed", "world", "script"), _CASES)
def test_an_honest_registry_gives_the_same_replies(new_harness, needed, world, script):
    liar, twin = Play(new_harness(), world, honest=False), Play(new_harness(), world, honest=True)
    script(liar)
    script(twin)

    assert not twin.was_ever_odd and twin.registry.switches == liar.registry.switches
    assert liar.exchanges
    for honest, lying in zip(twin.exchanges, liar.exchanges, strict=True):
        assert honest == lying
    # So the two stores are alike. That one needs the excuse, and the other none, shows that the truths differ.
    assert (liar.oracle.findings, set(liar.reached)) == ([], needed)
    assert (twin.oracle.findings, list(twin.reached)) == ([], [])
    # A remark that the oracle lets pass on a lie is one that an honest registry earns too.
    assert twin.oracle.remarked == liar.oracle.remarked
