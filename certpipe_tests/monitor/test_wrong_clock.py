"""Times that were stored under a clock a year ahead silence nothing once it is put right."""

from contextlib import contextmanager
from datetime import timedelta

from certpipe.model.document import Kind
from certpipe.model.operator import Order
from certpipe.model.partition import Partition
from certpipe.model.verdict import VerdictReport
from certpipe.monitor.alerts import incidents as alerting
from certpipe.monitor.health import examine
from certpipe.monitor.health.problem import Problem
from certpipe.monitor.overview import source_state
from certpipe.operations.sources import switch_off, switch_on
from certpipe.sources.ru import Russia
from certpipe.store.control import orders
from certpipe.store.coverage import verdicts
from certpipe.store.outbox import incidents
from certpipe_tests.support.harness import DAY
from certpipe_tests.support.kyrgyz import change

PARTITION = Partition("ru", Kind.DECLARATION, str(DAY))


@contextmanager
def a_year_ahead(app):
    app.clock.advance(days=365)
    yield
    app.clock.advance(days=-365)


def alerting_checks(app):
    return {name for name, found in examine(app.database, Russia, app.clock()).items() if found and found.alerts}


def test_a_source_that_has_stopped_is_noticed(app, fsa):
    fsa.add_day("declaration", DAY, 2, numberless=1)
    fsa.add_day("certificate", DAY, 1)
    with a_year_ahead(app):
        switch_on(app.settings, app.database, Russia, DAY, change(app))
        app.collect()
        app.collect(kind="certificate")
    assert alerting_checks(app) == {"freshness", "coverage", "buffer"}
    assert source_state(app.database, Russia, app.clock()).last_success is None
    assert PARTITION in examine(app.database, Russia, app.clock())["coverage"].partitions


def test_a_killed_walk_is_not_under_way_for_a_year(app):
    with a_year_ahead(app):
        verdicts.save(app.database, VerdictReport(partition=PARTITION, checked_at=app.clock(), walking=True))
    assert alerting_checks(app) == {"verdicts"}


def test_a_switch_and_an_order_take_effect(app):
    with a_year_ahead(app):
        switch_off(app.database, Russia, change(app))
        orders.add(app.database, PARTITION, change(app))
    switch_on(app.settings, app.database, Russia, None, now := change(app))
    orders.add(app.database, PARTITION, now)
    assert orders.load(app.database, "ru", app.clock()) == {PARTITION: Order(now.at)}
    assert alerting_checks(app) == set()
    app.clock.advance(hours=4)
    assert alerting_checks(app) == {"freshness"}


def test_an_incident_reminds_ends_and_opens_again(app):
    def watch(problem):
        alerting.update(app.database, {"ru": {"buffer": problem}}, app.clock(), "")
        return len(incidents.open_incidents(app.database))

    trouble = Problem(summary="stuck", next_step="look")
    with a_year_ahead(app):
        watch(trouble)
    assert [watch(problem) for problem in (trouble, trouble, None, trouble)] == [1, 1, 0, 1]
    told = incidents.undelivered(app.database, "any", app.clock() - timedelta(1))
    assert [message.title.partition(":")[0] for message in told] == ["Reminder", "Recovered", "Alert", "Alert"]
