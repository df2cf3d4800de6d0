"""Belarus: a Yii2 REST API over the Eurasian Commission's record model."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, timedelta
from math import ceil
from typing import Any, ClassVar, Literal

from certpipe.simulator import eec
from certpipe.simulator.catalogue import REGULATIONS
from certpipe.simulator.companies import body_name
from certpipe.simulator.documents import Document
from certpipe.simulator.faults import Route
from certpipe.simulator.maker import itemise
from certpipe.simulator.registry import Clock, Registry, Switches, real_time
from certpipe.simulator.truth import Kind
from certpipe.simulator.wire import Json, Request, Response, json_reply, notice

_BASE = "/tsouz/"
_LIGHT, _FULL = "tsouz-certifs-light", "tsouz-certifs"
_DICTIONARIES = (
    "doc-status-code",
    "conformity-doc-kind-code",
    "technical-regulation-id",
    "conformity-authority-public",
)
_KIND_CODES = {"eec": eec.KIND_CODES, "shifted": {"certificate": "10", "declaration": "15"}}
_STATUS_NAMES = ("действует", "приостановлен", "прекращен", "продлен", "возобновлен", "архивный")
_DEFAULT_PAGE_SIZE = 20


@dataclass(slots=True)
class BelgissSwitches(Switches):
    FAULTS: ClassVar[tuple[str, ...]] = ("ignored_filters", "silent", "blocked")

    max_page_size: int = 100
    """Larger pages are silently reduced."""
    past_the_end: Literal["repeat", "empty"] = "repeat"
    kind_codes: Literal["eec", "shifted"] = "eec"
    """Certificates and declarations are 05 and 10, or else 10 and 15."""
    ascending_sort: bool = True
    inclusive_dates: bool = True
    full_list: bool = True
    authority_list: bool = True
    needs_referer: bool = False
    absent: Literal["null", "empty", "missing"] = "null"
    """How a record shows a value that it lacks."""

    ignored_filters: set[str] = field(default_factory=set)
    """Attribute names, such as "DocId" or "DocStartDate"."""
    silent: bool = False
    blocked: bool = False
    """Every request hangs: a block here has no HTTP status."""


def _problem(status: int, name: str) -> Response:
    return json_reply({"name": name, "message": name, "code": 0, "status": status}, status)


def _day(text: str) -> date:
    day, month, year = map(int, text.split("."))
    return date(year, month, day)


def _national(value: Any, absent: str) -> Any:
    """The shared model as Belarus writes it: capitalised keys, dotted dates, and bare codes and ids."""
    if isinstance(value, dict):
        if "value" in value:
            return value["value"]
        kept = ((key, each) for key, each in value.items() if each is not None or absent != "missing")
        return {key[0].upper() + key[1:]: _national(each, absent) for key, each in kept}
    if isinstance(value, list):
        return [_national(each, absent) for each in value]
    if isinstance(value, date):
        return f"{value:%d.%m.%Y}"
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None and absent == "empty" else value


class Belgiss(Registry):
    source = "by"
    parameters: ClassVar = {
        "body": ("filter[DocId][like]",),
        "day": ("filter[DocStartDate][gte]", "filter[DocStartDate][lte]"),
        "order": ("sort",),
        "page": ("page",),
    }
    switches: BelgissSwitches

    def __init__(self, *, seed: int = 0, now: Clock = real_time) -> None:
        super().__init__(seed=seed, now=now)
        self.switches = BelgissSwitches()
        self.bodies: list[str] = []
        """What the dictionary of bodies shows. Take one out to make a body that nobody lists."""
        self._serials: Counter[tuple[str | None, Kind]] = Counter()
        self._last_id = 3_300_000

    def add(
        self, body: str | None, kind: Kind, count: int, *, numberless: int = 0, day: date | None = None
    ) -> list[str]:
        """`body` is like "010.02" or "018"; None gives numbers that fit no body."""
        if kind == "identification_act":
            raise ValueError("Belarus publishes only certificates and declarations")
        with self._lock:
            if body and body not in self.bodies:
                self.bodies.append(body)
            documents = [self._make(body, kind, day or self.today()) for _ in range(count)]
            for document in documents[:numberless]:
                document.number = ""
            return [self._add(document) for document in documents]

    def set_kind(self, source_id: str, kind: Kind) -> None:
        with self._editing(source_id) as document:
            forms = ("№ BY/112 11.01.", "BY/112 02.01.")
            document.kind = kind
            document.number = document.number.replace(*(forms if kind == "certificate" else forms[::-1]))

    def populate(self, bodies: int = 12, *, documents: int = 240) -> list[str]:
        """Spreads documents over new bodies and the last 30 days, one in fifty with no body, and returns the bodies."""
        maker = self._maker
        codes = [f"{index + 2:03}" + (f".{index % 3:02}" if index % 3 else "") for index in range(bodies)]
        shares = {code: 1 / place for place, code in enumerate(codes, 1)}
        kinds: dict[Kind, float] = {"declaration": 75, "certificate": 25}
        for index in range(documents):
            body = codes[index] if index < bodies else None if index % 50 == 49 else maker.pick(shares)
            self.add(
                body, maker.pick(kinds), 1, day=self.today() - timedelta(30 * (documents - 1 - index) // documents)
            )
        return codes

    def _make(self, body: str | None, kind: Kind, day: date) -> Document:
        document = itemise(self._maker.document(kind, "BY", day))
        self._serials[body, kind] += 1
        self._last_id += self._maker.rng.randint(1, 3)
        serial = self._serials[body, kind]
        sign, form = ("№ ", "11.01.") if kind == "declaration" else ("", "02.01.")
        regulation = document.regulations[0].split()[-1][:3]
        number = f"ЕАЭС {sign}BY/112 {form} ТР{regulation} {body} {serial:05}" if body else f"BY/112 {form} {serial:05}"
        document.source_id, document.body = str(self._last_id), body or ""
        document.number = document.real_number = number
        return document

    def _route(self, request: Request) -> Route:
        name, _, source_id = request.path.removeprefix(_BASE).partition("/")
        if name == _FULL and source_id:
            document = self._documents.get(source_id)
            return Route("card", document.kind if document else None, source_id)
        if name in (_LIGHT, _FULL):
            return Route("listing")
        return Route("dictionary" if name in _DICTIONARIES else "other")

    def _answer(self, request: Request, route: Route) -> Response:
        switches, name = self.switches, request.path.removeprefix(_BASE)
        if switches.blocked:
            return Response(0, delivery="hang")
        if switches.needs_referer and "referer" not in request.headers:
            return notice("403 Forbidden", 403)
        try:
            if route.what == "card" and (document := self._telling.card(self._find(route.source_id))):
                return json_reply(self._full(document))
            if route.what == "listing" and (name == _LIGHT or switches.full_list):
                return self._listing(request, light=name == _LIGHT)
            if route.what == "dictionary" and (switches.authority_list or "authority" not in name):
                items = self._dictionary(name)
                window, meta = self._page(request, len(items))
                return json_reply({"items": items[window], "_meta": meta})
        except ValueError as error:
            return json_reply([{"field": "filter", "message": str(error)}], 422)
        return _problem(404, "Not Found")

    def _page(self, request: Request, count: int) -> tuple[slice, Json]:
        size = min(max(int(request.param("per-page") or _DEFAULT_PAGE_SIZE), 1), self.switches.max_page_size)
        pages = ceil(count / size)
        page = int(request.param("page") or 1)
        page = max(min(page, pages) if self.switches.past_the_end == "repeat" else page, 1)
        meta = {"totalCount": count, "pageCount": pages, "currentPage": page, "perPage": size}
        return slice((page - 1) * size, page * size), meta

    def _listing(self, request: Request, *, light: bool) -> Response:
        asked = [(name, value) for name, value in request.query if name not in ("page", "per-page")]
        found, count = self._telling.listed(
            []
            if self.switches.silent
            else self._selection((*asked, repr(self.switches)), lambda: self._select(request))
        )
        window, meta = self._page(request, count)
        items = [
            self._light(document) if light else self._full(document)
            for document in map(self._telling.row, found[window])
        ]
        links = {"self": {"href": f"{request.path}?page={meta['currentPage']}"}}
        return json_reply({"items": items, "_links": links, "_meta": meta})

    def _select(self, request: Request) -> list[Document]:
        found = list(self._published())
        for name, value in request.query:
            if name.startswith("filter["):
                attribute, operator, *_ = (*name.replace("]", "").split("[")[1:], "")
                if attribute not in self.switches.ignored_filters:
                    found = self._narrow(found, attribute, operator, value)
        ascending = request.param("sort") == "certdecltr_id" and self.switches.ascending_sort
        return found if ascending else found[::-1]

    def _narrow(self, found: list[Document], attribute: str, operator: str, value: str) -> list[Document]:
        margin = timedelta(0 if self.switches.inclusive_dates else 1)
        match attribute, operator:
            case "DocStartDate", "gte":
                first = _day(value)
                return [each for each in found if each.registered_on - margin >= first]
            case "DocStartDate", "lte":
                last = _day(value)
                return [each for each in found if each.registered_on + margin <= last]
            case "DocId", "like":
                return [each for each in found if value.lower() in each.number.lower()]
            case "ProductName", "like":
                return [each for each in found if value.lower() in each.product.lower()]
        raise ValueError(f"Unknown filter: {attribute} {operator}")

    def _light(self, document: Document) -> Json:
        status = {"docStatusCode": eec.status_code(document), "endDate": document.valid_until}
        return {
            "certdecltr_id": int(document.source_id),
            "DocId": document.number,
            "certdecltr_DocStartDate": document.registered_on,
            "certdecltr_DocValidityDate": document.valid_until,
            "certdecltr_DocStatusDetails": _national(status, self.switches.absent),
        }

    def _full(self, document: Document) -> Json:
        record = eec.record(document)
        del record["conformityDocKindName"]
        record["conformityDocKindCode"] = _KIND_CODES[self.switches.kind_codes][document.kind]
        record["certificationSchemeCode"] = record["certificationSchemeCode"][0]
        record["certificationObjectCode"] = record["technicalRegulationObjectDetails"].pop(
            "technicalRegulationObjectKindCode"
        )
        if document.rank < 0.1:
            record["technicalRegulationObjectDetails"]["productDetails"][0]["commodityCode"].append("")
        details = {} if document.hollow else _national(record, self.switches.absent)
        return {"certdecltr_id": int(document.source_id), "certdecltr_ConformityDocDetails": details}

    def _dictionary(self, name: str) -> list[Json]:
        if name == "doc-status-code":
            statuses = zip(("01", "02", "03", "04", "05", "09"), _STATUS_NAMES, strict=True)
            return [{"DocStatusCode_CODE": code, "DocStatusCode_NAME": word} for code, word in statuses]
        if name == "conformity-doc-kind-code":
            return [
                {"ConformityDocKindCode_CODE": code, "ConformityDocKindCode_SHORTNAME": eec.KIND_NAMES[kind]}
                for kind, code in _KIND_CODES[self.switches.kind_codes].items()
            ]
        if name == "technical-regulation-id":
            return [
                {"TechnicalRegulationIdCode": code, "TechnicalRegulationIdName": title}
                for code, title in REGULATIONS.items()
            ]
        return [
            {"ConformityAuthorityId": body, "DocId": f"BY/112 {body}", "BusinessEntityName": body_name(body)}
            for body in self.bodies
        ]
