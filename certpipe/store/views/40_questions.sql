-- The analyst's questions. docs/analysts.md has an example for each view.

-- The months of which a country's documents of a kind are all held. Kyrgyzstan has no list of bodies, and so no such
-- month. A register that is read by body is whole up to its oldest walk.
CREATE OR REPLACE VIEW complete_months AS
SELECT arrayJoin(if(source = 'ru', ['RU'], ['AM'])) AS country, toString(kind) AS kind, month FROM (
    SELECT source, kind, toStartOfMonth(toDate32OrZero(partition_key)) AS month FROM completeness
    WHERE source IN ('ru', 'eaeu') AND verdict = 'complete'
    GROUP BY source, kind, month HAVING count() = toDayOfMonth(toLastDayOfMonth(month))
)
UNION ALL
SELECT upper(source), toString(kind), addMonths(toDate('2015-01-01'), arrayJoin(range(months))) FROM (
    SELECT source, kind, toUInt32(greatest(dateDiff('month', toDate('2015-01-01'), toDate(min(checked_at))), 0)) AS months
    FROM (
        SELECT source, kind, partition_key, verdict, checked_at FROM completeness WHERE source IN ('kz', 'by')
        UNION ALL
        SELECT source, kind, slug, '', now64(6, 'UTC') FROM known_bodies
        WHERE source IN ('kz', 'by') AND (source, kind, slug) NOT IN (SELECT source, kind, partition_key FROM verdicts)
    )
    GROUP BY source, kind HAVING min(verdict = 'complete') AND max(partition_key = '_other')
);

-- Each document's last change. One that was merely backfilled has had none.
CREATE OR REPLACE VIEW latest_changes AS
SELECT source, kind, source_id, number, applicant_name, applicant_tax_id, last.1 AS change, last.2 AS noticed_at,
    previous_status, status, status_changed_on, status_basis, replaced_by, first_seen, last_seen, url,
    last.3 AS old, last.4 AS new
FROM (
    SELECT * FROM documents WHERE (source, kind, source_id) IN (
        SELECT source, kind, source_id FROM change_log WHERE NOT backfilled
    )
) AS held
JOIN (
    SELECT source, kind, source_id,
        argMax((toString(change), noticed_at, old, new), (noticed_at, change = 'status', change)) AS last
    FROM changes WHERE NOT backfilled GROUP BY source, kind, source_id
) AS logged USING (source, kind, source_id);

-- No registry links a renewal to the document before it, so `likely_renewed` is an inference.
CREATE OR REPLACE VIEW expiring_documents AS
SELECT source, kind, source_id, number, country, valid_until, dateDiff('day', today(), valid_until) AS days_left,
    production, applicant_name, applicant_tax_id, body_code, body_name, product, replaced_by,
    CAST(replaced_by != '' OR (applicant_tax_id, kind, manufacturer_name, left(hs_codes[1], 4)) IN (
        SELECT applicant_tax_id, kind, manufacturer_name, arrayJoin(arrayMap(code -> left(code, 4), hs_codes))
        FROM documents
        WHERE registered_on >= today() - 180 AND applicant_tax_id != '' AND status = 'active'
            AND ifNull(valid_until > today() + 90, true)
    ) AS Bool) AS likely_renewed,
    url
FROM record_validity WHERE NOT superseded AND verdict = 'valid' AND valid_until <= today() + 90;

-- Applicants register most Russian declarations themselves. Those have no body, and are in nobody's share.
CREATE OR REPLACE VIEW body_market_share AS
SELECT month, country, kind, body_code, body_name, document_count, share,
    if(sum(document_count) OVER (
        PARTITION BY country, kind ORDER BY toRelativeMonthNum(month) RANGE BETWEEN 1 PRECEDING AND 1 PRECEDING
    ) > 0, share - sum(share) OVER (
        PARTITION BY country, kind, body_code ORDER BY toRelativeMonthNum(month)
        RANGE BETWEEN 1 PRECEDING AND 1 PRECEDING
    ), NULL) AS share_gain,
    CAST((country, kind, month) IN complete_months AS Bool) AS month_complete,
    CAST(month_complete AND (country, kind, addMonths(month, -1)) IN complete_months AS Bool) AS gain_complete
FROM (
    SELECT toStartOfMonth(assumeNotNull(registered_on)) AS month, country, kind, body_code, max(body_name) AS body_name,
        count() AS document_count, document_count / sum(document_count) OVER (PARTITION BY month, country, kind) AS share
    FROM documents WHERE body_code != '' AND registered_on IS NOT NULL GROUP BY month, country, kind, body_code
);

CREATE OR REPLACE VIEW issuing_flows AS
SELECT toStartOfMonth(registered_on) AS month, applicant_country, country, kind, count() AS document_count,
    uniqExactIf(applicant_tax_id, applicant_tax_id != '') AS applicant_count,
    CAST((country, kind, assumeNotNull(month)) IN complete_months AS Bool) AS month_complete,
    countIf(depth = 'row') AS no_card_count
FROM documents GROUP BY month, applicant_country, country, kind;

-- `verdict` is kept out of WHERE, so that it is computed only for the body that is asked about.
CREATE OR REPLACE VIEW body_clients AS
SELECT country, body_code, applicant_tax_id, applicant_name, countIf(verdict = 'valid') AS valid_count,
    maxIf(valid_until, verdict = 'valid') AS last_valid_until,
    countIf(verdict = 'not valid in Russia') AS not_valid_in_russia_count
FROM record_validity WHERE NOT superseded AND body_code != ''
GROUP BY country, body_code, applicant_tax_id, applicant_name HAVING valid_count + not_valid_in_russia_count > 0;

-- Where a registry does not date a change, the day on which we saw it happen stands in. A lifted suspension counts.
CREATE OR REPLACE VIEW body_risk AS
SELECT country, body_code, body_name, document_count, valid_count, suspended_in_12_months, terminated_in_12_months,
    not_valid_in_russia_count, if(standing.body_status = '', 'no information', standing.body_status) AS body_status
FROM (
    WITH ifNull(status_changed_on, if(previous_status != '', toDate32(status_since), registered_on)) > today() - 365 AS lately
    SELECT country, body_code, rightUTF8(body_code, 6) AS body_key, max(body_name) AS body_name, count() AS document_count,
        countIf(verdict = 'valid') AS valid_count,
        countIf(
            verdict = 'suspended' AND lately
            OR arrayExists(past -> past.1 LIKE '%suspended' AND ifNull(past.2 > today() - 365, false), status_changes)
            OR previous_status LIKE '%suspended' AND lately
        ) AS suspended_in_12_months,
        countIf(status IN ('terminated', 'invalid') AND lately) AS terminated_in_12_months,
        countIf(verdict = 'not valid in Russia') AS not_valid_in_russia_count
    FROM record_validity WHERE NOT superseded AND body_code != '' GROUP BY country, body_code
) AS bodies
LEFT JOIN body_standing AS standing USING (country, body_key);

CREATE OR REPLACE VIEW product_suppliers AS
SELECT source, kind, source_id, number, verdict, registered_on, hs_code, okpd2_codes, product,
    brands, applicant_name, applicant_tax_id, applicant_role, applicant_country, applicant_address,
    manufacturer_name, manufacturer_country, depth
FROM record_validity LEFT ARRAY JOIN hs_codes AS hs_code WHERE NOT superseded;

-- One row for a company and a body, however its documents word its role or its country.
CREATE OR REPLACE VIEW company_holdings AS
SELECT applicant_tax_id, max(applicant_tax_id_type) AS applicant_tax_id_type, max(applicant_country) AS applicant_country,
    arrayStringConcat(arraySort(arrayFilter(role -> role != '', groupUniqArray(toString(held.applicant_role)))), '; ')
        AS applicant_role,
    country, body_code, argMax(applicant_name, registered_on) AS applicant_name, max(body_name) AS body_name,
    count() AS document_count, countIf(verdict = 'valid') AS valid_count,
    min(registered_on) AS first_registered_on, max(registered_on) AS last_registered_on
FROM record_validity AS held WHERE NOT superseded AND applicant_tax_id != ''
GROUP BY applicant_tax_id, country, body_code;

-- It spans the countries, so a month is complete if it is so in each register that was ever collected.
CREATE OR REPLACE VIEW origin_trends AS
SELECT toStartOfMonth(registered_on) AS month, manufacturer_country, hs_chapter, count() AS document_count,
    CAST(assumeNotNull(month) IN (
        SELECT month FROM complete_months GROUP BY month
        HAVING count() >= (SELECT uniqExact(source, kind) FROM verdicts WHERE source != 'kz_eokno')
    ) AS Bool) AS month_complete,
    countIf(depth = 'row') AS no_card_count
FROM documents LEFT ARRAY JOIN arrayDistinct(arrayMap(code -> left(code, 2), hs_codes)) AS hs_chapter
GROUP BY month, manufacturer_country, hs_chapter;

CREATE OR REPLACE VIEW regulation_market AS
SELECT toStartOfMonth(registered_on) AS month, regulation, country, kind, scheme, production, count() AS document_count,
    CAST((country, kind, assumeNotNull(month)) IN complete_months AS Bool) AS month_complete,
    countIf(depth = 'row') AS no_card_count
FROM documents LEFT ARRAY JOIN arrayDistinct(regulations) AS regulation
GROUP BY month, regulation, country, kind, scheme, production;

CREATE OR REPLACE VIEW lab_tests AS
SELECT source, kind, source_id, number, registered_on, country, body_code, body_name,
    lab.name AS lab_name, lab.accreditation AS lab_accreditation, lab.country AS lab_country,
    lab.protocol_number AS protocol_number, lab.protocol_date AS protocol_date
FROM documents ARRAY JOIN labs AS lab;
