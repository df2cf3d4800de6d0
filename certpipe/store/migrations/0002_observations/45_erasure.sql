-- Salted hashes of each erased person's tax id and names, by which their data is known when it comes again.
CREATE TABLE IF NOT EXISTS erased_marks (
    salt String,
    mark String
) ENGINE = ReplacingMergeTree ORDER BY (salt, mark) SETTINGS $DURABLE;

-- The records that an erasure has yet to finish with.
CREATE TABLE IF NOT EXISTS erasure_work (
    source LowCardinality(String),
    kind LowCardinality(String),
    source_id String
) ENGINE = ReplacingMergeTree ORDER BY (source, kind, source_id) SETTINGS $DURABLE;
