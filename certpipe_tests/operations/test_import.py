import gzip
import io
import json
import subprocess
import sys
import zipfile
from datetime import date, timedelta
from unicodedata import normalize

import openpyxl
import polars as pl
import py7zr
import pytest

from certpipe.ingest.files import loading
from certpipe.model.errors import UsageError
from certpipe.operations import importing
from certpipe.operations.checking import check_numbers
from certpipe.operations.replay import replay
from certpipe.query.export import export
from certpipe.query.filters import Filters
from certpipe.simulator import Swis
from certpipe.tabular import TableError, unpack
from certpipe_tests.support import kyrgyz
from certpipe_tests.support.crash import Crash, MortalDatabase
from certpipe_tests.support.harness import DAY
from certpipe_tests.support.imports import MAP, load, save, table
from certpipe_tests.support.stock import number

HEADINGS = ["id", "Номер", "Статус", "Дата", "До", "ИНН"]
ROWS = [
    [7, number(1), "Действует", date(2024, 3, 1), date(2099, 1, 31), "0100000004"],
    [8, number(2), "Прекращён", date(2024, 3, 14), None, "7700000016"],
]
EXPECTED = [("7", number(1), "active", *ROWS[0][3:]), ("8", number(2), "terminated", *ROWS[1][3:])]
STATE = "SELECT * FROM records ORDER BY source_id", "SELECT * FROM changes ORDER BY ALL", "SELECT * FROM quarantine"


def text(separator=";", day="{:%d.%m.%Y}", end="\r\n", quote="", rows=ROWS):
    def cell(value):
        return quote + (day.format(value) if isinstance(value, date) else str(value or "")) + quote

    return "".join(separator.join(map(cell, row)) + end for row in [HEADINGS, *rows])


def packed(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def workbook(buffer):
    book = openpyxl.Workbook()
    book.active.append(["Выгрузка из старой базы"])
    sheet = book.create_sheet("Данные")
    for row in [["Декларации"], [], HEADINGS, *([*row[:5], int(row[5])] for row in ROWS)]:
        sheet.append(row)
    book.save(buffer)


def seven(buffer, content=None):
    with py7zr.SevenZipFile(buffer, "w", filters=[{"id": py7zr.FILTER_LZMA2, "preset": 1}]) as archive:
        archive.writestr(content or text(), "папка/old.csv")


def zipped(buffer):
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("old.csv", text())
        archive.writestr("__MACOSX/._old.csv", b"\0\5")
        archive.writestr("README.txt", "Выгрузка за сентябрь, как есть.")


FRAME = pl.DataFrame(ROWS, HEADINGS, orient="row")
FORMS = {
    "plain": text(),
    "BOM, quoted commas": "\ufeff" + text(",", quote='"'),
    "Windows-1251": text().encode("cp1251"),
    "DOS": text().encode("cp866") + b"\x1a",
    "Unicode text": text("\t").encode("utf-16"),
    "old Mac": text("|", end="\r"),
    "American Excel": text(",", "{0.month}/{0.day}/{0.year}").replace(",0100000004", ",100000004"),
    "British Excel": text(",", "{:%d/%m/%y}"),
    "named months": text(day="{:%d %b %Y}"),
    "Excel's named months": text(day="{:%d-%b-%y}"),
    "decomposed letters, hard spaces": normalize("NFD", text()).replace(" ", "\xa0"),
    "separator hint": "sep=;\n" + text(),
    "title, blanks, joined": "Выгрузка;;;;;\n;;;;;\n" + text(rows=ROWS[:1]) + "\n\ufeff" + text(rows=ROWS[1:]),
    "padded": text(" ; ").replace("Номер", "НОМЕР\u00a0"),
    "data frame": text(",", "{} 00:00:00").replace("7,", "7.0,").replace(",,", ",NaT,"),
    "day serials": text(day="{}").replace("2024-03-01", "45352").replace("2024-03-14", "45365"),
    "codes and own words": text().replace("Действует", "OK").replace("Прекращён", "14"),
    "xlsx": packed(workbook),
    "Parquet": packed(FRAME.write_parquet),
    "JSON lines": "".join(
        json.dumps({k: v for k, v in row.items() if v}, default=str) + "\n" for row in FRAME.to_dicts()
    ),
    "JSON array": FRAME.write_json(),
    "7z": packed(seven),
    "zip": packed(zipped),
    "gzip": gzip.compress(text().encode()),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_reads_the_same_however_it_was_saved(app, form):
    (read,) = load(app, FORMS[form], dry_run=True)
    found = [(i, d.number, d.status, d.registered_on, d.valid_until, d.applicant.tax_id) for i, d in read.sample]
    assert (found, read.faults, app.ids()) == (EXPECTED, [], [])


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "a.csv", "is empty"),
        ("<!DOCTYPE html><html>Доступ ограничен</html>", "a.7z", "is no 7z archive"),
        ("<!DOCTYPE html><html>Доступ ограничен</html>", "a.csv", "is a web page"),
        (packed(seven)[:-40], "a.7z", "damaged, cut short"),
        (packed(FRAME.write_parquet)[:-20], "a.parquet", "damaged or cut short"),
        (text().replace("Статус", "Состояние"), "a.csv", "has no column 'Статус'"),
        (text().replace("ИНН", "ИНН;Статус"), "a.csv", "two columns that are headed 'Статус'"),
        (table((1, number(1), "ok", "1/2/2024", "3/4/2029", "")), "a.csv", "nothing tells the day from the month"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(app, content, name, cause):
    with pytest.raises(TableError, match=cause):
        load(app, content, name)
    assert app.ids() == []


def test_an_archive_that_unpacks_past_the_limit_is_refused_before_it_is_unpacked(app, monkeypatch):
    monkeypatch.setattr(unpack, "_SMALL", 1 << 20)
    monkeypatch.setattr(unpack, "MOST_RATIO", 100)
    for content in (packed(lambda buffer: seven(buffer, "0" * (2 << 20))), gzip.compress(b"0" * (2 << 20))):
        with pytest.raises(TableError, match="too large when unpacked"):
            load(app, content)
    assert not list((app.home / "downloads").iterdir())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("number:", "numbr:"), "unknown column, 'numbr'. Did you mean number"),
        (("ok: active", "ok: fine"), "unknown status, 'fine'"),
        (("source: ru", "source: ua"), "no source 'ua'"),
        (("columns: {", "columns: [{"), "is not YAML"),
    ],
)
def test_a_wrong_map_is_explained(app, change, cause):
    with pytest.raises(UsageError, match=cause):
        load(app, text(), by=MAP.replace(*change))


def test_a_bad_row_is_quarantined_with_its_line_and_the_rest_load(app):
    good = (number(9), "ok", "01.03.2024", "", "")
    rows = [
        (1, *good),
        (2, number(2), "ok", "01.03.2024", "31.02.2029", ""),
        ("2,05E+07", *good),
        (4, number(4), "ok"),
        ("", "", "ok", "", "", ""),
        (6, f'"{number(6)}', "ok", "", "", ""),
        (7, number(7), "на рассмотрении", "", "", "7,7E+09"),
    ]
    (done,) = load(app, table(*rows))
    assert (app.ids(), done.unknown_statuses) == (["1", "6", "7"], {"на рассмотрении": 1})
    assert sorted(row["reason"] for row in app.sql("SELECT reason FROM quarantine")) == [
        "old.csv, line 3: valid_until '31.02.2029' is not a date",
        "old.csv, line 4: '2,05E+07' is no id of the registry; a spreadsheet may have rounded it",
        "old.csv, line 5: it has 3 cells, and the headings have 6",
        "old.csv, line 6: it has no number",
    ]
    odd = app.one("SELECT verdict, applicant_tax_id FROM validity WHERE source_id = '7'")
    assert odd == {"verdict": "ambiguous", "applicant_tax_id": ""}


def test_loading_twice_or_after_a_kill_or_a_replay_changes_nothing(app):
    content = table(*((n, number(n), "ok", "01.03.2024", "", "") for n in range(1, 30)), ("x",))
    for writes in range(1, 30):
        try:
            load(app, content, runtime=app.runtime(database=MortalDatabase(app.database, writes, landed=True)))
            break
        except Crash:
            app.clock.advance(hours=1)
    state = [app.sql(query) for query in STATE]
    assert (writes > 4, [len(rows) for rows in state]) == (True, [29, 29, 1])
    assert load(app, content, "renamed.csv")[0].repeated
    replay(app.runtime(), app.source("ru"), app.source("ru").kinds[0])
    assert [app.sql(query) for query in STATE] == state
    assert app.one("SELECT count() AS n FROM raw_replies FINAL")["n"] == 29


def test_batches_that_are_written_side_by_side_survive_a_kill_and_log_a_documents_lines_in_order(app, monkeypatch):
    monkeypatch.setattr(loading, "LINES_AT_ONCE", 2)
    lines = [(n, number(n), "ok", "01.03.2024", "", "") for n in range(1, 9)]
    content = table(*lines, (8, number(8), "прекращён", "01.03.2024", "", ""))
    with pytest.raises(Crash):
        load(app, content, as_of=DAY, runtime=app.runtime(database=MortalDatabase(app.database, 6, landed=True)))
    load(app, content, as_of=DAY)
    logged = app.database.rows("SELECT source_id, new FROM change_log FINAL ORDER BY source_id, shown_by")
    assert list(map(tuple, logged)) == [*((str(n), "active") for n in range(1, 9)), ("8", "terminated")]


def verdict(app, text):
    return check_numbers(app.runtime(), [text])[0].verdict


def test_a_file_speaks_for_its_own_date(app, fsa):
    (source_id,) = fsa.add_day("declaration", DAY, 1)
    fsa.set_status(source_id, "terminated")
    app.collect()
    known = fsa.truth()[0].number
    load(app, table((source_id, known, "ok", DAY, "", "")), as_of=DAY + timedelta(1))
    load(app, table((source_id, known, "ok", DAY, "", "1")))
    assert app.one("SELECT status, origin, depth FROM records") == {
        "status": "terminated",
        "origin": "registry",
        "depth": "card",
    }
    assert [row["change"] for row in app.sql("SELECT change FROM changes")] == ["new"]


@pytest.mark.parametrize("with_id", [True, False])
def test_a_newer_file_or_one_with_no_date_keeps_a_document_from_valid(app, fsa, with_id):
    (source_id,) = fsa.add_day("declaration", DAY, 1)
    app.collect()
    known = fsa.truth()[0].number
    for as_of in (None, date(2026, 10, 12)):
        app.clock.advance(days=2)
        assert verdict(app, known) == "valid"
        load(app, table((source_id * with_id, known, "Приостановлен", DAY, "", bool(as_of) * "1")), as_of=as_of)
        assert verdict(app, known) == ("suspended" if as_of and with_id else "ambiguous")
        assert app.sql("SELECT 1 FROM validity WHERE verdict = 'valid'") == []
        app.clock.advance(minutes=1)
        assert app.collect().verdict == "complete"
    assert verdict(app, known) == "valid"


def test_a_row_with_no_id_gives_way_to_the_registrys_record(app, fsa):
    (source_id,) = fsa.add_day("declaration", DAY, 1)
    known = fsa.truth()[0].number
    load(app, table(("", known.lower(), "ok", DAY, "", "")))
    assert (verdict(app, known), app.one("SELECT origin FROM documents")["origin"]) == ("valid", "import")
    fsa.set_status(source_id, "suspended")
    assert app.collect().verdict == "complete"
    assert (app.ids("documents"), verdict(app, known)) == ([source_id], "suspended")


def test_an_import_with_a_wrong_map_is_withdrawn_or_replaced(app, fsa):
    (source_id,) = fsa.add_day("declaration", DAY, 1)
    app.collect()
    before = [app.sql(query) for query in STATE]
    app.clock.advance(days=3)
    content = table((source_id, fsa.truth()[0].number, "ok", DAY, "", ""), (5, number(5), "ok", DAY, "", ""), ("x",))
    load(app, content, by=MAP.replace("ok: active", "ok: terminated"), as_of=date(2026, 10, 11))
    assert {row["status"] for row in app.sql("SELECT status FROM records")} == {"terminated"}
    assert importing.withdraw_file(app.runtime(), app.home / "old.csv") == 1
    assert [app.sql(query) for query in STATE[::2]] == before[::2]
    assert list(map(tuple, app.database.rows("SELECT source_id, change, new FROM changes ORDER BY 1, noticed_at"))) == [
        *((source_id, "new", "active"), (source_id, "status", "terminated"), (source_id, "status", "active")),
        *(("5", "new", "terminated"), ("5", "vanished", "")),
    ]
    assert app.one("SELECT verdict, row_count FROM completeness") == {"verdict": "complete", "row_count": 0}

    load(app, content, by=MAP.replace("source: ru", "source: by"))
    assert load(app, content)[0].replaced
    assert {(row["source"], row["status"]) for row in app.sql("SELECT * FROM records")} == {("ru", "active")}
    assert app.ids("changes", "source = 'by' AND change = 'vanished'") == sorted(["5", source_id])
    told = app.sql(
        "SELECT change, new FROM changes WHERE source = 'ru' AND source_id = '5' ORDER BY noticed_at, change"
    )
    assert sorted(tuple(each.values()) for each in told) == [
        ("new", "terminated"),
        ("returned", "active"),
        ("vanished", ""),
    ]


@pytest.mark.parametrize(
    ("name", "language"), [("a.xlsx", "ru"), ("a.csv", "ru"), ("a.csv", "en"), ("a.parquet", "en")]
)
def test_an_export_loads_into_another_store_unaided(new_harness, app, fsa, tmp_path, name, language):
    ids = fsa.add_day("declaration", DAY, 6) + fsa.add_day("certificate", DAY, 3)
    fsa.set_status(ids[0], "suspended")
    for kind in ("declaration", "certificate"):
        app.collect(kind=kind)
    fsa.remove(ids[1])
    app.collect()
    export(app.database, Filters(), tmp_path / name, language, app.clock())
    other = new_harness()
    other.clock.advance(days=30)
    load(other, (tmp_path / name).read_bytes(), name, by=None)
    query = """
        SELECT source_id, kind, number, verdict, status, valid_until, applicant_name, applicant_tax_id, product,
            hs_codes, regulations, manufacturer_country, production, url, toStartOfSecond(as_of),
            manufacturer_tax_id, replaceAll(arrayStringConcat(brands, ', '), ';', ','), batch_size, replaced_by
        FROM record_validity ORDER BY 1"""
    assert other.sql(query) == app.sql(query)
    assert other.sql("SELECT * FROM completeness") == []


def test_imported_kyrgyz_numbers_start_their_body_and_cost_no_search(app):
    swis = app.serve(Swis(now=app.clock))
    swis.add_body("049")
    swis.issue("049", "declaration", 40)
    numbers = [document.number for document in swis.truth()]
    held = [*numbers[:10], *numbers[11:30], numbers[0][:-4] + "9999"]
    load(app, "n\n" + "\n".join(held), by="{source: kg, columns: {number: n}}")
    (report,) = kyrgyz.collect_all(app)
    assert (report.verdict, report.stored_count, len(app.ids("documents"))) == ("complete", 12, 41)
    assert "28 of them are held from an import" in report.reason
    assert set(kyrgyz.queries(swis)).isdisjoint(held[:28])


@pytest.mark.slow
def test_the_command_proposes_a_map_that_then_loads_the_file(app):
    save(app, "old.csv", text().replace("До", "Дата окончания"))
    asked = app.run("import", "old.csv")
    assert (asked.returncode, app.ids()) == (2, []) and "needs a map" in asked.stderr
    save(app, "map.yaml", asked.stdout)
    done = app.run("import", "old.csv", "--map", "map.yaml", "--as-of", "2025-01-31")
    assert (done.returncode, done.stderr) == (0, "") and "2 rows were loaded" in done.stdout
    columns = "source_id, number, status, registered_on, valid_until, applicant_tax_id"
    assert list(map(tuple, app.database.rows(f"SELECT {columns} FROM records ORDER BY 1"))) == EXPECTED
    assert {row["as_of"].date() for row in app.sql("SELECT as_of FROM records")} == {date(2025, 1, 31)}


@pytest.mark.parametrize("paper", ["паспорт 4509 123456 выдан ОВД", "45 09 123456", "AB1234567", "123-456-789-01"])
def test_a_shifted_line_puts_no_identity_paper_into_the_quarantine(app, paper):
    good = [1, number(1), "ok", "01.03.2024", "01.03.2029", ""]
    (loaded,) = load(app, table(good, *([*good[:at], paper + "x" * (not at), *good[at + 1 :]] for at in (0, 3, 4))))
    assert loaded.rejected == 3
    assert paper[-6:] not in str([loaded.faults, app.sql("SELECT * FROM set_aside")])


def test_a_paper_in_place_of_the_number_is_no_id(app):
    (loaded,) = load(app, table(("", "паспорт 4509 123456", "ok", "01.03.2024", "01.03.2029", "")))
    assert (loaded.rejected, app.ids("raw_replies")) == (1, [])


def test_the_next_import_removes_the_table_that_a_killed_one_unpacked_and_not_one_in_use(app):
    packed = save(app, "old.csv.gz", gzip.compress(table((1, number(1), "ok", "", "", "")).encode()))
    downloads = app.home / "downloads"
    killed = (
        "import os, pathlib, sys; from certpipe.tabular.unpack import unpacked\n"
        "with unpacked(*map(pathlib.Path, sys.argv[1:])): os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", killed, packed, downloads])
    (left,) = downloads.glob("*/*")
    with unpack.unpacked(packed, downloads) as (used,):
        load(app, table((2, number(2), "ok", "", "", "")))
        assert (left.exists(), used.path.exists()) == (False, True)
    assert list(downloads.iterdir()) == []


@pytest.mark.parametrize("paper", ["45 09 №123456", "4509 123456"])
def test_a_paper_s_bare_number_is_neither_a_status_nor_a_tax_id(app, paper):
    (loaded,) = load(app, table((1, number(1), paper, "", "", ""), (2, number(2), "ok", "", "", paper)))
    assert (loaded.rows, "123456" in str([loaded.unknown_statuses, app.sql("SELECT * FROM records")])) == (2, False)


@pytest.mark.parametrize("verdict", ["not valid in Russia", "terminated", "ambiguous"])
def test_a_line_of_an_export_that_was_not_valid_does_not_become_so(app, verdict):
    lines = [f"ru;{n};declaration;{number(n)};active;01.03.2099;{said}" for n, said in ((1, verdict), (2, "valid"))]
    content = "\n".join(["source;source_id;kind;number;status;valid_until;verdict", *lines])
    load(app, content, by=None, as_of=app.clock().date())
    assert [row["verdict"] for row in app.sql("SELECT verdict FROM validity ORDER BY number")] == ["ambiguous", "valid"]


def test_a_map_that_reads_no_row_leaves_the_earlier_import_as_it_was(app):
    content, today = table((1, number(1), "ok", "01.03.2024", "01.03.2099", "")), app.clock().date()
    load(app, content, as_of=today)
    (wrong,) = load(app, content, by=MAP.replace("valid_until: До", "valid_until: Статус"), as_of=today)
    assert (wrong.rows, wrong.rejected) == (0, 1)
    assert (app.one("SELECT verdict FROM validity"), app.sql("SELECT * FROM quarantine")) == ({"verdict": "valid"}, [])
