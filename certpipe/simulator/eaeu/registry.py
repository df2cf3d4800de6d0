"""The `find` endpoint, and the collections behind it."""

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from functools import partial
from typing import ClassVar

import orjson

from certpipe.simulator import eec
from certpipe.simulator.companies import body_name
from certpipe.simulator.documents import Document
from certpipe.simulator.eaeu import mongo, records, shell
from certpipe.simulator.eaeu.switches import EaeuSwitches
from certpipe.simulator.faults import Route
from certpipe.simulator.lies import Face, Parameter
from certpipe.simulator.maker import itemise
from certpipe.simulator.registry import Clock, Registry, real_time
from certpipe.simulator.truth import Kind, State, Truth
from certpipe.simulator.wire import Json, Request, Response, json_reply, notice, text_reply

DOCUMENTS = "kbdallread.service-prop-35_1-conformityDocDetailsType"
BODIES = "kbdread.service-prop-36-v_conformityAssessmentBodyInformationDetailsType_organization_table"
_DEFAULT_LIMIT = 500
_RAW_TYPES = orjson.OPT_PASSTHROUGH_DATETIME | orjson.OPT_PASSTHROUGH_DATACLASS


def _body_and_number(document: Document, serial: int) -> tuple[str, str]:
    """Each country's own form, with a body that the simulated national registries do not use."""
    certificate, origin, year = (
        document.kind == "certificate",
        document.manufacturer.country,
        document.registered_on.year,
    )
    match document.country:
        case "RU" if certificate:
            return "RA.RU.11ЯЯ99", f"ЕАЭС RU С-{origin}.ЯЯ99.В.{serial:05}/{year % 100}"
        case "RU":
            return "", f"ЕАЭС N RU Д-{origin}.РА09.В.{serial:05}/{year % 100}"
        case "KG":
            return "099", "ЕАЭС KG417/099." + (f"{origin}.02.{serial:05}" if certificate else f"Д.{serial:07}")
        case "KZ":
            return "KZ.O.02.9999", f"ЕАЭС KZ.7500999.{'01.01' if certificate else '13.12'}.{serial:05}"
        case "BY":
            form = "BY/112 02.01." if certificate else "№ BY/112 11.01."
            return "199.01", f"ЕАЭС {form} ТР{document.regulations[0].split()[-1][:3]} 199.01 {serial:05}"
        case _:
            return "008", f"ЕАЭС AM-008/S.{'A' if certificate else 'B'}-{serial:04}-{year}"


class Eaeu(Registry):
    source = "eaeu"
    parameters: ClassVar = {
        "day": ("docStartDate",),
        "country": ("unifiedCountryCode.value",),
        "type": ("conformityDocKindCode",),
        "id": ("_id",),
        "order": ("sort",),
        "page": ("skip",),
    }
    switches: EaeuSwitches

    def __init__(self, *, seed: int = 0, now: Clock = real_time) -> None:
        super().__init__(seed=seed, now=now)
        self.switches = EaeuSwitches()
        self._records: dict[str, Json] = {}
        self._records_switches = ""
        self.undated: set[str] = set()
        """Ids whose records have no start date."""
        self.closed: dict[str, datetime] = {}
        """When each of these versions was closed, by id."""

    def add_day(self, country: str, kind: Kind, day: date, count: int, *, numberless: int = 0) -> list[str]:
        if kind == "identification_act":
            raise ValueError("The shared register holds only certificates and declarations")
        with self._lock:
            ids = []
            for index in range(count):
                document = itemise(self._maker.document(kind, country, day))
                document.body, document.real_number = _body_and_number(document, len(self._documents) + 1)
                document.number = "" if index < numberless else document.real_number
                ids.append(self._enter(document))
            return ids

    def mirror(self, truths: Iterable[Truth]) -> list[str]:
        """Holds national documents too. Junk, acts and records without a number never get this far."""
        with self._lock:
            shared = (each for each in truths if each.number and not each.junk and each.kind != "identification_act")
            return [self._enter(self._maker.copy(truth)) for truth in shared]

    def add_version(self, source_id: str, status: State | None = None) -> str:
        """A newer record of the same number, under a new id. The old one stays."""
        with self._lock:
            old = self._documents[source_id]
            new = replace(old, status=status or old.status, changes=[], updated_at=None)
            return self._enter(new, self._later_than(old.updated_at or self.now()))

    def _later_than(self, moment: datetime) -> datetime:
        return max(self.now().replace(microsecond=0), moment + timedelta(seconds=1))

    def _enter(self, document: Document, moment: datetime | None = None) -> str:
        # An id starts with the second of its making, so a late arrival can sort before records already read.
        morning = datetime.combine(document.registered_on, time(6), UTC)
        moment = moment or morning + timedelta(seconds=self._maker.rng.randrange(9 * 3600))
        document.source_id = f"{int(moment.timestamp()):08x}5eed5eed00{len(self._documents):06x}"
        self._add(document)
        document.updated_at = moment
        return document.source_id

    def _changed(self, document: Document) -> None:
        self._records.pop(document.source_id, None)
        if document.updated_at:
            document.updated_at = self._later_than(document.updated_at)

    def _route(self, request: Request) -> Route:
        if request.method != "POST" or request.path not in ("/spd/find", "/spd2/find"):
            return Route("other")
        return Route("dictionary" if request.param("collection") == BODIES else "listing")

    def _face(self, request: Request, route: Route) -> Face | None:
        """A query for given ids stands in for a card."""
        return "card" if re.search(rb'"_id"\s*:\s*\{\s*"\$in"', request.body) else super()._face(request, route)

    def _without(self, request: Request, parameter: Parameter) -> Request:
        body = request.body
        for path in self.parameters.get(parameter, ()):
            body = re.sub(rb'"%s"\s*:\s*\{[^{}]*\}\s*,?' % re.escape(path).encode(), b"", body)
        return replace(super()._without(request, parameter), body=body)

    def _answer(self, request: Request, route: Route) -> Response:
        if route.what == "other":
            return notice("404 Not Found", 404)
        if not request.headers.get("content-type", "").startswith("text/plain"):
            return json_reply({"status": 415, "error": "Unsupported Media Type"}, 415)
        if request.param("collection") not in (DOCUMENTS, BODIES):
            return text_reply("Недостаточно прав для чтения коллекции", 500)
        try:
            return self._query(request, route, self._bodies() if route.what == "dictionary" else self._stored())
        except (ValueError, TypeError, AttributeError, re.error) as error:
            return json_reply({"status": 400, "error": "Bad Request", "message": str(error)}, 400)

    def _stored(self) -> list[Json]:
        if self._records_switches != repr(self.switches):
            self._records_switches = repr(self.switches)
            self._records.clear()
        for document in self._published():
            if (id_ := document.source_id) not in self._records:
                self._records[id_] = records.stored(document, document.updated_at, self.switches)
            if id_ in self.closed:
                period = self._records[id_]["resourceItemStatusDetails"]["validityPeriodDetails"]
                period["endDateTime"] = self.closed[id_]
            if id_ in self.undated:
                self._records[id_].pop("docStartDate", None)
        return [self._records[document.source_id] for document in self._published()]

    def _bodies(self) -> list[Json]:
        bodies = dict.fromkeys((each.country, each.body) for each in self._published() if each.body)
        return [
            {
                "_id": shell.ObjectId(f"{place:024x}"),
                "conformityAuthorityId": body,
                "unifiedCountryCode": eec.country_code(country),
                "conformityAssessmentBodyDetails": {"businessEntityUnitName": body_name(body)},
                "accreditationCertificateDetails": {"docId": body},
                "statusV2Details": {"statusCode": {"value": "01"}},
            }
            for place, (country, body) in enumerate(bodies, 1)
        ]

    def _query(self, request: Request, route: Route, collection: list[Json]) -> Response:
        switches = self.switches
        query = shell.parse(request.body.decode(), extended=switches.extended_json)
        found = [] if switches.silent else list(filter(mongo.matcher(query, switches.ignored_filters), collection))
        if switches.sorts:
            mongo.sort(found, shell.parse(request.param("sort") or "{}"))
        skip, limit = int(request.param("skip") or 0), int(request.param("limit") or _DEFAULT_LIMIT)
        if min(skip, limit) < 0:
            raise ValueError("skip and limit cannot be negative")
        # A limit of zero means no limit.
        size = min((each for each in (limit, switches.max_limit, switches.short_pages) if each), default=len(found))
        fields = shell.parse(request.param("fields") or "{}")
        window = slice(skip, skip + size)
        page, count = self._as_told(found, window) if route.what == "listing" else (found[window], len(found))
        rows = [self._written(record, fields) for record in page]
        totals = {"matchedDocuments": count, "totalDocuments": len(collection)}
        return json_reply(
            {"result": rows, "responseSize": len(rows)} | ({} if request.param("skipCount") == "true" else totals)
        )

    def _as_told(self, found: list[Json], window: slice) -> tuple[list[Json], int]:
        documents, count = self._telling.listed([self._documents[record["_id"].hex] for record in found])
        page = [
            self._records[shown.source_id]
            if shown is document
            else records.stored(shown, shown.updated_at, self.switches)
            for document in documents[window]
            if (shown := self._telling.card(document))
        ]
        return page, count

    def _written(self, record: Json, fields: Json) -> orjson.Fragment:
        encoding = self.switches.date_encoding
        long_dates = encoding == "long" or (encoding == "mixed" and int(record["_id"].hex[-6:], 16) % 10 == 3)
        encode = partial(records.extended_json, long_dates=long_dates)
        return orjson.Fragment(orjson.dumps(mongo.project(record, fields), encode, _RAW_TYPES))
