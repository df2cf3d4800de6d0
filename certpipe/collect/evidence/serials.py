"""The verdict on a body that has no list, and whose serials are counted through."""

from collections.abc import Iterator, Mapping, Set
from itertools import groupby, pairwise
from typing import NamedTuple

from certpipe.language import tr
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
    first, last = str(count.floor), str(count.frontier)
    said = [tr("each serial from {first} to {last} is stored or is a recorded hole", first=first, last=last)]
    if count.frontier < count.floor:
        said = [tr("there is no document yet from serial {first} on", first=first)]
    if count.imported:
        said.append(tr("{count} of them are held from an import, and were not asked about", count=count.imported))
    said.append(tr("it looked as far as serial {last}", last=str(count.looked_to)))
    said += [tr("serials below {first} were not asked about", first=first)] * (count.floor > 1)
    said += [tr("{number} stands alone beyond the cursor, and is stored", number=count.found[n]) for n in beyond[:1]]
    return Proof.saying(Ground.SERIALS, "; ".join(said))


def outline_count(hits: Set[int], misses: Set[int]) -> Iterator[Asked]:
    """A line for each run of serials that were asked for, and answered alike."""
    ranked = enumerate(sorted(hits | misses))
    for (_, hit), run in groupby(ranked, key=lambda each: (each[1] - each[0], each[1] in hits)):
        serials = [str(serial) for _, serial in run]
        first, last = serials[0], serials[-1]
        span = tr("serials {first} to {last}", first=first, last=last) if serials[1:] else tr("serial {n}", n=first)
        yield Asked("", Purpose.SEARCH, len(serials) * hit, filters=span)
