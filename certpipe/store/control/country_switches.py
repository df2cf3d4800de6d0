"""The countries of manufacture that are left out of a body's matrix."""

from collections import defaultdict

from certpipe.language import tr
from certpipe.model.operator import Author
from certpipe.store.control.switches import record
from certpipe.store.engine.database import Database


def set_country(database: Database, source: str, body: str, country: str, enabled: bool, change: Author) -> None:
    record(
        database,
        f"{source} {body}",
        tr("country {country} switched on", country=country)
        if enabled
        else tr("country {country} switched off", country=country),
        change,
    )
    row = {"source": source, "body": body, "country": country, "enabled": enabled, "changed_at": change.at}
    database.insert("country_switches", [row])


def disabled(database: Database, source: str) -> defaultdict[str, set[str]]:
    """By the body's code."""
    found = defaultdict(set)
    sql = "SELECT body, country FROM country_switches FINAL WHERE source = {source:String} AND NOT enabled"
    for body, country in database.rows(sql, source=source):
        found[body].add(country)
    return found
