from datetime import timedelta

import dagster as dg

from certpipe.model.operator import Author
from certpipe.sources.ru import Russia
from certpipe.store.control import switches
from certpipe_tests.support.daemon import Daemon
from certpipe_tests.support.harness import DAY


def first_partition(daemon):
    return daemon.repository.asset_graph.get(
        dg.AssetKey(["ru", "declaration"])
    ).partitions_def.get_first_partition_key()


def test_partitions_and_automatic_work_begin_on_the_first_day(app, fsa):
    app.configure("ru", first_day=DAY + timedelta(1))
    switches.set_source(app.database, "ru", True, DAY - timedelta(30), Author(app.clock(), "test"))
    daemon = Daemon(app, [Russia])
    assert first_partition(daemon) == "2026-10-07"
    assert {request.partition_key for request in daemon.sense("ru_repair")} == {"2026-10-07"}


def test_a_first_day_that_is_no_date_leaves_the_definitions_loadable(app):
    app.configure("ru", first_day="last week")
    assert first_partition(Daemon(app, [Russia])) == "2015-01-01"


def test_commands_point_to_the_setting(app):
    assert "CERTPIPE_RU__FIRST_DAY=2026-10-06" in app.run("sources", "enable", "ru", "--since", DAY).stdout
    app.configure("ru", first_day=DAY)
    refused = app.run("collect", "ru", "--from", "2026-10-01")
    assert (refused.returncode, "CERTPIPE_RU__FIRST_DAY=2026-10-01" in refused.stderr) == (2, True)
