"""Documents counted by month and by one of their fields. An empty value counts those that lack the field."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

from certpipe.model.claim import TEXT
from certpipe.store.engine import frames
from certpipe.store.engine.database import Database
from certpipe.store.market.builds import State, fill, of_months


class Facet(NamedTuple):
    column: str
    values: str  # an array, made from it
    detail: str = "''"
    label: str = "''"


FACETS = {
    "production": Facet("production", "[production]"),
    "body": Facet("body_code", "[body_code]", label="max(body_name)"),
    "lab": Facet("lab_codes", "lab_codes", label="max(tests.name[indexOf(tests.code, value)])"),
    "made_in": Facet("manufacturer_country", "[manufacturer_country]"),
    "chapter": Facet("hs_codes", "arrayDistinct(arrayMap(code -> left(code, 2), hs_codes))", "manufacturer_country"),
    "regulation": Facet("regulations", "arrayDistinct(regulations)", detail="scheme"),
}
_BUILT = FACETS | {"hs_start": Facet("hs_starts", "arrayMap(start -> substring(toString(start), 2), hs_starts)")}
_COUNTED = {"month": pl.Date()} | dict.fromkeys(("country", "kind", "facet", "value"), TEXT) | {"count": pl.Int64()}
SUMMED_BY = {"first", "last", "country", "kind", "production"}


def has_hs(name: str) -> str:
    """A code that begins with the parameter, or the heading or subheading that it lies in."""
    hs = f"{{{name}:String}}"
    return f"arrayExists(code -> startsWith(code, {hs}) OR length(code) >= 4 AND startsWith({hs}, code), hs_codes)"


def build(database: Database, partition: int) -> None:
    held = f"FROM built_documents WHERE build = {partition:d} GROUP BY build, month, country, kind"
    sums = "count(), countIf(depth = 'row')"
    selects = [
        f"SELECT build, '{name}', month, country, kind, production, "
        f"arrayJoin(emptyArrayToSingle({facet.values})) AS value, {facet.detail} AS detail, {facet.label}, "
        f"{sums}, 0 {held}, production, value, detail"
        for name, facet in _BUILT.items()
    ]
    # Companies cannot be added up, so these are not split by production.
    selects.append(
        f"SELECT build, 'flow', month, country, kind, '', applicant_country, '', '', {sums}, "
        f"uniqExactIf(company_id, company_id != '') {held}, applicant_country"
    )
    fill(database, "built_counts", partition, " UNION ALL ".join(selects))


def total(database: Database, state: State) -> None:
    held = f"SELECT * FROM built_counts WHERE {of_months(state.months)}"
    fill(database, "built_totals", state.build, f"SELECT * REPLACE ({state.build:d} AS build) FROM ({held})")


def registers(database: Database, state: State) -> set[tuple[str, str]]:
    """The country and the kind of each that has a document, be it only from a file or a look-up."""
    return set(
        map(tuple, database.rows(f"SELECT DISTINCT country, kind FROM built_totals WHERE build = {state.build:d}"))
    )


def sizes(database: Database, facet: str, value: str, where: str, /, **given: Any) -> pl.DataFrame:
    """As `counts` of the production, for the documents that have one value of a facet. `where` names no other."""
    sql = f"""SELECT month, country, kind, 'production', production, sum(document_count) FROM market_counts
        WHERE facet = {{facet:String}} AND value = {{value:String}} AND {where} GROUP BY ALL"""
    return frames.read(database, sql, _COUNTED, facet=facet, value=value, **given)


def counts(database: Database, facets: Sequence[str], where: str, rows: str, /, **given: Any) -> pl.DataFrame:
    """By month, country, kind, facet and value. `rows` are the documents for which `where` holds, from FROM on."""
    if given.keys() <= SUMMED_BY:
        counted = f"facet, value, sum(document_count) FROM market_counts WHERE facet IN {list(facets)} AND {where}"
    else:
        # Documents repeat their arrays, so those are counted whole before they are taken apart.
        asked = {name: FACETS[name] for name in facets}
        sets = ", ".join(f"(month, country, kind, {facet.column})" for facet in asked.values())
        pairs = ", ".join(
            f"if(grouping({facet.column}) = 1, [], "
            f"arrayMap(v -> ('{name}', toString(v)), emptyArrayToSingle({facet.values})))"
            for name, facet in asked.items()
        )
        counted = f"""(arrayJoin(pairs) AS pair).1, pair.2, sum(held) FROM (
            SELECT month, country, kind, arrayConcat({pairs}) AS pairs, count() AS held {rows}
            GROUP BY GROUPING SETS ({sets}))"""
    return frames.read(database, f"SELECT month, country, kind, {counted} GROUP BY ALL", _COUNTED, **given)
