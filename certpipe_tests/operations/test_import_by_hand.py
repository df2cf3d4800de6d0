"""Tables that people have kept by hand."""

import io
from datetime import date

import openpyxl

from certpipe.operations.checking import check_numbers
from certpipe_tests.support.imports import load, table
from certpipe_tests.support.stock import number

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


def test_a_period_or_a_future_registration_is_quarantined(app):
    days = [("01.03.2024", "2025-03-01 - 2029-03-01"), ("01.03.2024", "01.03.26 по 01.03.29"), ("01.03.98", "")]
    (read,) = load(app, table(*((n, number(n), "ok", *each, "") for n, each in enumerate(days, 1))))
    assert (read.rows, [fault.split()[3] for fault in read.faults]) == (0, ["valid_until"] * 2 + ["registered_on"])


def test_joined_tables_may_differ_in_the_order_of_their_columns(app):
    swapped = ["id", "Номер", "Статус", "До", "Дата", "ИНН"]
    rows = [(1, number(1), "ok", "01.03.2024", "01.03.2025", ""), swapped]
    (read,) = load(app, table(*rows, (2, number(2), "ok", "01.03.2025", "01.03.2024", "")))
    assert ([document.valid_until for _, document in read.sample], read.faults) == ([date(2025, 3, 1)] * 2, [])
