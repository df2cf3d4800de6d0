"""The Commission's record model, in both publishers' notations."""

import json
from datetime import date

import pytest

from certpipe.model.document import LabTest, Party
from certpipe.model.errors import Unreadable
from certpipe.sources.eaeu.protocol import kind_of
from certpipe.sources.eec.mapping import to_document

NUMBER = "ЕАЭС BY/112 02.01. ТР018 010.02 00001"
SHARED = {
    "_id": {"$oid": "683995d0000000000000000a"},
    "docId": NUMBER,
    "unifiedCountryCode": {"value": "BY", "codeListId": "2021"},
    "docStartDate": {"$date": "2025-05-29T21:00:00Z"},
    "docValidityDate": {"$date": {"$numberLong": "1874696400000"}},
    "certificationSchemeCode": ["1с"],
    "technicalRegulationId": ["ТР ТС 018/2011", "TP EAЭC 037/2016"],
    "docStatusDetails": {"docStatusCode": "05", "noteText": "Решение", "docInformationDetails": {"docId": "7"}},
    "applicantDetails": {
        "unifiedCountryCode": {"value": "BY"},
        "businessEntityName": "ООО &quot;R&D&quot;",
        "businessEntityId": {"value": "100000007", "kindId": "УНП"},
        "subjectAddressDetails": [{"cityName": "Минск", "streetName": "ул. Вымышленная", "buildingNumberId": "1"}],
        "communicationDetails": [{"communicationChannelId": ["someone@example.org"]}],
    },
    "technicalRegulationObjectDetails": {
        "technicalRegulationObjectKindName": "партия",
        "manufacturerDetails": [
            {"businessEntityBriefName": "Works", "addressV4Details": [{"unifiedCountryCode": {"value": "CN"}}]},
            {"addressV4Details": [{"addressText": "Second plant"}]},
        ],
        "productDetails": [
            {"productName": "Шины", "commodityCode": ["4011 10 000 3"]},
            {"productInstanceDetails": [{"productName": "Диски", "commodityCode": ["0870870"]}]},
        ],
    },
    "complianceDocDetails": [{"docId": "П-1", "businessEntityName": "Лаборатория"}],
}
NATIONAL = {
    "DocId": NUMBER,
    "DocStartDate": "30.05.2025",
    "DocValidityDate": "2029-05-29",
    "CertificationSchemeCode": "1с",
    "SingleListProductIndicator": "false",
    "TechnicalRegulationId": ["ТР ТС 018/2011", "", "ТР ЕАЭС 037/2016"],
    "DocStatusDetails": {"DocStatusCode": "05", "NoteText": "Решение 7", "EndDate": ""},
    "ConformityAuthorityV2Details": [],
    "ApplicantDetails": {
        "UnifiedCountryCode": "BY",
        "BusinessEntityName": 'ООО "R&D"',
        "BusinessEntityId": 100000007,
        "SubjectAddressDetails": [{"AddressText": "Минск, ул. Вымышленная, 1", "RoomNumberId": None}],
    },
    "TechnicalRegulationObjectDetails": {
        "TechnicalRegulationObjectKindName": "Партия",
        "DocInformationDetails": "",
        "ManufacturerDetails": [
            {"BusinessEntityName": "Works", "UnifiedCountryCode": "CN"},
            {"AddressV4Details": [{"AddressText": "Second plant"}]},
        ],
        "ProductDetails": [
            {"ProductName": "Шины", "CommodityCode": ["4011100003", "", None]},
            {"ProductName": "", "CommodityCode": "0870870", "ProductInstanceDetails": [{"ProductName": "Диски"}]},
        ],
    },
    "ComplianceDocDetails": {"DocId": "П-1", "BusinessEntityName": "Лаборатория"},
}


def test_both_notations_give_one_document():
    document = to_document(SHARED, url="")
    assert to_document(NATIONAL, url="") == document
    assert (document.country, document.status, document.status_basis) == ("BY", "active", "Решение 7")
    assert (document.registered_on, document.valid_until) == (date(2025, 5, 30), date(2029, 5, 29))
    assert document.applicant == Party(
        name='ООО "R&D"', tax_id="100000007", tax_id_type="unp", country="BY", address="Минск, ул. Вымышленная, 1"
    )
    assert (document.manufacturer, document.production_sites) == (Party(name="Works", country="CN"), ["Second plant"])
    assert (document.product, document.hs_codes) == ("Шины; Диски", ["4011100003", "0870870"])
    assert (document.regulations, document.production) == (["ТР ТС 018/2011", "ТР ЕАЭС 037/2016"], "batch")
    assert document.labs == [LabTest(name="Лаборатория", protocol_number="П-1")]
    assert (document.unread_fields, document.warnings) == ([], [])
    assert "example.org" not in repr(document)


@pytest.mark.parametrize(
    "milliseconds", ["-62135596800000", "253402300800000", "9223372036854775807", "-9999999999999999"]
)
def test_a_junk_date_is_flagged_and_the_record_is_kept(milliseconds):
    junk = {"$date": {"$numberLong": milliseconds}}
    odd = {"docValidityDate": junk, "resourceItemStatusDetails": {"updateDateTime": junk}}
    document = to_document(SHARED | odd, url="")
    assert (document.number, document.valid_until) == (NUMBER, None)
    assert document.warnings == [f"unreadable date in end date: '{milliseconds}'"]


@pytest.mark.parametrize(("milliseconds", "doubted"), [("1583010000000", True), ("1027700000019", False)])
def test_an_end_date_under_a_new_name_is_not_taken_for_no_end(milliseconds, doubted):
    renamed = {"docValidityDate": "", "lastDay": {"$date": {"$numberLong": milliseconds}}}
    warnings = to_document(SHARED | renamed, url="").warnings
    assert warnings == ["unreadable date in end date: it may now be called 'lastDay'"] * doubted


def test_a_new_member_and_a_new_status_are_reported():
    document = to_document(SHARED | {"seal": "x", "docStatusDetails": {"docStatusCode": "10"}}, url="")
    assert (document.unread_fields, document.status, document.status_raw) == (["seal"], "unknown", "10")


def test_a_record_whose_main_members_were_renamed_is_not_stored_half_empty():
    with pytest.raises(Unreadable, match="no applicant and no product, and has holder"):
        to_document({"docId": NUMBER, "holder": {"name": "ООО Ромашка"}}, url="")


@pytest.mark.parametrize(
    ("record", "kind"),
    [
        ({"conformityDocKindCode": "15", "conformityDocKindName": "Декларация"}, "certificate"),
        ({"conformityDocKindCode": "20"}, "declaration"),
        ({"conformityDocKindCode": "99", "conformityDocKindName": "СЕРТИФИКАТ соответствия"}, "certificate"),
        ({"docId": "ЕАЭС RU С-BY.АА01.В.00001/26"}, "certificate"),
        ({"docId": "ЕАЭС N RU Д-CN.РА01.В.00001/26", "formNumberId": "1"}, "declaration"),
        ({"docId": "ЕАЭС KG417/001.RU.02.00001"}, "certificate"),
        ({"docId": "ЕАЭС KZ.7500001.01.01.00001"}, "certificate"),
        ({"docId": "ЕАЭС AM-001/S.A-0001-2026"}, "certificate"),
        ({"certificationSchemeCode": ["3с"]}, "certificate"),
        ({"formNumberId": "0000001"}, "certificate"),
        ({}, "declaration"),
    ],
)
def test_every_record_gets_one_kind(record, kind):
    assert kind_of(record) == kind


@pytest.mark.parametrize(
    ("country", "day"), [("AM", date(2018, 11, 23)), ("BY", date(2025, 5, 30)), ("KZ", date(2025, 6, 24))]
)
def test_real_records_keep_their_day(captures, country, day):
    (record,) = json.loads((captures / f"eaeu/odata_{country.lower()}_trimmed.json").read_bytes())["value"]
    document = to_document(record, url="")
    assert (document.country, document.registered_on, document.status) == (country, day, "active")
    assert (document.number, kind_of(record), document.unread_fields) == (record["docId"], "certificate", [])


def test_papers_that_are_written_as_plain_text_do_not_cost_the_record():
    papers = {"ComplianceDocDetails": "Протокол 1", "ComplianceProvidingDocDetails": ["ГОСТ 1-2000"]}
    document = to_document(SHARED | papers, url="")
    assert (document.number, document.standards) == (NUMBER, ["ГОСТ 1-2000"])
