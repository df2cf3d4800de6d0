"""Everybody here is made up, and so is every number."""

from copy import deepcopy
from datetime import date

import pytest
from hypothesis import given as given_any
from hypothesis import settings, strategies

from certpipe.clean import identity_papers
from certpipe.clean.tidy import tidied
from certpipe.model.document import Document, LabTest, Party, Product, Status, StatusChange

NAME = "Небылицын Лука Саввич"
HOME = "г. Нигдеград, ул. Мнимая, д. 7, кв. 9"
PAPERS = [
    "паспорт гражданина РФ серия 00 98 № 700123 выдан 02.05.2003г. ОВД Лесной г. Нигдеграда",
    "Паспорт серия 0098 № 700123 выдан 02.05.2003 г. ЛЕСНЫМ РОВД ГОРОДА НИГДЕГРАДА",
    "Паспорт: серия 00 98 № 700123, выдан ОВД Лесного района Нигдеградской Области 02.05.2003 г.",
    "ПАСПОРТ 0098 700123",
    "паспорт РФ 0098700123",
    "паспорт:00 98 700 123, дата выдачи: 02.05.2003, код подразделения 000-017",
    "паспорт серии 00-98 номер 700123 от 02.05.03, к/п 000-017",
    "паспорт серия 0098 &#8470; 700123, выдан Отделом УФМС России по Нигдеградской обл. в Лесном р-не, 000-017",
    "паспорт № 700123 серия 0098, кем выдан: ТП № 4 ОУФМС, 2 мая 2003 года",
    "паспорт выдан 02.05.2003 ОВД Лесного района, серия 0098 № 700123",
    "паспортные данные: 00 98 N 700123, Лесным РОВД",
    "пасп. 0098 №700123 выд. УВД г. Нигдеграда",
    "пaспорт 00 98 700123",
    "паспрт 00 98 700123",
    "серия 00 98 № 700123 выдан ОВД Лесного района",
    "0098 700123, выдан УФМС 02.05.2003",
    "загранпаспорт 00 № 7001234",
    "паспорт гражданина Республики Беларусь MP7001234, выдан Лесным РУВД",
    "паспорт гражданина Украины серия ЕК № 700123",
    "паспорт гражданина СССР IV-МЮ № 700123",
    "паспорт гражданина Германии C70X01T23",
    "passport No. AB7001234 issued by MIA 17",
    "вид на жительство иностранного гражданина 82 № 7001234 выдан УФМС 02.05.2013",
    "ВНЖ 82№7001234",
    "удостоверение личности № 070012345 выдано МВД РК от 02.05.2013",
    "уд. личности 070012345",
    "военный билет АН № 7001234",
    "водительское удостоверение 00 УК 700123",
    "СНИЛС 000-700-123 45",
    "паспорт 0098 700123, дата рождения 03.04.1961, место рождения: с. Лесное",
]
ONLY_OF_A_PERSON = [
    "паспорт № 7001234",
    "паспорт AN7001234",
    "паспорт Таджикистана М 700123",
    "ID-карта AN7001234",
    "03.04.1961 г.р.",
    "1961 года рождения",
    "дата рождения: 3 апреля 1961 г.",
    "личный номер 3030461A001PB5",
]


def document(**fields):
    return Document(number="ЕАЭС RU С-RU.АА00.В.00001/24", country="RU", status=Status.ACTIVE, **fields)


def applicant(**fields):
    return tidied(document(applicant=Party(**fields))).applicant


@pytest.mark.parametrize("paper", PAPERS + ONLY_OF_A_PERSON)
def test_a_paper_leaves_a_name_and_an_address(paper):
    for name in (NAME, NAME.upper(), "ИП Небылицын Л.С.", "Ли Вэй", "John Nobody"):
        for form in ("{}, {}", "{} {};{}", "{} ({}), {}", "{0}, {2}, {1}", "{}\n{}, зарегистрирован: {}"):
            assert applicant(name=form.format(name, paper, HOME)).name == name
    assert applicant(name=f"{paper}, {NAME}, {HOME}").name == NAME
    for form in ("{0}, {1}", "{1}, {0}", "{0} ({1})", "{1};{0}", "{0} {1}"):
        assert applicant(address=form.format(HOME, paper)).address == HOME


@pytest.mark.parametrize("paper", PAPERS)
def test_a_paper_leaves_every_text(paper):
    def filled(text):
        return document(
            status_basis=text,
            status_changes=[StatusChange(status=Status.ACTIVE, basis=text)],
            batch_size=text,
            manufacturer=Party(address=text),
            production_sites=[text],
            product=text,
            products=[Product(name=text, brand=text, model=text, article=text)],
            standards=[text],
            body_name=text,
            labs=[LabTest(name=text, protocol_number=text)],
            accepted_by=text,
        )

    given = filled(f"Для личных нужд, {paper}; 1 штука")
    untouched = deepcopy(given)
    assert tidied(given) == filled("Для личных нужд; 1 штука")
    assert given == untouched


@pytest.mark.parametrize("paper", PAPERS + ONLY_OF_A_PERSON)
def test_an_owner_in_the_product_text_keeps_only_the_name(paper):
    text = f"Прицеп, собственник {NAME}, {paper}, проживающий по адресу: {HOME}; 2010 г.в."
    assert tidied(document(product=text)).product == f"Прицеп, собственник {NAME}; 2010 г.в."


@pytest.mark.parametrize(
    "rest", [f";{HOME}", f", {HOME}", f" проживает: {HOME}", ", 00 98 700123", " п-т 0098 700123", ", док. АБ 700123"]
)
def test_a_person_keeps_the_name_alone_whatever_the_spelling(rest):
    assert applicant(name=NAME + rest) == Party(name=NAME)


@pytest.mark.parametrize(
    "text",
    [
        "Насос, паспорт изделия № 1234 567890 от 02.05.2020",
        "паспорт качества № 700123 выдан 02.05.2020 лабораторией завода",
        "Паспорт безопасности РПБ № 00203335.20.45678",
        "паспорт № 700123 от 02.05.2020, руководство по эксплуатации",
        "Паспорт 4213-001-12345678 ПС",
        "паспорт АБВГ.123456.001 ПС",
        "паспорт транспортного средства серия 77 УК № 700123 выдан ГИБДД УВД г. Нигдеграда",
        "паспорт транспортного средства Республики Беларусь, выданный МРЭО ГАИ УВД, серия 12 34 № 700123",
        "ПТС 77 УК 700123 выдан МРЭО ГИБДД УВД",
        "технический паспорт серия 12 34 № 700123",
        "техпаспорт АА 700123 выдан МВД Грузии",
        "Копия паспорта транспортного средства Бельгии",
        "обложки для паспорта гражданина РФ, 100000 штук",
        "Обложки на паспорт, артикулы 1234 567890",
        "чехлы для удостоверения личности 700123",
        "считыватель ID-карт 7001234",
        "Вакцина, серия 0098 № 700123",
        "Вино 2019 г.р., паста томатная 700123",
        "удостоверение качества № 700123 выдано 02.05.2020",
    ],
)
def test_the_papers_of_goods_stay(text):
    given = document(product=text, standards=[text], status_basis=text)
    assert tidied(given) == given


@pytest.mark.parametrize(
    "text",
    [
        'ООО "Паспорт"; 000123, г. Нигдеград',
        "ООО Паспорт Сервис, 000123, г. Нигдеград",
        '"Example Motors Co.";471-0000, 1 Example-cho, Япония',
        "000123, г. Нигдеград, п-т Мнимый, 5, тел. 8 0098 700123",
        "г. Нигдеград, ул. Мнимая, 7 (кадастровый паспорт № 7001234)",
        "ООО «Миф», свидетельство серия 00 № 007001234 выдано ИФНС",
        f"{NAME}, глава КФХ «Заря-2»",
        'ООО "ЦЕЛИННОЕ 12345678"',
    ],
)
def test_other_names_and_addresses_stay(text):
    assert applicant(name=text, address=text) == Party(name=text, address=text)


@pytest.mark.parametrize(
    ("name", "address", "tax_id", "kind", "ogrn", "country"),
    [
        ("ООО «Миф», ИНН 0000000018", "", "0000000018", "inn", "", "RU"),
        (
            "ООО «Миф» (ИНН/КПП 0000000018/000001001, ОГРН: 1020000000019)",
            "",
            "0000000018",
            "inn",
            "1020000000019",
            "RU",
        ),
        ("ООО «Миф» инн0000000018 КПП 000001001", "", "0000000018", "inn", "", "RU"),
        ("ООО «Миф»", f"{HOME}, ИНН № 0000000018", "0000000018", "inn", "", "RU"),
        ("ООО «Миф», ИНН 0000000019", "", "0000000019", "inn", "", ""),
        ("ООО «Миф», ИНН 00101200000001", "", "00101200000001", "unknown", "", ""),
    ],
)
def test_an_identifier_is_taken_from_the_text(name, address, tax_id, kind, ogrn, country):
    assert applicant(name=name, address=address) == Party(
        name="ООО «Миф»", address=address, tax_id=tax_id, tax_id_type=kind, ogrn=ogrn, country=country
    )


def test_an_identifier_survives_the_passport_before_it_and_replaces_no_stated_one():
    name = f"{NAME}, паспорт 0098 700123, ИНН 0000000018;{HOME}"
    assert applicant(name=name) == Party(name=NAME, tax_id="0000000018", tax_id_type="inn", country="RU")
    assert applicant(name=name, tax_id="0000000025").tax_id == "0000000025"


@pytest.mark.parametrize(
    ("party", "country"),
    [
        ({"ogrn": "1020000000019"}, "RU"),
        *(({"ogrn": f"{body}{body % 13 % 10}"}, "RU") for body in range(30400000000001, 30400000000014, 2)),
        ({"ogrn": "1020000000013"}, ""),
        ({"ogrn": "1020000000019", "country": "CN"}, "CN"),
        ({"tax_id": "9909000004", "tax_id_type": "inn"}, ""),
        ({"tax_id": "0000000018", "tax_id_type": "unknown"}, ""),
    ],
)
def test_a_russian_number_gives_the_country(party, country):
    assert applicant(**party).country == country


@pytest.mark.parametrize("blank", ["-", " — ", "---", ".", "нет", "Нет данных", "отсутствует"])
def test_placeholders_and_blank_entries_go(blank):
    labs, products = [LabTest(protocol_date=date(2020, 5, 2)), LabTest(name="ИЦ")], [Product(hs_codes=["0201"])]
    given = document(
        applicant=Party(name=blank, address=blank),
        labs=[LabTest(), LabTest(name=blank, country="RU"), *labs],
        products=[Product(), Product(name=blank), *products],
    )
    assert tidied(given) == document(labs=labs, products=products)


@settings(max_examples=300)
@given_any(
    strategies.from_regex(identity_papers._OPENING, fullmatch=True, alphabet=strategies.characters(max_codepoint=0x4FF))
)
def test_the_quick_test_passes_over_no_paper(text):
    assert identity_papers.may_hold_papers(text)


def test_the_quick_test_passes_over_everyday_words_and_reads_past_a_broken_character():
    assert not identity_papers.may_hold_papers(
        "Серийный выпуск, картон, паста томатная; о безопасности упаковки 005/2011"
    )
    assert identity_papers.may_hold_papers("\ud800 паспорт 0098 700123")
