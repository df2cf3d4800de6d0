"""One walk of one partition, as a walker sees it."""

from dataclasses import dataclass
from datetime import datetime

from certpipe.collect.cards.intake import CardIntake
from certpipe.collect.link import Link
from certpipe.model.errors import RegistryError
from certpipe.model.partition import Partition
from certpipe.model.plan import Options
from certpipe.model.verdict import Verdict, VerdictReport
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

    @property
    def database(self) -> Database:
        return self.link.runtime.database

    def conclude(self, basis: Verdict, reason: str, registry_count: int | None) -> None:
        self.report.basis, self.report.basis_reason, self.report.registry_count = basis, reason, registry_count

    def unverified(self, reason: str) -> None:
        self.report.basis, self.report.basis_reason = Verdict.UNVERIFIED, reason

    def warn(self, warning: str) -> None:
        if warning not in self.report.warnings:
            self.report.warnings.append(warning)

    async def confirm_register(self) -> None:
        """The control of last resort, for a register that offers no document to build a closer one from."""
        if not await self.link.confirm_alive(self.partition.kind):
            self.warn("this register has never shown a document; it is taken to be empty, since the others answer")

    def interrupt(self, error: RegistryError) -> None:
        self.report.cause = error.cause
        self.unverified(f"{error}. {error.cause.advice(self.partition.source)}")
