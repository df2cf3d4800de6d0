"""From what a person typed to the ids that the market tables use."""

import re

from certpipe.market.identity import accredited
from certpipe.model.document import MEMBERS
from certpipe.store.engine.database import Database
from certpipe.store.market import parties


def current_code(database: Database, role: str, code: str, country: str = "") -> str:
    """A body's or a lab's, from any spelling of any of its accreditations. An unknown one comes back as it is."""
    if role == "lab":
        keys = [accredited(role, "", code, "").key]
    else:
        keys = [accredited(role, "", code, each).key for each in ([country] if country else MEMBERS)]
    return next(iter(parties.ids_by_key(database, role, keys)), code.strip())


def current_company(database: Database, company_id: str) -> str:
    """Two companies that turn out to be one keep the older id. The other then leads to it."""
    return next(iter(parties.ids_by_key(database, "company", [company_id])), company_id)


def companies_with(database: Database, identifier: str) -> list[str]:
    """Those that have this tax id, OGRN or OKPO, in any country. One that shows another's by a slip is left out."""
    keys = [f"{country}-{identifier}" for country in MEMBERS] if re.fullmatch(r"\w+", identifier) else []
    found = parties.ids_by_key(database, "company", keys)
    return (parties.going_by(database, identifier, found) if found[1:] else []) or found
