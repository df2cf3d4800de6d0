"""The shares of bodies and of labs, among the documents that name one, and their gains on the month before."""

from certpipe.store.engine.database import Database
from certpipe.store.market.builds import State, fill


def build(database: Database, old: State, new: State) -> None:
    """One that had a share last month and has none now gets a row too, or its loss would not show."""
    changed = "(month IN {changed:Array(Date)} OR addMonths(month, -1) IN {changed:Array(Date)})"
    # `code` is '*' for all documents, and empty for those that name none. `split` is a production, or empty for all.
    counted = f"""
        SELECT arrayJoin(if(facet = 'production', ['body', 'lab'], [facet])) AS side,
            arrayJoin([0, 1]) AS later, addMonths(totals.month, later) AS month, country, kind,
            arrayJoin(['', toString(production)]) AS split, if(facet = 'production', '*', value) AS code, label,
            document_count
        FROM built_totals AS totals
        WHERE build = {new.build:d} AND facet IN ('body', 'lab', 'production') AND totals.month > toDate(0)
            AND toRelativeMonthNum(totals.month) IN (
                SELECT toRelativeMonthNum(arrayJoin({{changed:Array(Date)}})) + arrayJoin([-1, 0, 1]))
            AND {changed}"""
    select = f"""
        SELECT toUInt32({new.build:d}), side, split, month, country, kind, code, name, issued, issued / stated,
            if(stated_before > 0, issued / stated - issued_before / stated_before, NULL), stated / total
        FROM (
            SELECT *, sumIf(issued, code = '*') OVER same AS total,
                total - sumIf(issued, code = '') OVER same AS stated,
                sum(issued_before * ((code = '*') - (code = ''))) OVER same AS stated_before
            FROM (
                SELECT side, month, country, kind, split, code, toString(argMax(label, (NOT later, label))) AS name,
                    sumIf(document_count, NOT later) AS issued, sumIf(document_count, later) AS issued_before
                FROM ({counted}) GROUP BY side, month, country, kind, split, code
            )
            WINDOW same AS (PARTITION BY side, month, country, kind, split)
        ) WHERE code NOT IN ('', '*') AND stated > 0
        UNION ALL SELECT * REPLACE (toUInt32({new.build:d}) AS build)
        FROM (SELECT * FROM built_shares WHERE build = {old.build:d} AND NOT {changed})"""
    months = sorted({each.month for each in set(old.months) ^ set(new.months)})
    fill(database, "built_shares", new.build, select, changed=months)
