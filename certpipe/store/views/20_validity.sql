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

-- The one verdict, for every door. `valid` is what remains when each condition is proved, and `doubt` names the first
-- that is not. Russia can void a foreign document that stays valid at home. No entry there is no proof that it has not.
CREATE OR REPLACE VIEW record_validity AS
WITH (
    SELECT (arrayPushBack(groupArray(number_key), '?'), arrayPushBack(groupArray(standing), '')) FROM russian_standing
) AS entries,
    assumeNotNull((SELECT (damaged, lacks_russian_statuses) FROM store_state)) AS state,
    assumeNotNull((SELECT (since, until) FROM fresh_period)) AS fresh,
    if(country = 'RU', '', transform(number_key, assumeNotNull(entries).1, assumeNotNull(entries).2, '')) AS entry,
    multiIf(
        status IN ('terminated', 'invalid', 'deleted'), 'terminated',
        status IN ('suspended', 'partly_suspended'), 'suspended',
        expired, 'expired',
        status = 'archived', 'terminated',
        entry IN ('terminated', 'invalid', 'suspended', 'partly_suspended'), 'not valid in Russia',
        ''
    ) AS ended
SELECT * EXCEPT (listed_at, fingerprint),
    multiIf(
        ended != '', 'ended',
        missing_since IS NOT NULL, 'vanished',
        status != 'active', 'not in force',
        disputed, 'disputed',
        term_unread, 'term unread',
        ifNull(registered_on > toDate32(fresh.2 + toIntervalHour(utc_offset)), false), 'not begun',
        state.1 OR state.2 AND country != 'RU', 'damaged',
        entry NOT IN ('', 'active'), 'unclear in Russia',
        as_of NOT BETWEEN fresh.1 AND fresh.2, 'old',
        ''
    ) AS doubt,
    multiIf(doubt = '', 'valid', ended != '', ended, 'ambiguous') AS verdict,
    multiIf(
        country = 'RU', verdict,
        entry != '', entry,
        assumeNotNull((SELECT count() FROM feed_log WHERE feed = 'reaeu' AND event = 'applied')) > 0, 'no information',
        'no public source'
    ) AS status_in_russia
FROM record_facts;

CREATE OR REPLACE VIEW validity AS
SELECT source, kind, source_id, number, number_key, country, verdict, status, status_in_russia, registered_on,
    valid_until, applicant_name, applicant_tax_id, url, last_seen, as_of
FROM record_validity WHERE NOT superseded;
