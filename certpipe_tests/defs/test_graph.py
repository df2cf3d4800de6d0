import ast
import re
from collections import defaultdict
from pathlib import Path

import dagster as dg
import pytest
from dagster._annotations import is_public

from certpipe.definitions import defs
from certpipe.defs import resources
from certpipe.defs.columns import RECORD_COLUMNS
from certpipe.defs.failures import is_dead
from certpipe.defs.launch import QUIET
from certpipe.defs.market import TABLES, VIEWS
from certpipe.model.operator import Author
from certpipe.operations.sources import switch_on
from certpipe.query import catalogue
from certpipe.simulator import Eaeu, Swis
from certpipe.sources.kg import Kyrgyzstan
from certpipe.sources.ru import Russia
from certpipe_tests.support.daemon import Daemon
from certpipe_tests.support.harness import DAY
from certpipe_tests.support.running import eventually

GUIDE = Path(__file__).parents[2] / "docs" / "dagster.md"


def test_data_flows_from_each_register_to_the_market_views_and_no_asset_stands_alone():
    graph = defs.resolve_asset_graph()
    upstream = graph.get_ancestor_asset_keys(dg.AssetKey("body_risk"))
    assert {"ru/declaration", "ru/promotion", "kg/certificate", "records", "documents"} <= {
        key.to_user_string() for key in upstream
    }
    assert [node.key for node in graph.asset_nodes if not (node.parent_keys or node.child_keys)] == []
    assert all(
        spec.description
        for spec in (*defs.resolve_all_asset_specs(), *map(graph.get_check_spec, graph.asset_check_keys))
    )


def test_a_register_waits_for_no_other_asset_and_no_group_has_two_nodes_of_one_name():
    specs = defs.resolve_all_asset_specs()
    assert [spec.key for spec in specs if spec.partitions_def and spec.deps] == [dg.AssetKey("market_report")]
    shown = [(spec.group_name, spec.key.path[-1]) for spec in specs]  # the graph shows the last part of a key alone
    assert len(shown) == len(set(shown))


def test_dagster_s_undocumented_names_are_few_only_read_and_are_in_one_file():
    reads = ("get_", "all_", "event_log_storage", "schedule_storage", "root_directory")
    private, calls = defaultdict(set), defaultdict(set)
    for file in Path(resources.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("dagster"):
                private[file.name] |= {f"{node.module}.{each.name}" for each in node.names}
            elif isinstance(node, ast.Attribute) and ast.unparse(node.value).rpartition(".")[2] == "instance":
                calls[file.name] |= set() if is_public(getattr(dg.DagsterInstance, node.attr)) else {node.attr}
    assert [name for name in calls["internals.py"] if not name.startswith(reads)] == []
    assert private.pop("launcher.py") == {"dagster_celery.launcher.CeleryRunLauncher"}  # as dagster.yaml would name it
    assert {file for file, names in (*private.items(), *calls.items()) if names} == {"internals.py"}
    assert len(private["internals.py"]) <= 10
    assert [name for name in private["internals.py"] if ".storage." in name] == []


def test_a_watch_that_finds_nothing_new_leaves_no_result_and_the_checks_can_be_run_by_hand(app, fsa):
    daemon = Daemon(app, [Russia])
    fsa.add_day("declaration", DAY, 1)
    app.collect()

    def results():
        return {each.check_name: each.passed for each in daemon.run("watch").get_asset_check_evaluations()}

    assert (results()["verdicts"], results()) == (True, {})
    app.database.execute("TRUNCATE TABLE record_versions")
    assert results()["verdicts"] is False
    check = dg.AssetCheckKey(dg.AssetKey(["ru", "health"]), "verdicts")
    job = daemon.repository.get_implicit_global_asset_job_def()
    by_hand = job.get_subset(asset_selection=set(), asset_check_selection={check}).execute_in_process(QUIET)
    assert [each.passed for each in by_hand.get_asset_check_evaluations()] == [False]


def test_the_declared_columns_and_views_are_the_stores(app):
    columns = catalogue.columns(app.database)
    plain = {(name, re.sub(r"LowCardinality\((\w+)\)", r"\1", type_)) for name, type_ in columns["records"]}
    assert {(column.name, column.type) for column in RECORD_COLUMNS.columns} <= plain
    assert (TABLES | VIEWS).keys() <= columns.keys()


def test_the_views_are_materialised_when_a_record_changes_and_only_then(app, fsa):
    daemon, counts = Daemon(app, [Russia]), []
    for added in (0, 2, 0, 1):
        if added:
            fsa.add_day("declaration", DAY, added)
            app.collect()
        daemon.act("follow_views")
    for record in daemon.instance.fetch_materializations(dg.AssetKey("documents"), limit=9, ascending=True).records:
        counts.append(record.asset_materialization.metadata["dagster/row_count"].value)
    assert counts == [2, 3]
    assert app.database.value("SELECT sum(document_count) FROM market_size") == 3


@pytest.mark.parametrize("table", ["built_documents", "built_totals"])
def test_the_market_s_check_fails_for_a_table_that_lost_rows_and_the_month_is_built_again(app, fsa, table):
    fsa.add_day("declaration", DAY, 3)
    app.collect()
    daemon = Daemon(app, [Russia])

    def passed():
        return [each.passed for each in daemon.run("build_market").get_asset_check_evaluations()]

    assert passed() == [True]
    app.database.execute(f"TRUNCATE TABLE {table}")
    assert (passed(), passed()) == ([False], [True])
    assert app.database.value("SELECT sum(document_count) FROM market_size") == len(app.ids("market_documents")) == 3


def test_the_guides_asset_hangs_on_documents(app, fsa, monkeypatch):
    fsa.add_day("declaration", DAY, 3)
    app.collect()
    for name, value in app.values.items():
        monkeypatch.setenv(name, value)
    example = {}
    exec(re.search(r"```python\n(.*?)```", GUIDE.read_text(), re.DOTALL)[1], example)
    both = dg.Definitions.merge(defs, dg.Definitions(assets=example["defs"].assets))
    assert both.resolve_asset_graph().get(dg.AssetKey("active_documents")).parent_keys == {dg.AssetKey("documents")}
    result = example["defs"].resolve_implicit_global_asset_job_def().execute_in_process(QUIET)
    (event,) = result.asset_materializations_for_node("active_documents")
    assert event.metadata["count"].value == sum(document.status == "active" for document in fsa.truth()) > 0


def test_a_run_that_makes_no_request_is_not_taken_for_dead(app, monkeypatch):
    monkeypatch.setattr(resources, "BEAT_SECONDS", 0.05)
    daemon = Daemon(app, [Russia])

    def slowly(*_):
        eventually(lambda: app.database.value("SELECT count() FROM leases"), "a sign of life", seconds=30)
        with monkeypatch.context() as patch:
            patch.setattr(dg.RunRecord, "start_time", 1.0)
            assert [is_dead(record, app.database) for record in daemon.instance.get_run_records()] == [False]
        return []

    monkeypatch.setattr("certpipe.store.records.buffer.awaiting_number", slowly)
    assert daemon.run("promote_ru").success


def test_ticks_write_nothing_to_the_store_even_for_a_body_that_they_discover(app, monkeypatch):
    swis = app.serve(Swis(now=app.clock))
    swis.add_body("049")
    swis.issue("049", "certificate", 2, day=DAY)
    app.serve(Eaeu(now=app.clock)).mirror(swis.truth())
    app.collect("eaeu", "certificate", DAY)
    switch_on(app.settings, app.database, Kyrgyzstan, None, Author(app.clock(), "test"))
    app.clock.advance(minutes=10)
    daemon = Daemon(app, [Kyrgyzstan])
    with monkeypatch.context() as patch:
        patch.setattr(type(app.database), "insert_block", None)
        for schedule in daemon.repository.schedule_defs:
            daemon.fire(schedule.name)
        asked = {sensor.name: daemon.sense(sensor.name) for sensor in daemon.repository.sensor_defs}
    (request,) = asked["kg_repair"]
    assert daemon.run(request.job_name, request.partition_key, request.tags).success
    assert len(app.ids("records", "source = 'kg'")) == 2
