"""For each source: a small random registry, the ways in which it changes, and the faults that only it has.

Pages and batches are tiny, so that a few dozen documents meet every cap and cross many commits.
"""

from certpipe.collect.upkeep.refresh import refresh
from certpipe.model.document import Kind
from certpipe.model.partition import Partition
from certpipe.operations.bodies import add_body
from certpipe.operations.partitions import chosen_bodies
from certpipe.simulator import Belgiss, Eaeu, Eokno, Fsa, Swis, Synergy
from certpipe.sources import source_named
from certpipe.store.switches import Change
from certpipe_tests.support.harness import DAY


class World:
    """`kind` is the one register that is collected."""

    def __init__(self, app, chance, seed):
        self.app, self.chance = app, chance
        self.kind = chance.choice(["declaration", "declaration", "certificate"])
        self.registry = self.build(seed)

    def some(self, most):
        return self.chance.choice([0, self.chance.randrange(most), self.chance.randrange(most // 2, most)])

    def change(self):
        """Between runs: late documents, a new status, a number for a record that had none."""
        documents = self.truth()
        if self.chance.random() < 0.5:
            self.publish(self.chance.randrange(1, 4))
        for document in self.chance.sample(documents, min(2, len(documents))):
            if not document.number:
                self.registry.set_number(document.source_id)
            else:
                self.registry.set_status(document.source_id, self.chance.choice(["active", "suspended"]))

    def truth(self):
        return [document for document in self.registry.truth() if self.is_collected(document) and not document.junk]

    def is_collected(self, document):
        return document.kind == self.kind

    def refresh(self, virtual):
        """A listing shows statuses, so most sources need nothing more."""

    def check_cursor(self):
        """Only a source that is probed has one."""


class DailyWorld(World):
    def partitions(self):
        yield Partition(self.registry.source, Kind(self.kind), str(DAY))

    def is_collected(self, document):
        return (document.kind, document.registered_on) == (self.kind, DAY)

    def owed_by(self, partition):
        return self.truth()


class Russia(DailyWorld):
    def build(self, seed):
        chance, registry = self.chance, Fsa(seed=seed, now=self.app.clock)
        registry.switches.max_page_size = chance.choice([10, 10, 20, 100])
        registry.switches.max_pages = chance.choice([2, 3, 20])
        registry.switches.cap = chance.choice(["error", "error", "empty", "repeat"])
        registry.switches.bad_token_status = chance.choice([401, 403])
        registry.switches.certificate_total = chance.choice([None, 10_000_000])
        count = self.some(70)
        registry.add_day(self.kind, DAY, count, numberless=min(count // 10, chance.choice([0, 2])))
        registry.add_day(self.kind, DAY.replace(day=1), 3)
        return registry

    def publish(self, count):
        self.registry.add_day(self.kind, DAY, count, old_ids=self.chance.random() < 0.5)

    def quirks(self):
        chance = self.chance
        return [
            {"ignored_filters": {chance.choice(["idApplicantType", "idCertObjectType", "number", "regDate"])}},
            {"unsliced_every": 7},
            {"unstable_order": True, "id_sort": chance.choice(["honoured", "ignored", "error"])},
            {"short_page": (1, chance.randrange(0, 9))},
            {"arrivals": 3},
            {"path_prefix": "/v2"},
            {"challenge": True},
        ]


class SharedRegister(DailyWorld):
    def build(self, seed):
        registry = Eaeu(seed=seed, now=self.app.clock)
        self.app.configure("eaeu", page_size=self.chance.choice([7, 20, 250]))
        for country in ("AM", "KG"):
            registry.add_day(country, self.kind, DAY, self.some(30))
        registry.add_day("BY", "certificate" if self.kind == "declaration" else "declaration", DAY, 5)
        registry.add_day("KZ", self.kind, DAY.replace(day=1), 3)
        return registry

    def publish(self, count):
        self.registry.add_day("BY", self.kind, DAY, count, numberless=self.chance.randrange(2))

    def quirks(self):
        return [{"short_pages": 3}, {"max_limit": 5}, {"sorts": False}]


class BodyWorld(World):
    """One body, and the records that fit none."""

    def build(self, seed):
        self.registry = self.make(seed)
        self.registry.add(self.body, self.kind, 1 + self.some(35))
        self.registry.add(self.chance.choice([None, self.body]), self.kind, 2, numberless=self.chance.randrange(2))
        return self.registry

    def publish(self, count):
        self.registry.add(self.body, self.kind, count)

    def partitions(self):
        return chosen_bodies(self.app.database, source_named(self.registry.source), [Kind(self.kind)], None)

    def owed_by(self, partition):
        return [document for document in self.truth() if document.number and document.body == partition.key]


class Kazakhstan(BodyWorld):
    body = "KZ.O.02.0042"

    def make(self, seed):
        registry = Synergy(seed=seed, now=self.app.clock)
        registry.switches.newest_first = self.chance.random() < 0.7
        registry.switches.max_page_size = self.chance.choice([None, None, 8])
        self.app.configure("kz", token=registry.token, page_size=10)
        return registry

    def quirks(self):
        return [{"token_lasts": self.chance.randrange(30)}, {"ignored_filter": True}, {"unstable_order": True}]


class OldKazakhstan(BodyWorld):
    body = "KZ.O.02.0042"

    def make(self, seed):
        registry = Eokno(seed=seed, now=self.app.clock)
        registry.switches.max_rows = self.chance.choice([5, 10, 100])
        registry.switches.row_count = self.chance.random() < 0.7
        return registry

    def quirks(self):
        return [{"view_lasts": self.chance.randrange(1, 8)}, {"ignored_filter": True}, {"closed": True}]


class Belarus(BodyWorld):
    body = "004.02"

    def make(self, seed):
        registry = Belgiss(seed=seed, now=self.app.clock)
        registry.switches.max_page_size = self.chance.choice([6, 100])
        registry.add(self.body, "certificate" if self.kind == "declaration" else "declaration", 3)
        self.app.configure("by", page_size=10, split_at=self.chance.choice([25, 5000]))
        return registry

    def quirks(self):
        return [{"blocked": True}, {"ignored_filters": {self.chance.choice(["DocId", "DocStartDate"])}}]


class Kyrgyzstan(World):
    def build(self, seed):
        registry = self.registry = Swis(seed=seed, now=self.app.clock)
        registry.switches.matching = self.chance.choice(["exact", "partial"])
        registry.add_body("049", countries={"CN": 3, "RU": 1})
        self.publish(3 + self.some(14))
        registry.skip("049", self.kind, self.chance.choice([0, 2]))
        self.publish(2)
        number = registry.first_number("049", self.kind)
        self.partition = Partition("kg", Kind(self.kind), "049")
        add_body(self.app.database, source_named("kg"), number, Change(self.app.clock(), "test"))
        return registry

    def publish(self, count):
        self.registry.issue("049", self.kind, count)

    def partitions(self):
        return [self.partition]

    def owed_by(self, partition):
        return self.truth()

    def quirks(self):
        return [{"outage": True}, {"page_size": 1}]

    def refresh(self, virtual):
        """Probing skips the numbers that it knows, so a new status needs a job of its own."""
        virtual.run(refresh, 1000)

    def check_cursor(self):
        """No gap here is too long and no country is rare, so a document that the cursor passed must be known."""
        cursor, known = self.app.database.rows(
            "SELECT (SELECT max(cursor) FROM series_progress), (SELECT groupArray(source_id) FROM listed_ids)"
        )[0]
        passed = {d.source_id for d in self.truth() if int(d.number.rpartition(".")[2]) <= cursor}
        assert passed <= set(known), "a cursor is ahead of its data"


WORLDS = [Russia, Kazakhstan, Kyrgyzstan, Russia, Belarus, SharedRegister, Russia, OldKazakhstan]
