import shutil
import zipfile
from datetime import UTC, date, datetime, timedelta

import pytest

from certpipe.ingest.commit import Batch, commit
from certpipe.ingest.parsing import Parsed
from certpipe.model.document import Document, Kind, Status
from certpipe.model.errors import CertpipeError, StoreError
from certpipe.model.operator import Author
from certpipe.model.record import Raw
from certpipe.operations.sources import switch_on
from certpipe.query import catalogue
from certpipe.simulator import Status as HttpStatus
from certpipe.sources.ru import Russia
from certpipe.store import backup
from certpipe.store.migrate import MIGRATIONS, migrate_from, schema_version
from certpipe.store.tables import TABLES
from certpipe_tests.support.harness import DAY, requests_for


def store(app, source_id, at, **fields):
    raw = Raw(source_id=source_id, partition_key="p", fetched_at=at, fingerprint=5, handle="", row=b"", card=b"\xff")
    document = Document(**{"number": source_id, "country": "RU", "status": Status.ACTIVE} | fields)
    commit(
        app.database,
        app.source("ru"),
        Kind.DECLARATION,
        Batch(raws=[raw], parsed=[Parsed(raw, document, "p")]),
    )


def test_a_later_migration_runs_once_and_older_code_then_refuses_the_store(app, tmp_path):
    store(app, "1", app.clock())
    shutil.copytree(MIGRATIONS, tmp_path / "newer")
    (tmp_path / "newer/0099_more").mkdir()
    (tmp_path / "newer/0099_more/1.sql").write_text("ALTER TABLE record_versions ADD COLUMN IF NOT EXISTS more String;")
    migrate_from(app.database, schema_version(app.database), tmp_path / "newer")
    assert (schema_version(app.database), app.ids()) == (99, ["1"])
    with pytest.raises(StoreError, match="Upgrade certpipe"):
        migrate_from(app.database, schema_version(app.database))


def test_every_table_is_declared_with_columns_that_it_has(app):
    columns = catalogue.columns(app.database)
    stored = app.sql("SELECT name FROM system.tables WHERE database = currentDatabase() AND engine NOT LIKE '%View'")
    assert {row["name"] for row in stored} == TABLES.keys()
    for table in TABLES.values():
        assert set(table.personal) <= dict(columns[table.name]).keys(), table.name


def test_a_migration_that_was_cut_off_runs_again(app):
    store(app, "1", app.clock())
    app.database.execute("DROP VIEW completeness")
    app.database.execute("TRUNCATE TABLE schema_migrations")
    migrate_from(app.database, schema_version(app.database))
    assert (app.sql("SELECT * FROM completeness"), app.ids()) == ([], ["1"])


def test_a_late_write_of_an_older_fetch_restores_nothing(app):
    older, newer = app.clock(), app.clock()
    store(app, "1", newer, status=Status.TERMINATED)
    store(app, "1", older)
    store(app, "1", older)
    assert app.sql("SELECT status FROM records") == [{"status": "terminated"}]
    assert [row["status"] for row in app.sql("SELECT * FROM status_history ORDER BY observed_at")] == [
        "active",
        "terminated",
    ]


def test_expiry_takes_effect_with_no_fetch_and_the_last_day_is_valid(app):
    today = Russia.day_at(datetime.now(UTC))
    ends = {"last day": today, "over": today - timedelta(1), "for ever": None, "old": date(1918, 1, 2)}
    for name, end in ends.items():
        store(app, name, app.clock(), valid_until=end)
    assert app.ids(where="expired AND status = 'active'") == ["old", "over"]
    assert dict(app.database.rows("SELECT source_id, valid_until FROM documents")) == ends


def test_people_are_kept_out_of_the_default_views(app):
    store(app, "1", app.clock(), accepted_by="Образцов")
    assert "Образцов" not in str(app.sql("SELECT * FROM documents"))
    assert app.one("SELECT accepted_by FROM signatories") == {"accepted_by": "Образцов"}


@pytest.mark.thorough
def test_a_restored_backup_has_equal_views_and_resumes_where_the_walk_stopped(app, fsa, new_harness, tmp_path):
    fsa.add_day("declaration", DAY, 320)
    fsa.add_day("declaration", DAY, 30, numberless=20)
    fsa.faults.append(HttpStatus(503, what="listing", after=3))
    app.collect()
    store(app, "odd\ttext\n\\N", app.clock(), product="\\\x00'\r")
    switch_on(app.settings, app.database, Russia, DAY, Author(app.clock(), "me"))
    rows = backup.back_up(app.database, tmp_path / "all.zip", app.clock())

    other = new_harness()
    other.clock, other.values["CERTPIPE_RU__BASE_URL"] = app.clock, app.values["CERTPIPE_RU__BASE_URL"]
    assert backup.restore(other.database, tmp_path / "all.zip", Author(app.clock(), "me")) == rows
    for view in ("records", "buffer", "completeness", "status_history", "daily_statistics", "switches", "raw_replies"):
        assert other.sql(f"SELECT * FROM {view} ORDER BY ALL") == app.sql(f"SELECT * FROM {view} ORDER BY ALL") != []
    fsa.heal()
    fsa.log.clear()
    assert (other.collect().verdict, len(requests_for(fsa, "card"))) == ("complete", 50)
    with pytest.raises(CertpipeError, match="not empty"):
        backup.restore(other.database, tmp_path / "all.zip", Author(app.clock(), "me"))


def test_a_damaged_backup_restores_nothing(app, new_harness, tmp_path):
    store(app, "1", app.clock())
    backup.back_up(app.database, tmp_path / "all.zip", app.clock())
    data = bytearray((tmp_path / "all.zip").read_bytes())
    data[zipfile.ZipFile(tmp_path / "all.zip").getinfo("record_versions.tsv").header_offset + 90] ^= 0xFF
    (tmp_path / "all.zip").write_bytes(data)
    other = new_harness()
    with pytest.raises(CertpipeError, match="damaged"):
        backup.restore(other.database, tmp_path / "all.zip", Author(app.clock(), "me"))
    assert other.sql("SELECT source_id FROM raw_replies") == []
