-- The analyst's questions. docs/analysts.md has an example for each view.

-- Only `active` is ever valid: a status that is not known to be in force is ambiguous.
CREATE VIEW IF NOT EXISTS record_validity AS
SELECT *,
    multiIf(
        status IN ('terminated', 'invalid', 'deleted'), 'terminated',
        status IN ('suspended', 'partly_suspended'), 'suspended',
        expired, 'expired',
        status = 'archived', 'terminated',
        status = 'active' AND missing_since IS NULL, 'valid',
        'ambiguous'
    ) AS verdict,
    -- Russia can void a foreign document that stays valid at home, and publishes no list of those.
    if(country = 'RU', verdict, 'no public source') AS status_in_russia
FROM records;

CREATE VIEW IF NOT EXISTS validity AS
SELECT source, kind, source_id, number, number_key, country, verdict, status, status_in_russia, registered_on,
    valid_until, applicant_name, applicant_tax_id, url, last_seen
FROM record_validity WHERE NOT superseded;

-- In two halves, so that a filter on `noticed_at` reaches an indexed column.
CREATE VIEW IF NOT EXISTS latest_changes AS
SELECT source, kind, source_id, number, applicant_name, applicant_tax_id, change, noticed_at,
    previous_status, status, status_changed_on, status_basis, replaced_by, first_seen, last_seen, url
FROM (
    SELECT *, if(previous_status != '', 'status', 'new') AS change, status_since AS noticed_at
    FROM documents WHERE missing_since IS NULL
    UNION ALL
    SELECT *, 'vanished' AS change, assumeNotNull(missing_since) AS noticed_at
    FROM documents WHERE missing_since > toDateTime64(0, 6, 'UTC')
);

-- No registry links a renewal to the document before it, so `likely_renewed` is an inference.
CREATE VIEW IF NOT EXISTS expiring_documents AS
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
CREATE VIEW IF NOT EXISTS body_market_share AS
SELECT month, country, kind, body_code, body_name, document_count, share,
    share - sum(share) OVER (
        PARTITION BY country, kind, body_code ORDER BY toRelativeMonthNum(month)
        RANGE BETWEEN 1 PRECEDING AND 1 PRECEDING
    ) AS share_gain
FROM (
    SELECT toStartOfMonth(assumeNotNull(registered_on)) AS month, country, kind, body_code, max(body_name) AS body_name,
        count() AS document_count, document_count / sum(document_count) OVER (PARTITION BY month, country, kind) AS share
    FROM documents WHERE body_code != '' AND registered_on IS NOT NULL GROUP BY month, country, kind, body_code
);

CREATE VIEW IF NOT EXISTS issuing_flows AS
SELECT toStartOfMonth(registered_on) AS month, applicant_country, country, kind, count() AS document_count,
    uniqExactIf(applicant_tax_id, applicant_tax_id != '') AS applicant_count
FROM documents GROUP BY month, applicant_country, country, kind;

-- `verdict` is kept out of WHERE, so that it is computed only for the body that is asked about.
CREATE VIEW IF NOT EXISTS body_clients AS
SELECT country, body_code, applicant_tax_id, applicant_name, countIf(verdict = 'valid') AS valid_count,
    maxIf(valid_until, verdict = 'valid') AS last_valid_until
FROM record_validity WHERE NOT superseded AND body_code != ''
GROUP BY country, body_code, applicant_tax_id, applicant_name HAVING valid_count > 0;

-- Where a registry does not date a change, the day on which we saw it happen stands in.
CREATE VIEW IF NOT EXISTS body_risk AS
WITH ifNull(status_changed_on, if(previous_status != '', toDate32(status_since), registered_on)) > today() - 365 AS lately
SELECT country, body_code, max(body_name) AS body_name, count() AS document_count,
    countIf(verdict = 'valid') AS valid_count,
    countIf(verdict = 'suspended' AND lately) AS suspended_in_12_months,
    countIf(status IN ('terminated', 'invalid') AND lately) AS terminated_in_12_months
FROM record_validity WHERE NOT superseded AND body_code != '' GROUP BY country, body_code;

CREATE VIEW IF NOT EXISTS product_suppliers AS
SELECT source, kind, source_id, number, verdict, registered_on, hs_code, okpd2_codes, product,
    brands, applicant_name, applicant_tax_id, applicant_role, applicant_country, applicant_address,
    manufacturer_name, manufacturer_country
FROM record_validity LEFT ARRAY JOIN hs_codes AS hs_code WHERE NOT superseded;

CREATE VIEW IF NOT EXISTS company_holdings AS
SELECT applicant_tax_id, applicant_tax_id_type, applicant_country, applicant_role, country, body_code,
    argMax(applicant_name, registered_on) AS applicant_name, max(body_name) AS body_name,
    count() AS document_count, countIf(verdict = 'valid') AS valid_count,
    min(registered_on) AS first_registered_on, max(registered_on) AS last_registered_on
FROM record_validity WHERE NOT superseded AND applicant_tax_id != ''
GROUP BY applicant_tax_id, applicant_tax_id_type, applicant_country, applicant_role, country, body_code;

CREATE VIEW IF NOT EXISTS origin_trends AS
SELECT toStartOfMonth(registered_on) AS month, manufacturer_country, hs_chapter, count() AS document_count
FROM documents LEFT ARRAY JOIN arrayDistinct(arrayMap(code -> left(code, 2), hs_codes)) AS hs_chapter
GROUP BY month, manufacturer_country, hs_chapter;

CREATE VIEW IF NOT EXISTS regulation_market AS
SELECT toStartOfMonth(registered_on) AS month, regulation, country, kind, scheme, production, count() AS document_count
FROM documents LEFT ARRAY JOIN arrayDistinct(regulations) AS regulation
GROUP BY month, regulation, country, kind, scheme, production;

CREATE VIEW IF NOT EXISTS lab_tests AS
SELECT source, kind, source_id, number, registered_on, country, body_code, body_name,
    lab.name AS lab_name, lab.accreditation AS lab_accreditation, lab.country AS lab_country,
    lab.protocol_number AS protocol_number, lab.protocol_date AS protocol_date
FROM documents ARRAY JOIN labs AS lab;
