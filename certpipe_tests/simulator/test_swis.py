from datetime import date

import pytest
from selectolax.lexbor import LexborHTMLParser

from certpipe.simulator import Request, Swis

PATHS = {"certificate": "/Registry/CertificateOfConformity", "declaration": "/Registry/DeclarationOfConformity"}


def page(swis, path, **query):
    return LexborHTMLParser(swis.handle(Request("GET", path, list(query.items()))).body.decode())


def search(swis, number, kind="certificate", **query):
    rows = page(swis, PATHS[kind], RegisterNumber=number, **query).css("#reportTable tr")
    return [[cell.text() for cell in row.css("td.tb_td")] for row in rows[1:]]


def numbers(swis, number, **query):
    return [row[1] for row in search(swis, number, **query)]


@pytest.fixture
def swis():
    swis = Swis()
    swis.add_body("049")
    swis.add_body("018", spaced=True, unpadded=True)
    for body in swis.bodies:
        swis.issue(body, "certificate", 3, country="CN", day=date(2025, 3, 1))
        swis.issue(body, "declaration", 1)
    return swis


def test_a_hit_and_its_card_show_the_truth(swis):
    truth = swis.truth()[0]
    (row,) = search(swis, "ЕАЭС KG417/049.cn.02.00001")
    assert row[1:6] == [truth.number, "Действует", ", ".join(truth.hs_codes), truth.product, truth.manufacturer_name]
    assert row[7] == "1 март 2025"
    card = page(swis, f"/Doc/{truth.source_id}").text()
    assert all(text in card for text in (truth.applicant_tax_id, "01.03.2025", *truth.regulations))
    assert swis.first_numbers("declaration") == ["ЕАЭС KG417/049.Д.0000001", "ЕАЭС KG 417/18.Д.0000001"]


def test_a_tail_finds_documents_only_with_partial_matching(swis):
    assert numbers(swis, ".02.00002") == ["ЕАЭС KG417/049.CN.02.00002", "ЕАЭС KG 417/18.CN.02.00002"]
    assert numbers(swis, ".02.00002", Agency=swis.bodies["018"].agency) == ["ЕАЭС KG 417/18.CN.02.00002"]
    swis.switches.matching = "exact"
    assert numbers(swis, ".02.00002") == numbers(swis, "ЕАЭС KG417/18.CN.02.00002") == []
    assert numbers(swis, "KG417/049.CN.02.00002") == ["ЕАЭС KG417/049.CN.02.00002"]


def test_a_full_page_hides_the_rest_without_a_pager(swis):
    swis.switches.page_size = 4
    assert len(numbers(swis, "CN", PageNumber="2")) == 2
    swis.switches.pager = False
    assert numbers(swis, "CN", PageNumber="2") == numbers(swis, "CN")


def test_gaps_late_numbers_and_slips(swis):
    swis.skip("049", "declaration", 2)
    late = swis.reserve("049", "declaration")
    for slip in ("dot-for-slash", "slash-for-dot", "space", "trailing-dot", "lower-case"):
        swis.issue("049", "declaration", 1, slip=slip)
    assert numbers(swis, "049", kind="declaration")[1:] == [
        "ЕАЭС KG417.049.Д.0000005",
        "ЕАЭС KG417/049/Д.0000006",
        "ЕАЭС KG 417/049.Д.0000007",
        "ЕАЭС KG417/049.Д.0000008.",
        "ЕАЭС KG417/049.д.0000009",
    ]
    swis.publish(late)
    assert numbers(swis, "0000004", kind="declaration") == ["ЕАЭС KG417/049.Д.0000004"]


def test_a_miss_has_the_form_and_an_outage_has_not(swis):
    assert page(swis, PATHS["certificate"], RegisterNumber="nothing").css("form#parameters-form")
    swis.switches.outage = True
    assert not page(swis, PATHS["certificate"], RegisterNumber="CN").css("form#parameters-form")
    swis.heal()
    assert len(numbers(swis, "CN")) == 6


def test_populating_gives_irregular_bodies():
    swis = Swis()
    assert len(swis.populate()) == 28
    assert sum(not truth.junk for truth in swis.truth()) == 28 * 32
    assert (sum(truth.junk for truth in swis.truth()), len(swis.reserved), len(swis.first_numbers())) == (8, 12, 56)


@pytest.mark.parametrize("kind", PATHS)
def test_pages_have_the_captured_structure(swis, captures, kind):
    def outline(tree):
        controls = tree.css("form#parameters-form input, form#parameters-form select")
        headings = tree.css("div.tbl_div > table#reportTable th.certificatesReport-header")
        return [each.attributes["name"] for each in controls], [each.text() for each in headings]

    real = LexborHTMLParser((captures / f"kg/{kind}_hit.html").read_text())
    assert outline(page(swis, PATHS[kind], RegisterNumber="049")) == outline(real)
