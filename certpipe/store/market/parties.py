"""The ways in which records write companies, bodies and labs: where each is mentioned, and which are one."""

from collections.abc import Iterable
from datetime import date

import polars as pl

from certpipe.model.claim import MOMENT, TEXT
from certpipe.store.engine import frames
from certpipe.store.engine.database import Database, chunks
from certpipe.store.market.builds import MONTH, SHOWN, Month, fill, ids_of, of_months, within

_IDS = ("tax_id", "ogrn", "okpo")
_RUSSIAN = {"tax_id": "manufacturer_tax_id_type = 'inn'", "ogrn": "length(manufacturer_ogrn) IN (13, 15)"}


def _makers_own(name: str) -> str:
    """Forms make people type the importer's ids beside a maker abroad. Only an INN that begins with 9909 is its own."""
    return f"""if(manufacturer_country != '' AND NOT startsWith(manufacturer_{name}, '9909') AND (
        manufacturer_country != 'RU' AND {_RUSSIAN.get(name, "false")}
        OR applicant_country != '' AND applicant_country != manufacturer_country
            AND manufacturer_{name} = applicant_{name}
    ), '', manufacturer_{name})"""


def _company(side: str, tax_id: str, ogrn: str, okpo: str) -> str:
    """Its region is the first three digits of its postal code, if it is of the union's states and shows no id."""
    region = rf"""if({tax_id} = '' AND {ogrn} = '' AND {side}_country IN ('', 'RU', 'BY', 'KZ', 'KG'),
        extract({side}_address, '(?:^|[ ,])(\\d\\d\\d) ?\\d\\d\\d(?:[ ,]|$)'), '')"""
    return f"'company', {side}_name, {tax_id}, {ogrn}, {okpo}, toString({side}_country), {region}"


# Each as (role, name, code, ogrn, okpo, country, region). A party is known by the hash of these.
APPLICANT = _company("applicant", *(f"applicant_{name}" for name in _IDS))
MAKER = _company("manufacturer", *map(_makers_own, _IDS))
BODY = "'body', '', toString(body_code), '', '', toString(country), ''"
LAB = "'lab', lab.1, lab.2, '', '', '', ''"
_HASH = pl.UInt64()
_LINK = {"party": _HASH, "id": TEXT, "tax_id": TEXT, "ogrn": TEXT}
_RELATED = _LINK | {"role": TEXT, "key": TEXT, "weaker_key": TEXT, "folded_hash": _HASH, "precedence": pl.UInt32()}
_SHARING = "key IN {keys:Array(String)} OR weaker_key IN {keys:Array(String)}"
# A company's parties with one key say the same, unless some party ties that key to another.
_MAY_BE_LINKED = """key != '' AND (role != 'company' OR weaker_key != '' OR cityHash64(key) IN (
    SELECT cityHash64(arrayJoin([key, weaker_key])) FROM market_parties WHERE weaker_key != ''))"""


def mention(database: Database, months: list[Month]) -> None:
    """Notes the parties of one partition's months, and how each is written if it was never met."""
    applicant, maker, body, lab = (
        f"""(toInt8({side}), cityHash64({written}),
            if(cityHash64({written}) IN (SELECT party FROM market_parties), '', toJSONString(({written}))))"""
        for side, written in enumerate((APPLICANT, MAKER, BODY, LAB), 1)
    )
    select = f"""
        SELECT {months[0].build:d}, month, met.1 AS side, met.2 AS party, min(first_seen), any(met.3) FROM (
            SELECT {MONTH} AS month, first_seen,
                arrayConcat([{applicant}, {maker}, {body}], arrayMap(lab -> {lab}, labs)) AS parties
            FROM record_versions FINAL WHERE {SHOWN} AND {within(months)} AND {ids_of(database, months)}
        ) ARRAY JOIN parties AS met GROUP BY month, side, party"""
    fill(database, "built_mentions", months[0].build, select)


def unknown(database: Database, partition: int) -> pl.DataFrame:
    """The `party` and the JSON `written` of those that are noted there, and have still not been met."""
    new = f"FROM built_mentions WHERE build = {partition:d} AND written != ''"
    sql = f"""SELECT party, written {new}
        AND party NOT IN (SELECT party FROM market_parties WHERE party IN (SELECT party {new}))"""
    return frames.read(database, sql, {"party": _HASH, "written": TEXT}).unique("party")


def add(database: Database, known: pl.DataFrame) -> None:
    frames.insert(database, "market_parties", known)


def keys_touched(database: Database, old: Iterable[Month], new: Iterable[Month], most: int) -> set[str] | None:
    """Of the parties that have come or gone. None if there are too many."""
    gone, come = of_months(old), of_months(new)
    rows = database.rows(f"""
        SELECT key, weaker_key FROM market_parties WHERE party IN (
            SELECT party FROM built_mentions WHERE {gone} OR {come} GROUP BY party HAVING max({gone}) != max({come})
        ) LIMIT {most:d}""")
    return {key for row in rows for key in row if key} if len(rows) < most else None


def related(database: Database, keys: set[str] | None, months: Iterable[Month]) -> pl.DataFrame:
    """All that are tied to the keys, however loosely, with when a record of these months first showed each."""
    sql = f"SELECT {', '.join(_RELATED)} FROM market_parties WHERE "
    if keys is None:
        found, among, listed = frames.read(database, sql + _MAY_BE_LINKED, _RELATED), "true", []
    else:
        found, asked = pl.DataFrame(schema=_RELATED), set[str]()
        while new := keys - asked - {""}:
            found = pl.concat([found, frames.read(database, sql + _SHARING, _RELATED, keys=list(new))])
            keys, asked = {*found["key"], *found["weaker_key"]}, asked | new
        among, listed = "party IN {parties:Array(UInt64)}", found["party"].to_list()
    seen = frames.read(
        database,
        f"SELECT party, min(first_seen) FROM built_mentions WHERE {of_months(months)} AND {among} GROUP BY party",
        {"party": _HASH, "first_seen": MOMENT},
        parties=listed,
    )
    return found.unique("party").join(seen, on="party", how="left")


def links(database: Database, build: int, among: pl.DataFrame | None) -> pl.DataFrame:
    sql = f"SELECT {', '.join(_LINK)} FROM built_links WHERE build = {build:d}"
    if among is None:
        return frames.read(database, sql, _LINK).unique()
    some = among["party"].to_list()
    return frames.read(database, f"{sql} AND party IN {{some:Array(UInt64)}}", _LINK, some=some).unique()


def save_links(database: Database, build: int, new: pl.DataFrame, rest: tuple[int, pl.Series] | None) -> None:
    """`rest` is an earlier build whose links hold still, and the parties for which they do not."""
    if rest:
        select = f"""
            SELECT {build:d}, {", ".join(_LINK)} FROM built_links
            WHERE build = {rest[0]:d} AND party NOT IN {{replaced:Array(UInt64)}}"""
        fill(database, "built_links", build, select, replaced=rest[1].to_list())
    frames.insert(database, "built_links", new.with_columns(build=build))


def mentioned_in(database: Database, some: Iterable[int], months: list[Month]) -> set[date]:
    sql = f"SELECT DISTINCT month FROM built_mentions WHERE {of_months(months)} AND party IN {{some:Array(UInt64)}}"
    found = (database.rows(sql, some=chunk) for chunk in chunks(some if months else (), 200_000))
    return {month for rows in found for (month,) in rows}


def resolved(sides: list[str], build: int, partition: int) -> str:
    """A query for each party that a partition has on these sides, with the ids that it goes by."""
    mentioned = f"party IN (SELECT party FROM built_mentions WHERE build = {partition:d} AND side IN {sides})"
    roles = [side if side in ("body", "lab") else "company" for side in sides]
    ids = (f"if(link.id = '', own.{name}, link.{name}) AS {name}" for name in ("id", "tax_id", "ogrn"))
    return f"""
        SELECT party, folded_hash, {", ".join(ids)}
        FROM (SELECT *, folded_hash FROM market_parties WHERE role IN {roles} AND {mentioned}) AS own
        LEFT ANY JOIN (SELECT * FROM built_links WHERE build = {build:d} AND {mentioned}) AS link USING (party)"""


def drop_unmentioned(database: Database) -> None:
    """A company may go by the key of such a party. If a record still shows that key, it stays, with nothing else."""
    mentioned = f"party IN (SELECT party FROM {database.name}.built_mentions)"
    shown = f"""role = 'company' AND key != '' AND cityHash64(key) IN (
        SELECT cityHash64(arrayJoin([key, weaker_key])) FROM {database.name}.market_parties WHERE {mentioned})"""
    database.execute(f"""
        INSERT INTO market_parties (role, party, id, key, precedence)
        SELECT role, cityHash64(key), key, key, min(precedence) FROM market_parties
        WHERE NOT {mentioned} AND {shown} GROUP BY role, key""")
    database.execute(
        f"ALTER TABLE market_parties DELETE WHERE NOT ({mentioned} OR party = cityHash64(key) AND {shown}) "
        "SETTINGS mutations_sync = 2, allow_nondeterministic_mutations = 1"
    )


def ids_by_key(database: Database, role: str, keys: list[str]) -> list[str]:
    """The ids under which the tables hold the parties that show one of these keys."""
    sharing = f"SELECT party, id FROM market_parties WHERE role = {{role:String}} AND ({_SHARING})"
    held = f"party IN (SELECT party FROM ({sharing}))"
    sql = f"""
        SELECT DISTINCT if(link.id = '', own.id, link.id) FROM ({sharing}) AS own
        LEFT ANY JOIN (SELECT party, id FROM built_links WHERE build IN market_build AND {held}) AS link USING (party)
        WHERE party IN (SELECT party FROM built_mentions WHERE (build, month) IN market_months AND {held})
        ORDER BY ALL"""
    return [each for (each,) in database.rows(sql, role=role, keys=[key for key in keys if key])]


def going_by(database: Database, identifier: str, companies: list[str]) -> list[str]:
    """Those of them that have it as their tax id or their OGRN."""
    sql = """SELECT company_id FROM companies
        WHERE company_id IN {companies:Array(String)} AND (tax_id = {id:String} OR ogrn = {id:String}) ORDER BY ALL"""
    return [each for (each,) in database.rows(sql, companies=companies, id=identifier)]
