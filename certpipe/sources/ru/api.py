"""Requests to the registry, with the login that they need."""

import asyncio
import re
from collections.abc import Callable
from typing import Any, TypeVar

import orjson

from certpipe.language import tr
from certpipe.model.errors import Cause, RequestFailed, SourcePaused
from certpipe.model.fetch import Blocked, Fetcher, Reply, Request, TokenExpired, Unrecognised
from certpipe.sources.ru.protocol import RuSettings

T = TypeVar("T")

_JSON = {"Accept": "application/json, text/plain, */*", "Content-Type": "application/json"}


class Api:
    def __init__(self, fetcher: Fetcher, settings: RuSettings) -> None:
        self._fetcher = fetcher
        self.settings = settings
        self._token = settings.token.get_secret_value() if settings.token else ""
        if self._token and " " not in self._token:
            self._token = f"Bearer {self._token}"  # the page's local storage keeps it bare
        self._generation = 0
        self._logging_in = asyncio.Lock()
        self._failure: SourcePaused | None = None

    async def call(self, label: str, path: str, read: Callable[[Reply], T], body: Any = None) -> T:
        def classed(reply: Reply) -> T:
            if reply.status == 403 and b"Access Denied" in reply.body and reply.body.lstrip().startswith(b"{"):
                raise TokenExpired(str(reply))
            return read(reply)

        return await self._fetcher.fetch(self._request(label, path, body), classed, auth=self)

    async def token(self) -> tuple[str, int]:
        if not self._token:
            await self.renew(0)
        return self._token, self._generation

    async def renew(self, generation: int) -> bool:
        if not self.settings.password:
            return False
        async with self._logging_in:
            if self._failure:
                raise self._failure
            if generation == self._generation:
                login = {"username": "anonymous", "password": self.settings.password.get_secret_value()}
                try:
                    self._token = await self._fetcher.fetch(self._request(tr("login"), "/login", login), _read_token)
                except RequestFailed as error:
                    self._failure = SourcePaused(error.cause, error.detail)
                    raise self._failure from None
                self._generation += 1
        return True

    def _request(self, label: str, path: str, body: Any) -> Request:
        path = self.settings.path_prefix + path
        if body is None:
            return Request(label=label, path=path, headers={"Accept": _JSON["Accept"]})
        return Request(label=label, method="POST", path=path, headers=_JSON, body=orjson.dumps(body))


def _read_token(reply: Reply) -> str:
    if reply.status in (400, 401):
        raise TokenExpired(tr("the registry refused the password in CERTPIPE_RU__PASSWORD ({reply})", reply=reply))
    if token := reply.status == 200 and reply.headers.get("authorization"):
        return token
    if reply.status in (200, 403) and re.search(rb"<script|captcha|challenge", reply.body, re.IGNORECASE):
        raise Blocked(tr("blocked by a challenge page at login; CERTPIPE_RU__TOKEN can take a token from your browser"))
    if reply.status == 403:
        raise Blocked(tr("{reply}, at login; a wrong CERTPIPE_RU__PASSWORD can give this too", reply=reply))
    reply.expect_ok()
    raise Unrecognised(tr("no token in the reply ({reply})", reply=reply), Cause.FORMAT_CHANGED)
