"""Data that the release stored opens whole."""

import tarfile
from pathlib import Path

import pytest

from certpipe.operations import mend
from certpipe.sources import SOURCES
from certpipe.store import backup
from certpipe.store.database import Database
from certpipe.store.embedded import launcher
from certpipe.store.migrate import migrate, schema_version
from certpipe_tests.released.scene import BUFFERED, HALF_WALKED, QUARANTINED, Scene
from certpipe_tests.support import kyrgyz
from certpipe_tests.support.crash import Crash, MortalDatabase
from certpipe_tests.support.harness import Harness, requests_for

HERE = Path(__file__).parent


def unpack(home):
    with tarfile.open(HERE / "home.tar.xz") as archive:
        archive.extractall(home, filter="data")


def read_view(database, view, columns):
    return sorted(map(repr, database.rows(f"SELECT {', '.join(columns)} FROM {view}")))


@pytest.fixture(scope="module")
def released_views(tmp_path_factory):
    """What the release's own views show today: some depend on the date, so no saved answer would stay right."""
    with Harness(tmp_path_factory.mktemp("released")) as app:
        unpack(app.home)
        unmigrated = Database(app.settings)
        views = unmigrated.rows(
            "SELECT table, groupArray(name) FROM system.columns WHERE database = currentDatabase() AND table IN "
            "(SELECT name FROM system.tables WHERE database = currentDatabase() AND engine = 'View') GROUP BY table"
        )
        # The release showed a gain in share after a month that it had not collected.
        views = [(view, [name for name in columns if name != "share_gain"]) for view, columns in views]
        found = {view: (columns, read_view(unmigrated, view, columns)) for view, columns in views}
        launcher.stop(app.settings)
    assert all(found[view][1] for view in ("records", "buffer", "quarantine", "completeness", "holes"))
    return found


@pytest.fixture(params=["home", "backup"])
def opened(request):
    app = request.getfixturevalue("embedded" if request.param == "home" else "app")
    if request.param == "home":
        unpack(app.home)
    else:
        backup.restore(app.database, HERE / "backup.zip", kyrgyz.change(app))
    return app


def test_every_view_shows_what_it_showed_and_the_walk_resumes(opened, released_views):
    for view, (columns, rows) in released_views.items():
        assert read_view(opened.database, view, columns) == rows, view

    scene, held = Scene(opened), set(opened.ids())
    opened.clock.advance(hours=5)
    assert 0 < len(held & set(scene.half_walked)) < len(scene.half_walked)
    assert opened.collect(key=HALF_WALKED).verdict == "complete"
    assert sorted(entry.source_id for entry in requests_for(scene.ru, "card")) == sorted(set(scene.half_walked) - held)

    scene.ru.set_number(scene.buffered[0])
    opened.clock.advance(days=2)
    assert [opened.collect(key=day).verdict for day in (BUFFERED, QUARANTINED)] == ["complete", "complete"]
    assert (opened.ids("buffer"), opened.ids("quarantine")) == (scene.buffered[1:2], [])
    assert [(report.verdict, report.fetched) for report in kyrgyz.collect_all(opened)] == [("complete", 0)]


@pytest.mark.slow
def test_a_migration_that_is_killed_again_and_again_ends_whole_with_its_changes(embedded, released_views):
    unpack(embedded.home)
    unmigrated = Database(embedded.settings)
    for writes in range(2, 200, 3):
        try:
            migrate(MortalDatabase(unmigrated, writes, landed=True))
            break
        except Crash:
            pass
    assert writes > 20 and schema_version(unmigrated) == 2
    for view, (columns, rows) in released_views.items():
        assert read_view(embedded.database, view, columns) == rows, view
    assert embedded.ids("changes", "change = 'new'") == embedded.ids()
    logged = embedded.database.rows(
        "SELECT old, new FROM changes WHERE change = 'status' ORDER BY source_id, noticed_at"
    )
    assert list(map(tuple, logged)) == [("active", "suspended"), ("suspended", "active"), ("active", "terminated")]


def test_the_newer_parser_reaches_released_records_by_itself_and_changes_nothing(opened):
    before = opened.sql("SELECT * FROM changes ORDER BY ALL")
    assert mend.is_due(opened.database, SOURCES)
    assert mend.mend(opened.runtime(), SOURCES).records >= len(opened.ids(where="source = 'ru'"))
    assert not mend.is_due(opened.database, SOURCES)
    assert opened.ids("record_versions FINAL", "source = 'ru' AND revision < 2") == []
    assert opened.sql("SELECT * FROM changes ORDER BY ALL") == before
