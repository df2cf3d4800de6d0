-- How each body's documents of one kind are counted through. Only people write here, and runs only to
-- `series_progress`, so that a run which ends after a change cannot undo it.
CREATE TABLE IF NOT EXISTS series_settings (
    source LowCardinality(String),
    kind LowCardinality(String),
    body String,
    spelling String,
    start UInt32,
    start_country String,
    floor UInt32,
    look_ahead UInt16,
    sloppy Bool,
    started_at DateTime64(6, 'UTC'),
    changed_at DateTime64(6, 'UTC')
) ENGINE = ReplacingMergeTree(changed_at) ORDER BY (source, kind, body) SETTINGS $DURABLE;

-- A row counts only while its `started_at` is that of the settings.
CREATE TABLE IF NOT EXISTS series_progress (
    source LowCardinality(String),
    kind LowCardinality(String),
    body String,
    started_at DateTime64(6, 'UTC'),
    cursor UInt32,
    spelling String,
    scope Nullable(String),
    looked_at Nullable(DateTime64(6, 'UTC')),
    passes UInt32,
    far_step UInt32,
    saved_at DateTime64(6, 'UTC')
) ENGINE = ReplacingMergeTree(saved_at) ORDER BY (source, kind, body, started_at) SETTINGS $DURABLE;

-- Each serial that the registry has answered for. `number` is empty for a hole, and a find always outranks a hole.
CREATE TABLE IF NOT EXISTS probed_serials (
    source LowCardinality(String),
    kind LowCardinality(String),
    body LowCardinality(String),
    counter LowCardinality(String),
    serial UInt32,
    number String CODEC(ZSTD(1)),
    country LowCardinality(String),
    spelling LowCardinality(String),
    sweeps UInt16,
    witnessed Bool,
    asked_at DateTime64(6, 'UTC'),
    version UInt64 MATERIALIZED bitShiftLeft(toUInt64(number != ''), 62) + toUInt64(toUnixTimestamp64Micro(asked_at))
) ENGINE = ReplacingMergeTree(version) ORDER BY (source, kind, body, counter, serial) SETTINGS $DURABLE;

CREATE TABLE IF NOT EXISTS country_switches (
    source LowCardinality(String),
    body String,
    country LowCardinality(String),
    enabled Bool,
    changed_at DateTime64(6, 'UTC')
) ENGINE = ReplacingMergeTree(changed_at) ORDER BY (source, body, country) SETTINGS $DURABLE;
