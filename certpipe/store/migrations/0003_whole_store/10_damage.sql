-- Damage took something that was said of this record. It counts as a reply of that time which cannot be read.
CREATE TABLE IF NOT EXISTS lost_observations (
    source LowCardinality(String),
    kind LowCardinality(String),
    source_id String,
    as_of DateTime64(6, 'UTC')
) ENGINE = ReplacingMergeTree ORDER BY (source, kind, source_id, as_of) SETTINGS $DURABLE;

-- Format 2 called lost statuses in Russia mended with none of them back. The time 0 makes it a new entry.
INSERT INTO damaged_parts (table_name, part, detached_at, noticed_at)
SELECT table_name, part, 0, noticed_at FROM damaged_parts WHERE table_name = 'russian_statuses' AND bears_verdicts AND mended;
