-- What each partition's last walk asked and was shown, without the ids, and the proof that followed.
CREATE TABLE IF NOT EXISTS ledgers (
    source LowCardinality(String),
    kind LowCardinality(String),
    partition_key String,
    walked_at DateTime64(6, 'UTC'),
    outline String CODEC(ZSTD(3)),
    long_slices Array(String)
) ENGINE = ReplacingMergeTree ORDER BY (source, kind, partition_key) SETTINGS $DURABLE;

ALTER TABLE verdicts ADD COLUMN IF NOT EXISTS ground LowCardinality(String);
