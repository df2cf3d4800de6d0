"""What all simulated registries share: the documents, the request log, faults and healing."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta, timezone
from functools import partial
from random import Random
from threading import RLock
from typing import ClassVar

from certpipe.simulator.documents import Document
from certpipe.simulator.faults import Fault, Route, What
from certpipe.simulator.lies import Deaf, Face, Lie, Parameter, Telling, Told
from certpipe.simulator.maker import Maker
from certpipe.simulator.truth import Kind, State, Truth
from certpipe.simulator.wire import Request, Response

Clock = Callable[[], datetime]
_UNSET = ("", "0", "1", "Все")  # values that narrow nothing, and first pages


def real_time() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True, slots=True)
class Logged:
    at: datetime
    what: What
    kind: Kind | None
    request: Request
    via: str | None
    status: int
    source_id: str | None = None
    """The record that a card request asked for."""


@dataclass(slots=True)
class Switches:
    FAULTS: ClassVar[tuple[str, ...]] = ()
    """The switches that stand for an outage, not for a guess about the protocol. Healing resets these."""


class Registry(ABC):
    source: ClassVar[str]
    utc_offset: ClassVar[int] = 3
    parameters: ClassVar[Mapping[Parameter, tuple[str, ...]]] = {}
    """The keys by which a query gives each."""
    switches: Switches

    def __init__(self, *, seed: int = 0, now: Clock = real_time) -> None:
        self.now = now
        self.latency = 0.0
        self.faults: list[Fault] = []
        self.lies: list[Lie] = []
        self.log: list[Logged] = []
        self.told: list[Told] | None = None
        """Make it a list, to have all that replies say of each document added to it."""
        self._telling = Telling((), "row", self._published)
        self._maker = Maker(Random(f"{self.source}:{seed}"))
        # A stream of its own, so that faults do not change which documents a seed makes.
        self._chance = Random(f"{self.source}:{seed}:chance")
        self._documents: dict[str, Document] = {}
        self._selections: dict[object, list[Document]] = {}
        self._overridden: dict[str, object] = {}
        # Tests change the registry from their own thread while the server's thread reads it.
        self._lock = RLock()

    def handle(self, request: Request) -> Response:
        """Answers at once, with no I/O: delays and broken deliveries are only described in the reply."""
        with self._lock:
            route = self._route(request)
            answer = partial(self._answer, self._hear(request, route), route)
            fault = next((each for each in self.faults if each.strikes(request, route, self._chance)), None)
            response = fault.reply(answer) if fault else answer()
            if self.told is not None:
                self.told += [each._replace(intact=fault is None) for each in self._telling.told]
            self.log.append(
                Logged(self.now(), route.what, route.kind, request, request.via, response.status, route.source_id)
            )
        return replace(response, delay=response.delay + self.latency) if self.latency else response

    def today(self) -> date:
        """The date where the registry is."""
        return self.now().astimezone(timezone(timedelta(hours=self.utc_offset))).date()

    def truth(self) -> list[Truth]:
        with self._lock:
            return [document.truth(self.source) for document in self._published()]

    def snapshot(self) -> dict[str, Document]:
        """The published documents as they are now, by id."""
        with self._lock:
            return {each.source_id: replace(each, changes=list(each.changes)) for each in self._published()}

    def set_status(self, source_id: str, status: State) -> None:
        with self._editing(source_id) as document:
            if not document.changes and document.status != "active":  # a history loses no entry
                evening = datetime.combine(document.registered_on, time(17), timezone(timedelta(hours=self.utc_offset)))
                document.changes.append((document.status, min(evening, self.now())))
            document.status = status
            document.changes.append((status, self.now()))

    def set_number(self, source_id: str, number: str | None = None) -> None:
        """Without a number, fills in the one that the document was waiting for."""
        with self._editing(source_id) as document:
            document.number = document.real_number if number is None else number

    def set_date(self, source_id: str, day: date) -> None:
        with self._editing(source_id) as document:
            document.registered_on = day

    def set_end(self, source_id: str, day: date) -> None:
        with self._editing(source_id) as document:
            document.valid_until = day

    def rename_applicant(self, source_id: str, name: str) -> None:
        with self._editing(source_id) as document:
            document.applicant = replace(document.applicant, name=name)

    def amend(self, source_id: str, **fields: object) -> None:
        """Any other edit, by the names of `Document`."""
        with self._editing(source_id) as document:
            for name, value in fields.items():
                setattr(document, name, value)

    def remove(self, source_id: str) -> None:
        with self._editing(source_id) as document:
            document.published = False

    def until_healed(self, **switches: object) -> None:
        """Sets switches, of any sort, that `heal` will put back."""
        with self._lock:
            for name, value in switches.items():
                self._overridden.setdefault(name, getattr(self.switches, name))
                setattr(self.switches, name, value)

    def heal(self) -> None:
        with self._lock:
            self.faults.clear()
            self.lies.clear()
            defaults = type(self.switches)()
            for name, value in (self._overridden | {each: getattr(defaults, each) for each in defaults.FAULTS}).items():
                setattr(self.switches, name, value)
            self._overridden.clear()

    @contextmanager
    def unobserved(self) -> Iterator[None]:
        """Requests made meanwhile leave no trace: none in the log, and none in what a seed does next."""
        kept, chance = (self.log, self.told), self._chance.getstate()
        self.log, self.told = [], None
        try:
            yield
        finally:
            self.log, self.told = kept
            self._chance.setstate(chance)

    @abstractmethod
    def _route(self, request: Request) -> Route: ...

    @abstractmethod
    def _answer(self, request: Request, route: Route) -> Response: ...

    def _hear(self, request: Request, route: Route) -> Request:
        """Finds the lies that strike, and returns what they leave of the request."""
        face = self._face(request, route)
        lies = [
            lie
            for lie in self.lies
            if face in lie.faces
            and (route.kind is None or lie.kind in (None, route.kind))
            and (lie.form is None or self._uses(request, lie.form))
            and lie.strikes()
        ]
        self._telling = Telling(lies, face or "row", self._published)
        for lie in lies:
            for parameter in lie.to if isinstance(lie, Deaf) and face == "row" else ():
                if self._uses(request, parameter):
                    request = self._without(request, parameter)
                    lie.told += 1
        return request

    def _face(self, request: Request, route: Route) -> Face | None:
        return "card" if route.what == "card" else "row" if route.what in ("listing", "search") else None

    def _uses(self, request: Request, parameter: Parameter) -> bool:
        return self._without(request, parameter) != request

    def _without(self, request: Request, parameter: Parameter) -> Request:
        keys = self.parameters.get(parameter, ())
        return replace(request, query=[pair for pair in request.query if pair[0] not in keys or pair[1] in _UNSET])

    def _add(self, document: Document) -> str:
        with self._lock:
            self._documents[document.source_id] = document
            self._changed(document)
        return document.source_id

    @contextmanager
    def _editing(self, source_id: str) -> Iterator[Document]:
        with self._lock:
            yield self._documents[source_id]
            self._documents[source_id].edition += 1
            self._changed(self._documents[source_id])

    def _changed(self, document: Document) -> None:
        self._selections.clear()

    def _published(self) -> Iterator[Document]:
        return (document for document in self._documents.values() if document.published)

    def _find(self, source_id: str | None) -> Document | None:
        document = self._documents.get(source_id or "")
        return document if document and document.published else None

    def _selection(self, key: object, select: Callable[[], list[Document]]) -> list[Document]:
        """Remembers a query's rows until a document changes, so that paging does not filter them again."""
        if key not in self._selections:
            self._selections[key] = select()
        return self._selections[key]
