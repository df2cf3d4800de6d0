"""What the oracle reports."""

from typing import NamedTuple


class Finding(NamedTuple):
    kind: str
    detail: str
    source_id: str = ""  # empty if it is about a partition
    circumstances: frozenset = frozenset()  # what was odd in the replies about that document

    def __str__(self):
        return f"{self.kind}: {self.detail} ({', '.join([self.source_id, *sorted(self.circumstances)])})"


class Findings(AssertionError):
    def __init__(self, findings):
        super().__init__("\n".join(map(str, findings[:20])))
        self.findings = findings
