"""What a registry does not show is believed only after a proof. Both walkers ask here whether one is needed."""

from collections.abc import Collection, Set


def needs_proof(shown: Collection[str], expected: Set[str] = frozenset()) -> bool:
    """Whether a query has shown nothing, or has left out what the store says that it should show.

    The proof of the first is a control of the same register and form, and that of the second is each document's card.
    """
    return not shown or any(each not in shown for each in expected)
