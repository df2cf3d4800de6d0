"""The only statements that remove data."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime

from certpipe.model.document import Kind, Party
from certpipe.model.erasure import Erased
from certpipe.store.database import Database

Ids = dict[tuple[str, Kind], list[str]]
_KEY = "source, kind, source_id"
_CLEAN = "startsWith(if(card = '', row, card), 'erased:')"
_WORK = f"({_KEY}) IN (SELECT {_KEY} FROM {{database}}.erasure_work)"


def load(database: Database) -> Erased:
    rows = database.rows("SELECT salt, groupArray(mark) FROM erased_marks GROUP BY salt")
    return Erased({salt: set(marks) for salt, marks in rows})


def add_marks(database: Database, salt: str, marks: Iterable[str]) -> None:
    database.insert("erased_marks", ({"salt": salt, "mark": mark} for mark in marks))


def parties(database: Database, tax_id: str) -> list[Party]:
    """As any version of any record has named the holder of this id."""
    selects = (
        f"SELECT DISTINCT {role}_name, toString({role}_tax_id_type), {role}_ogrn FROM record_versions "
        f"WHERE {role}_tax_id = {{id:String}}"
        for role in ("applicant", "manufacturer")
    )
    rows = database.rows(" UNION DISTINCT ".join(selects), id=tax_id)
    return [Party(name=name, tax_id=tax_id, tax_id_type=kind, ogrn=ogrn) for name, kind, ogrn in rows]


def naming(database: Database, terms: Collection[str]) -> Ids:
    """The ids whose replies or records hold any of these, in any case. It reads the whole archive."""
    wanted = "multiSearchAnyCaseInsensitiveUTF8({}, {{terms:Array(String)}})"
    texts = (
        "concat(applicant_name, ' ', applicant_tax_id, ' ', manufacturer_name, ' ', manufacturer_tax_id, ' ', product)"
    )
    return _ids(
        database,
        f"SELECT {_KEY} FROM raw_replies WHERE {wanted.format('row')} OR {wanted.format('card')} "
        f"UNION DISTINCT SELECT {_KEY} FROM record_versions WHERE {wanted.format(texts)}",
        terms=list(terms),
    )


def add_work(database: Database, ids: Ids) -> None:
    rows = (
        {"source": source, "kind": kind, "source_id": each} for (source, kind), some in ids.items() for each in some
    )
    database.insert("erasure_work", rows)


def work(database: Database) -> Ids:
    return _ids(database, f"SELECT DISTINCT {_KEY} FROM erasure_work")


def purge(database: Database, terms: Collection[str], rebuilt_since: datetime) -> None:
    """Removes what the rebuilt records have replaced, and each other trace. Each step rewrites the parts on disk."""
    mine, name = _WORK.format(database=database.name), database.name
    holds = "multiSearchAnyCaseInsensitiveUTF8({}, {{terms:Array(String)}})"
    replaced = f"SELECT {_KEY}, fetched_at FROM {name}.raw_replies WHERE {mine} AND {_CLEAN}"
    rebuilt = f"SELECT {_KEY} FROM {name}.record_versions WHERE {mine} AND written >= {{since:UInt64}}"
    for statement in (
        f"raw_replies DELETE WHERE NOT {_CLEAN} AND ({_KEY}, fetched_at) IN ({replaced})",
        f"record_versions DELETE WHERE written < {{since:UInt64}} AND ({_KEY}) IN ({rebuilt})",
        f"change_log UPDATE old = '', new = '' WHERE change = 'details' AND {mine}",
        f"set_aside UPDATE reason = '' WHERE {holds.format('reason')}",
        f"watchlists UPDATE tax_ids = arrayFilter(id -> NOT {holds.format('id')}, tax_ids) WHERE true",
    ):
        database.execute(
            f"ALTER TABLE {statement} SETTINGS mutations_sync = 2, allow_nondeterministic_mutations = 1",
            terms=list(terms),
            since=int(rebuilt_since.timestamp() * 1e6),
        )
    database.execute("TRUNCATE TABLE erasure_work")


def _ids(database: Database, sql: str, **values: object) -> Ids:
    found: Ids = defaultdict(list)
    for source, kind, source_id in database.rows(sql, **values):
        found[source, Kind(kind)].append(source_id)
    return found
