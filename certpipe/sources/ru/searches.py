"""The rows of one number."""

import re
from collections.abc import Sequence

from certpipe.clean.number import in_cyrillic
from certpipe.language import tr
from certpipe.model.document import Kind
from certpipe.model.listing import BrokenPage, Cut, PageQuery, Row
from certpipe.model.lookup import Finds, Search, Shown
from certpipe.sources.ru.api import Api
from certpipe.sources.ru.axes import Digits
from certpipe.sources.ru.listing import PAGE_SIZE, DayListing

_MOST_PAGES = 5  # of a search for one number
_KEY = re.compile(
    r"(?:RU(?P<kind>[CD]))?[A-Z]{2}(?P<body>\D{2}\d{2,3})(?P<type>\D?)(?P<serial>\d{5,6}?)(?P<year>\d\d|\?\?)?"
)


def searches(key: str) -> list[list[Search]]:
    """From the body's code on, since old numbers are stored with no prefix. Then by the serial alone."""
    match = _KEY.fullmatch(key.rpartition(":")[2])
    if not match:
        return []
    body, letter, serial = in_cyrillic(match["body"]), in_cyrillic(match["type"]), match["serial"]
    year = f"/{match['year']}".rstrip("?") if match["year"] else ""
    declared = match["kind"] == "D" or (not match["kind"] and letter == "Д")
    kinds = [Kind.DECLARATION if declared else Kind.CERTIFICATE] if match["kind"] or letter else list(Kind)[:2]
    narrow = f"{body}.{letter}{'.' * bool(match['kind'] and letter)}{serial}{year}"
    return [[Search(kind, text) for kind in kinds] for text in (narrow, serial + year)]


async def find(api: Api, search: Search) -> Finds:
    assert search.kind
    listing = DayListing(api, search.kind, None, {})
    rows: list[Row] = []
    if not search.text:
        return Finds(_shown(search.kind, await _page(listing, PageQuery(size=10)) or []))
    for index in range(_MOST_PAGES):
        page = await _page(listing, PageQuery(cuts=(Cut(Digits.name, search.text),), index=index, size=PAGE_SIZE))
        rows += page or []
        if page is not None and len(page) < PAGE_SIZE:
            return Finds(_shown(search.kind, rows))
    return Finds(_shown(search.kind, rows), tr("the search found too many rows to read"))


async def _page(listing: DayListing, query: PageQuery) -> Sequence[Row] | None:
    """None if the register refuses to page so far."""
    try:
        page = await listing.page(query)
    except BrokenPage as broken:
        raise broken.error from None
    return None if page.capped else page.rows


def _shown(kind: Kind, rows: Sequence[Row]) -> list[Shown]:
    return [Shown(row.facets.get(Digits.name) or "", kind, row.facets.get("day") or "", row) for row in rows]
