"""One reading of a partition: slices, split until each can be read whole."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from certpipe.collect.concurrency import task_group
from certpipe.collect.listing.passes import End, Pager, Pass
from certpipe.collect.listing.survey import Survey
from certpipe.model.listing import Axis, Cut, Facets, PageQuery, Plan, Row, Slice


@dataclass(slots=True)
class Node:
    """A slice that was read, or split along `axis`."""

    ids: set[str] = field(default_factory=set)
    rows: int = 0
    duplicates: int = 0
    problem: str = ""
    axis: Axis | None = None
    children: dict[str, "Node"] = field(default_factory=dict)
    order: int = 0  # a hash of the ids as they came

    def nodes(self) -> Iterator["Node"]:
        yield self
        for child in self.children.values():
            yield from child.nodes()

    def reaches(self, facets: Facets) -> bool:
        """Whether this slicing is bound to show a row."""
        return any(self.slices_for(facets))

    def slices_for(self, facets: Facets) -> Iterator["Node"]:
        if self.axis is None:
            yield self
            return
        for value, child in self.children.items():
            if self.axis.admits(value, facets):
                yield from child.slices_for(facets)


class Reading:
    def __init__(self, root: Node, total: int | None, head: list[str]) -> None:
        self.root = root
        self.total = total
        self.head = head  # the first ids of the unsliced list, if it was read
        nodes = list(root.nodes())
        self.ids: set[str] = set().union(*(node.ids for node in nodes))
        self.rows = sum(node.rows for node in nodes)
        self.duplicates = sum(node.duplicates for node in nodes)
        self.runs = {(len(node.ids), node.order) for node in nodes if node.ids}  # what the replies looked like
        self.sets = {(len(node.ids), hash(frozenset(node.ids))) for node in nodes if node.ids}  # whatever the order
        self.problems = [node.problem for node in nodes if node.problem]

    def doubt_slices_of(self, rows: int) -> None:
        if any(node.rows == rows for node in self.root.nodes()):
            self.problems.append(f"a slice has {rows} rows, and the registry cuts its lists there without a sign")


@dataclass(slots=True)
class _Step:
    """A cut, with the parts in which its siblings have shown rows whose own fields do not tell."""

    axis: Axis
    value: str
    claims: dict[str, str]


class _FilterIgnored(Exception):
    def __init__(self, axis: str) -> None:
        self.axis = axis


class Reader:
    def __init__(self, survey: Survey, plan: Plan, earlier: Sequence[Reading]) -> None:
        self._survey, self._plan = survey, plan
        self._is_first = not earlier
        self._used_roots = {reading.root.axis.name for reading in earlier[-1:] if reading.root.axis}
        self._total = earlier[0].total if earlier else None
        self._root_pass: Pass | None = None
        self._claims_all: dict[Slice, tuple[Slice, set[str]]] = {}  # by slice, its first part with the whole's count

    async def read(self) -> Reading:
        root = await self._slice(())
        first = self._root_pass
        return Reading(root, first.total if first else None, list(first.ids)[:10] if first else [])

    async def _slice(self, steps: tuple[_Step, ...]) -> Node:
        cuts = _cuts(steps)
        while True:
            axis = self._next_axis(cuts)
            if not (axis and self._plan.always_split and not cuts):
                async with self._survey.turns:
                    done = await self._read_whole(steps, axis)
                whole = done.end in (End.WHOLE, End.MET)
                if whole or axis is None:
                    name = ", ".join(f"{cut.axis} {cut.value}" for cut in cuts) or "the list"
                    problem = "" if whole else f"{name} {done.end.value}"
                    return Node(set(done.ids), done.rows, done.duplicates, problem, order=hash(tuple(done.ids)))
            assert axis
            try:
                return await self._split(steps, axis)
            except _FilterIgnored as ignored:
                if ignored.axis != axis.name or any(cut.axis == axis.name for cut in cuts):
                    raise
                self._survey.ignored_axes.add(axis.name)

    def _next_axis(self, cuts: Slice) -> Axis | None:
        usable = [axis for axis in self._plan.axes if axis.name not in self._survey.ignored_axes and axis.parts(cuts)]
        fresh = [axis for axis in usable if cuts or axis.name not in self._used_roots]
        return next(iter(fresh or usable), None)

    async def _split(self, steps: tuple[_Step, ...], axis: Axis) -> Node:
        claims: dict[str, str] = {}
        async with task_group() as group:
            tasks = {
                value: group.create_task(self._slice((*steps, _Step(axis, value, claims))))
                for value in axis.parts(_cuts(steps))
            }
        return Node(axis=axis, children={value: task.result() for value, task in tasks.items()})

    async def _read_whole(self, steps: tuple[_Step, ...], axis: Axis | None) -> Pass:
        """An axis that leaves rows behind is the last resort: before it, the slice is read from both ends."""
        survey, descending = self._survey, self._plan.descending
        lossless = axis is not None and axis.total

        async def run(descending: bool, by_id: bool, meet: Pass | None = None) -> Pass:
            size = min(self._plan.page_size, survey.served_size or self._plan.page_size)
            query = PageQuery(cuts=_cuts(steps), size=size, descending=descending, by_id=by_id)
            pager = Pager(survey, query, lambda rows: _check(steps, rows))
            may_be_large = lossless and not self._is_known_small(steps)
            return await pager.run(stop_if_large=may_be_large, stop_if_flawed=axis is not None, meet=meet)

        by_id = not self._is_first or survey.unstable or (bool(steps) and not lossless)
        done = await run(descending, by_id)
        if not steps:
            self._root_pass = done
        elif done.total and done.total == self._root_total() and done.end is End.WHOLE and not done.matches_count:
            # One part may hold the whole list. Two that share no row cannot.
            cuts = _cuts(steps)
            other, its_ids = self._claims_all.setdefault(cuts[:-1], (cuts, set(done.ids)))
            survey.counts_are_constant |= other != cuts and its_ids.isdisjoint(done.ids)
        both_ends = not lossless and done.end in (End.CAPPED, End.ROUND)
        if not by_id and (both_ends or (done.end is End.REPEATED and axis is not None)):
            survey.unstable |= done.end is End.REPEATED
            done = await run(descending, True)
        if not lossless and done.end in (End.CAPPED, End.ROUND):
            back = await run(not descending, True, meet=done)
            if back.end is End.MET:
                ids = done.ids | back.ids
                return Pass(End.MET, ids, len(ids), total=done.total)
        if survey.careful and axis and done.end is End.WHOLE and len(done.lengths) > 1 and self._skipped(steps, done):
            done.end = End.GAPPED
        return done

    def _is_known_small(self, steps: Sequence[_Step]) -> bool:
        """An earlier reading tells how large a slice is, which saves the request that would."""
        limit = self._survey.listing.split_at
        if self._is_first or not limit or not steps:
            return False
        fitting = sum(
            all(step.axis.admits(step.value, facets) is not False for step in steps)
            for facets in self._survey.seen.values()
        )
        return fitting < 0.9 * limit

    def _skipped(self, steps: Sequence[_Step], done: Pass) -> bool:
        """A last page that lost rows looks like any last page. But another reading has shown those rows."""
        return any(
            source_id not in done.ids and all(step.axis.admits(step.value, facets) for step in steps)
            for source_id, facets in self._survey.seen.items()
        )

    def _root_total(self) -> int | None:
        return self._root_pass.total if self._root_pass else self._total


def _cuts(steps: Sequence[_Step]) -> Slice:
    return tuple(Cut(step.axis.name, step.value) for step in steps)


def _check(steps: Sequence[_Step], rows: Sequence[Row]) -> None:
    """A register ignores a filter without any error."""
    for step in steps:
        for row in rows:
            fits = step.axis.admits(step.value, row.facets)
            if fits is False or (fits is None and step.claims.setdefault(row.source_id, step.value) != step.value):
                raise _FilterIgnored(step.axis.name)
