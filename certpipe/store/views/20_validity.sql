-- One row. While `damaged` is set, nothing is complete and nothing is valid: nobody knows which rows were lost.
CREATE OR REPLACE VIEW store_state AS
SELECT CAST(countIf(bears_verdicts) > 0 AS Bool) AS damaged,
    CAST(countIf(table_name = 'russian_statuses') > 0 AS Bool) AS lacks_russian_statuses
FROM damaged_parts FINAL WHERE NOT mended;

CREATE OR REPLACE VIEW accredited_bodies AS SELECT country, code, name, status, as_of FROM body_versions FINAL;

-- A body keeps the last six characters of its number through each new accreditation, and the one in force counts.
CREATE OR REPLACE VIEW body_standing AS
SELECT country, rightUTF8(code, 6) AS body_key,
    argMax((toString(status), status_since), (status = 'active', status LIKE '%suspended', toUInt64OrZero(body_id))) AS last,
    last.1 AS body_status, last.2 AS since
FROM body_versions FINAL WHERE code != '' GROUP BY country, body_key;

-- The worst that any entry says of a number.
CREATE OR REPLACE VIEW russian_standing AS
SELECT number_key, argMax(toString(status), (
    status IN ('terminated', 'invalid'), status LIKE '%suspended', status != 'active', toString(status)
)) AS standing
FROM russian_statuses FINAL WHERE status != '' GROUP BY number_key;

-- Only `active` is ever valid: a status that is not known to be in force is ambiguous.
-- Russia can void a foreign document that stays valid at home. No entry there is no proof that it has not.
CREATE OR REPLACE VIEW record_validity AS
WITH (
    SELECT (arrayPushBack(groupArray(number_key), '?'), arrayPushBack(groupArray(standing), '')) FROM russian_standing
) AS entries,
    assumeNotNull((SELECT (damaged, lacks_russian_statuses) FROM store_state)) AS state,
    transform(number_key, assumeNotNull(entries).1, assumeNotNull(entries).2, '') AS entry,
    multiIf(
        status IN ('terminated', 'invalid', 'deleted'), 'terminated',
        status IN ('suspended', 'partly_suspended'), 'suspended',
        expired, 'expired',
        status = 'archived', 'terminated',
        status = 'active' AND missing_since IS NULL AND NOT disputed
            AND NOT state.1 AND NOT (state.2 AND country != 'RU'), 'valid',
        'ambiguous'
    ) AS at_home
SELECT *,
    multiIf(
        country = 'RU' OR entry IN ('', 'active') OR at_home NOT IN ('valid', 'ambiguous'), at_home,
        entry IN ('terminated', 'invalid', 'suspended', 'partly_suspended'), 'not valid in Russia',
        'ambiguous'
    ) AS verdict,
    multiIf(
        country = 'RU', at_home,
        entry != '', entry,
        assumeNotNull((SELECT count() FROM feed_log WHERE feed = 'reaeu' AND event = 'applied')) > 0, 'no information',
        'no public source'
    ) AS status_in_russia
FROM records;

CREATE OR REPLACE VIEW validity AS
SELECT source, kind, source_id, number, number_key, country, verdict, status, status_in_russia, registered_on,
    valid_until, applicant_name, applicant_tax_id, url, last_seen, as_of
FROM record_validity WHERE NOT superseded;
