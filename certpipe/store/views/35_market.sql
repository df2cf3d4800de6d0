-- The market tables, as the last whole build left them.
CREATE OR REPLACE VIEW market_state AS SELECT * EXCEPT only FROM market_builds ORDER BY sequence DESC LIMIT 1;

CREATE OR REPLACE VIEW market_build AS
SELECT build FROM market_builds ORDER BY sequence DESC LIMIT 1;

CREATE OR REPLACE VIEW market_months AS
SELECT months.build, months.month FROM (SELECT months FROM market_builds ORDER BY sequence DESC LIMIT 1) ARRAY JOIN months;

CREATE OR REPLACE VIEW market_documents AS
SELECT * EXCEPT (build, last_verdict), hs_starts, if(
    lapses_at <= now(),
    CAST('expired' AS Enum8('ambiguous', 'expired', 'not valid in Russia', 'suspended', 'terminated', 'valid')),
    last_verdict
) AS verdict
-- As `(build, month) IN market_months`, which would be tried against the indexes of every granule.
FROM built_documents WHERE build * 65536 + toUInt16(month) IN (
    SELECT arrayJoin(argMax(arrayMap((b, m) -> b * 65536 + toUInt16(m), months.build, months.month), sequence))
    FROM market_builds
);

CREATE OR REPLACE VIEW market_counts AS SELECT * EXCEPT build FROM built_totals WHERE build IN market_build;

CREATE OR REPLACE VIEW complete_months AS
SELECT whole.country AS country, whole.kind AS kind, whole.month AS month FROM market_state ARRAY JOIN whole
WHERE NOT assumeNotNull((SELECT damaged FROM store_state));

CREATE OR REPLACE VIEW market_bodies AS
SELECT country, value AS body_code, argMax(label, (label != '', latest, label)) AS body_name FROM (
    SELECT country, value, label, max(month) AS latest FROM market_counts WHERE facet = 'body' AND value != '' GROUP BY ALL
) GROUP BY country, value;

CREATE OR REPLACE VIEW market_labs AS
SELECT value AS lab_code, argMax(label, (label != '', month, label)) AS lab_name
FROM market_counts WHERE facet = 'lab' AND value != '' GROUP BY value;

-- `split` is a production, or empty for all.
CREATE OR REPLACE VIEW market_shares AS
SELECT * EXCEPT build, CAST((country, kind, month) IN complete_months AS Bool) AS month_complete,
    CAST(month_complete AND (country, kind, addMonths(month, -1)) IN complete_months AS Bool) AS gain_complete
FROM built_shares WHERE build IN market_build;

-- The valid documents that end within 90 days. `likely_renewed` is NULL where it cannot be known. A document for one
-- batch or one item is not `renewable`. The least `urgency` is that of the first one with a body that needs renewing.
CREATE OR REPLACE VIEW market_endings AS
WITH cityHash64(source, kind, source_id) AS document, marks AS (
    SELECT built.document + (renewed_until < today()) FROM built_renewals AS built
    WHERE build = (SELECT argMax(build, sequence) FROM market_builds) AND valid_until <= today() + 90
        AND greatest(renewed_until, unclear_until) >= today()
)
SELECT *, company_id != '' AND production NOT IN ('batch', 'single') AS renewable, CAST(multiIf(
    replaced_by != '' OR document IN marks, true,
    company_id = '' OR company_id LIKE '%-p%' OR registered_on IS NULL OR document + 1 IN marks, NULL,
    false
) AS Nullable(Bool)) AS likely_renewed,
    -- A number is compared several times as fast as a tuple.
    bitShiftLeft(toUInt64(ifNull(likely_renewed, false) * 2 + (body_code = '')), 56)
        + bitShiftLeft(toUInt64(assumeNotNull(valid_until)), 32) + CRC32(body_code) AS urgency
FROM market_documents WHERE valid_until <= today() + 90 AND verdict = 'valid'
    AND lapses_at BETWEEN now() AND now() + INTERVAL 93 DAY; -- for the index
