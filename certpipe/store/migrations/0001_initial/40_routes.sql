CREATE TABLE IF NOT EXISTS route_health (
    source LowCardinality(String),
    route String,
    country LowCardinality(String),
    strikes UInt32,
    last_error String,
    failed_at DateTime64(6, 'UTC'),
    worked_at DateTime64(6, 'UTC'),
    cooling_until DateTime64(6, 'UTC'),
    not_before DateTime64(6, 'UTC'),
    updated_at DateTime64(6, 'UTC')
) ENGINE = ReplacingMergeTree(updated_at) ORDER BY (source, route) SETTINGS old_parts_lifetime = 10;

-- Each collecting process renews a lease, and takes the registry's rate divided by the live leases.
-- The times are the server's, so that the workers' clocks do not matter.
CREATE TABLE IF NOT EXISTS leases (
    source LowCardinality(String),
    holder String,
    run_id String,
    released Bool,
    renewed_at DateTime64(6, 'UTC') DEFAULT now64(6)
) ENGINE = ReplacingMergeTree(renewed_at) ORDER BY (source, holder)
TTL toDateTime(renewed_at) + INTERVAL 7 DAY SETTINGS old_parts_lifetime = 10;
