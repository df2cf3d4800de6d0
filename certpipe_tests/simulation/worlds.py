"""For each source: a small random registry, the ways in which it changes, and the faults that only it has.

Pages and batches are tiny, so that a few dozen documents meet every cap and cross many commits.
"""

import re
from datetime import timedelta

from certpipe.model.document import Kind
from certpipe.model.listing import PageQuery
from certpipe.model.operator import Author
from certpipe.model.partition import OTHER, Body, Partition
from certpipe.operations.bodies import add_body
from certpipe.simulator import Belgiss, Eaeu, Eokno, Fsa, Swis, Synergy
from certpipe.sources import source_named
from certpipe.store.coverage import bodies
from certpipe_tests.support.harness import DAY

_EARLIER = DAY.replace(day=1)


class World:
    """`kind` is the one register that is collected. It also has documents of a day or a body that is not."""

    forms = parameters = ()  # the parameters by which a lie may pick queries, and those to which it may be deaf
    edits = ("status", "status", "status", "end", "number", "applicant")  # only what its rows show
    only_in_rows = ()  # the columns that a whole card leaves blank
    only_on_cards = ("applicant_tax_id",)  # those of the truth that a row may leave blank
    caps = (3, 10, 10, 20)
    generous = {}  # noqa: RUF012 - the switches that put a whole list on one page
    has_cards = counts = True
    probed = may_hide_ended = False

    def __init__(self, app, chance, seed, needs_bodies=False):
        self.app, self.chance = app, chance
        kinds = ["declaration", "declaration", "certificate"]
        self.kind = "certificate" if needs_bodies and isinstance(self, Russia) else chance.choice(kinds)
        self.other_kind = "certificate" if self.kind == "declaration" else "declaration"
        self.snapshots, self.edited, self.withdrawn = [], [], set()
        self.registry = self.build(seed)

    @property
    def whole_face(self):
        """The reply that has every field."""
        return "card" if self.has_cards else "row"

    def some(self, most):
        chance = self.chance
        return 0 if chance.random() < 0.08 else chance.randrange(chance.choice([1, most // 2]), most)

    def change(self):
        """Between runs: late documents, and an edit to each of a few. `snapshots` keeps what was there before."""
        chance, documents = self.chance, self.truth()
        self.snapshots.append(self.registry.snapshot())
        if chance.random() < 0.5:
            self.publish(chance.randrange(1, 4))
        chosen = chance.sample(documents, min(len(documents), chance.choice([2, 4, 8])))
        self.edited = [document.source_id for document in chosen]
        for document in chosen:
            self._edit(document)

    def _edit(self, document):
        chance, registry, source_id = self.chance, self.registry, document.source_id
        edit = chance.choice(self.edits)
        if not document.number:
            registry.set_number(source_id)
        elif edit == "status":
            others = [state for state in ("active", "suspended", "terminated") if state != document.status]
            registry.set_status(source_id, chance.choice(others))
        elif edit == "end":
            registry.set_end(source_id, DAY + timedelta(chance.choice([1, 2000]) + len(self.snapshots)))
        elif edit == "applicant":
            registry.rename_applicant(source_id, f'ООО "Преемник {chance.randrange(1000)}"')
        elif chance.random() < 0.3 and len(documents := self.truth()) > 3 and document != documents[0]:
            registry.remove(source_id)
            self.withdrawn.add(source_id)
        else:
            corrected = re.sub(r"\d(?=\d{4}(/\d\d)?$)", str(len(self.snapshots)), document.number)
            registry.set_number(source_id, corrected)

    def truth(self):
        return [d for d in self.registry.truth() if d.kind == self.kind and self.key_of(d) and not d.junk]

    def all_in_force(self):
        return all(each.status == "active" for each in self.registry.truth() if each.kind == self.kind)

    def passed_unseen(self):
        """The ids that a cursor has passed, and that are not known. Only a source that is probed has one."""
        return []


class DailyWorld(World):
    def partitions(self, everything):
        return [Partition(self.registry.source, Kind(self.kind), str(DAY))]

    def key_of(self, document):
        """The partition that owes it, if that is collected."""
        return str(DAY) if document.registered_on == DAY else None

    async def rows(self, client, kind, truths):
        days = sorted({str(truth.registered_on) for truth in truths})
        return [row for day in days for row in await _whole(client, kind, day)]


async def _whole(client, kind, scope):
    return (await (await client.listing(kind, scope)).page(PageQuery(size=500))).rows


class Russia(DailyWorld):
    forms, parameters = ("day", "day", "number", "type"), ("day", "number", "type", "order", "page")
    generous = {"max_page_size": 500}  # noqa: RUF012
    only_on_cards = ("applicant_tax_id", "hs_codes")

    def build(self, seed):
        chance, registry = self.chance, Fsa(seed=seed, now=self.app.clock)
        registry.switches.max_page_size = chance.choice([10, 10, 20, 100])
        registry.switches.max_pages = chance.choice([2, 3, 20])
        registry.switches.cap = chance.choice(["error", "error", "empty", "repeat"])
        registry.switches.bad_token_status = chance.choice([401, 403])
        registry.switches.certificate_total = chance.choice([None, 10_000_000])
        self.counts = self.kind == "certificate" and registry.switches.certificate_total is None
        count = self.some(50)
        registry.add_day(self.kind, DAY, count, numberless=min(count // 10, chance.choice([0, 2])))
        registry.add_day(self.kind, _EARLIER, 3)
        registry.add_day(self.other_kind, DAY, 2)
        return registry

    def publish(self, count):
        self.registry.add_day(self.kind, DAY, count, old_ids=self.chance.random() < 0.5)

    def quirks(self):
        chance = self.chance
        return [
            {"unsliced_every": 7},
            {"unstable_order": True, "id_sort": chance.choice(["honoured", "ignored", "error"])},
            {"short_page": (1, chance.randrange(0, 9))},
            {"arrivals": 3},
            {"path_prefix": "/v2"},
            {"challenge": True},
        ]


class SharedRegister(DailyWorld):
    forms, parameters = ("day", "id", "type"), ("day", "country", "type", "id", "order", "page")
    has_cards = False

    def build(self, seed):
        registry = Eaeu(seed=seed, now=self.app.clock)
        self.app.configure("eaeu", page_size=self.chance.choice([7, 20, 250]))
        for country in ("AM", "KG"):
            registry.add_day(country, self.kind, DAY, self.some(20))
        registry.add_day("BY", self.other_kind, DAY, 5)
        registry.add_day("KZ", self.kind, _EARLIER, 3)
        return registry

    def publish(self, count):
        self.registry.add_day("BY", self.kind, DAY, count, numberless=self.chance.randrange(2))

    def quirks(self):
        return [{"short_pages": 3}, {"max_limit": 5}, {"sorts": False}]


class BodyWorld(World):
    """One body, and the records that fit none."""

    forms, parameters = ("body",), ("body", "order", "page")

    def build(self, seed):
        registry = self.registry = self.make(seed)
        registry.add(self.neighbour, self.kind, 2)
        registry.add(self.body, self.kind, 1 + self.some(30))
        registry.add(self.chance.choice([None, self.body]), self.kind, 2, numberless=self.chance.randrange(2))
        registry.add(self.neighbour, self.kind, 1)
        registry.add(self.body, self.other_kind, 2)
        body = Body(registry.source, Kind(self.kind), self.body)
        bodies.add(self.app.database, [body])
        self._own = body.partition
        return registry

    def publish(self, count):
        self.registry.add(self.body, self.kind, count)

    def partitions(self, everything):
        """As `collect` with no body, or with this one."""
        rest = Partition(self.registry.source, Kind(self.kind), OTHER)
        return [rest, self._own] if everything or self.chance.random() < 0.35 else [self._own]

    def key_of(self, document):
        return {self.body: self._own.key, "": OTHER}.get(self.body_shown(document))

    def body_shown(self, document):
        return document.body

    async def rows(self, client, kind, truths):
        return await _whole(client, kind, "")


class Kazakhstan(BodyWorld):
    body, neighbour = "KZ.O.02.0042", "KZ.O.02.0117"
    generous = {"max_page_size": None}  # noqa: RUF012
    may_hide_ended = True

    def make(self, seed):
        registry = Synergy(seed=seed, now=self.app.clock)
        registry.switches.newest_first = self.chance.random() < 0.7
        registry.switches.max_page_size = self.chance.choice([None, None, 8])
        self.app.configure("kz", token=registry.token, page_size=10)
        return registry

    def quirks(self):
        return [{"token_lasts": self.chance.randrange(30)}, {"unstable_order": True}, {"only_in_force": True}]


class OldKazakhstan(BodyWorld):
    body, neighbour = "KZ.O.02.0042", "KZ.O.02.0117"
    parameters = ("body", "number", "page")
    generous = {"max_rows": 500}  # noqa: RUF012
    only_on_cards = ("applicant_tax_id", "manufacturer_country", "hs_codes", "regulations")

    def make(self, seed):
        registry = Eokno(seed=seed, now=self.app.clock)
        registry.switches.max_rows = self.chance.choice([5, 10, 100])
        self.counts = registry.switches.row_count = self.chance.random() < 0.7
        return registry

    def quirks(self):
        return [{"view_lasts": self.chance.randrange(1, 8)}, {"closed": True}]


class Belarus(BodyWorld):
    body, neighbour = "004.02", "010"
    parameters = ("body", "day", "order", "page")
    edits = ("status", "status", "status", "end", "number")
    only_on_cards = (*OldKazakhstan.only_on_cards, "applicant_name", "manufacturer_name", "product")
    generous = {"max_page_size": 500}  # noqa: RUF012

    def make(self, seed):
        registry = Belgiss(seed=seed, now=self.app.clock)
        registry.switches.max_page_size = self.chance.choice([6, 100])
        self.app.configure("by", page_size=10, split_at=self.chance.choice([25, 5000]))
        return registry

    def body_shown(self, document):
        return document.body if document.number else ""

    def quirks(self):
        return [{"blocked": True}]


class Kyrgyzstan(World):
    forms, parameters = ("number",), ("body", "page")
    edits = ("status", "status", "status", "end")
    only_in_rows, only_on_cards = ("applicant_ogrn",), ("applicant_tax_id", "regulations")
    caps = (1, 3)
    counts, probed = False, True

    def build(self, seed):
        registry = self.registry = Swis(seed=seed, now=self.app.clock)
        registry.switches.matching = self.chance.choice(["exact", "partial", "partial"])
        registry.add_body("049", countries={"CN": 3, "RU": 1})
        self.publish(3 + self.some(14))
        registry.skip("049", self.kind, self.chance.choice([0, 2]))
        self.publish(2)
        registry.add_body("050", countries={"CN": 1})
        registry.issue("050", self.kind, 2)
        registry.issue("049", self.other_kind, 2)
        number = registry.first_number("049", self.kind)
        add_body(self.app.database, source_named("kg"), number, Author(self.app.clock(), "test"))
        return registry

    def publish(self, count):
        self.registry.issue("049", self.kind, count)

    def partitions(self, everything):
        return [Partition("kg", Kind(self.kind), "049")]

    def key_of(self, document):
        return "049" if document.body == "049" else None

    async def rows(self, client, kind, truths):
        return [hit.row for truth in truths for hit in await client.search(kind, truth.number)]

    def quirks(self):
        return [{"outage": True}, {"page_size": 1}]

    def passed_unseen(self):
        """No gap here is too long and no country is rare, so a document that the cursor passed must be known."""
        cursor, known = self.app.database.rows(
            "SELECT (SELECT max(cursor) FROM series_progress), (SELECT groupArray(source_id) FROM listed_ids)"
        )[0]
        passed = {d.source_id for d in self.truth() if int(d.number.rpartition(".")[2]) <= cursor}
        return sorted(passed - set(known))


WORLDS = [Russia, Kazakhstan, Kyrgyzstan, Russia, Belarus, SharedRegister, Russia, OldKazakhstan]
