from urllib.parse import urlencode
from xml.etree import ElementTree

import pytest
from selectolax.lexbor import LexborHTMLParser

from certpipe.simulator import Eokno, Request, Synergy

PATH = "/public-register/register-ktrm.xhtml"
TABLE = "dApplicationListOpened:ktrmListForm:listTable"


class Session:
    def __init__(self, eokno):
        response = eokno.handle(Request("GET", PATH))
        page = LexborHTMLParser(response.body.decode())
        self.eokno, self.cookie = eokno, response.headers["set-cookie"].partition(";")[0]
        self.view = page.css_first('input[name="javax.faces.ViewState"]').attributes["value"]
        self.filters = {each.text(): each.css_first("input").attributes["name"] for each in page.css("th")}

    def rows(self, first=0, size=5, filters=None):
        """The cells by row key, or None once the view has expired."""
        form = {"javax.faces.source": TABLE, "javax.faces.ViewState": self.view, f"{TABLE}_pagination": "true"}
        form |= {f"{TABLE}_first": first, f"{TABLE}_rows": size}
        form |= {self.filters[heading]: text for heading, text in (filters or {}).items()}
        headers = {"cookie": self.cookie, "faces-request": "partial/ajax"}
        reply = ElementTree.fromstring(
            self.eokno.handle(Request("POST", PATH, [], headers, urlencode(form).encode())).body
        )
        if "ViewExpired" in reply.findtext("error/error-name", ""):
            return None
        table = LexborHTMLParser(f"<table>{reply.findtext('changes/update')}</table>")
        return {row.attributes["data-rk"]: [cell.text() for cell in row.css("td")] for row in table.css("tr[data-rk]")}


@pytest.fixture
def eokno():
    eokno = Eokno()
    eokno.add("KZ.O.02.9533", "certificate", 8)
    eokno.add("KZ.O.01.9317", "declaration", 4)
    return eokno


def test_paging_filtering_and_the_cap_on_rows(eokno):
    session = Session(eokno)
    assert [len(session.rows(first)) for first in (0, 5, 10, 15)] == [5, 5, 2, 0]
    assert session.rows(filters={"Тіркеу нөмірі": "317."}).keys() == {each.source_id for each in eokno.truth()[8:]}
    eokno.switches.max_rows = 7
    assert len(session.rows(size=50)) == 7


def test_a_view_needs_its_cookie_and_expires(eokno):
    stranger = Session(eokno)
    stranger.cookie = Session(eokno).cookie
    assert stranger.rows() is None
    eokno.switches.view_lasts = 2
    session = Session(eokno)
    assert [session.rows() is None for _ in range(3)] == [False, False, True]


def test_columns_and_language_can_change(eokno):
    eokno.switches.language, eokno.switches.columns = "ru", ("status", "number")
    session, newest = Session(eokno), eokno.truth()[-1]
    assert list(session.filters) == ["Статус", "Регистрационный номер"]
    assert session.rows(size=1) == {newest.source_id: ["Действует", newest.number]}


def test_mirrored_documents_have_the_old_spelling():
    synergy, eokno = Synergy(), Eokno()
    synergy.add("KZ.O.02.9533", "declaration", 2, numberless=1)
    (source_id,) = eokno.mirror(synergy)
    card = eokno.handle(Request("GET", "/ktrm/ktrm1OpenedApp.xhtml", [("id", source_id)])).body.decode()
    assert synergy.truth()[1].number.replace("KZ.", "KZ ") in card
    assert synergy.truth()[1].applicant_tax_id in card
