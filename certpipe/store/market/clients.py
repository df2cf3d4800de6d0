"""What follows from all of a company's documents: its moves between bodies, and its renewals."""

from certpipe.store.engine.database import Database
from certpipe.store.market.builds import State, fill, of_months

# People type a successor's number in any script and with any prefix. Within one company, its digits tell it.
_DIGITS = r"(company_id, replaceRegexpAll({}, '\\D', ''))"
# As a day's number, which fits beside another in one integer. Those are gathered and sorted far quicker than pairs.
_UNTIL = "toUInt16(assumeNotNull(least(greatest(valid_until, registered_on + 365), toDate32('2149-01-01'))))"


def build_moves(database: Database, old: State, new: State) -> None:
    """A company moves when it comes to a body, and has stopped coming to every other.

    Its documents from one body are one stay, while each comes within 90 days of the end of the last, or of a year. Only
    the companies whose documents have changed are looked at again, so a reissue counts only within one company.
    """
    before, now = set(old.months), set(new.months)
    issued = "FROM built_documents WHERE body_code != '' AND company_id != '' AND month > toDate(0)"
    changed, unchanged = "true", ""
    if before & now:
        changed = f"""company_id IN (
            SELECT company_id {issued} AND {of_months(before ^ now)} GROUP BY company_id
            HAVING sum(
                cityHash64(kind, country, body_code, assumeNotNull(registered_on), number, applicant_name, reissued,
                    replaced_by, {_UNTIL}) * if({of_months(now - before)}, 1, -1)
            ) != 0)"""
        unchanged = f"""
            UNION ALL SELECT * REPLACE (toUInt32({new.build:d}) AS build)
            FROM (SELECT * FROM built_moves WHERE build = {old.build:d} AND NOT {changed})"""
    issued += f" AND {of_months(now)}"
    replaced = f"{issued} AND replaced_by != ''"
    select = f"""
        SELECT toUInt32({new.build:d}), toStartOfMonth(first), company_id, name, kind, left.2, left.3, country,
            body_code
        FROM (
            SELECT company_id, kind, country, body_code, name, stay[1] AS first, stay[-1] AS last,
                max((last, toString(country), toString(body_code))) OVER (
                    PARTITION BY company_id, kind ORDER BY first RANGE BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
                ) AS left
            FROM (
                SELECT company_id, kind, country, body_code, max(applicant_name) AS name,
                    arraySort(groupUniqArray(toInt64(assumeNotNull(registered_on)) * 65536 + {_UNTIL})) AS terms
                {issued} AND {changed} AND NOT reissued AND NOT (company_id IN (SELECT company_id {replaced})
                    AND {_DIGITS.format("number")} IN (SELECT {_DIGITS.format("replaced_by")} {replaced}))
                GROUP BY company_id, kind, country, body_code
            ) ARRAY JOIN arraySplit(
                (day, before) -> toUInt32(day) > before % 65536 + 90,
                arrayMap(term -> toDate(toUInt16(intDiv(term, 65536))), terms), arrayShiftRight(terms, 1)
            ) AS stay
        )
        WHERE left.3 != '' AND (left.2, left.3) != (country, body_code) AND left.1 < first
            AND left.1 < toStartOfMonth(last)
        {unchanged}"""
    fill(database, "built_moves", new.build, select)


def build_renewals(database: Database, state: State) -> None:
    """No registry links a renewal to the document before it, so it is inferred.

    A renewal is a later, longer-lived document of the same applicant, kind and maker, with an HS heading in common. If
    either has no heading, the first words of the product stand in. One for a batch or an item renews nothing. For one
    applicant, a maker's name is enough: its id or country may be given in only one of the two.

    Each later document offers marks of what it is, and each ending one looks for those that prove a renewal, and for
    those that could hide one. It counts for 180 days, and not in its own last 90. That last day is what is stored, so
    the answer is right however old the build is. One with no date may be later, and proves nothing.
    """
    held = f"FROM built_documents WHERE {of_months(state.months)} AND last_verdict = 'valid'"
    marks = """
        cityHash64(company_id, kind) AS firm,
        if(maker_id LIKE '%-p%' AND maker_id != company_id, '', maker_id) AS maker,
        cityHash64(firm, maker) AS pair, length(hs_codes[1]) < 4 AS no_code,
        if(no_code, [], arrayPushBack(
            arrayDistinct(arrayMap(code -> cityHash64(pair, left(code, 4)), hs_codes)),
            cityHash64(firm, if(maker_name = 0, pair, maker_name), left(hs_codes[1], 4))
        )) AS headings"""
    select = f"""
        SELECT {state.build:d}, document, valid_until, maxIf(until, proves AND dated),
            maxIf(until, NOT (proves AND dated))
        FROM (
            WITH {marks},
                arrayConcat(
                    headings, if(goods = 0, [], [cityHash64(pair, goods, true), cityHash64(pair, goods, NOT no_code)])
                ) AS proofs,
                [if(no_code, pair, pair + 1), if(maker = '', firm, firm + 1)] AS doubts
            SELECT cityHash64(source, kind, source_id) AS document, registered_on AS day, valid_until,
                arrayJoin(arrayConcat(proofs, doubts)) AS mark, has(proofs, mark) AS proves
            {held} AND lapses_at BETWEEN now() AND now() + INTERVAL 273 DAY
        ) AS sought
        JOIN (
            WITH {marks}, ifNull(registered_on, today() + 1) AS begun,
                assumeNotNull(least(begun + 180, valid_until - 91)) AS counts_until
            SELECT arrayJoin(arrayConcat(
                headings, [cityHash64(pair, goods, no_code), pair, firm, pair + no_code, firm + (maker = '')]
            )) AS mark, max(begun) AS day, max(counts_until) AS until, registered_on IS NOT NULL AS dated
            {held} AND (registered_on >= today() - 180 OR registered_on IS NULL) AND counts_until >= today()
                AND company_id != '' AND production NOT IN ('batch', 'single')
            -- Of those that count for equally long, the latest says all.
            GROUP BY mark, dated, dateDiff('day', begun, counts_until)
        ) AS later USING (mark)
        WHERE later.day > sought.day AND until >= valid_until - 90 GROUP BY document, valid_until"""
    fill(database, "built_renewals", state.build, select)
