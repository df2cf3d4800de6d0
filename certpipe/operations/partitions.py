"""Turns a person's choice of days or bodies into partitions, and acts on those."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from certpipe.collect.planner import is_caught_up, paused_until, why_not
from certpipe.collect.probing.starting import reveal_bodies
from certpipe.collect.runtime import Runtime
from certpipe.language import tr
from certpipe.model.clock import Clock, system_clock
from certpipe.model.document import Kind
from certpipe.model.errors import UsageError
from certpipe.model.operator import Author
from certpipe.model.partition import OTHER, Body, Partition
from certpipe.model.plan import Options, Why
from certpipe.model.proof import Ground
from certpipe.model.source import Source
from certpipe.model.verdict import Verdict, VerdictReport
from certpipe.operations.scheduling import removed_bodies
from certpipe.store.control import acknowledgements, switches
from certpipe.store.coverage import bodies, verdicts
from certpipe.store.engine.database import Database

GIVE_UP_AFTER = 2  # partitions of one register in a row that could not be read at all


class Collected(NamedTuple):
    reports: list[VerdictReport]
    skipped: int  # partitions that were not tried, since their register cannot be read


def collect_in_turn(
    database: Database, partitions: Iterable[Partition], collect: Callable[[Partition], VerdictReport], clock: Clock
) -> Collected:
    reports: list[VerdictReport] = []
    failures: dict[Kind, int] = {}
    skipped = 0
    for partition in partitions:
        failed = failures.get(partition.kind, 0)
        if failed >= GIVE_UP_AFTER:
            skipped += 1
            continue
        reports.append(collect(partition))
        unread = reports[-1].cause and paused_until(database, partition.source, partition.kind, clock())
        failures[partition.kind] = failed + 1 if unread else 0
    return Collected(reports, skipped)


def acknowledge(
    database: Database, source: type[Source], key: str, kinds: Sequence[Kind], change: Author
) -> list[VerdictReport]:
    """Accepts the kinds of a day or a body that are in trouble, or else all of them. Their verdicts stay."""
    found = [r for at, r in verdicts.current(database, source.name).items() if at.key == key and at.kind in kinds]
    if not found:
        raise UsageError(
            tr(
                "{source} has no collected partition '{key}'. `certpipe status` shows those in trouble.",
                source=source.name,
                key=key,
            )
        )
    accepted = [report for report in found if report.verdict.needs_repair] or found
    for report in accepted:
        acknowledgements.add(database, report, change)
    return accepted


def acknowledge_cause(database: Database, source: type[Source], cause: str, change: Author) -> int:
    """Accepts every partition of the source that is unverified for this cause, now or later. Returns how many are."""
    reports = [each for each in verdicts.current(database, source.name).values() if each.verdict is Verdict.UNVERIFIED]
    causes = Counter(each.ground for each in reports if each.ground not in ("", Ground.INTERRUPTED))
    if cause not in causes:
        present = f"Its causes are {', '.join(sorted(causes))}." if causes else "It has none that can be accepted."
        raise UsageError(f"No partition of {source.name} is unverified for the cause {cause!r}. {present}")
    acknowledgements.add_cause(database, source.name, Ground(cause), change)
    return causes[cause]


def chosen_bodies(
    database: Database, source: type[Source], kinds: Sequence[Kind], name: str | None
) -> Iterator[Partition]:
    """Lazy: the bodies are read from the store after the walk that discovers them."""
    if source.partitioning.keeps_rest and name in (None, OTHER):
        yield from (Partition(source.name, kind, OTHER) for kind in kinds)
        if name:
            return
    reveal_bodies(database, source, system_clock())
    known = [body for body in bodies.load(database, source.name) if body.kind in kinds]
    if name is None:
        if not known and source.partitioning.probed:
            raise UsageError(f"{source.name} has no bodies yet. Start one: certpipe bodies add {source.name} NUMBER")
        disabled = switches.disabled_bodies(database, source.name)
        yield from (body.partition for body in known if body.partition.key not in disabled)
        return
    code = source.body_code(name)
    named = [body for body in known if code == body.code or name == body.partition.key]
    if source.partitioning.keeps_rest:
        named = [Body(source.name, kind, named[0].code if named else code) for kind in kinds]
        bodies.add(database, named)
    if not named:
        raise UsageError(f"{source.name} has no body {name!r}. `certpipe bodies list` shows them.")
    yield from (body.partition for body in named)


def why_skipped(
    runtime: Runtime, source: type[Source], partition: Partition, why: Why | None, *, rows_only: bool
) -> str:
    """Why a run that has waited its turn should make no request after all. `why` is None if a person asked for it."""
    if partition in removed_bodies(runtime.database, source):
        return "the body has been removed"
    if why in (Why.CATCH_UP, Why.CARDS) and is_caught_up(runtime.database, partition, rows_only=rows_only):
        return "it was collected while this run waited"
    return why_not(runtime.database, partition, runtime.clock()) if runtime.automatic else ""


def collect_partition(runtime: Runtime, source: type[Source], partition: Partition, options: Options) -> VerdictReport:
    from certpipe.collect.run import collect  # with all of httpx, which the other operations here do without
    from certpipe.operations.mend import mend

    if not runtime.automatic:  # fresh work does not wait for the job `mend_store`
        mend(runtime, [source])
    return asyncio.run(collect(runtime, runtime.settings.source(source), partition, options))


def judge_again(runtime: Runtime, partition: Partition) -> VerdictReport:
    """On its last walk's evidence, with no request."""
    from certpipe.collect.judge import recheck

    never = VerdictReport(partition=partition, checked_at=runtime.clock(), reason="it has never been collected")
    return recheck(runtime.database, partition, runtime.clock()) or never
