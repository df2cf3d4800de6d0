"""The documents behind a figure. They are found as the figure was counted, so the two cannot differ."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Self

from certpipe.language import term, tr
from certpipe.model.dates import add_months
from certpipe.query.filters import Filters
from certpipe.query.market.names import company
from certpipe.query.market.selection import STATES, Selection
from certpipe.query.market.shares import COLUMNS, Shares
from certpipe.query.market.table import Name
from certpipe.query.search import ONE, Matching, Search, with_all_columns
from certpipe.store.engine.database import Database
from certpipe.store.market.builds import MONTH


@dataclass(frozen=True)
class Counted(Search):
    selection: Selection

    @classmethod
    def of(cls, database: Database, selection: Selection) -> Self:
        """The filters only tell an export which gaps to name."""
        filters = Filters(
            kind=selection.kind,
            country=selection.country or selection.body[:2],
            registered_from=selection.first,
            registered_to=selection.last and add_months(selection.last, 1) - timedelta(days=1),
        )
        return cls(database, filters, selection)

    @cached_property
    def _matching(self) -> Matching:
        return Matching(self.selection.rows, with_all_columns(self.selection.rows), self.selection.given())


def described(shares: Shares, selection: Selection) -> list[tuple[str, Name]]:
    """Each condition, for people."""
    found: list[tuple[str, Name]] = []
    cover = shares.coverage
    if selection.first or selection.last:
        first, last = selection.first or cover.months[0], selection.last or cover.this_month
        found.append((tr("Period"), Name(cover.period(first, last))))
    parties = {"company": tr("Company"), "applicant": tr("Applicant"), "maker": tr("Manufacturer")}
    for name, value in selection.given().items():
        if name in COLUMNS:
            found.append((COLUMNS[name].heading, shares.names(name, [value], selection)[value]))
        elif name in parties:
            written = cover.database.value(
                "SELECT if(company_id = {id:String}, applicant_name, manufacturer_name) FROM market_documents "
                "WHERE company_id = {id:String} OR maker_id = {id:String} LIMIT 1",
                id=value,
            )
            found.append((parties[name], company(value, written or value)))
        elif name == "state":
            found.append((tr("Status"), Name(STATES[value][0])))
        elif name == "kind":
            found.append((tr("Kind"), Name(term(value))))
        elif name == "hs":
            found.append((tr("HS code, or only its heading") if value[4:] else tr("HS code"), Name(value)))
    return found


def conditions(shares: Shares, selection: Selection) -> list[str]:
    """As sentences, for a workbook."""
    return [tr("{name}: {value}.", name=name, value=value.text) for name, value in described(shares, selection)]


def party_page(database: Database, role: str, source: str, kind: str, source_id: str) -> str:
    """The address of a document's `applicant`, `manufacturer` or `body`, or of a lab by its place among the tests."""
    found = database.rows(
        f"""SELECT company_id, maker_id, if(body_code = '', '', concat(country, '/', body_code)), tests.code
        FROM market_documents WHERE {ONE} AND month IN (SELECT {MONTH} FROM record_versions WHERE {ONE})""",
        source=source,
        kind=kind,
        source_id=source_id,
    )
    for applicant, maker, body, labs in found:
        pages = {"applicant": ("companies", applicant), "manufacturer": ("companies", maker), "body": ("bodies", body)}
        folder, key = (pages | {str(place): ("labs", code) for place, code in enumerate(labs)}).get(role, ("", ""))
        return Selection().address(f"/{folder}/{key}") if key else ""
    return ""
