"""Seeded stories of the other ways in: files, rows, look-ups, sweeps, the statuses in Russia and the bodies."""

import asyncio
import random
from contextlib import suppress
from datetime import date

import pytest

from certpipe.collect.job import Options
from certpipe.collect.run import collect
from certpipe.collect.upkeep.refresh import refresh
from certpipe.model.document import Kind
from certpipe.model.errors import CertpipeError
from certpipe.model.partition import Partition
from certpipe.operations import accredited, open_data, reaeu
from certpipe.operations.checking import check_numbers
from certpipe.simulator import Blank, Cut, Deaf, Drop, EmptyBody, HtmlPage, OpenData, Reaeu, Status
from certpipe_tests.simulation.seeds import SEEDS
from certpipe_tests.support.crash import Crash, MortalDatabase
from certpipe_tests.support.stock import record, stock

DAYS = [date(2026, 9, 14), date(2026, 9, 15)]
STATES = ["active", "suspended", "terminated"]
FOREIGN, BODY = "ЕАЭС KG417/044.CN.02.00001", "RA.RU.11АБ01"


class Story:
    def __init__(self, app, fsa, seed):
        self.app, self.fsa, self.chance = app, fsa, random.Random(seed)
        self.files, self.api = app.serve(OpenData(fsa)), app.serve(Reaeu(now=app.clock))
        app.configure("reaeu", key=self.api.key)
        stock(app, record(1, number=FOREIGN, country="KG"), source="kg", kind="certificate")
        self.ids = [each for day in DAYS for each in fsa.add_day("declaration", day, self.chance.randrange(3, 15))]
        self.spells = {each.source_id: [(app.clock(), each.status)] for each in fsa.truth()}
        self.in_russia, self.body, self.uploads = ["no public source", "no information"], [], 0
        self.steps = [self.load_files, self.read_rows, self.look_up, self.sweep, self.ask_russia, self.read_bodies]

    def load_files(self, runtime):
        self.uploads += 1
        self.files.publish("declaration", DAYS[0], delay=self.uploads)
        list(open_data.collect_months(runtime, Kind.DECLARATION))

    def read_rows(self, runtime):
        for day in DAYS:
            partition = Partition("ru", Kind.DECLARATION, str(day))
            asyncio.run(collect(runtime, self.app.source("ru"), partition, Options(rows_only=True)))

    def look_up(self, runtime):
        asked = self.chance.sample(self.fsa.truth(), 3)
        for truth, answer in zip(
            asked, check_numbers(runtime, [t.number for t in asked], live=True, max_age=0), strict=True
        ):
            assert answer.verdict != "not in the registry"
            assert answer.verdict != "valid" or truth.status == "active"

    def sweep(self, runtime):
        asyncio.run(refresh(runtime, self.app.source("ru"), 500))

    def ask_russia(self, runtime):
        reaeu.collect(runtime)

    def read_bodies(self, runtime):
        accredited.collect(runtime)

    def a_day_passes(self, *, full_export=False):
        app, chance = self.app, self.chance
        app.clock.advance(days=1, hours=1)
        for source_id in chance.sample(self.ids, 2):
            self.fsa.set_status(source_id, status := chance.choice(STATES))
            self.spells[source_id].append((app.clock(), status))
        self.in_russia.append(chance.choice(STATES))
        self.api.decide(FOREIGN, self.in_russia[-1])
        self.api.make_files(full=full_export or chance.random() < 0.2)
        self.body.append(chance.choice(STATES))
        self.fsa.accredited.set(BODY, self.body[-1])

    def under_a_fault(self, step):
        chance, servers = self.chance, (self.fsa, self.files, self.api)
        spell = {"after": chance.randrange(5), "times": chance.choice([None, 1, 3])}
        for server in servers if chance.random() < 0.5 else ():
            server.faults.append(chance.choice([Cut, Drop, EmptyBody, HtmlPage, lambda **s: Status(503, **s)])(**spell))
        if chance.random() < 0.4:
            lies = [Blank(faces=["row"], **spell), Deaf(to=["number"], **spell), Deaf(to=["order"], **spell)]
            self.fsa.lies.append(chance.choice(lies))
        self.fsa.until_healed(ignored_filters={"status"} if chance.random() < 0.2 else set())
        mortal = MortalDatabase(self.app.database, chance.choice([None, *range(1, 8)] + [None] * 9), landed=True)
        with suppress(Crash, CertpipeError):
            step(self.app.runtime(database=mortal))
        for server in servers:
            server.heal()

    def assert_nothing_is_false(self):
        """Each status was true at the time that it speaks for, or later. No day is whole without all its ids."""
        app = self.app
        held = app.sql("SELECT source_id, status, as_of FROM records WHERE source = 'ru'")
        for row in held:
            spells = self.spells[row["source_id"]]
            first = max((n for n, (since, _) in enumerate(spells) if since <= row["as_of"]), default=0)
            assert row["status"] in [status for _, status in spells[first:]], row
        whole = {
            row["partition_key"]
            for row in app.sql("SELECT * FROM completeness WHERE verdict IN ('complete', 'listed')")
        }
        owed = {each.source_id for each in self.fsa.truth() if str(each.registered_on) in whole}
        assert owed <= {row["source_id"] for row in held}
        assert self.standing()[0] in self.in_russia and set(self.standing()[1]) <= set(self.body)

    def standing(self):
        rows = self.app.database.rows
        ((in_russia,),) = rows("SELECT status_in_russia FROM validity WHERE source = 'kg'")
        return in_russia, [status for (status,) in rows(f"SELECT status FROM accredited_bodies WHERE code = '{BODY}'")]


@pytest.mark.parametrize("seed", [seed for seed in SEEDS if seed % 10 == 0])
def test_no_feed_leaves_anything_false_and_a_calm_day_makes_all_true(app, fsa, seed):
    story = Story(app, fsa, seed)
    for step in story.chance.choices(story.steps, k=8):
        story.a_day_passes()
        print(step.__name__)
        story.under_a_fault(step)
        story.assert_nothing_is_false()
    story.a_day_passes(full_export=True)  # the quota would spread a week of deltas over several days
    for step in story.steps:
        step(app.runtime())
    story.assert_nothing_is_false()
    app.assert_store_equals(fsa, ("number", "status", "registered_on", "valid_until"))
    assert story.standing() == (story.in_russia[-1], story.body[-1:])
