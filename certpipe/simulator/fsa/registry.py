"""The site's endpoints, and the documents behind them."""

import re
from dataclasses import replace
from datetime import date
from itertools import groupby
from pathlib import Path
from typing import ClassVar

import orjson

from certpipe.simulator.documents import Document
from certpipe.simulator.faults import Route
from certpipe.simulator.fsa import captures
from certpipe.simulator.fsa.accredited import Accredited
from certpipe.simulator.fsa.cards import card
from certpipe.simulator.fsa.dictionaries import Dictionaries, identifiers
from certpipe.simulator.fsa.entries import Entry, make_entry
from certpipe.simulator.fsa.query import Query, ServerError
from certpipe.simulator.fsa.rows import row
from certpipe.simulator.fsa.switches import FsaSwitches
from certpipe.simulator.fsa.tokens import Tokens
from certpipe.simulator.lies import Parameter
from certpipe.simulator.registry import Clock, Registry, real_time
from certpipe.simulator.truth import Kind
from certpipe.simulator.wire import Json, Request, Response, html_reply, json_reply, notice

_SERVICES: dict[str, Kind] = {"rds": "declaration", "rss": "certificate"}
_API = re.compile(r"/api/v1/(rds|rss)/common/(identifiers|(?:declarations|certificates)/(get|\d+))")
_DICTIONARY = re.compile(r"/nsi/api/(multi|(tree/)?\w+/get)|/api/v1/ral/common/showcases/get")
_CHALLENGE = "<!DOCTYPE html><html><body><noscript>Включите JavaScript</noscript><script>check()</script></body></html>"


class Fsa(Registry):
    source = "ru"
    parameters: ClassVar = {
        "day": ("regDate",),
        "type": ("idApplicantType", "idCertObjectType", "idDeclType", "idCertType"),
        "number": ("columnsSearch",),
        "order": ("columnsSort",),
        "page": ("page",),
    }
    switches: FsaSwitches

    def __init__(self, *, seed: int = 0, now: Clock = real_time) -> None:
        super().__init__(seed=seed, now=now)
        self.password = "simulated-password"
        self.switches = FsaSwitches()
        self.accredited = Accredited()
        self._tokens = Tokens(self._chance)
        self._dictionaries = Dictionaries()
        self._entries: dict[str, Entry] = {}
        self._unlisted: dict[str, Entry] = {}
        self._days: dict[tuple[Kind, date], list[Entry]] | None = None
        self._serials = {"declaration": 0, "certificate": 0}
        # The ranges stay clear of each other and of the ids in captured replies.
        self._newest = {"declaration": 21_000_000, "certificate": 3_700_000}
        self._oldest = {"declaration": 12_000_000, "certificate": 3_000_000}

    @property
    def tokens(self) -> list[str]:
        """Every token ever issued, without the word Bearer."""
        return self._tokens.issued

    def issue_token(self) -> str:
        """A whole `Authorization` value, as an operator would copy it from a browser."""
        with self._lock:
            return self._tokens.issue(self.now())

    def expire_tokens(self) -> None:
        self._tokens.expire()

    def add_day(
        self, kind: Kind, day: date, count: int, *, numberless: int = 0, untyped: int = 0, old_ids: bool = False
    ) -> list[str]:
        """Publishes `count` documents, of which the first are `numberless` and the last `untyped`.

        Ids are issued to drafts, so a few of any day's ids are below all earlier ones; with `old_ids`, all are.
        """
        with self._lock:
            ids = []
            for index in range(count):
                entry = self._make(kind, day, old=old_ids or self._maker.rng.random() < 0.02)
                if index < numberless:
                    entry.document.number = ""
                if index >= count - untyped:
                    entry.applicant_type = None
                ids.append(self._enter(entry))
            return ids

    def load_captures(self, folder: Path | str, *, list_cards: bool = False) -> list[str]:
        """Publishes the captured days, given the folder of captures or its `ru` folder.

        No captured card belongs to a captured row. Such cards answer by id, and join the listings and the truth
        only with `list_cards`.
        """
        root = Path(folder)
        root = root / "ru" if (root / "ru").is_dir() else root
        with self._lock:
            captures.load_dictionaries(root, self._dictionaries)
            entries = captures.listed_entries(root, self._dictionaries)
            cards = captures.card_entries(root, self._dictionaries)
            if list_cards:
                entries += cards
            else:
                self._unlisted |= {entry.document.source_id: entry for entry in cards}
            return [self._enter(entry) for entry in entries]

    def _make(self, kind: Kind, day: date, *, old: bool) -> Entry:
        ids = self._oldest if old else self._newest
        ids[kind] += self._maker.rng.randint(1, 3) * (-1 if old else 1)
        self._serials[kind] += 1
        return make_entry(self._maker, ids[kind], self._serials[kind], kind, day)

    def _enter(self, entry: Entry) -> str:
        self._entries[entry.document.source_id] = entry
        if entry.document.body and entry.document.body not in self.accredited:
            self.accredited.set(entry.document.body)
        return self._add(entry.document)

    def _changed(self, document: Document) -> None:
        super()._changed(document)
        self._days = None

    def _route(self, request: Request) -> Route:
        if not request.path.startswith(self.switches.path_prefix):
            return Route("other")
        path, posted = request.path.removeprefix(self.switches.path_prefix), request.method == "POST"
        if match := _API.fullmatch(path):
            kind = _SERVICES[match[1]]
            if match[2] == "identifiers":
                return Route("dictionary", kind)
            if match[2].startswith(kind) and posted == (match[3] == "get"):
                return Route("listing", kind) if posted else Route("card", kind, match[3])
        if posted and _DICTIONARY.fullmatch(path):
            return Route("dictionary")
        if posted and path == "/login":
            return Route("login")
        return Route("meta" if path in ("/", "/rds/declaration", "/rss/certificate") else "other")

    def _without(self, request: Request, parameter: Parameter) -> Request:
        body = orjson.loads(request.body or b"{}")
        given = [
            (part, key)
            for part in (body, body.get("filter") or {})
            for key in self.parameters.get(parameter, ())
            if (value := part.get(key)) and (not isinstance(value, dict) or any(value.values()))
        ]
        for part, key in given:
            del part[key]
        return replace(request, body=orjson.dumps(body)) if given else request

    def _answer(self, request: Request, route: Route) -> Response:
        if route.what == "other":
            return notice("404 Not Found", 404)
        if route.what == "meta":
            return notice("Реестры сертификатов и деклараций")
        if route.what != "login" and not self._tokens.accepts(request.headers.get("authorization", ""), self.now()):
            return _denied(self.switches.bad_token_status)
        if route.what == "card":
            return self._card(route)
        try:
            body = orjson.loads(request.body or b"{}")
            if route.what == "login":
                return self._login(body)
            if route.kind:
                return (
                    self._listing(route.kind, body) if route.what == "listing" else json_reply(identifiers(route.kind))
                )
            if "/ral/" in request.path:
                return self.accredited.listing(body, self.switches.max_pages)
            if "/tree/" in request.path:
                return self.accredited.regions(body)
            if request.path.endswith("/multi"):
                return self._dictionaries.multi(body)
            return self._dictionaries.whole(request.path.split("/")[-2], body)
        except ServerError:
            return json_reply({"code": "RDS-APP-0001", "detail": "Произошла неизвестная ошибка"}, 500)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            return json_reply({"status": 400, "error": "Bad Request", "message": repr(error)}, 400)

    def _login(self, body: Json) -> Response:
        if self.switches.challenge:
            return html_reply(_CHALLENGE, 403)
        if (body.get("username"), body.get("password")) != ("anonymous", self.password):
            return json_reply({"status": 401, "error": "Unauthorized", "message": "Bad credentials"}, 401)
        return Response(200, {"authorization": self.issue_token()})

    def _card(self, route: Route) -> Response:
        entry = self._entries.get(route.source_id or "") or self._unlisted.get(route.source_id or "")
        exists = entry and entry.document.published and entry.document.kind == route.kind
        if not (entry and exists and (shown := self._telling.card(entry.document))):
            return json_reply({"status": 404, "error": "Not Found", "message": "Запись не найдена"}, 404)
        return json_reply(card(replace(self._entries.get(shown.source_id, entry), document=shown)))

    def _listing(self, kind: Kind, body: Json) -> Response:
        switches = self.switches
        query = Query.read(kind, body, switches)
        page, size = int(body.get("page", 0)), min(int(body.get("size", 10)), switches.max_page_size)
        if page < 0 or size < 1:
            raise ValueError("page or size")
        capped = page >= switches.max_pages and not switches.silent
        if capped and switches.cap == "error":
            return _cap_error(kind, switches.max_pages)
        if page and switches.arrivals > 0:
            self._arrive(query)
        found, count = self._telling.listed([] if switches.silent else self._matches(query))
        page = switches.max_pages - 1 if capped else page
        shown = [] if capped and switches.cap == "empty" else found[page * size : (page + 1) * size]
        if switches.short_page and switches.short_page[0] == page:
            shown = shown[: switches.short_page[1]]
        claimed = switches.declaration_total if kind == "declaration" else switches.certificate_total
        total = count if claimed is None else claimed
        entries = (replace(self._entries[each.source_id], document=self._telling.row(each)) for each in shown)
        items = [row(entry, switches) for entry in entries]
        return json_reply({"items": items, "total": total, "size": total})

    def _matches(self, query: Query) -> list[Document]:
        found = self._selection(query, lambda: [entry.document for entry in query.select(self._within(query))])
        if query.by_id or not self.switches.unstable_order:
            return found
        days = (list(ties) for _, ties in groupby(found, key=lambda document: document.registered_on))
        return [document for ties in days for document in self._chance.sample(ties, len(ties))]

    def _within(self, query: Query) -> list[Entry]:
        if self._days is None:
            self._days = {}
            for document in self._published():
                key = (document.kind, document.registered_on)
                self._days.setdefault(key, []).append(self._entries[document.source_id])
        first, last = query.registered
        days = (entries for (kind, day), entries in self._days.items() if kind == query.kind and first <= day <= last)
        return [entry for entries in days for entry in entries]

    def _arrive(self, query: Query) -> None:
        """Publishes a row on a page that was already read, which is the place where it does harm."""
        self.switches.arrivals -= 1
        last = query.registered[1]
        day = self.today() if last == date.max else last
        entry = self._make(query.kind, day, old=query.by_id and not query.descending)
        entry.document.rank += 1 if query.ranks_descend else -1
        self._enter(entry)


def _denied(status: int) -> Response:
    error = "Unauthorized" if status == 401 else "Forbidden"
    return json_reply({"status": status, "error": error, "message": "Access Denied"}, status)


def _cap_error(kind: Kind, pages: int) -> Response:
    body = {
        "code": "RDS-APP-9995" if kind == "declaration" else "RSS-APP-9995",
        "description": f"UpperLimit.search{kind.title()}Request.page",
        "detail": f"Достигнуто ограничение по загрузке страниц: {pages}. Уточните параметры отбора и повторите запрос.",
    }
    return json_reply(body, 400)
