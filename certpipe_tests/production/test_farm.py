"""A whole farm on real PostgreSQL and Redis servers."""

import copy
import os
import re
import signal
from bisect import bisect_left
from datetime import timedelta

import pytest

from certpipe.simulator import Fsa, Hang, Proxy
from certpipe.store.outbox import incidents
from certpipe_tests.support.running import Command, DagsterUi, eventually, processes_of, publish_days

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600)]

ASSET = "ru/declaration"
RATE = 12
WORKERS, SLOTS, DAYS = map(int, os.environ.get("CERTPIPE_TEST_FARM", "3,1,6").split(","))


def start_worker(app, name, source, slots):
    """In a home of its own, as on another machine."""
    machine = copy.copy(app)
    machine.home = app.home / name
    machine.values = app.values | {"CERTPIPE_HOME": str(machine.home)}
    worker = Command(machine, name, "worker", "--source", source, "--slots", slots, start_new_session=True)
    worker.home = machine.home
    return worker


def walks(ui):
    """Without the runs that only show what the store holds."""
    return [run for run in ui.runs() if "dagster/partition" in run["tags"]]


def runs_under_way(ui, worker):
    """The ids of the started runs that this worker holds, by its own output."""
    started = {run["id"] for run in walks(ui) if run["status"] == "STARTED"}
    return started & set(re.findall(r"([0-9a-f-]{36}) - \d+ - RUN_START", worker.output))


def busiest_second(registry):
    times = sorted(entry.at for entry in registry.log)
    return max(bisect_left(times, at + timedelta(seconds=1)) - index for index, at in enumerate(times))


@pytest.fixture
def farm(postgres_url, broker_url, new_harness):
    app = new_harness()
    app.configure(postgres_url=postgres_url, broker_url=broker_url, runs_per_source=WORKERS * SLOTS, retry_wait=0.5)
    app.configure("ru", rate=RATE, lanes=2)
    with app:  # its processes end before the servers do
        yield app


def test_the_farm_reaches_the_truth_at_the_rate_despite_a_killed_worker_and_a_banned_proxy(farm):
    app, fsa = farm, farm.serve(Fsa())
    days = publish_days(fsa, DAYS, size=12)
    app.use_proxies(banned := Proxy("banned"), Proxy("second"), Proxy("third"))
    up = Command(app, "up", "up", "--dagster-port", 0, "--panel-port", 0)
    victim, *others = (start_worker(app, f"worker-{number}", "ru", SLOTS) for number in range(WORKERS))
    elsewhere = start_worker(app, "elsewhere", "eaeu", 1)
    for command in (up, victim, *others, elsewhere):
        command.ready()
    ui = DagsterUi(up.address("Dagster"))
    ui.backfill_failed_and_missing(ASSET, days)

    eventually(lambda: banned.requests and any(entry.what == "card" for entry in fsa.log), "the first cards")
    banned.mode, asked_before_ban = "banned", banned.requests

    def freeze_during_a_run():
        os.killpg(victim.process.pid, signal.SIGCONT)
        eventually(lambda: runs_under_way(ui, victim), "a run on the victim")
        os.killpg(victim.process.pid, signal.SIGSTOP)
        return runs_under_way(ui, victim)

    orphans = eventually(freeze_during_a_run, "a run that cannot end before its worker does")
    victim.process.kill()
    eventually(lambda: not processes_of(victim.home), "the end of the victim's runs")

    # Not by each day's status: on PostgreSQL, Dagster's cache of those can miss a run that ends beside another.
    eventually(lambda: ui.backfills() != ["REQUESTED"], "the end of the backfill", seconds=1800)
    assert ui.backfills() == ["COMPLETED_SUCCESS"]
    app.assert_store_equals(fsa)
    assert app.sql("SELECT verdict, count() AS n FROM completeness GROUP BY verdict") == [
        {"verdict": "complete", "n": DAYS}
    ]
    failed = eventually(lambda: {run["id"] for run in walks(ui) if run["status"] == "FAILURE"}, "the dead runs")
    assert failed == orphans
    assert all("RUN_SUCCESS" in worker.output for worker in others)
    assert "RUN_START" not in elsewhere.output
    # Each process spaces its own requests evenly, so each can have one more at the edge of any second.
    assert busiest_second(fsa) <= RATE + WORKERS * SLOTS
    refused = banned.requests - asked_before_ban
    assert 0 < refused < len(fsa.log) / 10
    assert ui.failed_ticks() == []
    print(f"{len(app.ids())} records, {len(fsa.log)} requests, busiest second {busiest_second(fsa)}, {refused} refused")

    for command in (*others, elsewhere, up):
        command.stop()
    assert [processes_of(home) for home in (app.home, elsewhere.home, *(w.home for w in others))] == [{}] * (
        WORKERS + 1
    )
    written = [file for file in app.home.rglob("*") if file.is_file()]
    assert [file for file in written if b"made-up" in file.read_bytes()] == []


def test_a_stopped_worker_gives_its_run_back_and_the_ui_can_end_a_run(farm):
    app, fsa = farm, farm.serve(Fsa())
    days = publish_days(fsa, 1, size=3)
    fsa.faults.append(hang := Hang(what="card"))
    up = Command(app, "up", "up", "--dagster-port", 0, "--panel-port", 0)
    first = start_worker(app, "first", "ru", 1).ready()
    ui = DagsterUi(up.ready().address("Dagster"))
    ui.backfill_failed_and_missing(ASSET, days)
    eventually(lambda: hang.struck, "the first run")
    (interrupted,) = runs_under_way(ui, first)

    first.stop()
    struck, second = hang.struck, start_worker(app, "second", "ru", 1)
    eventually(lambda: hang.struck > struck, "the retry")
    (retry,) = runs_under_way(ui, second)
    ui.terminate(retry)

    def collecting():
        return {run["id"]: run["status"] for run in walks(ui)}

    eventually(lambda: collecting() == {interrupted: "FAILURE", retry: "CANCELED"}, "the cancellation")
    eventually(lambda: any(run["jobName"] == "watch" and run["status"] == "SUCCESS" for run in ui.runs()), "the watch")
    assert incidents.open_incidents(app.database) == []
    assert "made-up" not in ui.ask("{ instance { info } }")["info"]
