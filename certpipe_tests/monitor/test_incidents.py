"""Which troubles send a message, while another is open."""

from datetime import timedelta

import pytest

from certpipe.model.document import Kind
from certpipe.monitor.alerts import incidents
from certpipe.monitor.health import examine
from certpipe.monitor.health.problem import Problem
from certpipe.operations.sources import switch_off, switch_on
from certpipe.simulator import Status
from certpipe.sources.ru import Russia
from certpipe_tests.support.harness import DAY
from certpipe_tests.support.kyrgyz import change

NEXT = DAY + timedelta(1)


@pytest.fixture(autouse=True)
def open_incident(app, fsa, monkeypatch):
    """One card of a day always fails."""
    monkeypatch.setattr(Russia, "kinds", (Kind.DECLARATION,))
    switch_on(app.settings, app.database, Russia, app.clock().date(), change(app))
    fsa.faults.append(Status(500, ids=fsa.add_day("declaration", DAY, 3)[:1]))
    fsa.add_day("declaration", NEXT, 1)
    app.collect()
    assert watch(app) == ["Alert: certpipe ru, unreachable"]


def watch(app, **more):
    """The titles of what it posts."""
    now = app.clock()
    incidents.update(app.database, {"ru": examine(app.database, Russia, now) | more}, now, "")
    posted = app.sql("SELECT title FROM alert_messages FINAL WHERE created_at >= {now:DateTime64(6)}", now=now)
    return [message["title"] for message in posted]


def test_each_outage_alerts_once_though_an_incident_of_the_same_error_is_open(app, fsa):
    for _ in range(2):
        fsa.faults.append(Status(503))
        app.collect(key=NEXT)
        assert (watch(app), watch(app)) == (["Alert: certpipe ru, unreachable"], [])
        fsa.faults.pop()
        app.clock.advance(hours=2)
        assert (app.collect(key=NEXT).verdict, watch(app)) == ("complete", [])


def test_runs_that_stop_alert_and_runs_that_go_on_failing_do_not_alert_twice(app):
    app.clock.advance(hours=2)
    app.collect()
    app.clock.advance(hours=2)
    assert watch(app) == []
    app.clock.advance(hours=2)
    assert watch(app) == ["Alert: certpipe ru, stopped"]


def test_a_day_that_fails_by_itself_silences_no_other_check(app):
    assert watch(app, new_fields=Problem(summary="a field", next_step="")) == ["Alert: certpipe ru, new fields"]


def test_switching_the_source_off_closes_its_incident_with_a_message(app):
    switch_off(app.database, Russia, change(app))
    assert (watch(app), watch(app)) == (["Closed: certpipe ru, unreachable"], [])
