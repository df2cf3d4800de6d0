-- The analyst's questions. docs/market.md describes each view.

CREATE OR REPLACE VIEW latest_changes AS
SELECT * EXCEPT (build, month) FROM built_changes WHERE (build, month) IN market_months;

CREATE OR REPLACE VIEW expiring_documents AS
SELECT source, kind, source_id, number, country, valid_until, dateDiff('day', today(), valid_until) AS days_left,
    production, applicant_name, applicant_tax_id, body_code, body_name, product, replaced_by, likely_renewed, url,
    company_id
FROM market_endings;

CREATE OR REPLACE VIEW renewal_leads AS
SELECT company_id, max(applicant_name) AS name, count() AS expiring_count, min(valid_until) AS first_expiry,
    argMin(ending.body_code, urgency) AS body_code,
    CAST(multiIf(
        countIf(NOT ending.likely_renewed) > 0, false, count(ending.likely_renewed) < count(), NULL, true
    ) AS Nullable(Bool)) AS likely_renewed,
    argMin(ending.country, urgency) AS country
FROM market_endings AS ending WHERE renewable GROUP BY company_id;

CREATE OR REPLACE VIEW market_size AS
SELECT nullIf(counted.month, toDate(0)) AS month, country, kind, production, document_count,
    CAST((country, kind, counted.month) IN complete_months AS Bool) AS month_complete
FROM market_counts AS counted WHERE facet = 'production';

-- Applicants register most Russian declarations themselves. Those have no body, and are in nobody's share.
CREATE OR REPLACE VIEW body_market_share AS
SELECT month, country, kind, code AS body_code, name AS body_name, document_count, share, share_gain, month_complete,
    gain_complete, stated_share AS body_stated_share
FROM market_shares WHERE side = 'body' AND split = '';

CREATE OR REPLACE VIEW body_production_share AS
SELECT month, country, kind, split AS production, code AS body_code, name AS body_name, document_count, share,
    share_gain, month_complete, gain_complete, stated_share AS body_stated_share
FROM market_shares WHERE side = 'body' AND split != '';

CREATE OR REPLACE VIEW lab_market_share AS
SELECT month, country, kind, code AS lab_code, name AS lab_name, document_count, share, share_gain, month_complete,
    gain_complete, stated_share AS lab_stated_share
FROM market_shares WHERE side = 'lab' AND split = '';

CREATE OR REPLACE VIEW issuing_flows AS
SELECT nullIf(counted.month, toDate(0)) AS month, value AS applicant_country, country, kind, document_count,
    applicant_count, CAST((country, kind, counted.month) IN complete_months AS Bool) AS month_complete, no_card_count
FROM market_counts AS counted WHERE facet = 'flow';

CREATE OR REPLACE VIEW client_moves AS SELECT * EXCEPT build FROM built_moves WHERE build IN market_build;

CREATE OR REPLACE VIEW body_clients AS
SELECT country, body_code, applicant_tax_id, max(held.applicant_name) AS applicant_name,
    countIf(verdict = 'valid') AS valid_count, maxIf(valid_until, verdict = 'valid') AS last_valid_until,
    countIf(verdict = 'not valid in Russia') AS not_valid_in_russia_count, company_id
FROM market_documents AS held WHERE body_code != '' AND company_id != '' AND verdict IN ('valid', 'not valid in Russia')
GROUP BY country, body_code, company_id, applicant_tax_id;

CREATE OR REPLACE VIEW body_risk AS
SELECT country, body_code, body_name, document_count, valid_count, suspended_in_12_months, terminated_in_12_months,
    not_valid_in_russia_count, if(standing.body_status = '', 'no information', standing.body_status) AS body_status
FROM (
    SELECT country, body_code, rightUTF8(body_code, 6) AS body_key, count() AS document_count,
        countIf(verdict = 'valid') AS valid_count,
        countIf(ifNull(suspended_on > today() - 365, false)) AS suspended_in_12_months,
        countIf(ifNull(terminated_on > today() - 365, false)) AS terminated_in_12_months,
        countIf(verdict = 'not valid in Russia') AS not_valid_in_russia_count
    FROM market_documents WHERE body_code != '' GROUP BY country, body_code
) AS bodies
LEFT JOIN market_bodies AS named USING (country, body_code)
LEFT JOIN body_standing AS standing USING (country, body_key);

CREATE OR REPLACE VIEW product_suppliers AS
SELECT source, kind, source_id, number, verdict, registered_on, hs_code, okpd2_codes, product,
    brands, applicant_name, applicant_tax_id, applicant_role, applicant_country, applicant_address,
    manufacturer_name, manufacturer_country, depth, company_id, maker_id
FROM market_documents ARRAY JOIN hs_codes AS hs_code;

-- A company's ids are the same in all its rows. Grouped by, they let a filter reach the indexes.
CREATE OR REPLACE VIEW companies AS
SELECT company_id, argMax(written, (written != '', latest, written)) AS name,
    if(company_id LIKE 'XX-%', '', left(company_id, 2)) AS country, tax_id, ogrn,
    arraySort(groupUniqArrayIf(written, written != '')) AS names, sum(held) AS document_count, sum(valid) AS valid_count
FROM (
    SELECT company_id, applicant_name AS written, applicant_tax_id AS tax_id, applicant_ogrn AS ogrn,
        max(registered_on) AS latest, count() AS held, countIf(verdict = 'valid') AS valid
    FROM market_documents WHERE company_id != '' GROUP BY ALL
    UNION ALL
    SELECT maker_id, manufacturer_name, manufacturer_tax_id, manufacturer_ogrn, max(registered_on),
        countIf(maker_id != company_id), countIf(maker_id != company_id AND verdict = 'valid')
    FROM market_documents WHERE maker_id != '' GROUP BY ALL
) GROUP BY company_id, tax_id, ogrn;

-- One row for an applicant and a body, however its documents word its role or its country.
CREATE OR REPLACE VIEW company_holdings AS
SELECT applicant_tax_id, max(held.applicant_tax_id_type) AS applicant_tax_id_type,
    max(held.applicant_country) AS applicant_country,
    arrayStringConcat(arraySort(arrayFilter(role -> role != '', groupUniqArray(toString(held.applicant_role)))), '; ')
        AS applicant_role,
    country, body_code, argMax(held.applicant_name, (registered_on, held.applicant_name)) AS applicant_name,
    max(held.body_name) AS body_name, count() AS document_count, countIf(verdict = 'valid') AS valid_count,
    min(registered_on) AS first_registered_on, max(registered_on) AS last_registered_on, company_id, applicant_ogrn
FROM market_documents AS held WHERE company_id != ''
GROUP BY company_id, applicant_tax_id, applicant_ogrn, country, body_code;

-- It spans the countries, so a month is complete if it is so in each register that was ever collected or imported.
CREATE OR REPLACE VIEW origin_trends AS
SELECT nullIf(counted.month, toDate(0)) AS month, detail AS manufacturer_country, value AS hs_chapter,
    sum(counted.document_count) AS document_count,
    CAST(assumeNotNull(month) IN (
        SELECT month FROM complete_months GROUP BY month HAVING count() >= (SELECT max(register_count) FROM market_state)
    ) AS Bool) AS month_complete,
    sum(counted.no_card_count) AS no_card_count
FROM market_counts AS counted WHERE facet = 'chapter' GROUP BY month, manufacturer_country, hs_chapter;

CREATE OR REPLACE VIEW regulation_market AS
SELECT nullIf(counted.month, toDate(0)) AS month, value AS regulation, country, kind, detail AS scheme, production,
    document_count, CAST((country, kind, counted.month) IN complete_months AS Bool) AS month_complete, no_card_count
FROM market_counts AS counted WHERE facet = 'regulation';

CREATE OR REPLACE VIEW lab_tests AS
SELECT source, kind, source_id, number, registered_on, held.country AS country, body_code, body_name,
    tests.name AS lab_name, tests.accreditation AS lab_accreditation, tests.country AS lab_country,
    tests.protocol_number AS protocol_number, tests.protocol_date AS protocol_date, tests.code AS lab_code
FROM market_documents AS held
ARRAY JOIN tests.name, tests.accreditation, tests.country, tests.protocol_number, tests.protocol_date, tests.code;
