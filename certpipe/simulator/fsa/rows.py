"""Listing rows. The misspelt keys are the site's own."""

from certpipe.simulator.catalogue import REGULATIONS
from certpipe.simulator.companies import person
from certpipe.simulator.countries import countries
from certpipe.simulator.documents import OUTPUT_NAMES, Company
from certpipe.simulator.fsa import codes
from certpipe.simulator.fsa.entries import Entry, subject_type
from certpipe.simulator.fsa.switches import FsaSwitches
from certpipe.simulator.wire import Json


def row(entry: Entry, switches: FsaSwitches) -> Json:
    document = entry.document
    if document.kind == "certificate":
        return _shared(entry) | _certificate(entry)
    result = (entry.captured_row or _shared(entry) | _declaration(entry)) | {
        "idStatus": entry.status_id,
        "number": document.number,
        "declDate": document.registered_on,
    }
    if switches.modern_rows:
        result |= _modern(entry)
    return {key: value for key, value in result.items() if value is not None} if switches.omit_nulls else result


def _legal_form(company: Company) -> str:
    return "Общества с ограниченной ответственностью" if subject_type(company) == 1 else ""


def _shared(entry: Entry) -> Json:
    document = entry.document
    # The site joins the products' values even when all are empty.
    blanks = "; " * (len(document.items) - 1)
    return {
        "id": entry.id,
        "idStatus": entry.status_id,
        "number": document.number,
        "technicalReglaments": "; ".join(REGULATIONS[code] for code in document.regulations),
        "group": entry.group,
        "applicantLegalSubjectType": codes.SUBJECT_TYPES[subject_type(document.applicant)].name,
        "applicantType": codes.APPLICANT_TYPES[entry.applicant_type].name if entry.applicant_type else "",
        "applicantName": document.applicant.name,
        "applicantOpf": _legal_form(document.applicant),
        "applicantFilialFullNames": "",
        "manufacterLegalSubjectType": codes.SUBJECT_TYPES[subject_type(document.manufacturer)].name,
        "manufacterType": "",
        "manufacterName": document.manufacturer.name,
        "manufacterFilialFullNames": "",
        "idRalCertificationAuthority": None,
        "certificationAuthorityAttestatRegNumber": document.body or None,
        "productOrig": countries()[document.manufacturer.country].official_name,
        "productFullName": document.product,
        "productBatchSize": batch_size(entry) or "",
        "productIdentificationName": "; ".join(item.name for item in document.items),
        "productIdentificationType": blanks,
        "productIdentificationTrademark": "; ".join(item.brand for item in document.items),
        "productIdentificationModel": blanks,
        "productIdentificationArticle": blanks,
        "productIdentificationSort": blanks,
        "productIdentificationGtin": blanks,
        "expertFio": "",
    }


def batch_size(entry: Entry) -> str | None:
    return f"{entry.id % 900 + 10} шт." if entry.document.output == "batch" else None


def body_id(entry: Entry) -> int:
    return sum(entry.document.body.encode())


def _declaration(entry: Entry) -> Json:
    document = entry.document
    return {
        "declEndDate": document.valid_until,
        "declDraftDate": entry.drafted_on,
        "productSingleList": "",
        "declType": codes.DOCUMENT_TYPES["declaration"][entry.document_type].name,
        "declObjectType": OUTPUT_NAMES[document.output],
        "awaitForApprove": "Нет",
        "unpublishedChanges": None,
        "editApp": "Нет",
        "idApplicantLegalSubjectType": subject_type(document.applicant),
        "applicantAddress": document.applicant.address,
        "idManufacterLegalSubjectType": subject_type(document.manufacturer),
        "statusTestingLabs": codes.LAB_STATUSES[codes.ACCREDITED_LAB].name,
        "declReplacedNumber": None,
        "declRegInsteadNumber": None,
        "creatorInn": document.applicant.tax_id,
        "creatorOgrn": document.applicant.registration_id,
    }


def _modern(entry: Entry) -> Json:
    document = entry.document
    return {
        "declNumber": document.number,
        "declTempNumber": "",
        "declSchema": codes.SCHEMES.get(entry.scheme, ""),
        "customDeclNumber": "",
        "documentDeclarationNumber": "",
        "applicantInn": document.applicant.tax_id,
        "applicantOgrn": document.applicant.registration_id,
        "manufacterInn": document.manufacturer.tax_id,
        "manufacterOgrn": document.manufacturer.registration_id,
        "manufacterAddress": document.manufacturer.address,
        "manufacterOpf": _legal_form(document.manufacturer),
        "expertSnils": "",
        "productIdentificationFactoryNumber": "",
        "productIdentificationOkpdTnved": "; ".join(document.hs_codes),
        "productStandard": "",
        "testLabAccredNumber": "; ".join(lab.accreditation for lab in document.labs),
        "testLabProtocolDate": entry.drafted_on,
        "testLabProtocolNumber": f"П-{entry.id}",
        "isProtocolInvalid": 0,
        "srd": True,
    }


def _certificate(entry: Entry) -> Json:
    document = entry.document
    return {
        "blankNumber": f"{entry.id:07}",
        "date": document.registered_on,
        "endDate": f"{document.valid_until:%d.%m.%Y}" if document.valid_until else None,
        "certType": codes.DOCUMENT_TYPES["certificate"][entry.document_type].name,
        "certObjectType": OUTPUT_NAMES[document.output],
        "manufacterOpf": _legal_form(document.manufacturer),
        "idRalCertificationAuthority": body_id(entry),
        "expertFio": str(person(entry.id % 50)),
        "expertSnils": "000-000-000 00",
        "recordSign": "",
        "certRegInsteadNumber": document.replaces or None,
        "certReplacedNumber": None,
    }
