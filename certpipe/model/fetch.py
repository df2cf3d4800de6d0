"""How a source asks for something, and how it classes the reply.

A source gives the fetcher a request and a `read` function. `read` returns a value for the three classes that a walker
may see (ok, absent, capped) and raises a `BadReply` for the rest, which the fetcher retries, re-routes or gives up on.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from pydantic_core import from_json

from certpipe.language import tr
from certpipe.model.errors import Cause

T = TypeVar("T")


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    label: str  # "card 17": names the request in errors; its first word groups requests of like cost
    method: str = "GET"
    path: str
    params: Sequence[tuple[str, str]] = ()
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    body: bytes = field(default=b"", repr=False)
    resumable: bool = False  # a reply that is cut off is given as far as it came, for its caller to go on from there


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    headers: Mapping[str, str] = field(repr=False)  # keys in lower case
    body: bytes = field(repr=False)

    def __str__(self) -> str:
        """Never the body, which may echo a credential or hold personal data."""
        if 300 <= self.status < 400 and (location := self.headers.get("location")):
            bare = re.sub(r"[?#;].*|(?<=//)[^/]*@|[^!-~]", "", location)  # a query or a login can be a secret
            return tr("HTTP {status}, a redirect to {address}", status=self.status, address=bare[:200])
        content_type = self.headers.get("content-type", tr("no content type")).partition(";")[0][:40]
        return tr("HTTP {status}, {type}, {size:d} bytes", status=self.status, type=content_type, size=len(self.body))

    def expect_ok(self) -> None:
        """Classes any status but 200, in the way that holds for all registries."""
        if self.status == 200:
            return
        if self.status == 401:
            raise TokenExpired(str(self))
        if self.status == 429:
            raise SlowDown(str(self))
        if self.status in (403, 451):
            raise Blocked(str(self))
        if self.status >= 500 or self.status == 408:
            raise Transient(str(self))
        moved = self.status in (404, 405, 410) or 300 <= self.status < 400
        raise Unrecognised(str(self), Cause.URL_CHANGED if moved else Cause.FORMAT_CHANGED)

    def json(self) -> Any:
        """The body of a 200 reply. An error page can come with status 200, and is no empty result."""
        self.expect_ok()
        try:
            return load_json(self.body)
        except ValueError:
            raise Unrecognised(f"not JSON ({self})") from None


def load_json(data: bytes) -> Any:
    """Parses JSON. Half an emoji or a stray byte, left by a cut database field, becomes U+FFFD and fails no page."""
    try:
        return from_json(data)
    except ValueError:
        lenient = json.loads(data.decode("utf-8-sig", "replace"), strict=False)
        text = json.dumps(lenient, ensure_ascii=False).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return from_json(text)


class BadReply(Exception):
    """A reply, or the lack of one, that says nothing about documents."""

    cause = Cause.UNREACHABLE

    def __init__(self, detail: str = "", cause: Cause | None = None) -> None:
        super().__init__(detail)
        self.cause = cause or self.cause


class TokenExpired(BadReply):
    cause = Cause.TOKEN_REJECTED


class SlowDown(BadReply):
    cause = Cause.THROTTLED


class Blocked(BadReply):
    """This route is refused. A challenge or a captcha counts as that: it is never solved."""

    cause = Cause.ALL_BANNED


class Transient(BadReply):
    def __init__(self, detail: str, partial: bytes = b"") -> None:
        super().__init__(detail)
        self.partial = partial


class Unrecognised(BadReply):
    cause = Cause.FORMAT_CHANGED


class SessionLost(Exception):
    """The session's route was refused, or the registry forgot the session. The source opens a new one."""


@dataclass(slots=True)
class Session:
    """Keeps its requests on one route, with one User-Agent and the cookies that the registry set."""

    route: str = ""
    user_agent: str = ""
    cookies: dict[str, str] = field(default_factory=dict, repr=False)


class Auth(Protocol):
    async def token(self) -> tuple[str, int]:
        """The `Authorization` value, and how many times it has been obtained."""

    async def renew(self, generation: int) -> bool:
        """Makes sure that the token is newer than `generation`. False if it cannot be renewed."""


class Fetcher(Protocol):
    async def fetch(
        self, request: Request, read: Callable[[Reply], T], *, auth: Auth | None = None, session: Session | None = None
    ) -> T:
        """Raises `RequestFailed`, `SourcePaused` or, in a session, `SessionLost`."""
