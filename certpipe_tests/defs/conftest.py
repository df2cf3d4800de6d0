import pytest

from certpipe.defs.instance import open_instance
from certpipe.sources.ru import Russia
from certpipe_tests.support.daemon import Daemon


@pytest.fixture
def on_disk(app, fsa):
    """A daemon with the SQLite instance that `certpipe up` has."""
    app.configure("ru", first_day="2026-10-01")
    return Daemon(app, [Russia], open_instance(app.settings))
