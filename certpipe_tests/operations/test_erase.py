import json
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest

from certpipe.clean.erasure import pattern_of
from certpipe.model.errors import CertpipeError, UsageError
from certpipe.model.operator import Author
from certpipe.operations import erase, watchlists
from certpipe.operations.replay import replay
from certpipe.query.collection import unfinished
from certpipe.simulator import Fsa
from certpipe.simulator.documents import Company, Person
from certpipe.store import backup
from certpipe.store.engine.embedded import launcher
from certpipe_tests.support.crash import Crash, MortalDatabase
from certpipe_tests.support.harness import DAY, Harness
from certpipe_tests.support.imports import MAP, load, save, table
from certpipe_tests.support.stock import number

TAX_ID, OGRN = "990000000115", "300990000000010"
HEAD = Person("Стираев", "Пётр", "Ильич")
TRADER = Company(f"ИП {HEAD}", "RU", "г. Примерный, ул. Забытая, 7", HEAD, TAX_ID, OGRN, sole_trader=True)
TRACES = (TAX_ID, OGRN, "стираев", "забытая")
KEPT = "SELECT source_id, number, status, registered_on, valid_until, hs_codes FROM records ORDER BY 1"


def publish(fsa, kind="declaration", **changes):
    (source_id,) = fsa.add_day(kind, DAY, 1)
    with fsa._editing(source_id) as document:
        for name, value in changes.items():
            setattr(document, name, value)
    return source_id


def traces(app):
    tables = app.database.rows(
        "SELECT name FROM system.tables WHERE database = currentDatabase() AND engine LIKE '%Tree'"
    )
    texts = {
        name: b"".join(app.database.stream(f"SELECT * FROM {name}", "TSV")).decode(errors="replace").lower()
        for (name,) in tables
    }
    return {(name, trace) for name, text in texts.items() for trace in TRACES if trace in text}


def traces_on_disk(home):
    found = set()
    for file in filter(Path.is_file, home.rglob("*")):
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as packed:
                content = b"".join(map(packed.read, packed.namelist()))
        else:
            content = file.read_bytes()
        found |= {(file.name, trace) for trace in TRACES if trace in content.decode(errors="replace").lower()}
    return found


def carry_out(app, **changes):
    runtime = app.runtime(**changes)
    return erase.carry_out(runtime, erase.prepare(runtime, TAX_ID), Author(app.clock(), "tester"))


def import_theirs(app, serial):
    by = MAP.replace("valid_until: До", "applicant_name: До")
    load(app, table((serial, number(serial), "ok", "01.03.2024", TRADER.name, TAX_ID)), by=by)


def test_initials_are_theirs_only_at_their_address(app):
    kept = [
        ("ИП Стираев Павел Ильич", TRADER.address),
        ("ИП Стираева П.И.", TRADER.address),
        ("ИП Стираев П.И.", "г. Эн"),
    ]
    people = [(TRADER.name, TRADER.address, TAX_ID), ("ИП П.И. Стираев", TRADER.address, ""), *((*k, "") for k in kept)]
    table = "\n".join(["a;b;c;d", *(";".join((number(n), *each)) for n, each in enumerate(people, 1))])
    by = "{source: ru, columns: {number: a, applicant_name: b, applicant_address: c, applicant_tax_id: d}}"
    load(app, table, by=by)
    assert carry_out(app) == []
    load(app, f"{table}\n", "again.csv", by=by)
    found = app.database.rows("SELECT applicant_name, applicant_address FROM records ORDER BY number")
    assert list(map(tuple, found)) == [("[erased]", "")] * 2 + kept
    assert app.sql("SELECT source_id FROM raw_replies WHERE position(row, 'П.И. Стираев')") == []


@pytest.fixture
def scene(app, fsa):
    fill(app, fsa)


def fill(app, fsa):
    fsa.add_day("declaration", DAY, 12)
    renamed = publish(fsa, applicant=TRADER, manufacturer=TRADER, product="Мёд с пасеки Стираева П.И.")
    publish(fsa, manufacturer=TRADER)
    publish(fsa, product=f"Соты, поставщик {HEAD}")
    publish(fsa, "certificate", applicant=TRADER)
    app.collect()
    app.collect(kind="certificate", rows_only=True)
    app.clock.advance(days=1)
    fsa.rename_applicant(renamed, f"Индивидуальный предприниматель {HEAD}")
    app.collect()
    import_theirs(app, 5)
    watchlists.add(app.runtime(), "ours", tax_ids=[TAX_ID, "7700000016"])
    assert {name for name, _ in traces(app)} == {"raw_replies", "claims", "record_versions", "change_log", "watchlists"}
    app.build_market()
    assert {name for name, _ in traces(app)} > {"market_parties", "built_mentions", "built_documents"}


def test_nothing_of_the_person_is_left_or_comes_back_and_the_documents_stay(app, fsa, scene):
    kept, others = (
        app.sql(KEPT),
        app.sql("SELECT * FROM records WHERE NOT match(lowerUTF8(toString(tuple(*))), 'стираев') ORDER BY source_id"),
    )
    assert carry_out(app) == []
    assert watchlists.named(app.database, "ours").tax_ids == ["7700000016"]
    assert (traces(app), app.sql(KEPT)) == (set(), kept)
    assert app.sql("SELECT * FROM records WHERE toString(tuple(*)) NOT LIKE '%[erased]%' ORDER BY source_id") == others
    assert app.one("SELECT verdict FROM completeness WHERE kind = 'declaration'")["verdict"] == "complete"
    changes = len(app.sql("SELECT * FROM changes"))

    app.clock.advance(days=1)
    publish(fsa, applicant=TRADER)
    publish(fsa, "certificate", applicant=TRADER)
    app.collect(kind="certificate", rows_only=True)
    import_theirs(app, 6)
    for kind in app.source("ru").kinds:
        assert app.collect(kind=kind, force=True).verdict == "complete"
        replay(app.runtime(), app.source("ru"), kind)
    assert (traces(app), len(app.sql("SELECT * FROM changes"))) == (set(), changes + 3)


@pytest.mark.thorough
def test_a_killed_erasure_goes_on(app, scene):
    for writes in range(1, 60, 3):
        with suppress(Crash):
            carry_out(app, database=MortalDatabase(app.database, writes, landed=True))
            break
    assert (writes > 10, traces(app)) == (True, set())


@pytest.mark.slow
def test_a_namesake_keeps_their_data_and_a_company_is_refused(app, fsa):
    publish(fsa, applicant=TRADER)
    namesake = publish(fsa, applicant=replace(TRADER, tax_id="990000000210", registration_id="300990000000021"))
    app.collect()
    refused = app.run("erase", "--tax-id", TAX_ID)
    assert (refused.returncode, len(app.ids(where=f"applicant_tax_id = '{TAX_ID}'"))) == (2, 1)
    assert app.run("erase", "--tax-id", TAX_ID, "--yes").returncode == 0
    assert app.ids(where="applicant_name LIKE '%Стираев%'") == [namesake]
    with pytest.raises(UsageError, match="a company's tax id"):
        erase.prepare(app.runtime(), "7700000016")


def test_no_file_in_the_home_holds_the_person_and_its_backup_still_restores(embedded, new_harness):
    app = embedded
    fill(app, app.serve(Fsa(now=app.clock)))
    watchlists.add(app.runtime(), f"Поставщик {HEAD}", tax_ids=[TAX_ID])
    load(app, table((7, "мусор", "ok", "", "", "")), name=f"{HEAD}.csv")
    for file in app.home.glob("*.csv"):
        file.unlink()  # the user's own
    (app.home / "backups").mkdir()
    backup.back_up(app.database, copy := app.home / "backups/certpipe-1.zip", app.clock())
    backup.back_up(app.database, app.home / "mine.bak", app.clock())
    save(app, "backups/killed.zip.partial", copy.read_bytes()[:-200])
    for left in ("tmpkilled/0", "declaration/data-20260101-structure-20190917.7z.part"):
        (app.home / "downloads" / left).parent.mkdir(parents=True)
        save(app, f"downloads/{left}", TRADER.name)
    (part, *_) = app.database.rows("SELECT name FROM system.parts WHERE table = 'watchlists' AND active")
    app.database.execute(f"ALTER TABLE watchlists DETACH PART '{part[0]}'")
    before = {path for (path,) in app.database.rows("SELECT path FROM system.parts WHERE table = 'raw_replies'")}
    kept = app.sql(KEPT)

    done = app.run("erase", "--tax-id", TAX_ID, "--yes")
    assert done.returncode == 0, done.stderr
    assert (traces(app), traces_on_disk(app.home)) == (set(), set())
    assert not [path for path in before if Path(path).exists()]  # compressed, so a search would not see into them
    assert TAX_ID not in str(app.sql("SELECT command FROM system.mutations"))
    assert not (app.home / "backups/killed.zip.partial").exists()
    launcher.stop(app.settings)
    assert app.sql("SELECT table_name FROM damaged_parts FINAL") == [{"table_name": "watchlists"}]

    restored = new_harness()
    backup.restore(restored.database, copy, Author(app.clock(), "tester"))
    parties = "SELECT COLUMNS('^(applicant|manufacturer)_') FROM records ORDER BY source, kind, source_id"
    assert restored.sql(parties) == app.sql(parties)
    import_theirs(restored, 5)
    assert (traces(restored), restored.sql(KEPT)) == (set(), kept)


@pytest.mark.thorough
def test_a_backup_of_another_store_that_holds_the_person_is_named(app, scene, new_harness):
    other = new_harness()
    (other.home / "backups").mkdir(parents=True)
    backup.back_up(app.database, other.home / "backups/theirs.zip", app.clock())
    (remains,) = carry_out(other)
    assert "theirs.zip" in remains


def test_a_backup_that_is_cut_off_is_named_and_none_is_restored_over_an_erasure(app, new_harness):
    import_theirs(app, 5)
    backup.back_up(app.database, whole := app.home / "whole.zip", app.clock())
    other = new_harness()
    (other.home / "backups").mkdir(parents=True)
    save(other, "backups/cut.zip", whole.read_bytes()[:-200])
    (remains,) = carry_out(other)
    assert "cut.zip" in remains
    with pytest.raises(CertpipeError, match="a person who was erased here"):
        backup.restore(other.database, whole, Author(app.clock(), "tester"))


def test_a_killed_erasure_is_told_of_and_knows_the_name_when_no_record_does(app, monkeypatch):
    import_theirs(app, 5)
    app.build_market()
    backup.back_up(app.database, copy := app.home / "copy.zip", app.clock())
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(erase.backups, "found_in", lambda _: 1 / 0)
        carry_out(app)
    assert unfinished(app.database, app.clock())[0].startswith("An erasure has begun and has not ended.")
    app.database.execute("OPTIMIZE TABLE record_versions FINAL")
    assert (carry_out(app), unfinished(app.database, app.clock())) == ([], [])
    with zipfile.ZipFile(copy) as file:
        assert not [name for name in file.namelist() if HEAD.surname.encode() in file.read(name)]


def test_a_server_logs_no_name_and_no_id(real_server, tmp_path):
    def logs():
        app.database.execute("SYSTEM FLUSH LOGS")
        sql = "SELECT name FROM system.tables WHERE database = 'system' AND match(name, '_log$')"
        return [name for (name,) in app.database.rows(sql) if "metric" not in name]

    with Harness(tmp_path, f"{real_server.url()}/erased") as app:
        fill(app, app.serve(Fsa(now=app.clock)))
        for name in logs():
            app.database.execute(f"TRUNCATE TABLE system.{name}")  # of what other tests have searched for
        assert carry_out(app) == []
        streams = (app.database.stream(f"SELECT * FROM system.{name}", "TSVRaw") for name in (*logs(), "mutations"))
        logged = b"".join(map(b"".join, streams)).decode(errors="replace").lower()
        app.database.execute("DROP DATABASE erased SYNC")
    assert ("erasure_work" in logged, [trace for trace in TRACES if trace in logged]) == (True, [])


@pytest.mark.thorough
def test_a_row_does_not_tell_whose_its_filer_s_tax_id_is_so_the_name_is_asked_for(app, fsa):
    theirs = publish(fsa, applicant=TRADER)
    head = Person("Клиентов", "Олег", "Львович")
    client = publish(fsa, applicant=replace(TRADER, name=f"ИП {head}", head=head, address="г. Иной"))
    publish(fsa, "certificate", applicant=TRADER)
    for kind in ("declaration", "certificate"):
        app.collect(kind=kind, rows_only=True)
    done = app.run("erase", "--tax-id", TAX_ID, "--yes")
    assert (done.returncode, TRADER.name in done.stderr, "--name" in done.stderr) == (1, True, True)
    assert len(carry_out(app)) == 1
    runtime = app.runtime()
    assert erase.prepare(runtime, TAX_ID, "Стираев Пётр Илич").candidates == [TRADER.name]
    assert app.run("erase", "--tax-id", TAX_ID, "--name", HEAD, "--yes").returncode == 0
    assert (traces(app), carry_out(app)) == (set(), [])
    assert theirs in app.ids(where="applicant_name = '[erased]'")
    assert app.ids(where="applicant_name LIKE '%Клиентов%'") == [client]


@pytest.mark.thorough
def test_a_card_that_comes_after_the_erasure_takes_the_name_out_of_its_row(app, fsa):
    assert carry_out(app) == []
    publish(fsa, "certificate", applicant=TRADER)
    app.collect(kind="certificate", rows_only=True)
    app.clock.advance(hours=1)
    app.collect(kind="certificate")
    for name in ("raw_replies", "claims", "record_versions"):
        app.database.execute(f"OPTIMIZE TABLE {name} FINAL")
    assert traces(app) == set()


@pytest.mark.thorough
@pytest.mark.parametrize("escaped", [False, True])
def test_a_name_that_no_parser_reads_goes_too(app, fsa, escaped):
    publish(fsa, applicant=TRADER)
    other = publish(fsa)
    app.collect()
    added = json.dumps({"expertFio": str(HEAD)}, ensure_ascii=escaped)[1:]
    app.database.execute(
        "INSERT INTO raw_replies SELECT * REPLACE (concat(left(row, -1), ',', {added:String}) AS row) "
        "FROM (SELECT * FROM raw_replies WHERE source_id = {id:String})",
        added=added,
        id=other,
    )
    assert carry_out(app) == []
    assert (traces(app), app.ids("raw_replies", "row LIKE '%expertFio%'")) == (set(), [])


@pytest.mark.thorough
def test_a_name_goes_in_any_case_and_order_and_a_longer_name_stays(app, fsa):
    publish(fsa, applicant=TRADER)
    for product in ("Соты ИП Стираева Петра Ильича", "Мёд, ПЕТР ИЛЬИЧ СТИРАЕВ", "Воск от Стираева Петра Ильича"):
        publish(fsa, product=product)
    kept = [publish(fsa, product=f"Чай, {name}") for name in ("Стираева Анна Ильинична", "Нестираев Пётр Ильич")]
    app.collect()
    assert carry_out(app) == []
    assert app.ids("raw_replies", "lowerUTF8(card) LIKE '%стираев%'") == sorted(kept)
    two_words = pattern_of(names=["ИП Ли Ван"])
    assert [bool(two_words.search(text)) for text in ("ИП ЛИ ВАН, г. Иной", "ИП Ли Ван Хуанович")] == [True, False]


@pytest.mark.thorough
def test_one_person_s_erased_name_is_not_taken_for_the_next_one_s(app, fsa):
    publish(fsa, applicant=TRADER)
    namesake = replace(TRADER, tax_id="990000000210", registration_id="300990000000021")
    publish(fsa, applicant=namesake, manufacturer=replace(TRADER, tax_id="", registration_id=""))
    app.collect()
    carry_out(app)
    filer = replace(TRADER, name="ТЕСТОВ-7 ИМЯ ОТЧЕСТВО", tax_id="990000000315", registration_id="300990000000032")
    publish(fsa, applicant=filer)
    app.collect(rows_only=True)
    found = erase.prepare(app.runtime(), filer.tax_id)
    assert (found.names, found.candidates[0]) == ([], filer.name)
