"""One day of one register."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from datetime import date, timedelta
from functools import lru_cache
from typing import Any, Self

from pydantic_core import from_json

from certpipe.language import tr
from certpipe.model.dates import iso_day
from certpipe.model.document import Kind
from certpipe.model.errors import Cause, RequestFailed
from certpipe.model.fetch import Reply, Unrecognised
from certpipe.model.listing import Axis, BrokenPage, Facets, Listing, Page, PageQuery, Plan, Row
from certpipe.sources.ru.api import Api
from certpipe.sources.ru.axes import Choice, Days, Digits, EndDates, squashed
from certpipe.sources.ru.protocol import DATE_KEYS, MOSCOW, REGISTERS
from certpipe.sources.shapes import stable_bytes

PAGE_SIZE = 100
PLACEHOLDER_TOTAL = 1000
LARGEST_BELIEVABLE_TOTAL = 100_000
CONTROL_DAYS = timedelta(days=14)  # longer than the New Year holidays

# A filter's key, the groups of /identifiers that may list its values, and the row's key that names the value.
CHOICES: dict[Kind, list[tuple[str, tuple[str, ...], str]]] = {
    Kind.DECLARATION: [
        ("idApplicantType", ("applicantTypes",), "applicantType"),
        ("idCertObjectType", ("declObjectTypes",), "declObjectType"),
        ("idDeclType", ("declType",), "declType"),
    ],
    Kind.CERTIFICATE: [
        ("idCertObjectType", ("certObjectTypes", "certObjectType", "objectTypes"), "certObjectType"),
        ("idCertType", ("certType", "certTypes"), "certType"),
    ],
}
_EMPTY_FILTERS = {
    Kind.DECLARATION: [
        *("status", "idDeclType", "idCertObjectType", "idProductType"),
        *("idGroupRU", "idGroupEEU", "idTechReg", "idApplicantType"),
    ],
    Kind.CERTIFICATE: ["idCertScheme"],
}
_CAP_MARKS = ("RDS-APP-9995", "UpperLimit", "ограничение по загрузке страниц")

_facet = lru_cache(maxsize=256)(squashed)


class DayListing(Listing):
    """With no `day`, the whole register."""

    def __init__(self, api: Api, kind: Kind, day: date | None, identifiers: Mapping[str, Any]) -> None:
        self._api, self._kind, self._day = api, kind, day
        self._since = day  # earlier for a list of several days
        self._register = REGISTERS[kind]
        self._conditions: dict[str, str] = {}  # besides the days
        self.max_pages = api.settings.max_pages
        self.date_keys: str = api.settings.certificate_date_keys if kind is Kind.CERTIFICATE else "minDate"
        self._other_keys_tried = kind is Kind.DECLARATION
        # Rows of one date come in no steady order. None until the register has taken that sort, or refused it.
        self._sorts_by_id: bool | None = None if day else False
        choices = [Choice(key, names_in(identifiers, groups)) for key, groups, _ in CHOICES[kind]]
        digits = Digits()
        ends: list[Axis] = [EndDates(day)] if day else []
        self.plans = [
            Plan(page_size=PAGE_SIZE, axes=[*choices, *ends, digits]),
            Plan(page_size=PAGE_SIZE, axes=[digits, *choices, *ends], always_split=True, descending=False),
            Plan(page_size=PAGE_SIZE, axes=[*choices[1:], choices[0], digits, *ends], always_split=True),
            Plan(page_size=PAGE_SIZE, axes=[*choices[:0:-1], *ends, digits], always_split=True, descending=False),
        ]

    async def page(self, query: PageQuery) -> Page:
        by_id, date_keys = self._sorts_by_id is not False, self.date_keys
        try:
            page = await self.ask(query, by_id)
        except RequestFailed as error:
            if error.partial:
                raise BrokenPage(self._salvage(error.partial), error) from None
            if not by_id or self._sorts_by_id or not any(f"HTTP {code}" in error.detail for code in (400, 422, 500)):
                raise
            # Only one public client sorts by id, so a refusal of that column is no outage.
            self._sorts_by_id = False
            return await self.page(query)
        if by_id and not page.capped:
            self._sorts_by_id = True
        if all(map(self._is_of_day, page.rows)):
            return page
        if not self._other_keys_tried:
            # Which pair of keys the certificate filter honours is not known, and it ignores the other silently.
            self._other_keys_tried = True
            self.date_keys = next(keys for keys in DATE_KEYS if keys != date_keys)
        if self.date_keys != date_keys:
            return await self.page(query)
        detail = tr(
            "{request}: the date filter was ignored, and rows of other days came back", request=self._label(query)
        )
        raise BrokenPage(page.rows, RequestFailed(Cause.FORMAT_CHANGED, detail), self._is_of_day)

    def admits(self, facets: Facets) -> bool | None:
        return str(self._since) <= day <= str(self._day) if self._day and (day := facets.get("day")) else None

    def wider(self) -> "DayListing | None":
        """Newest first, so a range that ends with this day begins with its rows."""
        if not self._day:
            return None
        return self._like(self._day - CONTROL_DAYS, self._day) if self._since == self._day else self._like(None, None)

    def showing(self, row: Row) -> "DayListing | None":
        day = row.facets.get("day")
        return self._like(date.fromisoformat(day), date.fromisoformat(day)) if day else None

    def _like(self, since: date | None, day: date | None) -> Self:
        other = copy(self)
        other._since, other._day, other._sorts_by_id = since, day, False
        return other

    async def ask(self, query: PageQuery, by_id: bool) -> Page:
        first, last = DATE_KEYS[self.date_keys]
        unset = "" if self._kind is Kind.DECLARATION else None
        since, day = (each.isoformat() if each else unset for each in (self._since, self._day))
        conditions: dict[str, Any] = {key: [] for key in _EMPTY_FILTERS[self._kind]}
        conditions |= {
            "regDate": {first: since, last: day},
            "endDate": {first: unset, last: unset},
            "columnsSearch": [],
        }
        for axis, value in (*self._conditions.items(), *query.cuts):
            if axis == Digits.name:
                item: dict[str, Any] = {self._register.search_key: "number", "search": value}
                conditions["columnsSearch"] = [item | {"type": 0} if self._kind is Kind.DECLARATION else item]
            elif axis in (EndDates.name, Days.name):
                conditions["regDate" if axis == Days.name else axis] = dict(
                    zip((first, last), value.split(), strict=True)
                )
            else:
                conditions[axis] = [int(each) for each in value.split()]
        order = {"column": "id" if by_id else self._register.date_key, "sort": "DESC" if query.descending else "ASC"}
        body = {"size": query.size, "page": query.index, "filter": conditions, "columnsSort": [order]}
        if self._kind is Kind.DECLARATION:
            body["count"] = 0
        return await self._api.call(self._label(query), f"{self._register.cards}/get", self._read, body)

    def _label(self, query: PageQuery) -> str:
        cuts = "".join(f", {axis} {value}" for axis, value in query.cuts)
        return tr("page {page:d} of {list}", page=query.index, list=self._day or tr("the register")) + cuts

    def _read(self, reply: Reply) -> Page:
        if reply.status >= 400 and _is_cap(reply.body):
            return Page(capped=True)
        envelope = reply.json()
        items = envelope.get("items") if isinstance(envelope, dict) else None
        if not isinstance(items, list):
            raise Unrecognised(tr("the reply has no list of items"))
        date_key = self._register.date_key
        if items and not any(isinstance(item, dict) and item.get("id") and item.get(date_key) for item in items):
            raise Unrecognised(tr("no row has an id and a {field}", field=date_key))
        total = envelope.get("total")
        # Declarations report 1,000 or 10,000,000 whatever matched. Certificates have done so too.
        believable = self._kind is Kind.CERTIFICATE and isinstance(total, int) and total != PLACEHOLDER_TOTAL
        believable = believable and len(items) <= total <= LARGEST_BELIEVABLE_TOTAL
        return Page(rows=[self._row(item) for item in items], total=total if believable else None)

    def _row(self, item: Any) -> Row:
        if not isinstance(item, dict) or not str(item.get("id")).isdecimal():
            return Row.without_id(stable_bytes(item, sort=False))
        facets: dict[str, str | None] = {
            key: _facet(str(item.get(shown) or "")) for key, _, shown in CHOICES[self._kind]
        }
        facets[Digits.name] = str(item.get("number") or "")
        facets[EndDates.name] = iso_day(item.get(self._register.end_key), MOSCOW)
        facets["day"] = iso_day(item.get(self._register.date_key), MOSCOW)
        facets["status"] = sys.intern(str(item.get("idStatus") or ""))
        # Null keys come and go, which is no change in the document.
        raw = stable_bytes({key: value for key, value in item.items() if value is not None})
        return Row(source_id=sys.intern(str(item["id"])), raw=raw, facets=facets, shows_status=bool(facets["status"]))

    def _is_of_day(self, row: Row) -> bool:
        day = row.facets.get("day")
        return self._day is None or day is None or str(self._since) <= day <= str(self._day)

    def _salvage(self, partial: bytes) -> Sequence[Row]:
        with suppress(ValueError, AttributeError, TypeError):
            items = from_json(partial[: partial.rfind(b"}") + 1], allow_partial=True).get("items", [])
            return [row for row in map(self._row, items[:-1]) if self._is_of_day(row)]
        return []


def _is_cap(body: bytes) -> bool:
    text = body.decode(errors="replace")
    with suppress(ValueError):
        text = str(from_json(body))  # the Russian phrase may come escaped
    return any(mark in text for mark in _CAP_MARKS)


def names_in(identifiers: Mapping[str, Any], groups: Sequence[str]) -> dict[str, str]:
    """A group maps an alias, not an id, to `{id, name}`."""
    group: Any = next((identifiers[name] for name in groups if identifiers.get(name)), [])
    entries = group.values() if isinstance(group, dict) else group if isinstance(group, list) else []
    return {str(e["id"]): e.get("name") or "" for e in entries if isinstance(e, dict) and str(e.get("id")).isdecimal()}
