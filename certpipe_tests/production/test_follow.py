"""Under the real daemon, "failed and missing" picks the partitions that need work, whatever happens to the store."""

import os
import re
from datetime import timedelta
from pathlib import Path
from unittest import mock

import dagster as dg
import pytest
from dagster._core.test_utils import create_run_for_test

from certpipe.defs import retention
from certpipe.defs.instance import open_instance
from certpipe.model.clock import system_clock
from certpipe.model.operator import Author
from certpipe.simulator import Fsa
from certpipe.store import backup
from certpipe.store.tables import TABLES
from certpipe_tests.support.running import Command, DagsterUi, eventually

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

ASSET, ROWS = "ru/declaration", "ru/declaration_rows"
GUIDE = Path(__file__).parents[2] / "docs" / "dagster.md"


@pytest.mark.parametrize("storage", ["sqlite", "postgres"])
def test_after_rows_alone_a_loss_a_restore_and_pruning(app, request, tmp_path, storage):
    if storage == "postgres":
        app.configure(postgres_url=request.getfixturevalue("postgres_url"))
    app.clock, fsa = system_clock, app.serve(Fsa())
    dates = [fsa.today() - timedelta(back) for back in range(3, -1, -1)]
    ids = {str(day): fsa.add_day("declaration", day, 2) for day in dates}
    first, second, third, today = days = list(ids)
    app.configure("ru", first_day=first)
    for day in (first, second):
        app.collect(key=day)
    backup.back_up(app.database, tmp_path / "backup.zip", app.clock())
    for name, language in (("team.py", "python"), ("workspace.yaml", "yaml")):
        (tmp_path / name).write_text(re.search(rf"```{language}\n(.*?)```", GUIDE.read_text(), re.DOTALL)[1])
    up = Command(app, "up", "up", "--dagster-port", 0, "--panel-port", 0, "--workspace", tmp_path / "workspace.yaml")
    ui = DagsterUi(up.ready().address("Dagster"))
    assert {"assetKey": {"path": ["active_documents"]}} in ui.ask("{ assetNodes { assetKey { path } } }")
    ui.settles_on(ASSET, days, [third, today])  # a store that this Dagster has never seen

    assert ui.backfill_failed_and_missing(ROWS, days[2:]) == [third, today]
    eventually(lambda: ui.backfills() == ["COMPLETED_SUCCESS"], "the backfill's end", pause=3)
    fsa.log.clear()
    app.database.execute("DELETE FROM record_versions WHERE source_id = {id:String}", id=ids[second][0])
    ui.settles_on(ROWS, days, [second])  # so the sensor has seen the rows too
    ui.settles_on(ASSET, days, [second, third, today])
    assert ui.statuses(ASSET, [second, today]) == {second: "FAILED", today: "MISSING"}

    for table in TABLES:
        if table != "schema_migrations":
            app.database.execute(f"TRUNCATE TABLE {table}")
    backup.restore(app.database, tmp_path / "backup.zip", Author(app.clock(), "test"))
    ui.settles_on(ROWS, days, [third, today])
    ui.settles_on(ASSET, days, [third, today])
    assert fsa.log == []

    ui.backfill_failed_and_missing(ASSET, [third])
    eventually(lambda: ui.backfills() == ["COMPLETED_SUCCESS"] * 2, "the backfill's end", pause=3)
    with mock.patch.dict(os.environ), open_instance(app.settings) as instance:
        old = {run.run_id for run in instance.get_runs() if "dagster/backfill" in run.tags}
        for _ in range(retention.KEPT_RUNS + retention.BATCH):
            create_run_for_test(instance, job_name="watch", status=dg.DagsterRunStatus.SUCCESS)
        ui.launch("follow_store")
        running = dg.RunsFilter(job_name="follow_store", statuses=[dg.DagsterRunStatus.STARTED])
        eventually(lambda: old.isdisjoint(instance.get_run_ids()) and not instance.get_runs(running), "the pruning")
        told = instance.fetch_materializations(dg.AssetRecordsFilter(dg.AssetKey.from_user_string(ASSET), [third]), 9)
        assert [record.asset_materialization.description for record in told.records] == ["As the store has it."]
    ui.settles_on(ROWS, days, [today])
    ui.settles_on(ASSET, days, [today])
    assert ui.failed_ticks() == []
    up.stop()
