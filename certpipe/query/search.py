"""All the SQL that looks for documents. Each query finds keys in narrow columns first, and reads wide rows second."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from certpipe.language import trn
from certpipe.query import pages, words
from certpipe.query.filters import COMPUTED_STATUSES, Filters
from certpipe.query.listings import PAGE_SIZE, Found
from certpipe.query.number_search import keys_and_parts
from certpipe.query.pages import Paged
from certpipe.store.engine.database import Database
from certpipe.store.facts import accredited
from certpipe.store.records import matches

_KEY = "source, kind, source_id"
_ORDER = f"ORDER BY registered_on DESC, {_KEY}"
_ONE = "source = {source:String} AND kind = {kind:String} AND source_id = {source_id:String}"
_LISTED = (
    f"{_KEY}, number, country, status, verdict, registered_on, valid_until, applicant_name, applicant_tax_id, "
    "manufacturer_name, manufacturer_country, production, leftUTF8(product, 300) AS product_start"
)
_MOST_SORTED = 1_000_000  # a larger export comes in the store's order, which needs no memory

_CONDITIONS = {
    "tax_id": "(applicant_tax_id = {tax_id:String} OR manufacturer_tax_id = {tax_id:String})",
    "ogrn": "(applicant_ogrn = {ogrn:String} OR manufacturer_ogrn = {ogrn:String})",
    "hs": "arrayExists(code -> startsWith(code, {hs:String}), hs_codes)",
    "regulation": "arrayExists(name -> endsWith(name, {regulation:String}), regulations)",
    "status": "status = {status:String}",
    "kind": "kind = {kind:String}",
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
_NAMES = {"company": ("applicant_name", "manufacturer_name"), "body": ("body_code", "body_name")}


@dataclass(frozen=True)
class Search:
    database: Database
    filters: Filters

    def count(self) -> int:
        matching, parameters = self._matching
        return int(self.database.value(f"SELECT count() {matching}", **parameters))

    def page(self, page: int) -> Found:
        matching, parameters = self._matching
        # Text is slow to search, so it is counted in the same pass. Any other page stops at the newest rows.
        counted = "count() OVER ()" if self.filters.given().keys() & {"product", *_NAMES} else "NULL"
        found = self.database.rows(
            f"SELECT {_KEY}, {counted} {matching} {_ORDER} LIMIT {PAGE_SIZE} OFFSET {page * PAGE_SIZE:d}", **parameters
        )
        rows = self.database.dicts(
            f"SELECT {_LISTED} FROM record_validity "
            f"WHERE ({_KEY}) IN {{keys:Array(Tuple(String, String, String))}} {_ORDER}",
            keys=[tuple(row[:3]) for row in found],
        )
        total = found[0][-1] if found else None
        if not page and len(found) < PAGE_SIZE:
            total = len(found)
        return Found(rows, self.count() if total is None else total, page)

    def after(self, columns: Sequence[str], cursor: str, limit: int) -> Paged:
        matching, parameters = self._matching
        return pages.by_key(self.database, ", ".join(columns), matching, _KEY.split(", "), cursor, limit, parameters)

    def left_out(self) -> list[str]:
        """How many documents fit the other filters, and lack what one of them looks at."""
        filters, notes = self.filters, []
        lacking = " OR ".join(_ON_CARDS[name] for name in filters.given() if name in _ON_CARDS)
        for names, unknown, what in (
            (["made_in"], "manufacturer_country = ''", _no_country),
            (list(_ON_CARDS), f"depth = 'row' AND origin = 'registry' AND ({lacking})", _no_card),
        ):
            if given := filters.given().keys() & names:
                blank: dict[str, Any] = dict.fromkeys(given, "")
                matching, parameters = _matching(self.database, replace(filters, **blank))
                if count := self.database.value(f"SELECT count() {matching} AND {unknown}", **parameters):
                    notes.append(what(count))
        return notes

    def stream(self, columns: Sequence[str], data_format: str, expected: int) -> Iterator[bytes]:
        matching, parameters = self._matching
        if expected <= _MOST_SORTED:
            matching = f"FROM record_validity WHERE ({_KEY}) IN (SELECT {_KEY} {matching}) {_ORDER}"
        return self.database.stream(f"SELECT {', '.join(columns)} {matching}", data_format, **parameters)

    @cached_property
    def _matching(self) -> tuple[str, dict[str, Any]]:
        return _matching(self.database, self.filters)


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


def _matching(database: Database, filters: Filters) -> tuple[str, dict[str, Any]]:
    parameters: dict[str, Any] = dict(filters.given())
    if identifier := re.fullmatch(r"(?:ИНН|ОГРН(?:ИП)?|БИН|УНП)?\W*(\d{9,15})", filters.company.upper()):
        parameters = {"tax_id": identifier[1]} | {
            name: value for name, value in parameters.items() if name != "company"
        }
    if len(parameters.get("tax_id", "")) in (13, 15):
        parameters["ogrn"] = parameters.pop("tax_id")
    known = _CONDITIONS | ({"status": "verdict = {status:String}"} if filters.status in COMPUTED_STATUSES else {})
    conditions = ["true", *(known[name] for name in parameters if name in known)]
    if not filters.source:  # one source's records are shown even where another source outranks them
        conditions.append("NOT superseded")
    for name in ("product", *_NAMES):
        if text := parameters.pop(name, ""):
            typed = words.in_one_of(_NAMES[name], text, name) if name in _NAMES else words.in_product(database, text)
            conditions.append(typed.sql)
            parameters |= typed.parameters
    if filters.number:
        keys, parts = keys_and_parts(database, filters.number)
        partly = " OR multiSearchAny(number_key, {parts:Array(String)})" * bool(parts)
        conditions.append(f"(number_key IN {{number:Array(String)}}{partly})")
        parameters |= {"number": keys or ["?"], "parts": parts}
    return f"FROM record_validity WHERE {' AND '.join(conditions)}", parameters


def record(database: Database, source: str, kind: str, source_id: str) -> dict[str, Any] | None:
    """One record, with its history as we saw it, and the other records that have its number."""
    key = {"source": source, "kind": kind, "source_id": source_id}
    found = database.dicts(f"SELECT * FROM record_validity WHERE {_ONE}", **key)
    if not found:
        return None
    namesakes = matches.of_number(database, found[0]["number_key"])
    return found[0] | {
        "history": database.dicts(f"SELECT * FROM status_history WHERE {_ONE} ORDER BY observed_at", **key),
        "body_status": accredited.troubled(database).get(
            (found[0]["country"], accredited.key_of(found[0]["body_code"]))
        ),
        "namesakes": [match for match in namesakes if match[:3] != (source, kind, source_id)],
    }
