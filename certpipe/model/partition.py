"""The unit that is collected and judged: one day, or one certification body, of one kind of one source."""

import hashlib
import re
from dataclasses import dataclass
from datetime import date, timedelta

from certpipe.model.document import Kind

OTHER = "_other"  # the partition of records that fit no body; walking it discovers the bodies


@dataclass(frozen=True, slots=True, order=True)
class Partition:
    source: str
    kind: Kind
    key: str

    def __str__(self) -> str:
        return f"{self.source}/{self.kind} {self.key}"


@dataclass(frozen=True, slots=True, order=True)
class Body:
    """A certification body, as far as one register of one source knows it."""

    source: str
    kind: Kind
    code: str  # the registry's spelling
    name: str = ""

    @property
    def partition(self) -> Partition:
        return Partition(self.source, self.kind, body_slug(self.code))


def body_slug(code: str) -> str:
    """A partition key that is safe in a path. Different codes never share one; no code gives `OTHER`."""
    if not code:
        return OTHER
    if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.-]{0,59}", code) and "..." not in code:
        return code
    plain = re.sub(r"[^A-Za-z0-9]+", "-", code).strip("-")[:40]
    return f"{plain or 'body'}_{hashlib.sha256(code.encode()).hexdigest()[:8]}"


def days_between(first: date, last: date) -> list[str]:
    return [(first + timedelta(days=offset)).isoformat() for offset in range((last - first).days + 1)]
