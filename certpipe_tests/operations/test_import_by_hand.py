"""Tables that people have kept by hand."""

import io
from datetime import UTC, date, datetime
from itertools import product

import openpyxl
import pytest

from certpipe.ingest import russian_statuses
from certpipe.model.document import Kind, Status
from certpipe.operations.checking import check_numbers
from certpipe.operations.replay import replay
from certpipe.sources.ru.reaeu.exports import StatedStatus
from certpipe_tests.support.imports import MAP, load, table
from certpipe_tests.support.stock import link, number, record, stock

HEADINGS = ["id", "Номер", "Статус", "Дата", "До", "ИНН"]


def test_a_merged_cell_holds_for_each_row_and_a_sheet_that_is_not_loaded_is_named(app):
    book, saved, named = openpyxl.Workbook(), io.BytesIO(), []
    for row in (HEADINGS, [1, number(1), "ok", "01.03.2024", "01.03.2025"], [2, number(2), "ok", "01.03.2024"]):
        book.active.append(row)
    book.active.merge_cells("E2:E3")
    book.create_sheet("продолжение").append([3, number(3), "Прекращён"])
    book.save(saved)
    load(app, saved.getvalue(), "old.xlsx", passed_over=named.append)
    assert [row["verdict"] for row in app.sql("SELECT verdict FROM validity")] == ["expired"] * 2
    assert named == ["old.xlsx, sheet продолжение"]


def test_two_stray_quotes_fuse_no_rows_whatever_lies_between_them(app):
    (read,) = load(app, table((1, number(1), "Прекращён", "", '"', ""), (), (2, number(2), "ok", "", '"', "")))
    assert read.rows + read.rejected == 2


def test_an_ended_document_is_not_valid_however_its_row_spells_the_number(app):
    spellings = [number(1).removeprefix("ЕАЭС N "), f"{number(2)} от 01.03.2024 г.", f"Декларация № {number(3)}"]
    active = [(n, number(n), "ok", "01.03.2024", "", "") for n in range(1, 5)]
    ended = [("", text, "Прекращён", "01.03.2024", "", "") for text in (*spellings, f"{number(5)}, {number(6)}")]
    (read,) = load(app, table(*active, *ended), as_of=date(2026, 10, 1))
    found = check_numbers(app.runtime(), map(number, range(1, 5)))
    assert [answer.verdict for answer in found] == ["ambiguous", "ambiguous", "ambiguous", "valid"]
    assert read.faults == ["old.csv, line 9: it has several numbers; give each a row"]


def test_a_term_in_one_cell_is_read_and_a_future_registration_is_quarantined(app):
    days = [("01.03.2024", "2025-03-01 - 2029-03-01"), ("", "01.03.26 по 01.03.29"), ("01.03.98", "")]
    (read,) = load(app, table(*((n, number(n), "ok", *each, "") for n, each in enumerate(days, 1))))
    assert [(d.registered_on.year, d.valid_until.year) for _, d in read.sample] == [(2024, 2029), (2026, 2029)]
    assert [fault.split()[3] for fault in read.faults] == ["registered_on"]


def test_what_a_program_writes_for_no_date_means_no_end(app):
    days = ["31.12.9999", "9999-12-31 00:00:00", "31.12.3999", "01.01.0001 0:00:00", "  .  .    ", "30.12.9999"]
    (read,) = load(app, table(*((n, number(n), "ok", "01.03.2024", day, "") for n, day in enumerate(days, 1))))
    assert ([document.valid_until for _, document in read.sample], read.rejected) == ([None] * 5, 1)


@pytest.mark.parametrize(
    ("cell", "verdict"), [("01.03.2025", "ambiguous"), ("до 01.03.25", "ambiguous"), ("1.2.3", "valid")]
)
def test_a_table_is_not_taken_to_have_no_last_days_while_a_column_of_dates_is_unread(app, cell, verdict):
    by = MAP.replace("valid_until: До,", "")
    (read,) = load(app, table((1, number(1), "ok", "01.03.2024", cell, "")), by=by, as_of=date(2026, 10, 1))
    replay(app.runtime(), app.source("ru"), Kind.DECLARATION)
    assert (app.one("SELECT verdict FROM validity")["verdict"], read.unread_dates) == (
        verdict,
        "До" * (verdict != "valid"),
    )


@pytest.mark.parametrize(
    ("heading", "cell", "verdict"),
    [
        ("Статус в РФ", "Прекращен", "ambiguous"),
        ("Примечание", "приостановлена с мая", "ambiguous"),
        ("Дата прекращения", "01.05.2025", "ambiguous"),
        *(
            ("Отметка", text, "ambiguous")
            for text in ("Декларация прекращена", "признана недействительной", "Архивный")
        ),
        ("Дата приостановки", "01.06.2026", "ambiguous"),
        ("Причина прекращения", "решение заявителя", "ambiguous"),
        ("Действует", "нет", "ambiguous"),
        ("Статус поставки", "Приостановлена", "valid"),
        *(("Отметка", text, "valid") for text in ("Сертификат не прекращён", "Шкаф архивный", "истекает весной")),
        ("Причина прекращения", "отсутствует", "valid"),
        ("Срок действия, лет", "1", "ambiguous"),
        ("Статус заказа", "Отменен", "valid"),
        ("Предыдущий статус", "Приостановлен", "valid"),
        ("Дата прекращения", "-", "valid"),
        ("Срок годности", "24", "valid"),
    ],
)
def test_a_column_that_the_map_leaves_out_can_still_count_against_a_document(app, heading, cell, verdict):
    by = "{source: ru, columns: {number: Номер, status: Статус}}"
    load(app, f"Номер;Статус;{heading}\n{number(1)};Действует;{cell}", by=by, as_of=date(2026, 10, 1))
    replay(app.runtime(), app.source("ru"), Kind.DECLARATION)
    assert app.one("SELECT verdict FROM validity") == {"verdict": verdict}


def test_statuses_and_last_days_as_people_type_them(app):
    cases = {
        **{(word, "01.03.2099"): "valid" for word in ("Актуален", "активна", "в силе", "Valid")},
        **{(word, "01.03.2025"): "expired" for word in ("Истёк", "истек срок", "Просрочена", "Закончился", "expired")},
        **{("ok", day): "expired" for day in ("09.мар.26", "20260309", "09,03,2026")},
        **{("ok", day): "ambiguous" for day in ("н/д", "не указан", "нет данных")},
        ("Действует?", "01.03.2099"): "ambiguous",
    }
    rows = [(n, number(n), word, "не указана", day, "") for n, (word, day) in enumerate(cases, 1)]
    (read,) = load(app, table(*rows), as_of=date(2026, 10, 1))
    found = app.sql("SELECT verdict FROM validity ORDER BY number")
    assert (read.faults, [row["verdict"] for row in found]) == ([], [*cases.values()])
    assert read.unknown_statuses == {"Действует?": 1}


def test_a_row_for_each_of_a_documents_goods_loses_none_and_a_later_table_replaces_them(app):
    by = "{source: ru, columns: {number: a, product: b, brands: c, hs_codes: d}}"
    goods = [(1, "Чайник;Ёлочка;8516797000"), (2, "Плед;;"), (1, "Утюг;Sunvale;8516400000"), (1, ";;")]
    load(app, "\n".join(["a;b;c;d", *(f"{number(n)};{each}" for n, each in goods)]), by=by, as_of=date(2026, 10, 1))
    query = "SELECT product, products.brand, hs_codes FROM records ORDER BY number"
    assert list(map(tuple, app.database.rows(query))) == [
        ("Чайник; Утюг", ["Ёлочка", "Sunvale"], ["8516797000", "8516400000"]),
        ("Плед", [], []),
    ]
    load(app, f"a;b;c;d\n{number(1)};Фен;Tervin;8516310000", "later.csv", by=by, as_of=date(2026, 10, 2))
    assert tuple(app.database.rows(query)[0]) == ("Фен", ["Tervin"], ["8516310000"])


def test_each_maker_and_model_of_a_documents_rows_is_kept(app):
    by = "{source: ru, columns: {number: a, manufacturer_name: b, model: c}}"
    load(app, f"a;b;c\n{number(1)};Lumora Ltd;AB-125\n{number(1)};Tervin Ltd;AB-130\n{number(1)};;", by=by)
    (row,) = app.database.rows("SELECT manufacturer_name, production_sites, products.model FROM records")
    assert tuple(row) == ("Tervin Ltd", ["Lumora Ltd"], ["AB-125", "AB-130"])


def test_a_second_column_of_numbers_is_named(app):
    by = "{source: ru, columns: {number: Сертификат}}"
    (read,) = load(app, f"Сертификат;Счёт;Декларация\n{number(1)};12/345;{number(2)}", by=by)
    assert read.unread_numbers == "Декларация"


def test_a_link_gives_the_id_and_an_odd_cell_is_left_out_with_a_warning(app):
    rows = [
        f"{number(1)};{link(71)};Евросоюз;7700000016;отсутствует;ООО «Луч»",
        f"{number(2)};;;7700000016;уточнить;ООО «Луч»",
    ]
    by = (
        "{source: ru, columns: {number: a, url: b, manufacturer_country: c, manufacturer_tax_id: d, "
        "applicant_tax_id: e, applicant_name: f}}"
    )
    load(app, "\n".join(["a;b;c;d;e;f", *rows]), by=by)
    columns = "source_id = '71', manufacturer_country, applicant_name, warnings"
    assert list(map(tuple, app.database.rows(f"SELECT {columns} FROM records ORDER BY number"))) == [
        (1, "CN", "ООО «Луч»", ["unknown country in manufacturer_country"]),
        (0, "CN", "ООО «Луч»", ["applicant_tax_id holds something else, and is left out"]),
    ]


def test_joined_tables_may_differ_in_the_order_of_their_columns(app):
    swapped = ["id", "Номер", "Статус", "До", "Дата", "ИНН"]
    rows = [(1, number(1), "ok", "01.03.2024", "01.03.2025", ""), swapped]
    (read,) = load(app, table(*rows, (2, number(2), "ok", "01.03.2025", "01.03.2024", "")))
    assert ([document.valid_until for _, document in read.sample], read.faults) == ([date(2025, 3, 1)] * 2, [])


def test_a_tax_id_that_a_spreadsheet_has_formatted_is_stored_in_plain_digits(app):
    typed = ["7 700 000 016", "7\xa0700\xa0000\xa0016,00", "7,700,000,016", "7.700.000.016", "７７００００００１６"]
    load(app, table(*((n, number(n), "ok", "01.03.2024", "", each) for n, each in enumerate(typed, 1))))
    stored = app.database.rows("SELECT applicant_tax_id, applicant_tax_id_type FROM records")
    assert list(map(tuple, stored)) == [("7700000016", "inn")] * len(typed)


def test_a_row_that_ends_a_document_by_status_or_by_term_counts_against_it_with_a_part_of_its_number_amiss(app):
    slips = [("/24", ""), (".0000", "."), ("/24", "/2024"), ("РА01", "РАО1")]
    ends = [("Прекращён", "01.03.2024", ""), ("ok", "01.03.2024", "01.03.2025")]
    later = [("", number(n).replace(*slip), *end, "") for n, (slip, end) in enumerate(product(slips, ends), 1)]
    later.append(("", number(9).removesuffix("/24"), "Прекращён", "01.03.2023", "", ""))  # another year's
    held = [(n, number(n), "ok", "01.03.2024", "01.03.2099", "") for n in range(1, 10)]
    load(app, table(*held), as_of=date(2026, 10, 1))
    load(app, table(*later), "later.csv", as_of=date(2026, 10, 2))
    found = app.sql("SELECT verdict FROM validity WHERE length(source_id) = 1 ORDER BY source_id")
    assert [row["verdict"] for row in found] == ["ambiguous"] * 8 + ["valid"]


def test_a_link_in_place_of_the_number_names_its_document(app):
    load(app, table((71, number(1), "ok", "01.03.2024", "", "")), as_of=date(2026, 10, 1))
    rows = [("", text, "Прекращён", "", "", "") for text in (link(71), "https://example.org/scans/72.pdf")]
    (read,) = load(app, table(*rows), "later.csv", as_of=date(2026, 10, 2))
    assert app.sql("SELECT number, verdict FROM validity") == [{"number": number(1), "verdict": "terminated"}]
    assert read.faults == ["later.csv, line 3: it has no number"]


def test_a_formula_that_was_never_calculated_is_worked_out_or_its_line_is_quarantined(app):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in (
        [*HEADINGS, "Начало", "Сумма"],
        [1, f'=G2&"{number(1)[15:]}"', "ok", "01.03.2024", "", "", number(1)[:15], "=SUM(A:A)"],
        [2, "=Склад!A2&Склад!B2", "ok", "01.03.2024"],
        [3, number(3), "ok", "01.03.2024", "=D4+365"],
    ):
        book.active.append(row)
    book.save(saved)
    (read,) = load(app, saved.getvalue(), "old.xlsx")
    assert app.sql("SELECT number FROM records") == [{"number": number(1)}]
    assert [fault.split(": ")[1].split(" that")[0] for fault in read.faults] == [
        f"{name} is a formula" for name in ("number", "valid_until")
    ]


def test_a_number_that_was_imported_with_no_series_is_found_in_full_by_a_guess(app):
    bare = [number(1).removeprefix("ЕАЭС N "), number(2).removeprefix("ЕАЭС N RU "), "KZ.7500001.01.01.00003"]
    rows = [(source_id, text, "ok", "01.03.2024", "", "") for source_id, text in zip(("", 2, ""), bare, strict=True)]
    app.clock.at = datetime.now(UTC)
    load(app, table(*rows), as_of=app.clock().date())
    stock(app, record(4, number=number(4).removeprefix("ЕАЭС N ")), record(5))
    entry = StatedStatus("1", f"ЕАЭС {bare[2]}", Status.TERMINATED)
    russian_statuses.apply(app.database, russian_statuses.compare(app.database, "a", [entry], whole=True), app.clock())
    found = check_numbers(app.runtime(), [number(1), number(2), entry.number, number(4), number(5, "ТС")])
    assert [each.verdict for each in found] == ["valid", "valid", "not valid in Russia", *["not in our copy"] * 2]
    assert (found[0].number_as_registered, "without its series" in found[0].note) == (bare[0], True)
