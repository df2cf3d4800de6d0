-- Every id that a registry has ever shown in a partition: what the store is checked against.
CREATE TABLE IF NOT EXISTS listed_ids (
    source LowCardinality(String),
    kind LowCardinality(String),
    partition_key LowCardinality(String),
    source_id String,
    handle String
) ENGINE = ReplacingMergeTree ORDER BY (source, kind, partition_key, source_id) SETTINGS $DURABLE;

-- Pages whose documents are all in the store, for an interrupted walk to resume from.
CREATE TABLE IF NOT EXISTS checkpoints (
    source LowCardinality(String),
    kind LowCardinality(String),
    partition_key String,
    walk String,
    query String,
    page String CODEC(ZSTD(3)),
    written_at DateTime DEFAULT now()
) ENGINE = ReplacingMergeTree ORDER BY (source, kind, partition_key, walk, query)
TTL written_at + INTERVAL 3 DAY SETTINGS $DURABLE;

CREATE TABLE IF NOT EXISTS verdicts (
    source LowCardinality(String),
    kind LowCardinality(String),
    partition_key String,
    checked_at DateTime64(6, 'UTC'),
    verdict LowCardinality(String),
    reason String,
    basis LowCardinality(String),
    basis_reason String,
    cause LowCardinality(String),
    walking Bool,
    registry_count Nullable(UInt32),
    listed_count UInt32,
    stored_count UInt32,
    buffered_count UInt32,
    quarantined_count UInt32,
    absent_count UInt32,
    missing_count UInt32,
    hole_count UInt32,
    held_count UInt32,
    fetched UInt32,
    requests UInt32,
    failures UInt32,
    bans UInt32,
    seconds Float64,
    warnings Array(String),
    failed_walks UInt32,
    reconciled_at Nullable(DateTime64(6, 'UTC')),
    landmarks String,
    resume String,
    run_id String,
    sequence UInt64
) ENGINE = ReplacingMergeTree(sequence) ORDER BY (source, kind, partition_key) SETTINGS $DURABLE;

-- Every run that asked a registry something. `task` is collect, promote or refresh.
CREATE TABLE IF NOT EXISTS runs (
    source LowCardinality(String),
    task LowCardinality(String),
    ended_at DateTime64(6, 'UTC'),
    kind LowCardinality(String),
    partition_key String,
    succeeded Bool,
    cause LowCardinality(String),
    detail String,
    fetched UInt32,
    requests UInt32,
    failures UInt32,
    bans UInt32,
    seconds Float64,
    run_id String,
    listed_count UInt32,
    stored_count UInt32,
    buffered_count UInt32,
    quarantined_count UInt32,
    missing_count UInt32
) ENGINE = ReplacingMergeTree ORDER BY (source, task, ended_at, kind, partition_key, run_id) SETTINGS $DURABLE;

CREATE TABLE IF NOT EXISTS known_bodies (
    source LowCardinality(String),
    kind LowCardinality(String),
    slug String,
    code String,
    name String
) ENGINE = ReplacingMergeTree ORDER BY (source, kind, slug) SETTINGS $DURABLE;
