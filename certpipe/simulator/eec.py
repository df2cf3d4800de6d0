"""The Eurasian Commission's record model, which the shared register and Belarus both publish."""

from datetime import date

from certpipe.simulator.companies import body_name, person
from certpipe.simulator.documents import OUTPUT_NAMES, Company, Document, Item, Person
from certpipe.simulator.truth import State
from certpipe.simulator.wire import Json

STATUS_CODES: dict[State, str] = {"active": "01", "suspended": "02", "terminated": "03", "archived": "09"}
KIND_CODES = {"certificate": "05", "declaration": "10"}
KIND_NAMES = {"certificate": "Сертификат соответствия ЕАЭС", "declaration": "Декларация о соответствии ЕАЭС"}
_OUTPUTS = {"serial": "1", "batch": "2", "single": "3"}
_SCHEMES = {"serial": "1", "batch": "3", "single": "4"}
_ID_KINDS = {"RU": "ИНН", "KG": "ИНН", "KZ": "БИН", "BY": "УНП", "AM": "УНН"}


def country_code(country: str) -> Json:
    return {"value": country, "codeListId": "2021"}


def _name(human: Person) -> Json:
    return {"lastName": human.surname, "firstName": human.first_name, "middleName": human.patronymic}


def _party(company: Company) -> Json:
    party: Json = {
        "unifiedCountryCode": country_code(company.country),
        "businessEntityName": company.name,
        "businessEntityBriefName": company.name,
        "communicationDetails": [{"communicationChannelCode": "EM", "communicationChannelId": ["office@example.org"]}],
    }
    if company.tax_id:
        party["businessEntityId"] = {"value": company.tax_id, "kindId": _ID_KINDS[company.country]}
    return party


def _address(company: Company, **parts: str) -> list[Json]:
    return [{"addressKindCode": "1", "unifiedCountryCode": country_code(company.country), **parts}]


def _product(item: Item, *, codes_on_instances: bool) -> Json:
    product: Json = {"productName": item.name, "productTradeName": [item.brand] if item.brand else []}
    if codes_on_instances:
        return product | {"productInstanceDetails": [{"commodityCode": [code]} for code in item.hs_codes]}
    return product | {"commodityCode": list(item.hs_codes), "productInstanceDetails": []}


def status_code(document: Document) -> str | None:
    return STATUS_CODES[document.status] if document.shows_status else None


def status_since(document: Document) -> date:
    return document.changes[-1][1].date() if document.changes else document.registered_on


def record(document: Document, *, codes_on_instances: bool = False) -> Json:
    """Dates stay `date` objects and absent values None: each publisher writes those in its own way."""
    certificate = document.kind == "certificate"
    applicant, manufacturer = document.applicant, document.manufacturer
    authority = {
        "conformityAuthorityId": document.body,
        "unifiedCountryCode": country_code(document.country),
        "docId": f"BY/112 {document.body}" if document.country == "BY" else document.body,
        "businessEntityName": body_name(document.body),
        "officerDetails": {"positionName": "Руководитель", "fullNameDetails": _name(person(1))},
    }
    return {
        "unifiedCountryCode": country_code(document.country),
        "docId": document.number,
        "docCreationDate": document.registered_on,
        "docStartDate": document.registered_on,
        "docValidityDate": document.valid_until,
        "formNumberId": f"{int(document.rank * 10**7):07}" if certificate else None,
        "conformityDocKindCode": KIND_CODES[document.kind],
        "conformityDocKindName": KIND_NAMES[document.kind],
        "technicalRegulationId": list(document.regulations),
        "certificationSchemeCode": [_SCHEMES[document.output] + ("с" if certificate else "д")],
        "singleListProductIndicator": False,
        "conformityAuthorityV2Details": authority if document.body else None,
        "applicantDetails": _party(applicant)
        | {"subjectAddressDetails": _address(applicant, streetName="улица Вымышленная", buildingNumberId="1")},
        "technicalRegulationObjectDetails": {
            "technicalRegulationObjectKindCode": _OUTPUTS[document.output],
            "technicalRegulationObjectKindName": OUTPUT_NAMES[document.output].lower(),
            "manufacturerDetails": [
                _party(manufacturer) | {"addressV4Details": _address(manufacturer, addressText=manufacturer.address)}
            ],
            "productDetails": [_product(item, codes_on_instances=codes_on_instances) for item in document.items],
        },
        "complianceDocDetails": [
            {
                "docName": "Протокол испытаний",
                "docId": f"П-{place}",
                "docCreationDate": document.registered_on,
                "businessEntityName": lab.name,
                "accreditationCertificateId": lab.accreditation,
            }
            for place, lab in enumerate(document.labs, 1)
        ],
        "complianceProvidingDocDetails": [],
        "docAnnexDetails": [],
        "additionalInfoText": [],
        "fullNameDetails": [_name(person(2))] if certificate else [],
        "docStatusDetails": {
            "docStatusCode": status_code(document),
            "startDate": status_since(document),
            "endDate": document.valid_until,
            "noteText": None,
        },
    }
