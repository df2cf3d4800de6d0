"""From what a person typed, or a record says, to the ids that the market tables use."""

import re
from collections.abc import Mapping
from typing import Any

from certpipe.market.identity import UNION, accredited
from certpipe.store.engine.database import Database
from certpipe.store.market import parties
from certpipe.store.market.builds import MONTH


def current_code(database: Database, role: str, code: str, country: str = "") -> str:
    """A body's or a lab's, from any spelling of any of its accreditations. An unknown one comes back as it is."""
    if role == "lab":
        keys = [accredited(role, "", code, "").key]
    else:
        keys = [accredited(role, "", code, each).key for each in ([country] if country else UNION)]
    return next(iter(parties.ids_by_key(database, role, keys)), code.strip())


def current_company(database: Database, company_id: str) -> str:
    """Two companies that turn out to be one keep the older id. The other then leads to it."""
    return next(iter(parties.ids_by_key(database, "company", [company_id])), company_id)


def companies_with(database: Database, identifier: str) -> list[str]:
    """Those that have this tax id, OGRN or OKPO, in any country."""
    keys = [f"{country}-{identifier}" for country in UNION] if re.fullmatch(r"\w+", identifier) else []
    return parties.ids_by_key(database, "company", keys)


def ids_of(database: Database, record: Mapping[str, Any]) -> dict[str, Any]:
    """Its `company_id`, `maker_id`, `body_code` and `lab_codes`. Empty for a record that the tables do not hold."""
    sql = f"""
        SELECT company_id, maker_id, body_code, lab_codes FROM market_documents
        WHERE month = (SELECT {MONTH} FROM (SELECT {{day:Nullable(Date32)}} AS registered_on))
            AND source_id = {{source_id:String}} AND source = {{source:String}} AND kind = {{kind:String}}"""
    key = {name: record[name] for name in ("source", "kind", "source_id")}
    return next(iter(database.dicts(sql, day=record["registered_on"], **key)), {})
