CREATE OR REPLACE VIEW partition_counts AS
SELECT source, kind, partition_key, sum(in_records) AS stored, sum(in_buffer) AS buffered,
    sum(with_no_card) AS row_count
FROM (
    SELECT source, kind, partition_key, countIf(depth = 'card') AS in_records, 0 AS in_buffer,
        count() - in_records AS with_no_card
    FROM record_versions FINAL WHERE NOT retired GROUP BY source, kind, partition_key
    UNION ALL
    SELECT source, kind, partition_key, 0, count(), 0 FROM buffer GROUP BY source, kind, partition_key
) GROUP BY source, kind, partition_key;

-- The counts are live, so that records lost after a check turn its verdict to `short`.
CREATE OR REPLACE VIEW completeness AS
WITH toInt64(v.held_count) - toInt64(live.stored + live.buffered) AS lost_cards,
    greatest(lost_cards, lost_cards + toInt64(v.held_rows) - toInt64(live.row_count), 0) AS lost,
    v.verdict IN ('complete', 'listed') AND assumeNotNull((SELECT damaged FROM store_state)) AS in_doubt,
    -- A file or a look-up has since shown ids whose cards nobody has asked for.
    v.verdict = 'complete' AND live.row_count > v.held_rows AS witnessed
SELECT
    source, kind, partition_key,
    multiIf(
        lost > 0 AND v.verdict != 'unverified', 'short', in_doubt, 'unverified', witnessed, 'listed', toString(v.verdict)
    ) AS verdict,
    multiIf(
        lost > 0 AND v.verdict != 'unverified',
        concat(toString(lost), if(lost = 1, ' record has', ' records have'), ' left this partition since it was checked'),
        in_doubt, 'the store is damaged; `certpipe collect` or `replay` mends it',
        witnessed, 'a file or a look-up has shown documents that its lists did not, and their cards are not yet fetched',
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
    v.run_id AS run_id,
    toUInt32(live.row_count) AS row_count
FROM (SELECT * FROM verdicts FINAL) AS v
LEFT JOIN partition_counts AS live USING (source, kind, partition_key);
