CREATE TABLE IF NOT EXISTS watchlists (
    name String,
    created_at DateTime64(6, 'UTC'),
    numbers Array(String),
    -- Of all that the numbers may mean, and of those of them that no record had when they were added.
    keys Array(String),
    awaited Array(String),
    tax_ids Array(String),
    bodies Array(String),
    hs_prefixes Array(String),
    removed Bool,
    written_at DateTime64(6, 'UTC') DEFAULT now64(6)
) ENGINE = ReplacingMergeTree(written_at) ORDER BY name SETTINGS $DURABLE;

-- How far in `change_log.logged_at` each list has been read.
CREATE TABLE IF NOT EXISTS watchlist_cursors (
    name String,
    read_to DateTime64(6, 'UTC')
) ENGINE = ReplacingMergeTree(read_to) ORDER BY name SETTINGS $DURABLE;

-- The outbox. An item is named by what it tells, so it is told once. A message is the items that share its id.
CREATE TABLE IF NOT EXISTS watchlist_news (
    name String,
    list_created_at DateTime64(6, 'UTC'),
    item_id String,
    message_id String,
    told_at DateTime64(6, 'UTC'),
    topic LowCardinality(String),
    subject String,
    text String
) ENGINE = ReplacingMergeTree ORDER BY (name, list_created_at, item_id) SETTINGS $DURABLE;
