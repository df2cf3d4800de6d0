import json
from datetime import date

import pytest

from certpipe.simulator import ErrorCode, Request, Synergy

BODY = "KZ.O.02.E9533"
CERTIFICATES = "certificates_reg_eaeu"
OF_BODY = {"field": "textbox_accr_numb", "condition": "TEXT_EQUALS", "value": BODY}


def send(synergy, endpoint, **query):
    pairs = [(name, str(value)) for name, value in query.items()]
    return synergy.handle(Request("GET", f"/Synergy/rest/api/{endpoint}", pairs, {"authorization": synergy.token}))


def get(synergy, endpoint, **query):
    return json.loads(send(synergy, endpoint, **query).body)


def listing(synergy, code=CERTIFICATES, **query):
    return get(synergy, "registry/data_ext", registryCode=code, **query)


@pytest.fixture
def synergy():
    synergy = Synergy()
    synergy.add(BODY, "certificate", 45, numberless=1, day=date(2025, 3, 4))
    synergy.add(None, "certificate", 5)
    synergy.add(BODY, "identification_act", 2)
    return synergy


def test_a_body_is_listed_page_by_page(synergy):
    pages = [listing(synergy, pageNumber=page, countInPart=20, **OF_BODY) for page in range(4)]
    assert [(each["recordsCount"], len(each["result"])) for each in pages] == [(45, 20), (45, 20), (45, 5), (45, 0)]
    synergy.switches.max_page_size, synergy.switches.ignored_filter = 7, True
    reply = listing(synergy, countInPart=20, **OF_BODY)
    assert (reply["recordsCount"], len(reply["result"])) == (50, 7)


def test_rows_and_cards_show_the_truth_in_mixed_date_formats(synergy):
    truths = {truth.source_id: truth for truth in synergy.truth()}
    rows = listing(synergy, **OF_BODY)["result"]
    for row in rows:
        card = {each["id"]: each.get("value", "") for each in get(synergy, f"asforms/data/{row['dataUUID']}")["data"]}
        truth = truths[row["documentID"]]
        assert (
            card["textbox_certificate_number"]
            == row["fieldValue"].get("textbox_certificate_number", "")
            == truth.number
        )
        assert card["textbox_bin"] + card["textbox_IIN"] == truth.applicant_tax_id
    assert {"04.03.2025", "2025-03-04", "04 марта 2025"} < {row["fieldValue"]["date_registration"] for row in rows}
    acts = listing(synergy, "Act_of_product_identification")["result"]
    assert [truths[row["documentID"]].number for row in acts] == [row["fieldValue"]["counter_act"] for row in acts]


def test_errors_come_with_status_200(synergy):
    synergy.faults.append(ErrorCode(times=1))
    assert [listing(synergy)["errorCode"], listing(synergy, "private_register")["errorCode"]] == [13, 2]
    assert {entry.status for entry in synergy.log} == {200}


def test_the_token_dies_until_healed(synergy):
    synergy.expire_token(after=2)
    assert [send(synergy, "person/auth").status for _ in range(3)] == [200, 200, 401]
    synergy.heal()
    assert send(synergy, "person/auth").status == 200


def test_a_renamed_field_keeps_its_label(synergy):
    synergy.switches.renamed_fields = {"listbox_status": "listbox_x1"}
    labels = {each["columnID"]: each["label"] for each in get(synergy, "registry/info", code=CERTIFICATES)["columns"]}
    assert labels["listbox_x1"] == "Статус"
    assert listing(synergy, fields="listbox_x1")["result"][0]["fieldValue"] == {"listbox_x1": "Действует"}


def test_duplicates_and_documents_out_of_force(synergy):
    original = synergy.truth()[1]
    synergy.set_status(synergy.duplicate(original.source_id), "terminated")
    assert listing(synergy, searchString=original.number)["recordsCount"] == 2
    synergy.switches.only_in_force = True
    assert listing(synergy, searchString=original.number)["recordsCount"] == 1
    synergy.switches.only_in_force, synergy.switches.repeat_every = False, 10
    assert listing(synergy)["recordsCount"] == 56


def test_populating_fills_the_register_of_bodies():
    synergy = Synergy()
    bodies = synergy.populate()
    rows = listing(synergy, "reg_accreditation_subject")["result"]
    assert [row["fieldValue"]["textbox_number_att"] for row in rows] == bodies
    assert len({truth.number for truth in synergy.truth()}) == 460
