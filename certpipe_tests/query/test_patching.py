"""A workbook is added to, and never written anew."""

import io
import re
import struct
import zipfile
import zlib
from datetime import datetime

import openpyxl
import pytest
import xlsxwriter
import xlwt

from certpipe.model.document import Status
from certpipe.operations.checking import check_list
from certpipe.query.check import find_layout
from certpipe.tabular import read_tables
from certpipe_tests.support.stock import FAR, csv_rows, link, number, record, stock

HEADINGS = ["Товар", "Номер", "Примечание"]
ROWS = [["Чай", number(1), None], ["Соль", number(2), None], ["Мёд", number(3), None]]
VERDICTS = ["valid", "suspended", "not in our copy"]


@pytest.fixture
def check(app, tmp_path):
    stock(app, record(1), record(2, status=Status.SUSPENDED))

    def run(name="in.xlsx", out="out.xlsx", language="en"):
        return check_list(app.runtime(), find_layout(read_tables(tmp_path / name))).write(tmp_path / out, language)

    return run


def picture():
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 2, 0, 0, 0))
    data = b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(b"\0\xff\0\0")) + chunk(b"IEND", b"")
    return {"image_data": io.BytesIO(data)}


def rich_workbook(path):
    with xlsxwriter.Workbook(path) as book:
        filtered, tabled, terms = map(book.add_worksheet, ["Чай", "Соль и мёд", "Условия"])
        filtered.write_row("A1", ["Прайс", *[None] * 6, "тел. 000-00-00"])
        filtered.write_row("A2", [*HEADINGS, "Цена", "Фото"], book.add_format({"bold": True, "bg_color": "#ddeeff"}))
        for place, row in enumerate(ROWS, 2):
            filtered.write_row(place, 0, row)
            filtered.write_formula(place, 3, f"=Условия!A1*{place}", value=7 * place)
            filtered.embed_image(place, 4, "a.png", picture())
            filtered.write_blank(place, 20, None, book.add_format({"border": 1}))
        filtered.autofilter("A2:E5")
        filtered.print_area("A1:E5")
        filtered.set_column("C:XFD", 12)
        filtered.set_header("&L&G", {"image_left": "a.png", "image_data_left": picture()["image_data"]})
        filtered.insert_textbox("A8", "Скидки")
        filtered.add_sparkline("A7", {"range": "D3:D5"})
        filtered.conditional_format("D3:D5", {"type": "data_bar", "data_bar_2010": True})
        filtered.write_comment("A3", "чёрный")
        tabled.add_table("A1:C5", {"data": ROWS, "total_row": True, "columns": [{"header": h} for h in HEADINGS]})
        tabled.write_url("A2", "https://example.com/tea", string="Чай")
        terms.write("A1", 7)


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def repack(path, change):
    changed = change(parts(path))
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in changed.items():
            archive.writestr(name, content)


def column(sheet, letter):
    return [cell.value for cell in sheet[letter]]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_only_the_checked_sheets_and_what_lists_them_differ(check, tmp_path):
    rich_workbook(tmp_path / "in.xlsx")
    assert check(language="ru") == []
    before, after = parts(tmp_path / "in.xlsx"), parts(tmp_path / "out.xlsx")
    assert before.keys() <= after.keys()
    assert {name for name in after if after[name] != before.get(name)} == {
        *("[Content_Types].xml", "xl/workbook.xml", "xl/_rels/workbook.xml.rels", "xl/styles.xml"),
        *(f"xl/worksheets/{name}" for n in (1, 2) for name in (f"sheet{n}.xml", f"_rels/sheet{n}.xml.rels")),
        *("xl/tables/table1.xml", "xl/worksheets/sheet4.xml"),
    }
    old, new = before["xl/worksheets/sheet1.xml"], after["xl/worksheets/sheet1.xml"]
    assert all(cell in new for cell in re.findall(rb"<c [^>]*/>|<c .*?</c>", old))
    assert new.endswith(b"</hyperlinks>" + old[old.index(b"<pageMargins") :])

    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    filtered, tabled, _, summary = book
    assert column(filtered, "F")[1:5] == ["Результат проверки", "действителен", "приостановлен", "нет в нашей копии"]
    assert len({filtered[f"F{row}"].fill.fgColor.rgb for row in range(1, 6)}) == 5
    assert (filtered["F2"].fill.fgColor.rgb, filtered["L3"].hyperlink.target) == ("FFDDEEFF", link(1))
    assert (filtered.auto_filter.ref, filtered.print_area) == ("A2:T5", "'Чай'!$A$1:$T$5")
    (table,) = tabled.tables.values()
    assert (table.ref, table.autoFilter.ref) == ("A1:R5", "A1:R4")
    assert table.column_names == [cell.value for cell in tabled[1]] and len(set(table.column_names)) == 18
    assert [row for row in summary.values if row[0] == "приостановлен"] == [("приостановлен", 1, 1)] * 2

    check("out.xlsx", "again.xlsx", "ru")
    assert parts(tmp_path / "again.xlsx") == after
    check("out.xlsx", "again.xlsx")
    tabled = openpyxl.load_workbook(tmp_path / "again.xlsx")["Соль и мёд"]
    assert tabled.tables["Table1"].column_names == [cell.value for cell in tabled[1]]
    assert column(tabled, "D")[:4] == ["verdict", *VERDICTS]


def test_the_sheets_of_a_workbook_follow_one_another_in_a_csv_file(check, tmp_path):
    rich_workbook(tmp_path / "in.xlsx")
    check(out="out.csv")
    found = [(row[8], row[23]) for row in csv_rows(tmp_path / "out.csv") if row[8] in VERDICTS]
    assert found == [(verdict, sheet) for sheet in ("Чай", "Соль и мёд") for verdict in VERDICTS]
    check("out.csv", "again.csv")
    assert [row[8] for row in csv_rows(tmp_path / "again.csv") if row[8] in VERDICTS] == VERDICTS * 2


def with_prefixes(xml):
    return re.sub(rb"<(/?)(?=\w+[\s/>])", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x=")


@pytest.mark.parametrize(
    "change",
    [
        lambda name, xml: with_prefixes(xml) if re.search(r"(sheet1|workbook|styles)\.xml$", name) else xml,
        lambda name, xml: re.sub(rb' r="\w+"', b"", xml),
        lambda name, xml: re.sub(rb"(<(?:row|c|/row|sheetData|xf)\b)", rb"\r\n\t\1", xml),
        lambda name, xml: xml.replace(b'"', b"'") if "sheet1" in name else xml,
        lambda name, xml: re.sub(rb"<(fonts|fills|cellXfs)\b.*?</\1>", b"", xml),
        lambda name, xml: xml.replace(b"<workbookPr", b'<workbookPr date1904="1"'),
    ],
    ids=["prefixes", "no addresses", "indented", "single quotes", "few styles", "days from 1904"],
)
def test_any_programs_way_of_writing_a_sheet_is_added_to(check, tmp_path, change):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet = book.add_worksheet()
        for place, row in enumerate([HEADINGS, *ROWS]):
            sheet.write_row(place, 0, row)
    repack(tmp_path / "in.xlsx", lambda given: {name: change(name, xml) for name, xml in given.items()})
    check()
    check("out.xlsx", "again.xlsx")
    for name in ("out.xlsx", "again.xlsx"):
        sheet = openpyxl.load_workbook(tmp_path / name).active
        assert [list(row[:4]) for row in sheet.values][1:] == [[*row, v] for row, v in zip(ROWS, VERDICTS, strict=True)]
        assert (sheet["H2"].value.date(), sheet["J2"].hyperlink.target, sheet.max_column) == (FAR, link(1), 18)


@pytest.mark.parametrize("formula", [False, True])
def test_a_row_of_headings_is_inserted_unless_something_names_the_rows(check, tmp_path, formula):
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    book.active.row_dimensions[2].hidden = True
    book.create_sheet("Итог")["A1"] = "=Sheet!A2" if formula else 1
    book.save(tmp_path / "in.xlsx")
    assert ["no row of headings" in note for note in check()] == [True] * formula
    check("out.xlsx", "again.xlsx")
    for name in ("out.xlsx", "again.xlsx"):
        sheet = openpyxl.load_workbook(tmp_path / name).active
        assert (column(sheet, "C"), sheet.max_column) == (["verdict"] * (not formula) + VERDICTS, 12 if formula else 17)
        assert [row[0].value for row in sheet if sheet.row_dimensions[row[0].row].hidden] == ["Соль"]


def test_macros_are_kept_in_an_xlsm_and_their_loss_is_said(check, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsm") as book:
        book.add_worksheet().write_column("A1", ["Номер", number(1)])
        book.add_vba_project(io.BytesIO(b"macros"), is_stream=True)
    assert check("in.xlsm", "out.xlsm") == [] and parts(tmp_path / "out.xlsm")["xl/vbaProject.bin"] == b"macros"
    assert "end the result's name in .xlsm" in check("in.xlsm")[0]
    plain = parts(tmp_path / "out.xlsx")
    assert "xl/vbaProject.bin" not in plain and b"macroEnabled" not in plain["[Content_Types].xml"]


def sortable(book, how, name="Прайс"):
    sheet = book.add_worksheet(name)
    for place, row in enumerate([HEADINGS, *ROWS]):
        sheet.write_row(place, 0, row)
    if how == "table":
        sheet.add_table("A1:C4", {"columns": [{"header": h} for h in HEADINGS]})
    else:
        sheet.autofilter("A1:C4")
    return sheet


def rates(sheet, at="E1:E3"):
    sheet.add_table(at, {"data": [[90], [100]], "columns": [{"header": "Курс"}]})


@pytest.mark.parametrize("how", ["table", "filter"])
def test_cells_beside_a_list_are_taken_in_and_named(check, tmp_path, how):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet = sortable(book, how)
        sheet.write_column("D1", ["В наличии", True])
        sheet.write("F2", "Цены с НДС")
    (note,) = check()
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert "has also taken in D, F." in note and column(sheet, "G") == ["verdict", *VERDICTS]
    assert (sheet.auto_filter.ref or sheet.tables["Table1"].ref, sheet["D1"].value) == ("A1:U4", "В наличии")


@pytest.mark.parametrize(
    ("how", "beside"),
    [
        ("table", rates),
        ("filter", rates),
        ("table", lambda sheet: sheet.write("E1", 90)),
        ("table", lambda sheet: sheet.write_formula("E1", '="Цена"', value="Цена")),
        ("table", lambda sheet: sheet.merge_range("E2:F2", "Курс")),
    ],
)
def test_a_list_that_cannot_be_widened_stays_as_it_is_and_is_answered_on_a_copy(check, tmp_path, how, beside):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        beside(sortable(book, how))
    (note,) = check()
    before, after = parts(tmp_path / "in.xlsx"), parts(tmp_path / "out.xlsx")
    assert all(after[name] == before[name] for name in before if re.search("worksheets|tables", name))
    _, copy, summary = openpyxl.load_workbook(tmp_path / "out.xlsx")
    headings, *rows = copy.values
    assert [(*row[:2], row[headings.index("verdict")]) for row in rows] == [
        (*row[:2], verdict) for row, verdict in zip(ROWS, VERDICTS, strict=True)
    ]
    assert (copy.auto_filter.ref, copy.cell(2, headings.index("url") + 1).hyperlink.target) == (
        copy.dimensions,
        link(1),
    )
    assert "Курс" not in rows[0] and "to the sheet 'Прайс (certpipe)'" in note and note in column(summary, "B")
    check("out.xlsx", "again.xlsx")
    assert parts(tmp_path / "again.xlsx") == after


def test_long_names_get_copies_of_their_own_and_a_note_below_a_table_needs_none(check, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        for year in (2025, 2026):
            sortable(book, "table", f"Прайс-лист поставщика на {year}").write_column("D1", [year, year])
        sortable(book, "table").write("D7", "Цены с НДС")
    assert len(check()) == 2
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert [(len(sheet.title), sheet["D2"].value) for sheet in book.worksheets[3:5]] == [(31, 2025), (31, 2026)]
    assert book["Прайс"].tables["Table3"].ref == "A1:S4"


def test_an_earlier_result_that_a_filter_cannot_reach_is_taken_out(check, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet = book.add_worksheet("Прайс")
        sheet.write_column("A1", ["Номер", number(1)])
        rates(sheet, "C1:C2")
    check()
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    book.active.auto_filter.ref = "A1:A2"
    book.save(tmp_path / "in.xlsx")
    check()
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert (column(book["Прайс"], "D"), column(book["Прайс (certpipe)"], "C")) == ([None] * 2, ["verdict", "valid"])


def test_an_xls_keeps_its_sheets_and_formats_and_says_what_it_lost(check, tmp_path):
    book = xlwt.Workbook()
    sheet, terms = book.add_sheet("Прайс"), book.add_sheet("Условия")
    sheet.write_merge(0, 0, 0, 2, "Прайс", xlwt.easyxf("font: bold on; pattern: pattern solid, fore_colour yellow"))
    for place, row in enumerate([HEADINGS, *ROWS], 1):
        for at, cell in enumerate(row[:2]):
            sheet.write(place, at, cell)
    sheet.write(2, 2, 1, xlwt.easyxf(num_format_str="000000"))
    sheet.col(1).width = 40 * 256
    terms.write(0, 0, day := datetime.fromisoformat("2024-05-01"), xlwt.easyxf(num_format_str="dd.mm.yyyy"))
    book.save(tmp_path / "in.xls")
    (note,) = check("in.xls")
    sheet, terms, summary = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert (sheet["A1"].font.b, sheet["A1"].fill.fgColor.rgb, str(sheet.merged_cells)) == (True, "FFFFFF00", "A1:C1")
    assert (sheet["C3"].number_format, round(sheet.column_dimensions["B"].width)) == ("000000", 40)
    assert (column(sheet, "D")[2:], terms["A1"].value) == (VERDICTS, day)
    assert "An xls cannot be added to" in note and note in column(summary, "B")


@pytest.mark.parametrize("name", ["certpipe summary", "Certpipe Summary"])
def test_a_sheet_of_the_users_own_with_our_summarys_name_is_kept_and_checked(check, tmp_path, name):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        for sheet in map(book.add_worksheet, ["Прайс", name]):
            sheet.write_column("A1", ["Номер", number(1)])
        book.add_worksheet("Сводка certpipe").write("A1", "мои заметки")
    check()
    check("out.xlsx", "again.xlsx", "ru")
    book = openpyxl.load_workbook(tmp_path / "again.xlsx")
    assert book.sheetnames == ["Прайс", name, "Сводка certpipe", "certpipe summary 2"]
    assert (book[name]["B2"].value, book["Сводка certpipe"]["A1"].value) == ("действителен", "мои заметки")
