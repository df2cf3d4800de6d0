"""What the analyst does in a real browser, on a laptop and on a phone."""

import openpyxl
import pytest

from certpipe.model.document import Party, Product, Status
from certpipe_tests.support.harness import DAY
from certpipe_tests.support.pages import is_in_sight, press
from certpipe_tests.support.stock import HOSTILE, csv_rows, link, number, record, stock


@pytest.mark.slow
@pytest.mark.parametrize("width", [1280, 375], ids=["laptop", "phone"])
def test_a_document_is_found_opened_and_exported_and_a_list_is_checked(app, browse, tmp_path, width):
    hostile = {"product": HOSTILE, "applicant": Party(name=HOSTILE), "url": "javascript:alert(3)"}
    items = [Product(name=f"Чайник {n}") for n in range(130)]
    stock(app, record(1, products=items), record(2, status=Status.SUSPENDED, **hostile))
    page = browse("/documents")
    page.set_viewport_size({"width": width, "height": 720})
    assert "<script>alert(1)</script>" in page.inner_text("tbody")
    assert is_in_sight(page, "td .badge")
    press(page, number(2), "link")
    assert page.locator("main img, main script, a[href^='javascript']").count() == 0
    press(page, "Documents", "link")
    page.get_by_label("Number").fill("ru d-cn.pa01.b.00001/24")
    press(page, "Search")
    assert page.inner_text("h2") == "1 document"
    with page.expect_download() as exported:
        page.get_by_role("button", name="Export CSV").click()
    assert [row[0] for row in csv_rows(exported.value.path())] == ["number", number(1)]
    press(page, number(1), "link")
    assert page.get_by_role("link", name="Open in the registry").get_attribute("href") == link(1)
    assert is_in_sight(page, ".badge") and "Чайник 129" in page.text_content("main")

    press(page, "Check a list", "link")
    page.get_by_label("paste numbers").fill(f"{number(1)}\n{number(2)}\n{number(3)}\n</textarea>{HOSTILE}")
    press(page, "Check")
    assert page.locator("td .badge").all_inner_texts() == ["suspended", "unreadable", "not in our copy", "valid"]
    assert is_in_sight(page, "td .badge")
    (tmp_path / "list.csv").write_text(f"Товар;Номер\nЧай;{number(2)}", encoding="cp1251")
    page.get_by_label("A file").set_input_files(tmp_path / "list.csv")
    page.locator("select[name=headings]").select_option("ru")
    press(page, "Check")
    assert page.locator("td .badge").all_inner_texts() == ["suspended"]  # the choice is of the file's language
    with page.expect_download() as checked:
        page.get_by_role("link", name="Download Excel").click()
    checked.value.save_as(tmp_path / "out.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)
    assert [row[:3] for row in rows[1:]] == [("Чай", number(2), "приостановлен")]


@pytest.mark.slow
def test_the_registry_is_asked_and_the_list_is_watched(app, fsa, browse):
    (source_id,) = fsa.add_day("declaration", DAY, 1)
    fsa.set_status(source_id, "suspended")
    page = browse("/check")
    page.get_by_label("paste numbers").fill(fsa.truth()[0].number)
    press(page, "Check")
    assert (page.locator("td .badge").all_inner_texts(), fsa.log) == (["not in our copy"], [])
    press(page, "Ask the registries")
    page.locator("td .badge").wait_for()
    assert page.locator("td .badge").all_inner_texts() == ["suspended"]
    page.get_by_label("The name of the watchlist").fill("Поставщик")
    press(page, "Watch this list")
    assert "Поставщик" in page.inner_text("h1") and "suspended" in page.inner_text("main")
