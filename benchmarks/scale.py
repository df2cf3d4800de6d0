"""Queries, panel pages, market builds and one day's collection, at 2 and 20 million records, with DuckDB beside them.

The rows are made in SQL from one simulated day: each copy has its own id, number, dates, applicant and maker. Its
description gains nine made-up words, drawn by Zipf's law from a million, since a thousand real ones hold 5,400 words.
The largest of a million applicants has 1% of the documents, and the largest of 600 bodies 8% of those with a body.
python benchmarks/scale.py [MILLIONS ...]
"""

import sys
import time
from pathlib import Path
from statistics import geometric_mean, median
from string import Template

import duckdb
from rig import row, run_collector, scratch_home, settings_for, simulator, spread, timed, wait_for_merges
from starlette.testclient import TestClient

from certpipe.clean.number import match_key
from certpipe.guard import Access
from certpipe.market.build import refresh
from certpipe.panel.app import build_app
from certpipe.settings import Settings
from certpipe.store.engine.database import Database
from certpipe.store.migrate import open_store
from certpipe.store.records import matches
from certpipe.store.tables import TABLES, Role

DAY_SIZE = 3700
TEMPLATE_DAY = "2026-09-01"
FILL = """
INSERT INTO record_versions
SELECT template.* EXCEPT slot REPLACE (
    toString(100000000 + n) AS source_id,
    format('ЕАЭС N RU Д-CN.РА{0}.В.{1}/24', block, serial) AS number,
    format('ЕАЭС:RUDCNPA{0}B{1}24', block, serial) AS number_key,
    day AS registered_on, day + (template.valid_until::Nullable(Int32) - template.registered_on::Int32) AS valid_until,
    day AS status_changed_on, toString(day) AS partition_key,
    toDateTime64(day, 6, 'UTC') AS first_seen, toDateTime64(day, 6, 'UTC') AS last_seen,
    toDateTime64(day, 6, 'UTC') AS as_of,
    toDateTime64(day, 6, 'UTC') AS status_since, toDateTime64(day, 6, 'UTC') AS fetched_at,
    if(firm % 20 = 19 OR habit = 0, '', inn) AS applicant_tax_id,
    if(firm % 20 = 19 OR habit IN (1, 2, 3), '', ogrn) AS applicant_ogrn,
    concat(if(habit > 6, 'ООО', 'ОБЩЕСТВО С ОГРАНИЧЕННОЙ ОТВЕТСТВЕННОСТЬЮ'), ' "', firm_name, '"') AS applicant_name,
    if(template.manufacturer_country = 'RU', applicant_tax_id, '') AS manufacturer_tax_id,
    if(template.manufacturer_country = 'RU', applicant_ogrn, '') AS manufacturer_ogrn,
    if(template.manufacturer_country = 'RU', applicant_name, concat(
        translate(toString(cityHash64(firm, slot) % 2000000), '0123456789', 'aeiobvlnrt'), ' Trading ',
        if(habit = 4, 'Company Limited', 'Co., Ltd')
    )) AS manufacturer_name,
    concat(template.product, ' ', words, ', артикул x', toString(cityHash64(n) % 2000000)) AS product,
    template.written + $STEP AS written,
    if(n % 4 = 0, format('RA.RU.1{}АБ{}', intDiv(body, 100), leftPad(toString(body % 100), 2, '0')), '') AS body_code,
    if(n % 4 = 0, format('Орган по сертификации «Серт-{}»', body), '') AS body_name,
    [(format('Испытательная лаборатория «Тест-{}»', lab), format('RA.RU.2{}', 10000 + lab), 'RU', serial, day)] AS labs,
    concat('https://pub.fsa.gov.ru/rds/declaration/view/', toString(100000000 + n), '/common') AS url
)
FROM (
    WITH (salt, size, skew) -> toUInt32(size * pow(salt / pow(2, 64), skew)) AS uneven
    SELECT number AS n, toDate32('2026-08-31') - intDiv(n, 5000) AS day,
        leftPad(toString(intDiv(n, 100000)), 3, '0') AS block, leftPad(toString(n % 100000), 5, '0') AS serial,
        uneven(cityHash64(n), 1000000, 3) AS firm, cityHash64(n, 1) % 10 AS habit,
        cityHash64(firm, cityHash64(n, 11) % if(firm < 1000, 30, 2)) % 3700 AS slot,
        uneven(cityHash64(firm, intDiv(n + cityHash64(firm) % 8000000, 8000000)), 600, 2.5) AS body,
        uneven(cityHash64(firm, slot, 12), 800, 2.5) AS lab,
        translateUTF8(toString(intHash32(firm)), '0123456789', 'аеиобвлнрт') AS firm_name,
        concat('00', toString(7000000 + firm)) AS inn_stem, 115000000000 + firm AS ogrn_stem,
        concat(inn_stem, toString(arraySum(
            (weight, at) -> weight * toUInt8(substring(inn_stem, at, 1)), [10, 3, 5, 9, 4, 6, 8], range(3, 10)
        ) % 11 % 10)) AS inn,
        concat(toString(ogrn_stem), toString(ogrn_stem % 11 % 10)) AS ogrn,
        translateUTF8(arrayStringConcat(arrayMap(
            place -> toString(intHash32(toUInt32(pow(1e6, cityHash64(n, place) / pow(2, 64)))) % 10000000), range(2, 11)
        ), ' '), '0123456789', 'аеиобвлнрт') AS words
    FROM numbers($FIRST, $COUNT) WHERE n % $STEP = 0
) AS serials
JOIN (
    SELECT *, row_number() OVER () - 1 AS slot FROM record_versions FINAL WHERE partition_key = '2026-09-01'
) AS template USING slot
"""
COMPANIONS = [
    """INSERT INTO listed_ids SELECT 'ru', 'declaration', toString(toDate32('2026-08-31') - intDiv(number, 5000)),
        toString(100000000 + number), '' FROM numbers($FIRST, $COUNT)""",
    """INSERT INTO status_observations (source, kind, source_id, observed_at, status, status_raw, revision)
        SELECT 'ru', 'declaration', toString(100000000 + number),
        toDateTime64(toDate32('2026-08-31') - intDiv(number, 5000), 6, 'UTC'), 'active', '6', 1
        FROM numbers($FIRST, $COUNT)""",
    # Each record was new once, and one in twenty has changed within the last year.
    """INSERT INTO change_log (source, kind, source_id, change, noticed_at, backfilled)
        SELECT 'ru', 'declaration', toString(100000000 + number),
        arrayJoin(if(number % 20, ['new'], ['new', 'status'])) AS c,
        now() - toIntervalDay(if(c = 'new', 400, cityHash64(number) % 365)), c = 'new' FROM numbers($FIRST, $COUNT)""",
    """INSERT INTO verdicts (source, kind, partition_key, checked_at, verdict, basis, listed_count, stored_count,
        held_count) SELECT 'ru', 'declaration', toString(toDate32('2026-08-31') - intDiv(number, 5000)), now(),
        'complete', 'complete', 5000, 5000, 5000 FROM numbers($FIRST, $COUNT) WHERE number % 5000 = 0""",
]
NUMBER = "ЕАЭС N RU Д-CN.РА012.В.34567/24"
BODY, TAX_ID = "RA.RU.10АБ12", "0070012345"
YEAR = "month >= '2025-09-01'"
QUERIES = {
    "Look-up by number": f"SELECT * FROM documents WHERE number = '{NUMBER}'",
    "Search for a rare word": "SELECT count() FROM documents WHERE hasToken(lowerUTF8(product), 'x1150211')",
    "Search for a common word": "SELECT count() FROM documents WHERE hasToken(lowerUTF8(product), 'косметические')",
    "2. What changed?": "SELECT * FROM latest_changes WHERE noticed_at >= today() AND change != 'new'",
    "2. The same from `changes`": "SELECT * FROM changes WHERE noticed_at >= today() AND change != 'new'",
    "12. Market or collection?": "SELECT * FROM daily_statistics WHERE day >= '2026-08-01'",
}
# DuckDB gets `market_documents`, in which the companies are told apart already, as a file that is sorted by day.
COPIED = (
    "source_id, number, month, registered_on, valid_until, country, kind, production, scheme, depth, verdict, "
    "suspended_on, terminated_on, company_id, applicant_name, applicant_tax_id, applicant_country, maker_id, "
    "manufacturer_country, body_code, body_name, tests.name AS lab_names, hs_codes, regulations"
)
RECENT = f"FROM held WHERE {YEAR}"
# Ours, and DuckDB's. Some of those are simpler: none asks whether a month is whole.
MARKET = {
    "3. What expires?": (
        "SELECT * FROM expiring_documents WHERE days_left <= 30 AND NOT likely_renewed LIMIT 1000",
        """SELECT * FROM held AS old WHERE verdict = 'valid' AND valid_until <= today() + 30 AND NOT EXISTS (
            FROM held AS new WHERE registered_on >= today() - 180 AND (company_id, maker_id, left(hs_codes[1], 4))
            = (old.company_id, old.maker_id, left(old.hs_codes[1], 4))) LIMIT 1000""",
    ),
    "4. Bodies' shares": (
        f"SELECT * FROM body_market_share WHERE {YEAR}",
        f"""SELECT *, share - lag(share) OVER (PARTITION BY country, kind, body_code ORDER BY month) FROM (
            SELECT month, country, kind, body_code, max(body_name), count(*),
                count(*) / sum(count(*)) OVER (PARTITION BY month, country, kind) AS share
            {RECENT} AND body_code != '' GROUP BY month, country, kind, body_code)""",
    ),
    "5. Flows between countries": (
        f"SELECT * FROM issuing_flows WHERE {YEAR}",
        f"SELECT month, applicant_country, country, kind, count(*), count(DISTINCT company_id) {RECENT} GROUP BY ALL",
    ),
    "6. A blocked body's clients": (
        f"SELECT * FROM body_clients WHERE body_code = '{BODY}'",
        f"""SELECT company_id, applicant_tax_id, max(applicant_name), count(*), max(valid_until) FROM held
            WHERE body_code = '{BODY}' AND verdict = 'valid' GROUP BY ALL""",
    ),
    "6. Bodies at risk": (
        "SELECT * FROM body_risk",
        """SELECT country, body_code, max(body_name), count(*), count_if(verdict = 'valid'),
            count_if(suspended_on > today() - 365), count_if(terminated_on > today() - 365)
            FROM held WHERE body_code != '' GROUP BY ALL""",
    ),
    "7. Who supplies it?": (
        """SELECT applicant_tax_id, count() AS n FROM product_suppliers
            WHERE startsWith(hs_code, '8509') AND verdict = 'valid' GROUP BY 1 ORDER BY n DESC LIMIT 100""",
        """SELECT applicant_tax_id, count(*) AS n FROM (SELECT *, unnest(hs_codes) AS hs_code FROM held)
            WHERE starts_with(hs_code, '8509') AND verdict = 'valid' GROUP BY 1 ORDER BY n DESC LIMIT 100""",
    ),
    "8. A company's holdings": (
        f"SELECT * FROM company_holdings WHERE applicant_tax_id = '{TAX_ID}'",
        f"""SELECT country, body_code, max(applicant_name), max(body_name), count(*), count_if(verdict = 'valid'),
            min(registered_on), max(registered_on) FROM held WHERE applicant_tax_id = '{TAX_ID}' GROUP BY ALL""",
    ),
    "9. Origins": (
        f"SELECT * FROM origin_trends WHERE {YEAR}",
        f"""SELECT *, count(*) FROM (SELECT month, manufacturer_country,
            unnest(list_distinct([left(code, 2) FOR code IN hs_codes])) {RECENT}) GROUP BY ALL""",
    ),
    "10. Regulations": (
        f"SELECT * FROM regulation_market WHERE {YEAR}",
        f"""SELECT *, count(*) FROM (SELECT month, country, kind, scheme, production, unnest(regulations) {RECENT})
            GROUP BY ALL""",
    ),
    "11. Labs": (
        "SELECT lab_name, body_code, count() FROM lab_tests WHERE registered_on >= '2025-09-01' GROUP BY ALL",
        f"SELECT *, count(*) FROM (SELECT unnest(lab_names), body_code {RECENT}) GROUP BY ALL",
    ),
}
NEW_VIEWS = {
    "The market's size": "SELECT * FROM market_size",
    "Labs' shares": f"SELECT * FROM lab_market_share WHERE {YEAR}",
    "A body's lost clients": f"SELECT * FROM client_moves WHERE from_body = '{BODY}'",
    "A body's leads": f"SELECT * FROM renewal_leads WHERE body_code = '{BODY}'",
    "A company": f"SELECT * FROM companies WHERE tax_id = '{TAX_ID}'",
}
PAGES = [
    *("/", "/bodies", "/proxies", "/buffer", "/quarantine", "/documents", f"/documents?number={NUMBER}"),
    *(f"/documents?tax_id={TAX_ID}", "/documents?product=космети", "/documents/ru/declaration/101234567"),
    *("/documents?company=аеиоб", "/market", "/market?hs=8509", f"/market/bodies/RU/{BODY}"),
    *("/market/labs/RA.RU.210005", f"/market/companies/RU-{TAX_ID}", "/market/report?month=2026-07"),
    *("/market/bodies/RU/RA.RU.10АБ00", "/market/companies/RU-0070000004"),  # the largest
]


def fill(database: Database, first: int, last: int) -> None:
    """Every fifth record gets a second version later, and every twentieth a third."""
    for step in (1, 5, 20):
        count = min(250_000 * step, last - first)
        for start in range(first, last, count):
            values = {"FIRST": start, "COUNT": min(count, last - start), "STEP": step}
            for sql in (FILL, *COMPANIONS) if step == 1 else (FILL,):
                database.execute(Template(sql).substitute(values))
    wait_for_merges(database)


def collect_day(settings: Settings, day: str) -> float:
    result = run_collector("ours.py", settings, day)
    assert result["claims_success"] and result["documents"] == DAY_SIZE
    return result["seconds"]


def fruitless(database: Database) -> list[str]:
    """A query that finds nothing would be timed as a fast one."""
    asked = QUERIES | NEW_VIEWS | {name: ours for name, (ours, _) in MARKET.items()}
    return [name for name, sql in asked.items() if not any(map(any, database.rows(f"FROM ({sql}) SELECT * LIMIT 1")))]


def beside_duckdb(database: Database, file: Path) -> dict[str, list[float]]:
    with file.open("wb") as copy:
        copy.writelines(database.stream(f"SELECT {COPIED} FROM market_documents", "Parquet"))
    duck, times = duckdb.connect(config={"temp_directory": str(file.parent / "duckdb")}), {}
    duck.execute(f"COPY (FROM '{file}' ORDER BY registered_on) TO '{file}.sorted' (FORMAT parquet)")
    duck.execute(f"CREATE VIEW held AS FROM read_parquet('{file}.sorted')")
    for name, (ours, theirs) in MARKET.items():
        times[name] = timed(5, lambda sql=ours: b"".join(database.stream(sql, "Native")))
        times[f"{name}: DuckDB"] = timed(5, lambda sql=theirs: duck.execute(sql).to_arrow_table())
    ratios = [median(times[f"{name}: DuckDB"]) / median(times[name]) for name in MARKET]
    return times | {"Times as fast as DuckDB, by the geometric mean": [geometric_mean(ratios)]}


def wait_for_one_part_each(database: Database) -> None:
    sql = "SELECT count() > uniqExact(partition) FROM system.parts WHERE active AND table = 'built_documents'"
    while database.value(sql):
        time.sleep(1)
    wait_for_merges(database)


def measure(settings: Settings, day: str, millions: int) -> dict[str, list[float]]:
    database = open_store(settings)
    for table in (name for name, table in TABLES.items() if table.role is Role.MARKET):
        database.execute(f"TRUNCATE TABLE {table}")
    times = {"Build the market tables from nothing": timed(1, lambda: refresh(database))}
    times["Until their parts have been merged"] = timed(1, lambda: wait_for_one_part_each(database))
    return times | measure_built(settings, database, day, millions)


def measure_built(settings: Settings, database: Database, day: str, millions: int) -> dict[str, list[float]]:
    times = {}
    assert not (idle := fruitless(database)), idle
    times["Collect and check a day"] = [collect_day(settings, day)]
    times["Build them after that day"] = timed(1, lambda: refresh(database))
    numbers = [f"ЕАЭС N RU Д-CN.РА{n % (10 * millions):03}.В.{n * 199:05}/24" for n in range(500)]
    keys = set(map(match_key, numbers))
    assert len(matches.by_number_keys(database, keys)) == 500
    times["1. Are these 500 valid? As `check` asks"] = timed(5, lambda: matches.by_number_keys(database, keys))
    plain = {"1. The same in plain SQL": f"SELECT * FROM validity WHERE number IN {numbers}"}
    for name, sql in (plain | QUERIES | NEW_VIEWS).items():
        times[name] = timed(5, lambda sql=sql: b"".join(database.stream(sql, "Native")))
    times |= beside_duckdb(database, settings.home / "copy.parquet")
    with TestClient(build_app(settings, Access.of(settings, "127.0.0.1", ())), base_url="http://127.0.0.1") as panel:
        for path in PAGES:
            times[f"Panel `{path}`"] = timed(5, lambda path=path: panel.get(path).raise_for_status())
    return times


def megabytes_a_million(database: Database, table: str) -> float:
    """Of documents. The archive holds only those of the days that were collected."""
    documents = database.value(f"SELECT uniq(source_id) FROM {table}")
    sql = "SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND table = {table:String}"
    return database.value(sql, table=table) / documents


def run(home: Path, sizes: list[int]) -> None:
    days = [f"2026-09-{day:02}" for day in range(1, len(sizes) + 2)]
    with simulator(dict.fromkeys(days, DAY_SIZE)) as url:
        settings = settings_for(home, url)
        database, results = open_store(settings), []
        empty = collect_day(settings, TEMPLATE_DAY)
        for before, size, day in zip([0, *sizes], sizes, days[1:], strict=False):
            fill(database, before * 10**6, size * 10**6)
            results.append(measure(settings, day, size))
    row("Seconds", *(f"{size} million" for size in sizes))
    for name in results[0]:
        row(name, *(spread(times[name]) for times in results))
    print(f"Collect and check a day, into an empty store: {empty:.2f} s")
    for table in ("record_versions", "raw_replies", "status_observations", "change_log", "listed_ids"):
        print(f"{table}: {megabytes_a_million(database, table):.0f} MB a million documents")


if __name__ == "__main__":
    with scratch_home() as scratch:
        run(scratch, [int(size) for size in sys.argv[1:]] or [2, 20])
