from datetime import timedelta

import dagster as dg
import pytest
from dagster._core.test_utils import create_run_for_test

from certpipe.defs.instance import dagster_home
from certpipe.defs.retention import forget_old_runs
from certpipe.simulator import Status
from certpipe_tests.support.harness import DAY

JOB, KEY = "collect_ru_declaration", dg.AssetKey(["ru", "declaration"])


@pytest.mark.slow
def test_old_runs_and_their_files_go_and_each_partition_keeps_its_state(app, fsa, on_disk):
    instance = on_disk.instance
    theirs = create_run_for_test(instance, job_name="a_job_of_the_team", status=dg.DagsterRunStatus.SUCCESS)
    whole, short, again = days = [DAY + timedelta(n) for n in range(3)]
    ids = [fsa.add_day("declaration", day, 2) for day in days]
    fsa.faults.append(Status(500, ids=ids[1][:1]))
    _, failed, _, last = (on_disk.run(JOB, day).run_id for day in (whole, short, again, again))
    before = on_disk.states("ru/declaration", days)
    # Runs are timed to the second, and these all fall within one or two.
    with instance.event_log_storage.index_connection() as connection:
        connection.exec_driver_sql("UPDATE event_logs SET timestamp = datetime(timestamp, '-1 minute')")

    forget_old_runs(instance, [JOB], [KEY], kept=1)
    instance.event_log_storage.wipe_asset_cached_status(KEY)
    assert on_disk.states("ru/declaration", days) == before
    assert [status for status, _ in before] == ["MATERIALIZED", "FAILED", "MATERIALIZED"]
    assert set(instance.get_run_ids()) == {theirs.run_id, failed, last}
    assert {file.stem for file in dagster_home(app.settings).rglob("*-*-*.db")} == {failed, last}
    assert len(instance.fetch_materializations(KEY, limit=10).records) == 2
