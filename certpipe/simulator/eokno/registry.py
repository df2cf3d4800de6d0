"""The register's page, its partial updates and its cards."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl, urlencode

from certpipe.simulator.documents import Document
from certpipe.simulator.eokno import pages
from certpipe.simulator.eokno.pages import TABLE
from certpipe.simulator.eokno.switches import EoknoSwitches
from certpipe.simulator.faults import Route
from certpipe.simulator.kazakh import Issuer
from certpipe.simulator.lies import Parameter
from certpipe.simulator.registry import Clock, Registry, real_time
from certpipe.simulator.truth import Kind, Truth
from certpipe.simulator.wire import Request, Response, html_reply, notice

_REGISTER = "/public-register/register-ktrm.xhtml"
_CARD = "/ktrm/ktrm1OpenedApp.xhtml"


@dataclass(slots=True)
class _View:
    session: str
    updates: int = 0


def _session(request: Request) -> str | None:
    cookie = SimpleCookie(request.headers.get("cookie", "")).get("JSESSIONID")
    return cookie.value if cookie else None


class Eokno(Registry):
    source = "kz_eokno"
    utc_offset = 5
    switches: EoknoSwitches

    def __init__(self, *, seed: int = 0, now: Clock = real_time) -> None:
        super().__init__(seed=seed, now=now)
        self.switches = EoknoSwitches()
        # Far from the new register's serials, so that only mirrored documents are held by both.
        self._issuer = Issuer(self._maker, separator=" ", first_serial=60_001)
        self._views: dict[str, _View] = {}

    def add(
        self, body: str | None, kind: Kind, count: int, *, numberless: int = 0, day: date | None = None
    ) -> list[str]:
        if kind == "identification_act":
            raise ValueError("The old register holds only certificates and declarations")
        with self._lock:
            documents = [self._issuer.issue(body, kind, day or self.today()) for _ in range(count)]
            for document in documents[:numberless]:
                document.number = ""
            return [self._enter(document) for document in documents]

    def mirror(self, truths: Registry | Iterable[Truth]) -> list[str]:
        """Holds the new register's numbered documents too, in the old spelling with a space after KZ."""
        held = truths.truth() if isinstance(truths, Registry) else truths
        with self._lock:
            copies = [self._maker.copy(each) for each in held if each.number and each.kind != "identification_act"]
            for copy in copies:
                copy.number = copy.real_number = copy.number.replace("KZ.", "KZ ", 1)
            return [self._enter(copy) for copy in copies]

    def _enter(self, document: Document) -> str:
        document.source_id = str(4_100_000 + 3 * len(self._documents))
        return self._add(document)

    def _route(self, request: Request) -> Route:
        if request.path == _CARD:
            document = self._documents.get(request.param("id"))
            return Route("card", document.kind if document else None, request.param("id"))
        if request.path == _REGISTER:
            return Route("listing" if request.method == "POST" else "login")
        return Route("other")

    def _without(self, request: Request, parameter: Parameter) -> Request:
        column = pages.column_ids(self.switches).get(parameter)
        key = f"{TABLE}_first" if parameter == "page" else f"{column}:filter"
        form = parse_qsl(request.body.decode(errors="replace"))
        kept = [(name, value) for name, value in form if name != key or value == "0"]
        return request if kept == form else replace(request, body=urlencode(kept).encode())

    def _answer(self, request: Request, route: Route) -> Response:
        if self.switches.closed:
            return notice("Реестр перенесён на новый портал")
        if route.what == "login":
            return self._open(request)
        if route.what == "listing":
            return self._update(request)
        if document := self._telling.card(self._find(route.source_id)):
            return html_reply(pages.card(document, self.switches))
        return notice("404 Not Found", 404)

    def _open(self, request: Request) -> Response:
        session = _session(request) or self._chance.randbytes(16).hex().upper()
        view = f"{self._chance.getrandbits(62)}:-{self._chance.getrandbits(62)}"
        self._views[view] = _View(session)
        response = html_reply(pages.register(self._matches({}), view, self.switches))
        response.headers["set-cookie"] = f"JSESSIONID={session}; Path=/; HttpOnly"
        return response

    def _update(self, request: Request) -> Response:
        switches = self.switches
        form = dict(parse_qsl(request.body.decode(errors="replace")))
        state = form.get(pages.VIEW_STATE, "")
        view = self._views.get(state)
        spent = view and switches.view_lasts is not None and view.updates >= switches.view_lasts
        if view is None or spent or view.session != _session(request):
            return pages.failure("javax.faces.application.ViewExpiredException")
        if request.headers.get("faces-request") != "partial/ajax" or form.get("javax.faces.source") != TABLE:
            return html_reply(pages.register(self._matches({}), state, switches))
        view.updates += 1
        first = form.get(f"{TABLE}_first", "0") if form.get(f"{TABLE}_pagination") == "true" else "0"
        size = form.get(f"{TABLE}_rows", str(pages.FIRST_PAGE))
        if not (first.isdecimal() and size.isdecimal()):
            return pages.failure("java.lang.NumberFormatException")
        found, count = self._telling.listed(self._matches({} if switches.ignored_filter else form))
        shown = list(map(self._telling.row, found[int(first) : int(first) + min(int(size), switches.max_rows)]))
        return pages.update(pages.rows(shown, int(first), switches), state, count if switches.row_count else None)

    def _matches(self, form: dict[str, str]) -> list[Document]:
        switches = self.switches
        typed = ((name, form.get(f"{id_}:filter")) for name, id_ in pages.column_ids(switches).items())
        filters = tuple((name, text.lower()) for name, text in typed if text)

        def select() -> list[Document]:
            newest_first = list(self._published())[::-1]
            return [
                each
                for each in newest_first
                if all(text in pages.text(name, each, switches).lower() for name, text in filters)
            ]

        return [] if switches.silent else self._selection((filters, switches.language), select)
