"""One seeded story: runs under random faults and crashes, checked for safety; then calm, checked for convergence."""

import random
from collections import Counter

from certpipe.collect.cards import writer
from certpipe.collect.job import Options
from certpipe.collect.run import collect
from certpipe.collect.upkeep.promotion import promote
from certpipe.simulator import Cut, Drop, EmptyBody, GeoBlock, Hang, HtmlPage, NewShape, Proxy, Status, Trickle
from certpipe_tests.simulation.worlds import WORLDS
from certpipe_tests.support.crash import Crash, MortalDatabase
from certpipe_tests.support.virtual import Virtual

STORMY_ROUNDS = 2
CALM_ROUNDS = 2

_STATE = """
    WITH held AS (
        SELECT source_id FROM record_versions UNION ALL SELECT source_id FROM buffered_sightings
    ) SELECT
        (SELECT groupArray((source_id, toString(status), number)) FROM records) AS records,
        (SELECT groupArray(source_id) FROM buffer) AS buffer,
        (SELECT groupArray(source_id) FROM held WHERE source_id NOT IN (SELECT source_id FROM raw_replies)
            OR source_id NOT IN (SELECT source_id FROM status_observations)) AS without_raw,
        (SELECT groupArray(JSONExtractString(row, 1)) FROM checkpoints ARRAY JOIN JSONExtractArrayRaw(page, 1) AS row
            WHERE JSONExtractRaw(row, 3) = 'null' AND JSONExtractString(row, 1) NOT IN (
                SELECT source_id FROM held UNION ALL SELECT source_id FROM set_aside)) AS behind_a_checkpoint,
        (SELECT groupArray((toString(kind), partition_key, checked_at)) FROM verdicts FINAL
            WHERE verdict = 'complete') AS complete"""


class Story:
    def __init__(self, app, seed, monkeypatch):
        self.app, self.chance = app, random.Random(seed)
        self.world = WORLDS[seed % len(WORLDS)](app, self.chance, seed)
        self.registry = self.world.registry
        self.proxies = [Proxy(f"proxy-{n}") for n in range(self.chance.choice([0, 1, 4]))]
        self.virtual = Virtual(app, self.registry, self.proxies, seed)
        app.configure(self.registry.source, rate=self.chance.choice([20, 100]), lanes=self.chance.choice([1, 4, 8]))
        monkeypatch.setattr(writer, "BATCH_SIZE", self.chance.choice([10, 25]))
        monkeypatch.setattr(writer, "DICTIONARY_BATCH", self.chance.choice([1, 15]))
        monkeypatch.setattr(writer, "MOST_UNCOMMITTED", 50)
        monkeypatch.setattr(writer, "BATCH_SECONDS", 30)
        self.reached = Counter()

    def tell(self):
        for _ in range(STORMY_ROUNDS):
            self._storm()
            self._round(mortal=True)
            self._calm()
            self.world.change()
            self.app.clock.advance(minutes=self.chance.choice([10, 600]))
        self.world.refresh(self.virtual)
        for _ in range(CALM_ROUNDS):
            reports = self._round(mortal=False, options=Options(full=True, sweep=True))
            if all(report.verdict == "complete" for report in reports) and not self._differences():
                return self.reached
        raise AssertionError(f"no convergence: {self._differences()} {[report.reason for report in reports]}")

    def _storm(self):
        chance = self.chance
        for _ in range(chance.randrange(1, 4)):
            pick = chance.random()
            if pick < 0.5:
                self.registry.faults.append(self._fault())
            elif pick < 0.8 or not self.proxies:
                self.registry.until_healed(**chance.choice([*self.world.quirks(), {"silent": True}]))
            else:
                for proxy in chance.sample(self.proxies, chance.randint(1, len(self.proxies))):
                    proxy.mode = chance.choice(["banned", "throttled", "dead", "hang"])

    def _fault(self):
        chance = self.chance
        scope = {
            "what": chance.choice([None, ("listing", "search"), ("listing", "search"), "card", "dictionary"]),
            "after": chance.randrange(12),
            "times": chance.choice([None, None, 2, 7]),
            "share": chance.choice([1, 1, 0.5, 0.15]),
        }
        code = chance.choice([401, 403, 429, 500, 502, 503])
        if chance.random() < 0.45:
            return Status(code, chance.choice([None, 5]) if code == 429 else None, chance.random() < 0.5, **scope)
        return chance.choice([Cut, Drop, EmptyBody, GeoBlock, Hang, HtmlPage, NewShape, Trickle])(**scope)

    def _calm(self):
        self.registry.heal()
        for proxy in self.proxies:
            proxy.mode = "ok"

    def _round(self, *, mortal, options=None):
        dies = mortal and self.chance.random() < 0.55
        writes = self.chance.randrange(1, 22) if dies else None
        database = MortalDatabase(self.app.database, writes, landed=self.chance.random() < 0.5)
        began, reports, owed = self.app.clock(), [], {}
        published, all_complete = {document.source_id for document in self.world.truth()}, False
        try:
            for partition in self.world.partitions():
                owed[partition.kind, partition.key] = {document.source_id for document in self.world.owed_by(partition)}
                reports.append(self.virtual.run(collect, partition, options, database=database))
                self.reached[reports[-1].cause or reports[-1].verdict.value] += 1
            all_complete = all(report.verdict == "complete" for report in reports)
            if self.chance.random() < 0.3:
                self.virtual.run(promote, database=database)
        except Crash:
            self.reached["crash"] += 1
        held = self._check_safety(began, owed)
        assert not (all_complete and published - held), "the register is falsely complete"
        return reports

    def _check_safety(self, began, owed):
        state = self._state = self.app.one(_STATE)
        held = [row[0] for row in state["records"]] + state["buffer"]
        assert len(held) == len(set(held)), "a document is doubled"
        assert not state["without_raw"], "a record is ahead of its raw reply or its history"
        assert not state["behind_a_checkpoint"], "a checkpoint is ahead of its data"
        self.world.check_cursor()
        for kind, key, checked_at in state["complete"]:
            if checked_at >= began and (kind, key) in owed:
                lost = owed[kind, key] - set(held)
                assert not lost, f"{key} is falsely complete, without {sorted(lost)}"
        return set(held)

    def _differences(self):
        truth = self.world.truth()
        expected = {(d.source_id, d.status, d.number) for d in truth if d.number}
        waiting = {document.source_id for document in truth if not document.number}
        return (expected ^ {tuple(row) for row in self._state["records"]}) | (waiting ^ set(self._state["buffer"]))
