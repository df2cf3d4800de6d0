"""The blocks that both kinds of card are built from."""

from datetime import datetime, time

from certpipe.simulator.countries import countries
from certpipe.simulator.documents import Company, Item, Lab, Person
from certpipe.simulator.fsa import codes
from certpipe.simulator.fsa.entries import Entry, subject_type
from certpipe.simulator.fsa.rows import batch_size
from certpipe.simulator.wire import Json

LEGAL_ADDRESS, SITE_ADDRESS = 1, 3


def nulls(keys: str) -> Json:
    return dict.fromkeys(keys.split())


_ADDRESS = nulls(
    "idSubject idDistrict idCity idLocality idStreet idHouse flat postCode gln foreignDistrict foreignCity"
    " foreignLocality foreignStreet foreignHouse uniqueAddress otherGln glonass"
)
_PARTY = nulls(
    "idEgrul shortName idPerson surname firstName patronymic headPosition ogrnAssignDate kpp idLegalForm regDate"
    " regOrganName addlRegInfo"
)
_ITEM = nulls(
    "type model article sort lifeTime storageTime description amount idOkei factoryNumber productionDate expiryDate"
)
_CHANGE = nulls(
    "comment idBasis lkType docName docNumber docDate idFileScan levelStateControl typeStateControl idOngoingEvent"
)


def name_parts(person: Person) -> Json:
    return {"surname": person.surname, "firstName": person.first_name, "patronymic": person.patronymic}


def address(id_: int, type_: int, country: str, text: str) -> Json:
    return _ADDRESS | {
        "idAddress": id_,
        "idAddrType": type_,
        "idCodeOksm": countries()[country].numeric,
        "oksmShort": True,
        "fullAddress": text,
    }


def contacts(id_: int) -> list[Json]:
    return [
        {"idContact": id_, "idContactType": 4, "value": f"office{id_ % 1000}@example.org"},
        {"idContact": id_ + 1, "idContactType": 1, "value": f"+7000000{id_ % 10_000:04}"},
    ]


def party(id_: int, company: Company) -> Json:
    local = company.country == "RU"
    result = _PARTY | {
        "idLegalSubject": id_,
        "idLegalSubjectType": subject_type(company),
        "fullName": company.name,
        "ogrn": company.registration_id or None,
        "inn": company.tax_id or None,
        "isEecRegister": local,
        "contacts": contacts(id_) if local else [],
        "addresses": [address(id_, LEGAL_ADDRESS, company.country, company.address)],
        "transnational": [],
    }
    if local:
        result |= name_parts(company.head) | {"idPerson": id_, "headPosition": "Директор"}
    return result


def filial(id_: int, company: Company) -> Json:
    site = address(id_, SITE_ADDRESS, company.country, f"{company.address}, 2")
    return nulls("fullName shortName kpp idLegalForm") | {
        "idFilial": id_,
        "annex": False,
        "contacts": [],
        "addresses": [site],
    }


def _item(id_: int, item: Item) -> Json:
    standard = {
        "idStandard": id_,
        "annex": False,
        "idDictStandard": None,
        "designation": f"ГОСТ {id_ % 9000 + 90_000}-2020",
        "name": "Общие технические условия",
        "section": None,
        "addlInfo": None,
        "idStatus": 2,
    }
    return _ITEM | {
        "idIdentification": id_,
        "annex": False,
        "name": item.name,
        "tradeMark": item.brand or None,
        "idOkpds": [],
        "idTnveds": [codes.HS_IDS[code] for code in item.hs_codes],
        "gtin": [""],
        "documents": [],
        "standards": [standard],
    }


def product(entry: Entry) -> Json:
    document = entry.document
    return nulls("marking usageScope usageCondition batchId identification") | {
        "idProduct": entry.id,
        "idProductOrigin": countries()[document.manufacturer.country].numeric,
        "fullName": document.product,
        "storageCondition": "Хранить в сухом месте",
        "batchSize": batch_size(entry),
        "identifications": [_item(entry.id * 4 + index, item) for index, item in enumerate(document.items)],
    }


def lab(entry: Entry, index: int, tester: Lab, protocol_extras: Json) -> Json:
    id_ = entry.id * 2 + index
    protocol: Json = protocol_extras | {
        "idProtocol": id_,
        "idProtocolRpi": None,
        "number": f"П-{entry.id}/{index + 1}",
        "date": entry.drafted_on,
        "standards": [],
        "isProtocolInvalid": False,
    }
    return {
        "idTestingLab": id_,
        "annex": False,
        "idRal": sum(tester.accreditation.encode()),
        "regNumber": tester.accreditation,
        "fullName": tester.name,
        "beginDate": "2019-03-01",
        "endDate": None,
        "basis": None,
        "idAccredPlace": "643",
        "accredEec": True,
        "importedForResearchTesting": False,
        "protocols": [protocol],
        "docConfirmCustom": [],
    }


def _stamp(moment: datetime) -> str:
    """Moscow time with no zone, and with the fraction's trailing zeros dropped."""
    local = moment.astimezone(codes.MOSCOW).replace(tzinfo=None)
    return local.isoformat(timespec="milliseconds").rstrip("0").rstrip(".")


def status_changes(entry: Entry) -> list[Json]:
    document = entry.document
    fraction = entry.id % 1000 * 1000
    steps = [
        (codes.DRAFT, datetime.combine(entry.drafted_on, time(9, 5, 11, fraction), codes.MOSCOW)),
        (
            codes.STATUS_IDS["active"],
            datetime.combine(document.registered_on, time(10, 15, 21, fraction), codes.MOSCOW),
        ),
        *((codes.STATUS_IDS[state], moment) for state, moment in document.changes),
    ]
    if steps[-1][0] != codes.STATUS_IDS[document.status]:
        steps.append((codes.STATUS_IDS[document.status], steps[-1][1].replace(hour=17)))
    stamps = [_stamp(moment) for _, moment in steps]
    return [
        _CHANGE
        | {
            "idChangeStatus": entry.id * 8 + index,
            "idStatus": status,
            "beginDate": begin,
            "endDate": end,
            "publicated": True,
            "publishDate": begin,
            "idBasisSolutions": [],
        }
        for index, ((status, _), begin, end) in enumerate(zip(steps, stamps, [*stamps[1:], None], strict=True))
    ]
