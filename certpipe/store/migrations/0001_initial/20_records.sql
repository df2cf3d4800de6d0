-- Not partitioned: FINAL would double a row whose date was corrected.
CREATE TABLE IF NOT EXISTS record_versions (
    source LowCardinality(String),
    kind LowCardinality(String),
    source_id String,
    number String CODEC(ZSTD(1)),
    number_key String CODEC(ZSTD(1)),
    country LowCardinality(String),
    status LowCardinality(String),
    status_raw LowCardinality(String),
    status_changed_on Nullable(Date32),
    status_basis String CODEC(ZSTD(1)),
    status_changes Array(Tuple(status String, changed_on Nullable(Date32), basis String)) CODEC(ZSTD(1)),
    registered_on Nullable(Date32),
    valid_until Nullable(Date32),
    scheme LowCardinality(String),
    production LowCardinality(String),
    batch_size String CODEC(ZSTD(1)),
    blank_number String CODEC(ZSTD(1)),
    -- Questions about companies read these two whole, and LZ4 unpacks faster.
    applicant_name String CODEC(LZ4),
    applicant_tax_id String CODEC(LZ4),
    applicant_tax_id_type LowCardinality(String),
    applicant_ogrn String CODEC(ZSTD(1)),
    applicant_okpo String CODEC(ZSTD(1)),
    applicant_country LowCardinality(String),
    applicant_address String CODEC(ZSTD(1)),
    applicant_role LowCardinality(String),
    manufacturer_name String CODEC(ZSTD(1)),
    manufacturer_tax_id String CODEC(ZSTD(1)),
    manufacturer_tax_id_type LowCardinality(String),
    manufacturer_ogrn String CODEC(ZSTD(1)),
    manufacturer_okpo String CODEC(ZSTD(1)),
    manufacturer_country LowCardinality(String),
    manufacturer_address String CODEC(ZSTD(1)),
    production_sites Array(String) CODEC(ZSTD(1)),
    product String CODEC(ZSTD(1)),
    products Array(Tuple(
        name String, brand String, model String, article String, hs_codes Array(String), gtins Array(String)
    )) CODEC(ZSTD(1)),
    brands Array(String) MATERIALIZED
        arrayDistinct(arrayFilter(brand -> brand != '', arrayMap(item -> tupleElement(item, 'brand'), products)))
        CODEC(ZSTD(1)),
    product_groups Array(LowCardinality(String)),
    hs_codes Array(LowCardinality(String)),
    okpd2_codes Array(LowCardinality(String)),
    regulations Array(LowCardinality(String)),
    standards Array(String) CODEC(ZSTD(1)),
    body_code LowCardinality(String),
    body_name LowCardinality(String),
    labs Array(Tuple(
        name String, accreditation String, country String, protocol_number String, protocol_date Nullable(Date32)
    )) CODEC(ZSTD(1)),
    replaces String CODEC(ZSTD(1)),
    replaced_by String CODEC(ZSTD(1)),
    accepted_by String CODEC(ZSTD(1)),
    registry_updated_at Int64 CODEC(ZSTD(1)),
    url String CODEC(ZSTD(1)),
    unread_fields Array(LowCardinality(String)),
    warnings Array(String),
    partition_key LowCardinality(String),
    first_seen DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
    last_seen DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
    status_since DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
    previous_status LowCardinality(String),
    missing_since Nullable(DateTime64(6, 'UTC')),
    unresolved Bool,
    -- `documents` hides a superseded record. A flag, because a join by number would cost every query seconds.
    superseded Bool,
    rank UInt8,
    versioned Bool,
    fingerprint UInt64,
    fetched_at DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
    revision UInt16,
    -- Orders the writes of one fetch and one revision: a replay, or an amendment such as `last_seen`.
    written UInt64 CODEC(Delta, ZSTD(1)),
    version UInt128 MATERIALIZED bitShiftLeft(toUInt128(toUnixTimestamp64Micro(fetched_at)), 72)
        + bitShiftLeft(toUInt128(revision), 56) + written CODEC(ZSTD(1)),
    INDEX by_number number TYPE text(tokenizer = array),
    -- A list of 500 keys gets 500 chances of a false hit in each granule.
    INDEX by_number_key number_key TYPE bloom_filter(0.00001) GRANULARITY 1,
    INDEX by_tax_id applicant_tax_id TYPE bloom_filter(0.01) GRANULARITY 1,
    INDEX by_maker_tax_id manufacturer_tax_id TYPE bloom_filter(0.01) GRANULARITY 1,
    INDEX by_status_since status_since TYPE minmax GRANULARITY 1,
    INDEX by_missing_since missing_since TYPE minmax GRANULARITY 1,
    INDEX by_word lowerUTF8(product) TYPE text(tokenizer = splitByNonAlpha),
    INDEX by_brand lowerUTF8(arrayStringConcat(brands, ' ')) TYPE text(tokenizer = splitByNonAlpha),
    INDEX by_day registered_on TYPE minmax GRANULARITY 1,
    INDEX by_first_seen first_seen TYPE minmax GRANULARITY 1,
    INDEX by_partition partition_key TYPE set(64) GRANULARITY 1,
    INDEX by_country country TYPE set(8) GRANULARITY 1,
    INDEX by_rank rank TYPE minmax GRANULARITY 1
) ENGINE = ReplacingMergeTree(version) ORDER BY (source, kind, source_id)
-- For each granule that an index picks, FINAL also reads its two neighbours, so granules are small.
SETTINGS $DURABLE, index_granularity = 2048;

-- Keyed by time: a key made of the content would lose the second "active" of active, suspended, active.
CREATE TABLE IF NOT EXISTS status_observations (
    source LowCardinality(String),
    kind LowCardinality(String),
    source_id String,
    observed_at DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
    status LowCardinality(String),
    status_raw LowCardinality(String),
    revision UInt16
) ENGINE = ReplacingMergeTree(revision) ORDER BY (source, kind, source_id, observed_at) SETTINGS $DURABLE;

-- Each sighting of a record that has no number. Nothing is deleted: a record leaves `buffer` by entering `records`.
CREATE TABLE IF NOT EXISTS buffered_sightings (
    source LowCardinality(String),
    kind LowCardinality(String),
    source_id String,
    fetched_at DateTime64(6, 'UTC'),
    partition_key LowCardinality(String),
    fingerprint UInt64
) ENGINE = ReplacingMergeTree ORDER BY (source, kind, source_id, fetched_at) SETTINGS $DURABLE;

-- Ids that gave no record: unreadable, junk, or absent by the registry's own word.
CREATE TABLE IF NOT EXISTS set_aside (
    source LowCardinality(String),
    kind LowCardinality(String),
    source_id String,
    state LowCardinality(String),
    reason String,
    partition_key LowCardinality(String),
    fingerprint UInt64,
    fetched_at DateTime64(6, 'UTC')
) ENGINE = ReplacingMergeTree(fetched_at) ORDER BY (source, kind, source_id) SETTINGS $DURABLE;
