import logging
from datetime import timedelta

import dagster as dg
import pytest
from dagster._core.test_utils import create_run_for_test
from dagster._daemon.monitoring.run_monitoring import monitor_started_run

from certpipe.collect.planner import plan
from certpipe.defs import failures, internals
from certpipe.defs.launch import QUIET
from certpipe.defs.resources import AUTOMATIC_TAG, SOURCE_TAG, Wiring
from certpipe.model.operator import Author
from certpipe.model.plan import Why
from certpipe.monitor.alerts.incidents import standing
from certpipe.operations.sources import switch_off, switch_on
from certpipe.simulator import Status
from certpipe.sources.ru import Russia
from certpipe.store.control import acknowledgements, routes
from certpipe_tests.support.daemon import Daemon
from certpipe_tests.support.harness import DAY
from certpipe_tests.support.webhook import webhook

JOB = "collect_ru_declaration"


@pytest.fixture
def daemon(app, fsa, hook):
    fsa.add_day("declaration", DAY, 3)
    return Daemon(app, [Russia])


@pytest.fixture
def hook(app):
    server = app.enter_context(webhook())
    app.configure(alert_urls=server.url, heartbeat_url=server.beat_url)
    return server


def enable(app, since=DAY):
    switch_on(app.settings, app.database, Russia, since, Author(app.clock(), "test"))


def planned(app, why):
    tasks = plan(app.database, Russia, app.clock())
    return [task.partition.key[-2:] for task in tasks if task.why is why and task.partition.kind == "declaration"]


def titles(hook):
    return [message["title"] for message in hook.messages]


def test_a_fresh_install_contacts_nobody(app, fsa, daemon, hook):
    app.clock.advance(days=1)
    daemon.tick()
    assert (fsa.log, hook.messages, hook.beats) == ([], [], 2)


def test_fresh_work_comes_first_and_a_backlog_newest_first_and_a_few_at_a_time(app, daemon):
    enable(app, DAY - timedelta(300))
    assert (planned(app, Why.FRESH), planned(app, Why.CATCH_UP)[:3]) == (["09", "08"], ["07", "06", "05"])
    requests = daemon.sense("ru_repair")
    assert [(r.partition_key[-2:], r.tags["dagster/priority"]) for r in requests] == [
        ("07", "-1"),
        ("07", "-1"),
        ("06", "-1"),
    ]
    for request in requests:
        tags = request.tags | {SOURCE_TAG: "ru"}
        create_run_for_test(
            daemon.instance, job_name=request.job_name, tags=tags, status=dg.DagsterRunStatus.NOT_STARTED
        )
    assert daemon.sense("ru_repair") == []
    assert [request.partition_key[-2:] for request in daemon.fire("ru_declaration_fresh")] == ["09", "08"]


def test_today_is_due_each_hour_and_recent_days_each_day_and_old_ones_in_rotation(app, fsa, daemon):
    enable(app, app.clock().date())
    for day in (DAY - timedelta(90), DAY, app.clock().date()):
        app.collect(key=day)
    app.clock.advance(minutes=59)
    assert planned(app, Why.FRESH) == []
    app.clock.advance(minutes=1)
    assert (planned(app, Why.FRESH), planned(app, Why.REVISIT)) == (["09"], [])
    app.clock.advance(days=1)
    assert (planned(app, Why.FRESH), planned(app, Why.REVISIT)) == (["10", "09"], ["06"])
    app.clock.advance(days=180)
    assert planned(app, Why.REVISIT) == ["06", "08"]


def test_a_paused_register_gets_one_gentle_try_at_growing_intervals(app, fsa, daemon):
    enable(app)
    fsa.faults.append(Status(503))
    for minutes in (5, 10, 20):
        app.collect()
        app.clock.advance(minutes=minutes - 1)
        assert not any(planned(app, why) for why in Why)
        app.clock.advance(minutes=1)
        assert [key for why in Why for key in planned(app, why)] == ["09"]


def test_a_queued_run_makes_no_request_once_its_source_is_off_and_an_explicit_one_still_does(app, fsa, daemon):
    enable(app)
    switch_off(app.database, Russia, Author(app.clock(), "test"))
    assert (daemon.run(JOB, DAY, {AUTOMATIC_TAG: "fresh"}).success, fsa.log, daemon.sense("ru_repair")) == (
        True,
        [],
        [],
    )
    daemon.run(JOB, DAY)
    assert len(app.ids()) == 3


def test_a_loss_in_the_store_is_requested_again_at_once(app, fsa, daemon):
    enable(app, app.clock().date())
    app.collect()
    app.database.execute("TRUNCATE TABLE record_versions")
    assert [request.partition_key for request in daemon.sense("ru_repair")] == [str(DAY)]


def test_run_monitoring_fails_a_run_with_no_live_lease_and_it_is_retried(app, on_disk):
    instance = on_disk.instance
    instance.run_launcher.wiring = Wiring(load_settings=lambda: app.settings)
    alive, dead, theirs = (
        create_run_for_test(instance, job_name=JOB, tags=tags, status=dg.DagsterRunStatus.STARTED).run_id
        for tags in ({SOURCE_TAG: "ru"}, {SOURCE_TAG: "ru"}, {})
    )
    routes.renew_lease(app.database, "ru", "worker", alive)
    for record in instance.get_run_records():
        monitor_started_run(instance, None, record, logging.getLogger())
    runs = [instance.get_run_by_id(each) for each in (alive, dead, theirs)]
    assert [run.is_complete_and_waiting_to_retry for run in runs] == [False, True, False]
    assert "taken for dead" in failures.failure_text(instance, dead)


def test_a_run_that_was_loading_at_a_restart_alerts_only_if_its_retry_fails_too(on_disk):
    instance, problems = on_disk.instance, []
    for retries in ("1", "0"):
        tags = {SOURCE_TAG: "ru", "dagster/max_retries": retries}
        run = create_run_for_test(instance, job_name=JOB, tags=tags, status=dg.DagsterRunStatus.STARTING)
        instance.report_run_failed(run, "Run timed out")
        problems.append(bool(failures.run_problems(instance, "ru")["runs"]))
    assert problems == [False, True]


def test_a_crash_of_a_run_from_the_ui_is_its_source_s_problem(app, daemon, monkeypatch):
    monkeypatch.setattr(Russia, "connect", lambda *_: 1 / 0)
    job = daemon.repository.get_job(internals.UI_JOB).get_subset(asset_selection={dg.AssetKey(["ru", "declaration"])})
    job.execute_in_process(QUIET, daemon.instance, str(DAY), raise_on_error=False)
    assert "ZeroDivisionError" in failures.run_problems(daemon.instance, "ru")["runs"].summary


def test_a_failed_send_is_retried_and_an_acknowledged_day_stops_alerting(app, fsa, daemon, hook):
    fsa.faults.append(Status(500, what="card"))
    run_id = daemon.run(JOB, DAY).run_id
    hook.status = 500
    daemon.tick()
    assert (hook.messages, hook.beats) == ([], 0)
    hook.status = 200
    daemon.run("watch")
    daemon.run("watch")
    (alert,) = hook.messages
    assert all(
        part in alert["message"] for part in (f"declaration {DAY}", "Since: 2026-10-09", f"/runs/{run_id}", "Next step")
    )
    acknowledgements.add(app.database, app.collect(), Author(app.clock(), "test", "the registry lost these cards"))
    app.clock.advance(days=2)
    daemon.run("watch")
    assert titles(hook) == ["Alert: certpipe ru, unreachable", "Recovered: certpipe ru, unreachable"]
    assert app.one("SELECT verdict FROM completeness") == {"verdict": "short"}


def test_a_missing_password_requests_no_run_and_alerts(app, fsa, hook):
    app.configure("ru", password="")
    enable(app)
    daemon = Daemon(app, [Russia])
    app.clock.advance(hours=1)
    daemon.tick()
    assert (titles(hook), [run.job_name for run in daemon.instance.get_runs()]) == (
        ["Alert: certpipe ru, not configured"],
        ["watch"],
    )


def test_a_run_that_crashes_before_any_verdict_alerts(app, daemon, hook, monkeypatch):
    app.collect()
    monkeypatch.setattr(Russia, "connect", lambda *_: 1 / 0)
    daemon.run(JOB, DAY)
    daemon.tick()
    assert titles(hook) == ["Alert: certpipe ru, run failed"]
    assert "ZeroDivisionError" in hook.messages[0]["message"]


def test_a_store_that_is_down_alerts_once_and_stops_the_heartbeat(app, hook):
    app.configure(clickhouse_url="http://127.0.0.1:9")
    daemon = Daemon(app, [Russia])
    assert [daemon.run("watch").success for _ in range(2)] == [False, False]
    assert (titles(hook), hook.beats) == (["Alert: certpipe, the store"], 0)


def test_a_missing_password_is_over_as_soon_as_it_is_back(app, fsa, hook):
    password = fsa.password
    fsa.add_day("declaration", DAY, 1)
    app.configure("ru", password="")
    enable(app, app.clock().date())
    daemon = Daemon(app, [Russia])
    daemon.run("collect_ru_certificate", DAY)  # by hand, and no later run is of this job
    daemon.act("watch_after_failure")
    assert ["needs a login" in each.summary for each in standing(app.database, app.clock())] == [True]
    app.configure("ru", password=password)
    daemon = Daemon(app, [Russia], daemon.instance)
    daemon.act("watch_after_failure")
    assert daemon.run(JOB, DAY).success
    assert standing(app.database, app.clock()) == []
    daemon.act("watch_after_failure")
    assert titles(hook) == ["Alert: certpipe ru, not configured", "Recovered: certpipe ru, not configured"]
