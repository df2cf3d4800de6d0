"""Which build readers see, and whether the records have changed since."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import date, datetime, timedelta
from itertools import chain
from typing import Any, NamedTuple

from certpipe.model.dates import add_months
from certpipe.model.partition import OTHER
from certpipe.model.record import BY_NUMBER
from certpipe.store.coverage import verdicts
from certpipe.store.engine.database import Database
from certpipe.store.records.remembered import Question, Remembered, of_each_source
from certpipe.store.tables import TABLES

UNDATED = date(1970, 1, 1)  # in place of a month
MONTH = """if(ifNull(registered_on BETWEEN '1970-02-01' AND '2148-12-31', 0),
    toStartOfMonth(assumeNotNull(registered_on)), toDate(0))"""
# The rows of the view `documents`, which takes longer to plan than a month takes to read.
SHOWN = "NOT (retired OR superseded)"
_MOST_RUNS = 400
_BUILT = [name for name in TABLES if name.startswith("built_")]
# Lost rows of these tables leave no other trace, and damage to any other changes every verdict.
_DAMAGE = """(
    SELECT cityHash64(countIf(startsWith(table_name, 'built_') OR startsWith(table_name, 'market_')),
        (SELECT (damaged, lacks_russian_statuses) FROM store_state))
    FROM damaged_parts FINAL)"""
_COVERAGE = """assumeNotNull(cityHash64(
    (SELECT sum(cityHash64(partition_key, verdict, checked_at, sequence)) FROM verdicts),
    (SELECT uniqExact(source, kind, slug) FROM known_bodies)))"""
# Reading no versions together is far quicker, and a merge that changes a stamp only costs a closer look.
_STAMPS = f"""
    SELECT today() AS day,
        assumeNotNull(cityHash64(
            count(), sum(written), (SELECT count() FROM change_log), {_DAMAGE},
            (SELECT sum(cityHash64(number_key, status, written_at)) FROM russian_statuses)
        )) AS records_stamp,
        {_COVERAGE} AS coverage_stamp,
        max(written) AS newest
    FROM record_versions"""
# These change a verdict and write no record: the passing of a disputed end or of a first day, and a status in Russia.
_MARKS = f"""
    SELECT partition_key, toUInt16({MONTH}), toInt32(earliest_end), count(), sum(intHash64(written)),
        toInt32(max(registered_on))
    FROM record_versions FINAL WHERE source = {{source:String}} AND $WHICH AND {SHOWN} GROUP BY ALL"""
_MARKS_IN_RUSSIA = f"""
    SELECT '', toUInt16(month), NULL, 0, mark, NULL FROM (
        SELECT month, sum(cityHash64(number_key, said)) AS mark FROM (
            SELECT DISTINCT {MONTH} AS month, number_key FROM record_versions WHERE country != 'RU'
        ) AS abroad
        JOIN (
            SELECT number_key, cityHash64(standing) AS said FROM russian_standing
        ) AS in_russia USING (number_key) GROUP BY month
        UNION ALL
        SELECT month, sum(cityHash64(source_id, said)) FROM (
            SELECT DISTINCT {MONTH} AS month, source_id FROM record_versions WHERE country != 'RU'
        ) AS abroad
        JOIN (
            SELECT source_id, max(shown_by) AS said FROM change_log WHERE change = 'status_in_russia' GROUP BY source_id
        ) AS logged USING (source_id) GROUP BY month
    )"""

Whole = tuple[str, str, date]  # a country, a kind and a month


class Month(NamedTuple):
    month: date
    build: int  # the partition that holds it
    fingerprint: int
    document_count: int


class Judged(NamedTuple):
    source: str
    kind: str
    key: str
    complete: bool
    checked_at: datetime


@dataclass(frozen=True)
class State:
    """A row of `market_builds`."""

    day: date = UNDATED
    records_stamp: int = 0
    coverage_stamp: int = 0
    written: int = 0
    sequence: int = 0
    build: int = 0
    months: list[Month] = field(default_factory=list)
    whole: list[Whole] = field(default_factory=list)
    register_count: int = 0

    def month_with(self, newest: int) -> date | None:
        """The month from which on there were so many documents."""
        for each in reversed(self.months):
            if (newest := newest - each.document_count) <= 0:
                return each.month
        return None


def is_current(database: Database) -> bool:
    return version(database)[1]


def version(database: Database) -> tuple[str, bool]:
    """A text that differs after any write of a record or a verdict and on each day, and whether the tables are of it.

    It is empty while there is no record.
    """
    stamps = "day, records_stamp, coverage_stamp"
    sql = f"SELECT day, newest, coverage_stamp, ({stamps}) IN (SELECT {stamps} FROM market_state) FROM ({_STAMPS})"
    day, written, coverage, built = database.rows(sql)[0]
    return f"{day} {written} {coverage}" if written else "", bool(built)


def are_owed() -> bool:
    """Whether this process has written what they are made from."""
    return not Database.written_to.isdisjoint(("record_versions", "verdicts", "russian_statuses", "damaged_parts"))


def is_overdue(database: Database) -> bool:
    """Whether the tables are of another day, or a record or a verdict may have waited five minutes for them."""
    sql = f"""WITH now64(6) - INTERVAL 5 MINUTE AS lately
        SELECT count() FROM market_state WHERE day = today() AND (built_at > lately OR coverage_stamp = {_COVERAGE})
        AND NOT EXISTS (
            SELECT 1 FROM record_versions WHERE written > assumeNotNull((SELECT written FROM market_state))
                AND written < toUnixTimestamp64Micro(lately))"""
    return not database.value(sql)


def due(database: Database) -> State:
    """Ask it before the records are read, so that a write during the build leaves the build out of date."""
    return State(*database.rows(_STAMPS)[0])


def last(database: Database) -> State:
    for row in database.dicts(f"SELECT {', '.join(each.name for each in fields(State))} FROM market_state"):
        whole = [(each["country"], each["kind"], each["month"]) for each in row["whole"]]
        return replace(State(**row), months=[Month(**each) for each in row["months"]], whole=whole)
    return State()


def publish(database: Database, state: State) -> None:
    whole = [dict(zip(("country", "kind", "month"), each, strict=True)) for each in state.whole]
    months = [each._asdict() for each in state.months]
    database.insert("market_builds", [asdict(state) | {"months": months, "whole": whole}])


def fingerprints(database: Database) -> set[Month]:
    today, damage = database.rows(f"SELECT toInt32(toDate(now('UTC'))), assumeNotNull({_DAMAGE})")[0]
    question, held, marks = Question("months", _MARKS), Counter[int](), Counter[int]()
    own = (known.ask(question) for known in of_each_source(database, question))
    for _, month, end, count, mark, last_begun in chain(*own, database.rows(_MARKS_IN_RUSSIA)):
        held[month] += count
        marks[month] += mark + (end is not None and end < today) + today * ((last_begun or 0) > today)
    return {Month(UNDATED + timedelta(n), 0, (marks[n] + damage) % 2**64, count) for n, count in (+held).items()}


def differing(database: Database) -> set[date]:
    """The months in which the built documents, or their counts, are not those of the records."""
    marked = "count() AS held, sum(cityHash64(toString(source), toString(kind), source_id, number)) AS mark"
    sql = f"""
        SELECT month FROM (
            SELECT {MONTH} AS month, {marked} FROM documents GROUP BY month
            UNION ALL SELECT month, {marked} FROM market_documents GROUP BY month
            UNION ALL SELECT month, sum(document_count), NULL FROM market_counts
            WHERE facet = 'production' GROUP BY month
        ) GROUP BY month HAVING count() != 3 OR uniqExact(held) > 1 OR uniqExact(mark) > 1"""
    return {month for (month,) in database.rows(sql)}


def judged(database: Database) -> list[Judged]:
    """Every partition as its records now bear it out, and each known body that has none yet."""
    sql = """
        SELECT source, kind, partition_key, verdict = 'complete', checked_at FROM verdicts FINAL
        UNION ALL
        SELECT source, kind, slug, 0, now64(6, 'UTC') FROM known_bodies
        WHERE (source, kind, slug) NOT IN (SELECT source, kind, partition_key FROM verdicts)"""
    found = [Judged(*row) for row in database.rows(sql)]
    complete = {
        (source, kind, key)
        for source in {each.source for each in found if each.complete}
        for key, kind, verdict, *_ in Remembered(database, source).ask(verdicts.LIVE)
        if verdict == "complete"
    }
    return [each._replace(complete=each[:3] in complete) for each in found]


def unlisted(database: Database) -> set[tuple[str, str, date]]:
    """The source, kind and month of each id that a file or a look-up has shown, of a body that was never walked."""
    sql = f"""SELECT DISTINCT source, kind, {MONTH} FROM record_versions FINAL
        WHERE source IN (SELECT source FROM verdicts WHERE partition_key = '{OTHER}')
            AND (source, kind, partition_key) NOT IN (SELECT source, kind, partition_key FROM verdicts)
            AND {SHOWN} AND missing_since IS NULL AND NOT startsWith(source_id, '{BY_NUMBER}')"""
    return set(map(tuple, database.rows(sql)))


def drop_others(database: Database, state: State) -> int:
    """Those of earlier builds, which no query reads any more, and of killed ones. Returns the last number in use."""
    ours = {state.build, *numbers(state.months)}
    each_table = "SELECT '{0}', groupArray(build) FROM (SELECT build, count() FROM {0} GROUP BY build)"  # reads no row
    held = database.rows(" UNION ALL ".join(map(each_table.format, _BUILT)))
    for table, found in held:
        if others := set(found) - ours:
            database.execute(f"ALTER TABLE {table} {', '.join(f'DROP PARTITION {each:d}' for each in others)}")
    met = database.value("SELECT max(precedence) FROM market_parties")  # a restore brings these back, and no build
    return max(ours.union([met], *(found for _, found in held)))


def numbers(months: Iterable[Month]) -> list[int]:
    return sorted({each.build for each in months})


def of_months(months: Iterable[Month]) -> str:
    """The condition for their rows in the `built_*` tables."""
    pairs = (f"({each.build:d}, '{each.month}')" for each in sorted(months))
    return f"(build, month) IN ({', '.join([f'(0, {str(UNDATED)!r})', *pairs])})"


def left_behind(database: Database, months: Iterable[Month]) -> list[tuple[int, int, int]]:
    """For each of their partitions: its number, their documents, and those of its other months, which nobody reads."""
    months = list(months)
    sql = f"""
        SELECT build, sumIf(document_count, {of_months(months)}) AS ours, sum(document_count) - ours FROM built_counts
        WHERE facet = 'production' AND build IN {[0, *numbers(months)]} GROUP BY build"""
    return list(database.rows(sql))


def fill(database: Database, table: str, build: int, select: str, /, **parameters: Any) -> None:
    """A statement is sent again if the link breaks. This one then fails, and the next build starts afresh."""
    database.execute(
        f"INSERT INTO {table} SELECT * FROM ({select}) WHERE NOT throwIf(assumeNotNull(("
        f"SELECT count() FROM {table} WHERE build = {build:d})) > 0, 'The build was cut off') "
        "SETTINGS max_block_size = 16384, max_insert_threads = 1, query_plan_join_swap_table = false, "
        f"min_insert_block_size_bytes = {database.settings.store_memory_mb << 15:d}",
        **parameters,
    )


def ids_of(database: Database, months: Iterable[Month]) -> str:
    """A condition that their records' ids meet, and few others.

    With only their days, one granule of scattered versions makes FINAL read all that lies between.
    """
    runs = database.rows(f"""
        SELECT hex(source), hex(min(source_id)), hex(max(source_id)) FROM record_versions WHERE {within(months)}
        GROUP BY source, length(source_id), intDiv(toUInt64OrZero(source_id), 100000) LIMIT {_MOST_RUNS}""")
    among = ("source = unhex('{}') AND source_id BETWEEN unhex('{}') AND unhex('{}')".format(*run) for run in runs)
    return f"({' OR '.join(among)})" if 0 < len(runs) < _MOST_RUNS else "true"


def within(months: Iterable[Month]) -> str:
    """A condition on `registered_on` that an index can use."""
    spans: list[list[date]] = []
    for each in sorted(months):
        after = add_months(each.month, 1)
        if spans and spans[-1][1] == each.month:
            spans[-1][1] = after
        else:
            spans.append([each.month, after])
    either = [f"registered_on >= '{first}' AND registered_on < '{after}'" for first, after in spans]
    if spans[0][0] == UNDATED:
        either.append("registered_on IS NULL OR registered_on < '1970-01-01' OR registered_on >= '2149-01-01'")
    return f"({' OR '.join(either)})"
