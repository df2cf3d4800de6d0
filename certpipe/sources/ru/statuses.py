"""The lists of a sweep: the rows of some days that are not simply in force."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

from certpipe.language import tr
from certpipe.model.dates import EARLIEST, LATEST
from certpipe.model.document import Kind, Status
from certpipe.model.errors import Cause, RequestFailed
from certpipe.model.listing import Axis, Facets, Page, PageQuery, Plan, Row, Slice
from certpipe.model.lookup import Span
from certpipe.sources.ru.api import Api
from certpipe.sources.ru.axes import Days, EndDates
from certpipe.sources.ru.listing import PAGE_SIZE, DayListing, names_in
from certpipe.sources.ru.parser import STATUSES


def sweep_of(api: Api, kind: Kind, span: Span, identifiers: Mapping[str, Any]) -> "StatusListing":
    """Its annexes find what would pass for valid: a term that was cut short, or ended by the archive."""
    codes = {code: STATUSES.get(int(code)) for code in names_in(identifiers, ["status"])}
    active, archived = ([c for c in codes if codes[c] is status] for status in (Status.ACTIVE, Status.ARCHIVED))
    if not (active and archived):
        raise RequestFailed(Cause.FORMAT_CHANGED, tr("identifiers: the site's list of statuses lacks the usual ones"))
    unusual = [code for code in codes if code not in (*active, *archived)]
    listing = StatusListing(api, kind, span, unusual + archived * span.with_archived)
    in_term = StatusListing(api, kind, span, archived, f"{span.today} {LATEST}")
    lapsed = StatusListing(api, kind, span, active, f"{EARLIEST} {span.today - timedelta(days=1)}")
    listing.annexes = [lapsed] if span.with_archived else [in_term, lapsed]
    return listing


class Statuses(Axis):
    name = "status"

    def __init__(self, codes: Sequence[str]) -> None:
        self._codes = codes

    def parts(self, cuts: Slice) -> Sequence[str]:
        return () if self.name in dict(cuts) or len(self._codes) < 2 else self._codes

    def admits(self, value: str, facets: Facets) -> bool | None:
        return shown == value if (shown := facets.get(self.name)) else None


class StatusListing(DayListing):
    def __init__(self, api: Api, kind: Kind, span: Span, codes: Collection[str], ending: str = "") -> None:
        super().__init__(api, kind, span.last, {})
        self._since, self._codes, self._ending, self._is_widest = span.first, codes, ending, False
        self._conditions = {Statuses.name: " ".join(codes)} | ({EndDates.name: ending} if ending else {})
        axes = [Days(span.first, span.last), Statuses(list(codes))]
        self.plans = [Plan(page_size=PAGE_SIZE, axes=axes, descending=descending) for descending in (True, False)]

    async def page(self, query: PageQuery) -> Page:
        """A short page is taken for the last, to save a request. If it is not, the other order shows that."""
        page = await super().page(query)
        return replace(page, last=True) if len(page.rows) < query.size and page.total is None else page

    def admits(self, facets: Facets) -> bool | None:
        status, days = facets.get(Statuses.name), super().admits(facets)
        first, _, last = self._ending.partition(" ")
        if (status and status not in self._codes) or (first and not first <= (facets.get(EndDates.name) or "") <= last):
            return False
        return days if status else None

    def wider(self) -> "StatusListing | None":
        """The same statuses, of any day and any end. It has the same form, so it is the control too."""
        if self._is_widest:
            return None
        other = self._like(EARLIEST, LATEST)
        other._is_widest = True
        other._conditions = self._conditions | ({EndDates.name: f"{EARLIEST} {LATEST}"} if self._ending else {})
        return other

    def showing(self, row: Row) -> None:
        return None
