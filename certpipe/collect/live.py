"""Asks one registry about some numbers now, and stores what it shows."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from certpipe.clean.number import fold, match_key, parse_number
from certpipe.clean.typed_number import ANY_YEAR
from certpipe.collect.cards.intake import CardIntake
from certpipe.collect.concurrency import task_group
from certpipe.collect.judge import recheck_left
from certpipe.collect.link import Link, connect
from certpipe.collect.runtime import Runtime
from certpipe.ingest.claims import denied_numbers
from certpipe.ingest.commit import commit_claims
from certpipe.language import term, tr
from certpipe.model.document import Kind
from certpipe.model.errors import RegistryError, RequestFailed, SettingsError
from certpipe.model.lookup import Finds, Search, Shown
from certpipe.model.partition import Partition
from certpipe.model.record import BY_NUMBER, FILE_RANK, Via
from certpipe.model.source import Source
from certpipe.sources import source_named
from certpipe.store.coverage import runs
from certpipe.store.coverage.witnessed import Witness
from certpipe.store.facts import archive
from certpipe.store.records.matches import Match

GROUP = 100  # numbers between two commits, so that a kill loses little
FAILURES_IN_A_ROW = 3
_LOG = logging.getLogger("certpipe")


@dataclass(frozen=True)
class Sought:
    text: str
    keys: tuple[str, ...] = ()  # of all that it may mean, the likeliest first
    held: tuple[tuple[str, Kind, str], ...] = ()  # the records that it is known by: source, kind and id

    def is_meant_by(self, number: str) -> bool:
        key = match_key(number)
        return bool(key) and (key in self.keys or key[:-2] + ANY_YEAR in self.keys)


class LookupResult(NamedTuple):
    found: bool
    problem: str = ""  # why the registry's word is not known. With neither, it has no such document


async def look_up(
    runtime: Runtime,
    source_type: type[Source],
    wanted: Sequence[Sought],
    on_done: Callable[[int], None],
) -> dict[Sought, LookupResult]:
    """A registry's failure, or a missing credential, is an outcome and not an error."""
    outcomes: dict[Sought, LookupResult] = {}
    try:
        source = runtime.settings.source(source_type)
        async with connect(replace(runtime, urgent=True), source) as link:
            asker, timer = Asker(link), asyncio.get_running_loop().time()
            for start in range(0, len(wanted), GROUP):
                outcomes |= await asker.ask(wanted[start : start + GROUP], on_done)
            seconds = asyncio.get_running_loop().time() - timer
            found = sum(outcome.found for outcome in outcomes.values())
            runs.add(runtime.database, link.run_entry("look_up", source.kinds[0], seconds, found))
    except SettingsError as error:
        _LOG.warning("%s", error)
        return dict.fromkeys(wanted, LookupResult(False, tr("certpipe is not set up for it")))
    return outcomes


def store_denials(
    runtime: Runtime, register: type[Source], held: Iterable[Match | Witness], *, alone: bool = True
) -> None:
    """Its country's registers have none of these numbers. A record that they hold by its id was denied by that id.

    If it is not `alone`, another may have them, so its word stands against no copy but a line that names it.
    """
    keys: dict[tuple[str, Kind], set[str]] = defaultdict(set)
    for match in held:
        if match.source_id.startswith(BY_NUMBER):
            keys[match.source, Kind(match.kind)].add(match.number_key)
        elif source_named(match.source).rank > register.rank:
            keys[register.name, Kind(match.kind)].add(match.number_key)
    for (name, kind), numbers in keys.items():
        source = runtime.settings.source(source_named(name))
        said = denied_numbers(source, kind, numbers, register.rank if alone else FILE_RANK, runtime.clock())
        commit_claims(runtime.database, source, kind, archive.framed([]), said, said)


class Asker:
    def __init__(self, link: Link) -> None:
        self._link, self._source = link, link.source
        self._examples: dict[Kind | None, list[str]] = defaultdict(list)  # numbers that the registry has shown
        self._failures: list[RegistryError] = []
        self._logged: set[str] = set()

    async def ask(self, wanted: Sequence[Sought], on_done: Callable[[int], None]) -> dict[Sought, LookupResult]:
        """A miss is believed only if it comes before a control, and again between that and a second one."""
        hits: dict[Sought, list[Shown]] = {}
        problems: dict[Sought, str] = {}
        lanes = asyncio.Semaphore(self._link.lanes)

        async def take(sought: Sought, steps: Iterable[Sequence[Search]]) -> None:
            async with lanes:
                try:
                    hits[sought], problems[sought] = await self._seek(sought, steps)
                except RegistryError as error:
                    hits[sought], problems[sought] = [], self._explained(error)
                on_done(bool(hits[sought] or problems[sought]))

        steps = {sought: self._steps(sought) for sought in wanted}
        missed = [sought for sought in wanted if steps[sought]]
        for turn in (slice(None, -1), slice(-1, None)):
            async with task_group() as group:
                for sought in missed:
                    group.create_task(take(sought, steps[sought][turn] or steps[sought]))
            missed = [sought for sought in missed if not hits[sought] and not problems[sought]]
            for kind in dict.fromkeys(search.kind for sought in missed for search in steps[sought][-1]):
                if doubt := await self._control(kind, widest=turn.start is not None):
                    problems |= {sought: doubt for sought in missed if kind in {s.kind for s in steps[sought][-1]}}
            missed = [sought for sought in missed if not problems[sought]]
        on_done(len(missed))
        return await self._store(wanted, hits, problems)

    def _steps(self, sought: Sought) -> list[list[Search]]:
        """Where a number can be read in several ways, only the widest search covers them all."""
        plans = [plan for key in sought.keys if (plan := self._source.searches(key, sought.text))]
        if all(plan == plans[0] for plan in plans):
            return plans[0] if plans else []
        widest = dict.fromkeys(search for plan in plans for search in plan[-1])
        return [[s for s in widest if not any(o != s and o.kind is s.kind and o.text in s.text for o in widest)]]

    async def _seek(self, sought: Sought, steps: Iterable[Sequence[Search]]) -> tuple[list[Shown], str]:
        doubt = ""
        for step in steps:
            found = [await self._find(search) for search in step]
            doubt = next((each.doubt for each in found if each.doubt), "")
            if hits := [shown for each in found for shown in each.rows if sought.is_meant_by(shown.number)]:
                return hits, doubt
        return [], doubt

    async def _find(self, search: Search) -> Finds:
        if len(self._failures) >= FAILURES_IN_A_ROW:
            raise self._failures[-1]
        try:
            found = await self._link.client.find(search)
        except RequestFailed as error:
            self._failures.append(error)
            raise
        self._failures.clear()
        text = _squeezed(search.text)[-5:]
        if any(shown.number and text not in _squeezed(shown.number) for shown in found.rows):
            return Finds(found.rows, tr("the registry ignored the search, and showed other numbers"))
        self._examples[search.kind] = [*(shown.number for shown in found.rows), *self._examples[search.kind]][:20]
        return found

    async def _control(self, kind: Kind | None, *, widest: bool) -> str:
        """Why a miss proves nothing: a number that the registry has shown must be found by the same form of search."""
        try:
            if not any(map(parse_number, self._examples[kind])):
                await self._find(Search(kind, ""))
            for number in [number for number in self._examples[kind] if parse_number(number)][:3]:
                known = Sought(number, (match_key(number),))
                plan = self._source.searches(known.keys[0], number)
                steps = ([s._replace(kind=kind) for s in step[:1]] for step in (plan[-1:] if widest else plan))
                if (await self._seek(known, steps))[0]:
                    return ""
        except RegistryError as error:
            return self._explained(error)
        return tr("the registry answers, but its search does not find even a document that it is known to have")

    async def _store(
        self, wanted: Sequence[Sought], hits: dict[Sought, list[Shown]], problems: dict[Sought, str]
    ) -> dict[Sought, LookupResult]:
        """A record that the search has not shown is asked for by its id, which tells whether it has vanished."""
        rows: dict[Kind, dict[str, list[Shown]]] = defaultdict(lambda: defaultdict(list))
        by_id: dict[Kind, set[str]] = defaultdict(set)
        for sought in wanted:
            for shown in hits.get(sought, ()):
                try:
                    placed = await self._with_kind(shown)
                    rows[placed.kind][placed.partition_key].append(placed)
                except RegistryError as error:
                    problems[sought] = self._explained(error)
            ids = {shown.row.source_id for shown in hits.get(sought, ())}
            for name, kind, source_id in () if problems.get(sought) else sought.held:
                by_id[kind] |= {source_id} - ids if name == self._source.name else set()
        failed: dict[str, RegistryError] = {}
        absent: set[str] = set()
        for kind in rows.keys() | {kind for kind, ids in by_id.items() if ids}:
            absent |= await self._commit(kind, rows[kind], by_id[kind], failed)
        outcomes = {}
        for sought in wanted:
            ids = {shown.row.source_id for shown in hits.get(sought, ())}
            ids |= {i for _, kind, i in sought.held if i in by_id[kind]} - absent
            problem = problems.get(sought) or next((self._explained(failed[i]) for i in ids if i in failed), "")
            if not problem and sought not in hits and all(name != self._source.name for name, *_ in sought.held):
                problem = tr("its registry cannot be searched for a number of this form")
            outcomes[sought] = LookupResult(bool(ids) and not problem, problem)
        return outcomes

    async def _with_kind(self, shown: Shown) -> Shown:
        row, client = shown.row, self._link.client
        if row.kind_in_card and (card := await client.card(shown.kind, row.handle or row.source_id)):
            return shown._replace(kind=await client.kind_of(card) or shown.kind, row=replace(row, card=card))
        return shown

    async def _commit(
        self, kind: Kind, rows: dict[str, list[Shown]], ids: set[str], failed: dict[str, RegistryError]
    ) -> set[str]:
        """Returns the ids that the registry denies having."""
        link, source = self._link, self._source
        found = [shown.row for each in rows.values() for shown in each]
        cards = not all(row.whole or (source.finds_suffice and row.shows_status) for row in found)
        async with CardIntake.opened(link, kind, rows_only=not cards, force=cards) as intake:
            for key, each in rows.items():
                await intake.offer(Partition(source.name, kind, key), [shown.row for shown in each])
            await intake.ask_for(dict.fromkeys(sorted(ids), ("", "")), Via.LOOK_UP)
            await intake.drain()
            absent = set(intake.absent)
            await intake.settle_absent(len(ids))
        failed |= intake.failed
        intake.writer.left_partitions |= rows.keys() | intake.writer.carded_partitions
        recheck_left(link.runtime.database, source.name, kind, intake.writer, link.runtime.clock())
        return absent - failed.keys()

    def _explained(self, error: RegistryError) -> str:
        """The cause, for whoever reads the checked list. What to do about it is for the operator."""
        if error.cause not in self._logged:
            self._logged.add(error.cause)
            _LOG.warning("%s: %s. %s", self._source.name, error, error.cause.advice(self._source.name))
        return term(error.cause)


def _squeezed(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text)))
