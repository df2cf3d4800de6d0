"""The API's endpoints, and the registers behind them."""

from dataclasses import dataclass, replace
from datetime import date
from typing import ClassVar
from uuid import NAMESPACE_OID, uuid5

import orjson

from certpipe.simulator.companies import body_name
from certpipe.simulator.documents import Document
from certpipe.simulator.faults import Answer, Fault, Route
from certpipe.simulator.kazakh import Issuer, body_codes
from certpipe.simulator.registry import Clock, Registry, real_time
from certpipe.simulator.synergy import forms
from certpipe.simulator.synergy.switches import SynergySwitches
from certpipe.simulator.truth import Kind
from certpipe.simulator.wire import Json, Request, Response, json_reply, notice, text_reply

_BASE = "/Synergy/rest/api/"
_CARD = "asforms/data/"
_IN_FORCE = "deistvuuschie"
_BODIES = "reg_accreditation_subject"
_REGISTERS: dict[str, Kind] = {
    "certificates_reg_eaeu": "certificate",
    "eaeu_production_conformity_declaration": "declaration",
    "Act_of_product_identification": "identification_act",
}


def _error(code: int, message: str, status: int = 200) -> Response:
    return json_reply({"errorCode": code, "errorMessage": message}, status)


def _modified(document: Document) -> date:
    return document.changes[-1][1] if document.changes else document.registered_on


@dataclass
class ErrorCode(Fault):
    """The platform's own way to fail: status 200, with an error in the body."""

    code: int = 13

    def reply(self, answer: Answer) -> Response:
        return _error(self.code, "Внутренняя ошибка сервера")


class Synergy(Registry):
    source = "kz"
    utc_offset = 5
    parameters: ClassVar = {"body": ("field",), "order": ("sortDesc",), "page": ("pageNumber",)}
    switches: SynergySwitches

    def __init__(self, *, seed: int = 0, now: Clock = real_time) -> None:
        super().__init__(seed=seed, now=now)
        self.token = "Basic c2ltdWxhdGVkOnRva2Vu"
        self.switches = SynergySwitches()
        self.bodies: list[str] = []
        """What the register of accredited bodies shows. Take one out to make a body that nobody lists."""
        self._issuer = Issuer(self._maker, separator=".")
        self._data_ids: dict[str, str] = {}
        self._by_data_id: dict[str, Document] = {}

    def add(
        self, body: str | None, kind: Kind, count: int, *, numberless: int = 0, day: date | None = None
    ) -> list[str]:
        """`body` is an accreditation number, or None for records that name no body."""
        with self._lock:
            if body and body not in self.bodies:
                self.bodies.append(body)
            documents = [self._issuer.issue(body, kind, day or self.today()) for _ in range(count)]
            for document in documents[:numberless]:
                document.number = ""
            # A real register of any size has documents that have ended.
            before = sum(each.kind == kind for each in self._documents.values())
            for document in documents[(14 - before) % 15 :: 15] if kind != "identification_act" else ():
                document.status = "terminated"
            return [self._enter(document) for document in documents]

    def duplicate(self, source_id: str) -> str:
        """A second record with the same number and content."""
        with self._lock:
            return self._enter(replace(self._documents[source_id], changes=[]))

    def populate(self, bodies: int = 46, *, documents: int = 460) -> list[str]:
        """Spreads documents of all three kinds unevenly over new bodies, and returns the bodies."""
        codes = body_codes(bodies)
        shares = {code: 1 / place for place, code in enumerate(codes, 1)}
        kinds: dict[Kind, float] = {"declaration": 60, "certificate": 35, "identification_act": 5}
        for index in range(documents):
            self.add(codes[index] if index < bodies else self._maker.pick(shares), self._maker.pick(kinds), 1)
        return codes

    def expire_token(self, *, after: int = 0) -> None:
        """Refuses the token after that many more requests, until `heal`."""
        self.switches.token_lasts = after

    def _enter(self, document: Document) -> str:
        document.source_id = self._maker.uuid()
        data_id = str(500_000 + len(self._data_ids))
        self._data_ids[document.source_id] = data_id
        self._by_data_id[data_id] = document
        return self._add(document)

    def _route(self, request: Request) -> Route:
        endpoint = request.path.removeprefix(_BASE)
        kind = _REGISTERS.get(request.param("registryCode") or request.param("code"))
        if endpoint == "registry/data_ext":
            return Route(
                "listing" if kind else "dictionary" if request.param("registryCode") == _BODIES else "other", kind
            )
        if endpoint.startswith(_CARD):
            document = self._by_data_id.get(request.param("dataUUID") or endpoint.removeprefix(_CARD))
            return Route("card", document.kind, document.source_id) if document else Route("card")
        if endpoint in ("registry/info", "registry/filters", "registry/list"):
            return Route("meta", kind)
        return Route("login" if endpoint == "person/auth" else "other")

    def _authorised(self, request: Request) -> bool:
        if request.headers.get("authorization") != self.token or self.switches.token_lasts == 0:
            return False
        if self.switches.token_lasts is not None:
            self.switches.token_lasts -= 1
        return True

    def _answer(self, request: Request, route: Route) -> Response:
        if not request.path.startswith(_BASE):
            return notice("404 Not Found", 404)
        if not self._authorised(request):
            return _error(401, "Ошибка авторизации", self.switches.bad_token_status)
        if route.what == "login":
            return json_reply({"person": {"userID": "guest", "lastname": "Гость"}})
        if route.what == "card":
            return self._cards(request)
        if request.path.endswith("/list"):
            registers = [
                {"registryID": uuid5(NAMESPACE_OID, code), "registryCode": code} for code in (*_REGISTERS, _BODIES)
            ]
            return json_reply([{"regGroupName": "Открытые данные", "consistOf": registers}])
        code = request.param("registryCode") or request.param("code")
        if code in self.switches.closed_registers or (route.kind is None and route.what != "dictionary"):
            return _error(2, "Нет прав на просмотр реестра")
        try:
            if route.kind is None:
                return self._bodies(request)
            return (
                self._listing(route.kind, request)
                if route.what == "listing"
                else self._about(route.kind, code, request)
            )
        except (ValueError, KeyError) as error:
            return _error(3, f"Неверный параметр: {error}")

    def _about(self, kind: Kind, code: str, request: Request) -> Response:
        if request.path.endswith("/filters"):
            return json_reply([{"id": 1, "code": _IN_FORCE, "name": "Действующие"}])
        columns = [
            {"columnID": id_, "label": field.label, "visible": "1", "order": order}
            for order, (id_, field) in enumerate(forms.fields(kind, self.switches.renamed_fields).items())
        ]
        return json_reply({"code": code, "formCode": f"{code}_form", "columns": columns})

    def _cards(self, request: Request) -> Response:
        several = request.path.endswith("/get")
        data_ids = request.params("dataUUID") if several else [request.path.rpartition("/")[2]]
        cards = [
            {
                "uuid": self._data_ids[document.source_id],
                "version": len(document.changes) + 1,
                "form": uuid5(NAMESPACE_OID, document.kind),
                "formVersion": 1,
                "modified": f"{_modified(document):%Y-%m-%d %H:%M:%S}",
                "nodeUUID": document.source_id,
                "data": [] if document.hollow else forms.components(document, self.switches),
            }
            for data_id in data_ids
            if (held := self._by_data_id.get(data_id)) and held.published and (document := self._telling.card(held))
        ]
        if several:
            return json_reply(cards)
        if not cards:
            return _error(3, "Данные по форме не найдены", 404)
        return text_reply(orjson.dumps(cards[0]).decode()[1:-1]) if self.switches.bare_cards else json_reply(cards[0])

    def _page(self, request: Request, count: int) -> slice:
        size = int(request.param("countInPart") or count)
        size = min(size, self.switches.max_page_size or size)
        page = int(request.param("pageNumber") or 0)
        if min(page, size) < 0:
            raise ValueError("pageNumber, countInPart")
        return slice(page * size, (page + 1) * size)

    def _bodies(self, request: Request) -> Response:
        rows = [
            {
                "documentID": uuid5(NAMESPACE_OID, body),
                "dataUUID": str(place),
                "fieldValue": {"textbox_number_att": body, "textbox_name_ops": body_name(body)},
                "fieldKey": {},
            }
            for place, body in enumerate([] if self.switches.silent else self.bodies, 1)
        ]
        return json_reply({"recordsCount": len(rows), "result": rows[self._page(request, len(rows))]})

    def _listing(self, kind: Kind, request: Request) -> Response:
        switches = self.switches
        asked = [(name, value) for name, value in request.query if name not in ("pageNumber", "countInPart", "fields")]
        found = (
            [] if switches.silent else self._selection((*asked, repr(switches)), lambda: self._select(kind, request))
        )
        if switches.unstable_order:
            found = self._chance.sample(found, len(found))
        listed, count = self._telling.listed(found)
        fields = forms.fields(kind, switches.renamed_fields)
        if request.param("loadData") == "false":
            fields = {}
        elif wanted := request.params("fields"):
            fields = {id_: field for id_, field in fields.items() if id_ in wanted}
        rows = [self._row(self._telling.row(document), fields) for document in listed[self._page(request, count)]]
        return json_reply({"recordsCount": count, "result": rows})

    def _select(self, kind: Kind, request: Request) -> list[Document]:
        switches = self.switches
        found = [document for document in self._published() if document.kind == kind]
        if switches.only_in_force or request.param("filterCode") == _IN_FORCE:
            found = [document for document in found if document.status == "active"]
        if text := request.param("searchString").lower():
            found = [each for each in found if text in f"{each.number} {each.applicant.name} {each.product}".lower()]
        if request.param("field") and not switches.ignored_filter:
            field = forms.fields(kind, switches.renamed_fields)[request.param("field")]
            by_key = bool(request.params("key"))
            text = request.param("key" if by_key else "value").lower()
            holds = {"TEXT_EQUALS": str.__eq__, "CONTAINS": str.__contains__}[request.param("condition")]
            found = [each for each in found if holds(forms.cell(field, each, switches)[by_key].lower(), text)]
        if {"true": True, "false": False}.get(request.param("sortDesc"), switches.newest_first):
            found.reverse()
        if every := switches.repeat_every:
            found = [each for place, each in enumerate(found, 1) for _ in range(1 if place % every else 2)]
        return found

    def _row(self, document: Document, fields: dict[str, forms.Field]) -> Json:
        cells = {id_: forms.cell(field, document, self.switches) for id_, field in fields.items()}
        return {
            "documentID": document.source_id,
            "dataUUID": self._data_ids[document.source_id],
            "fieldValue": {id_: value for id_, (value, _) in cells.items() if value},
            "fieldKey": {id_: key for id_, (_, key) in cells.items() if key},
        }
