import random
import re
from datetime import date

import pytest

from certpipe.model.document import Party, Product, Production, Status
from certpipe.model.errors import UsageError
from certpipe.query import words
from certpipe.query.filters import Filters
from certpipe.query.market.documents import Counted
from certpipe.query.market.selection import Selection
from certpipe.query.search import Search
from certpipe_tests.support.stock import number, record, stock


def test_each_filter_finds_its_documents(app):
    stock(
        app,
        record(1, product="Чай зелёный (100%)", hs_codes=["0902100001"], regulations=["ТР ТС 021/2011"]),
        record(2, products=[Product(brand="Acme")], hs_codes=["8409", "7309"], status=Status.SUSPENDED),
        record(3, manufacturer=Party(name="Ёлка Ltd", tax_id="77", country="CN"), valid_until=date(2025, 1, 1)),
        record(4, body_code="RA.RU.11АБ01", body_name="Орган «Тест»", registered_on=date(2024, 4, 1), country="KG"),
    )
    stock(app, record(5, number=number(1), collected={"superseded": True}), source="eaeu")
    cases = [
        ({}, "4123"),
        ({"number": "ru d-cn.pa01.b.00001_24"}, "1"),
        ({"number": "00002/24"}, "2"),
        ({"number": "RU Д-CN.РА01.В.00003"}, "3"),
        ({"number": "PA01"}, "4123"),
        ({"number": number(1, "РОСС")}, ""),
        ({"number": "%"}, ""),
        ({"company": 'ооо "фирма 2"'}, "2"),
        ({"company": "елка"}, "3"),
        ({"company": "' OR 1=1 -- \\"}, ""),
        ({"tax_id": "0100000004"}, "4"),
        ({"tax_id": "77"}, "3"),
        ({"product": "ЗЕЛЕН чай (100%)"}, "1"),
        ({"product": "acme"}, "2"),
        ({"product": ".*"}, ""),
        ({"hs": "09"}, "1"),
        ({"regulation": "TP TC 21/2011"}, "1"),
        ({"regulation": "21/2011"}, "1"),
        ({"body": "тест"}, "4"),
        ({"body": "ra.ru.11аб01"}, "4"),
        ({"status": "valid"}, "41"),
        ({"status": "active"}, "413"),
        ({"status": "expired"}, "3"),
        ({"status": "Suspended", "hs": "73"}, "2"),
        ({"kind": "certificates"}, ""),
        ({"country": "kg"}, "4"),
        ({"made_in": "CHN"}, "3"),
        ({"source": "eaeu"}, "5"),
        ({"registered_from": "01.04.2024"}, "4"),
        ({"registered_to": "2024-03-01", "expires_from": "2025-01-01", "expires_to": "2025-01-01"}, "3"),
    ]
    for typed, expected in cases:
        found = Search(app.database, Filters.read(typed)).page(0)
        assert ("".join(row["source_id"] for row in found.rows), found.total) == (expected, len(expected)), typed


def test_the_index_finds_what_reading_every_product_would(app):
    chance = random.Random(7)
    parts = ["Ёж", "еж", "ЧАЙ", "ник", "Ab", "12", "№", "«", "»", "-", "_", "/", ", ", " ", " ", "\u00a0", "茶"]
    texts = [("".join(chance.choices(parts, k=12)), "".join(chance.choices(parts, k=3))) for _ in range(60)]
    texts += [(f"модель{n}", "") for n in range(400)] + [("я" * 20_000 + "хвост", ""), ("DEMİR-ÇELİK", "")]
    stock(app, *(record(n, product=text, products=[Product(brand=brand)]) for n, (text, brand) in enumerate(texts)))
    plain = [" ".join(pair).lower().replace("ё", "е") for pair in texts]
    typed = ["ЧАЙ", "айник", "b1", "12_", "№1", "茶 ник", "ник/ b", "-", "модель", "модель39", "хвост", "нет"]
    for text in [*typed, "DEMİR-ÇELİK"]:
        expected = sum(all(word in product for word in text.lower().split()) for product in plain)
        assert Search(app.database, Filters.read({"product": text})).page(0).total == expected, text


def test_a_product_is_found_however_its_words_are_punctuated(app):
    stock(app, record(1, product="Чайники электрические, т.м. L'Oreal; кофе–машины KT-200"), record(2, product="Чай"))
    for text in ("L’Oreal", "кофе-машины", "чайники, электрические", "Чайники.", "(kt–200)"):
        assert Search(app.database, Filters.read({"product": text})).count() == 1, text


def test_a_look_alike_letter_hides_no_product_and_makes_no_word_of_the_other_alphabet(app):
    stock(app, record(1, product="Стол G138ХL, Mоno, КТ200, ВА-47, кoфе"), record(2, product="Copper"))
    for text, count in (("G138XL", 1), ("mono", 1), ("KT200", 1), ("BA-47", 1), ("кофе", 1), ("сор", 0)):
        assert Search(app.database, Filters.read({"product": text})).count() == count, text


@pytest.mark.parametrize("most_tokens", [300, 1])
def test_a_word_finds_its_other_endings_and_no_stranger_with_its_stem(app, monkeypatch, most_tokens):
    monkeypatch.setattr("certpipe.query.words._MOST_TOKENS", most_tokens)
    texts = (
        "Лифт пассажирский",
        "Части «лифтов»",
        "Кабели, ёлка",
        "Воды минеральные",
        "Водонагреватель, завод",
        "Игрушки",
        "Футболок",
    )
    stock(app, *(record(n, product=text) for n, text in enumerate(texts)))
    for text, count in (
        ("лифты", 2),
        ("пассажирские лифты", 1),
        ("кабель", 1),
        ("елки", 1),
        ("вода", 1),
        ("игрушек", 1),
        ("футболка", 1),
    ):
        assert Search(app.database, Filters.read({"product": text})).count() == count, text


def test_the_words_of_a_product_that_was_corrected_are_not_found(app):
    stock(app, record(1, product="Чайник", products=[Product(brand="Acme")]))
    stock(app, record(1, product="Самовар"))
    totals = [Search(app.database, Filters.read({"product": text})).count() for text in ("чайн", "acm", "вар")]
    assert totals == [0, 0, 1]


def test_a_large_store_counts_its_newest_documents_if_they_fill_the_page_and_says_since_when(app, monkeypatch):
    monkeypatch.setattr("certpipe.query.search.NEWEST_SEARCHED", 100)
    made = (
        record(n, product="Чай" if n % 50 else "Чай с мятой", registered_on=date(2024, 1 + n // 60, 5))
        for n in range(240)
    )
    stock(app, *made)
    app.build_market()
    tea, mint = (Search(app.database, Filters.read({"product": text})) for text in ("чай", "мят"))
    pages = [tea.page(page) for page in range(5)]
    assert [(each.total, each.since) for each in pages] == [(120, date(2024, 3, 1))] * 2 + [(240, None)] * 3
    assert sorted(int(row["source_id"]) for each in pages for row in each.rows) == list(range(240))
    counted = mint.page(0), tea.page(0, tea.count()), Search(app.database, Filters()).page(0)
    assert [(each.total, each.since) for each in counted] == [(5, None), (240, None), (240, None)]


def test_pages_neither_repeat_nor_skip(app):
    stock(app, *map(record, range(120)))
    search = Search(app.database, Filters())
    assert sorted(int(row["source_id"]) for page in range(4) for row in search.page(page).rows) == list(range(120))


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"hs": "чай"}, "not an HS code"),
        ({"regulation": "food"}, "not one regulation"),
        ({"status": "ok"}, "no status 'ok'. Give one of: valid, expired, active"),
        ({"country": "Атлантида"}, "not a country"),
        ({"made_in": "Китай, Турция"}, "not a country"),
        *(({"tax_id": text}, "not one tax id") for text in ("ООО Луч", "0100000001, 0100000002", "7,70701E+09")),
        ({"production": "mass"}, "no production 'mass'. Give one of: serial, batch, single"),
        ({"source": "xx"}, "no source 'xx'"),
        ({"registered_from": "31.02.2024"}, "not a date"),
        ({"expires_from": "2024-02-02", "expires_to": "2024-02-01"}, "Swap the dates"),
        ({"number": "1" * 301}, "at most 300 characters"),
    ],
)
def test_a_filter_that_could_only_find_nothing_is_refused(typed, message):
    with pytest.raises(UsageError, match=message):
        Filters.read(typed)


def test_what_people_type_is_found_and_what_is_left_out_is_counted(app):
    kettle = [Product(name="Чайник электрический", model="KT-200")]
    stock(
        app,
        record(1, applicant=Party(name="ОБЩЕСТВО С ОГРАНИЧЕННОЙ ОТВЕТСТВЕННОСТЬЮ «РОМАШКА»", ogrn="1027700000019")),
        record(2, applicant=Party(name="Выдумкин Пётр Ильич"), product="Приборы бытовые", products=kettle),
        record(3, number="ЕАЭС KG417/046.Д.0000012", country="KG", manufacturer=Party(name="Tea", country="CN")),
    )
    cases = [
        ({"company": 'ООО "Ромашка"'}, "1"),
        ({"company": "ИП Выдумкин"}, "2"),
        ({"company": "ОГРН 1027700000019"}, "1"),
        ({"tax_id": "1027700000019"}, "1"),
        ({"number": "https://pub.fsa.gov.ru/rds/declaration/view/2/common"}, "2"),
        ({"number": "046.Д.0000012"}, "3"),
        ({"number": "KG417/046"}, "3"),
        ({"product": "чайник"}, "2"),
        ({"product": "kt-200"}, "2"),
    ]
    searches = [Search(app.database, Filters.read(typed)) for typed, _ in cases]
    assert ["".join(row["source_id"] for row in each.page(0).rows) for each in searches] == [ids for _, ids in cases]
    assert Search(app.database, Filters(made_in="CN")).left_out()[0].startswith("2 other documents name no country")


@pytest.mark.parametrize(("built", "most"), [(False, 1000), (True, 1000), (True, 1)])
def test_a_company_is_found_however_its_name_is_typed_and_exact_matches_come_first(app, monkeypatch, built, most):
    monkeypatch.setattr("certpipe.query.company_search.MOST_NAMES", most)
    names = [
        *('ОБЩЕСТВО С ОГРАНИЧЕННОЙ ОТВЕТСТВЕННОСТЬЮ "СФЕРА-АГРО"', "ООО «Ост»", "ООО «Остров»", "ООО «Восток»"),
        *("Федеральное государственное унитарное предприятие «Кедр»", "Fenlow Company Limited / Фенлоу Компани"),
        'ООО "1С"',
    ]
    stock(
        app,
        *(record(n, applicant=Party(name=name), registered_on=date(2024, 1, n + 1)) for n, name in enumerate(names)),
    )
    if built:
        app.build_market()
    cases = dict.fromkeys(("Сфера-Агро, ООО", "Сфера–Агро,", 'OOO "сфераагро"', "агро", "Sfera"), "0")
    cases |= {"ООО «Ост»": "12", "ФГУП Кедр": "4", "Fenlow Co., Ltd": "5", "Фенлоу": "5", "%": "", "Агро Кедр": ""}
    cases["ООО 1C"] = "6"
    searches = {typed: Search(app.database, Filters.read({"company": typed})) for typed in cases}
    assert {typed: "".join(row["source_id"] for row in each.page(0).rows) for typed, each in searches.items()} == cases
    assert b"".join(searches["ООО «Ост»"].stream(["source_id"], "TSV", 2)).split() == [b"1", b"2"]


def test_a_short_name_and_a_full_one_find_each_other(app):
    names = ["АО «Научно-производственное предприятие «Луч»", "ООО «ТД Луч»", "ООО Торговый дом «Луч»", "ООО «Луч»"]
    stock(app, *(record(n, applicant=Party(name=name)) for n, name in enumerate(names)))
    app.build_market()
    for typed, expected in {"АО НПП Луч": "0", "ТД «Луч»": "12", "Торговый дом Луч": "21", "НПО Луч": ""}.items():
        found = Search(app.database, Filters.read({"company": typed})).page(0)
        assert "".join(row["source_id"] for row in found.rows) == expected, typed


def test_capitals_find_the_words_that_they_are_the_initials_of(app):
    colony = "Федеральное казённое учреждение «Исправительная колония № {} управления федеральной службы»"
    names = [colony.format(6), colony.format(22), "ФКУ ИК-6", "ООО «Жилищно-строительный кооператив Юг»"]
    stock(app, *(record(n, applicant=Party(name=name)) for n, name in enumerate(names)))
    for typed, expected in {"ФКУ ИК-6": "20", "ИК №22 УФС": "1", "ЖСК Юг": "3", "Уфс": ""}.items():
        found = Search(app.database, Filters.read({"company": typed})).page(0)
        assert "".join(row["source_id"] for row in found.rows) == expected, typed


def test_each_id_of_a_company_finds_all_its_documents(app):
    inn, ogrn = "0080715964", "1027700000019"
    shown = [{"tax_id": inn}, {"ogrn": ogrn}, {"tax_id": inn, "ogrn": ogrn}, {}]
    stock(app, *(record(n, applicant=Party(name="ООО «Луч»", country="RU", **ids)) for n, ids in enumerate(shown)))
    app.build_market()
    stock(app, record(4, manufacturer=Party(tax_id=inn, ogrn=ogrn)))
    alone = (inn, f"ИНН {inn}", f"{inn}/770101001", f"ИНН/КПП: {inn} 770101001", f"ОГРН {ogrn}", "0080 715 964")
    for typed in (*alone, inn[1:], f"ООО «Луч», ИНН {inn}, ОГРН {ogrn}"):
        for name in ("tax_id", "company"):
            found = Search(app.database, Filters.read({name: typed})).page(0)
            assert [row["source_id"] for row in found.rows] == list("0124"), (name, typed)


def test_headings_tails_countries_production_and_earlier_accreditations(app):
    german = {"number": "ЕАЭС N RU Д-DE.РА11.В.01858/26", "manufacturer": Party(name="Werk", country="DE")}
    stock(
        app,
        record(1, hs_codes=["8509"], production=Production.BATCH, body_code="РОСС RU.0001.11АГ21", **german),
        record(
            2,
            hs_codes=["8509400000"],
            body_code="RA.RU.11АГ21",
            body_name="Общество с ограниченной ответственностью «Серт»",
        ),
        record(3, hs_codes=["8509800000", "85"]),
    )
    for typed, expected in [
        ({"hs": "8509 40"}, "12"),
        ({"number": "DE.РА11.В.01858/26"}, "1"),
        ({"number": "Д-DE.РА11.В.01858/26"}, "1"),
        ({"number": "РА11.В.01858/26 от 01.03.2026"}, "1"),
        ({"made_in": "Германия"}, "1"),
        ({"production": "Batch"}, "1"),
        ({"body": "RA.RU.11АГ21"}, "12"),
        ({"body": "ООО Серт"}, "2"),
    ]:
        found = Search(app.database, Filters.read(typed)).page(0)
        assert "".join(row["source_id"] for row in found.rows) == expected, typed
    assert Search(app.database, Filters(hs="850940")).left_out() == [
        "1 of the documents found gives only the beginning of 850940, so it may cover other goods."
    ]


def test_the_newest_documents_are_the_same_however_old_the_market_tables(app):
    stock(app, *(record(n, registered_on=date(2024, 1 + n // 110, 1)) for n in range(220)))
    app.build_market()
    found = Search(app.database, Filters()).page(0)
    assert (found.rows[0]["source_id"], found.total) == ("110", 220)
    stock(app, *(record(n, registered_on=date(2023, 1, 1)) for n in range(110, 221)))
    found = Search(app.database, Filters()).page(0)
    assert (found.rows[0]["source_id"], found.total) == ("0", 221)


def test_namesakes_with_no_id_are_told_apart_by_their_regions_and_foreign_makers_are_not(app):
    addresses = ("190000, Россия, Санкт-Петербург", "Санкт-Петербург, 190 121", "650000, Россия, Кемерово")
    made = (
        record(
            n,
            applicant=Party(name="ООО «Вектор»", country="RU", address=address),
            manufacturer=Party(name="Fenlow Co., Ltd", country="CN", address=f"{n}15000, Ningbo"),
        )
        for n, address in enumerate(addresses)
    )
    stock(app, *made)
    app.build_market()
    counts = app.database.rows("SELECT country, document_count FROM companies ORDER BY ALL")
    assert list(map(tuple, counts)) == [("CN", 3), ("RU", 1), ("RU", 2)]


def test_an_export_too_large_to_sort_has_the_records_columns_also_behind_a_figure(app):
    stock(app, record(1, hs_codes=["8509400000"]), record(2))
    app.build_market()
    counted = Counted.of(app.database, Selection(hs="8509"))
    assert b"".join(counted.stream(["source_id", "status"], "TSV", 10**7)) == b"1\tactive\n"


def test_a_word_with_marks_finds_it_with_any_or_none(app):
    texts = [
        "Насос ЭЦВ-6",
        "ЭЦВ 6",
        "ЭЦВ–6-10",
        "эцв6",
        "ЭЦВ 8, 6 шт.",
        "Молоко 3,2%",
        "Молоко 32 л",
        "Шины 205/55 R16",
    ]
    stock(app, *(record(n, product=text) for n, text in enumerate(texts)))
    for text, count in (("ЭЦВ-6", 4), ("молоко 3.2", 1), ("205/55R16", 1)):
        assert Search(app.database, Filters.read({"product": text})).count() == count, text


def test_a_filter_takes_the_spellings_that_people_use(app):
    tea = record(1, hs_codes=["0902300001"], regulations=["ТР ЕАЭС 040/2016"], body_code="РОСС RU.0001.11АЯ46")
    stock(app, tea, record(2, country="KG", body_code="046", status=Status.SUSPENDED, production=Production.BATCH))
    of_tea = (
        {"hs": "902300001"},
        {"regulation": "ТР ТС 040/2016"},
        {"body": "№ RA.RU.11АЯ46"},
        {"status": "Действует"},
    )
    others = ({"body": "KG417/046"}, {"body": "kg/046"}, {"kind": "Декларация", "production": "партия"})
    for typed in (*of_tea, *others):
        search = Search(app.database, Filters.read(typed))
        found = [row["source_id"] for row in search.page(0).rows]
        assert (found, search.left_out()) == (["1" if typed in of_tea else "2"], []), typed


@pytest.mark.parametrize("word", ["ёлка", "руки", "игрушек", "зелёные", "чайники", "электрические", "wifi6e", "ab"])
def test_each_spelling_and_each_form_of_a_word_holds_a_needle(word):
    needles, pattern = words._needles(word, spellings := words._spellings(word)), words._forms(word)
    stems = [stem for each in (word, word.replace("ё", "е")) for stem in (each[:-1], each[:-2], f"{each[:-2]}к")]
    forms = [stem + end for stem in stems for end in ("", "а", "ами", "ых", "ок")]
    forms = [form for form in forms if pattern and re.search(pattern.replace(r"\PL", r"\W"), form)]
    assert bool(forms) == (not word.isascii())
    assert all(any(needle in each for needle in needles) for each in (*spellings, *forms))
