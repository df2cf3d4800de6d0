"""The verdict on a body that has no list, and whose serials are counted through."""

from collections.abc import Iterator, Mapping, Set
from itertools import groupby, pairwise
from typing import NamedTuple

from certpipe.model.proof import Asked, Ground, Proof, Purpose


class Count(NamedTuple):
    """Each serial from `floor` to `frontier` has been answered for."""

    start: str  # the number that the count began with
    floor: int
    frontier: int
    looked_to: int
    look_ahead: int
    found: Mapping[int, str]  # the numbers that the registry has shown, by serial
    imported: int  # serials that are held from a file, and were not asked about


def assess_count(count: Count) -> Proof:
    """A count speaks only from a serial that the registry has shown. A lone number beyond it is a slip of the pen."""
    if count.frontier not in count.found:
        return Proof(Ground.UNKNOWN_START, {"start": count.start})
    beyond = sorted(serial for serial in count.found if serial > count.frontier)
    for serial, following in pairwise(beyond):
        if following - serial <= count.look_ahead:
            return Proof(Ground.JUMPED, {"number": count.found[serial]})
    said = [f"each serial from {count.floor} to {count.frontier} is stored or is a recorded hole"]
    if count.frontier < count.floor:
        said = [f"there is no document yet from serial {count.floor} on"]
    said += [f"{count.imported} of them are held from an import, and were not asked about"] * bool(count.imported)
    said += [f"it looked as far as serial {count.looked_to}"]
    said += [f"serials below {count.floor} were not asked about"] * (count.floor > 1)
    said += [f"{count.found[serial]} stands alone beyond the cursor, and is stored" for serial in beyond[:1]]
    return Proof.saying(Ground.SERIALS, "; ".join(said))


def outline_count(hits: Set[int], misses: Set[int]) -> Iterator[Asked]:
    """A line for each run of serials that were asked for, and answered alike."""
    ranked = enumerate(sorted(hits | misses))
    for (_, hit), run in groupby(ranked, key=lambda each: (each[1] - each[0], each[1] in hits)):
        serials = [serial for _, serial in run]
        span = f"serials {serials[0]} to {serials[-1]}" if serials[1:] else f"serial {serials[0]}"
        yield Asked("", Purpose.SEARCH, len(serials) * hit, filters=span)
