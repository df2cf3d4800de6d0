"""The machine's clock was a year ahead for a while, and has been put right."""

import time
from datetime import timedelta

import pytest
from dagster._core.definitions.run_request import InstigatorType
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteInstigatorOrigin, RemoteRepositoryOrigin
from dagster._core.scheduler import instigation

from certpipe.cli import services
from certpipe.collect.planner import plan
from certpipe.collect.upkeep import promotion
from certpipe.model.document import Kind
from certpipe.model.errors import CertpipeError
from certpipe.model.operator import Author
from certpipe.operations.sources import switch_off, switch_on
from certpipe.simulator import Status
from certpipe.sources.ru import Russia
from certpipe_tests.support.daemon import Daemon
from certpipe_tests.support.harness import DAY


@pytest.fixture(autouse=True)
def one_kind(monkeypatch):
    monkeypatch.setattr(Russia, "kinds", (Kind.DECLARATION,))


def planned(app):
    return sorted(task.partition.key[-2:] for task in plan(app.database, Russia, app.clock()))


def test_its_verdicts_pauses_and_promotions_hold_nothing_up(app, fsa):
    switch_on(app.settings, app.database, Russia, DAY + timedelta(2), Author(app.clock(), "test"))
    today = app.clock().date()
    fsa.add_day("declaration", today, 2, numberless=1)
    app.clock.advance(days=365)
    assert app.collect(key=today).verdict == "complete"
    assert Daemon(app, [Russia]).run("promote_ru").success
    fsa.faults.append(Status(503))
    app.collect(key=DAY)
    app.clock.advance(days=-365)
    fsa.heal()
    assert (planned(app), promotion.is_due(app.database, Russia, app.clock())) == (["06", "08", "09"], True)
    assert [app.collect(key=day).verdict for day in (today, DAY)] == ["open", "complete"]
    assert planned(app) == ["08"]


def test_a_source_that_was_switched_on_then_is_collected_from_today_and_can_be_switched_off(app, fsa):
    switch_on(app.settings, app.database, Russia, None, Author(app.clock() + timedelta(365), "test"))
    assert planned(app) == ["09"]
    Daemon(app, [Russia]).run("watch")
    app.clock.advance(days=2)
    assert planned(app) == ["09", "10", "11"]
    switch_off(app.database, Russia, Author(app.clock(), "test"))
    assert planned(app) == []


@pytest.mark.slow
def test_once_up_has_started_a_sensor_does_not_wait_for_its_last_tick_and_no_choice_is_undone(app, on_disk):
    instance, ahead = on_disk.instance, time.time() + 365 * 86400
    origin = RemoteInstigatorOrigin(
        RemoteRepositoryOrigin(RegisteredCodeLocationOrigin("certpipe"), "repo"), "ru_repair"
    )
    data = instigation.SensorInstigatorData(last_tick_timestamp=ahead, last_tick_start_timestamp=ahead, cursor="kept")
    state = instigation.InstigatorState(origin, InstigatorType.SENSOR, instigation.InstigatorStatus.RUNNING, data)
    instance.add_instigator_state(state)
    tick = state.instigator_origin_id, "ru_repair", InstigatorType.SENSOR, instigation.TickStatus.SKIPPED, ahead
    instance.create_tick(instigation.TickData(*tick, selector_id=state.selector_id))
    instance.update_instigator_state(state.with_status(instigation.InstigatorStatus.STOPPED))
    with pytest.raises(CertpipeError, match="dagster schedule wipe"):
        services._prepare(app.settings, for_daemon=True)
    instance.update_instigator_state(state)
    services._prepare(app.settings, for_daemon=True)
    assert instance.all_instigator_state() == instance.get_ticks(state.instigator_origin_id, state.selector_id) == []
