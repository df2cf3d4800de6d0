"""Whose a document is, when its parties' ids are written as clerks write them."""

from dataclasses import replace
from datetime import timedelta

from certpipe.clean.company import identify
from certpipe.model.document import Party, Production
from certpipe.query.filters import Filters
from certpipe.query.search import Search
from certpipe_tests.support.stock import record, stock, today

INN, OGRN = "0080715964", "1027700000019"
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


def test_a_document_for_one_batch_renews_nothing(app):
    def renewed(serial, production, left):
        term = {"registered_on": today() - timedelta(9 - serial), "valid_until": today() + timedelta(left)}
        goods = {"hs_codes": ["8509400000"], "manufacturer": Party(name="Fenlow Ltd"), "production": production}
        stock(app, record(serial, applicant=IMPORTER, **term, **goods))
        app.build_market()
        return app.database.value("SELECT likely_renewed FROM renewal_leads")

    steps = [(Production.SERIAL, 30), (Production.BATCH, 900), (Production.SINGLE, 900), (Production.SERIAL, 900)]
    assert [renewed(n, *step) for n, step in enumerate(steps)] == [False, False, False, True]
