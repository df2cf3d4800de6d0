"""Slices a list by one of its plans, until each slice can be read whole.

Which slices are chosen is strategy. Any choice covers the list, and `assess` judges only what the slices showed.
"""

from collections.abc import Set
from dataclasses import replace
from typing import NamedTuple

from certpipe.collect.evidence.ledger import Query, Reading
from certpipe.collect.evidence.replies import Replies, joins
from certpipe.model.listing import Axis, Cut, Slice
from certpipe.model.proof import End, Purpose

GLANCE = 10  # rows, where a page is asked for only to see how it begins
SAMPLE = 1000  # rows of a slice, read without an axis, that show whether the axis leaves any out


class Part(NamedTuple):
    reading: Reading
    ids: Set[str]
    sound: bool  # it was read to its end, and shows all that it is known to have


class Cover:
    def __init__(self, replies: Replies, number: int) -> None:
        self._replies, self._ledger, self.number = replies, replies.ledger, number
        self._plan = self._ledger.listing.plans[number]
        self.parts: list[Part] = []
        self.asks: list[Query] = []  # none, once it is finished
        self.blind: set[str] = set()  # the axes that it uses, and that leave some rows in no part
        self.split: dict[Slice, bool] = {}  # by an axis that leaves none; and whether that was seen to be needed
        self._visit(())
        self.ids: set[str] = set() if self.asks else set().union(*(part.ids for part in self.parts))
        reaches_most = 2 * len(self.ids) > len(self._ledger.rows) or not self._ledger.rows
        self.sound = not self.asks and reaches_most and all(part.sound for part in self.parts)

    def in_doubt(self) -> list[Reading]:
        """Its slices that may be cut."""
        return [part.reading for part in self.parts if self._replies.may_be_cut(part.reading.query.cuts, len(part.ids))]

    def other_end(self, reading: Reading) -> list[Query]:
        """The query that reads a slice backwards until it meets this reading, if that is still worth asking."""
        if self._replies.unsorted or not reading.ids or self._find(Purpose.BACK, reading.query.cuts):
            return []
        query = reading.query
        size = min(GLANCE, query.size) if reading.matches_count else query.size
        back = replace(query, purpose=Purpose.BACK, descending=not query.descending, size=size, meet=reading.ids)
        return [replace(back, enough=None, expected=None)]

    def _visit(self, cuts: Slice) -> None:
        replies, reading = self._replies, self._find(Purpose.COVER, cuts)
        axis = next((a for a in self._plan.axes if a.name not in replies.ignored_axes and a.parts(cuts)), None)
        if reading is None:
            if axis and self._is_too_long(cuts, axis):
                return self._split(cuts, axis, needed=False)
            return self.asks.append(self._query(cuts, axis))
        back, known = self._find(Purpose.BACK, cuts), self._ledger.members(cuts).keys()
        ids: Set[str] = reading.ids.keys()
        ended = reading.end is End.WHOLE
        if back and joins(reading, back):
            ids, ended = ids | back.ids.keys(), reading.end in (End.WHOLE, End.CAPPED)
        elif reading.end is End.ENOUGH and replies.count is not None and reading.totals == [reading.query.expected]:
            ids, ended = known, True  # its count stands for the rest of its pages
        refuted = ended and replies.refutes(reading, ids)
        at_a_page_end = len(reading.pages) > 2 and reading.pages[-2:] == [reading.pages[0], 0] and not reading.totals
        if (reading.end is End.CAPPED or refuted or at_a_page_end) and (asks := self.other_end(reading)):
            return self.asks.extend(asks)
        at_the_cap = len(ids) == replies.longest > 1 and len(ids) in replies.cut_at
        unproved = bool(cuts) and bool(replies.unsorted or back) and replies.may_be_cut(cuts, len(ids))
        if axis and (not ended or at_the_cap or unproved or (refuted and len(reading.ids) == replies.longest > 1)):
            return self._split(cuts, axis, needed=reading.end is End.CAPPED)
        return self.parts.append(Part(reading, ids, ended and not refuted and not at_the_cap))

    def _is_too_long(self, cuts: Slice, axis: Axis) -> bool:
        replies, known = self._replies, len(self._ledger.members(cuts))
        if (self._plan.always_split and not cuts) or (axis.total and cuts in self._ledger.long_slices):
            return True
        if not self.number or known < 2:
            return False
        if replies.unsorted:
            return bool(cuts) and known >= replies.longest
        return known >= 2 * replies.longest and any(reading.end is End.CAPPED for reading in replies.own)

    def _split(self, cuts: Slice, axis: Axis, *, needed: bool) -> None:
        if axis.total:
            self.split[cuts] = needed
        elif axis.name not in dict(cuts) and not self._reaches_a_sample(cuts, axis):
            self.blind.add(axis.name)
        for value in axis.parts(cuts):
            self._visit((*cuts, Cut(axis.name, value)))

    def _reaches_a_sample(self, cuts: Slice, axis: Axis) -> bool:
        """The last resort for a slice of a very long list. No known row of the list may lie outside the axis."""
        sampled = set().union(*(reading.ids for reading in self._replies.of.get(cuts, ())))
        if not cuts or len(sampled) < SAMPLE:
            return False
        reached = set().union(*(self._ledger.members((Cut(axis.name, value),)) for value in axis.parts(())))
        return len(reached) == len(self._ledger.rows)

    def _query(self, cuts: Slice, axis: Axis | None) -> Query:
        replies, listing, size = self._replies, self._ledger.listing, self._plan.page_size
        # A register that serves shorter pages than it is asked for may still skip by the longer size.
        if any(all(each.pages[1:2] or [0]) and each.pages[0] < each.query.size for each in replies.own):
            size = size if listing.by_key else min(size, self._ledger.longest_page)
        all_known = bool(cuts) and self.number > 0 and replies.count == len(self._ledger.rows)
        return Query(
            purpose=Purpose.COVER,
            plan=self.number,
            cuts=cuts,
            size=size,
            descending=self._plan.descending,
            enough=listing.split_at if axis and axis.total else None,
            expected=len(self._ledger.members(cuts)) if all_known else None,
            can_split=axis is not None,
        )

    def _find(self, purpose: Purpose, cuts: Slice) -> Reading | None:
        readings = self._replies.of.get(cuts, ())
        return next((r for r in readings if r.query.purpose is purpose and r.query.plan == self.number), None)
