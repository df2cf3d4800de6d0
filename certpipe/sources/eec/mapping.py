"""A record of the model, as a document."""

from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from typing import Any

from certpipe.clean.codes import country_code, distinct, hs_codes_in, regulations_in
from certpipe.clean.company import identify
from certpipe.language import tr
from certpipe.model.dates import DateReader
from certpipe.model.document import Document, LabTest, Party, Product, Production, Status
from certpipe.model.errors import Unreadable
from certpipe.model.record import CLOSED
from certpipe.sources.eec import kinds, replies
from certpipe.sources.eec.notation import plain
from certpipe.sources.shapes import stable_bytes, text

# A fixed offset, where Moscow's own was +4 from 2011 to 2014: the register writes +03:00, and so does Minsk.
ZONE = timezone(timedelta(hours=3))
STATUSES = {
    "01": Status.ACTIVE,
    "02": Status.SUSPENDED,
    "03": Status.TERMINATED,
    "04": Status.ACTIVE,  # extended
    "05": Status.ACTIVE,  # resumed
    "09": Status.ARCHIVED,
}
_PRODUCTION = {"серийн": Production.SERIAL, "парти": Production.BATCH, "единичн": Production.SINGLE}


def to_document(published: Any, *, url: str, country: str = "") -> Document:
    """`published` is the record as either publisher writes it. `country` is the issuer, where the source knows it."""
    record = replies.Record.read(stable_bytes(plain(published), sort=False))
    goods = record.technical_regulation_object_details or replies.Goods()
    unread = record.unread()
    if unread and not (record.applicant_details or goods.product_details):
        # Any member may be absent. Unknown ones in the place of the main ones mean that the model has changed.
        raise Unreadable(
            tr("the record has no applicant and no product, and has {fields}", fields=", ".join(sorted(unread)[:3]))
        )
    warnings: list[str] = []
    day = DateReader(ZONE, warnings)
    number = text(record.doc_id)
    country = country or country_code(record.unified_country_code or "") or kinds.issuer(number)
    state = record.doc_status_details or replies.StatusDetails()
    status = STATUSES.get(text(state.doc_status_code).zfill(2), Status.UNKNOWN)
    if status is Status.UNKNOWN:
        warnings.append(f"unknown status {text(state.doc_status_code)[:20]!r}")
    body = record.conformity_authority_v2_details or replies.Authority()
    maker, *other_makers = goods.manufacturer_details or [replies.Company()]
    sites = [*other_makers, *(site for each in goods.manufacturer_details for site in each.manufacturer_branch_details)]
    products = [_product(item) for item in goods.product_details]
    production = text(goods.technical_regulation_object_kind_name).lower()
    valid_until = day.end(record.doc_validity_date, record.unknown())
    entry = record.resource_item_status_details or replies.EntryDetails.blank()
    updated = instant(entry.update_date_time)
    closed = instant((entry.validity_period_details or replies.EntryPeriod.blank()).end_date_time)
    # An entry that lasts as long as its document's term has had no other version.
    if closed and closed < datetime.combine(valid_until or date.max, time(), ZONE):
        warnings.append(CLOSED)
        updated = updated and min(updated, closed)  # closing it makes it no newer than the next version
    return Document(
        number=number,
        country=country,
        status=status,
        status_raw=text(state.doc_status_code),
        status_changed_on=day("status date", state.start_date),
        status_basis=" ".join(distinct([state.note_text, *map(_cited, state.doc_information_details)])),
        registered_on=day(tr("start date"), record.doc_start_date or record.doc_creation_date),
        valid_until=valid_until,
        scheme=", ".join(distinct(record.certification_scheme_code)),
        production=next((value for word, value in _PRODUCTION.items() if word in production), Production.UNKNOWN),
        batch_size="; ".join(distinct(item.batch_size_text for item in goods.product_details)),
        blank_number=", ".join(record.form_number_id),
        applicant=_party(record.applicant_details or replies.Company()),
        manufacturer=_party(maker),
        production_sites=distinct(_address(address) for site in sites for address in site.addresses),
        product="; ".join(distinct(item.name for item in products)),
        products=products,
        hs_codes=distinct(code for item in products for code in item.hs_codes),
        regulations=distinct(
            code for cited in record.technical_regulation_id for code in regulations_in(cited) or [cited]
        ),
        standards=distinct(text(paper.doc_id, paper.doc_name) for paper in record.compliance_providing_doc_details),
        body_code=text(body.doc_id, body.conformity_authority_id),
        body_name=text(body.business_entity_name),
        labs=[_lab_test(paper, day) for paper in record.compliance_doc_details],
        registry_updated_at=int(updated.timestamp()) if updated else 0,
        url=url,
        unread_fields=sorted(unread),
        warnings=warnings,
    )


def instant(value: object) -> datetime | None:
    """A timestamp, or milliseconds since 1970; None for anything else."""
    with suppress(ValueError, OverflowError):
        if str(value).lstrip("-").isdecimal():
            return datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=int(str(value)))
        moment = datetime.fromisoformat(str(value))
        return moment if moment.tzinfo else moment.replace(tzinfo=ZONE)
    return None


def _party(company: replies.Company) -> Party:
    address = next(iter(company.addresses), replies.Address())
    party = Party(
        name=text(company.business_entity_name, company.business_entity_brief_name),
        country=country_code(text(company.unified_country_code, address.unified_country_code)),
        address=_address(address),
    )
    return identify(party, company.business_entity_id, company.taxpayer_id)


def _address(at: replies.Address) -> str:
    area = (at.post_code, at.region_name, at.district_name, at.city_name, at.settlement_name)
    return at.address_text or ", ".join(filter(None, (*area, at.street_name, at.building_number_id, at.room_number_id)))


def _product(item: replies.Product) -> Product:
    instances = item.product_instance_details
    written = [*item.commodity_code, *(code for instance in instances for code in instance.commodity_code)]
    return Product(
        name=text(item.product_name, "; ".join(distinct(each.product_name for each in instances)), *item.product_text),
        brand=", ".join(item.product_trade_name),
        article=", ".join(item.product_id),
        hs_codes=distinct(code for value in written for code in hs_codes_in(value)),
        gtins=distinct(item.ean_commodity_id),
    )


def _lab_test(paper: replies.Paper, day: DateReader) -> LabTest:
    return LabTest(
        name=text(paper.business_entity_name),
        accreditation=text(paper.accreditation_certificate_id),
        protocol_number=text(paper.doc_id),
        protocol_date=day("protocol date", paper.doc_creation_date),
    )


def _cited(paper: replies.Paper) -> str:
    return " ".join(distinct([paper.doc_name, paper.doc_id]))
