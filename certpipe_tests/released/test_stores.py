"""Data that a release has stored opens whole. Format 1 was written by b50f52d, and format 2 by 75bf94d."""

import tarfile
from functools import cache
from pathlib import Path

import pytest

from certpipe.market.build import refresh
from certpipe.operations import importing, mend, watchlists
from certpipe.operations.replay import replay
from certpipe.sources import SOURCES
from certpipe.store import backup
from certpipe.store.engine.database import Database
from certpipe.store.engine.embedded import launcher
from certpipe.store.migrate import MIGRATIONS, migrate_from, schema_version
from certpipe_tests.released import scene as format_1
from certpipe_tests.released.format_2 import scene as format_2
from certpipe_tests.released.format_2.scene import ERASED_NAME, ERASED_TAX_ID, KEPT_FILE, KEPT_IDS, MAP, WATCHED
from certpipe_tests.released.promised import PROMISED
from certpipe_tests.released.scene import BUFFERED, HALF_WALKED, QUARANTINED
from certpipe_tests.support import kyrgyz
from certpipe_tests.support.crash import Crash, MortalDatabase
from certpipe_tests.support.databases import keep_fresh
from certpipe_tests.support.harness import Harness, requests_for
from certpipe_tests.support.imports import load, save
from certpipe_tests.support.webhook import webhook

HERE = Path(__file__).parent
SCENES = {1: format_1.Scene, 2: format_2.Scene}
# Whether these show a row depends on today's date.
MAY_BE_EMPTY = {"expiring_documents", "body_clients"}
# The releases had no row for a body that issued nothing in a month, or for a company with no tax id.
SHOWN = {"body_market_share": "document_count > 0", "company_holdings": "applicant_tax_id != ''"}


def unpack(home, version):
    with tarfile.open(HERE / f"format_{version}" / "home.tar.xz") as archive:
        archive.extractall(home, filter="data")


def read_view(database, view, columns):
    return sorted(map(repr, database.rows(f"SELECT {', '.join(columns)} FROM {view} WHERE {SHOWN.get(view, 1)}")))


def stores(*quick, thorough=(), slow=()):
    """Gives a test `opened` for each of these, as "2 home" or "1 backup"."""
    cases = [*quick, *(pytest.param(each, marks=pytest.mark.slow) for each in slow)]
    cases += [pytest.param(each, marks=pytest.mark.thorough) for each in thorough]
    return pytest.mark.parametrize("store", cases)


@pytest.fixture
def version(store):
    return int(store.split()[0])


@pytest.fixture
def opened(request, store, version):
    app = request.getfixturevalue("embedded" if store.endswith("home") else "app")
    if store.endswith("home"):
        unpack(app.home, version)
    else:
        backup.restore(app.database, HERE / f"format_{version}" / "backup.zip", kyrgyz.change(app))
    app.clock.advance(hours=5)
    return app


@pytest.fixture
def scene(opened, version):
    return SCENES[version](opened)


@pytest.fixture(scope="module")
def released_views(tmp_path_factory):
    """What a release's own views show today: some depend on the date, so no saved answer would stay right."""

    @cache
    def read(version):
        with Harness(tmp_path_factory.mktemp("released")) as app:
            unpack(app.home, version)
            try:
                unmigrated = Database(app.settings)
                assert schema_version(unmigrated) == version
                held = set(unmigrated.rows("SELECT table, name FROM system.columns WHERE database = currentDatabase()"))
                held.discard(("issuing_flows", "applicant_count"))  # it counted only those with a tax id
                if version == 1:  # it showed a gain in share after a month that it had not collected
                    held.remove(("body_market_share", "share_gain"))
                views = {view: [c for c in names if (view, c) in held] for view, names in PROMISED["views"].items()}
                found = {view: (names, read_view(unmigrated, view, names)) for view, names in views.items() if names}
            finally:
                launcher.stop(app.settings)
        filled = {"records", "buffer", "quarantine", "completeness"} if version == 1 else views.keys() - MAY_BE_EMPTY
        assert [view for view in filled if not found[view][1]] == []
        return found

    return read


def assert_views_equal(database, released):
    keep_fresh(database, since="2000-01-01")  # the releases put no limit on the age of a status
    refresh(database)
    for view, (columns, rows) in released.items():
        assert read_view(database, view, columns) == rows, view


def tables_that_name_the_erased(app):
    tables = app.database.rows(
        "SELECT name FROM system.tables WHERE database = currentDatabase() AND engine LIKE '%Tree'"
    )
    texts = {name: b"".join(app.database.stream(f"SELECT * FROM {name}", "TSV")) for (name,) in tables}
    traces = (ERASED_TAX_ID, ERASED_NAME.split()[0].lower())
    return [name for name, text in texts.items() if any(t in text.decode(errors="replace").lower() for t in traces)]


@stores("2 home", thorough=["1 home", "1 backup", "2 backup"])
def test_every_view_shows_what_it_showed(opened, version, released_views):
    assert_views_equal(opened.database, released_views(version))


@stores(thorough=["1 backup"], slow=["1 home", "2 home", "2 backup"])
def test_the_walks_go_on_where_they_stopped(opened, scene):
    held = set(opened.ids())
    assert 0 < len(held & set(scene.half_walked)) < len(scene.half_walked)
    assert opened.collect(key=HALF_WALKED).verdict == "complete"
    assert sorted(entry.source_id for entry in requests_for(scene.ru, "card")) == sorted(set(scene.half_walked) - held)

    scene.ru.set_number(scene.buffered[0])
    opened.clock.advance(days=2)
    assert [opened.collect(key=day).verdict for day in (BUFFERED, QUARANTINED)] == ["complete", "complete"]
    assert (opened.ids("buffer"), opened.ids("quarantine", "state != 'rejected'")) == (scene.buffered[1:2], [])
    assert [(report.verdict, report.fetched) for report in kyrgyz.collect_all(opened)] == [("complete", 0)]


@stores(thorough=["2 backup"], slow=["2 home"])
def test_the_watchlist_tells_nothing_twice_and_goes_on(opened, scene):
    hook = opened.enter_context(webhook())
    opened.configure(watchlist_urls=hook.url)

    def told():
        hook.messages.clear()
        watchlists.run(opened.runtime())
        return [line for message in hook.messages for line in message["message"].splitlines()[:-1]]

    owed = [f"{scene.numbers[each]}: status changed from active to suspended" for each in (scene.unsent, scene.untold)]
    assert (told(), told()) == (owed, [])

    for source_id in (scene.sent, scene.unsent, scene.untold):
        scene.ru.set_status(source_id, "suspended")
    scene.ru.set_status(scene.sent, "terminated")
    opened.collect(key=WATCHED)
    assert told() == [f"{scene.numbers[scene.sent]}: status changed from suspended to terminated"]


@stores(thorough=["2 backup"], slow=["2 home"])
def test_the_erased_person_stays_out(opened, scene):
    newer = scene.publish_for_trader()
    for source_id in (scene.sent, scene.unsent, scene.untold):
        scene.ru.set_status(source_id, "suspended")
    assert opened.collect(key=WATCHED, force=True).verdict == "complete"
    assert {scene.traders, newer} <= {entry.source_id for entry in requests_for(scene.ru, "card")} & set(opened.ids())
    assert tables_that_name_the_erased(opened) == []


def test_the_migration_removes_what_format_2_left_of_people_and_reopens_its_lost_statuses(embedded):
    def files_that_name_the_erased():
        files = (embedded.home / "store").rglob("*.txt")
        return [file.name for file in files if ERASED_TAX_ID in file.read_text(errors="replace")]

    unpack(embedded.home, 2)
    assert files_that_name_the_erased() == ["mutation_2.txt"] * 2
    unmigrated = Database(embedded.settings)
    older_owner = launcher.ensure_running(embedded.settings)
    reason = "old.csv, line 9: valid_until 'паспорт 4509 123456' is not a date"
    unmigrated.insert("set_aside", [{"source_id": "old:9", "state": "rejected", "reason": reason}])
    unmigrated.insert(
        "damaged_parts", [{"table_name": "russian_statuses", "detached_at": 5, "bears_verdicts": 1, "mended": 1}]
    )
    assert embedded.one("SELECT reason FROM set_aside WHERE source_id = 'old:9'") == {
        "reason": "old.csv, line 9: valid_until (not shown) is not a date"
    }
    assert launcher.ensure_running(embedded.settings) != older_owner
    assert (files_that_name_the_erased(), embedded.ids("validity", "verdict = 'valid' AND country != 'RU'")) == ([], [])


@stores(thorough=["2 backup"], slow=["2 home"])
def test_a_repeated_import_is_known_and_an_earlier_one_can_be_withdrawn(opened):
    def imported():
        return opened.ids(where="origin = 'import'"), len(opened.ids("quarantine", "state = 'rejected'"))

    changes = opened.sql("SELECT * FROM changes ORDER BY ALL")
    assert [each.repeated for each in load(opened, KEPT_FILE, "renamed.csv", by=MAP)] == [True]
    assert (imported(), opened.sql("SELECT * FROM changes ORDER BY ALL")) == ((KEPT_IDS, 2), changes)

    assert importing.withdraw_file(opened.runtime(), save(opened, "withdrawn.csv", format_2.WITHDRAWN_FILE)) == 0
    assert importing.withdraw_file(opened.runtime(), opened.home / "renamed.csv") == 1
    assert imported() == ([], 0)
    assert set(KEPT_IDS) <= set(opened.ids("changes", "change = 'vanished'"))


@stores(slow=["2 backup"])
def test_a_replay_brings_back_neither_the_erased_person_nor_the_withdrawn_file(opened):
    before = opened.sql("SELECT * FROM records ORDER BY source, kind, source_id")
    for kind in opened.source("ru").kinds:
        assert replay(opened.runtime(), opened.source("ru"), kind).records
    pairs = zip(before, opened.sql("SELECT * FROM records ORDER BY source, kind, source_id"), strict=True)
    changed = [(old, name) for old, new in pairs for name in old if old[name] != new[name]]
    others = [(old["source"], name) for old, name in changed if old["depth"] == "card" or old[name]]
    # Today's parser fills a row's blanks, and the fold holds Russia's suspension against the shared register's copy.
    assert len(changed) > 1 and others == [("eaeu", "disputed")]
    assert tables_that_name_the_erased(opened) == []


@pytest.mark.slow
def test_a_migration_that_is_killed_again_and_again_ends_whole_with_its_changes(embedded, released_views):
    unpack(embedded.home, 1)
    unmigrated = Database(embedded.settings)
    for writes in range(2, 200, 3):
        try:
            migrate_from(MortalDatabase(unmigrated, writes, landed=True), schema_version(unmigrated))
            break
        except Crash:
            pass
    assert writes > 20 and schema_version(unmigrated) == max(int(path.name[:4]) for path in MIGRATIONS.glob("0*"))
    assert_views_equal(embedded.database, released_views(1))
    assert embedded.ids("changes", "change = 'new'") == embedded.ids()
    logged = embedded.database.rows(
        "SELECT old, new FROM changes WHERE change = 'status' ORDER BY source_id, noticed_at"
    )
    assert list(map(tuple, logged)) == [("active", "suspended"), ("suspended", "active"), ("active", "terminated")]


@stores(thorough=["1 backup", "2 backup"], slow=["1 home", "2 home"])
def test_the_newer_parser_reaches_released_records_by_itself_and_changes_nothing(opened):
    before = opened.sql("SELECT * FROM changes ORDER BY ALL")
    assert mend.is_due(opened.database, SOURCES)
    assert mend.mend(opened.runtime(), SOURCES).records >= len(opened.ids(where="source = 'ru'"))
    assert not mend.is_due(opened.database, SOURCES)
    assert opened.ids("record_versions FINAL", "source = 'ru' AND origin = 'registry' AND revision < 3") == []
    assert opened.sql("SELECT * FROM changes ORDER BY ALL") == before
