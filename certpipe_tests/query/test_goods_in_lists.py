"""A list's goods against the documents in a store: the columns, the summary, the suggestion and the card."""

import json
from datetime import date

import openpyxl
import polars as pl
import pytest

from certpipe.api import Connection
from certpipe.model.document import Party, Product, Production, Status
from certpipe.model.errors import UsageError
from certpipe.operations.checking import check_list, check_numbers
from certpipe.query.check import find_layout
from certpipe.query.check.answers import COLUMNS
from certpipe.query.check.fit.goods import Goods
from certpipe.tabular import TableError, parse_tables, read_tables
from certpipe_tests.support.harness import DAY
from certpipe_tests.support.stock import csv_rows, number, record, stock

ENDED = {"valid_until": date(2025, 1, 1)}


def kettle(serial, maker="Tervin GmbH", brand="Brightway", model="AB-125", **more):
    goods = {"product": "Чайники электрические", "products": [Product(brand=brand, model=model)]}
    return record(serial, **goods | {"manufacturer": Party(name=maker, country="DE")} | more)


def checked(app, *lines, **options):
    tables = parse_tables("\n".join(";".join(line) for line in lines).encode(), "list")
    return check_list(app.runtime(), find_layout(tables, **options))


def test_the_command_compares_the_goods_and_counts_what_needs_action(app):
    batch = {"production": Production.BATCH, "batch_size": "500 штук"}
    stock(app, kettle(1, hs_codes=["8516797000", "8516710000"]), kettle(2, **batch), kettle(3, **ENDED, model="Z-1"))
    app.home.mkdir()
    book = openpyxl.Workbook()
    rows = [("Brightway", "AB 125", 1), ("Sunvale", None, 1), (None, None, 2), ("Brightway", "Z-1", 3), ("Луч", "", 4)]
    for row in [("Чьё", "Модель", "Декларация"), *((*goods, number(n)) for *goods, n in rows)]:
        book.active.append(row)
    book.save(app.home / "in.xlsx")
    done = app.run("check", "in.xlsx", "--out", "out.xlsx", "--field", "brand=чьё")
    assert "Compared with the documents: brand in A (Чьё); model in B (Модель)." in done.stdout
    why = "expired: 1; goods or details differ: 1; not in our copy: 1; for one batch only: 1"
    assert f"4 rows of 5 need action ({why})." in done.stdout
    sheet, summary = openpyxl.load_workbook(app.home / "out.xlsx")
    headings, *rows = sheet.values
    found = [dict(zip(headings, row, strict=True)) for row in rows]
    assert headings[-7:] == ("note", "production", *COLUMNS[-5:-2], "fit", "fit_note")
    assert [(each["verdict"], each["fit"]) for each in found] == [
        *(
            ("valid", "matches"),
            ("valid", "differs"),
            ("valid", None),
            ("expired", "matches"),
            ("not in our copy", None),
        )
    ]
    assert rows[0][-5:-2] == ("Чайники электрические", "Tervin GmbH", "8516797000; 8516710000")
    assert (found[2]["production"], "only one batch (500 штук)" in found[2]["note"]) == ("batch", True)
    assert {("Need action", 4), ("for one batch only", 1), ("matches", 2)} <= set(summary.values)


def test_a_list_with_no_goods_has_no_fit_and_a_field_must_exist(app):
    stock(app, kettle(1))
    lines = [("Товар", "Бренд", "Номер"), ("Утюг", "Sunvale", number(1))]
    assert [(a.verdict, a.fit, a.fit_note) for a in checked(app, *lines, fields={"brand": ""}).answers] == [
        ("valid", "", "")
    ]
    with pytest.raises(TableError, match="no column 'Марка'"):
        checked(app, *lines, fields={"brand": "Марка"})


@pytest.mark.parametrize("language", ["en", "ru"])
def test_our_own_columns_are_not_taken_for_the_users_goods(app, tmp_path, language):
    stock(app, kettle(1))
    checked(app, ("Бренд", "Номер"), ("Brightway", number(1))).write(tmp_path / "a.csv", language)
    layout = find_layout(read_tables(tmp_path / "a.csv"))
    check_list(app.runtime(), layout).write(tmp_path / "b.csv", language)
    assert (layout.sheets[0].fields, csv_rows(tmp_path / "b.csv")) == ({"brand": [0]}, csv_rows(tmp_path / "a.csv"))


def test_an_earlier_result_with_fewer_columns_is_replaced_and_overwrites_nothing(app, tmp_path):
    stock(app, kettle(1))
    lines = [("Номер", *COLUMNS[:9]), (number(1), "expired", number(2), *[""] * 7)]
    checked(app, *lines).write(tmp_path / "out.xlsx", "en")
    headings, row = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert (headings, row[1]) == (("Номер", *COLUMNS), "valid")
    with pytest.raises(TableError, match="Columns B to J hold a part of an earlier result"):
        checked(app, (*lines[0], "Мои заметки"), lines[1])
    with pytest.raises(TableError, match="Columns B to J"):
        checked(app, (number(1), "expired", number(1), "active", *[""] * 4, "01.03.2026", "", "уточнить"))


def test_goods_do_not_differ_while_the_rows_other_document_is_unknown(app, tmp_path):
    stock(app, kettle(1))
    result = checked(app, ("Бренд", "Номер"), ("Sunvale", f"{number(1)} и {number(2)}"))
    result.write(tmp_path / "out.csv", "ru")
    *_, fit, why = csv_rows(tmp_path / "out.csv")[1]
    assert (result.answers[0].fit, fit) == ("not stated", "не подтверждено")
    assert why.startswith("Другой документ из этой строки не найден")


def suggestion(app, serial, **goods):
    (answer,) = check_numbers(app.runtime(), [number(serial)], [Goods(**goods)])
    return f"{answer.note} {answer.fit_note}".partition("Suggestion: ")[2]


def test_the_one_valid_document_of_the_same_maker_and_goods_is_suggested(app):
    stock(
        app,
        kettle(1, **ENDED),
        kettle(2, maker="«TERVIN» GMBH", product="Чайники электрические бытовые"),
        kettle(3, product="Утюги электрические", model="U-7"),
        kettle(4, production=Production.BATCH),
        kettle(5, status=Status.SUSPENDED),
        kettle(6, maker="ООО «Лютик»", brand="Ёлочка", model="Л-100"),
    )
    assert suggestion(app, 1).startswith(f"{number(2)} is valid")
    assert suggestion(app, 3, model="AB-125").startswith(number(2))
    assert suggestion(app, 2, manufacturer="лютик", brand="Елочка").startswith(number(6))
    assert [suggestion(app, 1, brand="Sunvale"), suggestion(app, 2), suggestion(app, 2, kind="сертификат")] == [""] * 3
    stock(app, kettle(7, model="AB-300"))
    assert [suggestion(app, 1, **goods).startswith(number(2)) for goods in ({}, {"model": "AB-125"})] == [True] * 2
    stock(app, kettle(8))
    assert suggestion(app, 1) == ""


@pytest.mark.parametrize(
    ("old", "new", "goods"),
    [
        ({"model": "Z-100", "hs_codes": ["8516797000"]}, {"hs_codes": ["8516797000"]}, {}),
        ({"model": "", "brand": "Sunvale"}, {"model": ""}, {}),
        ({"model": ""}, {"model": "", "brand": ""}, {"brand": "Brightway"}),
        ({"model": "", "product": "Игрушки"}, {"model": "", "product": "Игрушки для собак"}, {}),
        ({"model": "", "hs_codes": ["8516"]}, {"model": "", "product": "Утюги", "hs_codes": ["8516400000"]}, {}),
        ({"model": "", "brand": "Sunvale"}, {"model": "", "product": "Утюги"}, {"brand": "Brightway"}),
        (*({"manufacturer": Party(name="ООО «Нива»", address=f"{code}, Россия")} for code in (170000, 350000)), {}),
    ],
    ids=["models", "brands", "no brand", "narrower", "one HS heading", "the brand's other goods", "namesakes"],
)
def test_a_document_for_other_goods_is_not_suggested(app, old, new, goods):
    stock(app, kettle(1, **ENDED, **old), kettle(2, **new))
    assert suggestion(app, 1, **goods) == ""


def test_a_second_row_of_headings_and_a_templates_hints_are_no_goods(app):
    stock(app, kettle(1))
    headings = [("Артикул", "Товар", "", "Декларация", "", ""), ("", "Бренд", "Модель", "Номер", "с", "по")]
    hints = [("Обязательное поле", "Обязательное поле"), ("Введите артикул", "Выберите бренд", "", "Укажите номер")]
    rows = [("A-1", "Sunvale", "Это хит", "", "", ""), ("A-2", "Sunvale", "", number(1), "01.03.2024", "")]
    result = checked(app, *headings, *hints, *rows)
    assert [a and a.reason for a in result.answers] == [None, None, None, "no document", "differs"]
    fields = {"article": [0], "brand": [1], "model": [2], "registered_on": [4], "valid_until": [5]}
    assert result.layout.sheets[0].fields == fields


def test_headings_may_take_three_rows(app):
    stock(app, kettle(1))
    headings = [
        ("Сведения", "", "Документы", ""),
        ("Товар", "", "Сертификат", ""),
        ("Название", "Бренд", "Номер", "до"),
    ]
    result = checked(app, *headings, ("Чайник", "Sunvale", number(1), ""))
    assert [a.reason for a in result.answers if a] == ["differs"]


def test_a_successor_is_suggested_only_while_it_is_valid(app):
    ended = {"status": Status.TERMINATED}
    stock(app, record(1, **ended, replaced_by=number(2)), record(2), record(3, **ended), record(4, replaces=number(3)))
    stock(app, record(5, **ended, replaced_by=number(3)))
    assert [suggestion(app, n).strip() for n in (1, 3, 5)] == [
        *(f"its successor {number(n)} is valid." for n in (2, 4)),
        "",
    ]


def test_live_fetches_the_card_only_if_the_row_lacks_a_fact(app, fsa):
    (source_id,) = fsa.add_day("declaration", DAY, 1)
    (truth,) = fsa.truth()

    def depth_after(**goods):
        check_numbers(app.runtime(), [truth.number], [Goods(**goods)], live=True, max_age=1)
        return app.database.value("SELECT depth FROM records WHERE source_id = {id:String}", id=source_id)

    assert depth_after(kind="декларация") == "row"
    assert depth_after(gtin="4600000000015") == "card"
    fsa.log.clear()
    assert (depth_after(gtin="4600000000015"), fsa.log) == ("card", [])


def test_python_takes_goods_and_lookup_shows_what_the_document_is_for(app, fsa):
    stock(app, kettle(1))
    store = Connection(app.settings)
    goods = pl.DataFrame({"number": [number(1)] * 2, "brand": ["brightway", None], "registered_on": [None, DAY]})
    assert store.check(goods)["fit"].to_list() == ["matches", "differs"]
    assert store.check([number(1), {"number": number(1), "made_in": "ФРГ"}])["fit"].to_list() == ["", "not stated"]
    with pytest.raises(UsageError, match="no field 'brnad'"):
        store.check([{"number": number(1), "brnad": "x"}])
    fsa.add_day("declaration", DAY, 1)
    (item,) = json.loads(app.run("lookup", "--json", fsa.truth()[0].number).stdout)
    assert list(item) == ["given", *COLUMNS] and item["document_product"]


def test_a_later_table_is_read_by_its_own_headings(app):
    stock(app, kettle(1, hs_codes=["8516710000"]))
    first = [["Товар", "Бренд", "ТН ВЭД", "Сертификат"], ["Чайник", "Brightway", "8516", number(1)]]
    second = [["Товар", "ТН ВЭД", "Бренд", "Сертификат"], ["Кружка", "6912", "Brightway", number(1)]]
    assert [each and each.fit for each in checked(app, *first, *second).answers] == ["matches", None, "differs"]


def test_tables_that_stand_side_by_side_are_checked_one_at_a_time(app):
    stock(app, kettle(1))
    lines = [["Товар", "Бренд", "Сертификат"] * 2, ["Чайник", "Lumo", number(1), "Утюг", "Brightway", number(1)]]
    with pytest.raises(TableError, match="stand side by side"):
        checked(app, *lines)
    assert [checked(app, *lines, column=letter).answers[0].fit for letter in "CF"] == ["differs", "matches"]
