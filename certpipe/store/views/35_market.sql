-- The market tables, as the last whole build left them.
CREATE OR REPLACE VIEW market_state AS SELECT * EXCEPT only FROM market_builds ORDER BY sequence DESC LIMIT 1;

CREATE OR REPLACE VIEW market_partitions AS
SELECT arrayJoin(arrayPushBack(months.build, build)) AS build_number FROM market_state;

-- A term can end between two builds. The last day counts as valid, and it ends at the issuing country's midnight.
CREATE OR REPLACE VIEW market_documents AS
WITH toDate32(now('UTC') + toIntervalHour(transform(country, ['KG', 'KZ', 'AM'], [6, 5, 4], 3))) AS local_day
SELECT * EXCEPT (build, last_verdict), CAST(if(
    ifNull(valid_until < local_day, false) AND last_verdict NOT IN ('suspended', 'terminated'), 2, toInt8(last_verdict)
) AS Enum8('ambiguous', 'expired', 'not valid in Russia', 'suspended', 'terminated', 'valid')) AS verdict
FROM built_documents WHERE build IN market_partitions;

CREATE OR REPLACE VIEW market_counts AS SELECT * EXCEPT build FROM built_counts WHERE build IN market_partitions;

CREATE OR REPLACE VIEW complete_months AS
SELECT whole.country AS country, whole.kind AS kind, whole.month AS month FROM market_state ARRAY JOIN whole
WHERE NOT assumeNotNull((SELECT damaged FROM store_state));

CREATE OR REPLACE VIEW market_bodies AS
SELECT country, value AS body_code, argMax(label, (label != '', month, label)) AS body_name
FROM market_counts WHERE facet = 'body' AND value != '' GROUP BY country, value;

CREATE OR REPLACE VIEW market_labs AS
SELECT value AS lab_code, argMax(label, (label != '', month, label)) AS lab_name
FROM market_counts WHERE facet = 'lab' AND value != '' GROUP BY value;

-- `code` is '*' for all documents, and empty for those that name none. `split` is a production, or empty for all.
CREATE OR REPLACE VIEW market_share_counts AS
SELECT side, month, country, kind, arrayJoin(['', toString(production)]) AS split, code, label, document_count FROM (
    SELECT toString(facet) AS side, toString(value) AS code, * FROM market_counts WHERE facet IN ('body', 'lab')
    UNION ALL
    SELECT arrayJoin(['body', 'lab']), '*', * FROM market_counts WHERE facet = 'production'
) WHERE month > toDate(0);

-- The shares of bodies or of labs, of the documents that name one. One that had a share last month and has none now
-- gets a row too, or its loss would not show.
CREATE OR REPLACE VIEW market_shares AS
SELECT side, month, country, kind, split, code, name, issued AS document_count, issued / stated AS share,
    if(stated_before > 0, share - issued_before / stated_before, NULL) AS share_gain,
    CAST((country, kind, month) IN complete_months AS Bool) AS month_complete,
    CAST(month_complete AND (country, kind, addMonths(month, -1)) IN complete_months AS Bool) AS gain_complete,
    stated / total AS stated_share
FROM (
    SELECT *, sumIf(issued, code = '*') OVER same AS total, total - sumIf(issued, code = '') OVER same AS stated,
        sum(issued_before * ((code = '*') - (code = ''))) OVER same AS stated_before
    FROM (
        SELECT side, month, country, kind, split, code, toString(argMax(label, (now > 0, label))) AS name,
            sum(now) AS issued, sum(before) AS issued_before
        FROM (
            SELECT side, month, country, kind, split, code, label, document_count AS now, 0 AS before
            FROM market_share_counts
            UNION ALL
            SELECT side, addMonths(month, 1), country, kind, split, code, label, 0, document_count
            FROM market_share_counts
        ) GROUP BY side, month, country, kind, split, code
    )
    WINDOW same AS (PARTITION BY side, month, country, kind, split)
) WHERE code NOT IN ('', '*') AND stated > 0;

-- The valid documents that end within 90 days. `likely_renewed` is NULL where it cannot be known.
CREATE OR REPLACE VIEW market_endings AS
WITH cityHash64(source, kind, source_id) AS document
SELECT *, CAST(multiIf(
    replaced_by != '' OR document IN (SELECT document FROM built_renewals WHERE renewed AND build IN market_partitions), true,
    valid_until > assumeNotNull((SELECT max(day) FROM market_state)) + 100
        OR document IN (SELECT document FROM built_renewals WHERE NOT renewed AND build IN market_partitions), NULL,
    false
) AS Nullable(Bool)) AS likely_renewed
FROM market_documents WHERE valid_until BETWEEN yesterday() AND today() + 90 AND verdict = 'valid';
