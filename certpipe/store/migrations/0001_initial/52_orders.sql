-- Partitions that a person has asked the daemon to collect.
CREATE TABLE IF NOT EXISTS collection_orders (
    source LowCardinality(String),
    kind LowCardinality(String),
    partition_key String,
    ordered_at DateTime64(6, 'UTC')
) ENGINE = ReplacingMergeTree ORDER BY (ordered_at, source, kind, partition_key) SETTINGS $DURABLE;
