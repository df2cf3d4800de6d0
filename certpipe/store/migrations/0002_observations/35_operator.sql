-- Which check found the trouble, and the partitions that it named, as `kind key`.
ALTER TABLE incident_log
    ADD COLUMN IF NOT EXISTS found_by LowCardinality(String),
    ADD COLUMN IF NOT EXISTS partitions Array(String);

-- Why an order's run ended before it began to walk.
ALTER TABLE collection_orders
    ADD COLUMN IF NOT EXISTS failure String,
    ADD COLUMN IF NOT EXISTS run_id String;
