"""One walk of one partition, as a walker sees it."""

from dataclasses import dataclass, field
from datetime import datetime

from certpipe.collect.cards.intake import CardIntake
from certpipe.collect.link import Link
from certpipe.model.errors import RegistryError
from certpipe.model.listing import Slice
from certpipe.model.partition import Partition
from certpipe.model.plan import Options
from certpipe.model.proof import Asked, Ground, Proof
from certpipe.model.verdict import VerdictReport
from certpipe.store.engine.database import Database


@dataclass(slots=True, kw_only=True)
class WalkJob:
    """A walker offers rows to `intake`, and ends with `conclude` or by raising a `RegistryError`.

    It only says what its evidence allows. The verdict is given afterwards, from what the store really holds.
    """

    link: Link
    intake: CardIntake
    partition: Partition
    options: Options
    started: datetime
    report: VerdictReport
    resuming: bool = False
    counted_by_store: bool = False  # the registry's count has been shown to equal the ids that are known
    proof: Proof | None = None
    asked: list[Asked] = field(default_factory=list)
    long_slices: set[Slice] = field(default_factory=set)  # which had to be split

    @property
    def database(self) -> Database:
        return self.link.runtime.database

    def conclude(self, proof: Proof) -> None:
        self.proof, report = proof, self.report
        report.basis, report.basis_reason, report.ground = proof.ground.verdict, str(proof), proof.ground

    def warn(self, warning: str) -> None:
        if warning not in self.report.warnings:
            self.report.warnings.append(warning)

    def interrupt(self, error: RegistryError) -> None:
        self.report.cause = error.cause
        self.conclude(Proof.saying(Ground.INTERRUPTED, f"{error}. {error.cause.advice(self.partition.source)}"))
