-- The archive holds observations. Rows of format 1 get their values from these defaults, so nothing is rewritten.
-- Format 1 marked a look-up by the fingerprints 0 and 1.
ALTER TABLE raw_replies
    ADD COLUMN IF NOT EXISTS origin LowCardinality(String) DEFAULT 'registry',
    ADD COLUMN IF NOT EXISTS depth LowCardinality(String) DEFAULT 'card',
    ADD COLUMN IF NOT EXISTS as_of DateTime64(6, 'UTC') DEFAULT fetched_at,
    ADD COLUMN IF NOT EXISTS via LowCardinality(String) DEFAULT transform(fingerprint, [0, 1], ['look_up', 'unlisted'], 'list'),
    ADD COLUMN IF NOT EXISTS judgement LowCardinality(String) DEFAULT 'sound',
    ADD COLUMN IF NOT EXISTS doubt String;

ALTER TABLE record_versions
    ADD COLUMN IF NOT EXISTS origin LowCardinality(String) DEFAULT 'registry',
    ADD COLUMN IF NOT EXISTS depth LowCardinality(String) DEFAULT 'card',
    ADD COLUMN IF NOT EXISTS as_of DateTime64(6, 'UTC') DEFAULT last_seen CODEC(Delta, ZSTD(1)),
    -- The list has stopped showing it, and its card still answers.
    ADD COLUMN IF NOT EXISTS unlisted Bool DEFAULT fingerprint = 1,
    ADD COLUMN IF NOT EXISTS listed_at DateTime64(6, 'UTC') DEFAULT if(fingerprint = 1, first_seen, fetched_at)
        CODEC(Delta, ZSTD(1)),
    -- No believed card has come since its last row.
    ADD COLUMN IF NOT EXISTS card_owed Bool,
    -- Its card was doubted, and was the same on a later day.
    ADD COLUMN IF NOT EXISTS accepted Bool,
    -- A reply that is not believed says that it is no longer in force.
    ADD COLUMN IF NOT EXISTS disputed Bool,
    -- Another record of its number has since shown that it is not in force.
    ADD COLUMN IF NOT EXISTS gainsaid Bool,
    -- No view shows it: the registry has given its id another kind, or the only files that showed it are withdrawn.
    ADD COLUMN IF NOT EXISTS retired Bool,
    ADD COLUMN IF NOT EXISTS withdrawn Bool,
    -- As `written`, but kept by a replay that finds the same status.
    ADD COLUMN IF NOT EXISTS status_written UInt64 DEFAULT written CODEC(Delta, ZSTD(1)),
    ADD COLUMN IF NOT EXISTS generation UInt32 CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS observations UInt32 CODEC(ZSTD(1));

-- Each search by a card's field counts the records that have no card.
ALTER TABLE record_versions ADD INDEX IF NOT EXISTS by_depth depth TYPE set(2) GRANULARITY 1;

-- The items' names and models, for search. A name that only repeats the description is left out.
ALTER TABLE record_versions ADD COLUMN IF NOT EXISTS item_words String MATERIALIZED arrayStringConcat(arrayDistinct(
    arrayFilter(words -> words != '' AND words != product, arrayFlatten(arrayMap(item -> [item.1, item.3, item.4], products)))
), ' ') CODEC(ZSTD(1));

ALTER TABLE record_versions ADD INDEX IF NOT EXISTS by_item lowerUTF8(item_words) TYPE text(tokenizer = splitByNonAlpha);

ALTER TABLE record_versions MATERIALIZE INDEX by_item SETTINGS mutations_sync = 1;

-- No clock decides which version stands. A writer reads the generation, then the archive, and writes the next
-- generation; of two who do so at once, the one who saw more observations wins. Generation 0 is format 1.
ALTER TABLE record_versions MODIFY COLUMN version UInt128 MATERIALIZED written + if(
    generation = 0,
    bitShiftLeft(toUInt128(toUnixTimestamp64Micro(fetched_at)), 72) + bitShiftLeft(toUInt128(revision), 56),
    bitShiftLeft(toUInt128(1), 127) + bitShiftLeft(toUInt128(generation), 88) + bitShiftLeft(toUInt128(observations), 56)
) CODEC(ZSTD(1));

-- `observed_at` names the observation, and `as_of` is the time that it speaks for.
ALTER TABLE status_observations
    ADD COLUMN IF NOT EXISTS as_of DateTime64(6, 'UTC') DEFAULT observed_at CODEC(Delta, ZSTD(1)),
    ADD COLUMN IF NOT EXISTS believed Bool DEFAULT true;

ALTER TABLE buffered_sightings
    ADD COLUMN IF NOT EXISTS unlisted Bool DEFAULT fingerprint = 1,
    ADD COLUMN IF NOT EXISTS card_owed Bool;

-- Records with no card, when the verdict was given.
ALTER TABLE verdicts
    ADD COLUMN IF NOT EXISTS row_count UInt32,
    ADD COLUMN IF NOT EXISTS witnessed_count UInt32,
    ADD COLUMN IF NOT EXISTS held_rows UInt32;

CREATE TABLE IF NOT EXISTS parsed_revisions (
    source LowCardinality(String),
    revision UInt16
) ENGINE = ReplacingMergeTree(revision) ORDER BY source SETTINGS $DURABLE;

ALTER TABLE set_aside ADD COLUMN IF NOT EXISTS unlisted Bool DEFAULT fingerprint = 1;

-- A change is named by the observation that showed it, so logging it again leaves one row: the first.
CREATE TABLE IF NOT EXISTS change_log (
    source LowCardinality(String),
    kind LowCardinality(String),
    source_id String,
    change LowCardinality(String),
    shown_by DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
    number String CODEC(ZSTD(1)),
    old String CODEC(ZSTD(1)),
    new String CODEC(ZSTD(1)),
    noticed_at DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
    backfilled Bool,
    -- It happened long before we learned of it, so it is no news.
    historic Bool DEFAULT backfilled,
    -- With the file that showed it.
    withdrawn Bool,
    logged_at DateTime64(6, 'UTC') DEFAULT now64(6) CODEC(Delta, ZSTD(1)),
    amendments UInt8,
    earliness UInt64 MATERIALIZED bitShiftLeft(bitNot(toUInt64(toUnixTimestamp64Micro(logged_at))), 8) + amendments
        CODEC(Delta, ZSTD(1)),
    INDEX by_noticed_at noticed_at TYPE minmax GRANULARITY 1,
    INDEX by_logged_at logged_at TYPE minmax GRANULARITY 1
) ENGINE = ReplacingMergeTree(earliness) ORDER BY (source, kind, source_id, change, shown_by) SETTINGS $DURABLE;
