"""What the replies of a ledger show about each other: which left out a row, which may be cut, what the count is."""

from collections import defaultdict
from collections.abc import Sequence, Set
from itertools import combinations, dropwhile

from certpipe.collect.evidence.ledger import Ledger, Reading
from certpipe.model.listing import Slice
from certpipe.model.proof import End, Purpose


def joins(one: Reading, other: Reading) -> bool:
    """Whether the other runs into the end of this one, and up it. Only a true reversal leaves nothing between them."""
    if {one.end, other.end} & {End.REPEATED, End.GAPPED, End.STRAY}:
        return False
    overlap = list(dropwhile(lambda source_id: source_id not in one.ids, other.ids))
    return len(one.ids) > 1 and bool(overlap) and all(a == b for a, b in zip(overlap, reversed(one.ids), strict=False))


class Replies:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.own = [reading for reading in ledger.readings if reading.query.own and not reading.query.start]
        self.of: defaultdict[Slice, list[Reading]] = defaultdict(list)
        for reading in self.own:
            self.of[reading.query.cuts].append(reading)
        self.ignored_axes = self._ignored_axes()
        self.longest = max((len(reading.ids) for reading in self.own), default=0)
        self.totals = [total for reading in self.of[()] for total in reading.totals]
        self._placeholder = self._count_is_constant()
        highest = max(self.totals, default=-1)
        self.count = highest if highest >= len(ledger.rows) and not self._placeholder else None  # if believable
        self.arrived = self._arrived()
        self.joined: set[Slice] = set()  # slices whose two ends have met
        self.unsorted = not ledger.listing.heeds_order
        for cuts, readings in self.of.items():
            for one, other in combinations(readings, 2):
                if one.query.descending != other.query.descending and len(one.ids) > 1:
                    if joins(one, other):
                        self.joined.add(cuts)
                    elif not other.ids.keys().isdisjoint(one.ids):
                        self.unsorted = True
        # A reply that ends cleanly without a row which it owes has been cut there, for all that anyone can tell.
        self.cut_at = {
            len(each.ids) for each in self.own if each.end is End.WHOLE and self.refutes(each, each.ids.keys())
        }
        self.wider = self.answered_again(Purpose.WIDER)

    def left_out(self, cuts: Slice, ids: Set[str]) -> Set[str]:
        """The axiom: a query must show every known id that it admits."""
        return self.ledger.members(cuts).keys() - ids - self.arrived

    def refutes(self, reading: Reading, ids: Set[str]) -> bool:
        return self._is_short(reading, ids) or bool(self.left_out(reading.query.cuts, ids))

    def counts_more(self, reading: Reading) -> bool:
        """Whether a slice that was read to its end counts rows that nothing has shown."""
        known = self.ledger.members(reading.query.cuts).keys() | reading.ids.keys()
        return reading.end is End.WHOLE and self._is_short(reading, known)

    def _is_short(self, reading: Reading, ids: Set[str]) -> bool:
        return not self._placeholder and bool(reading.totals) and reading.totals[0] > len(ids) + reading.duplicates

    def may_be_cut(self, cuts: Slice, rows: int) -> bool:
        """A cap has one length. So it is that of the longest reply, or of one that left out a row."""
        if rows < 2 or cuts in self.joined or (rows < self.longest and rows not in self.cut_at):
            return False
        return not any(self.outruns(reading, rows) for reading in self.wider)

    def outruns(self, wider: Reading, rows: int) -> bool:
        return max(len(wider.ids), *(wider.totals if self.count is not None else ()), 0) > rows

    def asked(self, purpose: Purpose) -> list[Reading]:
        return [reading for reading in self.ledger.readings if reading.query.purpose is purpose]

    def answered_again(self, purpose: Purpose) -> Sequence[Reading]:
        """Another list speaks for this one only between two of its answers. Or an outage's end could hide its start."""
        readings = self.ledger.readings
        last = max((place for place, reading in enumerate(readings) if reading.query.own), default=0)
        return [reading for reading in readings[:last] if reading.query.purpose is purpose]

    def _ignored_axes(self) -> set[str]:
        ignored, firsts = set(), dict[tuple[Slice, str, str], str]()
        for reading in self.own:
            if not (cuts := reading.query.cuts):
                continue
            name, value = cuts[-1]
            if reading.ignored_axis or reading.end is End.REFUSED:
                ignored.add(reading.ignored_axis or name)
            # Rows that do not show where they belong still cannot be in two parts.
            first = next(iter(reading.ids), "")
            untold = first in self.ledger.rows and self.ledger.axes[name].admits(value, self.ledger.rows[first]) is None
            if untold and firsts.setdefault((cuts[:-1], name, first), value) != value:
                ignored.add(name)
        return ignored

    def _count_is_constant(self) -> bool:
        """Whether every query claims one count, and even some that show different rows and do not match it."""
        claiming = [each for each in self.ledger.readings if each.totals]
        if len({total for each in claiming for total in each.totals}) != 1:
            return False
        if not self.longest:
            return any(each.ids and not each.matches_count for each in claiming)
        parts = (each for each in claiming if each.query.cuts and each.end is End.WHOLE and not each.matches_count)
        return any(
            one.query.cuts[-1].axis == other.query.cuts[-1].axis
            and one.query.cuts[-1] != other.query.cuts[-1]
            and (one.ids or other.ids)
            and one.ids.keys().isdisjoint(other.ids)
            for one, other in combinations(parts, 2)
        )

    def _arrived(self) -> set[str]:
        """The rows that have come during the walk, as far as the count has risen by them. No reading owes those."""
        new = {
            source_id
            for reading in self.asked(Purpose.HEAD)
            if reading is not self.own[0]
            for source_id in reading.news
        }
        return new if self.count is not None and len(new) <= self.count - self.totals[0] else set()
