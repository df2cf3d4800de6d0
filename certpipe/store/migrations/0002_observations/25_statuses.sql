-- A sweep that was proved whole has vouched for the statuses of a day's records, with none of them rewritten.
CREATE TABLE IF NOT EXISTS status_sweeps (
    source LowCardinality(String),
    kind LowCardinality(String),
    partition_key String,
    swept_at DateTime64(6, 'UTC'),
    -- Whether it speaks for records with no end date too.
    open_ended Bool,
    -- In the terms of `record_versions.status_written`. A record that is written later was not compared.
    written UInt64
) ENGINE = ReplacingMergeTree(written) ORDER BY (source, kind, partition_key) SETTINGS $DURABLE;

-- What Russia says of other states' documents. An empty status is one that has been lifted.
CREATE TABLE IF NOT EXISTS russian_statuses (
    origin LowCardinality(String),
    entry_id String,
    number_key String,
    number String,
    status LowCardinality(String),
    as_of DateTime64(6, 'UTC'),
    written_at DateTime64(6, 'UTC') DEFAULT now64(6)
) ENGINE = ReplacingMergeTree(written_at) ORDER BY (number_key, origin, entry_id) SETTINGS $DURABLE;

-- What a feed has done: its downloads, which count against quotas, and the files that it has applied.
CREATE TABLE IF NOT EXISTS feed_log (
    feed LowCardinality(String),
    event LowCardinality(String),
    at DateTime64(6, 'UTC'),
    subject String,
    detail String
) ENGINE = ReplacingMergeTree ORDER BY (feed, event, at, subject) SETTINGS $DURABLE;

CREATE TABLE IF NOT EXISTS body_versions (
    country LowCardinality(String),
    body_id String,
    code String,
    name String,
    status LowCardinality(String),
    as_of DateTime64(6, 'UTC'),
    -- When we saw it enter this status; zero if it was in it at first sight.
    status_since DateTime64(6, 'UTC'),
    written_at DateTime64(6, 'UTC') DEFAULT now64(6)
) ENGINE = ReplacingMergeTree(written_at) ORDER BY (country, body_id) SETTINGS $DURABLE;
