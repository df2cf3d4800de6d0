"""The shapes of a listing row and of a card. One shape serves both registers, which differ in a few names."""

from typing import Any

from pydantic import AliasChoices, Field

from certpipe.sources.shapes import Many, Shape, Text, keys


def _either(*names: str) -> Any:
    return Field(None, validation_alias=AliasChoices(*names))


class Address(Shape):
    id_code_oksm: Text = None
    full_address: Text = None
    ignored = keys("""idAddress idAddrType oksmShort postCode flat gln glonass otherGln uniqueAddress idSubject
        idDistrict idCity idLocality idStreet idHouse foreignDistrict foreignCity foreignLocality foreignStreet
        foreignHouse""")


class Party(Shape):
    id_applicant_type: int | None = None
    id_legal_subject_type: int | None = None
    full_name: Text = None
    short_name: Text = None
    surname: Text = None
    first_name: Text = None
    patronymic: Text = None
    responsible_surname: Text = None
    responsible_first_name: Text = None
    responsible_patronymic: Text = None
    inn: Text = None
    ogrn: Text = None
    addl_reg_info: Text = None
    addresses: Many[Address] = Field(default_factory=list)
    ignored = keys("""idLegalSubject idEgrul idPerson headPosition ogrnAssignDate kpp idLegalForm regDate regOrganName
        isEecRegister transnational contacts applicantHead nameLegalForm idKopf snils idResponsiblePerson
        responsiblePosition responsibleDocName responsibleDocNumber responsibleDocDate responsibleContacts idPersonDoc
        passportNum passportIssueDate passportIssuedBy""")


class Filial(Shape):
    full_name: Text = None
    addresses: Many[Address] = Field(default_factory=list)
    ignored = keys("idFilial shortName kpp idLegalForm annex contacts egrulSelected idKopf nameLegalForm")


class Standard(Shape):
    designation: Text = None
    name: Text = None
    ignored = keys("idStandard idDictStandard idTechnicalRegulation section addlInfo annex idStatus")


class Identification(Shape):
    name: Text = None
    trade_mark: Text = None
    model: Text = None
    article: Text = None
    description: Text = None
    gtin: Many[str] = Field(default_factory=list)
    id_tnveds: Many[int] = Field(default_factory=list)
    id_okpds: Many[int] = Field(default_factory=list)
    standards: Many[Standard] = Field(default_factory=list)
    ignored = keys("""idIdentification annex type sort amount idOkei factoryNumber productionDate
        expiryDate lifeTime storageTime documents""")


class Product(Shape):
    id_product_origin: Text = None
    full_name: Text = None
    identification: Text = None
    batch_size: Text = None
    identifications: Many[Identification] = Field(default_factory=list)
    ignored = keys("idProduct batchId marking storageCondition usageCondition usageScope")


class Protocol(Shape):
    number: Text = None
    date: Text = None
    ignored = keys("idProtocol idProtocolRpi isProtocolInvalid standards idFile")


class Lab(Shape):
    full_name: Text = None
    reg_number: Text = None
    basis: Text = None
    id_accred_place: Text = None
    address: Address | None = None
    protocols: Many[Protocol] = Field(default_factory=list)
    ignored = keys("""idTestingLab idRal beginDate endDate annex accredEec isAccredEec importedForResearchTesting
        docConfirmCustom inn ogrn actNumber actDate actIdentificationNumber actIdentificationDate""")


class StatusEntry(Shape):
    id_status: int | None = None
    begin_date: Text = None
    comment: Text = None
    doc_name: Text = None
    doc_number: Text = None
    ignored = keys("""idChangeStatus endDate publishDate publicated docDate lkType idBasisSolutions idBasis idFileScan
        idMrpa idOngoingEvent levelStateControl typeStateControl prescription""")


class Authority(Shape):
    full_name: Text = None
    attestat_reg_number: Text = None
    ignored = keys("""idCertificationAuthority idRal ogrn accredOrgName attestatRegDate attestatEndDate
        prevAttestatRegNumber prevIdRal idPerson surname firstName patronymic contacts addresses""")


class Card(Shape):
    card_id: int | None = _either("idDeclaration", "idCertificate")
    number: Text = None
    id_status: int | None = None
    registered: Text = _either("declRegDate", "certRegDate")
    ends: Text = _either("declEndDate", "certEndDate")
    id_scheme: int | None = _either("idDeclScheme", "idCertScheme")
    id_object_type: int | None = _either("idObjectDeclType", "idObjectCertType")
    id_technical_reglaments: Many[int] = Field(default_factory=list)
    blank_number: Text = None
    applicant: Party | None = None
    manufacturer: Party | None = None
    manuf_is_applicant: bool | None = None
    manufacturer_filials: Many[Filial] = Field(default_factory=list)
    product: Product | None = None
    testing_labs: Many[Lab] = Field(default_factory=list)
    status_changes: Many[StatusEntry] = Field(default_factory=list)
    certification_authority: Authority | None = None
    declaration_replaced_num: Text = None
    declaration_reg_instead_num: Text = None
    surname: Text = None
    first_name: Text = None
    patronymic: Text = None
    ignored = keys("""tempNumber idDeclType idGroups idProductSingleLists idStatusTestingLabs lastUpdate publishDate
        changePublishDate draftCreationDate submissionDate isSrd awaitForApprove editApp unpublishedChanges
        assignRegNumber noSanction showInOpenPart applicantFilials annexes scanCopy declStage idMrpa experts
        idReplacementReason documents accreditationBody idSigner idSignerEmployee changes idDeclarationReplaced
        idDeclarationRegInstead idDeclarationChecker snils functions idApplication idApplicationStatus applicationNumber
        applicationDate applicationSubmissionDate violationPublishDate idBlank idCertType inspectionControlPlanDate
        batchInspection productGroups isTs isBlock isCanPublish expiredInspectionControl idEmployee replacement
        replacedBy awaitOperatorCheck idCertBasis idFgisRaV1 productInfoOon106 productMatchOON106""")


class ListRow(Shape):
    id_status: int | None = None
    number: Text = None
    registered: Text = _either("declDate", "date")
    ends: Text = _either("declEndDate", "endDate")
    object_type: Text = _either("declObjectType", "certObjectType")
    group: Text = None
    applicant_type: Text = None
    applicant_name: Text = None
    applicant_address: Text = None
    applicant_inn: Text = None
    manufacter_name: Text = None  # the registry's spelling
    product_full_name: Text = None
    certification_authority_attestat_reg_number: Text = None
    replaced: Text = _either("declReplacedNumber", "certReplacedNumber")
    instead: Text = _either("declRegInsteadNumber", "certRegInsteadNumber")
    technical_reglaments: Text = None
    product_orig: Text = None
    product_batch_size: Text = None
    product_identification_name: Text = None
    product_identification_trademark: Text = None
    product_identification_model: Text = None
    product_identification_article: Text = None
    product_identification_gtin: Text = None
    product_identification_okpd_tnved: Text = None
    product_standard: Text = None
    decl_schema: Text = None
    applicant_ogrn: Text = None
    manufacter_inn: Text = None
    manufacter_ogrn: Text = None
    manufacter_address: Text = None
    test_lab_accred_number: Text = None
    test_lab_protocol_date: Text = None
    test_lab_protocol_number: Text = None
    blank_number: Text = None
    # `creatorInn` and `creatorOgrn` are those of whoever filed the document, who is often an agent.
    ignored = keys("""id declDraftDate productSingleList declType awaitForApprove editApp
        idApplicantLegalSubjectType applicantLegalSubjectType applicantOpf applicantFilialFullNames
        idManufacterLegalSubjectType manufacterLegalSubjectType manufacterType manufacterFilialFullNames
        productIdentificationType productIdentificationSort expertFio statusTestingLabs creatorInn creatorOgrn
        unpublishedChanges idRalCertificationAuthority declNumber declTempNumber customDeclNumber
        documentDeclarationNumber manufacterOpf expertSnils productIdentificationFactoryNumber isProtocolInvalid
        srd certType recordSign documentApprovalNumber""")
