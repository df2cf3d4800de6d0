"""The command line, in processes of its own."""

import os
import signal
import subprocess
import threading
from dataclasses import dataclass, field
from datetime import timedelta
from urllib.parse import urlsplit

import pytest

from certpipe.settings import Settings
from certpipe.simulator import Fault, Fsa, Proxy, Status
from certpipe.sources import FEEDS, SOURCES
from certpipe.store.engine.embedded.folder import StoreFolder
from certpipe_tests.support.harness import DAY, requests_for


@dataclass
class Tripwire(Fault):
    """Spoils nothing: it only tells the test that the run has got this far."""

    tripped: threading.Event = field(default_factory=threading.Event)

    def reply(self, answer):
        self.tripped.set()
        return answer()


def assert_one_message(done, status, *words):
    assert (done.returncode, "Traceback" in done.stderr + done.stdout) == (status, False), done.stderr
    assert all(word in done.stderr + done.stdout for word in words), done.stderr + done.stdout


@pytest.mark.slow
def test_days_go_through_a_proxy_into_the_store_and_no_secret_is_left_anywhere(embedded):
    fsa = embedded.serve(Fsa())
    fsa.add_day("declaration", DAY, 30)
    fsa.add_day("certificate", DAY, 5)
    login = {"user": "me", "password": "pr0xy-s3cret"}
    urls = embedded.use_proxies(Proxy("good", **login), Proxy("bad", **login, mode="banned"))
    embedded.write_proxies([*urls.values(), "me:pr0xy-s3cret@nowhere"])
    fsa.faults.append(Status(500, what="card", kind="certificate"))
    failing = embedded.run("collect", "ru", "--from", DAY)
    assert_one_message(failing, 3, "complete", "short", "5 of 5 listed documents are missing", "Line 3")
    fsa.heal()
    done = [
        embedded.run(*command) for command in (["collect", "ru", "--from", f"{DAY:%d.%m.%Y}"], ["status"], ["proxies"])
    ]
    assert [each.returncode for each in done] == [0, 0, 0]
    assert embedded.run_sql("SELECT kind, verdict, stored_count FROM completeness ORDER BY kind;") == [
        {"kind": "certificate", "verdict": "complete", "stored_count": 5},
        {"kind": "declaration", "verdict": "complete", "stored_count": 30},
    ]
    assert (str(DAY) in done[1].stdout, "healthy" in done[2].stdout) == (True, True)
    assert {entry.via for entry in fsa.log} == {"good"}

    tables = embedded.database.rows(
        "SELECT name FROM system.tables WHERE database = currentDatabase() AND engine NOT LIKE '%View'"
    )
    places = [b"".join(embedded.database.stream(f"SELECT * FROM {table}", "TSVRaw")) for (table,) in tables]
    files = [p for folder in ("logs", "dagster") for p in (embedded.home / folder).rglob("*") if p.is_file()]
    places += [file.read_bytes() for file in files] + [
        (each.stdout + each.stderr).encode() for each in (failing, *done)
    ]
    assert any(b"5 of 5 listed" in file.read_bytes() for file in files)  # the search can see what Dagster stores
    for secret in (login["password"], fsa.password, *fsa.tokens):
        assert not any(secret.encode() in place for place in places)


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["collector", "store"])
def test_a_kill_loses_and_doubles_nothing_and_repeats_one_batch_at_most(embedded, victim):
    fsa = embedded.serve(Fsa())
    fsa.add_day("declaration", DAY, 1100)
    tripwire = Tripwire(what="card", after=800)
    fsa.faults.append(tripwire)
    command = ["collect", "ru", "--from", DAY, "--kind", "declaration"]
    process = embedded.start(*command)
    assert tripwire.tripped.wait(200)
    os.kill(process.pid if victim == "collector" else StoreFolder(embedded.home).read_endpoint().pid, signal.SIGKILL)
    process.communicate()
    if victim == "collector":
        assert embedded.one("SELECT verdict FROM completeness") == {"verdict": "unverified"}
        process = embedded.run(*command)
    assert process.returncode == 0
    embedded.assert_store_equals(fsa)
    assert len(requests_for(fsa, "card")) <= 1100 + 500


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["ru", "--from", "2023-02-30"], ["2023-02-30", "YYYY-MM-DD"]),
        (["ru", "--from", "2999-01-01"], ["future"]),
        (["ru", "--from", DAY, "--to", DAY - timedelta(1)], ["before --from"]),
        (["ru"], ["--from DAY"]),
        (["ru", "--from", DAY, "--kind", "act"], ["declaration or certificate"]),
        (["xx", "--from", DAY], ["no source 'xx'"]),
    ],
)
def test_wrong_usage_is_explained_before_anything_starts(embedded, arguments, words):
    assert_one_message(embedded.run("collect", *arguments), 2, *words)
    assert not (embedded.home / "store").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setting", "value", "status", "words"),
    [
        ("ru__password", "", 1, ["CERTPIPE_RU__PASSWORD"]),
        ("clickhouse_url", "http://me:hunter2@127.0.0.1:9", 1, ["127.0.0.1:9", "CERTPIPE_CLICKHOUSE_URL"]),
        ("proxies", "nowhere.txt", 1, ["nowhere.txt", "CERTPIPE_PROXIES"]),
        ("attempts", "2", 3, ["cannot connect to http://127.0.0.1:9", "CERTPIPE_RU__BASE_URL", "not tried"]),
    ],
    ids=["no password", "no store", "no proxy list", "no registry"],
)
def test_what_stops_a_run_is_named_with_its_remedy(app, setting, value, status, words):
    assert app.ids() == []
    app.configure(**{setting: value})
    done = app.run("collect", "ru", "--from", DAY, "--to", DAY + timedelta(9), "--kind", "declaration")
    assert_one_message(done, status, *words)
    assert "hunter2" not in done.stderr


@pytest.mark.slow
def test_a_disk_that_fills_up_gives_one_message_and_the_next_run_finishes(embedded):
    embedded.home.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", embedded.home], capture_output=True
    ).returncode:
        pytest.skip("mounting a small file system needs root")
    embedded.callback(subprocess.run, ["umount", "--lazy", embedded.home], check=True)
    embedded.callback(embedded.run, "db", "stop")

    @dataclass
    class Flood(Fault):
        def reply(self, answer):
            subprocess.run(
                ["dd", "if=/dev/zero", f"of={embedded.home}/ballast", "bs=64k", "count=4000"], capture_output=True
            )
            return answer()

    fsa = embedded.serve(Fsa())
    fsa.add_day("declaration", DAY, 600)
    fsa.faults.append(Flood(what="card", after=400, times=1))
    command = ["collect", "ru", "--from", DAY, "--kind", "declaration"]
    assert_one_message(embedded.run(*command), 1, "disk is full")
    assert_one_message(embedded.run(*command), 1, "disk is full")
    (embedded.home / "ballast").unlink()
    assert embedded.run(*command).returncode == 0
    embedded.assert_store_equals(fsa)


@pytest.mark.slow
def test_a_forced_collection_is_sized_first_and_waits_for_approval(app, fsa):
    fsa.add_day("declaration", DAY, 7)
    app.collect()
    fsa.log.clear()
    assert_one_message(app.run("collect", "ru", "--from", DAY, "--force"), 2, "7 records", "--yes")
    assert_one_message(app.run("replay", "ru", "--from", DAY, "--dry-run"), 0, "7 records to replay")
    assert fsa.log == []


def test_a_table_shows_registry_text_as_text_and_a_bad_query_gets_its_reason(app):
    assert app.ids() == []
    shown = app.run("sql", "SELECT '[bold]x[/] \\x1b[2J' AS text, NULL AS nothing").stdout
    assert ("[bold]x[/]" in shown, "\x1b" in shown) == (True, False)
    assert_one_message(
        app.run("sql", "SELECT 1 GROUP BY 1 WITH TOTALS; -- all", "--out", app.home / "a.csv"), 0, "ROLLUP"
    )
    assert_one_message(app.run("sql", "SELECT nope FROM records"), 1, "nope")


@pytest.mark.slow
def test_the_demo_plays_an_incident_and_leaves_the_users_store_alone(embedded):
    embedded.configure(clickhouse_url="http://127.0.0.1:9")
    assert_one_message(embedded.run("demo", "--incident", "silence"), 0, "silent", "complete", "Lost: 0. Doubled: 0.")
    there = Settings.over_home({"CERTPIPE_HOME": str(embedded.home / "demo")})
    assert {urlsplit(there.source(each).settings.base_url).hostname for each in (*SOURCES, *FEEDS)} == {"127.0.0.1"}
    assert_one_message(embedded.run("demo", "--incident", "flood"), 2, "all-banned")
