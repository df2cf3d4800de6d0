"""The product's known defects, and the seeds that show them. The oracle forgives none: each is an expected failure."""

import re
from typing import NamedTuple


class Defect(NamedTuple):
    reason: str
    pattern: str  # of the findings that it causes
    circumstance: str

    def explains(self, finding):
        return bool(re.match(self.pattern, str(finding))) and self.circumstance in finding.circumstances


class KnownDefect(Exception):
    """A story has findings, and known defects explain them all."""


OLD_NAME_KEPT = Defect(
    "a first card with an old name outranks its row's new name, and is never asked for again",
    r"(complete with an old field|no convergence): applicant_name ",
    "Stale card",
)
CHANGE_NOT_LOGGED = Defect(
    "a status that readers see while its card is in doubt is not logged",
    r"no convergence: not logged: status",
    "Stale card",
)
ANOTHERS_BELIEVED = Defect(
    "a listed id's row is forgotten if the walk fails, so another's card is believed, and its correction is not logged",
    r"a field is false|no convergence: not logged",
    "Anothers card",
)
FALSE_CARD_ACCEPTED = Defect(
    "a card that is hollow, or contradicts its row, is accepted on a later day and not asked for again for a month",
    r"complete with|no convergence: \w+ is ",
    "false card on two days",
)
DEFECTS = (OLD_NAME_KEPT, CHANGE_NOT_LOGGED, ANOTHERS_BELIEVED, FALSE_CARD_ACCEPTED)

SURVEYED = range(224)  # any of these that is not below must pass
SHOWN_BY = {
    176: OLD_NAME_KEPT,
    183: CHANGE_NOT_LOGGED,
    1190: FALSE_CARD_ACCEPTED,
    1599: ANOTHERS_BELIEVED,
    2836: FALSE_CARD_ACCEPTED,
}


def unexplained(findings, defects=DEFECTS):
    return [finding for finding in findings if not any(defect.explains(finding) for defect in defects)]
