from datetime import date

import dagster as dg

from certpipe.model.document import Kind
from certpipe.operations import open_data, watchlists
from certpipe.operations.sources import switch_on
from certpipe.simulator import OpenData, Reaeu
from certpipe.sources import SOURCES
from certpipe.sources.ru import Russia
from certpipe_tests.support.daemon import Daemon
from certpipe_tests.support.harness import DAY, requests_for
from certpipe_tests.support.kyrgyz import change
from certpipe_tests.support.webhook import webhook

MONTHS = dg.AssetKey(["ru_opendata", "declaration"])


def test_each_feed_is_an_asset_that_runs_only_once_it_is_switched_on(app, fsa):
    files, api, hook = app.serve(OpenData(fsa)), app.serve(Reaeu(now=app.clock)), app.enter_context(webhook())
    app.configure("ru_opendata", first_day="2026-07-01")
    app.configure("ru", first_day="2026-07-01")
    app.configure(watchlist_urls=hook.url)
    for month in (7, 9):
        fsa.add_day("declaration", date(2026, month, 14), 2)
        files.publish("declaration", date(2026, month, 1))
    fsa.accredited.set("RA.RU.11АБ01", "suspended")
    api.make_files()
    daemon = Daemon(app, SOURCES)
    schedules = ["ru_opendata_daily", "reaeu_daily", "ru_bodies_daily", "watchlists_hourly"]
    assert [daemon.fire(name) for name in schedules] == [[]] * 4

    job = daemon.repository.get_implicit_global_asset_job_def().get_subset(asset_selection={MONTHS})
    (event,) = job.execute_in_process(
        instance=daemon.instance, partition_key="2026-08-01"
    ).get_asset_materialization_events()
    assert event.materialization.metadata["state"].value == "never published"
    list(open_data.collect_months(app.runtime(), Kind.DECLARATION))
    daemon.sense("follow_open_data")
    assert daemon.instance.get_materialized_partitions(MONTHS) == {"2026-07-01", "2026-08-01", "2026-09-01"}
    app.database.execute("DELETE FROM open_data_months WHERE month = '2026-09'")
    daemon.sense("follow_open_data")
    assert daemon.instance.get_materialized_partitions(MONTHS) == {"2026-07-01", "2026-08-01"}
    told = daemon.instance.event_log_storage.get_maximum_record_id()
    daemon.sense("follow_open_data")
    assert daemon.instance.event_log_storage.get_maximum_record_id() == told

    switch_on(app.settings, app.database, Russia, DAY, change(app))
    assert daemon.fire("ru_bodies_daily") and daemon.run("collect_ru_bodies").success
    assert app.one("SELECT code, status FROM accredited_bodies") == {"code": "RA.RU.11АБ01", "status": "suspended"}
    assert not daemon.run("collect_reaeu").success
    app.configure("reaeu", key=api.key)
    daemon = Daemon(app, SOURCES)
    assert daemon.run("collect_reaeu").success and len(requests_for(api, "card")) == 1

    fsa.add_day("declaration", DAY, 1)
    watchlists.add(app.runtime(), "ours", tax_ids=[fsa.truth()[-1].applicant_tax_id])
    assert daemon.run("collect_ru_declaration_rows", DAY).success and not requests_for(fsa, "card")
    assert daemon.run("send_watchlists").success and not hook.messages  # a row shows no tax id
    assert daemon.run("collect_ru_declaration", DAY).success
    assert daemon.fire("watchlists_hourly") and daemon.run("send_watchlists").success
    assert [fsa.truth()[-1].number in message["message"] for message in hook.messages] == [True]
