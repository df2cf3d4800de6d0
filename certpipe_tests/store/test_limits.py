"""These hold for the embedded store and for a server alike."""

import pytest

from certpipe.model.document import Kind
from certpipe.model.errors import StoreError
from certpipe.settings import Settings
from certpipe.store.engine import limits
from certpipe.store.engine.database import Database
from certpipe.store.facts import archive
from certpipe_tests.support.harness import DAY


def test_a_parameter_may_have_131072_bytes_and_no_more(app):
    sql = "SELECT length({text:String})"
    assert app.database.value(sql, text="я" * 65_535) == 131_070
    with pytest.raises(StoreError, match="Field value too long"):
        app.database.value(sql, text="я" * 65_537)


def test_a_list_of_any_length_reaches_every_kind_of_statement(app):
    database, texts = app.database, [f"{number} '\\ номер" for number in range(20_000)]
    assert database.value("SELECT {texts:Array(String)} AS t", texts=texts) == texts
    assert database.value("SELECT {texts:Array(String)} AS t", texts=["'" * 99] * 2000) == ["'" * 99] * 2000
    database.execute("INSERT INTO known_bodies (slug) SELECT arrayJoin({texts:Array(String)})", texts=texts)
    sql = "SELECT count() FROM known_bodies WHERE (slug, code) IN {keys:Array(Tuple(String, String))}"
    assert b"".join(database.stream(sql, "TSV", keys=[(text, "") for text in texts[1:]])) == b"19999\n"


def test_a_replay_can_name_forty_years_of_days(app, fsa):
    ids = fsa.add_day("declaration", DAY, 3)
    app.collect()
    days = [str(DAY.fromordinal(DAY.toordinal() - back)) for back in range(15_000)]
    assert sorted(archive.ids(app.database, "ru", Kind.DECLARATION, days)) == sorted(ids)


def test_an_old_release_is_refused_and_a_faulty_one_is_worked_round(app, monkeypatch):
    with pytest.raises(StoreError, match=r"ClickHouse 25\.8\.1\.1, and certpipe needs 26\.3"):
        limits.settings_for("25.8.1.1")
    releases = ("26.3.9.8", "26.3.13.13", "26.10.1.1")
    assert ["use_query_condition_cache" in limits.settings_for(each) for each in releases] == [True, False, False]
    monkeypatch.setattr(limits, "_SOUND_CONDITION_CACHE", (99,))
    database = Database(Settings.of(app.values))
    assert not database.value("SELECT getSetting('use_query_condition_cache')")
