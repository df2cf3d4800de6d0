"""A release is stopped in mid-walk, and this version takes over its home, its store and its Dagster history."""

import subprocess
from pathlib import Path

import pytest

from certpipe.simulator import Fsa, Hang
from certpipe.store.migrate import schema_version
from certpipe_tests.support.running import Command, DagsterUi, eventually, publish_days

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]

RELEASES = {"b50f52d": 1, "75bf94d": 2}  # with the version of their schema
ASSET = "ru/declaration"
UP = ("up", "--dagster-port", 0, "--panel-port", 0)
TOO_NEW = "Upgrade certpipe on this machine"


@pytest.fixture(params=RELEASES)
def commit(request):
    return request.param


@pytest.fixture
def release(tmp_path, commit):
    """Gives the environment in which a harness's commands run the release's code."""
    root, code = Path(__file__).parents[2], tmp_path / "release"
    packed = subprocess.run(["git", "archive", commit, "certpipe"], cwd=root, capture_output=True)
    if packed.returncode:
        pytest.skip(f"this checkout's history lacks {commit}")
    code.mkdir()
    subprocess.run(["tar", "x"], input=packed.stdout, cwd=code, check=True)

    def environment(app):
        known = app.settings.environment()
        if commit == "b50f52d":  # it has neither of these feeds
            known = {name: value for name, value in known.items() if "OPENDATA" not in name and "REAEU" not in name}
        return known | {
            "PYTHONPATH": known["PYTHONPATH"].replace(str(root) + ":", "").removesuffix(str(root)) + str(code)
        }

    return environment


def stop_in_mid_walk(app, fsa, old):
    days = publish_days(fsa, 2, size=12)
    whole, half = days
    up = Command(app, "old", *UP, env=old).ready()
    ui = DagsterUi(up.address("Dagster"))
    ui.backfill_failed_and_missing(ASSET, [whole])
    eventually(lambda: ui.backfills() == ["COMPLETED_SUCCESS"], "the release's backfill")
    fsa.faults.append(Hang(what="card", ids=days[half][:2]))
    ui.backfill_failed_and_missing(ASSET, [half])
    eventually(lambda: fsa.faults[0].struck, "the walk")
    history = {run["id"] for run in ui.runs()}
    up.stop()
    return days, history


def take_over(app, fsa, days, history):
    fsa.heal()
    up = Command(app, "new", *UP).ready()
    ui = DagsterUi(up.address("Dagster"))
    assert history <= {run["id"] for run in ui.runs()}
    eventually(lambda: set(ui.statuses(ASSET, days).values()) == {"MATERIALIZED"}, "the rest of the walk")
    app.assert_store_equals(fsa)
    assert app.ids("changes") == app.ids()
    assert [row["verdict"] for row in app.sql("SELECT verdict FROM completeness")] == ["complete"] * 2
    assert ui.failed_ticks() == []
    up.stop()


def test_on_the_embedded_store(embedded, commit, release):
    app, fsa = embedded, embedded.serve(Fsa())
    take_over(app, fsa, *stop_in_mid_walk(app, fsa, release(app)))
    is_newer = schema_version(app.database) > RELEASES[commit]
    assert (TOO_NEW in app.run("status", env=release(app)).stderr) == is_newer


def test_on_a_server_with_postgresql(real_server, postgres_url, broker_url, embedded, commit, release):
    app, fsa = embedded, embedded.serve(Fsa())
    app.configure(clickhouse_url=f"{real_server.url()}/upgraded", postgres_url=postgres_url)
    take_over(app, fsa, *stop_in_mid_walk(app, fsa, release(app)))

    if schema_version(app.database) > RELEASES[commit]:
        app.configure(broker_url=broker_url)
        worker = Command(app, "worker", "worker", env=release(app))
        eventually(lambda: TOO_NEW in worker.output, "the old worker's refusal")
