import asyncio
from contextlib import suppress

import pytest

from certpipe.collect.upkeep.promotion import is_due, promote
from certpipe.simulator import Status
from certpipe.sources.ru import Russia
from certpipe_tests.support.crash import Crash, MortalDatabase
from certpipe_tests.support.harness import DAY


@pytest.fixture
def waiting(app, fsa):
    """Two records with no number, collected now."""
    fsa.add_day("declaration", DAY, 5, numberless=2)
    assert app.collect().verdict == "complete"
    return sorted(document.source_id for document in fsa.truth() if not document.number)


def promote_now(app, **changes):
    return asyncio.run(promote(app.runtime(**changes), app.source("ru")))


def state(app, ids):
    rows = app.sql(
        "SELECT number, number_missing FROM documents WHERE source_id IN {ids:Array(String)} ORDER BY source_id",
        ids=ids,
    )
    return app.ids("buffer"), [(row["number"], row["number_missing"]) for row in rows]


def number_of(fsa, source_id):
    fsa.set_number(source_id)
    return next(document.number for document in fsa.truth() if document.source_id == source_id)


def test_a_record_waits_five_days_from_first_sight_and_a_later_number_clears_its_flag(app, fsa, waiting):
    assert state(app, waiting) == (waiting, [])
    app.clock.advance(days=4, hours=23)
    app.collect()
    promote_now(app)
    assert state(app, waiting) == (waiting, [])
    app.clock.advance(hours=1)
    assert promote_now(app)[0].promoted == 2
    assert state(app, waiting) == ([], [("", True), ("", True)])
    app.clock.advance(days=1)
    number = number_of(fsa, waiting[1])
    promote_now(app)
    assert state(app, waiting) == ([], [("", True), (number, False)])
    assert app.one("SELECT verdict, stored_count FROM completeness") == {"verdict": "complete", "stored_count": 5}


def test_a_number_promotes_its_record_once_with_its_first_sight(app, fsa, waiting):
    first_seen = app.one("SELECT first_seen FROM buffer WHERE source_id = {id:String}", id=waiting[0])
    app.clock.advance(hours=12)
    number = number_of(fsa, waiting[0])
    promote_now(app)
    app.collect()
    assert state(app, waiting) == (waiting[1:], [(number, False)])
    assert app.one("SELECT first_seen FROM records WHERE source_id = {id:String}", id=waiting[0]) == first_seen


def test_a_crash_at_any_write_of_a_promotion_loses_and_doubles_nothing(app, fsa, waiting):
    numbers = [(number_of(fsa, source_id), False) for source_id in waiting]
    for writes in range(1, 9):
        with suppress(Crash):
            promote_now(app, database=MortalDatabase(app.database, writes, landed=True))
        assert state(app, waiting) in [(waiting, []), ([], numbers)]
    assert state(app, waiting) == ([], numbers)


def test_two_promoters_at_once_promote_once(app, fsa, waiting):
    number = number_of(fsa, waiting[0])
    app.clock.advance(days=5)

    async def both():
        await asyncio.gather(*(promote(app.runtime(beat_seconds=0.05), app.source("ru")) for _ in range(2)))

    asyncio.run(both())
    assert state(app, waiting) == ([], [(number, False), ("", True)])


def test_a_withdrawn_record_is_promoted_from_the_archive_in_its_time(app, fsa, waiting):
    fsa.remove(waiting[0])
    promote_now(app)
    assert app.ids("buffer") == waiting
    app.clock.advance(days=5)
    promote_now(app)
    assert (app.ids("buffer"), app.ids(where="missing_since IS NOT NULL")) == ([], waiting[:1])


def test_a_promotion_is_due_twelve_hours_after_the_last_that_succeeded(app, fsa, waiting):
    promote_now(app)
    app.clock.advance(hours=11, minutes=59)
    assert not is_due(app.database, Russia, app.clock())
    app.clock.advance(minutes=1)
    assert is_due(app.database, Russia, app.clock())
    fsa.faults.append(Status(503))
    assert "unreachable" in promote_now(app)[0].problem
    assert not is_due(app.database, Russia, app.clock())
    app.clock.advance(hours=1)
    assert is_due(app.database, Russia, app.clock())
