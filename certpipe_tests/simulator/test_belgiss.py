import json
from datetime import date

import pytest

from certpipe.simulator import Belgiss, Request


def send(belgiss, name, query=None):
    return belgiss.handle(Request("GET", f"/tsouz/{name}", [(key, str(value)) for key, value in (query or {}).items()]))


def get(belgiss, name="tsouz-certifs-light", query=None):
    return json.loads(send(belgiss, name, query).body)


@pytest.fixture
def belgiss():
    belgiss = Belgiss()
    belgiss.add("010.02", "certificate", 25, day=date(2025, 5, 30))
    belgiss.add("018", "declaration", 6, day=date(2025, 6, 2))
    belgiss.add(None, "declaration", 1, day=date(2025, 6, 3))
    return belgiss


def test_the_page_size_is_cut_and_the_last_page_repeats(belgiss):
    belgiss.switches.max_page_size = 15
    last, beyond = (get(belgiss, query={"page": page, "per-page": 500}) for page in (3, 9))
    assert last["_meta"] == {"totalCount": 32, "pageCount": 3, "currentPage": 3, "perPage": 15}
    assert beyond["items"] == last["items"]
    assert len(last["items"]) == 2


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ({"filter[DocId][like]": " 010.02 "}, 25),
        ({"filter[DocStartDate][gte]": "02.06.2025"}, 7),
        ({"filter[DocStartDate][gte]": "02.06.2025", "filter[DocStartDate][lte]": "02.06.2025"}, 6),
    ],
)
def test_filters(belgiss, query, count):
    assert get(belgiss, query=query)["_meta"]["totalCount"] == count


def test_a_card_shows_the_truth(belgiss):
    for truth in belgiss.truth():
        card = get(belgiss, f"tsouz-certifs/{truth.source_id}")["certdecltr_ConformityDocDetails"]
        goods = card["TechnicalRegulationObjectDetails"]
        assert (card["DocId"], card["DocStartDate"]) == (truth.number, f"{truth.registered_on:%d.%m.%Y}")
        assert card["ApplicantDetails"]["BusinessEntityId"] == truth.applicant_tax_id
        assert goods["ManufacturerDetails"][0]["UnifiedCountryCode"] == truth.manufacturer_country
        assert "; ".join(each["ProductName"] for each in goods["ProductDetails"]) == truth.product


def test_the_dictionary_follows_the_kind_codes(belgiss):
    belgiss.switches.kind_codes = "shifted"
    newest = get(belgiss, "tsouz-certifs")["items"][0]["certdecltr_ConformityDocDetails"]
    assert (newest["DocId"], newest["ConformityDocKindCode"]) == ("BY/112 11.01. 00001", "15")
    assert [each["ConformityDocKindCode_CODE"] for each in get(belgiss, "conformity-doc-kind-code")["items"]] == [
        "10",
        "15",
    ]


def test_refusals(belgiss):
    assert send(belgiss, "tsouz-certifs/1").status == 404
    assert send(belgiss, "tsouz-certifs-light", {"filter[Colour][like]": "red"}).status == 422
    belgiss.switches.blocked = True
    assert send(belgiss, "tsouz-certifs-light").delivery == "hang"
