"""The register of accredited persons, which is on the same site."""

from certpipe.simulator.fsa import codes
from certpipe.simulator.truth import State
from certpipe.simulator.wire import Json, Response, json_reply

_REGIONS = 12


class Accredited:
    def __init__(self) -> None:
        self._rows: dict[str, Json] = {}

    def __contains__(self, number: str) -> bool:
        return number in self._rows

    def set(self, number: str, status: State = "active", *, has_region: bool = True) -> None:
        id_, code = self._rows.get(number, {}).get("id", len(self._rows) + 1), codes.STATUS_IDS[status]
        self._rows[number] = {
            "id": id_,
            "regNumber": number,
            "fullName": f"Аккредитованное лицо № {id_}",
            "idStatus": code,
            "nameStatus": codes.STATUSES[code].name,
            "isGovernmentCompany": id_ % 5 == 0,
            "idAddressSubject": f"region-{id_ % _REGIONS}" if has_region else None,
        }

    def listing(self, body: Json, max_pages: int) -> Response:
        keys = [key for key in ("idStatus", "idAddressSubject", "isGovernmentCompany") if body.get(key)]
        found = [row for row in self._rows.values() if all(row[key] in body[key] for key in keys)]
        for column in body.get("columns") or ():
            found = [row for row in found if column["search"] in row[column["name"]]]
        found.sort(key=lambda row: row["id"], reverse=body["sort"] == ["-id"])
        page, size = body["offset"], min(body["limit"], 100)
        if page >= max_pages:
            return json_reply({"code": "RAL-APP-9995", "detail": "Достигнуто ограничение по загрузке страниц"}, 400)
        return json_reply({"items": found[page * size : (page + 1) * size], "total": len(found)})

    def regions(self, body: Json) -> Response:
        if body.get("parentId") is None:
            return json_reply([{"id": "district"}])
        return json_reply([{"id": n, "masterId": f"region-{n}"} for n in range(_REGIONS)])
