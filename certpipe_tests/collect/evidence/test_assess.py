"""`assess` against made-up lists, with no server and no store."""

import random
from dataclasses import dataclass, replace
from itertools import product

import pytest

from certpipe.collect.evidence.assess import assess
from certpipe.collect.evidence.ledger import Ledger
from certpipe.collect.evidence.pages import pages_of
from certpipe.model.listing import Axis, Listing, Page, Plan, Row
from certpipe.model.proof import Ground, Proof, Purpose
from certpipe.sources.axes import Beginnings

NUMBERS = Beginnings(["N"], "####")


class Choice(Axis):
    def __init__(self, name):
        self.name = name

    def parts(self, cuts):
        return () if self.name in dict(cuts) else "012"

    def admits(self, value, facets):
        return facets[self.name] == value


@dataclass(frozen=True)
class Manner:
    """What an honest register may be like."""

    size: int
    served: int
    counts: bool
    sorts: bool
    axes: bool
    neighbours: int  # rows of other lists
    pages: int = 10_000
    placeholder: int | None = None  # for a count


@dataclass(frozen=True)
class Lie:
    manner: str
    rows: int = 0
    ids: frozenset = frozenset()
    counted: bool = False  # the count stays true
    axis: str = ""  # only queries that use it
    spell: range = range(10**9)


def rows_of(chance, count, prefix=""):
    numbers = chance.sample(range(10_000), count)
    facets = ({"a": chance.choice("0012"), "b": chance.choice("012"), "number": f"N{n:04}"} for n in numbers)
    return [Row(source_id=f"{prefix}{i:04}", facets=each | {"ours": not prefix}) for i, each in enumerate(facets)]


class Register(Listing):
    def __init__(self, manner, rows, lies=()):
        self.manner, self.rows, self.lies, self.requests, self._matches = manner, rows, lies, 0, {}
        self.others = [Row(source_id=f"other{i}", facets={"ours": False}) for i in range(manner.neighbours)]
        self.max_pages, choices = manner.pages, [Choice("a"), Choice("b")] * manner.axes
        self.plans = [Plan(page_size=manner.size, axes=choices), Plan(page_size=manner.size - 1, descending=False)]
        if manner.axes:
            self.plans.insert(1, Plan(page_size=manner.size, axes=[NUMBERS], always_split=True, descending=False))
            self.plans.append(Plan(page_size=manner.size, axes=choices[::-1], always_split=True))

    def admits(self, facets):
        return facets["ours"]

    def wider(self):
        return self

    async def page(self, query):
        raise NotImplementedError

    def answer(self, query, purpose):
        manner, cuts = self.manner, query.cuts
        lies = [lie for lie in self.lies if self.requests in lie.spell and lie.axis in ("", *dict(cuts))]
        self.requests += 1
        told = {lie.manner for lie in lies}
        rows = {Purpose.CONTROL: self.others, Purpose.WIDER: self.others + self.rows}.get(purpose)
        rows = self._matching(() if "ignores filters" in told else cuts) if rows is None else rows
        total = len(rows)
        for turned in (False, True):
            if turned and query.descending and manner.sorts and "ignores the sort" not in told:
                rows = rows[::-1]
            for lie in sorted(lies, key=lambda lie: lie.manner != "omits"):
                if lie.manner == ("cuts" if turned else "cuts before the sort"):
                    rows, total = rows[: lie.rows], total if lie.counted else min(total, lie.rows)
                elif lie.manner in ("omits", "is blank") and not turned:
                    kept = [row for row in rows if lie.manner == "omits" and row.source_id not in lie.ids]
                    rows, total = kept, total - (0 if lie.counted else len(rows) - len(kept))
        if query.index >= manner.pages:
            return Page(capped=True)
        size, index = min(query.size, manner.served), 0 if "ignores the page" in told else query.index
        page = rows[index * size : (index + 1) * size]
        page = page[: size // 2] if "shortens a page" in told and index == 1 else page
        return Page(rows=page, total=total if manner.counts else manner.placeholder)

    def _matching(self, cuts):
        if cuts and cuts not in self._matches:
            axis = NUMBERS if cuts[-1].axis == NUMBERS.name else Choice(cuts[-1].axis)
            self._matches[cuts] = [row for row in self._matching(cuts[:-1]) if axis.admits(cuts[-1].value, row.facets)]
        return self._matches.get(cuts, self.rows)


def walk(register):
    ledger = Ledger(register)
    while isinstance(step := assess(ledger), list):
        assert step
        for query in step:
            pages = pages_of(ledger, query)
            asked = next(pages)
            with pytest.raises(StopIteration):
                while True:
                    asked = pages.send(register.answer(asked, query.purpose))
    return ledger, step


def lines(ledger):
    return [(r.query.purpose, r.query.cuts, r.query.descending, list(r.ids), r.totals, r.end) for r in ledger.readings]


def manner_of(chance, sizes):
    size, axes = chance.choice(sizes), chance.random() < 0.7
    counts = chance.random() < 0.5
    return Manner(
        size=size,
        served=chance.choice([size, size, size // 2]),
        counts=counts,
        sorts=chance.random() < 0.7,
        axes=axes,
        neighbours=chance.choice([1, 3, 40]),
        pages=chance.choice([10_000, 40]) if axes else 10_000,
        placeholder=chance.choice([None, None, 7777]) if axes and not counts else None,
    )


def lie_of(chance, rows):
    manners = ["cuts", "cuts", "cuts", "cuts before the sort", "omits", "is blank", "shortens a page"]
    start = chance.randrange(6)
    return Lie(
        manner=chance.choice([*manners, "ignores the sort", "ignores filters", "ignores the page"]),
        rows=chance.choice([3, 5, 10, 20]),
        ids=frozenset(row.source_id for row in chance.sample(rows, min(len(rows), chance.choice([1, 3])))),
        counted=chance.random() < 0.3,
        axis=chance.choice(["", "", "", "a", "number"]),
        spell=chance.choice(
            [range(10**9)] * 3 + [range(start, 10**9), range(start, start + chance.choice([1, 3, 10]))]
        ),
    )


def assert_never_falsely_whole(seed):
    chance = random.Random(seed)
    manner, rows = (
        manner_of(chance, [6, 10, 50]),
        rows_of(chance, chance.choice([chance.randrange(8), chance.randrange(40)])),
    )
    lies = [lie_of(chance, rows) for _ in range(chance.choice([1, 1, 2, 3]))]
    ledger, proof = walk(Register(manner, rows, lies))
    shown = [row for row in rows if row.source_id in ledger.rows]
    if not proof.whole or len(shown) == len(rows):
        return proof
    # The twin has only what was shown, and lacks at least the lie that hid the rest. With one lie, it has none.
    choices = [[(), (replace(lie, counted=False),), (replace(lie, counted=True),)] for lie in lies]
    twins = [Register(manner, shown, sum(kept, ())) for kept in product(*choices) if () in kept]
    # Or it has truly withdrawn the rest, at the moment when the liar began to omit them.
    missing = {row.source_id for row in rows} - ledger.rows.keys()
    for lie in (lie for lie in lies if lie.manner == "omits" and lie.ids >= missing and lie.spell.stop == 10**9):
        withdrawal = replace(lie, counted=False, axis="")
        twins.append(Register(manner, rows, [withdrawal if each is lie else each for each in lies]))
    assert any(lines(walk(twin)[0]) == lines(ledger) for twin in twins), (seed, manner, lies)
    # A lasting cut always leaves a sign, unless it comes before the sort.
    steady = all(lie.spell == range(10**9) for lie in lies)
    assert not steady or {lie.manner for lie in lies} & {"omits", "is blank", "cuts before the sort"}, (seed, lies)
    return proof


def assert_proved(length):
    chance = random.Random(length)
    manner = manner_of(chance, [50, 100])
    ledger, proof = walk(Register(manner, rows_of(chance, length)))
    assert (proof.whole, len(ledger.rows)) == (True, length), (manner, proof)


def test_no_list_is_whole_with_an_id_missing_unless_an_honest_twin_gives_the_same_ledger():
    grounds = {assert_never_falsely_whole(seed).ground for seed in range(400)}
    assert grounds >= {Ground.COUNTED, Ground.AGREED, Ground.EMPTY, Ground.SILENT, Ground.MAY_BE_CUT, Ground.DISAGREE}


def test_an_honest_list_is_proved_at_each_length_that_a_cap_might_have():
    for length in (*range(13), *range(50, 1001, 50), 2000, 4000):
        assert_proved(length)


@pytest.mark.slow
@pytest.mark.parametrize("block", range(10))
def test_a_hundred_thousand_lying_registers(block):
    for seed in range(block, 100_000, 10):
        assert_never_falsely_whole(seed)


@pytest.mark.slow
@pytest.mark.parametrize("block", range(5))
def test_an_honest_list_of_any_length_is_proved(block):
    for length in range(block, 5001, 5):
        assert_proved(length)


@pytest.mark.parametrize("numberless", [0, 1])
def test_a_long_slice_that_only_numbers_can_split_is_proved_unless_a_row_has_none(numberless):
    rows = rows_of(random.Random(1), 2400)
    rows[-1].facets["number"] *= not numberless
    register = Register(Manner(100, 100, False, True, True, 1, pages=5), rows)
    register.plans = [Plan(page_size=100, axes=[Choice("a"), NUMBERS]), register.plans[1]]
    ledger, proof = walk(register)
    assert (proof.whole, len(ledger.rows)) == (not numberless, 2400)


def test_an_id_that_another_origin_has_shown_refutes_a_list_that_lacks_it():
    ledger, proof = walk(Register(Manner(10, 10, True, True, False, 1), rows_of(random.Random(1), 25)))
    assert assess(ledger, {"0003"}) == proof
    assert assess(ledger, {"0003", "0077"}) == Proof(Ground.LEAVES_OUT, {"hidden": 1, "example": "0077", "ids": "0077"})


def test_a_row_that_is_withdrawn_between_two_pages_does_not_make_the_count_fit():
    class Shrinking(Register):
        def answer(self, query, purpose):
            self.rows = self.rows[:-1] if self.requests == 1 else self.rows
            return super().answer(query, purpose)

    register = Shrinking(
        replace(manner_of(random.Random(1), [10]), counts=True, sorts=True), rows_of(random.Random(1), 25)
    )
    ledger, proof = walk(register)
    assert not proof.whole or ledger.rows.keys() >= {row.source_id for row in register.rows}
