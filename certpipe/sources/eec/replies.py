"""The record, after `notation.plain`. Officers, experts and contacts are personal data, and stay in the archive."""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, model_validator

from certpipe.sources.shapes import Shape, Text, keys

T = TypeVar("T")


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


# The publishers disagree on which members repeat, and on whether a code is `{value, codeListId}` or a bare string.
Some = Annotated[Sequence[T], BeforeValidator(_as_list)]
Code = Annotated[Text, BeforeValidator(lambda code: code.get("value") if isinstance(code, dict) else code)]


class Address(Shape):
    ignored = keys("addressKindCode territoryCode postOfficeBoxId")

    unified_country_code: Code = None
    address_text: Text = None
    post_code: Text = None
    region_name: Text = None
    district_name: Text = None
    city_name: Text = None
    settlement_name: Text = None
    street_name: Text = None
    building_number_id: Text = None
    room_number_id: Text = None


class Company(Shape):
    ignored = keys(
        "businessEntityTypeCode businessEntityTypeName communicationDetails branchDetails declaringOfficerDetails "
        "uniqueCustomsNumberId taxRegistrationReasonCode"
    )

    unified_country_code: Code = None
    business_entity_name: Text = None
    business_entity_brief_name: Text = None
    business_entity_id: Code = None
    taxpayer_id: Text = None
    subject_address_details: Some[Address] = ()
    address_v4_details: Some[Address] = ()
    manufacturer_branch_details: Some["Company"] = ()

    @property
    def addresses(self) -> list[Address]:
        return [*self.subject_address_details, *self.address_v4_details]


class Authority(Shape):
    ignored = keys(
        "unifiedCountryCode docCreationDate businessEntityId officerDetails addressV4Details communicationDetails"
    )

    conformity_authority_id: Text = None
    doc_id: Text = None  # of the accreditation
    business_entity_name: Text = None


class Instance(Shape):
    ignored = keys(
        "unifiedCommodityMeasure unifiedCommodityMeasure_attr productInstanceId productText "
        "productInstanceManufacturedDate productInstanceExpiryDate"
    )

    product_name: Text = None
    commodity_code: Some[str] = ()


class Product(Shape):
    ignored = keys("additionalInfoText docInformationDetails")

    product_id: Some[str] = ()
    product_name: Text = None
    product_text: Some[str] = ()
    product_trade_name: Some[str] = ()
    batch_size_text: Text = None
    ean_commodity_id: Some[str] = ()
    commodity_code: Some[str] = ()
    product_instance_details: Some[Instance] = ()


class Goods(Shape):
    ignored = keys("technicalRegulationObjectKindCode docInformationDetails")

    technical_regulation_object_kind_name: Text = None
    manufacturer_details: Some[Company] = ()
    product_details: Some[Product] = ()


class Paper(Shape):
    """A test report, a standard, or the decision behind a status."""

    ignored = keys(
        "conformityAuthorityId accreditationDate additionalInfoText docStructuralElementDetails standardListIndicator"
    )

    doc_name: Text = None
    doc_id: Text = None
    doc_creation_date: Text = None
    business_entity_name: Text = None
    accreditation_certificate_id: Text = None

    @model_validator(mode="before")
    @classmethod
    def _named_in_one_line(cls, paper: Any) -> Any:
        """How Belarus writes these blocks is not known, and it flattens others to plain strings."""
        return {"docName": paper} if isinstance(paper, str) else paper


class StatusDetails(Shape):
    ignored = keys("endDate")

    doc_status_code: Code = None
    start_date: Text = None
    note_text: Text = None
    doc_information_details: Some[Paper] = ()


class EntryPeriod(Shape):
    ignored = keys("startDateTime")

    end_date_time: Text = None


class EntryDetails(Shape):
    update_date_time: Text = None
    validity_period_details: EntryPeriod | None = None


class Record(Shape):
    ignored = keys(
        "_id id _class masterId startDate_ endDate_ docAnnexDetails docInformationDetails fullNameDetails "
        "singleListProductIndicator additionalInfoText certificationObjectCode"
    )

    doc_id: Text = None
    unified_country_code: Code = None
    doc_creation_date: Text = None
    doc_start_date: Text = None
    doc_validity_date: Text = None
    form_number_id: Some[str] = ()
    conformity_doc_kind_code: Code = None
    conformity_doc_kind_name: Text = None
    technical_regulation_id: Some[str] = ()
    certification_scheme_code: Some[Code] = ()
    doc_status_details: StatusDetails | None = None
    resource_item_status_details: EntryDetails | None = None
    conformity_authority_v2_details: Authority | None = None
    applicant_details: Company | None = None
    technical_regulation_object_details: Goods | None = None
    compliance_doc_details: Some[Paper] = ()
    compliance_providing_doc_details: Some[Paper] = ()
