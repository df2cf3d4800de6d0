-- The market tables. A build writes partitions of its own into `built_*`, and then names them here, in one row.
-- A partition holds many months, since each costs every query some time. When one of them is built again, its old rows
-- stay behind, and are read no more.
CREATE TABLE IF NOT EXISTS market_builds (
    only UInt8,
    sequence UInt64,
    built_at DateTime64(6, 'UTC') DEFAULT now64(6),
    day Date,
    records_stamp UInt64,
    coverage_stamp UInt64,
    -- The greatest `written` of the records, when it began.
    written UInt64,
    -- The partition of the tables that span all months.
    build UInt32,
    months Array(Tuple(month Date, build UInt32, fingerprint UInt64, document_count UInt64)),
    whole Array(Tuple(country String, kind String, month Date)),
    register_count UInt16
) ENGINE = ReplacingMergeTree(sequence) ORDER BY only SETTINGS $DURABLE;

-- Each way in which a record has written a company, a body or a lab. market/identity.py describes the columns.
CREATE TABLE IF NOT EXISTS market_parties (
    role LowCardinality(String),
    party UInt64,
    name String,
    folded String,
    id String,
    key String,
    weaker_key String,
    tax_id String,
    ogrn String,
    precedence UInt32,
    folded_hash UInt64 MATERIALIZED cityHash64(folded),
    INDEX by_key key TYPE bloom_filter(0.001) GRANULARITY 1,
    INDEX by_weaker_key weaker_key TYPE bloom_filter(0.001) GRANULARITY 1
) ENGINE = ReplacingMergeTree ORDER BY (role, party) SETTINGS $DURABLE, min_parts_to_merge_at_once = 40;

CREATE TABLE IF NOT EXISTS built_mentions (
    build UInt32,
    month Date,
    side Enum8('applicant' = 1, 'maker' = 2, 'body' = 3, 'lab' = 4),
    party UInt64,
    first_seen DateTime64(6, 'UTC'),
    -- Empty if `market_parties` had it already.
    written String
) ENGINE = MergeTree PARTITION BY build ORDER BY party SETTINGS $DURABLE;

-- The parties whose ids are not simply their own.
CREATE TABLE IF NOT EXISTS built_links (
    build UInt32,
    party UInt64,
    id String,
    tax_id String,
    ogrn String
) ENGINE = MergeTree PARTITION BY build ORDER BY party SETTINGS $DURABLE;

CREATE TABLE IF NOT EXISTS built_documents (
    build UInt32,
    month Date,
    source LowCardinality(String),
    kind LowCardinality(String),
    source_id String,
    number String,
    registered_on Nullable(Date32),
    valid_until Nullable(Date32),
    country LowCardinality(String),
    production LowCardinality(String),
    scheme LowCardinality(String),
    depth LowCardinality(String),
    last_verdict Enum8('ambiguous', 'expired', 'not valid in Russia', 'suspended', 'terminated', 'valid'),
    -- When `last_verdict` gives way to `expired`. Zero if it has, so that all such documents lie together.
    lapses_at DateTime('UTC'),
    -- Only orders the rows. Those that end soon lie close together, and the rest of a body's are not spread thin.
    term Date MATERIALIZED if(lapses_at < now() + INTERVAL 9 MONTH, toStartOfMonth(lapses_at), toStartOfYear(lapses_at)),
    reissued Bool,
    replaced_by String,
    suspended_on Nullable(Date32),
    terminated_on Nullable(Date32),
    company_id String,
    applicant_name String,
    applicant_tax_id String,
    applicant_tax_id_type LowCardinality(String),
    applicant_ogrn String,
    applicant_country LowCardinality(String),
    applicant_role LowCardinality(String),
    applicant_address String,
    maker_id String,
    manufacturer_name String,
    manufacturer_tax_id String,
    manufacturer_ogrn String,
    manufacturer_country LowCardinality(String),
    body_code LowCardinality(String),
    body_name LowCardinality(String),
    lab_codes Array(LowCardinality(String)),
    tests Nested(
        code LowCardinality(String), name LowCardinality(String), accreditation LowCardinality(String),
        country LowCardinality(String), protocol_number String, protocol_date Nullable(Date32)
    ),
    product String,
    -- Hashes of the first words of `product` and of the maker's folded name, and the link. Only a document that may yet
    -- expire has them.
    goods UInt64,
    maker_name UInt64,
    url String,
    brands Array(String),
    -- One empty code stands for none, since a filter is twice as fast on an ARRAY JOIN that is not LEFT.
    hs_codes Array(LowCardinality(String)),
    okpd2_codes Array(LowCardinality(String)),
    regulations Array(LowCardinality(String)),
    -- The first two and the first four digits of each HS code, behind a 1.
    hs_starts Array(UInt16) MATERIALIZED arrayDistinct(arrayFlatten(arrayMap(
        code -> [toUInt16OrZero(concat('1', left(code, 2))), toUInt16OrZero(concat('1', left(code, 4)))], hs_codes
    ))),
    INDEX by_month month TYPE minmax GRANULARITY 1,
    INDEX by_day registered_on TYPE minmax GRANULARITY 1,
    INDEX by_end lapses_at TYPE minmax GRANULARITY 1,
    INDEX by_company company_id TYPE bloom_filter(0.001) GRANULARITY 1,
    INDEX by_tax_id applicant_tax_id TYPE bloom_filter(0.001) GRANULARITY 1,
    INDEX by_ogrn applicant_ogrn TYPE bloom_filter(0.001) GRANULARITY 1,
    INDEX by_maker maker_id TYPE bloom_filter(0.001) GRANULARITY 1,
    INDEX by_maker_tax_id manufacturer_tax_id TYPE bloom_filter(0.001) GRANULARITY 1,
    INDEX by_maker_ogrn manufacturer_ogrn TYPE bloom_filter(0.001) GRANULARITY 1
) ENGINE = MergeTree PARTITION BY build ORDER BY (term, body_code, company_id)
-- A company's documents are scattered, so granules are small. ClickHouse would leave a partition in several parts.
-- It merges them all at once, and late enough not to slow the build that somebody is waiting for.
SETTINGS $DURABLE, index_granularity = 2048, min_compress_block_size = 16384, min_age_to_force_merge_seconds = 240,
    min_age_to_force_merge_on_partition_only = 1, min_parts_to_merge_at_once = 50;

-- store/market/counts.py says what `value`, `detail` and `label` hold for each facet.
CREATE TABLE IF NOT EXISTS built_counts (
    build UInt32,
    facet LowCardinality(String),
    month Date,
    country LowCardinality(String),
    kind LowCardinality(String),
    production LowCardinality(String),
    value LowCardinality(String),
    detail LowCardinality(String),
    label LowCardinality(String),
    document_count UInt64,
    no_card_count UInt64,
    applicant_count UInt64
) ENGINE = MergeTree PARTITION BY build ORDER BY (facet, month) SETTINGS $DURABLE, index_granularity = 1024;

-- The counts of all months, in one partition, which is read several times as fast.
CREATE TABLE IF NOT EXISTS built_totals AS built_counts;

CREATE TABLE IF NOT EXISTS built_shares (
    build UInt32,
    side LowCardinality(String),
    split LowCardinality(String),
    month Date,
    country LowCardinality(String),
    kind LowCardinality(String),
    code LowCardinality(String),
    name LowCardinality(String),
    document_count UInt64,
    share Float64,
    share_gain Nullable(Float64),
    stated_share Float64
) ENGINE = MergeTree PARTITION BY build ORDER BY (side, split, month) SETTINGS $DURABLE;

CREATE TABLE IF NOT EXISTS built_changes (
    build UInt32,
    month Date,
    source LowCardinality(String),
    kind LowCardinality(String),
    source_id String,
    number String,
    applicant_name String,
    applicant_tax_id String,
    change String,
    noticed_at DateTime64(6, 'UTC'),
    previous_status LowCardinality(String),
    status LowCardinality(String),
    status_changed_on Nullable(Date32),
    status_basis String,
    replaced_by String,
    first_seen DateTime64(6, 'UTC'),
    last_seen DateTime64(6, 'UTC'),
    url String,
    old String,
    new String,
    company_id String
) ENGINE = MergeTree PARTITION BY build ORDER BY noticed_at SETTINGS $DURABLE, index_granularity = 1024;

CREATE TABLE IF NOT EXISTS built_moves (
    build UInt32,
    month Date,
    company_id String,
    company_name String,
    kind LowCardinality(String),
    from_country LowCardinality(String),
    from_body LowCardinality(String),
    to_country LowCardinality(String),
    to_body LowCardinality(String)
) ENGINE = MergeTree PARTITION BY build ORDER BY month SETTINGS $DURABLE;

-- The last day on which a document counts as renewed, and the last on which a later one may hide its renewal.
CREATE TABLE IF NOT EXISTS built_renewals (
    build UInt32,
    document UInt64,
    valid_until Date32,
    renewed_until Date32,
    unclear_until Date32
) ENGINE = MergeTree PARTITION BY build ORDER BY valid_until SETTINGS $DURABLE;

-- store/records/remembered.py describes it. Each row can be checked by itself, so none needs a build's number.
CREATE TABLE IF NOT EXISTS remembered_answers (
    source LowCardinality(String),
    topic LowCardinality(String),
    partition_key String,
    stamp UInt64,
    answer String
) ENGINE = ReplacingMergeTree ORDER BY (source, topic, partition_key) SETTINGS $DURABLE;

-- Each answer from these tables first asks whether a record has been written since their build.
ALTER TABLE record_versions ADD INDEX IF NOT EXISTS by_written written TYPE minmax GRANULARITY 1;
ALTER TABLE record_versions
    MODIFY SETTING deduplicate_merge_projection_mode = 'rebuild', lightweight_mutation_projection_mode = 'drop';
ALTER TABLE record_versions ADD PROJECTION IF NOT EXISTS stamps (
    SELECT source, partition_key, count(), sum(written), max(written) GROUP BY source, partition_key
);
ALTER TABLE record_versions MATERIALIZE PROJECTION stamps SETTINGS mutations_sync = 1;
