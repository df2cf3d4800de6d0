"""`certpipe up`, with the real daemon and web server."""

import os
import signal
import socket
import sys
from datetime import date
from urllib.request import urlopen

import pytest

from certpipe.simulator import Eaeu, Fsa, Hang, Status
from certpipe_tests.support.running import Command, DagsterUi, eventually, processes_of, publish_days

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it finds left-over processes in /proc")

ASSET = "ru/declaration"
ANY_PORTS = ("--dagster-port", 0, "--panel-port", 0)


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_a_backfill_from_the_ui_fills_days_a_short_one_alerts_and_a_hang_stalls_no_other_source(embedded, inbox):
    app, fsa = embedded, embedded.serve(Fsa())
    app.configure(alert_urls=inbox.urls)
    app.configure("ru", timeout=900, deadline=900)
    days = publish_days(fsa, 3, size=4)
    collected, missing, broken = days
    app.serve(Eaeu()).add_day("AM", "declaration", date.fromisoformat(missing), 2)
    fsa.faults.append(Status(500, what="card", ids=days[broken][:1]))
    assert app.run("collect", "ru", "--from", collected, "--to", collected, "--kind", "declaration").returncode == 0

    up = Command(app, "up", "up", *ANY_PORTS).ready()
    ui = DagsterUi(up.address("Dagster"))
    assert b"certpipe" in urlopen(up.address("Panel")).read()
    assert "is already running" in app.run("up", *ANY_PORTS).stderr
    assert ui.backfill_failed_and_missing(ASSET, days) == [missing, broken]

    eventually(lambda: inbox.posts and inbox.mails, "the alert")
    eventually(lambda: ui.backfills() == ["COMPLETED_FAILED"], "the end of the backfill")
    assert ui.statuses(ASSET, days) == {collected: "MATERIALIZED", missing: "MATERIALIZED", broken: "FAILED"}
    assert app.ids() == sorted(id_ for ids in days.values() for id_ in ids if id_ != days[broken][0])
    (failed,) = (run for run in ui.runs() if run["status"] == "FAILURE")
    (post,), (mail,) = inbox.posts, inbox.mails
    assert post["title"] == mail["subject"]
    assert post["title"].startswith("Alert: certpipe ru")
    for text in (post["message"], mail.get_body(("plain",)).get_content()):
        assert f"not whole: declaration {broken}" in text
        assert f"{ui.url}/runs/{failed['id']}" in text
    assert ui.failed_ticks() == []

    fsa.faults[:] = [hang := Hang()]
    assert ui.backfill_failed_and_missing(ASSET, days) == [broken]
    eventually(lambda: hang.struck, "a run to interrupt")
    assert ui.backfill_failed_and_missing("eaeu/declaration", [missing]) == [missing]
    eventually(lambda: ui.statuses("eaeu/declaration", [missing]) == {missing: "MATERIALIZED"}, "another source")
    assert ui.statuses(ASSET, [broken]) == {broken: "MATERIALIZING"}
    up.stop(signal.SIGINT)
    assert processes_of(app.home) == {}


@pytest.mark.slow
def test_a_service_that_dies_is_started_again_and_none_outlives_a_killed_supervisor(app):
    up = Command(app, "up", "up", "--only", "panel", "--panel-port", 0).ready()

    def panels():
        return processes_of(app.home).keys() - {up.process.pid}

    (first,) = panels()
    os.kill(first, signal.SIGKILL)
    eventually(lambda: panels() - {first}, "the restart")
    assert "panel has ended, and is started again" in up.output
    up.process.kill()
    eventually(lambda: not processes_of(app.home), "the panel's end")


def test_a_taken_port_is_named(app):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = app.run("up", "--dagster-port", port)
    assert done.returncode == 1
    assert f"port {port}: address already in use" in done.stderr
