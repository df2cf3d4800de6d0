"""All the SQL that looks for documents. Each query finds keys in narrow columns first, and reads wide rows second."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from certpipe.clean.company import typed_identifier
from certpipe.language import trn
from certpipe.query import company_search, pages, words
from certpipe.query.filters import COMPUTED_STATUSES, Filters
from certpipe.query.listings import PAGE_SIZE, Found
from certpipe.query.number_search import keys_and_parts
from certpipe.query.pages import Paged
from certpipe.store.engine.database import Database
from certpipe.store.facts import accredited
from certpipe.store.market import builds
from certpipe.store.market.counts import has_hs
from certpipe.store.records import matches

_KEY = "source, kind, source_id"
_NEWEST = f"registered_on DESC, {_KEY}"
ONE = "source = {source:String} AND kind = {kind:String} AND source_id = {source_id:String}"
_LISTED = (
    f"{_KEY}, number, country, status, verdict, registered_on, valid_until, applicant_name, applicant_tax_id, "
    "manufacturer_name, manufacturer_country, production, leftUTF8(product, 300) AS product_start"
)
_MOST_SORTED = 1_000_000  # a larger export comes in the store's order, which needs no memory
NEWEST_SEARCHED = 500_000  # documents, before the rest are

_LOST_ZERO = "length({hs:String}) = 9 AND has(hs_codes, '0' || {hs:String})"  # in a spreadsheet
_CONDITIONS = {
    "hs": f"({has_hs('hs')} OR {_LOST_ZERO})",
    "regulation": "arrayExists(name -> endsWith(name, right({regulation:String}, 8)), regulations)",  # of either union
    "status": "status = {status:String}",
    "kind": "kind = {kind:String}",
    "production": "production = {production:String}",
    "country": "country = {country:String}",
    "made_in": "manufacturer_country = {made_in:String}",
    "source": "source = {source:String}",
    "registered_from": "registered_on >= {registered_from:Date32}",
    "registered_to": "registered_on <= {registered_to:Date32}",
    "expires_from": "valid_until >= {expires_from:Date32}",
    "expires_to": "valid_until <= {expires_to:Date32}",
}
# The filters on what a listing row may not show, and how a record shows that it lacks that.
_ON_CARDS = {"hs": "empty(hs_codes)", "regulation": "empty(regulations)", "tax_id": "applicant_tax_id = ''"}
_HEADING_ONLY = f"NOT (arrayExists(code -> startsWith(code, {{hs:String}}), hs_codes) OR {_LOST_ZERO})"


class Matching(NamedTuple):
    sql: str  # from FROM on, for keys and counts
    whole: str  # the same documents, with all their columns
    parameters: dict[str, Any]
    order: str = _NEWEST


@dataclass(frozen=True)
class Search:
    database: Database
    filters: Filters

    def count(self) -> int:
        matching, _, parameters, _ = self._matching
        return self._all_built or int(self.database.value(f"SELECT count() {matching}", **parameters))

    def page(self, page: int, total: int | None = None) -> Found:
        """With `total` if they have been counted. Else a large store counts the newest alone, if they fill the page."""
        matching, _, parameters, order = self._matching
        given, total = self.filters.given().keys(), self._all_built if total is None else total

        def keys(condition: str, counting: bool) -> Sequence[Any]:
            counted = "count() OVER ()" if counting and total is None else "NULL"
            limits = f"ORDER BY {order} LIMIT {PAGE_SIZE} OFFSET {page * PAGE_SIZE:d}"
            return self.database.rows(f"SELECT {_KEY}, {counted} {matching} AND {condition} {limits}", **parameters)

        newest = NEWEST_SEARCHED if given or total is None else (page + 2) * PAGE_SIZE
        since = None if given & {"number", "company", "tax_id"} else builds.last(self.database).month_with(newest)
        found = keys(f"registered_on >= '{since}'", counting=True) if since else []
        if len(found) < PAGE_SIZE or found[0][-1] == (page + 1) * PAGE_SIZE:
            # These are slow to search, so they are counted in the same pass.
            found, since = keys("true", counting=bool(given & {"product", "company", "tax_id", "body"})), None
        places = {tuple(row[:3]): place for place, row in enumerate(found)}
        rows = self.database.dicts(
            f"SELECT {_LISTED} FROM record_validity WHERE ({_KEY}) IN {{keys:Array(Tuple(String, String, String))}}",
            keys=list(places),
        )
        rows.sort(key=lambda row: places[row["source"], row["kind"], row["source_id"]])
        if found and found[0][-1]:
            return Found(rows, found[0][-1], page, since)
        if not page and len(found) < PAGE_SIZE:
            total = len(found)
        return Found(rows, self.count() if total is None else total, page)

    def after(self, columns: Sequence[str], cursor: str, limit: int) -> Paged:
        _, whole, parameters, _ = self._matching
        return pages.by_key(self.database, ", ".join(columns), whole, _KEY.split(", "), cursor, limit, parameters)

    def left_out(self) -> list[str]:
        """How many documents fit the other filters, and lack what one of them looks at."""
        filters, notes = self.filters, []
        if not filters.tax_id and (identifier := typed_identifier(filters.company)):
            filters = replace(filters, company="", tax_id=identifier)
        lacking = " OR ".join(_ON_CARDS[name] for name in filters.given() if name in _ON_CARDS)
        for names, unknown, what in (
            (["made_in"], "manufacturer_country = ''", _no_country),
            (list(_ON_CARDS), f"depth = 'row' AND origin = 'registry' AND ({lacking})", _no_card),
        ):
            if given := filters.given().keys() & names:
                blank: dict[str, Any] = dict.fromkeys(given, "")
                matching, _, parameters, _ = _matching(self.database, replace(filters, **blank))
                if count := self.database.value(f"SELECT count() {matching} AND {unknown}", **parameters):
                    notes.append(what(count))
        if len(filters.hs) > 4:
            matching, _, parameters, _ = self._matching
            if count := self.database.value(f"SELECT count() {matching} AND {_HEADING_ONLY}", **parameters):
                notes.append(_heading_only(count, filters.hs))
        return notes

    def stream(self, columns: Sequence[str], data_format: str, expected: int) -> Iterator[bytes]:
        matching, whole, parameters, order = self._matching
        if expected <= _MOST_SORTED:
            whole = f"{with_all_columns(matching)} ORDER BY {order}"
        return self.database.stream(f"SELECT {', '.join(columns)} {whole}", data_format, **parameters)

    @cached_property
    def _all_built(self) -> int | None:
        """The count of a search with no filter, if the market tables have it."""
        if self._matching.parameters or not builds.is_current(self.database):
            return None
        return sum(each.document_count for each in builds.last(self.database).months)

    @cached_property
    def _matching(self) -> Matching:
        return _matching(self.database, self.filters)


def with_all_columns(matching: str) -> str:
    return f"FROM record_validity WHERE ({_KEY}) IN (SELECT {_KEY} {matching})"


def _no_country(count: int) -> str:
    return trn(
        "{count} other document names no country of manufacture, so this search may have left it out.",
        "{count} other documents name no country of manufacture, so this search may have left them out.",
        count,
    )


def _no_card(count: int) -> str:
    return trn(
        "{count} other document has no card yet, so this search may have left it out.",
        "{count} other documents have no card yet, so this search may have left them out.",
        count,
    )


def _heading_only(count: int, code: str) -> str:
    return trn(
        "{count} of the documents found gives only the beginning of {code}, so it may cover other goods.",
        "{count} of the documents found give only the beginning of {code}, so they may cover other goods.",
        count,
        code=code,
    )


def _matching(database: Database, filters: Filters) -> Matching:
    parameters: dict[str, Any] = dict(filters.given())
    known = _CONDITIONS | ({"status": "verdict = {status:String}"} if filters.status in COMPUTED_STATUSES else {})
    conditions, order = ["true", *(known[name] for name in parameters if name in known)], _NEWEST
    if not filters.source:  # one source's records are shown even where another source outranks them
        conditions.append("NOT superseded")
    typed = []
    if filters.tax_id:
        typed.append(company_search.with_identifier(database, filters.tax_id, "tax_id"))
    if identifier := typed_identifier(filters.company):
        typed.append(company_search.with_identifier(database, identifier, "company"))
    elif filters.company:
        named, exactly = company_search.named(database, filters.company)
        typed, order = [*typed, named], f"{exactly} DESC, {order}"
    if filters.product:
        typed.append(words.in_product(database, filters.product))
    if filters.body:
        typed.append(words.of_body(filters.body))
    for each in typed:
        conditions.append(each.sql)
        parameters |= each.parameters
    if filters.number:
        keys, parts = keys_and_parts(database, filters.number)
        partly = " OR multiSearchAny(number_key, {parts:Array(String)})" * bool(parts)
        conditions.append(f"(number_key IN {{number:Array(String)}}{partly})")
        parameters |= {"number": keys or ["?"], "parts": parts}
    where = " AND ".join(conditions)
    whole = f"FROM record_validity WHERE {where}"
    # Without the views that work out a verdict, a search takes half the time.
    bare = whole if filters.status in COMPUTED_STATUSES else f"FROM record_versions FINAL WHERE NOT retired AND {where}"
    return Matching(bare, whole, parameters, order)


def record(database: Database, source: str, kind: str, source_id: str) -> dict[str, Any] | None:
    """One record, with its history as we saw it, and the other records that have its number."""
    key = {"source": source, "kind": kind, "source_id": source_id}
    found = database.dicts(f"SELECT * FROM record_validity WHERE {ONE}", **key)
    if not found:
        return None
    namesakes = matches.of_number(database, found[0]["number_key"])
    return found[0] | {
        "history": database.dicts(f"SELECT * FROM status_history WHERE {ONE} ORDER BY observed_at", **key),
        "body_status": accredited.troubled(database).get(
            (found[0]["country"], accredited.key_of(found[0]["body_code"]))
        ),
        "namesakes": [match for match in namesakes if match[:3] != (source, kind, source_id)],
    }
