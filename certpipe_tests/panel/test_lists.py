"""Checking and watching lists in a real browser, on a laptop and on a phone."""

from concurrent.futures import ThreadPoolExecutor

import openpyxl
import pytest
import xlwt

from certpipe.model.document import Production, Status
from certpipe.operations import watchlists
from certpipe_tests.support.harness import DAY
from certpipe_tests.support.pages import is_in_sight, press, send
from certpipe_tests.support.stock import number, record, stock

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("width", [1280, 375], ids=["laptop", "phone"])]


def opened(browse, path, width):
    page = browse(path)
    page.set_viewport_size({"width": width, "height": 720})
    return page


def badges(page):
    return page.locator("td:nth-child(2) .badge").all_inner_texts()


def test_a_long_list_shows_its_worst_row_first_and_nothing_of_it_applies_to_the_next(app, browse, tmp_path, width):
    stock(app, *(record(n, status=Status.TERMINATED if n == 650 else Status.ACTIVE) for n in range(700)))
    book = xlwt.Workbook()
    goods = [(f"А-{n}", f"Чайник {n}", number(n)) for n in range(700)]
    for name, rows in {"Май": goods, "Июнь": goods[:1]}.items():
        sheet = book.add_sheet(name)
        for place, row in enumerate([[f"Взамен {number(1)}"], ["Артикул", "Наименование", "Номер"], *rows]):
            for column, cell in enumerate(row):
                sheet.write(place, column, cell)
    book.save(tmp_path / "list.xls")
    page = opened(browse, "/check", width)
    page.get_by_label("A file").set_input_files(tmp_path / "list.xls")
    page.get_by_label("Sheet").fill("Май")
    with page.expect_download() as download:
        page.get_by_role("button", name="Check and download Excel").click()
    download.value.save_as(tmp_path / "out.xlsx")
    assert openpyxl.load_workbook(tmp_path / "out.xlsx")["Май"]["D653"].value == "terminated"

    assert "list.xls: column C (Номер)" in page.inner_text("h2")
    said = " ".join(page.locator(".notice").all_inner_texts())
    assert all(each in said for each in ("An xls cannot be added to", "'Июнь' holds", "taken for a title"))
    assert badges(page) == ["terminated"] + ["valid"] * 99
    assert "А-650 · Чайник 650" in page.locator("tbody tr").first.inner_text()
    assert is_in_sight(page, "td .badge") and is_in_sight(page, ".tabs")
    press(page, "Next", "link")
    assert "101–200 of 700" in page.inner_text(".pager")
    press(page, "terminated 1", "link")
    assert badges(page) == ["terminated"]

    assert [page.get_by_label(name).input_value() for name in ("A file", "Sheet")] == ["", ""]
    page.get_by_label("paste numbers").fill(", ".join(map(number, range(640, 656))))
    page.get_by_label("A file").set_input_files(tmp_path / "list.xls")
    press(page, "Check")
    assert "both a file, list.xls, and pasted text" in page.get_by_role("alert").inner_text()
    press(page, "Check")
    assert badges(page) == ["terminated"] + ["valid"] * 15


def test_a_list_is_watched_once_shows_its_news_at_once_and_is_removed_on_a_second_word(app, fsa, panel, browse, width):
    first, _ = fsa.add_day("declaration", DAY, 2)
    app.collect()
    numbers = {each.source_id: each.number for each in fsa.truth()}
    page = opened(browse, "/check", width)
    page.get_by_label("paste numbers").fill(numbers.pop(first))
    press(page, "Check")
    address = f"{page.url.partition('?')[0]}/watch"
    with ThreadPoolExecutor() as pool:
        taps = list(pool.map(lambda _: app.clock.advance(seconds=2) or send(panel, address).url, range(2)))
    assert taps[0] == taps[1] and len(watchlists.every(app.database)) == 1

    name = "ООО «Луч» / чай/remove"
    page.get_by_label("The name of the watchlist").fill(name)
    press(page, "Watch this list")
    assert page.inner_text("h1") == name and page.locator(".notice").count() == 0
    press(page, "Check a list", "link")
    page.get_by_label("paste numbers").fill(*numbers.values())
    press(page, "Check")
    page.get_by_label("The name of the watchlist").fill(name)
    press(page, "Watch this list")
    assert "was there already, and has been added to. New numbers: 1" in page.inner_text(".notice")

    fsa.set_status(first, "terminated")
    app.clock.advance(hours=1)
    with ThreadPoolExecutor() as pool:
        pool.submit(app.collect).result()
    page.reload()
    assert "status changed from active to terminated" in page.inner_text("main")
    assert badges(page)[0] == "terminated" and is_in_sight(page, "td .badge")

    press(page, "Stop watching", "link")
    assert name in watchlists.every(app.database) and is_in_sight(page, ".primary")
    press(page, "Remove the list")
    assert name not in watchlists.every(app.database)
    press(page, "Collection", "link")
    press(page, "Changes", "link")
    assert f"watchlist {name}" in page.inner_text("tbody") and "removed, with numbers: 2" in page.inner_text("tbody")


def test_goods_that_differ_come_before_the_rows_that_need_no_action(app, browse, width):
    stock(app, record(1, product="Чайник, торговая марка «Лютик»"), record(2, production=Production.BATCH))
    page = opened(browse, "/check", width)
    rows = [("Лютик", number(1)), ("Лютик", number(2)), ("Sunvale", number(1))]
    page.get_by_label("paste numbers").fill("\n".join(map("\t".join, [("Чьё", "Номер"), *rows])))
    page.get_by_text("Columns about the goods").click()
    page.get_by_label("brand").fill("A")
    press(page, "Check")
    assert page.locator("td .badge").all_inner_texts() == [
        *("valid", "differs", "valid", "batch", "not stated", "valid", "matches")
    ]
    assert "2 rows of 3 need action" in page.inner_text("main") and "brand in A (Чьё)" in page.inner_text("main")
    press(page, "differs 1", "link")
    assert "«Sunvale» in the list, «Лютик» in the document" in page.inner_text("tbody")
