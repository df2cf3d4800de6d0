"""What a source tells the look-up of one number, and the sweep of statuses."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import NamedTuple

from certpipe.model.document import Kind
from certpipe.model.listing import Row


class Search(NamedTuple):
    kind: Kind | None  # None where one list holds all kinds
    text: str  # in the registry's own spelling; empty for the head of the register


class Shown(NamedTuple):
    number: str
    kind: Kind
    partition_key: str
    row: Row


class Finds(NamedTuple):
    rows: Sequence[Shown]
    doubt: str = ""  # why they may not be all that match


class Span(NamedTuple):
    """The days that a sweep reads together."""

    first: date
    last: date
    today: date
    since: datetime  # the oldest status that is held of them
    with_archived: bool  # few enough have ended for all of those to be listed too
