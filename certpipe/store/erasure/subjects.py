"""Who has been erased, and where a person is found. No name or id is in a statement, since a server logs those."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from certpipe.clean.erasure import PERSON, Erased, full_name, initials_at, mark_of, name_key, owned
from certpipe.model.document import Kind, Party
from certpipe.store.engine.database import Database
from certpipe.store.tables import TABLES, Table

Ids = dict[tuple[str, Kind], list[str]]
KEY = "source, kind, source_id"
_ROLES = ("applicant", "manufacturer")


def load(database: Database) -> Erased:
    rows = database.rows("SELECT salt, groupArray(mark) FROM erased_marks GROUP BY salt")
    return Erased({salt: set(marks) for salt, marks in rows})


def add_marks(database: Database, known: Erased, people: Iterable[Party], ids: Iterable[str] = ()) -> None:
    salt, texts = min(known.marks, default=secrets.token_hex(16)), set(ids)
    for person in (each for each in people if full_name(each.name)):
        texts |= {full_name(person.name), name_key(person.name), owned(person.tax_id, person.name)}
        texts |= {initials_at(person)} - {""}
    database.insert("erased_marks", ({"salt": salt, "mark": mark_of(salt, t)} for t in texts if not known.knows(t)))


def parties(database: Database, tax_id: str) -> list[Party]:
    """As any version of any record has named the holder of this id. The market tables are the last to forget."""
    selects = [
        f"SELECT DISTINCT {role}_name, toString({role}_tax_id_type), {role}_ogrn, {role}_address "
        f"FROM record_versions WHERE {role}_tax_id IN terms"
        for role in _ROLES
    ]
    selects.append("SELECT name, '', ogrn, '' FROM market_parties WHERE role = 'company' AND tax_id IN terms")
    rows = database.search(" UNION DISTINCT ".join(selects), [tax_id], tuple)
    return [Party(name=name, tax_id=tax_id, tax_id_type=kind, ogrn=ogrn, address=at) for name, kind, ogrn, at in rows]


def unidentified_people(database: Database) -> list[str]:
    """The names that look like a person's, and that a record gives with no tax id."""
    selects = (
        f"SELECT DISTINCT {role}_name FROM record_versions FINAL "
        f"WHERE {role}_tax_id = '' AND match(lowerUTF8({role}_name), {{person:String}})"
        for role in _ROLES
    )
    return [name for (name,) in database.rows(" UNION DISTINCT ".join(selects), person=PERSON.pattern)]


def holds_a_term(table: Table) -> str:
    """A condition for `Database.search`. Each column goes alone, since a reply is too large to copy."""
    terms = "assumeNotNull((SELECT groupArray(term) FROM terms))"
    return " OR ".join(f"multiSearchAnyCaseInsensitiveUTF8(toString({name}), {terms})" for name in table.personal)


def naming(database: Database, terms: Collection[str]) -> Ids:
    """The ids whose replies, records or changes hold any of these, in any case. It reads the whole archive."""
    selects = (f"SELECT DISTINCT {KEY} FROM {t.name} WHERE {holds_a_term(t)}" for t in TABLES.values() if t.by_record)
    return _ids(database.search(" UNION DISTINCT ".join(selects), terms, tuple))


def add_work(database: Database, ids: Ids) -> None:
    rows = (
        {"source": source, "kind": kind, "source_id": each} for (source, kind), some in ids.items() for each in some
    )
    database.insert("erasure_work", rows)


def work(database: Database) -> Ids:
    return _ids(database.rows(f"SELECT DISTINCT {KEY} FROM erasure_work"))


def stamp(database: Database) -> tuple[int, int]:
    """It changes when an erasure begins, and when it ends. An analyst's user may not read the marks themselves."""
    sql = "SELECT (SELECT count() FROM operator_changes WHERE subject = 'store'), (SELECT count() FROM erasure_work)"
    ended, work = database.rows(sql)[0]
    return ended, work


def end_work(database: Database) -> None:
    database.execute("TRUNCATE TABLE erasure_work")


def _ids(rows: Sequence[Any]) -> Ids:
    found: Ids = defaultdict(list)
    for source, kind, source_id in rows:
        found[source, Kind(kind)].append(source_id)
    return found
