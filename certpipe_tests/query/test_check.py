import subprocess
from datetime import date, datetime, timedelta

import openpyxl
import pytest

from certpipe.model.document import Status
from certpipe.operations.checking import check_list
from certpipe.query.check import find_layout, pasted_tables
from certpipe.tabular import TableError, parse_tables, read_tables
from certpipe_tests.support.stock import FAR, SEEN, csv_rows, link, number, record, stock, today

ONE, TWO = number(1), number(2)


def layout_of(text, **options):
    return find_layout(parse_tables(text.encode(), "list"), **options)


def answers(app, *cells):
    text = "\n".join(["Товар\tНомер", *(f'x\t"{cell}"' for cell in cells)])
    return check_list(app.runtime(), layout_of(text)).answers


def verdicts(app, *cells):
    return [answer.verdict for answer in answers(app, *cells)]


def test_only_an_active_document_within_its_term_is_valid(app):
    expected = dict.fromkeys(Status, "ambiguous") | {
        Status.ACTIVE: "valid",
        **dict.fromkeys([Status.SUSPENDED, Status.PARTLY_SUSPENDED], "suspended"),
        **dict.fromkeys([Status.TERMINATED, Status.INVALID, Status.DELETED, Status.ARCHIVED], "terminated"),
    }
    stock(app, *(record(n, status=status) for n, status in enumerate(expected)))
    assert verdicts(app, *map(number, range(len(expected)))) == list(expected.values())


def test_the_last_day_is_valid_and_a_vanished_document_is_not(app):
    yesterday = today() - timedelta(1)
    stock(
        app,
        record(1, valid_until=today()),
        record(2, valid_until=yesterday),
        record(3, valid_until=None),
        record(4, valid_until=yesterday, status=Status.ARCHIVED),
        record(5, collected={"missing_since": SEEN}),
    )
    assert verdicts(app, *map(number, range(1, 6))) == ["valid", "expired", "valid", "expired", "ambiguous"]


def test_every_spelling_finds_the_number_as_registered(app):
    stock(app, record(1))
    spellings = [
        "  еаэс  n ru д-cn.ра01.в.00001/24 ",
        "EAEU № RU D-CN.PA01.B.00001/24",
        "RU Д-CN.РА01.В.00001/24",
        "RU Д-CN.РА01.В.00001_24_TEAPOT.pdf",
        f"Декларация {ONE} от 01.03.2024",
        link(1),
        "pub.fsa.gov.ru/rds/declaration/view/1/product",
        f"{ONE} {link(1)}",
    ]
    whole = ("valid", ONE, "active", date(2024, 3, 1), FAR, "ООО «Фирма 1»", link(1), SEEN, "", "unknown", *[""] * 5)
    assert answers(app, *spellings) == [whole] * len(spellings)


def test_another_series_year_register_or_site_is_no_match(app):
    stock(app, record(1))
    others = [
        number(1, "РОСС"),
        number(1, year=23),
        number(1).replace("РА01", "РА02"),
        link(11),
        link(1).replace("rds/declaration", "rss/cert"),
    ]
    found = answers(app, *others, link(1).replace("fsa.gov.ru", "example.com"), "Отказное письмо", "")
    assert [answer.verdict for answer in found] == ["not in our copy"] * 5 + ["unreadable"] + ["no document"] * 2
    assert {answer.number_as_registered for answer in found} == {""}
    assert "says nothing against the document" in found[0].note


def test_a_number_of_several_documents_is_ambiguous_and_a_link_settles_it(app):
    stock(app, record(1), record(11, number=number(1, "РОСС")), record(2), record(12, number=TWO))
    found = answers(app, ONE.removeprefix("ЕАЭС N "), ONE, TWO, link(12))
    assert [answer.verdict for answer in found] == ["ambiguous", "valid", "ambiguous", "valid"]
    assert found[0].number_as_registered == ""
    assert number(1, "РОСС") in found[0].note


def test_the_newest_version_decides_and_a_lesser_source_is_passed_over(app):
    stock(app, record(1), record(2))
    later = SEEN + timedelta(1)
    stock(app, record(1, seen=later, status=Status.SUSPENDED), record(2, seen=later, number=number(3)))
    stock(app, record(9, number=ONE, collected={"superseded": True}), source="eaeu")
    assert verdicts(app, ONE, TWO, number(3)) == ["suspended", "not in our copy", "valid"]


def test_several_numbers_in_a_cell_get_the_worst_verdict(app):
    stock(app, record(1), record(2, status=Status.TERMINATED))
    found = answers(app, f"{ONE}; {TWO}", f"{ONE}\n{number(7)}", f"{ONE}, ЕАЭС RU Д-CN.01.12", f"{ONE} {ONE}")
    assert [answer.verdict for answer in found] == ["terminated", "not in our copy", "unreadable", "valid"]
    assert found[0].number_as_registered == f"{ONE}; {TWO}"
    assert f"{ONE}: valid; {TWO}: terminated" in found[0].note


def test_a_foreign_document_is_never_said_to_be_valid_in_russia(app):
    odd = "KZ-ODD/77-2024"
    stock(app, record(1, number="ЕАЭС KG417/046.Д.0000012", country="KG"), record(2, number=odd, country="KZ"))
    for answer in answers(app, "KG 417/46.д.0000012.", odd):
        assert answer.verdict == "valid"
        assert "status in Russia has no public source" in answer.note


def test_a_list_longer_than_one_parameter_is_answered_in_order(app):
    stock(app, *(record(n) for n in range(0, 3000, 3)))
    assert verdicts(app, *map(number, range(3000))) == ["valid", "not in our copy", "not in our copy"] * 1000


@pytest.mark.parametrize(
    ("text", "heading_row", "columns"),
    [
        (f"{ONE}\n{TWO}", None, [0]),
        (f"нет сертификата\n{ONE}", None, [0]),
        (f"Список номеров\n\nНомер\nмусор\n{ONE}", 2, [0]),
        (f"Прайс;;\n;;\n№;Товар;Док.\n1;Чай;нет\n2;Соль;{ONE}", 2, [2]),
        (f"Поставщик:;Луч;\nАртикул;Ссылка;РегистрационныйНомерСертификата\n7;{link(5)};{ONE}", 1, [2]),
        (f"Номер;Примечание\n{ONE};взамен {TWO}", 0, [0]),
        (f"Чай 100 г;нет\nСоль;{ONE}", None, [1]),
        (f"{ONE};{TWO}\n{TWO};", None, [0, 1]),
        ("Товар;Номер декларации\nЧай;нет", 0, [1]),
        (f"Номер\nОтказное письмо № 5\nnot a number\n{ONE}", 0, [0]),
        (f"Взамен {TWO};;\nДокумент;Товар;Цена\n{ONE};Чай;5", 1, [0]),
        (f"Взамен {TWO};;\nТовар;Цена;Документ\nЧай;5;{ONE}", 1, [2]),
        (f"Поставщик:;Луч;;\nСертификат:;{TWO};;\nТовар;Номер;Цена;Вес\nЧай;{ONE};5;1", 2, [1]),
        (f"Приложение к декларации {TWO}\nНомер\n{ONE}", 1, [0]),
        (f"Декларация {TWO}\n{ONE}", None, [0]),
        (f"Товар;Сертификат;№ таможенной декларации\nЧай;{ONE};-", 0, [1]),
    ],
    ids=range(16),
)
def test_the_headings_and_the_column_are_found_unaided(text, heading_row, columns):
    (layout,) = layout_of(text).sheets
    assert (layout.heading_row, layout.columns) == (heading_row, columns)


def test_a_row_without_a_number_is_read_from_its_other_columns(app):
    stock(app, record(1), record(2, status=Status.SUSPENDED))
    text = f"Сертификат;Декларация;Ссылка\n{ONE};;\nнет;{TWO};\n;;{link(2)}"
    assert check_list(app.runtime(), layout_of(text)).counts == {"valid": 1, "suspended": 2}


def test_two_columns_of_different_numbers_need_a_choice():
    text = f"Старый;Новый\n{ONE};{TWO}"
    with pytest.raises(TableError, match=r"Columns A \(Старый\) and B \(Новый\) hold different .* --column"):
        layout_of(text)
    assert {layout_of(text, column=name).description for name in ("новый", "b", "2")} == {"column B (Новый)"}
    with pytest.raises(TableError, match="no column 'Цена'"):
        layout_of(text, column="Цена")
    with pytest.raises(TableError, match="No column holds a document number"):
        layout_of("Товар;Цена\nЧай;5")


def test_a_workbook_comes_back_with_its_own_cells(app, tmp_path):
    stock(app, record(1))
    workbook = openpyxl.Workbook()
    workbook.active.append(["Как пользоваться"])
    rows = [
        ["Прайс", None, None, None],
        ["Код", "Цена", "Дата", "Номер"],
        ["0201100001", -1.5, datetime.fromisoformat("2024-05-01"), f" {ONE} "],
        [None] * 4,
        ["=1+1", 4607000000001, "<r><t>x</t></r>", "мусор"],
    ]
    for name in ("Май", "Июнь"):
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(tmp_path / "in.xlsx")
    tables = read_tables(tmp_path / "in.xlsx")
    layout = find_layout(tables, sheet="июнь")
    assert "never calculated were not read: column A of the sheet 'Июнь'" in layout.warnings[0]
    assert layout.warnings[1:] == ["The sheet 'Май' holds document numbers too, and was not checked."]
    check_list(app.runtime(), layout).write(tmp_path / "out.xlsx", "ru")
    result = openpyxl.load_workbook(tmp_path / "out.xlsx")["Июнь"]
    assert [list(row[:4]) for row in result.values] == rows
    assert [row[4] for row in result.values] == [None, "Результат проверки", "действителен", None, "номер не распознан"]
    assert (result["I3"].value.date(), result["K3"].hyperlink.target) == (FAR, link(1))


def test_the_command_writes_csv_for_russian_excel(app):
    stock(app, record(1))
    app.home.mkdir()
    (app.home / "in.csv").write_bytes(f"Товар,Скидка,Номер\r\n=cmd(),-5,{ONE}\r\n\r\nЧай,,{TWO}\r\n".encode("cp1251"))
    done = app.run("check", "in.csv", "--out", "out.csv")
    assert done.returncode == 0, done.stderr
    assert "column C (Номер)" in done.stdout
    assert (app.home / "out.csv").read_bytes().startswith("\ufeffТовар;Скидка;Номер;verdict;".encode())
    rows = csv_rows(app.home / "out.csv")
    assert rows[1][:8] == ["'=cmd()", "-5", ONE, "valid", ONE, "active", "01.03.2024", "31.01.2099"]
    assert [row[3] for row in rows[2:]] == ["", "not in our copy"]
    assert app.run("check", "in.csv", "--out", "in.csv").returncode == 2
    pasted = app.start("check", "-", "--out", "out.csv", stdin=subprocess.PIPE)
    pasted.communicate(ONE)
    assert [row[:2] for row in csv_rows(app.home / "out.csv")] == [["given", "verdict"], [ONE, "valid"]]


@pytest.mark.parametrize(
    ("heading", "cell", "verdict"),
    [
        ("СС", "ЕАЭС RU С-RU.РА01.В.0011/25", "ambiguous"),
        ("Доп. документ", "00002/24", "ambiguous"),
        ("Примечание", "также 00002/24", "ambiguous"),
        ("Примечание", f"{ONE}, 2/24", "ambiguous"),
        ("Примечание", "по заказу 12345/24, ТР ЕАЭС 037/2016, орган РОСС RU.0001.11АБ01", "valid"),
        ("Артикул", "12345/24", "valid"),
        ("Цена", "123456", "valid"),
    ],
)
def test_an_unread_number_in_another_column_keeps_the_row_from_valid(app, heading, cell, verdict):
    stock(app, record(1))
    layout = layout_of(f"Товар\tДС\t{heading}\nчай\t{ONE}\t{cell}\nсоль\t{ONE}\t\nмёд\t{ONE}\t")
    assert [answer.verdict for answer in check_list(app.runtime(), layout).answers] == [verdict, "valid", "valid"]


def test_a_link_swallows_nothing_that_follows_it(app):
    stock(app, record(1), record(2, status=Status.TERMINATED), record(11))
    glued = [f"{link(1)}{gap}{link(2)}" for gap in ("|", "", "/")]
    glued += [f"{link(1)}({TWO})", f"{link(1)}_RU_D-CN.PA01.B.00002/24"]
    assert verdicts(app, *glued) == ["terminated"] * 5
    assert verdicts(app, f"({link(1)})", f"{link(1).removesuffix('/common')} {link(11)}") == ["valid"] * 2


def test_a_date_glued_to_the_year_does_not_hide_the_year(app):
    stock(app, record(1))
    assert verdicts(app, f"{number(1, year=23)}.01.03.2023", f"{ONE}.01.03.2024") == ["not in our copy", "valid"]


def test_what_is_no_second_number_leaves_a_row_valid(app):
    stock(app, record(1))
    others = [
        *("ТР ТС 010", "ТР ТС 004, 020", "ТР ЕАЭС 037/16", "TP TC 004/2011; 020/2011", "10000010/010224/0000001/01"),
        *("ГТД 10702070/010224/3012345", "партия 651216", "сер. A651216", "12500.00", "1 250,50", "585.06"),
    ]
    cells = [form.format(ONE, other) for other in others for form in ("{0}, {1}", "{1} ({0})")]
    cells += [f"651216^{ONE}^30.09.2035^80117", f"651216!{ONE}!12"]
    assert [cell for cell, verdict in zip(cells, verdicts(app, *cells), strict=True) if verdict != "valid"] == []
    assert "valid" not in verdicts(app, f"{ONE}^00002/24", f"{ONE}, ТР ТС 004, 00002/24", f"{ONE}, 10002.24")


def test_a_row_with_no_document_or_one_of_another_register_says_so(app):
    stock(app, record(1), record(2, number="BY/112 03.12. 120.01 00002"))
    none = ["нет", "—", "б/н", "Не подлежит сертификации", "Отказное письмо № 123/24 от 01.02.2024", "N/A"]
    elsewhere = [
        *("RU.77.01.99.015.Е.001501.01.25", "СГР KZ.16.01.98.003.E.000123.02.19 от 01.02.2019", "РЗН 2015/1234"),
        *("ФСЗ 2011/09876", "ЛП-001234", "П N012345/01", "ТС RU Е-RU.МТ02.00123.Р1", "BY/112 03.12. 120.01 00009"),
        *("РОСС RU.32001.04ИБФ1.ОСП28.12345", "https://nsi.eaeunion.org/portal/1995/card/1"),
        f"{ONE}; RU.77.01.99.015.Е.001501.01.25",
    ]
    assert verdicts(app, ONE, *none)[1:] == ["no document"] * len(none)
    assert verdicts(app, *elsewhere) == ["another register"] * len(elsewhere)
    assert verdicts(app, "см. приложение", "нет, 00002/24", "BY/112 03.12.120.01 00002") == [
        *("unreadable", "unreadable", "valid")
    ]
    text = f"Товар;Декларация;СГР\nЧай;{ONE};{elsewhere[0]}\nСоль;;{elsewhere[0]}\nВсего понемногу;;5\nВсего:;;5"
    found = check_list(app.runtime(), layout_of(text)).answers
    assert [each and each.verdict for each in found] == ["valid", "another register", "no document", None]


def test_a_figure_in_brackets_is_a_footnote_unless_the_registry_spells_it_so(app):
    stock(app, record(1), record(11, number=f"{ONE} (11)", status=Status.TERMINATED), record(2))
    cells = [f"{ONE}(11)", f"Декларация {ONE} (11) от 01.03.2024", f"{ONE[7:]} (11), {TWO}", f"{ONE} (12)", ONE]
    assert verdicts(app, *cells) == ["terminated"] * 3 + ["valid"] * 2


def test_a_number_is_read_wherever_it_is_wrapped(app):
    stock(app, record(1, status=Status.TERMINATED), record(2), record(3, number=number(1, year=23)))
    halves = [(f"Декларация {ONE[:at]}".strip(), ONE[at:].strip()) for at in range(4, len(ONE))]
    text = "".join(f"{first}\n{second}\n{TWO}\n" for first, second in halves)
    found = [each.verdict for each in check_list(app.runtime(), layout_of(text)).answers]
    assert found == ["terminated", "terminated", "valid"] * len(halves)
    assert set(verdicts(app, *map("\n".join, halves))) == {"terminated"}
    assert check_list(app.runtime(), layout_of(f"1. {TWO[:-3]}\n2. {TWO}")).counts == {"valid": 2}


@pytest.mark.parametrize("mark", [",", ", ", "; ", "\t", ",\n"])
def test_pasted_numbers_are_a_row_each(mark):
    numbers = [*map(number, range(15)), f"{number(15)}, 00016/24"]
    (table,) = pasted_tables(mark.join(numbers), "text")
    assert table.rows == [[each] for each in numbers]
    assert len(pasted_tables(f"Товар;Сертификат;Декларация\nЧай;{ONE};{TWO}", "text")[0].rows) == 2


def test_a_short_serial_names_the_likely_document_and_is_never_valid(app):
    stock(app, record(17), record(1234), record(5), record(55, number=number(5).replace("0000", "")))
    short = [number(17).replace(".000", ".", 1), "RU D-CN.PA01.B.1234/24", number(18).replace(".000", ".", 1)]
    found = answers(app, ONE, *short, number(5).replace("0000", ""))[1:]
    assert [each.verdict for each in found] == ["ambiguous", "ambiguous", "unreadable", "valid"]
    assert f"With zeros in front it is {number(17)} (valid, {link(17)})" in found[0].note
    assert found[3].url == link(55)


def test_a_list_that_is_looked_up_without_its_series_keeps_them_apart(app, monkeypatch):
    monkeypatch.setattr("certpipe.store.records.matches._MOST_INDEXED", 0)
    stock(app, record(1), record(11, number=number(1, "РОСС"), status=Status.TERMINATED), record(2))
    cells = [ONE, number(1, "РОСС"), ONE.removeprefix("ЕАЭС N "), number(2, "РОСС"), TWO.removeprefix("ЕАЭС N ")]
    assert verdicts(app, *cells) == ["valid", "terminated", "ambiguous", "not in our copy", "valid"]
