import csv
import gzip
import io
import json
import random
import zipfile
from datetime import date, datetime, time

import openpyxl
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from certpipe.tabular import MOST_BYTES, TableError, parse_tables, read_tables
from certpipe.tabular.stream import sheets_of
from certpipe.tabular.unpack import unpacked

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
        gzip.compress(CSV.encode()),
        *("\n".join(mark.join(cell or "" for cell in row) for row in ROWS) for mark in ("!", "!!", "|")),
        json.dumps({"total": 2, "items": [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]}, indent=2),
    ],
    ids=range(17),
)
def test_every_way_of_saving_gives_the_same_rows_whole_or_one_at_a_time(data, tmp_path):
    assert rows_of(data) == ROWS
    (tmp_path / "list").write_bytes(data.encode() if isinstance(data, str) else data)
    with unpacked(tmp_path / "list", tmp_path / "downloads") as (member,):
        (sheet,) = sheets_of(member.path, member.name)
        assert [[cell or None for cell in line.cells] for line in sheet.lines if any(line.cells)] == ROWS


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


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("between", [[], [["Василёк", "2"]], [[None, None], ["Василёк", "2"]]])
def test_two_stray_quotes_merge_no_rows(between, end):
    rows = [["Товар", "Номер"], ['"Ромашка', "1"], *between, ['Труба 3"', "3"], ["Кран", "4"]]
    assert rows_of(end.join(";".join(filter(None, row)) for row in rows)) == rows


@pytest.mark.parametrize(
    ("row", "end"),
    [(["1;\n2", "Чайник"], "\r\n"), (["Чайник;\nбелый", "1"], "\r\n"), (["Чайник", "1;\n2;\n3;\n4;\n5"], "\n")],
)
def test_a_cell_whose_lines_look_like_rows_stays_one_cell(row, end):
    rows = [["a", "b"], row, ["Кран", "4"], row]
    csv.writer(text := io.StringIO(), delimiter=";", lineterminator=end).writerows(rows)
    assert rows_of(text.getvalue().rstrip()) == rows


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("separator", ";,")
@pytest.mark.parametrize(
    "row",
    [
        *([cell, "Чай"] for cell in ("{0};\n{0}", "{0};{0}\n{0}", "{0}; чай\n{0} (соль)", "{0};\n{0};\n{0}")),
        *([cell, "{0}"] for cell in ("Чайник; белый\nмодель 2", "Сок 0,5 л\nяблочный")),
        ["Чай", "{0}\n{0};{0}"],
        *(["Чай", cell] for cell in ("{0}\nСоль;{0}\nСахар;{0}", "{0}\n{0};соль\n{0};сахар", "ДС\n1;{0}\n2;{0}")),
        ["{0};чай\n{0};соль\n{0}", "Набор"],
    ],
)
def test_a_quoted_cell_is_whole_where_its_line_ends_are_those_of_the_rows(row, separator, end):
    row = [cell.replace(";", separator).replace("\n", end).format("RU Д-CN.РА01.В.00001/24") for cell in row]
    rows = [["a", "b"], row, ["Кран", "4"]]
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator=end).writerows(rows)
    assert rows_of(text.getvalue()) == rows


@pytest.mark.parametrize("inner", [", ", ";", "\t", "|"])
@pytest.mark.parametrize("separator", ";,\t")
def test_the_marks_in_a_quoted_cell_do_not_choose_the_separator(separator, inner):
    models = "\n".join(f'модель "К{n}"{inner}220 В' for n in range(60))
    rows = [["Прайс 1", None, None], ["Товар", "Описание", "Номер"], *[["Чайник", models, "1"]] * 20]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    assert parse_tables(text.getvalue().encode(), "list", prose=True)[0].rows == rows


def test_quotes_that_never_close_are_read_in_one_pass():
    assert len(rows_of('a";"b\n' * 30_000)) == 30_000


@given(st.lists(st.lists(st.text('ab ;"\n', min_size=1).map("x{}".format), min_size=3, max_size=3), min_size=1))
def test_what_the_csv_module_writes_is_read_back(rows):
    csv.writer(text := io.StringIO(), delimiter=";").writerows([["a", "b", "c"], *rows])
    assert rows_of(text.getvalue())[1:] == rows


def test_an_exclamation_or_an_address_makes_no_column():
    for lines in (["Добрый день!", "Спасибо! Ждём!"], ["https://tsouz.belgiss.by/#!/tsouz/certifs/1/view"] * 2):
        assert rows_of("\n".join(lines)) == [[line] for line in lines]


def test_a_damaged_file_is_read_or_refused_and_never_crashes():
    old, new, chance = xlwt.Workbook(), openpyxl.Workbook(), random.Random(1)
    old.add_sheet("a").write(0, 0, "x")
    new.active.append(["x", 1])
    archive = zipfile.ZipFile(io.BytesIO(saved(new)))
    parts = {name: archive.read(name) for name in ("xl/workbook.xml", "xl/worksheets/sheet1.xml")}

    def spoilt(data):
        at = chance.randrange(len(data))
        return data[:at] + chance.randbytes(chance.choice([0, 1, 4])) + data[at + chance.choice([1, 4, 4000]) :]

    refused, whole = 0, {name: archive.read(name) for name in archive.namelist()}
    for _ in range(25):
        inside = [zipped(**whole | {name: spoilt(xml)}) for name, xml in parts.items()]
        for data in (*map(spoilt, (saved(old), zipped(**{"a.csv": CSV}), gzip.compress(CSV.encode()))), *inside):
            try:
                rows_of(data)
            except TableError:
                refused += 1
    assert refused > 60


def test_a_workbook_keeps_each_cells_type_and_place():
    moment = datetime.fromisoformat("2024-03-01 10:05:00")
    cells = ["046", 46, 1.23456789012345, date(2024, 3, 1), moment, time(10, 5), True, "1<2", "#N/A", " a "]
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
        (lambda: zipped(**{"a.csv": b"1" * (MOST_BYTES + 1)}), "when unpacked: the limit is 50 MB"),
        (lambda: zipped(mimetype="application/vnd.oasis.opendocument.spreadsheet"), "OpenDocument"),
        (lambda: b'{\n"items": [{"a": 1}', "JSON that is broken"),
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
