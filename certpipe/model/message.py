"""What is sent to people."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Message:
    id: str
    created_at: datetime
    level: str  # failure, warning, success or info
    title: str
    body: str
