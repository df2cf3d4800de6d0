import asyncio
import csv
from datetime import date, timedelta
from types import SimpleNamespace

import pytest

from certpipe.model.document import Kind
from certpipe.operations import importing, open_data
from certpipe.operations.doctor import examine
from certpipe.simulator import Blank, Cut, Drop, OpenData, Proxy
from certpipe.sources.ru.open_data import OpenData as OpenDataFeed
from certpipe.sources.ru.open_data.folder import speaks_for
from certpipe_tests.support.harness import requests_for
from certpipe_tests.support.imports import load
from certpipe_tests.support.stock import FAR

JULY, SEPTEMBER = date(2026, 7, 14), date(2026, 9, 15)


@pytest.fixture
def files(app, fsa):
    return app.serve(OpenData(fsa))


def collect(app, kind="declaration", *months):
    return {
        month.month: problem or month.state
        for month, problem in open_data.collect_months(app.runtime(), Kind(kind), *months)
    }


@pytest.mark.parametrize(
    "switches",
    [
        {},
        {"separator": "|", "day_first_names": True, "no_meta": True, "ranges": False},
        {"layout": "legacy", "separator": ",", "encoding": "cp1251"},
        {"layout": "headless"},
    ],
    ids=str,
)
def test_each_layout_gives_the_registrys_documents(app, fsa, files, switches):
    files.until_healed(**switches)
    for kind in ("declaration", "certificate"):
        fsa.add_day(kind, SEPTEMBER, 25)
        files.publish(kind, SEPTEMBER)
        assert collect(app, kind) == {"2026-09": "loaded"}
    modern = ("manufacturer_country", "hs_codes", "regulations") * ("layout" not in switches)
    app.assert_store_equals(fsa, ("number", "status", "registered_on", "valid_until", "applicant_tax_id", *modern))
    facts = app.one("SELECT DISTINCT origin, depth, toDate(as_of) AS day FROM records")
    assert facts == {"origin": "open_data", "depth": "row", "day": date(2026, 9, 30)}
    assert app.sql("SELECT * FROM completeness") == app.sql("SELECT 1 FROM raw_replies WHERE row LIKE '%+7 900%'") == []


def test_a_gap_is_shown_and_only_a_new_upload_is_loaded_again(app, fsa, files):
    (source_id,) = fsa.add_day("declaration", JULY, 1)
    fsa.add_day("declaration", SEPTEMBER, 1)
    fsa.set_status(source_id, "suspended")
    for month in (JULY, SEPTEMBER):
        files.publish("declaration", month)
    assert collect(app) == {"2026-07": "loaded", "2026-08": "never published", "2026-09": "loaded"}
    assert collect(app, "declaration", "2026-10", "2026-10") == {"2026-10": "not published yet"}
    fsa.set_status(source_id, "active")
    name = files.publish("declaration", JULY, delay=40)
    files.log.clear()
    collect(app)
    assert [entry.request.path.rpartition("/")[2] for entry in requests_for(files, "card")] == [name]
    assert app.ids(where="status != 'active'") == []


def test_a_download_goes_on_from_where_it_broke_through_the_proxies(app, fsa, files):
    fsa.add_day("declaration", SEPTEMBER, 200)
    size = len(files.archives["rds", files.publish("declaration", SEPTEMBER)])
    app.use_proxies(Proxy("ru-1"))
    files.faults += [Cut(what="card", times=2), Drop(what="card")]
    assert "unreachable" in collect(app)["2026-09"]
    files.heal()
    files.log.clear()
    assert (collect(app), len(app.ids())) == ({"2026-09": "loaded"}, 200)
    (entry,) = requests_for(files, "card")
    assert entry.via == "ru-1" and size / 2 < int(entry.request.headers["range"][6:].partition("-")[0]) < size
    assert not [path for path in (app.home / "downloads").rglob("*") if path.is_file()]


def test_a_block_page_or_a_spoilt_archive_loads_nothing_and_is_tried_again(app, fsa, files):
    fsa.add_day("declaration", SEPTEMBER, 50)
    key = "rds", files.publish("declaration", SEPTEMBER)
    whole, files.switches.block_page = files.archives[key], True
    assert "it is no archive" in collect(app)["2026-09"]
    files.heal()
    files.archives[key] = whole[:900] + bytes(50) + whole[950:]
    assert ("is damaged" in collect(app)["2026-09"], app.ids()) == (True, [])
    files.archives[key] = whole
    assert (collect(app), len(app.ids())) == ({"2026-09": "loaded"}, 50)


def test_a_sound_archive_that_cannot_be_loaded_is_not_downloaded_again(app, fsa, files, monkeypatch):
    fsa.add_day("declaration", SEPTEMBER, 3)
    name = files.publish("declaration", SEPTEMBER)
    with monkeypatch.context() as patch:
        patch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=0))
        assert "Free some space" in collect(app)["2026-09"]
    files.log.clear()
    assert collect(app) == {"2026-09": "loaded"}
    assert not [entry for entry in files.log if entry.request.path.endswith(name)]


def test_the_legacy_snapshot_is_older_than_the_period_files_of_its_archive():
    members = ["rds_od_2014_1.csv", "rds_01042019_29112019.csv", "rds_20210101_20210131.csv"]
    snapshot, *periods = (speaks_for(member, "data-20211104-structure-20211206.7z") for member in members)
    assert snapshot < min(periods)


@pytest.mark.parametrize(("hidden", "verdict"), [(2, "unverified"), (25, "unverified"), (40, "unverified")])
def test_a_row_that_no_list_shows_is_found_through_the_file(app, fsa, files, hidden, verdict):
    ids = fsa.add_day("declaration", SEPTEMBER, 40)
    fsa.add_day("declaration", SEPTEMBER.replace(day=14), 1)
    fsa.lies.append(Blank(faces=["row"], ids=ids[:hidden]))
    assert app.collect(key=SEPTEMBER).verdict == "complete"
    files.publish("declaration", SEPTEMBER)
    collect(app)
    assert app.one("SELECT verdict FROM completeness")["verdict"] != "complete"
    report = app.collect(key=SEPTEMBER)
    assert (report.verdict, report.witnessed_count, report.stored_count) == (verdict, hidden, 40)
    fsa.heal()
    report = app.collect(key=SEPTEMBER)
    assert (report.verdict, report.witnessed_count) == ("complete", 0)


def test_a_card_of_another_number_is_never_merged_and_the_doctor_says_so(app, fsa, files):
    for kind in ("declaration", "certificate"):
        fsa.add_day(kind, SEPTEMBER, 12)
    outcomes = []
    for shift in (0, 1):
        files.switches.id_shift = shift
        for kind in ("declaration", "certificate"):
            files.publish(kind, SEPTEMBER)
        exam, _ = asyncio.run(examine(app.runtime(), app.settings.source(OpenDataFeed)))
        outcomes.append({each.assumption for each in exam.findings if each.outcome == "fails"})
    assert outcomes == [set(), {"declaration ids", "certificate ids"}]
    collect(app)
    app.collect(key=SEPTEMBER)
    truth = {each.source_id: (each.number, each.product) for each in fsa.truth() if each.kind == "declaration"}
    cards = app.sql("SELECT source_id, number, product FROM records WHERE depth = 'card'")
    assert {row["source_id"]: (row["number"], row["product"]) for row in cards} == truth
    assert app.ids("records", "startsWith(source_id, 'number:')") and not app.ids(
        "changes", "change = 'number' AND old != ''"
    )


@pytest.mark.slow
def test_the_command_loads_the_months_that_it_is_given(app, fsa, files):
    for day in (JULY, SEPTEMBER):
        for kind in ("declaration", "certificate"):
            fsa.add_day(kind, day, 2)
            files.publish(kind, day)
    done = app.run("collect", "ru_opendata", "--from", "2026-08")
    assert (done.returncode, len(app.ids())) == (0, 4) and "never published" in done.stdout
    assert "--from '2026-13' is not a month" in app.run("collect", "ru_opendata", "--from", "2026-13").stderr


@pytest.mark.parametrize("name", ["rds", "rss"])
def test_the_captures_load_field_for_field(app, captures, name):
    path = captures / "ru" / f"opendata_{name}.csv"
    load(app, path.read_bytes(), f"{name}_20260101_20260131.csv", by=None)
    stored = {row["source_id"]: row for row in app.sql("SELECT * FROM records")}
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = [{key.lower(): text.strip() for key, text in row.items()} for row in csv.DictReader(file, delimiter=";")]
    assert len(stored) == len(rows) == 13
    for row in rows:
        record, own = stored[row["id"]], name == "rds"
        assert record["number"] == row["номер дс" if own else "номер сс"]
        assert (record["status"], record["as_of"].date()) == ("archived", date(2026, 1, 31))
        assert [f"{record[day]:%d.%m.%Y}" for day in ("registered_on", "valid_until")] == [
            row["дата рег"],
            row["срок действия"],
        ]
        assert (record["applicant_name"], record["manufacturer_name"]) == (row["заявитель"], row["изготовитель"])
        assert record["applicant_tax_id"].lstrip("0") == row["инн заявителя"] and len(record["applicant_tax_id"]) in (
            10,
            12,
        )
        assert (record["applicant_ogrn"], record["applicant_address"]) == (
            row["огрн заявителя"],
            row["адрес заявителя"],
        )
        assert (record["body_code"], record["scheme"], record["batch_size"]) == (
            row["ос"],
            row["схема"],
            row["размер партии"],
        )
        assert record["product"] == row["полное наименование" if own else "полное наименование продукции"]
        codes = {code.strip() for code in row["коды окпд2 / тнвэд" if own else "коды окпд2/тнвэд"].split(";")} - {""}
        assert {*record["hs_codes"], *record["okpd2_codes"]} == codes
        assert len(record["regulations"]) == len({title.strip() for title in row["тех регламенты"].split(";")} - {""})
        assert all(code.startswith("ТР ") for code in record["regulations"])
        assert bool(record["manufacturer_country"]) == bool(
            row["происхождение продукции" if own else "происх продукции"]
        )
        assert record["production"] != "unknown"
        reports = [number.strip() for number in row["номер протокола ил"].split(";") if number.strip()]
        assert [lab["protocol_number"] for lab in record["labs"] if lab["protocol_number"]] == reports


def test_a_copy_of_a_month_takes_no_date_away_and_a_withdrawn_month_is_loaded_again(app, fsa, files):
    fsa.add_day("declaration", SEPTEMBER, 2)
    files.publish("declaration", SEPTEMBER)
    collect(app)
    before = app.sql("SELECT source_id, as_of FROM records ORDER BY 1")
    load(app, files.table("declaration", fsa.snapshot().values()), "copy.csv", by=None)
    assert app.sql("SELECT source_id, as_of FROM records ORDER BY 1") == before
    ((month, _),) = open_data.collect_months(app.runtime(), Kind.DECLARATION, force=True)
    importing.withdraw_file(app.runtime(), app.home / "copy.csv")
    assert (month.rows, app.ids()) == (2, [])
    collect(app)
    assert app.sql("SELECT source_id, as_of FROM records ORDER BY 1") == before


def test_a_month_with_no_rows_is_not_loaded(app, fsa, files, monkeypatch):
    monkeypatch.setattr(files, "table", lambda *_: "id;Статус;Номер ДС;Дата рег;Срок действия\n".encode())
    files.publish("declaration", SEPTEMBER)
    assert "has no rows" in collect(app)["2026-09"]


@pytest.mark.parametrize(
    ("status", "ended", "resumed", "verdict"),
    [
        ("Прекращен", 0, None, "terminated"),
        ("Прекращен", 20, None, "valid"),
        ("Действует", 20, None, "ambiguous"),
        ("Действует", 20, 19, "valid"),
    ],
)
@pytest.mark.parametrize("end", ["прекращения", "приостановки"])
def test_a_row_is_as_new_as_the_end_that_it_tells_of(app, fsa, end, status, ended, resumed, verdict):
    (source_id,) = fsa.add_day("declaration", SEPTEMBER, 1)
    fsa.amend(source_id, status="active", valid_until=FAR)
    if status == "Прекращен":
        app.collect(key=SEPTEMBER)
    app.clock.advance(days=2)
    days = ("" if ago is None else f"{app.clock() - timedelta(ago):%d.%m.%Y}" for ago in (ended, resumed))
    cells = (source_id, status, fsa.truth()[0].number, "15.09.2026", "31.01.2099", *days)
    text = f"id;Статус;Номер ДС;Дата рег;Срок действия;Дата {end};Дата возобновления\n" + ";".join(cells)
    load(app, text, "rds_20260901_20260930.csv", by=None)
    assert app.one("SELECT verdict FROM validity") == {"verdict": verdict}
