"""What a page is given, and the checks that every change passes first."""

import hmac
import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from certpipe.model.clock import Clock
from certpipe.model.errors import CertpipeError, StoreError
from certpipe.model.operator import Author
from certpipe.model.source import Source
from certpipe.operations.runtime import Database, Runtime
from certpipe.panel.checks import Checks
from certpipe.panel.rendering import TEMPLATES
from certpipe.settings import Settings
from certpipe.sources import SOURCES
from certpipe.tabular import MOST_BYTES

_LARGEST_FORM = MOST_BYTES + (1 << 16)


class Page(NamedTuple):
    path: str
    show: Callable[["Visit"], Response]
    method: str = "GET"


@dataclass(frozen=True, kw_only=True)
class Panel:
    settings: Settings
    database: Database
    clock: Clock
    # Another site can make a browser send a form here, but cannot read this from our pages.
    token: str = field(default_factory=secrets.token_urlsafe, repr=False)
    checks: Checks = field(default_factory=Checks, repr=False)

    @property
    def runtime(self) -> Runtime:
        return Runtime(settings=self.settings, database=self.database, clock=self.clock)

    def route(self, page: Page) -> Route:
        async def endpoint(request: Request) -> Response:
            try:
                form = await self._trusted_form(request) if page.method == "POST" else FormData()
                return await run_in_threadpool(page.show, Visit(self, request, form, self.clock()))
            except CertpipeError as error:
                status = 503 if isinstance(error, StoreError) else 400
                return self.refusal(request, HTTPException(status, str(error)))
            finally:
                await request.close()

        return Route(page.path, endpoint, methods=[page.method])

    def refusal(self, request: Request, error: Exception) -> Response:
        if not isinstance(error, HTTPException):
            error = HTTPException(500, "This is a fault in certpipe. The panel's log has the details for a bug report.")
        visit, title = Visit(self, request, FormData(), self.clock()), HTTPStatus(error.status_code).phrase
        unsaid = "This address only takes a form." if error.status_code == 405 else "There is no such page."
        detail = unsaid if error.detail == title else error.detail
        return visit.render("refusal.html", error.status_code, title=title.capitalize(), detail=detail)

    async def _trusted_form(self, request: Request) -> FormData:
        if "transfer-encoding" in request.headers:
            raise HTTPException(411, "Send the form with a Content-Length.")
        if int(request.headers.get("content-length", 0)) > _LARGEST_FORM:
            raise HTTPException(413, f"The list is too large: the limit is {MOST_BYTES >> 20} MB. Split it.")
        form = await request.form(max_files=1, max_fields=20, max_part_size=MOST_BYTES)
        if not hmac.compare_digest(str(form.get("csrf_token")).encode(), self.token.encode()):
            raise HTTPException(403, "This form has expired, so nothing was changed. Reload its page, and try again.")
        return form


@dataclass(frozen=True)
class Visit:
    panel: Panel
    request: Request
    form: FormData
    now: datetime

    @property
    def database(self) -> Database:
        return self.panel.database

    @property
    def source(self) -> type[Source]:
        """The one that the path names."""
        for source in SOURCES:
            if source.name == self.request.path_params["source"]:
                return source
        raise HTTPException(404, "There is no such source.")

    @property
    def change(self) -> Author:
        user = self.request.scope["user"]
        return Author(self.now, f"{user} (panel)" if user else "panel", self.field("reason")[:500])

    def field(self, name: str) -> str:
        """From the form, or else from the address."""
        value = self.form.get(name, self.request.query_params.get(name))
        return value.strip() if isinstance(value, str) else ""

    def count(self, name: str) -> int:
        """A small whole number, such as a page's; 0 for anything else."""
        text = self.field(name)
        return int(text) if text.isascii() and text.isdigit() and len(text) < 7 else 0

    def render(self, template: str, status: int = 200, /, **values: Any) -> Response:
        page = TEMPLATES.get_template(template).render(
            now=self.now,
            token=self.panel.token,
            dagster=self.panel.settings.dagster_url.rstrip("/"),
            language=self.field("headings") or self.panel.settings.headings,
            section=self.request.url.path.split("/")[1],
            query=self.request.query_params,
            changed=self._with_query,
            **values,
        )
        return HTMLResponse(page, status)

    def back(self, *paths: str) -> Response:
        """After a change: the page that the form was on, if it is one of `paths`, or else the first of them."""
        path, _, query = re.sub("^https?://[^/]*", "", self.request.headers.get("referer", "")).partition("?")
        return RedirectResponse(f"{path}?{query}".rstrip("?") if path in paths else paths[0], 303)

    def _with_query(self, **changes: object) -> str:
        values = dict(self.request.query_params) | changes
        return "?" + urlencode({name: value for name, value in values.items() if value})
