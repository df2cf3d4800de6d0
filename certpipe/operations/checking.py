"""Verdicts on numbers: from the store, and on request from the registries."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from certpipe.clean.number import issuer_of
from certpipe.collect.runtime import Runtime
from certpipe.model.document import Kind
from certpipe.model.errors import UsageError
from certpipe.model.memory import rare_collections
from certpipe.model.plan import Progress
from certpipe.model.record import BY_NUMBER, Depth
from certpipe.model.source import Source
from certpipe.query.check import Checked, Layout
from certpipe.query.check.answers import Answer, Misses, answers, documents_of
from certpipe.query.check.fit.compare import compare
from certpipe.query.check.fit.finding import Outcome
from certpipe.query.check.fit.goods import Goods
from certpipe.query.check.mentions import Mention, mentions_in, same_page
from certpipe.query.check.resolving import Meant, resolve
from certpipe.sources import SHARED, SOURCES, national_registers, source_named


@rare_collections()
def check_list(runtime: Runtime, layout: Layout, *, live: bool = False, max_age: float | None = None) -> Checked:
    return Checked(layout, _answers(runtime, layout.all_mentions(), layout.all_goods(), live, max_age))


def check_numbers(
    runtime: Runtime,
    numbers: Iterable[str],
    goods: Sequence[Goods] = (),
    *,
    live: bool = False,
    max_age: float | None = None,
) -> list[Answer]:
    """One answer for each, in order. Each text is read as a cell of a list is."""
    rows = [mentions_in(number.strip()) for number in numbers]
    return [
        answer
        for answer in _answers(runtime, rows, [each if any(each) else None for each in goods], live, max_age)
        if answer
    ]


@rare_collections()
def _answers(
    runtime: Runtime,
    rows: Sequence[Sequence[Mention] | None],
    goods: Sequence[Goods | None],
    live: bool,
    max_age: float | None,
) -> list[Answer | None]:
    if max_age is not None and not max_age >= 0:
        raise UsageError("max_age must be a number of days, 0 or more.")
    since = None if max_age is None else runtime.clock() - timedelta(days=min(max_age, 36_500))
    misses = ask_registries(runtime, {mention for row in rows for mention in row or ()}, since) if live else {}
    if live and any(goods):
        _fetch_cards(runtime, [(row, given) for row, given in zip(rows, goods, strict=True) if row and given], misses)
    return answers(runtime.database, rows, since, misses, goods)


def _fetch_cards(runtime: Runtime, rows: Sequence[tuple[Sequence[Mention], Goods]], misses: Misses) -> None:
    """Of the documents that are held as rows of a list, where a row does not show all that the user has stated."""
    from certpipe.collect.live import Sought, look_up

    resolved = resolve(runtime.database, {mention for row, _ in rows for mention in row}, details=True)
    wanted: dict[str, set[Sought]] = defaultdict(set)
    for row, goods in rows:
        for match in documents_of([mention for mention in row if mention not in misses], resolved):
            if match.depth == Depth.ROW and not match.source_id.startswith(BY_NUMBER):
                fit = compare(goods, match)
                if fit.findings.keys() - fit.facts(Outcome.AGREES, Outcome.UNREAD):
                    held = (match.source, Kind(match.kind), match.source_id)
                    wanted[match.source].add(Sought(match.number, (), (held,)))
    for name, each in wanted.items():
        asyncio.run(look_up(runtime, source_named(name), list(each), lambda _: None))


def ask_registries(
    runtime: Runtime,
    mentions: Collection[Mention],
    fresh_since: datetime | None,
    sources: Sequence[type[Source]] = SOURCES,
    most: int | None = None,
) -> dict[Mention, str]:
    """About each number, but those proved since `fresh_since`. Returns those that were not found, with why not."""
    from certpipe.collect.live import LookupResult, Sought, look_up, store_denials

    wanted: dict[tuple[type[Source], ...], dict[Mention, Sought]] = defaultdict(dict)
    resolved = resolve(runtime.database, mentions, fresh_since)
    for mention, meant in sorted(resolved.items(), key=lambda pair: pair[0].text):
        fresh = [m for m in meant.matches if fresh_since and m.as_of >= fresh_since and m.verdict != "ambiguous"]
        # A guess fits what we hold, and the registry may have more.
        if meant.guesses or not fresh or len(fresh) < len(meant.matches):
            keys, held = _keys(mention, meant), _held(mention, meant)
            registers = tuple(source for source in _registers(keys, held) if source in sources)
            if registers and (mention.readable or meant.matches) and sum(map(len, wanted.values())) != most:
                text = meant.matches[0].number if len(meant.matches) == 1 and not meant.guesses else mention.text
                wanted[registers][mention] = Sought(text, keys, held)
    total, done = sum(len(set(each.values())) for each in wanted.values()), 0

    quiet = replace(runtime, progress=lambda _: None)  # the progress is of numbers, not of cards

    def count(more: int) -> None:
        nonlocal done
        done = min(done + more, total)
        runtime.progress(Progress(total, done, 0))

    async def ask(registers: Sequence[type[Source]], numbers: dict[Mention, Sought]) -> dict[Mention, str]:
        """A country's registers in turn. One that cannot be read leaves a miss in the others unproved."""
        missed = dict.fromkeys(numbers.values(), "")
        for source in registers:
            outcomes: dict[Sought, LookupResult] = await look_up(quiet, source, list(missed), count) if missed else {}
            missed = {each: outcome.problem or missed[each] for each, outcome in outcomes.items() if not outcome.found}
        for source in (each for each in SHARED if each in sources and each not in registers):
            # Its word cannot stand for a national record, and its silence proves nothing.
            unheld = [
                each for each, why in missed.items() if why and all(name == source.name for name, *_ in each.held)
            ]
            outcomes = await look_up(quiet, source, unheld, count) if unheld else {}
            missed = {each: why for each, why in missed.items() if not (each in outcomes and outcomes[each].found)}
        # A miss in one of a country's two registers is no denial.
        denied = (m for m, s in numbers.items() if missed.get(s) == "" and [*registers] == _registers(s.keys, s.held))
        held = [match for mention in denied for match in resolved[mention].matches]
        await asyncio.to_thread(store_denials, runtime, registers[0], held)
        return {mention: missed[sought] for mention, sought in numbers.items() if sought in missed}

    async def ask_all() -> list[dict[Mention, str]]:
        return await asyncio.gather(*(ask(registers, numbers) for registers, numbers in wanted.items()))

    count(0)
    return {mention: problem for found in asyncio.run(ask_all()) for mention, problem in found.items()}


def _keys(mention: Mention, meant: Meant) -> tuple[str, ...]:
    if meant.matches and (mention.ids or not mention.guesses):
        return tuple(dict.fromkeys([*(match.number_key for match in meant.matches), *mention.keys]))
    return tuple(dict.fromkeys([*mention.keys, *(key for key, _ in mention.guesses)]))


def _held(mention: Mention, meant: Meant) -> tuple[tuple[str, Kind, str], ...]:
    """The records that we hold of it, or else the one that its link names."""
    if meant.matches:
        return tuple(
            (m.source, Kind(m.kind), m.source_id) for m in meant.matches if not m.source_id.startswith(BY_NUMBER)
        )
    pages = ((source, kind, i) for i in set(mention.ids) for source in SOURCES for kind in source.kinds)
    return tuple((s.name, kind, i) for s, kind, i in pages if same_page(mention.text, s.page_of(kind, i), i))


def _registers(keys: Sequence[str], held: Sequence[tuple[str, Kind, str]]) -> list[type[Source]]:
    """The issuing country's own, or the shared register for a country that has none."""
    if not keys:
        return [source for source in SOURCES if any(name == source.name for name, *_ in held)]
    country = issuer_of(keys[0]) or "RU"
    holders = [source for source in SOURCES if not source.rank and any(name == source.name for name, *_ in held)]
    country = holders[0].country if holders else country
    return national_registers(country) or SHARED
