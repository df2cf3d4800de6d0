import gc
import os
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from certpipe.settings import Settings
from certpipe.simulator import Fsa
from certpipe.store.engine.embedded import launcher
from certpipe.store.engine.embedded.folder import USER
from certpipe_tests.support import old_engine
from certpipe_tests.support.databases import Databases
from certpipe_tests.support.guard import sitecustomize as guard
from certpipe_tests.support.harness import Harness
from certpipe_tests.support.real_server import RealServer

_ROOT = Path(__file__).parent.parent
os.environ["PYTHONPATH"] = os.pathsep.join([str(Path(guard.__file__).parent), str(_ROOT)])
for _name in list(os.environ):
    if (_name.startswith("CERTPIPE_") and not _name.startswith("CERTPIPE_TEST_")) or _name.lower().endswith("_proxy"):
        del os.environ[_name]

gc.set_threshold(20_000)  # with Dagster loaded, the default sweeps are slow

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session")
def captures():
    folder = os.environ.get("CERTPIPE_TEST_CAPTURES")
    if not folder:
        pytest.skip("CERTPIPE_TEST_CAPTURES does not name a folder of the registries' real replies")
    return Path(folder)


@pytest.fixture(scope="session")
def real_server():
    library = os.environ.get("CERTPIPE_TEST_SERVER_LIBRARY")
    if not library:
        pytest.skip("it needs ClickHouse's own server: run `make test-server`")
    with _quick_folder() as folder, RealServer(library, folder) as server:
        yield server


def _quick_folder():
    """Thousands of small, synced writes cost far less in memory. The `embedded` fixture's stores are on disk."""
    memory = Path("/dev/shm")
    roomy = os.access(memory, os.W_OK) and shutil.disk_usage(memory).free > 4 << 30
    return tempfile.TemporaryDirectory(prefix="certpipe-test-", dir=memory if roomy else None)


@pytest.fixture(scope="session")
def clickhouse_server(request):
    """The server in CERTPIPE_TEST_CLICKHOUSE_URL, or `make test-server`'s, or one embedded store for the session."""
    if url := os.environ.get("CERTPIPE_TEST_CLICKHOUSE_URL"):
        yield url.rstrip("/")
        return
    if os.environ.get("CERTPIPE_TEST_SERVER_LIBRARY"):
        yield request.getfixturevalue("real_server").url()
        return
    with _quick_folder() as home:
        if build := os.environ.get("CERTPIPE_TEST_OLD_ENGINE"):
            with old_engine.served(build, home) as url:
                yield url
            return
        settings = Settings.of({"CERTPIPE_HOME": home})
        owner = launcher.ensure_running(settings)
        yield f"http://{USER}:{owner.password}@127.0.0.1:{owner.port}"
        launcher.stop(settings)


@pytest.fixture(scope="session")
def databases(clickhouse_server):
    with closing(Databases(clickhouse_server)) as pool:
        yield pool


@pytest.fixture
def new_harness(tmp_path, databases):
    """Makes harnesses, each with a home and an empty database of its own."""
    made = []

    def make():
        database = databases.take()
        made.append((Harness(tmp_path / database.name, databases.url(database), database), database))
        return made[-1][0]

    yield make
    for harness, database in made:
        harness.close()
        # A process of the test's may still be writing as it ends.
        databases.give_back(database, reusable=not harness.unawaited)


@pytest.fixture
def app(new_harness):
    return new_harness()


@pytest.fixture
def embedded(tmp_path):
    """A harness whose store starts by itself in its home, as a user's does."""
    with Harness(tmp_path / "home") as harness:
        yield harness
    launcher.stop(harness.settings)


@pytest.fixture
def fsa(app):
    return app.serve(Fsa(now=app.clock))
