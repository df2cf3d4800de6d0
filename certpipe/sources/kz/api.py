"""Requests to the API, and the classing of its errors, which can come with any status."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from certpipe.language import tr
from certpipe.model.errors import Cause, RequestFailed
from certpipe.model.fetch import Fetcher, Reply, Request, TokenExpired, Transient, Unrecognised, load_json
from certpipe.sources.kz.protocol import API, KzSettings

T = TypeVar("T")
Params = Sequence[tuple[str, str]]

# No error code is documented, so the wording decides. It is never quoted, since it may name the account.
_BAD_TOKEN = re.compile(r"авториз|аутентиф|парол|логин|токен|сесси|unauthor|authentic|password|credential|token")
_NO_RIGHTS = re.compile(
    r"\bправ|(?<!не)доступ|недоступ\w+ (для )?(ва[см]|пользоват|гост)|запрещ|denied|forbidden|permission|rights"
)
_OUTAGE = re.compile(r"внутренн|временн|недоступ|сервер|позже|internal|tempor|unavailable|server|later|time ?d? ?out")
_ABSENT = re.compile(r"не найден|не существует|not found|not exist|no such")


@dataclass(frozen=True, slots=True)
class Refusal:
    """The registry understood the request, and will not answer it. What that means depends on what was asked."""

    detail: str
    absent: bool = False
    explained: bool = True

    def error(self, label: str) -> RequestFailed:
        return RequestFailed(Cause.URL_CHANGED if self.absent else Cause.LIST_CLOSED, f"{label}: {self.detail}")


class Api:
    def __init__(self, fetcher: Fetcher, settings: KzSettings) -> None:
        self._fetcher = fetcher
        self.settings = settings

    async def get(
        self, label: str, path: str, read: Callable[[Reply], T], params: Params = (), *, granted_before: bool = False
    ) -> T | Refusal:
        """An outage can word its errors in any way. So a refusal with no reason is asked twice before it is believed,
        and is taken for an outage where the like has been granted before.
        """
        request = Request(label=label, path=API + path, params=params, headers={"Accept": "application/json"})

        def classed(reply: Reply) -> T | Refusal:
            refusal = _refusal(reply)
            if refusal and granted_before and not (refusal.explained or refusal.absent):
                raise Transient(refusal.detail)
            return refusal or read(reply)

        answer = await self._fetcher.fetch(request, classed, auth=self)
        if isinstance(answer, Refusal) and not (answer.explained or granted_before):
            return await self._fetcher.fetch(request, classed, auth=self)
        return answer

    async def columns(self, register: str) -> dict[str, str]:
        """The label of each column; none if the registry keeps them to itself."""
        params = [("code", register), ("locale", "ru")]
        labels = await self.get(tr("columns of {register}", register=register), "registry/info", _read_columns, params)
        return {} if isinstance(labels, Refusal) else labels

    async def token(self) -> tuple[str, int]:
        assert self.settings.token
        return self.settings.token.get_secret_value(), 0

    async def renew(self, generation: int) -> bool:
        return False  # the operator supplies it


def _refusal(reply: Reply) -> Refusal | None:
    error: Any = None
    if b"errorCode" in reply.body:
        with suppress(ValueError):
            error = load_json(reply.body)
    code = str(error.get("errorCode") or 0) if isinstance(error, Mapping) else "0"
    if code == "0" or reply.status == 429:
        return Refusal(str(reply), absent=reply.status == 404, explained=False) if reply.status in (400, 404) else None
    message = str(error.get("errorMessage")).lower()
    detail = f"errorCode {code[:20]} (HTTP {reply.status})"
    if reply.status == 401 or code == "401" or _BAD_TOKEN.search(message):
        raise TokenExpired(tr("the registry refused CERTPIPE_KZ__TOKEN, with {detail}", detail=detail))
    if reply.status == 403 or _NO_RIGHTS.search(message):
        return Refusal(tr("this token may not read it, {detail}", detail=detail))
    if reply.status == 404 or _ABSENT.search(message):
        return Refusal(tr("there is no such thing, {detail}", detail=detail), absent=True)
    if reply.status > 500 or _OUTAGE.search(message):
        raise Transient(tr("the registry failed, with {detail}", detail=detail))
    return Refusal(tr("the registry refused it, with {detail}", detail=detail), explained=False)


def _read_columns(reply: Reply) -> dict[str, str]:
    info = reply.json()
    if not isinstance(info, dict):
        raise Unrecognised(tr("the reply is not a JSON object"))
    return {
        str(column["columnID"]): str(column.get("label") or column.get("name") or "")
        for column in info.get("columns") or []
        if isinstance(column, dict) and column.get("columnID")
    }
