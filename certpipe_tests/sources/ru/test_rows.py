"""What a listing row says by itself."""

import json
from collections import Counter
from datetime import date

import orjson
import pytest

from certpipe.clean.countries import country_named
from certpipe.model.document import Kind, LabTest, Product
from certpipe.model.source import Dictionary
from certpipe.sources.ru import parser

SCHEMES = {("validationScheme2", "3674"): {"name": "1д"}}


def read(row):
    return parser.parse_row(Kind.DECLARATION, "1", orjson.dumps(row), Dictionary(SCHEMES))


def rows_of(captures, pattern):
    return [row for file in captures.glob(f"ru/{pattern}") for row in json.loads(file.read_bytes())["items"]]


def test_the_real_rows_give_their_origins_regulations_and_brands(captures):
    rows = rows_of(captures, "listing_2023-*.json")
    documents = list(map(read, rows))
    origins = Counter(each.manufacturer.country for each in documents)
    assert (len(rows), origins[""], origins["RU"], origins["CN"], origins["HK"]) == (994, 0, 459, 289, 5)
    for row, document in zip(rows, documents, strict=True):
        brands = {brand.strip() for brand in row["productIdentificationTrademark"].split(";")} - {""}
        assert {item.brand for item in document.products} - {""} == brands
        assert bool(document.regulations) == bool(row["technicalReglaments"])
        assert all(code.startswith("ТР ") for code in document.regulations)
        assert (document.batch_size, document.warnings) == (row["productBatchSize"].strip(), [])
        assert document.applicant.tax_id == ""  # `creatorInn` is not the applicant's


def test_the_real_rows_of_2025_give_their_codes_ids_and_reports(captures):
    rows = rows_of(captures, "listing_2025-03.json")
    documents = list(map(read, rows))
    for row, document in zip(rows, documents, strict=True):
        assert set(document.hs_codes) == set(row["productIdentificationOkpdTnved"].split("; "))
        assert (document.applicant.tax_id, document.applicant.ogrn) == (row["applicantInn"], row["applicantOgrn"])
        assert [test.protocol_number for test in document.labs] == row["testLabProtocolNumber"].split("; ")
        assert document.scheme.endswith("д")
    assert (len(rows), sum(any(test.accreditation for test in each.labs) for each in documents)) == (10, 4)


@pytest.mark.parametrize(
    ("names", "brands", "items"),
    [
        ("Чай; Кофе", "Утро; Вечер", [Product(name="Чай", brand="Утро"), Product(name="Кофе", brand="Вечер")]),
        ("Чай; Кофе", "; Вечер", [Product(name="Чай"), Product(name="Кофе", brand="Вечер")]),
        ("Насосы: Н-1; Н-2", "", [Product(name="Насосы: Н-1; Н-2")]),
        ("А; Б; В", "Утро; Вечер", [Product(name="А; Б; В", brand="Утро"), Product(brand="Вечер")]),
    ],
)
def test_items_are_paired_only_where_that_is_plain(names, brands, items):
    assert read({"productIdentificationName": names, "productIdentificationTrademark": brands}).products == items


def test_a_scheme_may_be_a_number_and_an_origin_unknown():
    document = read({"declSchema": 3674, "productOrig": "Атлантида"})
    assert (document.scheme, document.manufacturer.country) == ("1д", "")
    assert "unknown country Атлантида" in document.warnings


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("Киргизская Республика", "KG"),
        ("Азербайджанская Республика", "AZ"),
        ("Королевство Бельгии", "BE"),
        ("Соединенные Штаты Мексики", "MX"),
        ("Корейская Народно-Демократическая Республика", "KP"),
        ("Республика Абхазия", ""),
        ("Республика", ""),
    ],
)
def test_a_country_is_known_by_its_full_name(name, code):
    assert country_named(name) == code


def test_a_card_may_name_its_laboratory_only_in_prose():
    prose = "Испытательная лаборатория «Проба», аттестат РОСС RU.0001.21ЯЯ01"
    lab = {"basis": prose, "protocols": [{"number": "7", "date": "2014-01-09"}]}
    card = orjson.dumps({"idCertificate": 1, "product": {"fullName": "Чай"}, "testingLabs": [lab]})
    assert parser.parse(Kind.CERTIFICATE, "1", b"", card, Dictionary({})).labs == [
        LabTest(name=prose, accreditation="РОСС RU.0001.21ЯЯ01", protocol_number="7", protocol_date=date(2014, 1, 9))
    ]


@pytest.mark.parametrize(
    ("address", "country"),
    [
        ("100000, РОССИЯ,  Г.Пример", "RU"),
        ("Российская Федерация, Пример", "RU"),
        ("Республика Беларусь, 200000, Пример", "BY"),
        ("100000, город Пример, улица Новая, Куба", ""),
    ],
)
def test_an_applicants_country_is_the_one_that_its_address_begins_with(address, country):
    assert read({"applicantName": "ООО «Пример»", "applicantAddress": address}).applicant.country == country


@pytest.mark.parametrize("blank", [None, ""])
def test_an_end_date_under_a_new_name_is_not_taken_for_no_end(blank):
    row = {"number": "1", "declEndDate": blank, "lastDay": "2020-03-01"}
    card = row | {"idDeclaration": 1, "applicant": {"fullName": "ООО «Пример»"}, "product": {"fullName": "Чай"}}
    documents = read(row), parser.parse(Kind.DECLARATION, "1", b"", orjson.dumps(card), Dictionary(SCHEMES))
    assert all("unreadable date in end date: it may now be called 'lastDay'" in each.warnings for each in documents)
