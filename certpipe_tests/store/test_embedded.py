import base64
import os
import resource
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from certpipe.model.errors import StoreError
from certpipe.model.signals import setting
from certpipe.store.engine.embedded import launcher
from certpipe.store.engine.embedded.folder import USER, StoreFolder
from certpipe.store.migrate import open_store


def test_many_callers_start_one_owner_that_survives_kill_and_answers_only_them(embedded):
    with ThreadPoolExecutor(4) as callers:
        database, *_ = callers.map(open_store, [embedded.settings] * 4)
    folder = StoreFolder(embedded.home)
    database.insert("known_bodies", [{"source": "kg", "slug": "kept"}])
    first = folder.read_endpoint()
    os.kill(first.pid, signal.SIGKILL)
    assert database.rows("SELECT slug FROM known_bodies") == [("kept",)]

    owner = folder.read_endpoint()
    assert (owner.pid != first.pid, os.getpgid(owner.pid) != os.getpgrp()) == (True, True)
    assert folder.endpoint_file.stat().st_mode & 0o077 == 0
    login = (USER, owner.password)
    asks = [{}, {"auth": (USER, "guess")}, {"auth": login, "headers": {"Origin": "http://page.invalid"}}]
    asks += [{"auth": login, "headers": {"Host": "page.invalid"}}, {"auth": login}]
    url = f"http://127.0.0.1:{owner.port}/?query=SELECT+1"
    assert [httpx.get(url, **ask).status_code for ask in asks] == [403, 403, 403, 403, 200]

    with socket.create_connection(("127.0.0.1", owner.port)) as cut:
        credentials = base64.b64encode(":".join(login).encode()).decode()
        head = f"POST /?database=certpipe HTTP/1.1\r\nHost: localhost\r\nAuthorization: Basic {credentials}\r\n"
        body = 'INSERT INTO known_bodies FORMAT JSONEachRow\n{"slug": "cut"}\n'
        cut.sendall(f"{head}Content-Length: 999\r\n\r\n{body}".encode())
        cut.shutdown(socket.SHUT_WR)
        assert cut.recv(100) == b""
    assert database.rows("SELECT slug FROM known_bodies") == [("kept",)]
    assert (launcher.stop(embedded.settings), launcher.stop(embedded.settings)) == (True, False)


@pytest.mark.parametrize("writer", ["insert", "merge"])
def test_a_file_that_is_cut_short_as_it_is_written_is_not_acknowledged_and_takes_no_other_row(embedded, writer):
    database, folder = embedded.database, StoreFolder(embedded.home)
    database.execute("CREATE TABLE noise (id UInt8, text String DEFAULT randomString(60000)) ORDER BY id")
    for each in (1, 2):
        database.insert("noise", [{"id": each}])
    read = "SELECT id, cityHash64(text) FROM noise ORDER BY id"
    acknowledged = database.rows(read)

    resource.prlimit(folder.read_endpoint().pid, resource.RLIMIT_FSIZE, (100_000, 100_000))
    with pytest.raises(StoreError, match="disk is full"):
        if writer == "insert":
            database.insert("noise", [{"id": 3}, {"id": 4}])
        else:
            database.execute("OPTIMIZE TABLE noise FINAL")
    with folder.owner_lock.acquire(timeout=60):  # the owner ends by itself
        pass
    assert database.rows(read) == acknowledged


def test_the_owner_ends_by_itself_when_it_is_idle(embedded):
    embedded.configure(store_idle=0.5)
    launcher.ensure_running(embedded.settings)
    folder = StoreFolder(embedded.home)
    with folder.owner_lock.acquire(timeout=60):
        assert folder.read_endpoint() is None


def test_a_users_query_can_change_nothing(app, tmp_path):
    writes = ["DROP TABLE verdicts", "INSERT INTO known_bodies (slug) VALUES ('x')", "SET readonly = 0"]
    for query in [*writes, f"SELECT 1 INTO OUTFILE '{tmp_path}/out'"]:
        with pytest.raises(StoreError):
            list(app.database.stream(query, "TSV"))
    assert (app.sql("SELECT * FROM known_bodies"), app.sql("SELECT * FROM verdicts")) == ([], [])
    assert not (tmp_path / "out").exists()


def test_a_long_result_is_streamed_whole_and_a_broken_one_is_an_error(app):
    assert b"".join(app.database.stream("SELECT number FROM numbers(300000)", "TSV")).count(b"\n") == 300_000
    assert b"".join(app.database.stream("SELECT number FROM numbers(300000)", "CSVWithNames")).count(b"number") == 1
    with pytest.raises(StoreError):
        list(app.database.stream("SELECT throwIf(number = 2999999), number FROM numbers(3000000)", "TSV"))


def test_nothing_leaks_from_one_request_into_the_next(app):
    probe = "SELECT getSetting('max_block_size'), currentDatabase()"
    before = app.database.rows(probe)
    for statement in ("SET max_block_size = 7", "USE system", "SELECT 1 SETTINGS max_block_size = 7"):
        app.database.execute(statement)
    assert (app.database.rows(probe), app.database.value("SELECT {x:UInt8}", x=1)) == (before, 1)
    with pytest.raises(StoreError, match="not set"):
        app.database.rows("SELECT {x:UInt8}, {y:UInt8}", y=1)


def test_hostile_text_stays_text(app):
    texts = ["'); DROP TABLE verdicts; --", "a\\'b\\", "tab\tline\nend\r", "{x:String} %s", "\\N", "\x00"]
    assert [app.database.value("SELECT {text:String}", text=text) for text in texts] == texts
    assert app.database.value("SELECT {texts:Array(String)} AS t", texts=texts * 500) == texts * 500


@pytest.mark.timeout(20)
def test_a_signal_that_comes_while_the_event_s_lock_is_held_still_sets_it():
    stopping = threading.Event()
    with stopping._cond:  # as it is for a moment in each `wait`
        setting(stopping)(signal.SIGTERM, None)
    assert stopping.wait(10)
