"""`certpipe up`, with the real daemon and web server."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from datetime import date
from pathlib import Path
from unittest.mock import Mock
from urllib.request import urlopen

import httpx
import pytest
import yaml

from certpipe.cli import services
from certpipe.cli.demo import play
from certpipe.model.errors import SettingsError, UsageError
from certpipe.simulator import Eaeu, Fsa, Hang, Status
from certpipe_tests.support.running import Command, DagsterUi, eventually, processes_of, publish_days, websocket_status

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
    (failed,) = (run for run in ui.runs() if run["status"] == "FAILURE" and "dagster/backfill" in run["tags"])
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


@pytest.mark.slow
def test_the_ui_and_the_panel_have_one_guard_and_docker_s_health_check_passes_it(app):
    app.configure(panel_password="пароль:1")
    up = Command(app, "up", "up", "--only", "dagster-ui", "--only", "panel", "--allow-host", "ours.example", *ANY_PORTS)
    ui, login = up.ready().address("Dagster"), ("me", "пароль:1")
    for url in (ui, up.address("Panel")):
        assert httpx.get(url, timeout=120).status_code == 401
        asked = ({"Host": "ours.example"}, {"Host": "other.example"}, {"Origin": "http://other.example"})
        assert [httpx.get(url, auth=login, headers=each, timeout=120).status_code for each in asked] == [200, 400, 403]
    query = {"query": "{ assetNodes { assetKey { path } } }"}
    assert httpx.post(f"{ui}/graphql", json=query).status_code == 401
    assert '["ru","declaration"]' in httpx.post(f"{ui}/graphql", json=query, auth=login, timeout=120).text
    assert (websocket_status(ui), websocket_status(ui, login)) == (401, 101)

    stack = yaml.safe_load((Path(__file__).parents[2] / "docker/compose.yaml").read_text())
    check = stack["services"]["dagster-ui"]["healthcheck"]["test"][-1].replace("http://127.0.0.1:3000", ui)
    for password, code in (("пароль:1", 0), ("wrong", 1)):
        environment = os.environ | {"CERTPIPE_PANEL_PASSWORD": password}
        assert subprocess.run([sys.executable, "-c", check], env=environment, capture_output=True).returncode == code
    up.stop()
    assert "Traceback" not in up.output
    assert processes_of(app.home) == {}


@pytest.mark.parametrize("opening", [{"host": "0.0.0.0"}, {"names": ["ours.example"]}], ids=["host", "name"])
def test_the_ui_alone_is_not_opened_to_other_machines_without_a_password(app, monkeypatch, opening):
    monkeypatch.setattr(services, "_reserve_port", lambda *_, **__: pytest.fail("it went on to listen"))
    with pytest.raises(SettingsError, match="Set CERTPIPE_PANEL_PASSWORD"):
        services.run_services(app.settings, only=["dagster-ui"], **opening)


def test_the_demo_serves_with_the_user_s_password(tmp_path, monkeypatch):
    monkeypatch.setenv("CERTPIPE_HOME", str(tmp_path))
    monkeypatch.setenv("CERTPIPE_PANEL_PASSWORD", "simulated")
    monkeypatch.setattr(play, "_Demo", Mock())
    monkeypatch.setattr(services, "run_services", served := Mock())
    play.play(ui=True, incident=None)
    assert served.call_args.args[0].environment().get("CERTPIPE_PANEL_PASSWORD") == "simulated"


@pytest.mark.parametrize(
    "text", ["", "load_from: [team.py]", "load_from: [{python_module: {location_name: certpipe}}]"]
)
def test_a_wrong_workspace_file_is_refused_before_anything_starts(app, tmp_path, monkeypatch, text):
    monkeypatch.setattr(services, "_reserve_port", lambda *_, **__: pytest.fail("it went on to listen"))
    (tmp_path / "workspace.yaml").write_text(text)
    with pytest.raises(UsageError, match=r"workspace\.yaml"):
        services.run_services(app.settings, workspace=tmp_path / "workspace.yaml")


def test_a_taken_port_is_named(app):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = app.run("up", "--dagster-port", port)
    assert done.returncode == 1
    assert f"port {port}: address already in use" in done.stderr


def test_no_other_connection_can_take_a_service_s_port_while_it_starts_or_restarts():
    with ExitStack() as stack, socket.create_server(("127.0.0.1", 0)) as store:
        address = "127.0.0.1", services._reserve_port(stack, "127.0.0.1", 0, 0)
        for _ in ("start", "restart"):
            with pytest.raises(OSError, match="in use"):
                socket.create_connection(store.getsockname(), source_address=address)
            socket.create_server(address).close()
