"""Faults that the product still has. The oracle reports them like any other; here they become expected failures.

Each has a scripted story that must fail for it. Once that passes, delete the fault here, and no seed may meet it.
"""

from collections.abc import Callable
from itertools import dropwhile
from typing import NamedTuple

import pytest

from certpipe_tests.simulation.feeds.oracle import OUTRANKED, Finding

_FALSE_VALID = ("valid against the newest claim", "revived with no card", "turned valid with no news")
_WRONG_LOG = ("a change is not logged", "an entry does not follow the last")


class Known(NamedTuple):
    reason: str
    explains: Callable[[Finding], bool]


class KnownFault(Exception):
    pass


def _remarked(remark):
    return lambda f: f.rule in (*_FALSE_VALID, "the doors disagree") and f.claim and f.claim.remark == remark


def _lesser_record_forgotten(finding):
    """A write of the national record drops the mark of the contradiction, and a later write sets it again."""
    step, claim = finding.steps[-1], finding.claim
    lesser = claim and (claim.origin == "eaeu" or claim.remark == "no id")
    return finding.rule in _FALSE_VALID and lesser and step.fault and step.name != "restore"


def _older_line_came_later(finding):
    claim = finding.claim
    if finding.rule != "valid against the newest claim" or claim.origin not in ("ru", "eaeu"):
        return False
    since = dropwhile(lambda step: claim not in step.claims, finding.steps)
    lines = [each for step in since for each in step.claims if each.face == "line" and each.at < claim.at]
    return any((each.number, each.status) == (claim.number, "active") for each in lines)


def _logged_by_a_killed_step(finding):
    told = {claim.number for step in finding.steps[:-1] if step.fault for claim in step.claims}
    arrives = finding.rule == "a change is not logged" and not finding.believed
    return arrives and finding.number in told and "with [] logged" not in finding.detail


def _left_by_a_withdrawal(finding):
    withdrawn = {(claim.number, claim.status) for step in finding.steps for claim in step.withdrawn}
    return finding.rule in _WRONG_LOG and (finding.number, finding.believed) in withdrawn


OLD_STATUS = Known("An active status is `valid` however old it is", lambda f: f.rule == "valid on an old claim")
NO_CARD = Known("A row or a file revives a document with no card", lambda f: f.rule == "revived with no card")
OLDER_FILE = Known("A file outranks a later sighting of an unchanged row", _older_line_came_later)
UNREADABLE_END = Known("An end date that cannot be read is taken for no end", _remarked("unreadable end"))
BAD_LINE = Known("A line that is quarantined does not count against `valid`", _remarked("bad date"))
NO_PREFIX = Known("Only `check` heeds a line whose number has no prefix", _remarked("no prefix"))
CUT_OFF = Known("A write that is cut off forgets that a lesser record contradicts this one", _lesser_record_forgotten)
NOT_ASKED = Known(
    "A live check does not ask about a document that was seen within a day",
    lambda f: f.rule == "a live answer is false" and f.detail == "valid" and not f.steps[-1].claims,
)
NOT_SHARED = Known(
    "A live check does not ask the shared register when the national one cannot be reached",
    lambda f: f.rule == "a live check is not answered" and "KG417" in f.number,
)
OUTRANKED_PAGE = Known(
    "The page of an outranked record says `valid` against the record that outranks it",
    lambda f: f.rule in _FALSE_VALID and f.doors == {OUTRANKED},
)
WITHDRAWAL = Known("What a withdrawal changes is not logged", _left_by_a_withdrawal)
EARLY_ENTRY = Known("A new record's entry keeps the status that a killed step logged", _logged_by_a_killed_step)
LOST_RECORD = Known(
    "A change is not logged if damage has taken the record's last version",
    lambda f: f.rule == "a change is not logged" and any(step.name == "damage to record_versions" for step in f.steps),
)
UNTOLD = Known(
    "A watchlist passes a change that is logged before its record", lambda f: f.rule == "news is not told once"
)
KNOWN = [each for each in list(globals().values()) if isinstance(each, Known)]


def expected(known):
    return pytest.mark.xfail(reason=known.reason, raises=KnownFault, strict=True)


def faults_in(story):
    """The known faults that the story has met. Any other finding fails the test."""
    findings = story.oracle.findings
    unknown = [str(each) for each in findings if not any(known.explains(each) for known in KNOWN)]
    assert not unknown, "\n".join([*unknown, "", str(story)])
    return [known for known in KNOWN if any(map(known.explains, findings))]


def require_no_finding(story, known):
    """For a scripted story, which is expected to fail only if it meets its own fault."""
    met = faults_in(story)
    if known in met:
        raise KnownFault(next(filter(known.explains, story.oracle.findings)))
    assert not met
