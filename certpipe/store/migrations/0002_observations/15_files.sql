-- Each table that was loaded from a file. Its rows are the observations whose `handle` is `file_id`.
CREATE TABLE IF NOT EXISTS loaded_files (
    file_id String,
    content String,
    name String,
    origin LowCardinality(String),
    loaded_at DateTime64(6, 'UTC'),
    lines UInt64,
    state LowCardinality(String),
    sequence UInt32
) ENGINE = ReplacingMergeTree(sequence) ORDER BY file_id SETTINGS $DURABLE;

CREATE TABLE IF NOT EXISTS open_data_months (
    kind LowCardinality(String),
    month String,
    state LowCardinality(String),
    archives Array(String),
    rows UInt64,
    rejected UInt64,
    written_at DateTime64(6, 'UTC') DEFAULT now64(6)
) ENGINE = ReplacingMergeTree(written_at) ORDER BY (kind, month) SETTINGS $DURABLE;
