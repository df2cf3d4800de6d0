"""A supplier's file comes back as it was, with our columns."""

import io
import zipfile

import openpyxl
import pytest
import xlsxwriter

from certpipe.model.document import Status
from certpipe.operations.checking import check_list
from certpipe.query.check import find_layout
from certpipe.tabular import TableError, parse_tables, read_tables
from certpipe_tests.support.stock import csv_rows, link, number, record, stock


@pytest.fixture
def checked(app, tmp_path):
    stock(app, record(1), record(2, status=Status.TERMINATED), record(3))

    def run(name, out):
        check_list(app.runtime(), find_layout(read_tables(tmp_path / name))).write(tmp_path / out, "en")
        return tmp_path / out

    return run


def price_list(path):
    with xlsxwriter.Workbook(path) as book:
        sheet, terms = book.add_worksheet("Прайс"), book.add_worksheet("Условия")
        code, share = book.add_format({"num_format": "000000"}), book.add_format({"num_format": "0%"})
        sheet.merge_range("A1:E1", "Прайс-лист на май", book.add_format({"bold": True}))
        sheet.write_row("A2", ["Код", "Товар", "Скидка", "Сертификат", "Декларация"])
        sheet.merge_range("A3:E3", "Чай", book.add_format({"bg_color": "#ffff00"}))
        for row in range(3, 9):
            sheet.write(row, 0, 121 + row, code)
            sheet.write(row, 1, f"Сорт {row}")
            sheet.write(row, 2, 0.2, share)
        sheet.merge_range("D4:D5", number(1))
        sheet.write_url("D6", link(2), string="смотреть")
        sheet.write_formula("D7", f'=HYPERLINK("{link(3)}","реестр")', value="реестр")
        sheet.write_row("D8", [number(1), number(2)])
        sheet.write("E9", number(3))
        sheet.write_row("B10", ["Итого", 6])
        sheet.set_column("B:B", 41)
        terms.write("A1", "Оплата в течение 5 дней")


def looks(sheet, width):
    cells = (cell for row in sheet.iter_rows(max_col=width) for cell in row)
    facts = [
        (c.value, c.number_format, c.font.b, c.fill.fgColor.rgb, c.hyperlink and c.hyperlink.target) for c in cells
    ]
    return facts, sorted(map(str, sheet.merged_cells.ranges)), sheet.column_dimensions["B"].width


def test_a_workbook_differs_only_by_our_columns(checked, tmp_path):
    price_list(tmp_path / "in.xlsx")
    before, after = (openpyxl.load_workbook(path) for path in (tmp_path / "in.xlsx", checked("in.xlsx", "out.xlsx")))
    assert after.sheetnames == ["Прайс", "Условия", "certpipe summary"]
    for name in before.sheetnames:
        assert looks(after[name], before[name].max_column) == looks(before[name], before[name].max_column)
    assert [cell.value for cell in after["Прайс"]["F"]] == [
        *(None, "verdict", None, "valid", "valid", "terminated", "valid", "terminated", "valid", None)
    ]


def test_a_second_column_that_begins_late_is_read(checked, tmp_path):
    lines = ["Сертификат;Декларация", *[f"{number(1)};"] * 700, f"{number(1)};{number(2)}"]
    (tmp_path / "in.csv").write_text("\n".join(lines))
    assert [row[2] for row in csv_rows(checked("in.csv", "out.csv"))[-2:]] == ["valid", "terminated"]


def test_csv_keeps_signs_and_phones_and_disarms_formulas(checked, tmp_path):
    plain = [
        "-10%",
        "+",
        "+2...+6",
        "-18 и ниже (морозилка)",
        "+7 900 000-00-00",
        "+7 (495) 000-00-00 доб. 12",
        "- чай",
    ]
    formulas = ["=1+1", "@SUM(A1)", "-2+cmd|'x'!A1", "+2-8", "-A1", '+HYPERLINK("x")', "-1+СУММ (1)", " -5*2"]
    (tmp_path / "in.csv").write_text("Товар\tНомер\n" + "".join(f"{each}\t{number(1)}\n" for each in plain + formulas))
    assert [row[0] for row in csv_rows(checked("in.csv", "out.csv"))[1:]] == plain + [f"'{each}" for each in formulas]


def test_csv_has_a_workbooks_numbers_as_they_were_shown(checked, tmp_path):
    cases = [
        *((124, "000000", "000124"), (0.2, "0%", "20%"), (0.1 + 0.2, "General", "0,3"), (2.675, "0.00", "2,68")),
        *((1250.5, '#,##0.00\\ "₽"', "1 250,50 ₽"), (-3, "0.0;[Red]0.0", "-3,0"), (0.5, "#.##", ",5")),
        *((0, '_-* #,##0_-;\\-* #,##0_-;_-* "-"_-', "0"), (4601234567890, "0", "4601234567890")),
        (9001234567, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "(900) 123-4567"),
        *((1500, "#,##0.0,", "1,5"), (7, "0.00\\ [$€-407]", "7,00 €"), (5, 'General" шт."', "5 шт.")),
    ]
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet = book.add_worksheet()
        for row, (value, code, _) in enumerate(cases):
            sheet.write(row, 0, value, book.add_format({"num_format": code}))
            sheet.write(row, 1, number(1))
    assert [row[0] for row in csv_rows(checked("in.xlsx", "out.csv"))[1:]] == [shown for *_, shown in cases]


def test_a_link_to_the_shared_register_gets_the_national_records_status(app):
    shared = (
        "https://tech.eaeunion.org/tech/registers/35-1/ru/registryList/conformityDocs/view/65f0c0ffee65f0c0ffee0009"
    )
    stock(app, record(1, status=Status.TERMINATED))
    stock(app, record(shared[-24:], number=number(1), url=shared, collected={"superseded": True}), source="eaeu")
    (answer,) = check_list(app.runtime(), find_layout(parse_tables(shared.encode(), "list"))).answers
    assert (answer.verdict, answer.url) == ("terminated", link(1))


def test_pasted_prose_is_text_with_numbers_in_it(app):
    stock(app, record(1), record(2, status=Status.TERMINATED))
    letter = (
        f'Добрый день, коллеги!\nВысылаем "чай", декларация {number(1)}, и соль; её номер {number(2)}.\nС уважением'
    )
    answers = check_list(app.runtime(), find_layout(parse_tables(letter.encode(), "text", prose=True))).answers
    assert [(a.verdict, a.number_as_registered) for a in answers if a and a.number_as_registered] == [
        ("terminated", f"{number(1)}; {number(2)}")
    ]


def test_many_cells_that_share_one_long_string_are_refused_quickly():
    packed = io.BytesIO()
    with xlsxwriter.Workbook(packed, {"in_memory": True}) as book:
        book.add_worksheet().write("A1", "я" * 32_767)
    rows = "".join(f'<row r="{n}"><c r="A{n}" t="s"><v>0</v></c></row>' for n in range(1, 200_001))
    bomb = io.BytesIO()
    with zipfile.ZipFile(packed) as source, zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            content = source.read(name).decode()
            target.writestr(name, content.replace("</sheetData>", rows[rows.index('<row r="2"') :] + "</sheetData>"))
    with pytest.raises(TableError, match="characters in its cells"):
        parse_tables(bomb.getvalue(), "list.xlsx")


@pytest.mark.parametrize("ending", ["xlsx", "csv"])
def test_a_corrected_list_is_checked_afresh_and_its_old_result_is_replaced(checked, tmp_path, ending):
    (tmp_path / "in.csv").write_text(f"Товар;Номер\nчай;{number(1)}\nсоль;{number(2)}\nмёд;{number(1)}")
    book = openpyxl.load_workbook(checked("in.csv", "once.xlsx"))
    book.active["B2"], book.active["B3"], book.active["R1"] = "нет", number(3), "Моё"
    book.save(tmp_path / "once.xlsx")
    table, *_ = read_tables(checked("once.xlsx", f"twice.{ending}"))
    assert [(row[2], row[3], row[17:]) for row in table.rows] == [
        ("verdict", "number_as_registered", ["Моё"]),
        *(("no document", None, [None]), ("valid", number(3), [None]), ("valid", number(1), [None])),
    ]
    assert (1, 8) not in table.links


def test_the_address_of_a_link_formula_is_worked_out(checked, tmp_path):
    start, end = link(2).split("/2/")
    formulas = [f' "{link(2)}"', f'"{start}/"&C3&"/{end}"', f'CONCATENATE("{start}/",$C$4,"/{end}")', "D5"]
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Товар", "Номер", "id", "Адрес"])
        for row, formula in enumerate(formulas, 1):
            sheet.write_row(row, 0, ["чай", None, 2])
            sheet.write_formula(row, 1, f'=HYPERLINK({formula},"{number(1)}")', value=number(1))
        sheet.write_string("D5", link(2))
    assert read_tables(tmp_path / "in.xlsx")[0].links == {(row, 1): link(2) for row in range(1, 5)}
    assert [row[4] for row in csv_rows(checked("in.xlsx", "out.csv"))[1:]] == ["ambiguous"] * 4


def test_odd_cells_and_a_title_across_the_whole_sheet_stay_as_they_are(checked, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet, day, bold = book.add_worksheet(), book.add_format({"num_format": 14}), book.add_format({"bold": True})
        sheet.merge_range("A1:XFD1", "Прайс")
        sheet.write_row("A2", ["Товар", "Номер", "Штрихкод", "Срок"])
        sheet.write_rich_string("A3", bold, "Чай", " ", bold, "чёрный")
        sheet.write("B3", number(1))
        sheet.write_row("C3", [4601234567890, 60], day)
    out = checked("in.xlsx", "out.xlsx")
    xml = zipfile.ZipFile(out).read("xl/worksheets/sheet1.xml").decode()
    assert "<v>4601234567890</v>" in xml and "<v>60</v>" in xml and "<t> </t>" not in xml
    row = read_tables(out)[0].rows[2]
    assert (row[0], row[4]) == ("Чай чёрный", "valid")
