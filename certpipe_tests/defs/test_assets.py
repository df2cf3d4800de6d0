from datetime import timedelta

import dagster as dg
import pytest

from certpipe.definitions import defs
from certpipe.defs.assets import CHECK
from certpipe.defs.launch import QUIET
from certpipe.defs.partitions import partitions_of
from certpipe.model.document import Kind
from certpipe.simulator import Status
from certpipe.sources import SOURCES
from certpipe.sources.ru import Russia
from certpipe_tests.support.daemon import Daemon
from certpipe_tests.support.harness import DAY

KEY = dg.AssetKey(["ru", "declaration"])
JOB = "collect_ru_declaration"


@pytest.fixture
def daemon(app, fsa):
    return Daemon(app, [Russia])


def test_every_register_is_an_asset_with_a_partitioned_check():
    dg.Definitions.validate_loadable(defs)
    graph = defs.resolve_asset_graph()
    for key in (dg.AssetKey([source.name, kind.value]) for source in SOURCES for kind in source.kinds):
        assert graph.get_check_spec(dg.AssetCheckKey(key, CHECK)).partitions_def == graph.get(key).partitions_def
    assert graph.get(KEY).partitions_def.has_partition_key("2021-11-01")


def test_only_whole_days_are_materialised_so_that_failed_and_missing_picks_the_rest(app, fsa, daemon):
    whole, spoilt, short, today = days = [str(DAY + timedelta(n)) for n in range(4)]
    ids = [fsa.add_day("declaration", DAY + timedelta(n), 3) for n in range(4)]
    fsa.faults.append(Status(500, ids=ids[2][:1]))
    results = {day: daemon.run(JOB, day) for day in days}
    fsa.faults.append(Status(503))
    results[spoilt] = daemon.run(JOB, spoilt)

    states = daemon.instance.get_status_by_partition(KEY, days, partitions_of(Russia, Kind.DECLARATION))
    assert [state and state.name for state in states.values()] == ["MATERIALIZED", "FAILED", "FAILED", "MATERIALIZED"]
    checks = {day: result.get_asset_check_evaluations()[0] for day, result in results.items()}
    assert [(check.partition, check.passed) for check in checks.values()] == [
        (whole, True),
        (spoilt, False),
        (short, False),
        (today, True),
    ]
    counts = {name: checks[short].metadata[name].value for name in ("listed", "stored", "missing", "claimed")}
    assert counts == {"listed": 3, "stored": 2, "missing": 1, "claimed": "not believable"}
    assert checks[today].metadata["verdict"].value == "open"


def test_the_check_alone_sees_a_loss_and_makes_no_request(app, fsa, daemon):
    lost, *_ = fsa.add_day("declaration", DAY, 3)
    daemon.run(JOB, DAY)
    fsa.log.clear()
    app.database.execute("DELETE FROM record_versions WHERE source_id = {id:String}", id=lost)
    job = daemon.repository.get_job(JOB).get_subset(
        asset_selection=set(), asset_check_selection={dg.AssetCheckKey(KEY, CHECK)}
    )
    (check,) = job.execute_in_process(
        QUIET, daemon.instance, tags={"dagster/partition": str(DAY)}
    ).get_asset_check_evaluations()
    assert (check.passed, lost in check.description, fsa.log) == (False, True, [])


def test_the_replay_job_can_report_its_size_first(app, fsa, daemon):
    fsa.add_day("declaration", DAY, 3)
    daemon.run(JOB, DAY)
    app.database.execute("TRUNCATE TABLE record_versions")
    daemon.run("replay_ru", config={"ops": {"replay_ru_archive": {"config": {"dry_run": True}}}})
    assert app.ids() == []
    assert daemon.run("replay_ru").success
    app.assert_store_equals(fsa)
