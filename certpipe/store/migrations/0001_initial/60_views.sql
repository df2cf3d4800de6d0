-- `accepted_by` names a person, so only `signatories` shows it.
CREATE VIEW IF NOT EXISTS records AS
SELECT
    source, kind, source_id, number, number_key, CAST(number = '' AS Bool) AS number_missing, country,
    status, status_raw, status_changed_on, status_basis, status_changes, registered_on, valid_until,
    -- The last day still counts as valid, and it ends at the issuing country's midnight.
    CAST(ifNull(
        valid_until < toDate(now('UTC') + toIntervalHour(transform(country, ['KG', 'KZ', 'AM'], [6, 5, 4], 3))), false
    ) AS Bool) AS expired,
    scheme, production, batch_size, blank_number,
    applicant_name, applicant_tax_id, applicant_tax_id_type, applicant_ogrn, applicant_okpo, applicant_country,
    applicant_address, applicant_role,
    manufacturer_name, manufacturer_tax_id, manufacturer_tax_id_type, manufacturer_ogrn, manufacturer_okpo,
    manufacturer_country, manufacturer_address, production_sites,
    product, products, brands, product_groups, hs_codes, okpd2_codes, regulations, standards,
    body_code, body_name, labs, replaces, replaced_by, url,
    partition_key, first_seen, last_seen, status_since, previous_status, missing_since, superseded,
    unread_fields, warnings
FROM record_versions FINAL;

CREATE VIEW IF NOT EXISTS documents AS SELECT * FROM records WHERE NOT superseded;

CREATE VIEW IF NOT EXISTS signatories AS
SELECT source, kind, source_id, number, accepted_by FROM record_versions FINAL WHERE accepted_by != '';

CREATE VIEW IF NOT EXISTS buffer AS
SELECT source, kind, source_id, min(fetched_at) AS first_seen, max(fetched_at) AS last_seen,
    argMax(sightings.partition_key, fetched_at) AS partition_key
FROM buffered_sightings AS sightings
WHERE (source, kind, source_id) NOT IN (
    SELECT source, kind, source_id FROM record_versions
    WHERE (source, kind, source_id) IN (SELECT source, kind, source_id FROM buffered_sightings)
)
GROUP BY source, kind, source_id;

-- A reply leaves the quarantine when it, or a later one, has been read.
CREATE VIEW IF NOT EXISTS quarantine AS
SELECT source, kind, source_id, aside.state AS state, aside.reason AS reason, aside.partition_key AS partition_key,
    aside.fetched_at AS fetched_at
FROM (SELECT * FROM set_aside FINAL WHERE state != 'absent') AS aside
LEFT JOIN (
    SELECT source, kind, source_id, max(fetched_at) AS read_at FROM (
        SELECT source, kind, source_id, fetched_at FROM record_versions
        WHERE (source, kind, source_id) IN (SELECT source, kind, source_id FROM set_aside)
        UNION ALL
        SELECT source, kind, source_id, fetched_at FROM buffered_sightings
    ) GROUP BY source, kind, source_id
) AS parsed USING (source, kind, source_id)
WHERE aside.fetched_at > parsed.read_at;

-- Grouped, since a filter on the key does not get past a window function, and would read every record's history.
CREATE VIEW IF NOT EXISTS status_history AS
SELECT source, kind, source_id, state.2 AS status, state.3 AS status_raw, state.1 AS observed_at FROM (
    SELECT source, kind, source_id,
        arrayCompact(seen -> seen.2, arraySort(groupArray((observed_at, toString(status), toString(status_raw))))) AS states
    FROM status_observations FINAL GROUP BY source, kind, source_id
) ARRAY JOIN states AS state;

CREATE VIEW IF NOT EXISTS partition_counts AS
SELECT source, kind, partition_key, sum(in_records) AS stored, sum(in_buffer) AS buffered FROM (
    SELECT source, kind, partition_key, count() AS in_records, 0 AS in_buffer
    FROM record_versions FINAL GROUP BY source, kind, partition_key
    UNION ALL
    SELECT source, kind, partition_key, 0, count() FROM buffer GROUP BY source, kind, partition_key
) GROUP BY source, kind, partition_key;

-- The counts are live, so that records lost after a check turn its verdict to `short`.
CREATE VIEW IF NOT EXISTS completeness AS
WITH greatest(toInt64(v.held_count) - toInt64(live.stored + live.buffered), 0) AS lost
SELECT
    source, kind, partition_key,
    if(lost > 0 AND v.verdict != 'unverified', 'short', toString(v.verdict)) AS verdict,
    if(
        lost > 0 AND v.verdict != 'unverified',
        concat(toString(lost), if(lost = 1, ' record has', ' records have'), ' left this partition since it was checked'),
        v.reason
    ) AS reason,
    v.registry_count AS registry_count,
    v.listed_count AS listed_count,
    toUInt32(live.stored) AS stored_count,
    toUInt32(live.buffered) AS buffered_count,
    v.quarantined_count AS quarantined_count,
    v.absent_count AS absent_count,
    toUInt32(v.missing_count + lost) AS missing_count,
    v.hole_count AS hole_count,
    v.cause AS cause,
    v.warnings AS warnings,
    v.checked_at AS checked_at,
    v.run_id AS run_id
FROM (SELECT * FROM verdicts FINAL) AS v
LEFT JOIN partition_counts AS live USING (source, kind, partition_key);

CREATE VIEW IF NOT EXISTS status_disagreements AS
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

-- For a source that is collected by day, `day` is the documents' day, and the counts are live.
-- For one that is collected by body, it is the day (UTC) of the runs, and the counts are those of the bodies walked.
CREATE VIEW IF NOT EXISTS daily_statistics AS
WITH match(partition_key, '^\\d{4}-\\d\\d-\\d\\d$') AS by_day
SELECT source, kind, day, max(day_verdict) AS verdict, sum(site) AS on_site, sum(in_store) AS stored,
    sum(lacking) AS missing, sum(waiting) AS buffered, sum(held_back) AS quarantined,
    sum(asked) AS requests, sum(failed) AS failures, sum(banned) AS bans
FROM (
    SELECT source, kind, toDate32OrZero(partition_key) AS day, verdict AS day_verdict,
        greatest(listed_count, ifNull(registry_count, 0)) AS site, stored_count AS in_store, missing_count AS lacking,
        buffered_count AS waiting, quarantined_count AS held_back, 0 AS asked, 0 AS failed, 0 AS banned
    FROM completeness WHERE by_day
    UNION ALL
    SELECT source, kind, if(by_day, toDate32OrZero(partition_key), toDate32(ended_at)) AS day, '',
        argMaxIf(listed_count, ended_at, NOT by_day), argMaxIf(stored_count, ended_at, NOT by_day),
        argMaxIf(missing_count, ended_at, NOT by_day), argMaxIf(buffered_count, ended_at, NOT by_day),
        argMaxIf(quarantined_count, ended_at, NOT by_day), sum(requests), sum(failures), sum(bans)
    FROM runs FINAL GROUP BY source, kind, partition_key, day
) GROUP BY source, kind, day;
