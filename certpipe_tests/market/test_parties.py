"""Whose a document is, when its parties' ids are written as clerks write them."""

from dataclasses import replace
from datetime import date, timedelta

import pytest

from certpipe.clean.company import identify
from certpipe.market import identity
from certpipe.model.document import Party, Production
from certpipe.query.filters import Filters
from certpipe.query.search import Search
from certpipe_tests.support.stock import record, stock, today

INN, OGRN = "0080715964", "1027700000019"
APPLIANCES = "Электрические приборы бытового назначения"
IMPORTER = Party(name="ООО «Луч»", tax_id=INN, tax_id_type="inn", ogrn=OGRN, country="RU")


def test_an_importer_s_ids_beside_a_maker_abroad_neither_join_the_two_nor_split_the_maker(app):
    kazakh = Party(name="ТОО «Кедр»", tax_id="000140000019", country="KZ")
    made = [
        (IMPORTER, Party(name="ОАО «Вяз»", tax_id=INN, tax_id_type="inn", ogrn=OGRN, country="BY")),
        (IMPORTER, Party(name="ТОО «Степь»", ogrn=OGRN, country="KZ")),
        (IMPORTER, Party(name="Fenlow Ltd", tax_id=INN, tax_id_type="unknown", country="CN")),
        (kazakh, Party(name="Fenlow Ltd", tax_id=INN, tax_id_type="inn", country="CN")),
        (kazakh, Party(name="Fenlow Ltd", tax_id=kazakh.tax_id, country="CN")),
        (kazakh, Party(name="Fenlow Ltd", country="CN")),
        (kazakh, IMPORTER),
    ]
    stock(app, *(record(n, applicant=firm, manufacturer=maker) for n, (firm, maker) in enumerate(made)))
    app.build_market()
    assert list(map(tuple, app.database.rows("SELECT names, tax_id, document_count FROM companies ORDER BY ALL"))) == [
        (["Fenlow Ltd"], "", 4),
        (["ОАО «Вяз»"], "", 1),
        (["ООО «Луч»"], INN, 4),
        (["ТОО «Кедр»"], kazakh.tax_id, 4),
        (["ТОО «Степь»"], "", 1),
    ]


def test_a_company_that_once_showed_another_s_ogrn_neither_goes_by_it_nor_is_found_by_it(app):
    other = Party(name="ООО «Кедр»", tax_id="0000371598", ogrn="1020000034317", country="RU")
    for serial, applicant in enumerate((replace(other, ogrn=OGRN), IMPORTER, other, replace(IMPORTER, ogrn=""))):
        stock(app, record(serial, applicant=applicant))
        app.build_market()
    assert dict(app.database.rows("SELECT tax_id, ogrn FROM companies")) == {INN: OGRN, other.tax_id: other.ogrn}
    assert [row["source_id"] for row in Search(app.database, Filters(tax_id=OGRN)).page(0).rows] == list("013")


def test_an_id_is_read_with_its_label_or_its_kpp():
    for written in (f"ИНН {INN}", f"{INN}/770101001", f"{INN} 770101001", f"ИНН {INN}, ОГРН {OGRN}"):
        party = identify(Party(country="RU"), written)
        assert (party.tax_id, party.tax_id_type) == (INN, "inn"), written


@pytest.mark.parametrize(
    ("old", "new", "renewed"),
    [
        ({}, {"manufacturer": Party(name="Ромашка", tax_id="7700000016", country="RU")}, True),
        ({}, {"manufacturer": Party(name="ООО «Ромашка»")}, True),
        ({}, {"manufacturer": Party(name="ООО «Лютик»", country="RU")}, False),
        ({"hs_codes": ["09"]}, {}, None),
        ({"hs_codes": [], "product": "Чайники, модели AB-1"}, {"product": "Чайники модели KT-2, KT-3"}, True),
        ({"hs_codes": [], "product": f"{APPLIANCES} для стирки"}, {"product": f"{APPLIANCES} для глажения"}, None),
        ({}, {"registered_on": None}, None),
        ({}, {"registered_on": None, "hs_codes": ["8509400000"]}, False),
    ],
)
def test_a_renewal_may_say_more_or_less_of_the_maker_and_the_goods(app, old, new, renewed):
    shared = {"applicant": Party(name="ООО «Ввоз»", country="RU"), "hs_codes": ["0902100001"]}
    shared |= {"manufacturer": Party(name="ООО «Ромашка»", country="RU")}
    stock(
        app,
        record(1, valid_until=today() + timedelta(30), **shared | old),
        record(2, **shared | {"registered_on": today()} | new),
    )
    app.build_market()
    assert app.one("SELECT likely_renewed FROM expiring_documents") == {"likely_renewed": renewed}


@pytest.mark.parametrize(("every", "term", "moves"), [(369, 30, 0), (1095, 1095, 0), (1095, 365, 5)])
def test_a_client_that_renews_at_each_of_two_bodies_has_left_neither(app, every, term, moves):
    days = [date(2015, 3, 1) + timedelta(n // 2 * every + n % 2 * 180) for n in range(6)]
    firm = Party(name="ООО «Ввоз»", country="RU")
    terms = ({"registered_on": day, "valid_until": day + timedelta(term)} for day in days)
    stock(app, *(record(n, applicant=firm, body_code=f"RA.RU.11АБ0{n % 2}", **each) for n, each in enumerate(terms)))
    app.build_market()
    assert app.database.value("SELECT count() FROM client_moves") == moves


def test_a_body_is_one_however_its_code_is_typed(app):
    codes = ("RA.RU.11АВ10", "РОСС RU.0001.11АВ10", "№ RA.RU.11АВ10 от 01.02.2015")
    stock(app, *(record(n, body_code=code) for n, code in enumerate(codes)))
    app.build_market()
    assert app.database.rows("SELECT DISTINCT toString(body_code) FROM market_documents") == [codes[:1]]
    assert Search(app.database, Filters.read({"body": "RA.RU.11AB10"})).count() == 3


@pytest.mark.parametrize("typed", ["7700000016.0", "TIN 7700000016", "RU7700000016"])
def test_a_tax_id_is_read_as_invoices_and_spreadsheets_give_it(typed):
    assert Filters.read({"tax_id": typed}).tax_id == "7700000016"


def test_a_document_for_one_batch_renews_nothing(app):
    def renewed(serial, production, left):
        term = {"registered_on": today() - timedelta(9 - serial), "valid_until": today() + timedelta(left)}
        goods = {"hs_codes": ["8509400000"], "manufacturer": Party(name="Fenlow Ltd"), "production": production}
        stock(app, record(serial, applicant=IMPORTER, **term, **goods))
        app.build_market()
        return app.database.value("SELECT likely_renewed FROM renewal_leads")

    steps = [(Production.SERIAL, 30), (Production.BATCH, 900), (Production.SINGLE, 900), (Production.SERIAL, 900)]
    assert [renewed(n, *step) for n, step in enumerate(steps)] == [False, False, False, True]


@pytest.mark.parametrize(
    ("country", "one", "other"),
    [("KZ", "KZ.7500525", "7500525"), ("RU", "RA.RU.11НВ26", "RA.RU.11НВ26, дата регистрации 01.02.2019 г.")],
)
def test_a_body_is_one_with_or_without_its_prefix_or_its_date(country, one, other):
    assert len({identity.accredited("body", "", code, country).key for code in (one, other)}) == 1


def test_an_accreditation_is_read_from_a_lab_s_name_and_a_word_is_no_body_s_code():
    names = ("ИЛ Тест RA.RU.21АА01", "ИЛ «Тест», РОСС RU.0001.21АА01")
    assert {identity.accredited("lab", name, "", "").key for name in names} == {"lab  21AA01"}
    assert identity.accredited("body", "", "нет", "RU") == identity.Known()
