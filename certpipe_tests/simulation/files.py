"""All that the oracle knows of one document: its true states, what replies said of it, and what the store held."""

from dataclasses import dataclass, field
from typing import Any

from certpipe.simulator import Anothers, Stale


def is_blank(value):
    return value in ("", None, [], "unknown")


@dataclass(eq=False)
class Reply:
    """What one reply said of the document."""

    run: Any
    face: str
    reading: Any  # None if it left the document out, or denied it
    lies: tuple
    intact: bool  # no fault spoilt it, and the run lived to store it
    heard: bool  # so the collector must act on it
    state: int  # the document's true state at the time

    @property
    def columns(self):
        return getattr(self.reading, self.face, {})

    def lies_by(self, *manners):
        """Another's card says nothing of this document, whatever else is wrong with it."""
        own = not any(isinstance(lie, Anothers) for lie in self.lies)
        return own and any(isinstance(lie, manners) for lie in self.lies)

    def gives(self, column, value):
        """A card's parser falls back on the row, so a card has two readings, and its warnings a third."""
        if self.face == "card" and self.reading and (column, value) == ("warnings", self.reading.beside_true_row):
            return True
        readings = [self.columns, self.reading.whole] if self.face == "card" and self.reading else [self.columns]
        return any(column in columns and columns[column] == value for columns in readings)

    def speaks_of(self, column):
        """A blank is no statement of what only the other face gives."""
        if not (self.columns and self.gives(column, self.reading.whole.get(column))):
            return False
        if self.face == "card":
            return is_blank(self.reading.whole[column]) or not is_blank(self.columns[column])
        return self.reading.row == self.reading.whole or not is_blank(self.columns[column])


@dataclass
class File:
    source_id: str
    world: Any
    register: dict  # every file, by id
    readings: list  # of each true state in turn
    replies: list = field(default_factory=list)
    held: list = field(default_factory=list)  # pairs of a run and the record that it left
    run: Any = None  # the latest
    published_in: Any = None  # the run, unless it was there before one began
    proven: int = 0  # the earliest state that fits all that the collector has heard

    @property
    def editions(self):
        return [reading.whole for reading in self.readings]

    @property
    def true(self):
        return self.readings[-1].whole

    @property
    def shown(self):
        return any(reply.reading and reply.intact for reply in self.replies)

    @property
    def circumstances(self):
        found = {f"{type(lie).__name__} {reply.face}" for reply in self.replies for lie in reply.lies}
        if any(reply.reading and reply.intact and not reply.heard for reply in self.replies[-1:]):
            found.add("row in passing")
        return frozenset(found)

    def states_with(self, column, value):
        return [index for index, edition in enumerate(self.editions) if edition[column] == value]

    def unanswered(self, column=None):
        """The replies since the last honest one that spoke of the column, or that showed the document at all."""
        for index, reply in reversed(list(enumerate(self.replies))):
            if not reply.lies and (reply.heard and reply.speaks_of(column) if column else reply.intact):
                return self.replies[index + 1 :]
        return self.replies

    def hear(self, run, told, *, complete):
        """`told` pairs each `Told` with its reading. A row is heard once its card is asked for, or its list whole."""
        self.run = run
        rows_count = not self.world.probed and (complete or any(each.face == "card" for each, _ in told))
        for each, reading in told:
            intact = each.intact and not run.crashed
            heard = intact and (each.face == "card" or rows_count)
            reply = Reply(run, each.face, reading, each.lies, intact, heard, len(self.readings) - 1)
            self.replies.append(reply)
            if heard and reading and all(isinstance(lie, Stale) for lie in reply.lies):
                alike = (n for n, state in enumerate(self.readings) if getattr(state, each.face) == reply.columns)
                self.proven = next((n for n in alike if n >= self.proven), self.proven)
