-- Each data part that was found broken or gone. Its rows are out of its table until it is mended.
CREATE TABLE IF NOT EXISTS damaged_parts (
    table_name LowCardinality(String),
    part String,
    detached_at UInt32,
    noticed_at DateTime64(6, 'UTC'),
    -- Whether a verdict can rest on that table.
    bears_verdicts Bool,
    mended UInt8
) ENGINE = ReplacingMergeTree(mended) ORDER BY (table_name, part, detached_at) SETTINGS $DURABLE;
