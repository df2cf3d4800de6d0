"""A replay in several processes."""

import os
import subprocess
import sys

import pytest

from certpipe.model.document import Kind
from certpipe.model.errors import CertpipeError
from certpipe.operations import replay
from certpipe.operations.processes import worker_processes
from certpipe.store.facts import archive
from certpipe_tests.support.harness import DAY

ORPHANED = """
import os, time
from certpipe.operations.processes import worker_processes
with worker_processes(1) as pool:
    print(pool.submit(os.getpid).result(), flush=True)
    pool.submit(time.sleep, 600).result()
"""


def test_workers_restore_what_one_process_would(app, fsa, monkeypatch):
    fsa.add_day("declaration", DAY, 25)
    app.collect()
    before = app.sql("SELECT * FROM records ORDER BY source_id"), app.sql("SELECT * FROM changes ORDER BY source_id")
    app.database.execute("TRUNCATE TABLE record_versions")
    monkeypatch.setattr(replay, "SHARE", 7)
    monkeypatch.setattr(replay, "parse_all", None)  # so this process cannot have done the work
    ids, shown = archive.ids(app.database, "ru", Kind.DECLARATION), []
    runtime = app.runtime(progress=lambda progress: shown.append(progress.settled))
    done = replay.replay_ids(runtime, app.source("ru"), Kind.DECLARATION, ids, replay.Replayed(), processes=2)
    assert (done.records, done.unreadable, shown) == (25, 0, [7, 14, 21, 25])
    assert app.sql("SELECT * FROM records ORDER BY source_id") == before[0]
    assert app.sql("SELECT * FROM changes ORDER BY source_id") == before[1]
    assert app.one("SELECT verdict FROM completeness")["verdict"] == "complete"


def test_a_dead_worker_is_named():
    with pytest.raises(CertpipeError, match="A worker process died"), worker_processes(1) as pool:
        pool.submit(os._exit, 1).result()


def test_a_worker_ends_with_its_killed_parent():
    with subprocess.Popen([sys.executable, "-c", ORPHANED], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as parent:
        assert int(parent.stdout.readline()) != parent.pid
        parent.kill()
        assert parent.communicate(timeout=60)[0] == b""  # the pipe closes only when the worker is gone too
