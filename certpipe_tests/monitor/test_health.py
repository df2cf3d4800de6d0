from datetime import date, timedelta

import pytest

from certpipe.ingest.commit import Batch, commit
from certpipe.ingest.parsing import Parsed
from certpipe.model.document import Document, Kind, Status
from certpipe.model.errors import Cause
from certpipe.model.operator import Author
from certpipe.model.partition import Body, Partition
from certpipe.model.partitioning import BY_BODY
from certpipe.model.record import Raw
from certpipe.model.route import RouteHealth
from certpipe.model.verdict import Verdict, VerdictReport
from certpipe.monitor.health import examine
from certpipe.monitor.overview import source_state
from certpipe.monitor.statistics import daily_statistics
from certpipe.operations.sources import switch_on
from certpipe.simulator import Status as HttpStatus
from certpipe.sources.ru import Russia
from certpipe.store.control import routes
from certpipe.store.coverage import bodies, verdicts
from certpipe_tests.support.harness import DAY


def failing(app, source=Russia):
    return {name: problem for name, problem in examine(app.database, source, app.clock()).items() if problem}


def judged(app, day, count=0, verdict=Verdict.COMPLETE):
    partition = Partition("ru", Kind.DECLARATION, str(day))
    verdicts.save(
        app.database, VerdictReport(partition=partition, checked_at=app.clock(), verdict=verdict, listed_count=count)
    )


def troubled(app, **why):
    partition = Partition("ru", Kind.DECLARATION, str(DAY))
    verdicts.save(app.database, VerdictReport(partition=partition, checked_at=app.clock(), **why))


def store(app, name, count, key=str(DAY), **fields):
    raws = [
        Raw(
            source_id=f"{name}{n}",
            partition_key=key,
            fetched_at=app.clock(),
            fingerprint=5,
            handle="",
            row=b"",
            card=b"x",
        )
        for n in range(count)
    ]
    parsed = [
        Parsed(raw, Document(**{"number": raw.source_id, "country": "RU", "status": Status.ACTIVE} | fields), key)
        for raw in raws
    ]
    commit(app.database, app.source("ru"), Kind.DECLARATION, Batch(raws=raws, parsed=parsed))


def test_a_green_today_does_not_hide_a_red_yesterday(app):
    judged(app, DAY, verdict=Verdict.UNVERIFIED)
    judged(app, DAY + timedelta(1))
    assert f"declaration {DAY}." in failing(app)["verdicts"].summary


def test_a_source_that_stops_is_noticed_and_a_backfill_under_way_does_not_alert(app, fsa):
    fsa.add_day("declaration", DAY, 3)
    switch_on(app.settings, app.database, Russia, DAY - timedelta(1), Author(app.clock(), "test"))
    remainder = source_state(app.database, Russia, app.clock()).not_collected
    app.collect()
    assert source_state(app.database, Russia, app.clock()).not_collected == remainder - 1 == 9
    assert {name: problem.alerts for name, problem in failing(app).items()} == {"coverage": False}
    app.clock.advance(hours=25)
    assert {name: problem.alerts for name, problem in failing(app).items()} == {"coverage": True, "freshness": True}


@pytest.mark.parametrize(
    ("counts", "doubt"),
    [
        ({0: 3712, 7: 3650, 14: 3801}, None),
        ({0: 1000}, "a round number"),
        ({0: 437, 1: 437, 2: 437}, "the same as on the two days before"),
        ({0: 1211, 7: 3650, 14: 3802}, "against a usual 3,726"),
        ({0: 141, 1: 3702, 7: 155, 14: 160}, None),
    ],
    ids=["usual", "round", "stuck", "a drop", "a quiet weekday"],
)
def test_a_suspicious_volume_is_pointed_out_even_on_a_complete_day(app, counts, doubt):
    for back, count in counts.items():
        judged(app, DAY - timedelta(back), count)
    problem = failing(app).get("volume")
    assert doubt in problem.summary if doubt else problem is None


def test_the_january_holidays_are_really_quiet(app):
    app.clock.at = app.clock.at.replace(year=2026, month=1, day=6)
    for day, count in ((date(2026, 1, 5), 41), (date(2025, 12, 22), 3650)):
        judged(app, day, count)
    assert "volume" not in failing(app)


def test_a_new_field_and_a_field_that_empties_are_noticed(app):
    judged(app, DAY)
    store(app, "old", 40, product="Печенье", unread_fields=["known"])
    app.clock.advance(days=5)
    assert failing(app) == {}
    store(app, "new", 40, unread_fields=["known", "goodsName"])
    found = failing(app)
    assert found["new_fields"].summary.endswith("does not read: `goodsName`.")
    assert "declaration product (100% to 0%)" in found["empty_fields"].summary


def test_a_record_that_overstays_in_the_buffer_is_noticed(app):
    judged(app, DAY)
    store(app, "waiting", 1, number="")
    app.clock.advance(days=5, hours=12)
    assert failing(app) == {}
    app.clock.advance(days=1)
    assert list(failing(app)) == ["buffer"]


def test_too_few_healthy_proxies_are_noticed(app):
    judged(app, DAY)
    at = app.clock()
    health = [RouteHealth(route=f"p{n}", strikes=int(n < 2), failed_at=at, updated_at=at) for n in range(3)]
    routes.save_health(app.database, "ru", health)
    assert failing(app)["proxies"].summary == "only 1 of 3 proxies are healthy."


def test_a_body_that_falls_silent_is_stalled_and_later_retired(app, monkeypatch):
    monkeypatch.setattr(Russia, "partitioning", BY_BODY)
    bodies.add(app.database, [Body("ru", Kind.DECLARATION, "busy")])
    judged(app, "busy")
    store(app, "a", 30, key="busy", registered_on=DAY)
    stalled = []
    for days in (5, 20, 200):
        app.clock.advance(days=days)
        stalled.append("stalled_bodies" in failing(app))
    assert stalled == [False, True, False]


def test_the_daily_statistics_say_what_was_missed_and_what_was_refused(app, fsa):
    ids = fsa.add_day("declaration", DAY, 12, numberless=1)
    numbered = [document.source_id for document in fsa.truth() if document.number]
    fsa.faults += [HttpStatus(429, times=1), HttpStatus(500, ids=numbered[:2])]
    app.collect()
    assert app.one("SELECT * EXCEPT (source, kind) FROM daily_statistics") == {
        "day": DAY,
        "verdict": "short",
        "on_site": len(ids),
        "stored": 9,
        "missing": 2,
        "buffered": 1,
        "quarantined": 0,
        "requests": len(fsa.log),
        "failures": 7,
        "bans": 1,
    }


@pytest.mark.parametrize("cause", [cause for cause in Cause if cause is not Cause.SWITCHED_OFF])
def test_an_alert_gives_a_causes_advice_once(app, cause):
    advice = cause.advice("ru")
    troubled(app, cause=cause, reason=f"1 of 3 listed documents are missing; {cause}: HTTP 400. {advice}")
    problem = failing(app)["verdicts"]
    assert (problem.next_step, problem.summary.endswith("HTTP 400.")) == (advice, True)


def test_an_alert_does_not_promise_a_repair_that_needs_a_person(app):
    switch_on(app.settings, app.database, Russia, None, Author(app.clock(), "test"))
    troubled(app, reason="1 unreadable record in quarantine; after a parser fix, run `certpipe replay ru`")
    step = failing(app)["verdicts"].next_step
    assert (step.startswith("After a parser fix, run"), "by itself" in step) == (True, False)


@pytest.mark.parametrize("count", [0, 1, 3, 4, 9])
def test_the_latest_days_are_the_same_when_older_ones_are_not_counted(app, count):
    for back in (-1, 0, 2, 40, 900):
        judged(app, DAY - timedelta(days=back))
    first = source_state(app.database, Russia, app.clock()).first_of_last(count, DAY)
    shown = [row["day"] for row in daily_statistics(app.database, "ru", first, DAY, count)]
    assert shown == [DAY - timedelta(days=back) for back in (0, 2, 40, 900)][:count]
