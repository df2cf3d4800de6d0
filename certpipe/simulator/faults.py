"""Faults that any registry can take. Append one to `registry.faults`; the first that strikes decides the reply."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from random import Random
from typing import Literal

import orjson

from certpipe.simulator.truth import Kind
from certpipe.simulator.wire import Request, Response, html_reply, json_reply, notice

What = Literal["login", "listing", "card", "dictionary", "search", "meta", "other"]
Answer = Callable[[], Response]


@dataclass(frozen=True, slots=True)
class Route:
    """What a request is after."""

    what: What
    kind: Kind | None = None
    source_id: str | None = None


def _admits(wanted: str | Collection[str] | None, value: str | None) -> bool:
    return wanted is None or (value == wanted if isinstance(wanted, str) else value in wanted)


@dataclass(kw_only=True)
class Fault(ABC):
    what: What | Collection[What] | None = None
    kind: Kind | None = None
    via: str | Collection[str] | None = None
    ids: Collection[str] | None = None
    after: int = 0
    """Matching requests to let through first."""
    times: int | None = None
    share: float = 1.0
    matched: int = field(default=0, init=False)
    struck: int = field(default=0, init=False)

    def covers(self, request: Request, route: Route) -> bool:
        return (
            _admits(self.what, route.what)
            and _admits(self.kind, route.kind)
            and _admits(self.via, request.via)
            and _admits(self.ids, route.source_id)
        )

    def strikes(self, request: Request, route: Route, rng: Random) -> bool:
        if not self.covers(request, route):
            return False
        self.matched += 1
        if self.matched <= self.after or self.struck == self.times or rng.random() >= self.share:
            return False
        self.struck += 1
        return True

    @abstractmethod
    def reply(self, answer: Answer) -> Response:
        """The spoilt reply; `answer` gives the healthy one."""


@dataclass
class Status(Fault):
    code: int
    retry_after: float | str | None = None
    html: bool = False

    def reply(self, answer: Answer) -> Response:
        title = f"Error {self.code}"
        response = (
            notice(title, self.code) if self.html else json_reply({"status": self.code, "error": title}, self.code)
        )
        if self.retry_after is not None:
            response.headers["retry-after"] = str(self.retry_after).removesuffix(".0")
        return response


@dataclass
class HtmlPage(Fault):
    def reply(self, answer: Answer) -> Response:
        return notice("Ведутся технические работы")


@dataclass
class EmptyBody(Fault):
    def reply(self, answer: Answer) -> Response:
        return Response(200, {"content-type": answer().headers.get("content-type", "application/json")})


@dataclass
class NewShape(Fault):
    """The site was rewritten: JSON gets a new envelope, and a page becomes an empty shell for scripts."""

    def reply(self, answer: Answer) -> Response:
        healthy = answer()
        if "json" in healthy.headers.get("content-type", ""):
            return json_reply({"apiVersion": 2, "payload": orjson.loads(healthy.body)})
        return html_reply('<!DOCTYPE html><html><body><div id="app"></div></body></html>')


@dataclass
class Hang(Fault):
    def reply(self, answer: Answer) -> Response:
        return Response(0, delivery="hang")


@dataclass
class Drop(Fault):
    def reply(self, answer: Answer) -> Response:
        return Response(0, delivery="drop")


@dataclass
class Cut(Fault):
    def reply(self, answer: Answer) -> Response:
        return replace(answer(), delivery="cut")


@dataclass
class Trickle(Fault):
    def reply(self, answer: Answer) -> Response:
        return replace(answer(), delivery="trickle")


@dataclass
class GeoBlock(Fault):
    """Refuses every route, the direct one too, except the named proxies."""

    allowed: Collection[str] = frozenset()

    def covers(self, request: Request, route: Route) -> bool:
        return request.via not in self.allowed and super().covers(request, route)

    def reply(self, answer: Answer) -> Response:
        return notice("403 Forbidden", 403)
