"""The comparison of goods with a document, which needs no store."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from certpipe.language import said
from certpipe.query.check.fit.compare import best_fit, compare
from certpipe.query.check.fit.goods import FIELDS, Goods, fields_under
from certpipe.store.records.matches import Match
from certpipe_tests.support.stock import number

BARE = Match("ru", "declaration", "1", "", number(1), "RU", "valid", "active", None, None, False, "", "", None)
KETTLE = BARE._replace(
    product="Чайники электрические бытовые, 1700 мл",
    brands="Торговые марки: «Ёлочка», «Brightway»",
    models="AB-125, KT 40/2, Z9",
    gtins="04600000000015",
    hs_codes="8516797000; 0902100001",
    manufacturer_name='"NINGBO LUMORA ELECTRIC APPLIANCE CO., LTD."',
    manufacturer_country="CN",
    registered_on=date(2024, 3, 1),
    valid_until=date(2029, 2, 28),
)
EXCEPTIONS = [
    *("кроме моделей: TX-500", "кроме TX-400, TX-500", "кроме моделей TX-400; TX-500", "кроме:\nTX-400\nTX-500"),
    *("исключая TX-500", "за искл. TX-500", "но не TX-500", "модель TX-500 исключена", "TX-500 не входит"),
]
EXPECTED = {
    "matches": {
        "brand": ["ЕЛОЧКА", '"ёлочка"', "Bright Way", "ВRIGНТWАY", "Yolochka", "ТМ Brightway", "Ёлочка (Yolka)"],
        "model": ["ab125", "АВ 125", "KT-40/2", "модель AB-125", "AB–125"],
        "article": ["AB-125"],
        "gtin": ["4600000000015", "4 600000 000015", "4600000000015.0", "2000000000015; 4600000000015"],
        "manufacturer": [
            *("Ningbo Lumora Electric Appliance", "ningbo lumora electric appliance co ltd", "Lumora"),
            *("Нинбо Лумора Электрик Эпплаенс Ко., Лтд", "Brightway"),
        ],
    },
    "not stated": {
        "brand": ["Нет бренда", "No name", "без ТМ", "-", "Брайтвей", "Brightway Kids", "Lumora", "бытовые"],
        "model": ["AB-125 чёрный", "KT 40", "1700"],
        "article": ["AB-12", "SKU-000417", "1700", "40"],
        "gtin": ["2037000000011", "OZN123456789", "4,6E+12"],
        "hs_code": ["8516", "8516 79 700 0", "85", "902100001", "902", "8516.79", "8516797000 - Приборы", "8,52E+09"],
        "manufacturer": ["Китай", "Ningbo Lumorra Electrik Applience", "Shenzhen Lumora Plastic", "не указан"],
        "made_in": ["Китай", "КНР", "CN", "156", "Вьетнам / Китай", "Евросоюз"],
        "kind": ["Декларация о соответствии", "ДС", "сертификат или декларация"],
        "registered_on": ["01.03.2024", "2024-03-01 00:00:00", "01.03.24", "45352", "3/1/2024", "скоро"],
        "valid_until": ["28.02.2029", "с 01.03.2024 по 28.02.2029", "до 28.02.2029"],
    },
    "differs": {
        "brand": ["Sunvale", "Ёлка", "Bright"],
        "model": ["AB-12", "B-125", "AB-1250"],
        "gtin": ["4600000000022"],
        "hs_code": ["8517", "8516710000", "9021000010"],
        "manufacturer": ["Ningbo Tervin Electric Appliance Co., Ltd", "ООО «Лютик»", "Ningbo Electric"],
        "made_in": ["Россия", "VN"],
        "kind": ["Сертификат соответствия", "СС"],
        "registered_on": ["02.03.2024"],
        "valid_until": ["01.03.2029", "бессрочно"],
    },
}


def fit(document=KETTLE, **goods):
    return compare(Goods(**goods), document).word


def test_each_fact_as_sellers_type_it():
    cases = [(name, value, word) for word, each in EXPECTED.items() for name in each for value in each[name]]
    assert [(*case, got) for case in cases if (got := fit(**{case[0]: case[1]})) != case[2]] == []


@pytest.mark.parametrize("but", EXCEPTIONS)
def test_its_brand_does_not_carry_a_model_that_the_document_excepts(but):
    kettles = BARE._replace(product=f"Чайники серии TX, {but}", brands="Sunvale")
    assert [fit(kettles, brand="Sunvale", **{name: "TX-500"}) for name in ("model", "article")] == ["not stated"] * 2


def test_a_shared_brand_does_not_make_a_model_of_its_plus():
    phones = BARE._replace(product="Смартфоны, торговая марка Sunvale, модели: Note 12 Pro, Note 13+")
    models = ("Note 12 Pro", "Note 12 Pro+", "Note 13", "Note 13+")
    assert [fit(phones, brand="Sunvale", model=each) == "matches" for each in models] == [True, False, False, True]


def test_any_difference_outweighs_a_match_but_a_model_and_an_article_are_one_fact():
    assert fit(brand="Brightway", hs_code="8517") == "differs"
    assert fit(model="Comfort 3", article="AB-125") == "matches"
    assert fit(BARE._replace(models="3300, PA25"), model="DB22", article="3300") == "differs"


def test_a_brand_does_not_prove_a_model_that_is_only_like_a_listed_one():
    assert fit(brand="Brightway", model="AB-125 Max") == "not stated"
    assert fit(KETTLE._replace(models=""), brand="Brightway", model="1700") == "matches"


@pytest.mark.parametrize(
    ("ours", "theirs", "word"),
    [
        ("ООО Лютик", 'ОБЩЕСТВО С ОГРАНИЧЕННОЙ ОТВЕТСТВЕННОСТЬЮ "ЛЮТИК"', "matches"),
        ("Lyutik LLC", "ООО «Лютик»", "matches"),
        ("Тервин", "«Tervin GmbH» / «Тервин ГмбХ»", "matches"),
        ("Tervin", "Otto Tervin GmbH", "not stated"),
        ("Auto Parts", "Wuhu Tervin Auto Parts Co., Ltd", "not stated"),
        ("ООО «Агро»", "ООО «Агро-С»", "not stated"),
        ("ООО «Лютик», Россия, г. Тверь", "ООО «Лютик»", "matches"),
        ("Tervin Export Agricul", "Tervin Export Agricultural Cooperative Society", "not stated"),
        *((ours, "ОАО «Россия»", "not stated") for ours in ("Россия", "Сделано в Китае", "Китай/Россия", "USA")),
        ("ИП Примеров И.О.", "Примеров Иван Олегович", "matches"),
        ("ООО «Лютик»", "ООО «Красный лютик»", "not stated"),
        ("ООО «Лютик»", "ООО «Торговый дом Лютик»", "matches"),
        *((ours, "ООО «Лютик»", "not stated") for ours in ("АО Завод Лютик", "Торговый дом Лютик", "Лютик Групп")),
        ("Yiwu Tervin Toys Factory", "Tervin Inc", "not stated"),
        ("Компания Лютик", "ООО «Лютик»", "matches"),
        ("ЛМЗ", "АО «Лютиковский механический завод»", "not stated"),
        ("ООО «Лютик»", "см. приложение", "not stated"),
        ("Образцов Иван Олегович", "Примеров Иван Олегович", "differs"),
        ("АО «Элеватор № 2»", "АО «Элеватор № 3»", "differs"),
    ],
)
def test_makers(ours, theirs, word):
    assert fit(BARE._replace(manufacturer_name=theirs), manufacturer=ours) == word


@pytest.mark.parametrize(
    ("stated", "word"),
    [
        ({"product": "Чайники торговой марки «Sunvale», модели: SV-10, SV-20"}, "matches"),
        ({"item_text": "чайник sunvale sv10", "brands": "Brightway"}, "matches"),
        ({"articles": "с маркировкой SUNVALE"}, "matches"),
        ({"product": "Чайники, торговая марка Brightway"}, "differs"),
        ({"product": "Чайники, модели SV-100, SV-200"}, "differs"),
        ({"product": "Чайники из стали марки AISI 304 с маркировкой на упаковке"}, "not stated"),
        ({"brands": "отсутствует", "models": "-"}, "not stated"),
        ({"brands": "Brightway и др.", "models": "AB-1 и другие"}, "not stated"),
        ({"product": "Чайники (см. приложение № 1)", "brands": "Brightway", "models": "AB-1"}, "not stated"),
        ({"product": "Машины стиральные и другие устройства для белья", "models": "AB-1"}, "differs"),
        ({"product": "Чайники AB-1 и другие модели", "models": "AB-1"}, "not stated"),
        ({"models": "SV-XXX, где X — цифра"}, "not stated"),
        ({"models": "SV-10-5"}, "not stated"),
        ({"models": "SV-1, 0"}, "not stated"),
    ],
)
def test_a_document_states_brands_and_models_in_any_field_or_leaves_them_open(stated, word):
    assert fit(BARE._replace(**stated), brand="Sunvale", model="SV-10") == word


@pytest.mark.parametrize(
    ("name", "ours", "stated", "word"),
    [
        ("brand", "Sunvale", {"product": "Чехлы для Sunvale S5", "brands": "Brightway"}, "not stated"),
        ("brand", "Sunvale", {"product": "Картриджи, совместимые с Tervin, Sunvale"}, "not stated"),
        ("brand", "Sunvale", {"product": "Колодки для автомобилей марки Sunvale"}, "not stated"),
        ("brand", "Sunvale", {"product": "Крем для рук торговой марки Sunvale", "brands": "Brightway"}, "matches"),
        ("brand", "Sunvale", {"product": "ТОНИК ДЛЯ ВОЛОС, МАРКИ: Sunvale"}, "matches"),
        ("brand", "ЛЮТИК", {"product": "Автокран на шасси ЛЮТИК 65115"}, "not stated"),
        ("brand", "Sunvale", {"product": "Фургон на базе автомобиля Sunvale"}, "not stated"),
        ("hs_code", "0709601000", {"hs_codes": "70960100"}, "not stated"),
        ("brand", "Мебель", {"product": "Мебель детская"}, "not stated"),
        ("brand", "Луч", {"product": "Краски акварельные Луч"}, "matches"),
        ("brand", "LED", {"product": "Лампы LED"}, "not stated"),
        ("brand", "Sunvale, Tervin", {"brands": "Sunvale"}, "not stated"),
        ("brand", "Tervin; Sunvale", {"brands": "Sunvale, Lumora, Tervin"}, "matches"),
        *(
            ("brand", ours, {"brands": "Sunvale"}, "matches")
            for ours in ("Sunvale, Inc.", "Sunvale, Китай", "Sunvale;")
        ),
        *(
            ("brand", "Sunvale", {"product": text}, "not stated")
            for text in (
                "Картриджи для принтеров торговых марок Tervin, Sunvale",
                "Кофе в капсулах для кофемашин системы «Sunvale»",
                "Колодки для грузовых автомобилей «ЛЮТИК», Sunvale",
                "Кабели, кроме торговой марки Sunvale",
                "Пылесосы с двигателем Sunvale",
            )
        ),
        ("brand", "Sunvale", {"product": "Чехлы для телефонов Tervin, Торговая марка Sunvale"}, "matches"),
        ("brand", "в ассортименте", {"brands": "Sunvale"}, "not stated"),
        ("model", "LX-300", {"product": "Лампы, модель LX-100. Не распространяется на модель LX-300"}, "not stated"),
        ("model", "43UP75", {"product": "Пульты для телевизоров Tervin, модели телевизоров: 43UP75"}, "not stated"),
        ("brand", "Kids", {"brands": "Sunvale Kids"}, "not stated"),
        ("brand", "Sunnvale", {"brands": "Sunvale"}, "not stated"),
        ("brand", "Tervin (Китай)", {"brands": "Sunvale (Китай)"}, "differs"),
        *(("brand", ours, {"brands": "Sunvale"}, "not stated") for ours in ("СТМ", "#REF!", "Нет бренда / No brand")),
        ("article", "Чайники", {"product": "Чайники электрические"}, "not stated"),
        ("article", "220В", {"product": "Светильники 220В"}, "not stated"),
        ("article", "32260-2013", {"product": "Сыр по ГОСТ 32260-2013"}, "not stated"),
        ("model", "AB-125", {"product": "Чайники, кроме модели AB-125"}, "not stated"),
        *(("model", "AB-125", {"models": m}, "not stated") for m in ("AB-125 Pro", "AB-125+", "AB-125/S", "AB-1.25")),
        *(("model", "AB-125", {"models": m}, "not stated") for m in ("AB-100 – AB-200", "AB-100/125/150", "AB-XX")),
        *(("model", m, {"models": "AB-125"}, "not stated") for m in ("AB-125+", "AB-125, XZ-900", "1,23E+11")),
        ("model", "AB-125+", {"models": "AB-125, AB-125+"}, "matches"),
        *(("model", "Note 12", {"models": m}, "not stated") for m in ("Note 12 Pro 5G", "Note 12 (5G)", "Note 12 Про")),
        ("model", "Note 12 (5G)", {"models": "Note 12"}, "not stated"),
        *(
            ("model", "TX-500", {field: f"Серия TX, {but}"}, "not stated")
            for field in ("models", "product", "articles")
            for but in EXCEPTIONS
        ),
        ("brand", "Sunvale", {"brands": "Tervin, кроме Lumora, Sunvale"}, "not stated"),
        ("model", "TX-500", {"product": "Мебель, кроме детской, модели TX-400, TX-500"}, "matches"),
        ("model", "TX-500", {"product": "Мебель, кроме TX-400", "articles": "TX-500"}, "matches"),
        ("model", "AB-125 (белый)", {"models": "AB-125 – 2 шт."}, "matches"),
        ("model", "ZZ-900 (220V)", {"models": "AB-125 (220V)"}, "not stated"),
        ("model", "ВА 4-729", {"models": "ВА 47-29"}, "not stated"),
        ("model", "PL-125", {"models": "ПЛ-125"}, "matches"),
        ("model", "125", {"models": "00125"}, "not stated"),
        ("model", "Tervin AB-125", {"models": "Чайник AB-125"}, "not stated"),
        *(("hs_code", c, {"hs_codes": "8516797000"}, "not stated") for c in ("8516000000", "0000", "27.51.24.110")),
        ("hs_code", "8516797000, 8509400000", {"hs_codes": "8516797000"}, "not stated"),
        ("hs_code", "8517", {"hs_codes": "8516797000", "product": "Приборы согласно приложению"}, "not stated"),
        *(("gtin", code, {"gtins": "04600000000015"}, "not stated") for code in ("14600000000012", "123456789")),
        ("gtin", "20230515", {"product": "Чайники, контракт 20230515"}, "not stated"),
        ("manufacturer", "ООО Лютик", {"manufacturer_name": "Tervin", "applicant_name": "ООО «Лютик»"}, "not stated"),
        ("hs_code", "8,51671E+09", {"hs_codes": "6109100000"}, "differs"),
        *(("hs_code", c, {"hs_codes": "8516999999; 0902100001"}, "not stated") for c in ("8,5170E+09", "9,0210E+08")),
        ("model", "брюки", {"product": "Рубашки, артикул 4312; брюки, артикул 4706"}, "not stated"),
        ("model", "Ромашка", {"product": "Рубашки, артикул 4312", "brands": "Ромашка"}, "not stated"),
        ("made_in", "Китай", {"manufacturer_country": "HK"}, "not stated"),
        ("kind", "Паспорт с гарантией", {}, "not stated"),
    ],
)
def test_a_chance_likeness_is_no_match_and_a_habit_is_no_difference(name, ours, stated, word):
    assert fit(BARE._replace(**stated), **{name: ours}) == word


def test_the_note_quotes_both_sides_and_the_registrys_spelling():
    goods = Goods(brand="bright way", model="AB-12", article="417", made_in="КНР", valid_until="01.03.2029")
    _, note = best_fit(goods, [KETTLE])
    assert note == (
        "The model differs: «AB-12» in the list, «AB-125, KT 40/2, Z9» in the document. "
        "The last day differs: «01.03.2029» in the list, 28.02.2029 in the document. "
        "The registry's spelling: brand «Brightway». Agrees: brand, country of origin. "
        "Not found in the document: article."
    )
    assert "Расходится модель: в списке «AB-12», в документе «AB-125, KT 40/2, Z9»." in said(note, "ru")


def test_of_several_documents_the_note_names_the_one_that_fits():
    other = BARE._replace(number=number(2), brands="Sunvale")
    found, note = best_fit(Goods(brand="Sunvale"), [KETTLE, other])
    assert found.word == "matches"
    assert note.startswith(f"{number(2)}: matches.") and f"{number(1)}: differs." in note


HEADINGS = {
    "hs_code": "КодТНВЭД|ТН ВЭД коды ЕАЭС|Код ТН-ВЭД|HS code",
    "brand": "Бренд*|ТорговаяМарка|Бренд в одежде и обуви|ТМ|Brand",
    "model": "Модель|Модель изделия|Марка, модель|Тип, модель|Модель / артикул|Артикул/модель"
    "|Артикул производителя|Партномер",
    "article": "Артикул продавца|Ваш SKU *|Арт.|Название модели (для объединения в одну карточку)*",
    "gtin": "Баркоды|Штрих-код|Штрихкод (Серийный номер / EAN)|EAN-13",
    "manufacturer": "Производитель|Завод-изготовитель|Наименование изготовителя|manufacturer_name",
    "made_in": "Страна производства|Страна-изготовитель|СтранаПроисхождения|Страна|Country of origin",
    "kind": "Тип документа|Вид разрешительного документа|Тип сертификата",
    "registered_on": "Дата регистрации сертификата/декларации|Дата выдачи|Действует с|Срок действия с",
    "valid_until": "Дата окончания действия сертификата/декларации|Срок действия|Действителен до",
    None: "Страна бренда|Адрес изготовителя|Срок годности|Дата окончания акции|Дата|Тип|Страна выдачи"
    "|Модель автомобиля|Совместимый бренд|Бренд процессора|Артикул аналога"
    "|Дата регистрации товара|Срок действия протокола",
}


def test_the_headings_of_price_lists_and_marketplaces_are_known():
    cases = [(heading, name) for name, headings in HEADINGS.items() for heading in headings.split("|")]
    assert [(heading, next(iter(fields_under({0: heading})), None)) for heading, _ in cases] == cases
    assert fields_under({0: "Страна", 1: "Страна происхождения"}) == {"made_in": [1]}


# For each fact: its field, how a description words it, and the values that a document and a seller draw from.
FACTS = {
    "brand": ("brands", "торговая марка «{}»", ["Brightway", "Ёлочка", "Sunvale Kids", "Sunvale"]),
    "model": ("models", "модели {}", ["AB-12", "AB-125", "KT 40/2", "70012345"]),
    "gtin": ("gtins", "штрихкод {}", ["4600000000015", "4600000000022"]),
    "hs_code": ("hs_codes", "код ТН ВЭД {}", ["8516", "8516797000", "0902100001"]),
    "manufacturer": ("manufacturer_name", "изготовитель {}", ["ООО «Лютик»", "Tervin GmbH", "Otto Tervin AG"]),
    "made_in": ("manufacturer_country", "", ["CN", "VN"]),
    "registered_on": ("registered_on", "", [date(2024, 3, 1), date(2024, 3, 2)]),
    "valid_until": ("valid_until", "", [date(2029, 3, 1), date(2029, 3, 2)]),
}
some_goods = st.fixed_dictionaries({}, optional={name: st.sampled_from(each[2]) for name, each in FACTS.items()})
some_facts = st.fixed_dictionaries(
    {}, optional={name: st.tuples(*[st.sampled_from([None, *each[2]])] * 2) for name, each in FACTS.items()}
)


def document_of(facts, ending=""):
    """Each fact has a value in its field, and one in the description."""
    fields = {FACTS[name][0]: own for name, (own, _) in facts.items() if own}
    words = [FACTS[name][1].format(worded) for name, (_, worded) in facts.items() if worded]
    return BARE._replace(product="; ".join(["Чайники", *words, ending]), **fields)


@settings(max_examples=400)
@given(some_goods, some_facts, st.sampled_from(["", "и др."]))
def test_removing_a_fact_from_a_document_never_makes_it_differ(goods, facts, ending):
    goods = Goods.of(goods)
    if compare(goods, document_of(facts, ending)).word != "differs":
        for name in facts:
            fewer = {other: facts[other] for other in facts.keys() - {name}}
            assert compare(goods, document_of(fewer, ending)).word != "differs"


@given(some_goods, st.sampled_from([str, str.upper, str.lower, lambda text: f' "{text}" '.replace("-", " ")]))
def test_goods_match_the_document_that_is_made_of_them(goods, habit):
    typed = {
        name: habit(value) if name in ("brand", "model", "manufacturer") else value for name, value in goods.items()
    }
    word = compare(Goods.of(typed), document_of({name: (value, None) for name, value in goods.items()})).word
    assert word == ("matches" if goods.keys() & {"brand", "model", "gtin", "manufacturer"} else "not stated")


any_text = st.text(st.sampled_from('aB1 0-.,;/()«"\nЯёİß²٣字\u0301№'), max_size=12)


@given(st.dictionaries(st.sampled_from(FIELDS), any_text), any_text)
def test_no_text_breaks_the_comparison_and_silence_never_differs(values, text):
    goods = Goods.of(values)
    fields = ("product", "brands", "models", "articles", "gtins", "hs_codes", "manufacturer_name", "places")
    assert best_fit(goods, [KETTLE._replace(**dict.fromkeys(fields, text))])[1]
    assert compare(goods, BARE).word == "not stated"
