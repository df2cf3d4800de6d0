"""A card, its listing row and the dictionaries, as a document."""

from collections.abc import Iterable, Sequence
from datetime import date
from functools import lru_cache

from certpipe.clean.codes import country_code, distinct, regulations_in
from certpipe.clean.company import identify, identify_from_text, is_russian
from certpipe.clean.lab_reports import accreditation_in
from certpipe.clean.placeholders import meant
from certpipe.language import tr
from certpipe.model.dates import DateReader
from certpipe.model.document import Document, Kind, LabTest, Party, Product, Production, Status, StatusChange
from certpipe.model.errors import Unreadable
from certpipe.model.source import Dictionary
from certpipe.sources.ru import replies
from certpipe.sources.ru.protocol import MOSCOW, REGISTERS, SITE
from certpipe.sources.ru.rows import add_goods
from certpipe.sources.shapes import text

STATUSES = {
    1: Status.ARCHIVED,
    3: Status.ACTIVE,  # resumed
    5: Status.ORDER_ISSUED,
    6: Status.ACTIVE,
    10: Status.TERMINATION_NOTIFIED,
    11: Status.INVALID,
    13: Status.PENDING,
    14: Status.TERMINATED,
    15: Status.SUSPENDED,
    16: Status.ACTIVE,  # extended
    18: Status.DELETED,
    19: Status.PARTLY_SUSPENDED,
    20: Status.DRAFT,
    42: Status.PENDING,
}
_PRODUCTION_NAMES = {"серийн": Production.SERIAL, "партия": Production.BATCH, "единичн": Production.SINGLE}
_PRODUCTION_IDS = {3: Production.SERIAL, 2: Production.BATCH, 1: Production.SINGLE}
_SOLE_TRADER, _FOREIGNER, _PRIVATE_PERSON = 2, 3, 4  # values of `idLegalSubjectType`
_ROLE_IDS = {1: "Уполномоченное изготовителем лицо", 2: "Продавец"}  # the two whose ids have been seen


def parse(kind: Kind, source_id: str, row_bytes: bytes, card_bytes: bytes, dictionary: Dictionary) -> Document:
    card, row = replies.Card.read(card_bytes), _row(row_bytes or b"{}")
    hollow = not (card.applicant or card.product)
    # Fields that we do not know are a change of format. With none, the card is only empty.
    if card.card_id is None and (not hollow or card.unread() or not source_id.isdecimal()):
        raise Unreadable(tr("the record has no id"))
    if hollow and card.unread():
        raise Unreadable(tr("the card has neither an applicant nor a product"))
    document = _document(kind, source_id, row, card, dictionary)
    if card.card_id is not None and str(card.card_id) != source_id:
        document.doubts.append(tr("the card is that of document {id:d}", id=card.card_id))
    named, goods, maker, body = card.applicant, card.product, _maker(card), card.certification_authority
    parts = {
        "number": (text(row.number), text(card.number)),
        "status": (row.id_status, card.id_status),
        # A surname alone names nobody: on a company's card it is its head's.
        "applicant": (meant(row.applicant_name), named and text(named.full_name, named.short_name, named.inn)),
        "product": (meant(row.product_full_name), goods and text(goods.full_name, goods.identification)),
        "manufacturer": (meant(row.manufacter_name), maker and _is_filled(maker)),
        "body": (body and text(row.certification_authority_attestat_reg_number), body and body.attestat_reg_number),
    }
    document.from_row = _from_row(card)
    if lacking := [name for name, (listed, own) in parts.items() if listed and not own]:
        document.doubts.append(tr("the card lacks what its row has: {fields}", fields=", ".join(lacking)))
    elif hollow and (card.number or not row_bytes):
        document.doubts.append(tr("the card has neither an applicant nor a product"))
    return document


def parse_row(kind: Kind, source_id: str, row_bytes: bytes, dictionary: Dictionary) -> Document:
    row = _row(row_bytes)
    document = _document(kind, source_id, row, replies.Card.blank(), dictionary)
    add_goods(document, row)
    document.scheme = text(row.decl_schema)
    if document.scheme.isdecimal():  # the site sometimes leaves the id
        document.scheme = "".join(_looked_up(dictionary, "validationScheme2", [int(document.scheme)], "name"))
    return document


def _from_row(card: replies.Card) -> list[str]:
    """It spares a second parse of every card. The other fields that a row can give are doubts."""
    addresses = card.applicant.addresses if card.applicant else []
    own = {
        "number": text(card.number),
        "status": card.id_status,
        "registered_on": card.registered,
        "valid_until": "ends" in card.model_fields_set,
        "applicant_address": meant(*(address.full_address for address in addresses)),
        "applicant_role": card.applicant and card.applicant.id_applicant_type in _ROLE_IDS,
        "product_groups": False,
    }
    return [name for name, stated in own.items() if not stated]


@lru_cache(1)  # a row is parsed alone, and then with its card
def _row(data: bytes) -> replies.ListRow:
    return replies.ListRow.read(data)


def _document(kind: Kind, source_id: str, row: replies.ListRow, card: replies.Card, dictionary: Dictionary) -> Document:
    warnings: list[str] = []
    day = DateReader(MOSCOW, warnings)
    product = card.product or replies.Product.blank()
    items = product.identifications
    status_id = card.id_status or row.id_status or None  # 0 is a blank
    changes = _changes(card.status_changes, day)
    current = changes[-1] if changes and changes[-1].status == _status(status_id) else None
    applicant, manufacturer = _parties(card, row, dictionary)
    manufacturer.country = _country(product.id_product_origin, dictionary) or manufacturer.country
    products = [_product(item, dictionary) for item in items]
    body = card.certification_authority or replies.Authority.blank()
    if status_id not in STATUSES:
        warnings.append(tr("unknown status {status}", status=status_id))
    return Document(
        number=text(card.number, row.number),
        country="RU",
        status=_status(status_id),
        status_raw="" if status_id is None else str(status_id),
        status_changed_on=current.changed_on if current else None,
        status_basis=current.basis if current else "",
        status_changes=changes,
        registered_on=day(tr("registration date"), card.registered or row.registered),
        valid_until=day.end(card.ends if "ends" in card.model_fields_set else row.ends, card.unknown() | row.unknown()),
        scheme="".join(_looked_up(dictionary, "validationScheme2", [card.id_scheme], "name")),
        production=_production(card, row),
        batch_size=text(product.batch_size),
        blank_number=text(card.blank_number),
        applicant=applicant,
        applicant_role=text(
            row.applicant_type, _ROLE_IDS.get((card.applicant and card.applicant.id_applicant_type) or 0)
        ),
        manufacturer=manufacturer,
        production_sites=distinct(a.full_address for filial in card.manufacturer_filials for a in filial.addresses),
        product=_product_name(product, row),
        products=products,
        item_descriptions=distinct(meant(item.description) for item in items),
        product_groups=distinct((row.group or "").split("; ")),
        hs_codes=distinct(code for item in products for code in item.hs_codes),
        okpd2_codes=_looked_up(dictionary, "okpd2", (i for item in items for i in item.id_okpds), "code"),
        regulations=distinct(
            code
            for cited in _looked_up(dictionary, "validationFormNormDoc", card.id_technical_reglaments, "docNum")
            for code in regulations_in(cited) or [cited]
        ),
        standards=distinct(text(standard.designation, standard.name) for item in items for standard in item.standards),
        body_code=text(body.attestat_reg_number, row.certification_authority_attestat_reg_number),
        body_name=text(body.full_name),
        labs=[test for lab in card.testing_labs for test in _lab_tests(lab, day, dictionary)],
        replaces=text(card.declaration_reg_instead_num, row.instead),
        replaced_by=text(card.declaration_replaced_num, row.replaced),
        accepted_by=_accepted_by(card),
        url=SITE + REGISTERS[kind].page.format(source_id),
        unread_fields=sorted(card.unread() | row.unread("row.")),
        warnings=warnings,
    )


def _status(status_id: int | None) -> Status:
    return STATUSES.get(status_id or 0, Status.UNKNOWN)


def _changes(changes: Sequence[replies.StatusEntry], day: DateReader) -> list[StatusChange]:
    return [
        StatusChange(
            status=_status(change.id_status),
            changed_on=day(tr("status change"), change.begin_date),
            basis=" ".join(distinct([change.comment, change.doc_name, change.doc_number])),
        )
        for change in sorted(changes, key=lambda change: change.begin_date or date.min.isoformat())
    ]


def _looked_up(dictionary: Dictionary, name: str, ids: Iterable[int | None], field: str) -> list[str]:
    """Cards hold dictionary ids, which look like codes and are not. A hollow entry is asked for again."""
    found = {str(i): dictionary.get(name, i).get(field) for i in ids if i is not None}
    dictionary.misses.update((name, i) for i, value in found.items() if not value)
    return distinct(str(value) for value in found.values() if value)


def _country(code: str | None, dictionary: Dictionary) -> str:
    """The Russian classifier follows ISO 3166, with a few additions."""
    if not code or not code.strip():
        return ""
    return country_code(code) or text(dictionary.get("oksm", code.strip()).get("alpha2"))


def _parties(card: replies.Card, row: replies.ListRow, dictionary: Dictionary) -> tuple[Party, Party]:
    applicant = _party(card.applicant, row.applicant_name, dictionary)
    applicant.address = applicant.address or text(row.applicant_address)
    identify(applicant, row.applicant_inn)
    return applicant, _party(_maker(card), row.manufacter_name, dictionary)


def _maker(card: replies.Card) -> replies.Party | None:
    stated = card.manufacturer and _is_filled(card.manufacturer)
    return card.applicant if card.manuf_is_applicant and not stated else card.manufacturer


def _is_filled(party: replies.Party) -> bool:
    surname = party.surname if party.id_legal_subject_type in (_SOLE_TRADER, _PRIVATE_PERSON) else None
    addresses = (each.full_address for each in party.addresses)
    return bool(text(party.full_name, party.short_name, surname, party.inn, *addresses))


def _party(party: replies.Party | None, listed_name: str | None, dictionary: Dictionary) -> Party:
    party = party or replies.Party.blank()
    # Old certificates list an empty address before the real one.
    addresses = sorted(party.addresses, key=lambda address: not meant(address.full_address))
    inn, ogrn = meant(party.inn), meant(party.ogrn)
    # A person has no company name. For a company, these fields name its head.
    is_person = party.id_legal_subject_type in (_SOLE_TRADER, _PRIVATE_PERSON)
    person = _person(party.surname, party.first_name, party.patronymic) if is_person else ""
    found = Party(
        name=meant(party.full_name, listed_name, party.short_name, person),
        tax_id=inn,
        tax_id_type="inn" if inn else "",
        ogrn=ogrn,
        country=_country(text(*(address.id_code_oksm for address in addresses)), dictionary),
        address=meant(*(address.full_address for address in addresses)),
    )
    if inn and not (inn.isdecimal() and len(inn) in (10, 12) and found.country in ("RU", "")):
        found.tax_id_type = "unknown"
        identify(found, inn)
    texts = (found.name, party.short_name, party.addl_reg_info, ogrn, *(address.full_address for address in addresses))
    identify_from_text(found, *texts)
    if not found.country and party.id_legal_subject_type != _FOREIGNER and is_russian(found, by_form=True):
        found.country = "RU"
    return found


def _product_name(product: replies.Product, row: replies.ListRow) -> str:
    """Old certificates go on in `identification`, with the make and the model, and some say everything there."""
    name, more = meant(product.full_name, row.product_full_name), meant(product.identification)
    if more in name:
        return name
    return more if name in more else f"{name} {more}"


def _product(item: replies.Identification, dictionary: Dictionary) -> Product:
    return Product(
        name=text(item.name),
        brand=text(item.trade_mark),
        model=text(item.model),
        article=text(item.article),
        hs_codes=[code.replace(" ", "") for code in _looked_up(dictionary, "tnved", item.id_tnveds, "code")],
        gtins=distinct(item.gtin),
    )


def _production(card: replies.Card, row: replies.ListRow) -> Production:
    name = text(row.object_type).lower()
    by_name = (production for start, production in _PRODUCTION_NAMES.items() if name.startswith(start))
    return next(by_name, _PRODUCTION_IDS.get(card.id_object_type or 0, Production.UNKNOWN))


def _lab_tests(lab: replies.Lab, day: DateReader, dictionary: Dictionary) -> list[LabTest]:
    # `idAccredPlace` says Russia even for a foreign laboratory with no accreditation, so the address comes first.
    country = _country((lab.address and lab.address.id_code_oksm) or lab.id_accred_place, dictionary)
    prose = "" if text(lab.full_name, lab.reg_number) else text(lab.basis)  # old certificates name it only there
    return [
        LabTest(
            name=text(lab.full_name, prose),
            accreditation=text(lab.reg_number, accreditation_in(prose)),
            country=country,
            protocol_number=text(protocol.number),
            protocol_date=day(tr("protocol date"), protocol.date),
        )
        for protocol in lab.protocols or [replies.Protocol.blank()]
    ]


def _accepted_by(card: replies.Card) -> str:
    applicant = card.applicant or replies.Party.blank()
    responsible = _person(
        applicant.responsible_surname, applicant.responsible_first_name, applicant.responsible_patronymic
    )
    return responsible or _person(card.surname, card.first_name, card.patronymic)


def _person(*parts: str | None) -> str:
    return " ".join(filter(None, map(meant, parts)))
