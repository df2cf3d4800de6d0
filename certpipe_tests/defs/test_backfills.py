"""What the planner leaves to a backfill. The real daemon's part is in production/test_backfills.py."""

import time
from datetime import timedelta

import dagster as dg
import pytest
from dagster._core.execution.backfill import BulkActionStatus, PartitionBackfill
from dagster._core.test_utils import create_run_for_test

from certpipe.defs.resources import AUTOMATIC_TAG
from certpipe.model.document import Kind
from certpipe.model.operator import Author
from certpipe.operations.sources import switch_on
from certpipe.sources.ru import Russia
from certpipe_tests.support.daemon import Daemon
from certpipe_tests.support.harness import DAY

KEY = dg.AssetKey(["ru", "declaration"])


@pytest.fixture
def daemon(app, fsa, monkeypatch):
    monkeypatch.setattr(Russia, "kinds", (Kind.DECLARATION,))
    switch_on(app.settings, app.database, Russia, DAY - timedelta(1), Author(app.clock(), "test"))
    return Daemon(app, [Russia])


def launch(daemon, days, seconds_ago=0):
    backfill = PartitionBackfill.from_asset_partitions(
        backfill_id="backfill",
        asset_graph=daemon.repository.asset_graph,
        partition_names=[f"2026-10-{day}" for day in days],
        asset_selection=[KEY],
        backfill_timestamp=time.time() - seconds_ago,
        tags={},
        dynamic_partitions_store=daemon.instance,
        all_partitions=False,
        title=None,
        description=None,
        run_config=None,
    )
    daemon.instance.add_backfill(backfill)
    return backfill


def days_of(requests):
    return [request.partition_key[-2:] for request in requests]


def test_days_that_a_backfill_has_yet_to_queue_are_left_to_it_until_it_is_cancelled(daemon):
    backfill = launch(daemon, ["06", "07", "09"])
    assert (days_of(daemon.sense("ru_repair")), days_of(daemon.fire("ru_declaration_fresh"))) == (["05"], ["08"])
    daemon.instance.update_backfill(backfill.with_status(BulkActionStatus.CANCELED))
    assert days_of(daemon.sense("ru_repair")) == ["07", "06", "05"]


def test_a_long_backfill_does_not_keep_today_waiting(daemon):
    launch(daemon, ["05", "06", "07", "08", "09"], seconds_ago=3700)
    assert (daemon.sense("ru_repair"), days_of(daemon.fire("ru_declaration_fresh"))) == ([], ["09", "08"])


def test_a_run_from_the_ui_is_seen_before_it_has_our_tags(daemon):
    create_run_for_test(
        daemon.instance,
        job_name="__ASSET_JOB",
        asset_selection={KEY},
        tags={"dagster/partition": "2026-10-06"},
        status=dg.DagsterRunStatus.NOT_STARTED,
    )
    assert days_of(daemon.sense("ru_repair")) == ["07", "05"]


def test_a_queued_run_makes_no_request_for_a_day_that_a_backfill_has_since_collected(fsa, daemon):
    fsa.add_day("declaration", DAY, 2)
    daemon.run("collect_ru_declaration", DAY)
    fsa.log.clear()
    daemon.run("collect_ru_declaration", DAY, {AUTOMATIC_TAG: "catch_up"})
    assert (fsa.log, daemon.states("ru/declaration", [DAY])) == ([], [("MATERIALIZED", "SUCCEEDED")])
