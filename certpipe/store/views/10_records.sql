-- `as_of` is the record's own, or the time of a later sweep that has compared it with the registry's lists.
-- `accepted_by` names a person, so only `signatories` shows it. A view on a view adds 20 ms to the planning of a query.
CREATE OR REPLACE VIEW record_facts AS
WITH (
    SELECT (groupArray(concat(source, kind, partition_key)), groupArray(toUnixTimestamp64Micro(swept_at)),
        groupArray(toInt64(written) * 2 + open_ended))
    FROM (SELECT * FROM status_sweeps FINAL UNION ALL SELECT '', '', '', toDateTime64(0, 6, 'UTC'), false, 0)
) AS sweeps,
    concat(source, kind, partition_key) AS day_key,
    transform(day_key, assumeNotNull(sweeps).1, assumeNotNull(sweeps).3, toInt64(0)) AS sweep,
    status_written < intDiv(sweep, 2) AND (valid_until IS NOT NULL OR sweep % 2 = 1) AND listed_at > 0
        AND origin = 'registry' AND status != 'unknown' AND missing_since IS NULL
        AND NOT (unlisted OR stored.disputed OR gainsaid) AS swept,
    -- The last day still counts as valid, and it ends at the issuing country's midnight.
    CAST(transform(country, ['KG', 'KZ', 'AM'], [6, 5, 4], 3) AS UInt8) AS utc_offset,
    toDate(now('UTC') + toIntervalHour(utc_offset)) AS local_day
SELECT
    source, kind, source_id, number, number_key, CAST(number = '' AS Bool) AS number_missing, country,
    status, status_raw, status_changed_on, status_basis, status_changes, registered_on, valid_until,
    CAST(ifNull(valid_until < local_day, false) AS Bool) AS expired,
    scheme, production, batch_size, blank_number,
    applicant_name, applicant_tax_id, applicant_tax_id_type, applicant_ogrn, applicant_okpo, applicant_country,
    applicant_address, applicant_role,
    manufacturer_name, manufacturer_tax_id, manufacturer_tax_id_type, manufacturer_ogrn, manufacturer_okpo,
    manufacturer_country, manufacturer_address, production_sites,
    product, products, brands, product_groups, hs_codes, okpd2_codes, regulations, standards,
    body_code, body_name, labs, replaces, replaced_by, url,
    partition_key, first_seen, last_seen, status_since, previous_status, missing_since,
    superseded, unread_fields, warnings, origin, depth,
    if(swept, greatest(stored.as_of, fromUnixTimestamp64Micro(
        transform(day_key, assumeNotNull(sweeps).1, assumeNotNull(sweeps).2, toInt64(0)), 'UTC'
    )), stored.as_of) AS as_of,
    CAST(stored.disputed OR gainsaid OR status = 'active' AND NOT expired AND ifNull(earliest_end < local_day, false)
        AS Bool) AS disputed,
    item_words, item_descriptions, term_unread, listed_at, fingerprint, utc_offset
FROM record_versions AS stored FINAL WHERE NOT retired;

CREATE OR REPLACE VIEW records AS SELECT * EXCEPT (term_unread, listed_at, fingerprint, utc_offset) FROM record_facts;

CREATE OR REPLACE VIEW documents AS
SELECT * EXCEPT (term_unread, listed_at, fingerprint, utc_offset) FROM record_facts WHERE NOT superseded;

CREATE OR REPLACE VIEW signatories AS
SELECT source, kind, source_id, number, accepted_by FROM record_versions FINAL WHERE accepted_by != '';

CREATE OR REPLACE VIEW buffer AS
SELECT source, kind, source_id, min(fetched_at) AS first_seen, max(fetched_at) AS last_seen,
    argMax(sightings.partition_key, fetched_at) AS partition_key
FROM buffered_sightings AS sightings
WHERE (source, kind, source_id) NOT IN (
    SELECT source, kind, source_id FROM record_versions
    WHERE (source, kind, source_id) IN (SELECT source, kind, source_id FROM buffered_sightings)
)
GROUP BY source, kind, source_id;

-- A reply leaves the quarantine when it, or a later one, has been read and believed.
CREATE OR REPLACE VIEW quarantine AS
SELECT source, kind, source_id, aside.state AS state, aside.reason AS reason, aside.partition_key AS partition_key,
    aside.fetched_at AS fetched_at
FROM (SELECT * FROM set_aside FINAL WHERE state NOT IN ('absent', 'denied', 'cleared')) AS aside
LEFT JOIN (
    SELECT source, kind, source_id, max(fetched_at) AS read_at FROM (
        SELECT source, kind, source_id, fetched_at FROM record_versions FINAL
        WHERE (source, kind, source_id) IN (SELECT source, kind, source_id FROM set_aside)
        UNION ALL
        SELECT source, kind, source_id, fetched_at FROM buffered_sightings
    ) GROUP BY source, kind, source_id
) AS parsed USING (source, kind, source_id)
WHERE aside.fetched_at > parsed.read_at OR (aside.state = 'suspect' AND aside.fetched_at = parsed.read_at);

CREATE OR REPLACE VIEW changes AS
SELECT source, kind, source_id, number, change, old, new, noticed_at, backfilled FROM change_log FINAL
WHERE NOT withdrawn;

-- Grouped, since a filter on the key does not get past a window function, and would read every record's history.
CREATE OR REPLACE VIEW status_history AS
SELECT source, kind, source_id, state.2 AS status, state.3 AS status_raw, state.1 AS observed_at FROM (
    SELECT source, kind, source_id,
        arrayCompact(seen -> seen.2, arraySort(groupArray((as_of, toString(status), toString(status_raw))))) AS states
    FROM status_observations FINAL WHERE believed GROUP BY source, kind, source_id
) ARRAY JOIN states AS state;

CREATE OR REPLACE VIEW status_disagreements AS
SELECT kind, number_key, shown.number AS number, shown.source AS source, shown.source_id AS source_id,
    shown.status AS status, other.source AS other_source, other.source_id AS other_source_id,
    other.status AS other_status, shown.last_seen AS last_seen, other.last_seen AS other_last_seen
FROM (
    SELECT kind, number_key, number, source, source_id, status, last_seen FROM documents
    WHERE number_key IN (SELECT number_key FROM record_versions WHERE rank > 0 AND superseded)
) AS shown
JOIN (
    SELECT kind, number_key, source, source_id, status, last_seen FROM record_versions FINAL
    WHERE rank > 0 AND superseded AND missing_since IS NULL
    ORDER BY registry_updated_at DESC, source_id DESC LIMIT 1 BY source, kind, number_key
) AS other USING (kind, number_key)
WHERE shown.source != other.source AND shown.status != other.status
    AND shown.status != 'unknown' AND other.status != 'unknown';
