"""A page calls a company by a name that the documents behind its figure give."""

from datetime import timedelta

from certpipe.model.document import Party, Production
from certpipe.query.market.pages import Market
from certpipe.query.market.selection import Selection
from certpipe_tests.support.stock import record, stock, today


def held(key, applicant, left, production=Production.SERIAL):
    term = {"registered_on": today() - timedelta(900), "valid_until": today() + timedelta(left)}
    return record(key, applicant=applicant, production=production, hs_codes=[f"850{key}"], **term)


def firm(name, inn):
    return Party(name=name, tax_id=inn, tax_id_type="inn", country="RU")


def test_a_lead_is_named_by_its_counted_documents_or_else_by_its_others(app):
    stock(
        app,
        *(held(1, firm("ООО «Ромашка»", "7700000016"), 20), held(2, firm("Юг", "7700000016"), 70, Production.BATCH)),
        *(held(3, firm("", "7700003112"), 30), held(4, firm("ООО «Луч»", "7700003112"), 900)),
    )
    app.build_market()
    leads = Market(app.database, "en", today()).clients.leads(Selection(), "", 10)
    assert [row[0].text for row in leads.rows] == ["ООО «Ромашка»", "ООО «Луч»"]


def test_a_company_with_no_name_is_headed_by_its_id(app):
    stock(app, held(1, firm("", "7700000016"), 20))
    app.build_market()
    company_id = app.database.value("SELECT company_id FROM companies WHERE tax_id = '7700000016'")
    assert Market(app.database, "en", today()).company(company_id).name.text == "7700000016"
