"""One browser's stay on the site: its cookies, its view, and the filter that the server remembers for it."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import TypeVar
from urllib.parse import urlencode

from certpipe.language import tr
from certpipe.model.errors import Cause, RequestFailed
from certpipe.model.fetch import Fetcher, Request, Session, SessionLost
from certpipe.sources.kz_eokno import markup
from certpipe.sources.kz_eokno.markup import PageSizeRefused, Table
from certpipe.sources.kz_eokno.protocol import CARD, FORM, REGISTER, TABLE, USUAL_PAGE, VIEW_STATE

T = TypeVar("T")

SESSIONS = 6  # for one request
Filter = tuple[str, str]  # a column's meaning, and the text to look for

_AJAX = {
    "Faces-Request": "partial/ajax",
    "X-Requested-With": "XMLHttpRequest",
    "Content-Type": "application/x-www-form-urlencoded; charset=UTF-8",
}


@dataclass(slots=True)
class _View:
    session: Session
    front: Table
    state: str
    total: int | None
    filters: tuple[Filter, ...] = ()


class Visit:
    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher
        self._view: _View | None = None
        self._opening = asyncio.Lock()
        self._served_sizes = {USUAL_PAGE}
        self.refuses_sizes = False
        self.sessions = 0

    async def front(self) -> Table:
        """The page as it opens: the headings, and the first rows."""
        return (await self._current()).front

    async def rows(self, first: int, size: int, wanted: Filter | None = None) -> Table:
        filters = (wanted,) if wanted else ()

        async def ask(view: _View) -> Table:
            if view.filters != filters:
                # The server keeps the filtered list, and a paging request alone does not change it.
                view.total = (await self._update(view, "filter", filters, {"filtering": "true"})).total
                view.filters = filters
            rows = size if size in self._served_sizes or not self.refuses_sizes else USUAL_PAGE
            paging = {"pagination": "true", "first": str(first), "rows": str(rows), "skipChildren": "true"}
            try:
                table = await self._update(
                    view, tr("page at {row:d}", row=first), filters, paging, rows not in self._served_sizes
                )
            except PageSizeRefused:
                self.refuses_sizes = True
                return await ask(view)
            self._served_sizes.add(rows)
            return table if table.total is not None else replace(table, total=view.total)

        return await self._in_session(tr("page at {row:d}", row=first), ask)

    async def card(self, key: str) -> bytes | None:
        request = Request(label=f"card {key}", path=CARD, params=[("id", key)])
        return await self._in_session(
            request.label, lambda view: self._fetcher.fetch(request, markup.read_card, session=view.session)
        )

    async def _in_session(self, label: str, ask: Callable[[_View], Awaitable[T]]) -> T:
        failed_before, losses = False, 0
        while losses < SESSIONS:
            view = await self._current()
            try:
                return await ask(view)
            except SessionLost:
                losses += 1
            except RequestFailed:
                # A session is tied to its route, which may be what fails.
                if failed_before:
                    raise
                failed_before = True
            if self._view is view:
                self._view = None
        raise RequestFailed(
            Cause.FORMAT_CHANGED,
            tr("{request}: the site dropped {sessions} new sessions in a row", request=label, sessions=SESSIONS),
        )

    async def _current(self) -> _View:
        async with self._opening:
            if self._view is None:
                session, request = Session(), Request(label=tr("register page"), path=REGISTER)
                front = await self._fetcher.fetch(request, markup.read_register, session=session)
                self._view = _View(session, front, front.view_state, front.total)
                self.sessions += 1
            return self._view

    async def _update(
        self, view: _View, label: str, filters: tuple[Filter, ...], feature: dict[str, str], unproven: bool = False
    ) -> Table:
        columns = view.front.columns
        form = {"javax.faces.partial.ajax": "true", TABLE: TABLE, FORM: FORM, VIEW_STATE: view.state}
        form |= {f"javax.faces.{name}": TABLE for name in ("source", "partial.execute", "partial.render")}
        form |= {f"{TABLE}_{name}": value for name, value in (feature | {"encodeFeature": "true"}).items()}
        form |= {column.filter: "" for column in columns if column.filter}
        for meaning, text in filters:
            if name := next((c.filter for c in columns if c.meaning == meaning and c.filter), ""):
                form[name] = text
        request = Request(label=label, method="POST", path=REGISTER, headers=_AJAX, body=urlencode(form).encode())
        table = await self._fetcher.fetch(
            request, lambda reply: markup.read_update(reply, columns, size_is_unproven=unproven), session=view.session
        )
        view.state = table.view_state or view.state
        return table
