"""The reference data that turns a card's ids into codes and names."""

from certpipe.simulator.catalogue import FAMILIES, REGULATIONS
from certpipe.simulator.countries import countries
from certpipe.simulator.fsa import codes
from certpipe.simulator.truth import Kind
from certpipe.simulator.wire import Json, Response, json_reply, notice

_DEFAULT_LIMIT = 25


def _aliased(table: dict[int, codes.Code]) -> Json:
    return {code.alias: {"id": id_, "name": code.name} for id_, code in table.items()}


def identifiers(kind: Kind) -> Json:
    prefix = "decl" if kind == "declaration" else "cert"
    statuses = _aliased(codes.STATUSES)
    if kind == "certificate":
        statuses["notactive"] = statuses.pop("notActive")
    return {
        "status": statuses,
        f"{prefix}Type": _aliased(codes.DOCUMENT_TYPES[kind]),
        f"{prefix}ObjectTypes": _aliased(codes.OBJECT_TYPES),
        "applicantTypes": _aliased(codes.APPLICANT_TYPES),
        "legalSubjectTypes": _aliased(codes.SUBJECT_TYPES),
        "contactType": _aliased(codes.CONTACT_TYPES),
        "statusTestingLabs": _aliased(codes.LAB_STATUSES),
        "activeId": codes.STATUS_IDS["active"],
    }


def _record(id_: int, **fields: object) -> Json:
    return {"id": id_, "masterId": str(id_), **fields}


def _named(table: dict[int, codes.Code]) -> list[Json]:
    return [_record(id_, name=code.name) for id_, code in table.items()]


class Dictionaries:
    def __init__(self) -> None:
        regulations = codes.REGULATION_IDS.items()
        tables: dict[str, list[Json]] = {
            "tnved": [
                _record(codes.HS_IDS[code], code=code, name=family.title, hidden=False)
                for family in FAMILIES
                for code in family.hs_codes
            ],
            "okpd2": [],
            "validationFormNormDoc": [_record(id_, docNum=code, name=REGULATIONS[code]) for code, id_ in regulations],
            "dicNormDoc": [_record(id_, displayName=code, name=REGULATIONS[code]) for code, id_ in regulations],
            "validationScheme2": [_record(id_, name=name) for id_, name in codes.SCHEMES.items()],
            "status": _named(codes.STATUSES),
            "applicantType": _named(codes.APPLICANT_TYPES),
            "declarantType": _named(codes.APPLICANT_TYPES),
            "validationObjectType": _named(codes.OBJECT_TYPES),
            "conformityDocType": _named(codes.DOCUMENT_TYPES["declaration"]),
            "contactType": _named(codes.CONTACT_TYPES),
            "oksm": [
                {
                    "id": land.numeric,
                    "masterId": int(land.numeric),
                    "name": land.official_name,
                    "shortName": land.name.upper(),
                    "alpha2": land.alpha2,
                }
                for land in countries().values()
            ],
            "techregProductListEEU": [
                {
                    "id": codes.GROUP_IDS[family.title],
                    "name": family.title,
                    "techRegId": codes.REGULATION_IDS[family.regulations[0]],
                }
                for family in FAMILIES
            ],
        }
        self.tables = {name: {str(record["id"]): record for record in records} for name, records in tables.items()}

    def put(self, name: str, record: Json) -> None:
        self.tables.setdefault(name, {})[str(record["id"])] = record

    def multi(self, body: Json) -> Response:
        reply: dict[str, list[Json]] = {}
        for name, lookups in body["items"].items():
            table = self.tables.get(name, {})
            reply[name] = [
                {key: value for key, value in table[id_].items() if key in (lookup.get("fields") or table[id_])}
                for lookup in lookups
                for id_ in dict.fromkeys(map(str, lookup["id"]))
                if id_ in table
            ]
        return json_reply(reply)

    def whole(self, name: str, body: Json) -> Response:
        if name not in self.tables:
            return notice("404 Not Found", 404)
        records = list(self.tables[name].values())
        offset = body.get("offset") or 0
        items = records[offset : offset + (body.get("limit") or _DEFAULT_LIMIT)]
        return json_reply({"items": items, "size": len(items), "total": len(records)})
