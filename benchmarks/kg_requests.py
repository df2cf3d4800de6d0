"""Counts the requests that probing a simulated Kyrgyzstan takes. The counts do not depend on the machine.

    .venv/bin/python benchmarks/kg_requests.py [declarations] [certificates] [registry]

`registry` collects 28 irregular bodies through an outage, in both matching modes, and compares the store with the
simulator's truth.
"""

import asyncio
import random
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal
from unittest import mock

from certpipe.collect.probing.matrix import Matrix, every_country
from certpipe.collect.run import collect
from certpipe.collect.runtime import Runtime
from certpipe.model.operator import Author
from certpipe.operations import bodies
from certpipe.settings import Settings
from certpipe.simulator import Swis, serve
from certpipe.sources.kg import Kyrgyzstan
from certpipe.store.engine.embedded import launcher
from certpipe.store.migrate import open_store


@dataclass
class Clock:
    at: datetime = datetime(2026, 10, 9, tzinfo=UTC)

    def __call__(self) -> datetime:
        self.at += timedelta(microseconds=1)
        return self.at


@dataclass
class Trial:
    swis: Swis
    runtime: Runtime
    clock: Clock

    def start(self, numbers: list[str]) -> None:
        for number in numbers:
            bodies.add_body(self.runtime.database, Kyrgyzstan, number, Author(self.clock(), "benchmark"))

    def searches(self, *, days_later: int = 0, first_only: bool = False) -> int:
        """One pass over every body. Cards, one for each new document, are not counted."""
        self.clock.at += timedelta(days=days_later)
        self.swis.log.clear()
        source = self.runtime.settings.source(Kyrgyzstan)
        for view in bodies.list_bodies(self.runtime.database, Kyrgyzstan)[: 1 if first_only else None]:
            asyncio.run(collect(self.runtime, source, view.partition))
        return sum(entry.what != "card" for entry in self.swis.log)

    def stored(self) -> set[tuple[str, ...]]:
        return set(map(tuple, self.runtime.database.rows("SELECT source_id, number, toString(status) FROM records")))


@contextmanager
def trial(matching: Literal["exact", "partial"]) -> Iterator[Trial]:
    clock = Clock()
    swis = Swis(seed=1, now=clock)
    swis.switches.matching = matching
    with serve(swis) as server, tempfile.TemporaryDirectory() as home:
        own = {"CERTPIPE_KG__BASE_URL": server.url, "CERTPIPE_KG__RATE": "100000", "CERTPIPE_KG__LANES": "4"}
        settings = Settings.of(own | {"CERTPIPE_HOME": home, "CERTPIPE_RETRY_WAIT": "0.01"})
        try:
            runtime = Runtime(settings=settings, database=open_store(settings), clock=clock, chance=random.Random(1))
            yield Trial(swis, runtime, clock)
        finally:
            launcher.stop(settings)


def report(title: str, run: Trial, body_count: int) -> None:
    """The second pass sweeps the holes that the first one left, so both count towards finding."""
    scan, found = run.searches(), len(run.stored())
    if run.runtime.database.value("SELECT count() FROM holes"):
        scan, found = scan + run.searches(), len(run.stored())
    idle, looking = run.searches() / body_count, run.searches(days_later=1) / body_count
    print(
        f"{title}: {found} documents in {scan} searches ({scan / found:.2f} each); "
        f"an idle pass {idle:.0f} a body, or {looking:.0f} with the daily look ahead",
        flush=True,
    )


def declarations() -> bool:
    with trial("exact") as run:
        run.swis.populate(1, declarations=6000, certificates=0, irregular=False)
        run.start(run.swis.first_numbers())
        report("declarations", run, 1)
        return len(run.stored()) == 6000


def certificates() -> bool:
    """Three bodies of 200 are collected, among 25 more that are further on."""
    fixed = list(dict.fromkeys([*Kyrgyzstan.numbering.countries, *every_country()]))
    fixed_order = mock.patch.object(Matrix, "order", lambda self, general=False: fixed)
    whole = True
    for title, matching, patch in (
        ("fixed order", "exact", fixed_order),
        ("matrix", "exact", nullcontext()),
        ("tail search", "partial", nullcontext()),
    ):
        with trial(matching) as run, patch:
            others = run.swis.populate(25, declarations=0, certificates=230, irregular=False)
            ours = run.swis.populate(3, declarations=0, certificates=200, irregular=False)
            assert not set(ours) & set(others)
            run.start([run.swis.first_number(code, "certificate") for code in ours])
            report(f"certificates, {title}", run, len(ours))
            whole &= len(run.stored()) == 600
    return whole


def registry() -> bool:
    whole = True
    for matching in ("partial", "exact"):
        with trial(matching) as run:
            swis = run.swis
            codes = swis.populate(28, declarations=10, certificates=10)
            run.start(swis.first_numbers())
            searches = run.searches()
            for source_id in list(swis.reserved):
                swis.publish(source_id)
            swis.issue(codes[0], "certificate", 3)
            swis.switches.outage = True
            searches += run.searches(first_only=True)
            swis.switches.outage = False
            searches += run.searches()
            truth = {(each.source_id, each.number, each.status) for each in swis.truth() if not each.junk}
            verdicts = dict(run.runtime.database.rows("SELECT verdict, count() FROM completeness GROUP BY verdict"))
            stored = run.stored()
            print(
                f"28 bodies, {matching} matching: {len(stored & truth)} of {len(truth)} documents, "
                f"{len(stored - truth)} others, {searches} searches, {verdicts}",
                flush=True,
            )
            whole &= stored == truth
    return whole


if __name__ == "__main__":
    parts = {part.__name__: part for part in (declarations, certificates, registry)}
    if unknown := set(sys.argv[1:]) - parts.keys():
        sys.exit(f"There is no part {min(unknown)!r}. The parts are {', '.join(parts)}.")
    results = [parts[name]() for name in sys.argv[1:] or parts]
    sys.exit(0 if all(results) else 1)
