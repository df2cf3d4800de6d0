import io
import zipfile
from datetime import date, datetime, time

import openpyxl
import pytest
import xlwt

from certpipe.tabular import MOST_BYTES, TableError, parse_tables, read_tables

ROWS = [["Товар", "Номер", "Цена"], ["Чай, чёрный", "KG417/046.Д.0000012", "1,5"], ["Соль; йод", None, "2,5"]]
CSV = 'Товар;Номер;Цена\nЧай, чёрный;KG417/046.Д.0000012;1,5\n"Соль; йод";;2,5\n'


def zipped(**members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def saved(workbook):
    data = io.BytesIO()
    workbook.save(data)
    return data.getvalue()


def rows_of(data):
    (table,) = parse_tables(data.encode() if isinstance(data, str) else data, "list")
    return table.rows


@pytest.mark.parametrize(
    "data",
    [
        *(CSV.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "cp1251", "cp866", "utf-16", "utf-16-le")),
        CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r"),
        f"sep=;\n{CSV}\n;;\n",
        "Товар\tНомер\tЦена\nЧай, чёрный\tKG417/046.Д.0000012\t1,5\nСоль; йод\t\t2,5",
        'Товар,Номер,Цена\n"Чай, чёрный",KG417/046.Д.0000012,"1,5"\nСоль; йод,,"2,5"',
        zipped(**{"price/list.csv": CSV.encode("cp1251"), "__MACOSX/._list.csv": "x"}),
    ],
    ids=range(12),
)
def test_every_way_of_saving_gives_the_same_rows(data):
    assert rows_of(data) == ROWS


def test_an_old_excel_workbook_gives_the_same_rows():
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("Прайс")
    for line, cells in enumerate(ROWS):
        for column, cell in enumerate(cells):
            sheet.write(line, column, cell)
    assert rows_of(saved(workbook)) == rows_of(zipped(**{"list.xls": saved(workbook)})) == ROWS


def test_titles_and_blank_rows_keep_their_places():
    assert rows_of(f"Прайс, май\n\n{CSV}") == [["Прайс, май", None, None], [None] * 3, *ROWS]


def test_a_comma_in_one_pasted_line_makes_no_column():
    assert rows_of("one\ntwo, three\nfour") == [["one"], ["two, three"], ["four"]]


def test_a_stray_control_character_stays_in_its_cell():
    assert rows_of(CSV.replace("йод", "й\x00од"))[2][0] == "Соль; й\x00од"


def test_a_stray_quote_swallows_nothing():
    text = 'a;b\n"Ромашка;1\n"Луч" ООО;"2;3"\n"two\nlines";4\n'
    assert rows_of(text) == [["a", "b"], ['"Ромашка', "1"], ['"Луч" ООО', "2;3"], ["two\nlines", "4"]]


def test_a_workbook_keeps_each_cells_type_and_place():
    moment = datetime.fromisoformat("2024-03-01 10:05:00")
    cells = ["046", 46, 1.23456789012345, date(2024, 3, 1), moment, time(10, 5), True, "=1<2", "#N/A", " a "]
    workbook = openpyxl.Workbook()
    for column, cell in enumerate(cells, 2):
        workbook.active.cell(2, column, "heading")
        workbook.active.cell(3, column, cell)
    workbook.create_sheet("empty")
    workbook.create_sheet("hidden").append(["x"])
    workbook["hidden"].sheet_state = "hidden"
    rows = rows_of(saved(workbook))
    assert rows == [[None] * 11, [None, *["heading"] * 10], [None, *cells]]
    assert list(map(type, rows[2][1:])) == list(map(type, cells))


def test_a_cell_in_the_far_corner_is_refused_before_it_takes_the_memory():
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["XFD400000"] = "x"
    with pytest.raises(TableError, match="10,000,000 cells"):
        rows_of(saved(workbook))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: b" \n\n", "is empty"),
        (lambda: b"%PDF-1.7", "is a PDF"),
        (lambda: b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x01", "neither a spreadsheet nor text"),
        (lambda: CSV.encode() + CSV.encode("cp1251"), "mixes UTF-8 with another encoding"),
        (lambda: b"<html><table>", "is a web page"),
        (lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "damaged"),
        (lambda: saved(openpyxl.Workbook())[:900], "cut short"),
        (lambda: zipped(**{"a.csv": "1", "b.csv": "2"}), "holds 2 tables"),
        (lambda: zipped(**{"word/document.xml": "1"}), "holds no table"),
        (lambda: zipped(**{"a.csv": b"1" * (MOST_BYTES + 1)}), "50 MB when unpacked"),
        (lambda: b"1" * (MOST_BYTES + 1), "the limit is 50 MB"),
        (lambda: b"1\n" * 500_001, "500,000 rows"),
    ],
)
def test_what_is_no_table_is_refused_with_the_cause(make, message):
    with pytest.raises(TableError, match=message):
        rows_of(make())


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(TableError, match=r"Cannot read .*none\.csv: No such file"):
        read_tables(tmp_path / "none.csv")
