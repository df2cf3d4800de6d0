"""A list that leaves out a document whose card answers is not whole, whatever its count and its readings say."""

from collections.abc import Set

from certpipe.collect.cards.intake import mass_threshold
from certpipe.model.document import Status
from certpipe.model.partition import Partition
from certpipe.model.record import Holding, State
from certpipe.model.text import counted
from certpipe.store.coverage import listed
from certpipe.store.engine.database import Database
from certpipe.store.records import holdings

ENDED = frozenset({Status.TERMINATED, Status.SUSPENDED, Status.PARTLY_SUSPENDED, Status.INVALID, Status.ARCHIVED})
ONLY_IN_FORCE = (
    "the list shows only documents in force, so one that ended before it was first seen is missing. If the registry "
    "allows no more, accept that with `certpipe acknowledge`"
)


def exists(holding: Holding, key: str) -> bool:
    """Whether the registry's last word is that the partition has this document."""
    alive = (
        holding.state in (State.STORED, State.ROW, State.BUFFERED, State.SUSPECT) and holding.status != Status.DELETED
    )
    return alive and holding.partition_key == key


def doubt_of(database: Database, partition: Partition, shown: Set[str]) -> str:
    """Why the list is not believed, once the cards of all that it left out have been asked for."""
    held = {i: each for i, each in holdings.of_partition(database, partition).items() if exists(each, partition.key)}
    hidden = held.keys() - shown
    hidden -= listed.elsewhere(database, partition, hidden)  # on its way to another body or kind
    ended = {source_id for source_id, holding in held.items() if holding.status in ENDED}
    if hidden and shown and hidden <= ended and not ended & shown:
        return ONLY_IN_FORCE
    # A register may take down a few ended documents, and that hides no other.
    if hidden - ended or len(hidden) > (mass_threshold(len(held)) if shown else 0):
        return (
            f"the list leaves out {counted(len(hidden), 'document')} that the registry still has, such as "
            f"{min(hidden)}, so it may leave out others"
        )
    return ""
