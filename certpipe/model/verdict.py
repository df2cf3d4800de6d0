"""Whether a partition is whole, and the evidence."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from certpipe.model.partition import Partition


class Verdict(StrEnum):
    COMPLETE = "complete"
    SHORT = "short"
    UNVERIFIED = "unverified"
    OPEN = "open"
    LISTED = "listed"  # whole as rows; cards that nobody has asked for yet are owed

    @property
    def needs_repair(self) -> bool:
        return self in (Verdict.SHORT, Verdict.UNVERIFIED)


@dataclass(slots=True, kw_only=True)
class VerdictReport:
    """listed = stored + rows + buffered + quarantined + absent + missing."""

    partition: Partition
    checked_at: datetime
    verdict: Verdict = Verdict.UNVERIFIED
    reason: str = ""
    basis: Verdict = Verdict.UNVERIFIED  # the best verdict that the walk's evidence allows, whatever the store holds
    basis_reason: str = ""
    ground: str = ""  # a `Ground`: the code of that reason
    cause: str = ""  # a `Cause`, if the registry could not be read
    walking: bool = False  # written as a walk starts, so that a killed one leaves no `complete` behind
    registry_count: int | None = None
    listed_count: int = 0
    stored_count: int = 0
    row_count: int = 0  # held with no card
    witnessed_count: int = 0  # shown by a file or a look-up, and by none of the partition's lists
    buffered_count: int = 0
    quarantined_count: int = 0
    absent_count: int = 0
    missing_count: int = 0
    hole_count: int = 0
    fetched: int = 0
    requests: int = 0
    failures: int = 0
    bans: int = 0
    seconds: float = 0
    warnings: list[str] = field(default_factory=list)
    failed_walks: int = 0  # in a row, this one included
    reconciled_at: datetime | None = None  # when the whole list was last read
    landmarks: str = ""  # what a routine pass compares the list with
    resume: str = ""  # the interrupted walk whose checkpoints the next one may use
    run_id: str = ""
    sequence: int = 0  # set by the store
