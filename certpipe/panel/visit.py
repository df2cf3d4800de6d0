"""What a page is given, and the checks that every change passes first."""

import hmac
import re
import secrets
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import compile_path

from certpipe.language import LANGUAGES, tr
from certpipe.model.clock import Clock
from certpipe.model.operator import Author
from certpipe.model.source import Source
from certpipe.operations.runtime import Database, Runtime
from certpipe.panel.checks import Checks
from certpipe.panel.rendering import templates
from certpipe.query.collection import damages
from certpipe.settings import Settings
from certpipe.sources import SOURCES
from certpipe.tabular import MOST_BYTES

LANGUAGE_COOKIE = "certpipe_language"
_COLLECTION = ("", "sources", "bodies", "proxies", "buffer", "quarantine", "changes")


class Page(NamedTuple):
    path: str
    show: Callable[["Visit"], Response]
    method: str = "GET"


class Refused(NamedTuple):
    problem: str
    action: str  # the address that the form was sent to
    form: FormData


@dataclass(frozen=True, kw_only=True)
class Panel:
    settings: Settings
    database: Database
    clock: Clock
    pages: Sequence[Page]
    # Another site can make a browser send a form here, but cannot read this from our pages.
    token: str = field(default_factory=secrets.token_urlsafe, repr=False)
    checks: Checks = field(default_factory=Checks, repr=False)

    @property
    def runtime(self) -> Runtime:
        return Runtime(settings=self.settings, database=self.database, clock=self.clock)

    def endpoint(self, page: Page) -> Callable[[Request], Awaitable[Response]]:
        async def answer(request: Request) -> Response:
            try:
                form = await self._trusted_form(request) if page.method == "POST" else FormData()
                return await run_in_threadpool(page.show, Visit(self, request, form, self.clock()))
            finally:
                await request.close()

        return answer

    def show_again(self, request: Request, problem: str) -> Response | None:
        """The page that a refused form was on, with the problem and with what was typed."""
        form: FormData = getattr(request.state, "form", FormData())
        path, _, query = str(form.get("from_page", "")).partition("?")
        for page in self.pages:
            if page.method == "GET" and (match := compile_path(page.path)[0].match(unquote(path))):
                address = {"path": unquote(path), "query_string": query.encode(), "path_params": match.groupdict()}
                refused = Refused(problem, request.scope["path"], form)
                return page.show(Visit(self, Request({**request.scope, **address}), FormData(), self.clock(), refused))
        return None

    async def _trusted_form(self, request: Request) -> FormData:
        form = await request.form(max_files=1, max_fields=20, max_part_size=MOST_BYTES)
        if not hmac.compare_digest(str(form.get("csrf_token")).encode(), self.token.encode()):
            raise HTTPException(
                403, tr("This form has expired, so nothing was changed. Reload its page, and try again.")
            )
        request.state.form = form
        return form


@dataclass(frozen=True)
class Visit:
    panel: Panel
    request: Request
    form: FormData
    now: datetime
    refused: Refused | None = None

    @property
    def database(self) -> Database:
        return self.panel.database

    @property
    def source(self) -> type[Source]:
        """The one that the path names."""
        for source in SOURCES:
            if source.name == self.request.path_params["source"]:
                return source
        raise HTTPException(404, tr("There is no such source."))

    @property
    def language(self) -> str:
        """The visitor's own choice, or else the browser's, or else the operator's."""
        accepted = re.findall(r"(?:^|,)\s*([a-z]+)", self.request.headers.get("accept-language", "").lower())
        wishes = (self.request.query_params.get("lang"), self.request.cookies.get(LANGUAGE_COOKIE), *accepted)
        return next((wish for wish in wishes if wish in LANGUAGES), self.panel.settings.headings)

    @property
    def for_operator(self) -> bool:
        """Whether the page is one of collection. The others are for people who cannot change a setting."""
        return self.request.url.path.split("/")[1] in _COLLECTION

    @property
    def headings(self) -> str:
        """The language of a file that is downloaded."""
        return self.field("headings") or ("ru" if self.language == "ru" else self.panel.settings.headings)

    @property
    def change(self) -> Author:
        user = self.request.scope["user"]
        return Author(self.now, f"{user} (panel)" if user else tr("panel"), self.field("reason")[:500])

    def field(self, name: str) -> str:
        """From the form, or else from the address."""
        value = self.form.get(name, self.request.query_params.get(name))
        return value.strip() if isinstance(value, str) else ""

    def count(self, name: str) -> int:
        """A small whole number, such as a page's; 0 for anything else."""
        text = self.field(name)
        return int(text) if text.isascii() and text.isdigit() and len(text) < 7 else 0

    def render(self, template: str, status: int = 200, /, **values: Any) -> Response:
        answers = status == 200 and not self.for_operator  # the operator's overview says more
        page = (
            templates(self.language)
            .get_template(template)
            .render(
                now=self.now,
                token=self.panel.token,
                dagster=self.panel.settings.dagster_url.rstrip("/"),
                headings=self.headings,
                section=self.request.url.path.split("/")[1],
                for_operator=self.for_operator,
                query=self.request.query_params,
                changed=self._with_query,
                refused=self.refused,
                unmended=[each for each in damages(self.database, self.now) if not each.mended] if answers else [],
                **values,
            )
        )
        response = HTMLResponse(page, status, {"Vary": "Accept-Language, Cookie"})
        if self.request.query_params.get("lang") in LANGUAGES:
            response.set_cookie(LANGUAGE_COOKIE, self.language, max_age=365 * 24 * 3600, httponly=True)
        return response

    def back(self, *paths: str) -> Response:
        """After a change: the page that the form was on, if it is one of `paths`, or else the first of them."""
        path, _, query = self.field("from_page").partition("?")
        return RedirectResponse(f"{path}?{query}".rstrip("?") if path in paths else paths[0], 303)

    def _with_query(self, **changes: object) -> str:
        """With the path, since a page that shows a form's error stands at the form's address."""
        values = dict(self.request.query_params) | {"lang": ""} | changes
        query = urlencode({name: value for name, value in values.items() if value})
        return f"{quote(self.request.scope['path'])}?{query}".rstrip("?")
