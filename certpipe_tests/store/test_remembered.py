"""A remembered answer against the whole query, after each step of a seeded story."""

from datetime import timedelta
from random import Random

import pytest

from certpipe.model.document import Kind, Status
from certpipe.store.coverage import verdicts
from certpipe.store.records import ages, remembered
from certpipe.store.records.remembered import Question, Remembered
from certpipe_tests.support.stock import SEEN, record, stock

DAYS = [f"2024-03-0{day}" for day in range(1, 6)]
BY_HOUR = ages.by_hour(SEEN.date())


def steps(app, chance):
    database = app.database

    def write():
        facts = {"partition_key": chance.choice(DAYS), "listed_at": SEEN, "depth": chance.choice(["card", "row"])}
        facts |= {"as_of": SEEN - timedelta(hours=chance.randrange(50)), "retired": chance.random() < 0.1}
        stock(app, record(chance.randrange(12), status=chance.choice(list(Status)), collected=facts))

    def judge():
        verdict = {"source": "ru", "kind": "declaration", "partition_key": chance.choice(DAYS), "verdict": "complete"}
        held = {"held_count": chance.randrange(3), "sequence": int(app.clock().timestamp() * 1e6)}
        database.insert("verdicts", [verdict | held])

    def buffer():
        sighting = {"source": "ru", "kind": "declaration", "partition_key": chance.choice(DAYS)}
        database.insert(
            "buffered_sightings", [sighting | {"source_id": str(chance.randrange(20)), "fetched_at": app.clock()}]
        )

    def sweep():
        ages.vouch(database, "ru", Kind.DECLARATION, [chance.choice(DAYS)], app.clock(), open_ended=True)

    def lose():
        where = f"source_id = '{chance.randrange(12)}'"
        either = ("ALTER TABLE record_versions DELETE", "DELETE FROM record_versions")
        database.execute(f"{chance.choice(either)} WHERE {where} SETTINGS mutations_sync = 2")

    def damage():
        part = {"table_name": "claims", "part": str(chance.random()), "noticed_at": app.clock()}
        database.insert("damaged_parts", [part | {"bears_verdicts": True}])

    def merge():
        database.execute("OPTIMIZE TABLE record_versions FINAL")

    def keep():
        Remembered(database, "ru").keep(verdicts.LIVE, BY_HOUR)

    yield from [write] * 10 + [judge] * 5 + [keep]
    yield from chance.choices([write, judge, buffer, sweep, lose, merge, keep], [6, 2, 3, 2, 1, 1, 4], k=30)
    yield from (judge, keep, damage)


def whole(app, question):
    return sorted(map(list, app.database.rows(question.sql.replace("$WHICH", "true"), source="ru", **question[2])))


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.thorough) for seed in range(2, 12))])
def test_the_answer_is_always_that_of_the_whole_query(app, seed):
    for at, step in enumerate(steps(app, Random(seed))):
        step()
        known = Remembered(app.database, "ru")
        for question in (verdicts.LIVE, BY_HOUR) if at > 14 else ():
            assert sorted(map(list, known.ask(question))) == whole(app, question), (at, step.__name__, question.topic)


@pytest.mark.parametrize("merged_meanwhile", [False, True])
def test_only_the_partitions_that_changed_are_asked_about_again(app, merged_meanwhile):
    sql = "SELECT partition_key, any(rand()) FROM record_versions WHERE source = {source:String} AND $WHICH GROUP BY 1"
    question = Question("chance", sql)
    stock(app, *(record(n, collected={"partition_key": day}) for n, day in enumerate(DAYS)))
    Remembered(app.database, "ru").keep(question)
    before = dict(Remembered(app.database, "ru").ask(question))
    stock(app, record(0, collected={"partition_key": DAYS[1]}))
    known = Remembered(app.database, "ru")
    if merged_meanwhile:
        known.ask(question)
        app.database.execute("OPTIMIZE TABLE record_versions FINAL")
    assert sorted(day for day, value in before.items() if [day, value] not in known.ask(question)) == DAYS[:2]


def test_a_build_remembers_a_large_source_alone(app, monkeypatch):
    monkeypatch.setattr(remembered, "WORTH_KEEPING", 3)
    stock(app, *map(record, range(3)))
    stock(app, record(9), source="eaeu")
    app.build_market()
    assert app.database.rows("SELECT DISTINCT source FROM remembered_answers") == [("ru",)]
