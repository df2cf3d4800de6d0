"""A series, a year or a second serial in a column of its own, and the ordinary columns that look like them."""

from certpipe.model.document import Status
from certpipe.operations.checking import check_list
from certpipe.query.check import find_layout
from certpipe.tabular import parse_tables
from certpipe_tests.support.stock import number, record, stock

ONE, TWO = number(1), number(2)
NO_SERIES, NO_YEAR = ONE.removeprefix("ЕАЭС N "), ONE.removesuffix("/24")
BARE = NO_SERIES.removesuffix("/24")
_NO_NUMBER = ("no document", "unreadable")  # as a heading is, where it is not known for one


def wrong(app, lists, **options):
    """The lists whose first number has another verdict than the one that they are given with."""
    stock(app, record(1), record(3), *(record(n, status=Status.TERMINATED) for n in (2, 50002)))
    runtime = app.runtime()

    def first(text):
        answers = check_list(runtime, find_layout(parse_tables(text.encode(), "list", prose=True), **options)).answers
        return next(each.verdict for each in answers if each and each.verdict not in _NO_NUMBER)

    found = {text: first(text) for text in lists}
    return {text: verdict for text, verdict in found.items() if verdict != lists[text]}


def test_a_series_or_a_year_of_another_document_is_not_valid(app):
    lists = [
        *(f"Серия;Номер\n{series};{NO_SERIES}" for series in ("ТС", "росс", "TC N", "ТС № RU")),
        f"ТС;{NO_SERIES}",
        f"Тип;Товар;Номер\nРОСС RU;Чай;{NO_SERIES.removeprefix('RU ')}",
        f"Номер;Система\n{NO_SERIES.replace('РА01', 'РАО1')};ТС",
        f"Серия;Сертификат;Серия;Декларация\nЕАЭС;{NO_SERIES};ТС;{number(3).removeprefix('ЕАЭС N ')}",
        *(f"Номер;Год\n{NO_YEAR};{year}" for year in ("23", "2023", "/23", "2023 г.", "2023.0", "2 023")),
        *(f"{heading};Товар;Номер\n2023;Чай;{NO_YEAR}" for heading in ("Год регистрации", "Year of issue")),
        f"{NO_YEAR};23",
        f"{NO_YEAR};/;23",
        *(f"Номер;Дата регистрации\n{NO_YEAR};{day}" for day in ("01.03.2023", "2023-03-01", "1.3.23")),
        f"Серия;Номер;\nЕАЭС;{BARE};23",
    ]
    assert wrong(app, dict.fromkeys(lists, "ambiguous")) == {}


def test_a_series_or_a_year_in_the_heading_counts_for_each_number_under_it(app):
    others = [("Декларация ТС", NO_SERIES), ("Номер (РОСС RU …)", NO_SERIES), ("ТС N", BARE)]
    others += [(heading, NO_YEAR) for heading in ("Декларации 2023 года", "Номер (…/23)", "ДС ЕАЭС, 2023")]
    own = [("Декларация ТС", ONE), ("Декларации 2023 года", ONE), ("ДС ЕАЭС 2024", BARE), ("ДС ТС/ЕАЭС", NO_SERIES)]
    own += [(heading, BARE) for heading in ("Декларация ТР ТС", "ДС по ТР ЕАЭС 047/2018", "Номер на 01.03.2023")]
    lists = {
        f"{heading}\nнет\n{cell}" if alone else f"Товар;{heading}\nЧай;{cell}": verdict
        for verdict, cases in (("ambiguous", others), ("valid", own))
        for heading, cell in cases
        for alone in (False, True)
    }
    assert wrong(app, lists) == {}


def test_figures_behind_a_number_are_serials_unless_they_are_known_to_be_something_else(app):
    headings = ("Прочее", "Номер документа", "Продолжение", "Misc")
    lists = {f"Номер;{heading}\n{ONE};{cell}": "ambiguous" for heading in headings for cell in ("50002", "77777", "2")}
    lists[f"Номер;Прочее\n{ONE};50002\n{ONE};50003\n{ONE};нет"] = "ambiguous"
    lists[f"Номер;Прочее\n{ONE};2\n{ONE};\n{ONE};37\n{ONE};"] = "ambiguous"
    lists[f"Номер;Москва\n{ONE};2\n{ONE};1500\n{ONE};12\n{ONE};7"] = "valid"
    lists[f"Номер;Москва\n{ONE};50002\n{ONE};99,50\n{ONE};120,00\n{ONE};7"] = "valid"
    lists[f"Номер;Дата;Прочее\n{ONE};01.03.2024;50002"] = "valid"
    assert wrong(app, lists) == {}


def test_a_quoted_cell_of_numbers_gets_the_worst_verdict_though_its_lines_look_like_rows(app):
    lists = [f'Товар;Номер\nЧай;"{ONE}\nСоль;{TWO}\nСахар;{ONE}"', f'Номер;Товар\n"{ONE};чай\n{TWO};соль\n{ONE}";Набор']
    assert wrong(app, dict.fromkeys(lists, "terminated")) == {}


def test_parts_count_when_the_column_is_named(app):
    lists = {f"Серия;Номер;Год\n{row}": "ambiguous" for row in (f"ТС;{BARE};24", f"ЕАЭС;{BARE};23")}
    assert wrong(app, lists, column="Номер") == {}


def test_a_second_serial_is_checked(app):
    lists = [
        *(
            f"Товар;Номер\nЧай;{ONE};{serial}"
            for serial in ("00002", "50002", "00009", "В.00002", "00003;00002", ";00002", "1002", "00002-24")
        ),
        *(f"Номер;{heading}\n{ONE};50002" for heading in ("Номер 2", "Доп. номер", "Второй документ", "СС")),
        f"Номер;Дата;Номер 2\n{ONE};01.03.2024;2",
        f"Номер;Примечание\n{ONE};и 00002\n{ONE};",
        f"Товар,Номер,Цена\nЧай,{ONE}, 00002,150\nСоль,{ONE},20",
        f"{ONE};00002",
        f"Номер 2;Год;Номер\n00002;2024;{BARE}",
        f"Товар, Номер, Номер 2\nЧай, {ONE}, 50002.0",
        f"Номер;Примечание\n{ONE};00002\n{ONE};взамен {number(12345)}",
        f"{ONE};50002\n{ONE};",
    ]
    assert wrong(app, dict.fromkeys(lists, "ambiguous")) == {}


def test_parts_that_agree_and_ordinary_columns_leave_the_verdict(app):
    ordinary = {
        "Артикул": "00002",
        "Инв. номер": "00002",
        "Серийный номер": "50002",
        "Остаток, шт.": "50002",
        "№": "2",
        "Кол-во": "23",
        "Цена": "50002",
        "Цена 2": "50002",
        "Вес": "0,00002",
        "Год выпуска": "2023",
        "Год окончания": "2029",
        "Year of make": "2023",
        "Дата регистрации": "01.03.2024",
        "Дата поставки": "01.03.2025",
        "Рынок": "ЕАЭС",
    }
    lists = [
        *(f"Декларация;{name}\n{each};{cell}" for name, cell in ordinary.items() for each in (ONE, NO_SERIES, BARE)),
        f"Серия;Номер;Год;Номер 2\nЕАЭС N;{BARE};2024;00003",
        f"Регламент;Номер;Год\nТС;{ONE};2023",
        f"10001;{ONE};50002;23;2023\n10002;{ONE};12500;5;2021",
        f"{ONE};0000002",
        f"Серия;Номер\nЕАЭС;{NO_SERIES}, 00003/24",
        f"Товар;Номер\nЧай;{ONE};2023",
        f"Товар;Номер\nЧай;{ONE};01.03.2024",
        f"Номер;ДС\n{ONE};1",
        f"{NO_YEAR};23\n{NO_YEAR};5",
        f"{ONE};50002\n{ONE};150\n{ONE};",
        f"Номер;\n{ONE};партия 00002",
        f"Номер;\n{ONE};50002,50",
    ]
    assert wrong(app, dict.fromkeys(lists, "valid") | {f"Серия;Номер;\nТС;{TWO};00001": "terminated"}) == {}
