"""Turns recorded replies of the real site into entries that the simulator can serve."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

import orjson

from certpipe.simulator.catalogue import HS_CODES, REGULATIONS
from certpipe.simulator.companies import LABS, person
from certpipe.simulator.countries import countries
from certpipe.simulator.documents import OUTPUT_NAMES, Company, Document, Item
from certpipe.simulator.fsa import codes
from certpipe.simulator.fsa.dictionaries import Dictionaries
from certpipe.simulator.fsa.entries import Entry
from certpipe.simulator.wire import Json

_STATES = {id_: state for state, id_ in codes.STATUS_IDS.items()}
_OUTPUTS_BY_NAME = {name: output for output, name in OUTPUT_NAMES.items()}
_OUTPUTS_BY_ID = {id_: output for output, id_ in codes.OUTPUT_IDS.items()}
_REGULATIONS_BY_TITLE = {title: code for code, title in REGULATIONS.items()}
_REGULATIONS_BY_ID = {id_: code for code, id_ in codes.REGULATION_IDS.items()}


def _replies(folder: Path, pattern: str) -> Iterator[Any]:
    return (orjson.loads(path.read_bytes()) for path in sorted(folder.glob(pattern)))


def _id_of(table: dict[int, codes.Code], name: str) -> int:
    return next(id_ for id_, code in table.items() if code.name == name)


def _optional_day(text: str | None) -> date | None:
    return date.fromisoformat(text) if text else None


def _made_up_code(id_: int) -> str:
    return HS_CODES[id_ % len(HS_CODES)]


def _rank(id_: int) -> float:
    return id_ * 7919 % 10_007 / 10_007


def load_dictionaries(folder: Path, dictionaries: Dictionaries) -> None:
    for reply in _replies(folder, "nsi_multi_*.json"):
        for name, records in reply.items():
            for record in records:
                dictionaries.put(name, record)


def listed_entries(folder: Path, dictionaries: Dictionaries) -> list[Entry]:
    rows = [row for reply in _replies(folder, "listing_????-??-??.json") for row in reply["items"]]
    if not rows:
        raise FileNotFoundError(f"No captured listing of a day in {folder}")
    # A row only names its country. The numbers of the rows that share a name tell which code is meant.
    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        votes[row["productOrig"]].update(re.findall(r"Д-([A-Z]{2})\.", row["number"]))
    by_name = {land.official_name: land.alpha2 for land in countries().values()}
    origins = {name: by_name.get(name.strip()) or tally.most_common(1)[0][0] for name, tally in votes.items()}
    for name, origin in origins.items():
        dictionaries.tables["oksm"][countries()[origin].numeric]["name"] = name
    return [_from_row(row, origins[row["productOrig"]]) for row in rows]


def _from_row(row: Json, origin: str) -> Entry:
    id_: int = row["id"]
    output = _OUTPUTS_BY_NAME[row["declObjectType"]]
    head = person(id_ % 600)
    document = Document(
        kind="declaration",
        country="RU",
        source_id=str(id_),
        number=row["number"],
        real_number=row["number"],
        status=_STATES[row["idStatus"]],
        registered_on=date.fromisoformat(row["declDate"]),
        valid_until=_optional_day(row["declEndDate"]),
        applicant=Company(
            row["applicantName"],
            "RU",
            row["applicantAddress"],
            head,
            row["creatorInn"] or "",
            row["creatorOgrn"] or "",
            sole_trader=row["idApplicantLegalSubjectType"] == 2,
        ),
        manufacturer=Company(
            row["manufacterName"],
            origin,
            countries()[origin].name,
            head,
            sole_trader=row["idManufacterLegalSubjectType"] == 2,
        ),
        product=row["productFullName"],
        items=(Item(row["productIdentificationName"], row["productIdentificationTrademark"], (_made_up_code(id_),)),),
        regulations=tuple(
            dict.fromkeys(_REGULATIONS_BY_TITLE[title] for title in row["technicalReglaments"].split("; ") if title)
        ),
        output=output,
        labs=(LABS[id_ % len(LABS)],),
        rank=_rank(id_),
    )
    return Entry(
        id=id_,
        document=document,
        applicant_type=_id_of(codes.APPLICANT_TYPES, row["applicantType"]),
        document_type=_id_of(codes.DOCUMENT_TYPES["declaration"], row["declType"]),
        scheme=codes.SCHEMES_FOR["declaration", output][0],
        drafted_on=date.fromisoformat(row["declDraftDate"]),
        captured_row=row,
    )


def card_entries(folder: Path, dictionaries: Dictionaries) -> list[Entry]:
    """Also makes up the dictionary records that the cards cite and that nobody captured."""
    entries = []
    for card in _replies(folder, "card_*.json"):
        for item in card["product"]["identifications"]:
            for id_ in item["idTnveds"]:
                record = {
                    "id": id_,
                    "masterId": str(id_),
                    "code": _made_up_code(id_),
                    "name": "Прочие",
                    "hidden": False,
                }
                dictionaries.put("tnved", record)
        if str(scheme := card["idDeclScheme"]) not in dictionaries.tables["validationScheme2"]:
            dictionaries.put("validationScheme2", {"id": scheme, "masterId": str(scheme), "name": "3д"})
        entries.append(_from_card(card))
    return entries


def _company(party: Json) -> Company:
    address = party["addresses"][0]
    country = next(land.alpha2 for land in countries().values() if land.numeric == (address["idCodeOksm"] or "643"))
    return Company(
        party["fullName"],
        country,
        address["fullAddress"] or "",
        person(0),
        party["inn"] or "",
        party["ogrn"] or "",
        sole_trader=party["idLegalSubjectType"] == 2,
    )


def _from_card(card: Json) -> Entry:
    id_: int = card["idDeclaration"]
    day = date.fromisoformat(card["declRegDate"])
    document = Document(
        kind="declaration",
        country="RU",
        source_id=str(id_),
        number=card["number"],
        real_number=card["number"],
        status=_STATES[card["idStatus"]],
        registered_on=day,
        valid_until=_optional_day(card["declEndDate"]),
        applicant=_company(card["applicant"]),
        manufacturer=_company(card["manufacturer"]),
        product=card["product"]["fullName"],
        items=tuple(
            Item(item["name"], item["tradeMark"] or "", tuple(map(_made_up_code, item["idTnveds"])))
            for item in card["product"]["identifications"]
        ),
        regulations=tuple(_REGULATIONS_BY_ID[each] for each in card["idTechnicalReglaments"]),
        output=_OUTPUTS_BY_ID[card["idObjectDeclType"]],
        labs=(),
        rank=_rank(id_),
    )
    applicant_type = card["applicant"]["idApplicantType"]
    return Entry(id_, document, applicant_type, card["idDeclType"], card["idDeclScheme"], day, captured_card=card)
