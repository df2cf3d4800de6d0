"""All that the oracle knows of one document: its true states, what replies said of it, and what the store held."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class File:
    source_id: str
    world: Any
    register: dict  # every file, by id
    editions: list  # the true columns of each state in turn
    told: list = field(default_factory=list)  # pairs of a run and a `Told`
    held: list = field(default_factory=list)  # pairs of a run and the record that it left
    last_run: Any = None
    published_in: Any = None  # the run, unless it was there before one began
    proven: int = 0  # the latest state that the collector is known to have been given

    @property
    def whole_face(self):
        """The reply that has every field."""
        return "card" if self.world.has_cards else "row"

    @property
    def shown(self):
        return any(told.edition is not None and told.intact and not run.crashed for run, told in self.told)

    def lies(self, face=None):
        return [(run, lie) for run, told in self.told if face in (None, told.face) for lie in told.lies]

    def states_with(self, column, value):
        return [index for index, edition in enumerate(self.editions) if edition[column] == value]

    def had(self, column, before):
        """Whether an earlier run left a true value in this column."""
        earlier = [record for run, record in self.held if run.name < before.name]
        return any(record[column] and self.states_with(column, record[column]) for record in earlier)

    def stamps_differ(self, edition):
        """Whether the registry's own dates show that this state is older than the next."""
        stamps = [(each["registry_updated_at"], each["status_changed_on"]) for each in self.editions]
        return any(stamp != stamps[edition] for stamp in stamps[edition + 1 : edition + 2])

    def hear(self, run, told, *, complete):
        """A row counts as given once its card is asked for, or its list is called complete."""
        self.last_run = run
        self.told += [(run, each) for each in told]
        rows_count = not self.world.probed and (complete or any(each.face == "card" for each in told))
        honest = [each for each in told if each.intact and not each.lies and not run.crashed]
        self.proven = max([self.proven, *(each.edition for each in honest if each.face == "card" or rows_count)])
