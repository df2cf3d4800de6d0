"""Whether readings vouch for each other. Ids are compared, never counts."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from certpipe.collect.listing.reading import Reading
from certpipe.model.listing import Facets


def two_agree(readings: Sequence[Reading], seen: Mapping[str, Facets], ordered: bool) -> bool:
    return any(are_two(first, second, ordered) for first, second in agreeing(readings, seen))


def are_two(first: Reading, second: Reading, ordered: bool) -> bool:
    """Whether the replies show that the second was sliced or ordered in another way, and not merely asked so.

    A register that ignores both the filter and the order sends the same rows twice, and would cut both at one place.
    """
    one, other = (first.runs, second.runs) if ordered else (first.sets, second.sets)
    return not first.ids or (one != other and all(rows == 1 for rows, _ in one & other))


def is_round(readings: Sequence[Reading], rows: int) -> bool:
    """A cap that comes before the sort cuts both orders alike. With no slices, only the list's length betrays it."""
    return rows >= 100 and rows % 50 == 0 and not any(reading.root.axis for reading in readings)


def silent_cap(readings: Sequence[Reading], seen: Mapping[str, Facets]) -> int | None:
    """The length of the longest slices, if one of them ended cleanly without a row that it was bound to show."""
    longest = max(node.rows for reading in readings for node in reading.root.nodes())
    short = (node for each in readings for i in seen.keys() - each.ids for node in each.root.slices_for(seen[i]))
    return longest if longest > 1 and any(node.rows == longest and not node.problem for node in short) else None


def agreeing(readings: Sequence[Reading], seen: Mapping[str, Facets]) -> Iterator[tuple[Reading, Reading]]:
    """The pairs of clean readings that each hold every row that any page showed, bar those out of its reach.

    If both slicings are seen to have blind spots, rows may hide where the spots overlap. Then, and when one reading is
    excused from much of the day, a third reading has to look first.
    """
    clean = {reading: seen.keys() - reading.ids for reading in readings if not reading.problems}
    misses = {
        reading: missed for reading, missed in clean.items() if not any(reading.root.reaches(seen[i]) for i in missed)
    }
    for first, second in combinations(misses, 2):
        if misses[first] & misses[second]:
            continue
        blind = [bool(misses[reading]) or _has_blind_spot(reading, seen) for reading in (first, second)]
        excused = len(misses[first] | misses[second])
        if len(readings) > 2 or (not all(blind) and excused <= max(5, len(seen) // 10)):
            yield first, second


def disagreement(readings: Sequence[Reading], seen: Mapping[str, Facets]) -> str:
    if any(agreeing(readings, seen)):
        return (
            f"the same {len(seen)} rows came however they were asked for, so the list may be cut short without a sign"
        )
    found = ", ".join(str(len(reading.ids)) for reading in readings)
    problem = next((problem for reading in reversed(readings) for problem in reading.problems), "")
    return f"no two readings agree: they found {found} of the {len(seen)} rows that were shown" + (
        f"; {problem}" if problem else ""
    )


def _has_blind_spot(reading: Reading, seen: Mapping[str, Facets]) -> bool:
    """Rows that fit no part of an axis turned up elsewhere, so the slices that were split along it may hide more."""
    axes = {node.axis for node in reading.root.nodes() if node.axis and not node.axis.total}
    return any(
        not any(axis.admits(value, facets) for value in parts)
        for axis in axes
        if (parts := axis.parts(()))
        for facets in seen.values()
    )
