"""The full record of one document."""

from dataclasses import replace
from uuid import UUID

from certpipe.simulator.companies import body_name, person
from certpipe.simulator.fsa import codes, parts
from certpipe.simulator.fsa.entries import Entry
from certpipe.simulator.fsa.parts import nulls
from certpipe.simulator.fsa.rows import body_id
from certpipe.simulator.wire import Json


def _empty_lists(keys: str) -> Json:
    return {key: [] for key in keys.split()}


_DECLARATION = nulls(
    "submissionDate idSigner idSignerEmployee firstName surname patronymic certificationAuthority accreditationBody"
    " idDeclarationReplaced idDeclarationRegInstead declarationReplacedNum declarationRegInsteadNum changes"
    " idDeclarationChecker"
) | _empty_lists("annexes experts idReplacementReason")
_DECLARING_PARTY = nulls(
    "idResponsiblePerson responsibleSurname responsibleFirstName responsiblePatronymic responsiblePosition"
    " responsibleDocName responsibleDocNumber responsibleDocDate responsibleContacts idKopf nameLegalForm"
) | {"applicantHead": False}
_DECLARATION_PAPERS: Json = (
    nulls(
        "productTypeApplicationDecision productTypeContract productTypeResearchConclusion"
        " protocolTestingTechnicalService foreignManufacturerContract vehicleChassisTypeApproval"
    )
    | _empty_lists(
        "productTypeCertificates qmsCertificates productionControlResults reportsOnTypeApprovalUnderUNRegulation"
        " complianceStandards componentCertificates applicantOtherDocuments"
    )
    | {"commonDocuments": {}}
)
_CERTIFICATE = nulls(
    "inspectionControlPlanDate batchInspection replacement replacedBy awaitOperatorCheck changes idCertBasis"
    " idDeclarationChecker idFgisRaV1 idMrpa productInfoOon106 productMatchOON106"
)
_PASSPORT = nulls("idPersonDoc passportNum passportIssueDate passportIssuedBy")
_ACTS = nulls("actNumber actDate actIdentificationNumber actIdentificationDate")
_CERTIFICATE_PAPERS: Json = (
    nulls(
        "applicationCertificationDecision expertConclusion foreignManufacturerContract productCertificationContract"
        " productDesignResearchConclusion productTypeResearchConclusion protocolTestingTechnicalService samplingAct"
    )
    | _empty_lists(
        "applicantOtherDocuments conformityAssessmentDocuments manufacturingConditionAnalysisActs qmsCertificates"
        " productTypeCertificates rawMaterialCertificates reportsOnTypeApprovalUnderUNRegulation"
        " vehicleChassisTypeApprovals"
    )
    | {"commonDocuments": {}}
)


def card(entry: Entry) -> Json:
    document = entry.document
    if document.hollow:
        return dict.fromkeys(card(replace(entry, document=replace(document, hollow=False)))) | {
            f"id{document.kind.title()}": entry.id
        }
    current = {"idStatus": entry.status_id, "number": document.number}
    if entry.captured_card:
        return entry.captured_card | current | {"declRegDate": document.registered_on}
    shared = {
        "idTechnicalReglaments": [codes.REGULATION_IDS[code] for code in document.regulations],
        "idProductSingleLists": [],
        "awaitForApprove": False,
        "editApp": False,
        "assignRegNumber": False,
        "noSanction": True,
        "manufIsApplicant": document.manufacturer == document.applicant,
        "applicantFilials": [],
        "product": parts.product(entry),
    }
    return current | shared | (_declaration(entry) if document.kind == "declaration" else _certificate(entry))


def _declaration(entry: Entry) -> Json:
    document = entry.document
    responsible = person(entry.id % 200)
    applicant: Json = {
        "idApplicantType": entry.applicant_type,
        "idResponsiblePerson": entry.id,
        "responsibleSurname": responsible.surname,
        "responsibleFirstName": responsible.first_name,
        "responsiblePatronymic": responsible.patronymic,
        "responsiblePosition": "Менеджер по качеству",
        "responsibleContacts": [],
    }
    site = parts.filial(entry.id, document.manufacturer) | nulls("idKopf nameLegalForm") | {"egrulSelected": False}
    changes = [change | {"prescription": None} for change in parts.status_changes(entry)]
    return _DECLARATION | {
        "idDeclaration": entry.id,
        "idDeclType": entry.document_type,
        "idDeclScheme": entry.scheme,
        "idObjectDeclType": codes.OUTPUT_IDS[document.output],
        "idGroups": [codes.GROUP_IDS[entry.group]] if entry.group else [],
        "idStatusTestingLabs": codes.ACCREDITED_LAB,
        "declRegDate": document.registered_on,
        "declEndDate": document.valid_until,
        "lastUpdate": changes[-1]["beginDate"],
        "isSrd": True,
        "unpublishedChanges": False,
        "applicant": parts.party(entry.id * 2, document.applicant) | _DECLARING_PARTY | applicant,
        "manufacturer": parts.party(entry.id * 2 + 1, document.manufacturer) | _DECLARING_PARTY,
        "manufacturerFilials": [site] if entry.id % 3 == 0 else [],
        "testingLabs": [
            parts.lab(entry, index, lab, {"idFile": UUID(int=entry.id + index, version=4)})
            | {"isAccredEec": True, "address": None, "inn": None, "ogrn": None}
            for index, lab in enumerate(document.labs)
        ],
        "statusChanges": changes,
        "documents": _DECLARATION_PAPERS,
    }


def _authority(entry: Entry) -> Json:
    id_ = body_id(entry)
    return parts.name_parts(person(id_)) | {
        "idCertificationAuthority": entry.id,
        "idRal": id_,
        "fullName": body_name(entry.document.body),
        "ogrn": "1150000000005",
        "accredOrgName": "Федеральная служба по аккредитации",
        "attestatRegNumber": entry.document.body,
        "attestatRegDate": "2018-06-14",
        "attestatEndDate": None,
        "prevAttestatRegNumber": None,
        "prevIdRal": None,
        "idPerson": id_,
        "contacts": parts.contacts(id_),
        "addresses": [parts.address(id_, parts.LEGAL_ADDRESS, "RU", "Россия, город Тверь, проезд Условный, дом 1")],
    }


def _certificate(entry: Entry) -> Json:
    document = entry.document
    expert = person(entry.id % 50)
    groups = [
        {"idProductGroup": entry.id, "idGroup": codes.GROUP_IDS[entry.group], "idTechReg": codes.REGULATION_IDS[code]}
        for code in document.regulations[:1]
        if entry.group
    ]
    own = {
        "idCertificate": entry.id,
        "idBlank": entry.id,
        "blankNumber": f"{entry.id:07}",
        "idCertType": entry.document_type,
        "idCertScheme": entry.scheme,
        "idObjectCertType": codes.OUTPUT_IDS[document.output],
        "certRegDate": document.registered_on,
        "certEndDate": document.valid_until,
        "productGroups": groups,
        "isTs": entry.document_type == codes.UNION_REGULATION,
        "isBlock": False,
        "isCanPublish": True,
        "expiredInspectionControl": False,
        "showInOpenPart": True,
        "idSigner": body_id(entry),
        "idEmployee": body_id(entry),
        "applicant": parts.party(entry.id * 2, document.applicant)
        | _PASSPORT
        | {"idApplicantType": entry.applicant_type},
        "manufacturer": parts.party(entry.id * 2 + 1, document.manufacturer) | _PASSPORT,
        "manufacturerFilials": [parts.filial(entry.id, document.manufacturer)] if entry.id % 3 == 0 else [],
        "certificationAuthority": _authority(entry),
        "experts": [
            {
                "idExpert": entry.id,
                "idEmployee": entry.id % 50,
                "idPerson": entry.id % 50,
                "surname": expert.surname,
                "firstName": expert.first_name,
                "patronimyc": expert.patronymic,
            }
        ],
        "testingLabs": [parts.lab(entry, index, lab, {}) | _ACTS for index, lab in enumerate(document.labs)],
        "statusChanges": parts.status_changes(entry),
        "annexes": [],
        "documents": _CERTIFICATE_PAPERS,
    }
    return _CERTIFICATE | parts.name_parts(person(body_id(entry))) | own
