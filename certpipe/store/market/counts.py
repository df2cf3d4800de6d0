"""Documents counted by month and by one of their fields. An empty value counts those that lack the field."""

from datetime import date
from typing import Any, NamedTuple

import polars as pl

from certpipe.model.claim import TEXT
from certpipe.store.engine import frames
from certpipe.store.engine.database import Database
from certpipe.store.market.builds import Month, State, fill, numbers


class Facet(NamedTuple):
    value: str
    detail: str = "''"
    label: str = "''"


def _each(values: str) -> str:
    return f"arrayJoin(emptyArrayToSingle({values}))"


_CHAPTER = _each("arrayDistinct(arrayMap(code -> left(code, 2), hs_codes))")
FACETS = {
    "production": Facet("production"),
    "body": Facet("body_code", label="max(body_name)"),
    "lab": Facet(_each("lab_codes"), label="max(tests.name[indexOf(tests.code, value)])"),
    "made_in": Facet("manufacturer_country"),
    "chapter": Facet(_CHAPTER, detail="manufacturer_country"),
    "regulation": Facet(_each("arrayDistinct(regulations)"), detail="scheme"),
}
_COUNTED = {"month": pl.Date(), "country": TEXT, "kind": TEXT, "value": TEXT, "document_count": pl.Int64()}


class Scope(NamedTuple):
    """All that are given must hold."""

    first: date | None = None  # a month
    last: date | None = None
    country: str = ""
    kind: str = ""
    production: str = ""
    hs: str = ""


def has_hs(name: str) -> str:
    """A code that begins with the parameter, or the heading or subheading that it lies in."""
    hs = f"{{{name}:String}}"
    return f"arrayExists(code -> startsWith(code, {hs}) OR length(code) >= 4 AND startsWith({hs}, code), hs_codes)"


def build(database: Database, months: list[Month]) -> None:
    held = f"FROM built_documents WHERE build IN {numbers(months)} GROUP BY build, month, country, kind"
    sums = "count(), countIf(depth = 'row')"
    selects = [
        f"SELECT build, '{name}', month, country, kind, production, {facet.value} AS value, {facet.detail} AS detail, "
        f"{facet.label}, {sums}, 0 {held}, production, value, detail"
        for name, facet in FACETS.items()
    ]
    # Companies cannot be added up, so these are not split by production.
    selects.append(
        f"SELECT build, 'flow', month, country, kind, '', applicant_country, '', '', {sums}, "
        f"uniqExactIf(company_id, company_id != '') {held}, applicant_country"
    )
    fill(database, "built_counts", numbers(months), " UNION ALL ".join(selects))


def total(database: Database, state: State) -> None:
    held = f"SELECT * FROM built_counts WHERE build IN {[0, *numbers(state.months)]}"
    fill(database, "built_totals", [state.build], f"SELECT * REPLACE ({state.build:d} AS build) FROM ({held})")


def counts(database: Database, facet: str, scope: Scope) -> pl.DataFrame:
    """By month, country, kind and the facet's value. Undated documents are left out."""
    tests = {"first": "month >= {first:Date}", "last": "month <= {last:Date}", "hs": has_hs("hs")}
    given: dict[str, Any] = {name: value for name, value in scope._asdict().items() if value}
    where = " AND ".join(["month > toDate(0)", *(tests.get(name, f"{name} = {{{name}:String}}") for name in given)])
    if scope.hs:
        counted = f"{FACETS[facet].value} AS value, count() FROM market_documents WHERE"
    else:
        counted = "value, sum(document_count) FROM market_counts WHERE facet = {facet:String} AND"
    sql = f"SELECT month, country, kind, {counted} {where} GROUP BY ALL ORDER BY month, country, kind, value"
    return frames.read(database, sql, _COUNTED, facet=facet, **given)
