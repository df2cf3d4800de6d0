"""Lists that have been worked in: formulas with branches, forwarded links, remarks, and a rearranged result."""

import io
import struct
import zipfile
from urllib.parse import quote

import openpyxl
import pytest
import xlsxwriter
import xlwt

from certpipe.model.document import Status
from certpipe.operations.checking import check_list
from certpipe.query.check import find_layout
from certpipe.tabular import TableError, parse_tables, read_tables
from certpipe.tabular.xlsx.formulas import formula_links
from certpipe_tests.support.stock import csv_rows, link, number, record, stock

ONE, TWO = number(1), number(2)
START, END = link(2).split("/2/")


@pytest.fixture
def check(app):
    stock(app, record(1), record(2, status=Status.TERMINATED))

    def run(given, **options):
        tables = parse_tables(given if isinstance(given, bytes) else given.encode(), "list")
        return check_list(app.runtime(), find_layout(tables, **options))

    return run


def verdicts(checked):
    return [answer and answer.verdict for answer in checked.answers]


def workbook(rows, part="", change=None):
    packed, changed = io.BytesIO(), io.BytesIO()
    with xlsxwriter.Workbook(packed, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.set_column(0, 0, 20)
        for place, row in enumerate(rows):
            sheet.write_row(place, 0, row)
    with zipfile.ZipFile(packed) as source, zipfile.ZipFile(changed, "w") as target:
        for name in source.namelist():
            target.writestr(name, change(source.read(name)) if name == part else source.read(name))
    return changed.getvalue()


@pytest.mark.parametrize("saved", [b"<v></v>", b"<v/>"])
def test_a_formula_that_gave_empty_text_is_an_empty_cell(check, saved):
    given = workbook(
        [["Товар", "Номер"], ["чай", f'=IF(A2="соль","{ONE}","")'], ["соль", ONE]],
        "xl/worksheets/sheet1.xml",
        lambda xml: xml.replace(b'"B2">', b'"B2" t="str">').replace(b"</f><v>0</v>", b"</f>" + saved),
    )
    assert verdicts(check(given)) == ["no document", "valid"]


def unsaved(rows):
    book, packed = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(packed)
    return packed.getvalue()


@pytest.mark.parametrize("written", [unsaved, workbook], ids=["with no value", "with a zero"])
def test_a_formula_that_was_never_calculated_is_worked_out_or_not_read(check, written):
    expected = {
        f'="{ONE}"': "valid",
        "=A3&B3": "terminated",
        '=CONCATENATE($A$2,"",B4)': "terminated",
        "=C2": "valid",
        f'=HYPERLINK("{link(1)}",C2)': "valid",
        f'=IF(A7="соль","{ONE}","")': "unreadable",
        f'=IF(A8="соль",HYPERLINK("{link(1)}"),"")': "unreadable",
        "=VLOOKUP(A9,Склад!A:B,2,0)": "unreadable",
        "=C2&C9": "unreadable",
        "=C11&C11": "unreadable",
    }
    checked = check(
        written([["Начало", "Конец", "Номер"], *([TWO[:15], TWO[15:], each] for each in expected)]), column="C"
    )
    assert verdicts(checked) == [*expected.values()]
    assert ["never calculated were not read: column C of" in each for each in checked.layout.warnings] == [True]
    with pytest.raises(TableError, match=r"never calculated.*No column holds"):
        check(written([["Товар", "Номер"], ["чай", "=Склад!A1"]]))


def test_a_filled_down_formula_with_no_value_is_worked_out_and_a_saved_zero_stays():
    def filled(xml):
        xml = xml.replace(b"<f>A1", b'<f t="shared" ref="B1:B2" si="0">A1').replace(b"<v>0</v>", b"<v/>", 2)
        return xml.replace(b"<f>A2</f>", b'<f t="shared" si="0"/>')

    given = workbook([[7, '=A1&" ""шт"""'], [8, "=A2"], [9, "=A3-9"]], "xl/worksheets/sheet1.xml", filled)
    assert [row[1] for row in parse_tables(given, "list")[0].rows] == ['7 "шт"', '8 "шт"', "#FORMULA!"]
    saved = workbook([[9, "=A1-9"]], "xl/workbook.xml", lambda xml: xml.replace(b' fullCalcOnLoad="1"', b""))
    assert parse_tables(saved, "list")[0].rows == [[9, 0]]


@pytest.mark.parametrize(
    ("formula", "shown", "address"),
    [
        (f'IF(A1>5,HYPERLINK("{link(1)}","реестр"),"нет")', "нет", None),
        (f'IF(A1>5,HYPERLINK("{link(1)}"),"нет")', "нет", None),
        (f'IF(A1>5,HYPERLINK("{link(1)}",TRIM(A1)),"")', None, None),
        (f'IFERROR(HYPERLINK("{link(1)}",TRIM(A1)),"")', "1", link(1)),
        (f'IF(A1="","",HYPERLINK("{link(1)}","№ "&A1))', "№ 1", link(1)),
        (f'IF(A1>5,HYPERLINK("{link(1)}","новая"),HYPERLINK("{link(2)}","старая"))', "старая", link(2)),
        (f'IF(A1>5,HYPERLINK("{link(1)}","тут"),HYPERLINK("{link(2)}","тут"))', "тут", f"{link(1)} {link(2)}"),
        (f'HYPERLINK("{START}/"&A1+1&"/{END}","тут")', "тут", f"{START}/"),
        (f'HYPERLINK("{link(2)}?from="&TRIM(A1),"тут")', "тут", f"{START}/2/"),
        (f'HYPERLINK(CONCATENATE("{START}/",Other!A1,"/{END}"),"тут")', "тут", None),
        (f'HYPERLINK(CONCATENATE("{START}/",A1)&"/{END}","тут")', "тут", link(1)),
    ],
    ids=range(11),
)
def test_a_link_formula_gives_only_the_address_that_the_cell_leads_to(formula, shown, address):
    xml = '<c r="B1"><f>{}</f></c>'.format(formula.replace("&", "&amp;").replace(">", "&gt;"))
    assert formula_links(xml.encode(), [[1, shown]]).get((0, 1)) == address


def test_a_cell_typed_over_a_filled_down_link_has_no_link():
    xml = (
        b'<c r="B1"><f t="shared" ref="B1:B3" si="0">HYPERLINK("x/"&amp;A1&amp;A$1,"y")</f></c>'
        b'<c r="B2" t="s"><v>0</v></c><c r="B3"><f t="shared" si="0"/></c>'
    )
    assert formula_links(xml, [[7, "y"], [8, "нет"], [9, "y"]]) == {(0, 1): "x/77", (2, 1): "x/97"}


def test_a_link_that_a_mail_service_has_wrapped_is_read(check):
    one, two = (f"https://safe.example.com/?url={quote(link(n), safe='')}&data=05%7C123456%7C0" for n in (1, 2))
    assert verdicts(check(f"Номер\n{one}\n{two}\n{ONE} {two}")) == ["valid", "terminated", "terminated"]


def test_a_sentence_elsewhere_does_not_overrule_the_rows_own_cell(check):
    rows = [f"нет;у аналога {ONE}", f"в работе;раньше была {ONE}", f"см. рядом;{ONE}", f";декларация {ONE}"]
    rows.insert(0, f";не подходит {ONE}")
    checked = check("\n".join(["Сертификат;Примечание", *rows, f"{ONE};"]))
    assert verdicts(checked) == ["ambiguous", "ambiguous", "ambiguous", "valid", "valid", "valid"]
    assert f"The row also names {ONE}" in checked.answers[0].note


@pytest.mark.parametrize("language", ["en", "ru"])
@pytest.mark.parametrize(
    "kept",
    [[0, 1, 2, 0, *range(3, 17)], [2, 0, 1, *range(3, 17)], [0, 1, 2, 3, 8], [0, 1, 2, 8, 10], [0, 1, *range(3, 17)]],
    ids=range(5),
)
def test_a_result_whose_columns_were_rearranged_is_not_taken_for_the_list(check, tmp_path, kept, language):
    out = tmp_path / "out.csv"
    check(f"Товар;Номер\nчай;{ONE}\nсоль;{TWO}\nмёд;{ONE}").write(out, language)
    rows = csv_rows(out)
    rows[1][1], rows[2][1] = "", ONE
    checked = check("\n".join("\t".join(row[n] for n in kept) for row in rows))
    assert verdicts(checked) == ["no document", "valid", "valid"]
    assert not checked.layout.sheets[0].fields
    assert "earlier result" in checked.layout.warnings[0]
    checked.write(out, language)
    once = csv_rows(out)
    check(out.read_bytes()).write(out, language)
    assert csv_rows(out) == once


def test_columns_of_ours_are_read_if_they_are_asked_for_or_all_that_is_left(check):
    assert verdicts(check(f"verdict;number_as_registered;url\nvalid;{TWO};{link(2)}")) == ["terminated"]
    assert verdicts(check(f"Номер;verdict;number_as_registered\n{ONE};valid;{TWO}", column="C")) == ["terminated"]
    assert verdicts(check(f"Сертификат;Номер по реестру\n{ONE};{TWO}")) == ["terminated"]
    assert verdicts(check(f"Номер;verdict;note\n{ONE};ok;и {TWO}")) == ["ambiguous"]


@pytest.mark.parametrize("seventh", ["Москва", "01.02.2026", ""])
def test_a_list_with_no_headings_and_statuses_of_its_own_loses_no_column(check, tmp_path, seventh):
    row = ["чай", ONE, "действителен", "1", "2", "3", "4", "5", "6", seventh, "склад"]
    check(";".join(row)).write(tmp_path / "out.csv", "en")
    assert csv_rows(tmp_path / "out.csv")[1][:12] == [*row, "valid"]


@pytest.mark.parametrize("ending", ["xlsx", "csv"])
def test_damage_that_only_writing_meets_is_named(check, tmp_path, ending):
    rows = [["Товар", "Номер"], ["чай", ONE]]
    broken = [workbook(rows, "xl/styles.xml", lambda xml: b"\n" + xml)]
    if ending == "xlsx":
        broken.append(workbook(rows).replace(b"Office Theme", b"Office Thyme"))
        broken.append(workbook(rows, "xl/worksheets/sheet1.xml", lambda xml: xml.replace(b' min="1"', b"")))
    for given in broken:
        checked = check(given)
        with pytest.raises(TableError, match="damaged"):
            checked.write(tmp_path / f"out.{ending}", "en")
        assert not (tmp_path / f"out.{ending}").exists()


def test_an_xls_keeps_its_links_to_scans_and_to_mail(check, tmp_path):
    def hlink(row, address):
        text = f"{address}\0".encode("utf-16-le")
        marks = "d0c9ea79f9bace118c8200aa004ba90b 02000000 03000000 e0c9ea79f9bace118c8200aa004ba90b"
        body = struct.pack("<4H", row, row, 0, 0) + bytes.fromhex(marks) + struct.pack("<I", len(text)) + text
        return struct.pack("<2H", 0x1B8, len(body)) + body

    addresses = ["https://example.com/сканы/RU%20Д-CN.РА01.В.00002_24.pdf", "mailto:sales@example.com"]
    book = xlwt.Workbook()
    sheet = book.add_sheet("Прайс")
    for row, text in enumerate(["Номер", ONE, ONE]):
        sheet.write(row, 0, text)
    sheet._Worksheet__panes_rec = lambda: b"".join(
        hlink(*each) for each in enumerate(addresses, 1)
    )  # xlwt has no links
    book.save(tmp_path / "in.xls")
    assert list(read_tables(tmp_path / "in.xls")[0].links.values()) == addresses
    checked = check((tmp_path / "in.xls").read_bytes())
    checked.write(tmp_path / "out.xlsx", "en")
    assert verdicts(checked) == ["ambiguous", "valid"]
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").active["A2"].hyperlink.target == addresses[0]


def test_a_suggestion_says_which_of_a_rows_documents_it_is_for(app, check):
    stock(app, record(3, status=Status.TERMINATED, replaced_by=ONE))
    several, alone = check(f"Номер\n{number(3)} {TWO}\n{number(3)}").answers
    assert several.note.endswith(f"its successor {ONE} is valid. It is in place of {number(3)}.")
    assert alone.note.endswith(f"its successor {ONE} is valid.")


def test_a_number_or_a_link_that_its_cell_disowns_is_not_valid(check):
    book = openpyxl.Workbook()
    cells = ["нет", "отказное письмо", "в работе", "открыть", "Сертификат", f"нет, у аналога {ONE}", f"см. {ONE}"]
    book.active.append(["Товар", "Сертификат"])
    for row, text in enumerate(cells, 2):
        book.active.append([f"Товар {row}", text])
        book.active.cell(row, 2).hyperlink = link(1) if row < 7 else None
    book.save(file := io.BytesIO())
    assert verdicts(check(file.getvalue())) == [*["ambiguous"] * 3, "valid", "valid", "ambiguous", "valid"]


def test_a_sheet_with_the_same_headings_is_checked_though_none_of_its_numbers_is_readable(check):
    book = openpyxl.Workbook()
    sheets = {"Посуда": ["нет", "Д-CN.03524"], "Техника": [ONE]}
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for row in (["Товар", "Сертификат"], *(["Кружка", cell] for cell in cells)):
            sheet.append(row)
    other = book.create_sheet("Текстиль")
    for row in (["Наименование", "Цена", "Декларация"], ["Плед", 900, "нет"]):
        other.append(row)
    guide = book.create_sheet("Справочник")
    for row in (["Виды документов", "Сертификат"], ["", "Декларация"]):
        guide.append(row)
    book.save(file := io.BytesIO())
    assert verdicts(check(file.getvalue())) == ["no document", "unreadable", "valid", "no document"]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["Товар;Бренд;Сертификат", "Масло;Total;", "Total;Total;нет", "Итог-М сейф;Lumo;"], ["no document"] * 3),
        (["Товар;Бренд;Сертификат", "1;2;3", "Total;;", "Чайники;Итого;"], [None] * 3),
        (["Чайник;Tervin;в работе"], ["unreadable"]),
        (["Чайник;Tervin;уточним", "Чайник;Tervin;нет"], ["no document"]),
    ],
)
def test_goods_are_told_from_totals_and_headings(check, lines, expected):
    assert verdicts(check("\n".join([*lines, f"Чайник;Tervin;{ONE}"]))) == [*expected, "valid"]
