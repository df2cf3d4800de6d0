"""The site's two searches and its cards, and the bodies that feed them."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date, timedelta
from typing import ClassVar, get_args

from certpipe.simulator.companies import body_name
from certpipe.simulator.documents import Document, Item
from certpipe.simulator.faults import Route
from certpipe.simulator.lies import Parameter
from certpipe.simulator.maker import itemise
from certpipe.simulator.registry import Clock, Registry, real_time
from certpipe.simulator.swis import pages
from certpipe.simulator.swis.bodies import Body, Slip, skewed_countries
from certpipe.simulator.swis.search import Index
from certpipe.simulator.swis.switches import SwisSwitches
from certpipe.simulator.truth import Kind
from certpipe.simulator.wire import Request, Response, html_reply, notice

_SEARCHES: dict[str, Kind] = {
    "/Registry/CertificateOfConformity": "certificate",
    "/Registry/DeclarationOfConformity": "declaration",
}
_SLIP_SHARE = 0.3


class Swis(Registry):
    source = "kg"
    utc_offset = 6
    parameters: ClassVar = {"body": ("Agency",), "page": ("PageNumber",)}
    switches: SwisSwitches

    def __init__(self, *, seed: int = 0, now: Clock = real_time) -> None:
        super().__init__(seed=seed, now=now)
        self.switches = SwisSwitches()
        self.bodies: dict[str, Body] = {}
        self.reserved: list[str] = []
        """Ids whose serials are taken but which are not published yet."""
        self._indexes: dict[tuple[Kind, bool], Index] = {}

    def add_body(
        self,
        code: str,
        *,
        spaced: bool = False,
        unpadded: bool = False,
        sloppy: bool = False,
        countries: Mapping[str, float] | None = None,
    ) -> Body:
        """`code` has three digits. A sloppy body misspells three numbers in ten, but never its first."""
        with self._lock:
            agency = self._maker.uuid()
            # The real form does not give the bodies' codes away.
            name = body_name(agency[:4].upper())
            weights = countries or skewed_countries(self._maker.rng)
            self.bodies[code] = Body(code, agency, name, spaced, unpadded, sloppy, weights)
            return self.bodies[code]

    def issue(
        self,
        body: str,
        kind: Kind,
        count: int,
        *,
        country: str | None = None,
        day: date | None = None,
        slip: Slip | None = None,
        junk: bool = False,
    ) -> list[str]:
        """Publishes the body's next serials. Junk is a trial entry: a good number, and placeholders for the rest."""
        with self._lock:
            documents = [self._make(self.bodies[body], kind, country, day, slip) for _ in range(count)]
            return [self._add(self._spoil(document) if junk else document) for document in documents]

    def skip(self, body: str, kind: Kind, count: int) -> None:
        """Leaves serials unused for good."""
        self.bodies[body].serials[kind] += count

    def reserve(self, body: str, kind: Kind) -> str:
        with self._lock:
            (source_id,) = self.issue(body, kind, 1)
            self.remove(source_id)
            self.reserved.append(source_id)
            return source_id

    def publish(self, source_id: str) -> None:
        with self._editing(source_id) as document:
            document.published = True
            if source_id in self.reserved:
                self.reserved.remove(source_id)

    def populate(
        self, bodies: int = 28, *, declarations: int = 20, certificates: int = 12, irregular: bool = True
    ) -> list[str]:
        """Adds bodies with that many good documents each, and returns their codes.

        With `irregular`, some are sloppy, and in mid-series some have a short gap, a reserved serial or junk.
        """
        codes = [code for number in range(11, 1000) if (code := f"{number:03}") not in self.bodies][:bodies]
        counts: dict[Kind, int] = {"declaration": declarations, "certificate": certificates}
        for index, code in enumerate(codes):
            self.add_body(code, spaced=index % 4 == 1, unpadded=index % 14 == 7, sloppy=irregular and index % 9 == 2)
            for kind, count in counts.items():
                self.issue(code, kind, count // 2, day=self.today() - timedelta(30))
                if irregular and count > 1:
                    self._disturb(code, kind, index)
                self.issue(code, kind, count - count // 2)
        return codes

    def first_numbers(self, kind: Kind | None = None) -> list[str]:
        """The first published number of each body and kind: what an operator would start a body from."""
        return [number for (_, each), number in self._firsts().items() if kind in (None, each)]

    def first_number(self, body: str, kind: Kind) -> str:
        return self._firsts()[body, kind]

    def _firsts(self) -> dict[tuple[str, Kind], str]:
        firsts: dict[tuple[str, Kind], str] = {}
        with self._lock:
            for document in self._published():
                if document.number and not document.junk:
                    firsts.setdefault((document.body, document.kind), document.number)
        return firsts

    def _disturb(self, body: str, kind: Kind, index: int) -> None:
        if index % 3 == 0:
            self.skip(body, kind, self._maker.rng.randint(1, 4))
        if index % 5 == 1:
            self.reserve(body, kind)
        if index % 7 == 3:
            self.issue(body, kind, 1, junk=True)

    def _make(self, body: Body, kind: Kind, origin: str | None, day: date | None, slip: Slip | None) -> Document:
        maker = self._maker
        origin = origin or maker.pick(body.countries)
        home = "RU" if maker.rng.random() < 0.3 else "KG"
        document = maker.document(
            kind, "KG", day or self.today(), origin=origin, applicant_from=home, line_breaks=False
        )
        if kind == "declaration":
            # Only a certificate's number tells where the goods are made.
            document.manufacturer = replace(document.manufacturer, country="")
        if slip is None and body.sloppy and body.serials[kind] and maker.rng.random() < _SLIP_SHARE:
            slip = maker.rng.choice(get_args(Slip))
        body.serials[kind] += 1
        document.source_id, document.body = maker.uuid(), body.code
        document.number = document.real_number = body.number(kind, body.serials[kind], origin, slip)
        return itemise(document)

    def _spoil(self, document: Document) -> Document:
        word = self._maker.rng.choice(("тест", "test", "Тест"))
        return replace(
            document,
            junk=True,
            applicant=replace(document.applicant, name=word, address="", tax_id="", registration_id=""),
            manufacturer=replace(document.manufacturer, name=word),
            product=word,
            items=(Item(word, "", ()),),
            regulations=(),
            labs=(),
        )

    def _changed(self, document: Document) -> None:
        self._indexes.clear()

    def _route(self, request: Request) -> Route:
        if kind := _SEARCHES.get(request.path):
            return Route("search" if request.param("RegisterNumber").strip() else "meta", kind)
        if request.path.startswith("/Doc/"):
            source_id = request.path.removeprefix("/Doc/")
            document = self._documents.get(source_id)
            return Route("card", document.kind if document else None, source_id)
        return Route("other")

    def _uses(self, request: Request, parameter: Parameter) -> bool:
        """Every search has a number, so that form of query is the search for a part of one."""
        if parameter == "number":
            return "KG" not in request.param("RegisterNumber").upper()
        return super()._uses(request, parameter)

    def _answer(self, request: Request, route: Route) -> Response:
        if self.switches.outage:
            return notice("Сервис временно недоступен")
        if route.what == "card":
            if document := self._telling.card(self._find(route.source_id)):
                body = self.bodies[self._documents[document.source_id].body]
                return html_reply(pages.card(document, body, self.switches))
            return html_reply(pages.layout("<h2>Документ не найден</h2>"), self.switches.missing_card_status)
        if route.kind is None:
            return notice("404 Not Found", 404)
        form = pages.form(route.kind, request, self.bodies.values())
        if route.what == "meta":
            return html_reply(pages.layout(form))
        try:
            return self._search(route.kind, request, form)
        except ValueError:
            return notice("Ошибка сервера в приложении", 500)

    def _search(self, kind: Kind, request: Request, form: str) -> Response:
        switches = self.switches
        key = (kind, switches.ignores_spaces)
        if key not in self._indexes:
            documents = (document for document in self._published() if document.kind == kind)
            self._indexes[key] = Index(documents, ignores_spaces=switches.ignores_spaces)
        found = [] if switches.silent else self._indexes[key].search(request, self.bodies, switches)
        page = max(int(request.param("PageNumber") or 1), 1) if switches.pager else 1
        start = (page - 1) * switches.page_size
        shown = list(map(self._telling.row, self._telling.listed(found).documents[start : start + switches.page_size]))
        content = form + pages.results(kind, shown, start + 1, switches)
        return html_reply(pages.layout(content), 200 if shown else switches.not_found_status)
