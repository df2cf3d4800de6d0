-- `body` is empty for a whole source. A source is off, and a body is on, until a row says otherwise.
CREATE TABLE IF NOT EXISTS switches (
    source LowCardinality(String),
    body String,
    enabled Bool,
    since Nullable(Date32),
    changed_at DateTime64(6, 'UTC')
) ENGINE = ReplacingMergeTree(changed_at) ORDER BY (source, body) SETTINGS $DURABLE;

CREATE TABLE IF NOT EXISTS acknowledgements (
    source LowCardinality(String),
    kind LowCardinality(String),
    partition_key String,
    verdict LowCardinality(String),
    missing_count UInt32,
    reason String,
    acknowledged_at DateTime64(6, 'UTC')
) ENGINE = ReplacingMergeTree(acknowledged_at) ORDER BY (source, kind, partition_key) SETTINGS $DURABLE;

-- What people changed, and why.
CREATE TABLE IF NOT EXISTS operator_changes (
    changed_at DateTime64(6, 'UTC'),
    who String,
    subject String,
    change String,
    reason String
) ENGINE = ReplacingMergeTree ORDER BY (changed_at, subject, change) SETTINGS $DURABLE;
