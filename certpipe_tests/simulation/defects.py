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


ROW_IGNORED = Defect(
    "a row that comes up in a search for another, or on a refused page, is dropped, and its document stays valid",
    r"falsely valid|complete with an old field",
    "row in passing",
)
DEFECTS = (ROW_IGNORED,)

SURVEYED = range(224)  # any of these that is not below must pass
SHOWN_BY = {
    34: ROW_IGNORED,
    174: ROW_IGNORED,
    222: ROW_IGNORED,
}


def unexplained(findings, defects=DEFECTS):
    return [finding for finding in findings if not any(defect.explains(finding) for defect in defects)]
