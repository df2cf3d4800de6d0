from datetime import timedelta

import dagster as dg
import pytest

from certpipe.defs.registers import CHECK
from certpipe.model.errors import UsageError
from certpipe.model.operator import Author
from certpipe.operations.bodies import remove_body
from certpipe.simulator import Belgiss, Status, Swis
from certpipe.sources.by import Belarus
from certpipe.sources.kg import Kyrgyzstan
from certpipe.sources.ru import Russia
from certpipe.store import backup
from certpipe_tests.support import kyrgyz
from certpipe_tests.support.daemon import Daemon
from certpipe_tests.support.harness import DAY

ASSET, JOB = "ru/declaration", "collect_ru_declaration"
WHOLE, FAILED, MISSING = ("MATERIALIZED", "SUCCEEDED"), ("FAILED", "FAILED"), ("MISSING", None)


@pytest.fixture
def daemon(app, fsa):
    app.configure("ru", first_day="2026-10-01")
    return Daemon(app, [Russia])


def follow(daemon, days, asset=ASSET):
    """One tick must do it all, and leave the next one nothing to do."""
    daemon.act("follow_store")
    assert daemon.sense("follow_store") == []
    return daemon.states(asset, days)


def check_of(daemon):
    key = dg.AssetCheckKey(dg.AssetKey.from_user_string(ASSET), CHECK)
    return daemon.instance.get_latest_asset_check_evaluation_record(key).evaluation


def test_a_restore_into_a_new_home_shows_every_verdict_with_no_request(app, fsa, new_harness, tmp_path):
    days = [DAY + timedelta(n) for n in range(4)]
    ids = [fsa.add_day("declaration", day, 2) for day in days]
    fsa.faults.append(Status(500, ids=ids[1][:1]))
    for day in (days[0], days[1], days[3]):
        app.collect(key=day)
    backup.back_up(app.database, tmp_path / "backup.zip", app.clock())
    new = new_harness()
    new.serve(fsa).log.clear()
    backup.restore(new.database, tmp_path / "backup.zip", Author(app.clock(), "test"))
    assert (follow(Daemon(new, [Russia]), days), fsa.log) == ([WHOLE, FAILED, MISSING, WHOLE], [])


@pytest.mark.slow
def test_a_loss_fails_a_day_and_a_replay_makes_it_whole_again_and_again(app, fsa, on_disk):
    ids = fsa.add_day("declaration", DAY, 3)
    on_disk.run(JOB, DAY)
    fsa.log.clear()
    assert follow(on_disk, [DAY]) == [WHOLE]
    for lost in ids[:2]:
        app.database.execute("DELETE FROM record_versions WHERE source_id = {id:String}", id=lost)
        assert follow(on_disk, [DAY]) == [FAILED]
    assert check_of(on_disk).metadata["missing"].value == 1
    assert on_disk.run("replay_ru").success
    assert (follow(on_disk, [DAY]), fsa.log) == ([WHOLE], [])


def test_a_loss_is_a_real_run_of_the_asset_and_one_takes_a_whole_stretch_of_days(app, fsa, daemon):
    days = [DAY + timedelta(n) for n in range(3)]
    for day in days:
        fsa.add_day("declaration", day, 1)
        app.collect(key=day)
    follow(daemon, days)
    fsa.log.clear()
    app.database.execute("DELETE FROM record_versions WHERE partition_key != {kept:String}", kept=str(DAY))
    runs = daemon.act("follow_store")
    assert [(run.dagster_run.job_name, run.success) for run in runs] == [(f"{JOB}_rows", False), (JOB, False)]
    assert (follow(daemon, days), fsa.log) == ([WHOLE, FAILED, FAILED], [])


def test_a_loss_that_is_mended_while_its_run_waits_fails_nothing(app, fsa, daemon):
    fsa.add_day("declaration", DAY, 1)
    daemon.run(JOB, DAY)
    app.database.execute("TRUNCATE TABLE record_versions")
    (request,) = (each for each in daemon.sense("follow_store") if each.job_name == JOB)
    app.collect()
    assert daemon.run(JOB, None, request.tags, request.run_config).success
    assert daemon.states(ASSET, [DAY]) == [WHOLE]


def test_today_s_rows_do_not_make_today_whole(app, fsa, daemon):
    today = app.clock().date()
    fsa.add_day("declaration", today, 2)
    assert daemon.run(f"{JOB}_rows", today).success
    assert (follow(daemon, [today]), daemon.states(f"{ASSET}_rows", [today])) == ([MISSING], [WHOLE])
    assert daemon.run(JOB, today).success
    assert follow(daemon, [today]) == [WHOLE]
    fsa.add_day("declaration", today, 1)
    daemon.run(f"{JOB}_rows", today)
    assert (follow(daemon, [today]), check_of(daemon).description) == ([FAILED], "1 card not yet fetched")


def test_a_card_that_the_registry_denies_does_not_fail_today(app, fsa, daemon):
    today = app.clock().date()
    denied, *_ = fsa.add_day("declaration", today, 3)
    daemon.run(f"{JOB}_rows", today)
    fsa.faults.append(Status(404, ids=[denied]))
    assert daemon.run(JOB, today).success
    assert follow(daemon, [today]) == [WHOLE]
    assert "denies the card of 1 listed document" in check_of(daemon).description


def test_an_open_day_needs_work_once_it_is_over_and_until_it_is_closed(app, fsa, daemon):
    today = app.clock().date()
    fsa.add_day("declaration", today, 2)
    daemon.run(JOB, today)
    assert follow(daemon, [today]) == [WHOLE]
    app.clock.advance(hours=12, minutes=1)
    assert follow(daemon, [today]) == [WHOLE]  # its closing pass is about to start
    app.clock.advance(minutes=5)
    assert follow(daemon, [today]) == [FAILED]
    daemon.run(JOB, today)
    assert follow(daemon, [today]) == [WHOLE]


def test_an_open_day_that_lacks_a_document_fails_no_run_and_its_check_warns(app, fsa, daemon):
    today = app.clock().date()
    fsa.faults.append(Status(500, ids=fsa.add_day("declaration", today, 3)[:1]))
    assert daemon.run(JOB, today).success
    assert (follow(daemon, [today]), check_of(daemon).severity.name) == ([("MATERIALIZED", "FAILED")], "WARN")
    fsa.faults.clear()
    app.collect(key=today)
    assert follow(daemon, [today]) == [WHOLE]


@pytest.mark.parametrize("failing", [0, 1])
def test_a_day_that_the_store_no_longer_knows_needs_work(app, fsa, daemon, failing):
    fsa.faults += [Status(500, ids=[each]) for each in fsa.add_day("declaration", DAY, 2)[:failing]]
    daemon.run(JOB, DAY)
    app.database.execute("TRUNCATE TABLE verdicts")
    assert follow(daemon, [DAY]) == [FAILED]


def test_a_promotion_shows_on_its_asset_and_on_the_register(app, fsa, daemon):
    fsa.add_day("declaration", DAY, 3, numberless=1)
    daemon.run(JOB, DAY)
    fsa.set_number(*app.ids("buffer"))
    result = daemon.run("promote_ru")
    (promotion,) = result.asset_materializations_for_node("promote_ru_buffer")
    (seen,) = result.asset_observations_for_node("promote_ru_buffer")
    assert (promotion.metadata["promoted"].value, seen.asset_key.to_user_string()) == (1, ASSET)
    assert follow(daemon, [DAY]) == [WHOLE]


def test_bodies_that_only_the_store_knows_become_partitions(app):
    app.serve(Belgiss(now=app.clock)).add("004.02", "certificate", 2)
    keys = [report.partition.key for report in app.collect_bodies("by") if report.partition.kind == "certificate"]
    assert follow(Daemon(app, [Belarus]), keys, "by/certificate") == [WHOLE, WHOLE]


def test_a_removed_body_loses_its_partition_until_it_is_added_again(app):
    daemon, number = Daemon(app, [Kyrgyzstan]), "ЕАЭС KG417/099.Д.0000001"
    app.serve(Swis())
    kyrgyz.start(app, number)
    kyrgyz.collect_all(app)
    assert follow(daemon, ["099"], "kg/declaration") == [FAILED]
    remove_body(app.database, Kyrgyzstan, "099", kyrgyz.change(app))
    follow(daemon, [], "kg/declaration")
    assert daemon.instance.get_dynamic_partitions("kg_declaration") == []
    kyrgyz.start(app, number)
    assert follow(daemon, ["099"], "kg/declaration") == [FAILED]
    assert daemon.instance.get_dynamic_partitions("kg_declaration") == ["099"]


def test_a_body_that_is_removed_while_its_run_waits_does_not_come_back(app):
    daemon, swis = Daemon(app, [Kyrgyzstan]), app.serve(Swis())
    kyrgyz.start(app, "ЕАЭС KG417/099.Д.0000001")
    daemon.act("follow_store")
    remove_body(app.database, Kyrgyzstan, "099", kyrgyz.change(app))
    assert daemon.run("collect_kg_declaration", "099").success
    assert (app.sql("SELECT * FROM completeness"), swis.log) == ([], [])
    with pytest.raises(UsageError):  # a walk that was already past that test
        app.collect("kg", key="099")
    assert len(app.sql("SELECT * FROM completeness")) == 1
    daemon.run("watch")
    assert (app.sql("SELECT * FROM completeness"), app.sql("SELECT * FROM incident_log")) == ([], [])
