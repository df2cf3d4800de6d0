"""Which documents a figure counts. The same value is a page's filter, and the address of the figure's documents."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from datetime import date
from typing import Any, Self
from urllib.parse import quote, urlencode

from certpipe.language import tr
from certpipe.model.dates import add_months, months_between
from certpipe.model.errors import UsageError
from certpipe.query.filters import Filters
from certpipe.store.market.counts import has_hs

FIRST_MONTH, LAST_MONTH = date(1990, 1, 1), date(2099, 12, 1)
STATES = {
    "valid": (tr("valid"), "verdict = 'valid' AND lapses_at > now()"),  # the second part is for the index
    "expiring": (tr("ending within 90 days"), "true"),
    "unrenewed": (
        tr("serial, ending within 90 days, and not seen to be renewed"),
        "renewable AND NOT ifNull(likely_renewed, false)",
    ),
    "suspended": (tr("suspended in the last 12 months"), "suspended_on > today() - 365"),
    "terminated": (tr("terminated in the last 12 months"), "terminated_on > today() - 365"),
    "void": (tr("not valid in Russia"), "verdict = 'not valid in Russia'"),
}
_CONDITIONS = {
    "first": "month >= {first:Date}",
    "last": "month <= {last:Date}",
    "kind": "kind = {kind:String}",
    "country": "country = {country:String}",
    "production": "production = {production:String}",
    "chapter": "arrayExists(code -> startsWith(code, {chapter:String}), hs_codes)",
    "regulation": "has(regulations, {regulation:String})",
    "made_in": "manufacturer_country = {made_in:String}",
    "body": "country = left({body:String}, 2) AND body_code = substring({body:String}, 4)",
    "lab": "has(lab_codes, {lab:String})",
    "company": "(company_id = {company:String} OR maker_id = {company:String})",
    "applicant": "company_id = {applicant:String}",
    "maker": "maker_id = {maker:String}",
}
_IN_ADDRESS = {"first": "from", "last": "to"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    """All that are given must hold."""

    first: date | None = None  # months
    last: date | None = None
    kind: str = ""
    country: str = ""
    production: str = ""
    hs: str = ""
    chapter: str = ""
    regulation: str = ""
    made_in: str = ""
    body: str = ""  # the country, a slash and the code
    lab: str = ""
    company: str = ""  # as the applicant or as the maker
    applicant: str = ""
    maker: str = ""
    state: str = ""

    @classmethod
    def read(cls, typed: Mapping[str, str]) -> Self:
        """From an address. Raises `UsageError`."""
        text: dict[str, Any] = {f.name: typed.get(_IN_ADDRESS.get(f.name, f.name), "").strip() for f in fields(cls)}
        checked = Filters.read({name: text[name] for name in ("kind", "country", "hs")})
        if max(map(len, text.values())) > 300 or text["state"] not in ("", *STATES):
            raise UsageError(tr("This address names no documents. Go back to the market, and follow a figure."))
        if text["production"] not in ("", "serial", "batch", "single", "unknown"):
            raise UsageError(tr("Production is serial, batch or single."))
        first, last = (read_month(text[name]) if text[name] else None for name in _IN_ADDRESS)
        if first and last and last < first:
            raise UsageError(tr("The period ends before it begins. Swap its months."))
        return cls(**text).but(first=first, last=last, kind=checked.kind, country=checked.country, hs=checked.hs)

    def but(self, **changes: Any) -> Self:
        return replace(self, **changes)

    def given(self) -> dict[str, Any]:
        return {name: value for name in self.__slots__ if (value := getattr(self, name))}

    @property
    def where(self) -> str:
        """With `given` as its parameters."""
        conditions = _CONDITIONS | {"state": self.state and STATES[self.state][1], "hs": self.hs and _under(self.hs)}
        return " AND ".join(conditions[name] for name in self.given()) or "true"

    @property
    def rows(self) -> str:
        """A FROM with its WHERE."""
        ending = self.state in ("expiring", "unrenewed")
        return f"FROM {'market_endings' if ending else 'market_documents'} WHERE {self.where}"

    @property
    def months(self) -> list[date]:
        assert self.first and self.last
        return months_between(self.first, self.last)

    @property
    def before(self) -> Self:
        """The period of the same length that ends where this one begins."""
        months = self.months
        return self.but(
            first=max(add_months(months[0], -len(months)), date(1971, 1, 1)), last=add_months(months[0], -1)
        )

    def address(self, page: str = "/documents", **more: str) -> str:
        """In the panel."""
        values = {
            _IN_ADDRESS.get(name, name): f"{value:%Y-%m}" if name in _IN_ADDRESS else value
            for name, value in (self.given() | more).items()
        }
        return f"/market{quote(page)}?{urlencode(values)}".rstrip("?")


def _under(hs: str) -> str:
    """`hs_starts` knows chapters and headings, and is far quicker to search than the codes."""
    known = hs[:4] if hs[3:] else hs[:2] if hs[1:] else ""
    conditions = [f"has(hs_starts, {int('1' + known)})"] * bool(known) + [has_hs("hs")] * (hs != known)
    return " AND ".join(conditions)


def read_month(text: str) -> date:
    found = re.fullmatch(r"(?P<year>\d{4})-(?P<month>\d\d?)", text) or re.fullmatch(
        r"(?P<month>\d\d?)[./](?P<year>\d{4})", text
    )
    if not found or not 1 <= int(found["month"]) <= 12 or not FIRST_MONTH.year <= int(found["year"]) <= LAST_MONTH.year:
        raise UsageError(tr("'{text}' is not a month from 1990 to 2099. Write it as 2026-09.", text=text[:40]))
    return date(int(found["year"]), int(found["month"]), 1)
