from datetime import timedelta

import dagster as dg
import pytest
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteJobOrigin, RemoteRepositoryOrigin
from dagster._core.test_utils import create_run_for_test

from certpipe.defs import retention
from certpipe.defs.instance import dagster_home
from certpipe.defs.registers import CHECK
from certpipe.simulator import Status
from certpipe_tests.support.harness import DAY

JOB, KEY = "collect_ru_declaration", dg.AssetKey(["ru", "declaration"])


@pytest.fixture(autouse=True)
def short_history(monkeypatch):
    monkeypatch.setattr(retention, "KEPT_RUNS", 1)
    monkeypatch.setattr(retention, "BATCH", 1)


@pytest.mark.slow
@pytest.mark.parametrize("results_pile_up", [False, True])
def test_old_runs_and_their_files_go_and_the_store_tells_each_state_again(
    app, fsa, on_disk, monkeypatch, results_pile_up
):
    instance = on_disk.instance
    theirs = create_run_for_test(instance, job_name="a_job_of_the_team", status=dg.DagsterRunStatus.SUCCESS)
    whole, short, again = days = [DAY + timedelta(n) for n in range(3)]
    ids = [fsa.add_day("declaration", day, 2) for day in days]
    fsa.faults.append(Status(500, ids=ids[1][:1]))
    old = [on_disk.run(JOB, day).run_id for day in (whole, short, again, again)][:-1]
    before = on_disk.states("ru/declaration", days)
    assert [status for status, _ in before] == ["MATERIALIZED", "FAILED", "MATERIALIZED"]
    if results_pile_up:
        monkeypatch.setattr(
            retention,
            "KEPT_RESULTS",
            1 - 2 * len(on_disk.repository.asset_graph.get(KEY).partitions_def.get_partition_keys()),
        )

    assert on_disk.fire("prune_history") and on_disk.run("follow_store").success
    kept = {*instance.get_run_ids(), *(file.stem for file in dagster_home(app.settings).rglob("*-*-*.db"))}
    assert (theirs.run_id in kept, kept.intersection(old)) == (True, set())
    instance.event_log_storage.wipe_asset_cached_status(KEY)  # as a new body or another first day does
    on_disk.act("follow_store")
    assert (on_disk.states("ru/declaration", days), on_disk.sense("follow_store")) == (before, [])
    results = instance.event_log_storage.get_asset_check_execution_history(dg.AssetCheckKey(KEY, CHECK), 99)
    assert any(result.run_id in old for result in results) != results_pile_up


def test_a_team_s_job_of_the_same_name_keeps_its_runs():
    def finished(location):
        origin = RemoteJobOrigin(RemoteRepositoryOrigin(RegisteredCodeLocationOrigin(location), "repo"), "watch")
        done = dg.DagsterRunStatus.SUCCESS
        return create_run_for_test(instance, job_name="watch", status=done, remote_job_origin=origin).run_id

    with dg.DagsterInstance.ephemeral() as instance:
        theirs, _, newest = map(finished, ("team", "certpipe", "certpipe"))
        retention.History.of(dg.Definitions(), "watch").delete_old_runs(instance, "certpipe")
        assert set(instance.get_run_ids()) == {theirs, newest}
