"""What `certpipe doctor` learns of a live registry."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from typing import TypeVar

from certpipe.model.errors import RequestFailed
from certpipe.model.fetch import Auth, Fetcher, Reply, Request, Session

T = TypeVar("T")

REPORT_IT = "No setting covers this. Run again with --save DIR, and send the folder with a bug report."


class Outcome(StrEnum):
    HOLDS = "holds"
    FAILS = "fails"
    NOTED = "noted"  # the collector assumes nothing here, and works either way
    UNTESTED = "untested"  # the registry has too little to show it


@dataclass(frozen=True, slots=True)
class Finding:
    assumption: str
    outcome: Outcome
    seen: str
    advice: str = ""


@dataclass(slots=True, kw_only=True)
class Exam:
    """One examination. It is also the fetcher to ask through, so that it sees every reply."""

    fetcher: Fetcher
    today: date
    numbers: list[str] = field(default_factory=list)  # of documents that are known to exist
    findings: list[Finding] = field(default_factory=list)
    proposals: dict[str, str] = field(default_factory=dict)  # files for the operator, by name
    exchanges: list[tuple[Request, Reply]] = field(default_factory=list)

    async def fetch(
        self, request: Request, read: Callable[[Reply], T], *, auth: Auth | None = None, session: Session | None = None
    ) -> T:
        def recorded(reply: Reply) -> T:
            self.exchanges.append((request, reply))
            return read(reply)

        return await self.fetcher.fetch(request, recorded, auth=auth, session=session)

    @property
    def last_reply(self) -> Reply:
        return self.exchanges[-1][1]

    def judge(self, assumption: str, holds: bool, if_so: str, if_not: str, advice: str = REPORT_IT) -> bool:
        if holds:
            self.passed(assumption, if_so)
        else:
            self.failed(assumption, if_not, advice)
        return holds

    def passed(self, assumption: str, seen: str) -> None:
        self.findings.append(Finding(assumption, Outcome.HOLDS, seen))

    def failed(self, assumption: str, seen: str, advice: str = REPORT_IT) -> None:
        self.findings.append(Finding(assumption, Outcome.FAILS, seen, advice))

    def note(self, subject: str, seen: str) -> None:
        self.findings.append(Finding(subject, Outcome.NOTED, seen))

    def skip(self, assumption: str, why: str) -> None:
        self.findings.append(Finding(assumption, Outcome.UNTESTED, why))

    @contextmanager
    def step(self, assumption: str, advice: str = REPORT_IT) -> Iterator[str]:
        """A request that fails in here fails this assumption, and the examination goes on."""
        try:
            yield assumption
        except RequestFailed as error:
            self.failed(assumption, str(error), advice)
