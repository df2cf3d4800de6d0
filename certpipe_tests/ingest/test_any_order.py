"""A record is a function of its observations, in whatever order and in whatever batches they arrive."""

import random
from dataclasses import replace

import pytest

from certpipe.ingest.commit import Batch, commit
from certpipe.ingest.parsing import parse
from certpipe.model.document import Kind
from certpipe.simulator import Partial, Stale
from certpipe.store.facts import archive, dictionaries
from certpipe_tests.support.harness import DAY

KIND = Kind.DECLARATION


def observe(app, fsa, chance):
    """Five runs, of rows or of cards, while documents change and the registry sometimes lies."""
    ids = fsa.add_day(KIND, DAY, 8)
    for _ in range(5):
        before = fsa.snapshot()
        for source_id in chance.sample(ids, 4):
            fsa.set_status(source_id, chance.choice(["active", "suspended", "terminated"]))
        fsa.rename_applicant(chance.choice(ids), f"ООО Новое {chance.randrange(100)}")
        lies = [Stale(faces=["card"], snapshot=before), Partial(lacks=["status"]), Partial(lacks=["product"])]
        fsa.lies += chance.sample(lies, chance.randrange(2))
        app.collect(**chance.choice([{"force": True}, {"force": True, "rows_only": True}]))
        fsa.heal()
        app.clock.advance(hours=chance.choice([1, 30]))
    return [raw for batch in archive.replies(app.database, "ru", KIND, ids) for raw in batch]


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.thorough) for seed in (1, 2))])
def test_any_order_of_the_same_observations_gives_the_same_record(app, fsa, seed):
    chance, source = random.Random(seed), app.source("ru")
    raws, entries = observe(app, fsa, chance), dictionaries.load(app.database, "ru")
    # Each copy of the observations has ids of its own, and so a history of its own in the one store.
    copies = 12
    parsed = [parse(source, KIND, raw, entries) for raw in raws]
    queue = [
        replace(item, raw=replace(item.raw, source_id=f"{copy}:{item.raw.source_id}"))
        for copy in range(copies)
        for item in parsed
    ]
    chance.shuffle(queue)

    class Aliased(type(source)):
        def parse(self, kind, source_id, *replies):
            return super().parse(kind, source_id.rpartition(":")[2], *replies)

        def parse_row(self, kind, source_id, *replies):
            return super().parse_row(kind, source_id.rpartition(":")[2], *replies)

    for start in range(0, len(queue), 40):
        items = queue[start : start + 40]
        batch = Batch(raws=[item.raw for item in items], parsed=items)
        commit(app.database, Aliased(source.settings), KIND, batch)
    records = {}
    for row in app.sql("SELECT * EXCEPT superseded FROM records WHERE source_id LIKE '%:%'"):
        records.setdefault(row.pop("source_id").rpartition(":")[2], []).append(row)
    assert len(records) == 8
    for versions in records.values():
        assert versions == [versions[0]] * copies
