"""Takes steps, each under a fault or none, and has the oracle examine the store after each."""

import random
from collections import Counter

from certpipe.model.errors import CertpipeError
from certpipe.store import backup
from certpipe_tests.simulation.feeds.doors import Doors
from certpipe_tests.simulation.feeds.oracle import Step
from certpipe_tests.simulation.feeds.steps import STEPS, Steps
from certpipe_tests.simulation.feeds.world import BODY
from certpipe_tests.support.crash import Crash, FailingStore, MortalStore
from certpipe_tests.support.databases import real_freshness

# Each is given the number of the write that it strikes.
FAULTS = {
    "killed before": lambda store, write: MortalStore(store, write),
    "killed after": lambda store, write: MortalStore(store, write, landed=True),
    "failed at": lambda store, write: FailingStore(store, write),
}
# A file that was never loaded, a daily quota that is spent, and a name that the store cannot tie to its tax id.
# A look-up reports for itself.
_MAY_REFUSE = ("withdraw", "ask_russia", "erase", "look_up")
_COLUMNS = ("source", "source_id", "number", "status", "registered_on", "valid_until")


class Story(Steps):
    def __init__(self, new_harness, seed):
        super().__init__(new_harness(), random.Random(seed))
        self.doors, self.verdicts, self.reached = Doors(self.app), {}, Counter()
        self._new_harness = new_harness
        self.enter_context(real_freshness(self.app.database))

    def __str__(self):
        steps = enumerate(self.oracle.steps, 1)
        return "\n".join(f"{n}. {step}" + "".join(f"\n    {c.number} {c}" for c in step.claims) for n, step in steps)

    def require_no_finding(self):
        assert not self.oracle.findings, "\n".join([*map(str, self.oracle.findings), "", str(self)])

    def wander(self, names=STEPS, *, asking=True):
        """Each of these steps once, in any order, while the registries change and misbehave."""
        chance, world = self.chance, self.world
        self.prepare(*chance.sample(["read_cards", "read_shared", "ask_russia", "import_lines"], chance.randrange(5)))
        names = chance.sample(names, len(names))
        loading, withdrawal = sorted(map(names.index, ["import_lines", "withdraw"]))
        names[loading], names[withdrawal] = "import_lines", "withdraw"
        for name in names:
            world.change(chance)
            if chance.random() < 0.3:
                world.misbehave(chance)
            most = 25 if name == "restore" else chance.choice([3, 10, 20])  # a restore writes to every table
            fault, write = chance.choice([*FAULTS, "", ""]), chance.randint(1, most)
            struck = self.take(name, fault, write, asking=asking)
            if not (struck or world.misbehaving or self.oracle.steps[-1].acknowledged or name in _MAY_REFUSE):
                self.oracle.report("a step fails with no fault")
            world.heal()

    def prepare(self, *names):
        """Steps after which nobody asks for a verdict."""
        for name in names:
            self.take(name, asking=False)

    def take(self, name, fault="", write=0, *, asking=True, **details):
        """Returns whether the fault struck."""
        if name == "restore" and not self.backup:
            self._move_to_a_new_store()
        step, store = Step(name), FAULTS[fault](self.app.database, write) if fault else self.app.database
        self.oracle.steps.append(step)
        self.world.clock.advance(minutes=1)
        try:
            step.acknowledged = getattr(self, name)(self.app.runtime(database=store), **details)
        except (Crash, CertpipeError) as error:
            step.error = str(error)
        if fault and store.struck:
            step.fault = f"{fault} write {write}"
            self.reached.update([fault, f"{name} under a fault", *["a write after the tenth"] * (write > 10)])
        self.reached.update([name] * step.acknowledged)
        self.oracle.end_step()
        records = self.oracle.examine_records(self.app, self.doors)
        if asking:
            self.verdicts = self.oracle.examine_verdicts(self.doors, records)
        if step.fault and name == "restore":
            self.take(name, asking=asking)
        return bool(step.fault)

    def calm_down(self):
        """Once the registers agree and nothing fails, one round of collection makes everything true."""
        world, oracle, start = self.world, self.oracle, len(self.oracle.steps)
        world.wait(25, full_file=True)  # the quota would spread a week of deltas over several days
        world.set_status(world.shared, world.status(world.shared), "eaeu")
        self.prepare("read_shared", "read_cards", "ask_russia", "read_bodies")
        if any(step.name == "erase" for step in oracle.steps) and not oracle.erased:
            self.prepare("erase")
        self.take("import_russia", status=(in_russia := world.in_russia[-1][1]))
        differences = [str(step) for step in oracle.steps[start:] if not step.acknowledged]
        for number, verdicts in self.verdicts.items():
            void = number == world.foreign and in_russia != "active"
            truth = world.status(number).replace("active", "not valid in Russia" if void else "valid")
            differences += [f"{number} is {truth}, and the doors say {verdicts}"] * (verdicts != {truth})
        held = set(map(tuple, self.app.database.rows(f"SELECT {', '.join(_COLUMNS)} FROM records")))
        owed = {tuple(getattr(each, column) for column in _COLUMNS) for each in world.truth()}
        differences += [f"no record is {each}" for each in owed - held]
        body = [row["status"] for row in self.app.sql(f"SELECT status FROM accredited_bodies WHERE code = '{BODY}'")]
        differences += [f"the body is {world.body}, and the store says {body}"] * (body != [world.body])
        for difference in differences:
            oracle.report("no convergence", difference)

    def _move_to_a_new_store(self):
        """With a backup of the old one. The registries and the clock stay."""
        old, new = self.app, self._new_harness()
        backup.back_up(old.database, old.home / "backup.zip", old.clock())
        own = {name: new.values[name] for name in ("CERTPIPE_HOME", "CERTPIPE_CLICKHOUSE_URL")}
        new.values, new.clock = old.values | own, old.clock
        self.backup, self.oracle.whole = (old.home / "backup.zip", self.oracle.whole), False
        self.app, self.doors = new, Doors(new)
        self.enter_context(real_freshness(new.database))
