"""The users and the settings of docker/, on ClickHouse's own server."""

import re
from contextlib import suppress

import pytest

from certpipe.api import Connection
from certpipe.model.errors import StoreError
from certpipe.settings import Settings
from certpipe.simulator import Fsa, Status
from certpipe.store.engine.database import NotPermitted
from certpipe.store.migrate import open_store
from certpipe_tests.support.harness import DAY, Harness

_TABLES = "SELECT name FROM system.tables WHERE database = 'certpipe'"


@pytest.fixture(scope="module")
def owner(real_server, tmp_path_factory):
    """A whole day, and a walk that broke off and left checkpoints."""
    with Harness(tmp_path_factory.mktemp("owner"), f"{real_server.url()}/certpipe") as app:
        fsa = app.serve(Fsa(now=app.clock))
        fsa.add_day("certificate", DAY, 5)
        fsa.add_day("declaration", DAY, 250)
        assert app.collect(kind="certificate").verdict == "complete"
        fsa.faults.append(Status(503, what="listing", after=2))
        app.collect()
        app.database.execute(
            "INSERT INTO record_versions SELECT * REPLACE ('Подписантов' AS accepted_by, written + 1 AS written) "
            "FROM record_versions FINAL LIMIT 1"
        )
        yield app
        app.database.execute("DROP DATABASE certpipe SYNC")


@pytest.fixture
def analyst(owner, real_server, tmp_path):
    with Harness(tmp_path, f"{real_server.url('analyst')}/certpipe") as app:
        yield app


def readable_text(owner, user):
    """Every column of every table that the user may read."""
    found = []
    tables = f"{_TABLES} AND engine NOT LIKE '%View'"
    sql = f"SELECT table, name FROM system.columns WHERE database = 'certpipe' AND table IN ({tables})"
    for table, column in owner.database.rows(sql):
        with suppress(NotPermitted):
            found += user.database.stream(f"SELECT `{column}` FROM {table}", "TSVRaw")
    return b"".join(found).decode(errors="replace")


def test_the_analyst_can_query_export_and_check(owner, analyst):
    number = owner.database.value("SELECT number FROM validity WHERE verdict = 'valid' AND kind = 'certificate'")
    product = owner.database.value("SELECT product FROM records WHERE number = {number:String}", number=number)
    assert analyst.run_sql("SELECT count() AS n FROM documents WHERE kind = 'certificate'") == [{"n": 5}]
    (analyst.home / "list.csv").write_text(f"number\n{number}\n")
    for command in (
        ("export", "--out", "found.csv", "--product", product.split()[0]),
        ("check", "list.csv", "--out", "checked.csv"),
        ("status",),
    ):
        done = analyst.run(*command)
        assert done.returncode == 0, done.stderr
    assert number in (analyst.home / "found.csv").read_text("utf-8-sig")
    assert "valid" in re.split("[;,]", (analyst.home / "checked.csv").read_text("utf-8-sig").splitlines()[1])


def test_the_analyst_can_connect_from_python(analyst):
    store = Connection(analyst.settings)
    found = store.documents(kind="certificate")
    assert (len(found), len(store.completeness()), store.sql("SELECT 7 AS n").item()) == (5, 2, 7)
    assert store.check(found["number"])["verdict"].to_list() == found["verdict"].to_list()


def test_the_analyst_reads_every_view_but_the_signatories(owner, analyst):
    for (view,) in owner.database.rows(f"{_TABLES} AND engine = 'View' AND name != 'signatories'"):
        sql = f"SELECT * FROM {view}"
        assert len(analyst.sql(sql)) == len(owner.sql(sql)), view


def test_the_analyst_finds_no_contact_and_no_signatory_in_any_table(owner, analyst):
    marks = ("@example.org", "+7000000", "Подписантов")
    everything, permitted = readable_text(owner, owner), readable_text(owner, analyst)
    assert [(mark in everything, mark in permitted) for mark in marks] == [(True, False)] * 3
    for sql in ("SELECT mark FROM erased_marks", "SELECT * FROM signatories", "SELECT query FROM system.processes"):
        with pytest.raises(NotPermitted):
            analyst.sql(sql)


def test_the_analyst_cannot_write_and_is_told_so(analyst):
    with pytest.raises(NotPermitted, match="may only read"):
        analyst.database.insert("known_bodies", [{"slug": "x"}])
    with pytest.raises(StoreError, match=r"readonly|does not let"):
        analyst.database.execute("TRUNCATE TABLE verdicts")


def test_a_user_with_rights_only_in_the_database_works_and_knows_that_it_cannot_look_for_damage(owner, real_server):
    database = open_store(Settings.of({"CERTPIPE_CLICKHOUSE_URL": f"{real_server.url('modest')}/certpipe"}))
    database.insert("known_bodies", [{"slug": "x"}])
    assert (database.verify(), database.watching, owner.database.watching) == (set(), False, True)


def test_a_wrong_password_is_named(real_server):
    url = real_server.url().replace("simulated", "mistaken")
    with pytest.raises(StoreError, match="refused the login"):
        open_store(Settings.of({"CERTPIPE_CLICKHOUSE_URL": url}))


def test_the_system_logs_expire(owner):
    owner.database.execute("SYSTEM FLUSH LOGS")
    logs = dict(
        owner.database.rows(
            "SELECT name, engine_full FROM system.tables WHERE name LIKE '%\\\\_log' AND database = 'system'"
        )
    )
    assert all("TTL" in engine for engine in logs.values())
    assert "query_log" in logs
