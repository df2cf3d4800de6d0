-- Every reply that gave a record. Parsing is a pure function of these two tables.
CREATE TABLE IF NOT EXISTS raw_replies (
    source LowCardinality(String),
    kind LowCardinality(String),
    source_id String,
    fetched_at DateTime64(6, 'UTC'),
    partition_key LowCardinality(String),
    fingerprint UInt64,
    handle String,
    row String CODEC(ZSTD(3)),
    card String CODEC(ZSTD(3)),
    INDEX by_partition partition_key TYPE set(64) GRANULARITY 1
) ENGINE = ReplacingMergeTree ORDER BY (source, kind, source_id, fetched_at)
SETTINGS $DURABLE, index_granularity = 1024;

CREATE TABLE IF NOT EXISTS dictionary_entries (
    source LowCardinality(String),
    dictionary LowCardinality(String),
    entry_id String,
    entry String CODEC(ZSTD(3)),
    fetched_at DateTime64(6, 'UTC')
) ENGINE = ReplacingMergeTree(fetched_at) ORDER BY (source, dictionary, entry_id) SETTINGS $DURABLE;
