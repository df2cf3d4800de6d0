"""One seeded story: runs under composed faults, each checked for safety; then calm, checked for convergence."""

import random
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

from certpipe.collect.cards import writer
from certpipe.collect.run import collect
from certpipe.collect.upkeep.promotion import promote
from certpipe.collect.upkeep.refresh import refresh
from certpipe.model.plan import Options
from certpipe.simulator import Proxy, Stale, WrongClock
from certpipe_tests.simulation.findings import Findings
from certpipe_tests.simulation.oracle import Oracle
from certpipe_tests.simulation.storms import MANNERS, Storm, Weather, scope_of, scopes_of
from certpipe_tests.simulation.worlds import WORLDS
from certpipe_tests.support.crash import Crash, MortalDatabase
from certpipe_tests.support.refold import assert_records_are_folds
from certpipe_tests.support.virtual import Virtual

CALM_RUNS = 2


def cast(seed):
    """The source, and the lie that the story is built around. Any 224 seeds in a row have every combination."""
    manner = MANNERS[seed % len(MANNERS)]
    scopes = scopes_of(manner)
    return WORLDS[seed % len(WORLDS)], manner, scopes[(seed + seed // (len(WORLDS) * len(MANNERS))) % len(scopes)]


@dataclass
class Run:
    name: str
    storm: Storm
    began: datetime  # by the true clock
    crashed: bool = False
    told: list = field(default_factory=list)
    reports: list = field(default_factory=list)


class Story:
    def __init__(self, app, seed, monkeypatch):
        self.app, self.chance = app, random.Random(seed)
        world, self._manner, self._scope = cast(seed)
        self.world = world(app, self.chance, seed, needs_bodies=self._scope == "body")
        self.registry = self.world.registry
        self.reached = Counter()
        self.runs = []
        self._oracle = Oracle(app, self.world, self.reached)
        self.proxies = [Proxy(f"proxy-{n}") for n in range(self.chance.choice([0, 1, 4]))]
        self.virtual = Virtual(app, self.registry, self.proxies, seed)
        self._weather = Weather(self.world, self.proxies, self.chance)
        app.configure(self.registry.source, rate=self.chance.choice([20, 100]), lanes=self.chance.choice([1, 4, 8]))
        monkeypatch.setattr(writer, "BATCH_SIZE", self.chance.choice([10, 25, 50]))
        monkeypatch.setattr(writer, "DICTIONARY_BATCH", self.chance.choice([1, 15]))
        monkeypatch.setattr(writer, "MOST_UNCOMMITTED", 50)
        monkeypatch.setattr(writer, "BATCH_SECONDS", 30)

    def tell(self):
        """Raises `Findings` if the oracle has any."""
        chance = self.chance
        self._change()
        # A lie does one kind of harm to an empty store, and another to a filled one.
        if chance.random() < (0.85 if self._manner in (Stale, WrongClock) else 0.5):
            self._run(self._weather.storm())
            self._change()
        storm = self._weather.storm(self._manner, self._scope)
        self._run(storm, force=chance.random() < 0.15)
        if chance.random() < 0.15:
            self._run(storm.continued())
        if storm.skew or chance.random() < 0.3:
            self._change()
        differences = self._settle()
        if findings := self._oracle.findings + differences:
            raise Findings(findings)
        assert_records_are_folds(self.app.database)
        return self.reached

    def harms_of(self, storm):
        """What the oracle finds after one run under this storm, in place of the seed's own story."""
        self._change()
        self._run(storm)
        return {finding.kind for finding in self._oracle.findings}

    def _settle(self):
        """Calm runs. Returns what still differs from the truth after them."""
        for _ in range(CALM_RUNS):
            if not (differences := self._run(Storm(), calm=True)):
                return []
        # After a stamp that was too late, the true card looks like an old one. It is accepted on a later day.
        if not (postdated := self._oracle.postdated()):
            return differences
        self.app.clock.advance(days=1)
        others = [each for each in differences if each.source_id and each.source_id not in postdated]
        return others + self._run(Storm(), calm=True)

    def __str__(self):
        lines = [f"{type(self.world).__name__}, {self.world.kind}, {self.registry.switches}"]
        for run in self.runs:
            lines.append(f"{run.name} at {run.began:%F %R}{', killed' * run.crashed}: {run.storm}")
            lines += [f"    {r.partition.key} {r.verdict}: {r.reason} {r.warnings}" for r in run.reports]
        return "\n".join(lines)

    def _change(self):
        self.app.clock.advance(minutes=5)
        self.world.change()
        self._oracle.reference.update()

    def _run(self, storm, *, calm=False, force=False):
        """Returns what still differs from the truth."""
        self.app.clock.advance(minutes=self.chance.choice([10, 10, 600, 1500]))
        run = Run(f"run {len(self.runs)}", storm, self.app.clock())
        self.runs.append(run)
        self.registry.told = run.told
        storm.start(self.registry, self.proxies)
        database = MortalDatabase(self.app.database, storm.dies_at, landed=storm.landed)
        database.now = lambda: self.app.clock() + storm.skew  # the embedded store has the machine's clock
        outside = {"database": database, "clock": database.now, "run_id": run.name}
        # A routine pass of a body looks only for new documents. The weekly one, which reads the rest, is `full`.
        options = Options(full=calm or self.chance.random() < 0.7, force=force, sweep=calm and self.world.probed)
        try:
            if self.world.probed and (calm or self.chance.random() < 0.7):
                self.virtual.run(refresh, 1000, **outside)  # probing skips the numbers that it knows
            for partition in self.world.partitions(everything=calm):
                run.reports.append(self.virtual.run(collect, partition, options, **outside))
                self.reached[run.reports[-1].cause or run.reports[-1].verdict.value] += 1
            if self.chance.random() < 0.2:
                self.virtual.run(promote, **outside)
        except Crash:
            run.crashed = True
            self.reached["crash"] += 1
        self.registry.heal()
        for lie in storm.lies:
            self.reached.update([(type(lie), scope_of(lie)), (type(lie), type(self.world))] * bool(lie.told))
        self.reached.update([(WrongClock, "register"), (WrongClock, type(self.world))] * bool(storm.skew))
        return self._oracle.examine(run)
