CREATE TABLE IF NOT EXISTS incident_log (
    source LowCardinality(String),
    topic LowCardinality(String),
    opened_at DateTime64(6, 'UTC'),
    since DateTime64(6, 'UTC'),
    told_at DateTime64(6, 'UTC'),
    closed_at Nullable(DateTime64(6, 'UTC')),
    summary String,
    next_step String,
    run_id String,
    updated_at DateTime64(6, 'UTC')
) ENGINE = ReplacingMergeTree(updated_at) ORDER BY (source, topic, opened_at) SETTINGS $DURABLE;

-- The outbox. A message's id is made of what it tells, so telling it twice leaves one row.
CREATE TABLE IF NOT EXISTS alert_messages (
    id String,
    created_at DateTime64(6, 'UTC'),
    level LowCardinality(String),
    title String,
    body String
) ENGINE = ReplacingMergeTree ORDER BY id SETTINGS $DURABLE;

-- `channel` is a hash: a channel's URL holds its credential.
CREATE TABLE IF NOT EXISTS alert_deliveries (
    message_id String,
    channel String,
    delivered_at DateTime64(6, 'UTC')
) ENGINE = ReplacingMergeTree ORDER BY (message_id, channel) SETTINGS $DURABLE;
