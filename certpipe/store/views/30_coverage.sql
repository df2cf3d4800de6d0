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
    -- Rows whose cards were denied, or are in quarantine.
    least(greatest(toInt64(v.held_rows) - v.row_count, 0), toInt64(v.absent_count + v.quarantined_count)) AS counted_apart,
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
        in_doubt, 'the store is damaged, or is being restored; `certpipe status` says what mends it',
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
    toUInt32(greatest(toInt64(live.row_count) - counted_apart, 0)) AS row_count
FROM (SELECT * FROM verdicts FINAL) AS v
LEFT JOIN partition_counts AS live USING (source, kind, partition_key);

CREATE OR REPLACE VIEW holes AS
SELECT source, kind, body, counter, serial, sweeps, witnessed, asked_at FROM probed_serials FINAL WHERE number = '';

-- For a source that is collected by day, `day` is the documents' day, and the counts are live. A day between the first
-- and the last that was never collected is here too.
-- For one that is collected by body, it is the day (UTC) of the runs, and the counts are those of the bodies walked.
CREATE OR REPLACE VIEW daily_statistics AS
WITH match(partition_key, '^\\d{4}-\\d\\d-\\d\\d$') AS by_day
SELECT source, kind, day, if(max(day_verdict) = '' AND max(in_range), 'not collected', max(day_verdict)) AS verdict,
    sum(site) AS on_site, sum(in_store) AS stored,
    sum(lacking) AS missing, sum(waiting) AS buffered, sum(held_back) AS quarantined,
    sum(asked) AS requests, sum(failed) AS failures, sum(banned) AS bans
FROM (
    SELECT source, kind, toDate32OrZero(partition_key) AS day, verdict AS day_verdict,
        greatest(listed_count, ifNull(registry_count, 0)) AS site, stored_count AS in_store, missing_count AS lacking,
        buffered_count AS waiting, quarantined_count AS held_back, 0 AS asked, 0 AS failed, 0 AS banned, false AS in_range
    FROM completeness WHERE by_day
    UNION ALL
    SELECT source, kind, if(by_day, toDate32OrZero(partition_key), toDate32(ended_at)) AS day, '',
        argMaxIf(listed_count, ended_at, NOT by_day), argMaxIf(stored_count, ended_at, NOT by_day),
        argMaxIf(missing_count, ended_at, NOT by_day), argMaxIf(buffered_count, ended_at, NOT by_day),
        argMaxIf(quarantined_count, ended_at, NOT by_day), sum(requests), sum(failures), sum(bans), false
    FROM runs FINAL GROUP BY source, kind, partition_key, day
    UNION ALL
    SELECT source, kind, first + arrayJoin(range(toUInt32(dateDiff('day', first, last)) + 1)), '', 0, 0, 0, 0, 0, 0, 0, 0, true FROM (
        SELECT source, kind, min(toDate32OrZero(partition_key)) AS first, max(toDate32OrZero(partition_key)) AS last
        FROM verdicts WHERE by_day GROUP BY source, kind
    )
) GROUP BY source, kind, day;
