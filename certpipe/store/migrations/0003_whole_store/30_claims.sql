-- model/claim.py describes the columns.
CREATE TABLE IF NOT EXISTS claims (
    source LowCardinality(String),
    kind LowCardinality(String),
    source_id String,
    fetched_at DateTime64(6, 'UTC') CODEC(Delta, LZ4),
    face LowCardinality(String),
    as_of DateTime64(6, 'UTC') CODEC(Delta, LZ4),
    origin LowCardinality(String) DEFAULT 'registry',
    via LowCardinality(String),
    handle String,
    partition_key LowCardinality(String),
    fingerprint UInt64,
    rank UInt8,
    versioned Bool,
    one_id_space Bool,
    revision UInt16,
    unresolved Bool,
    flaw LowCardinality(String),
    doubt String,
    from_row Array(String) DEFAULT ['*'],
    term LowCardinality(String),
    number String,
    number_key String,
    country LowCardinality(String),
    status LowCardinality(String) DEFAULT 'unknown',
    status_raw LowCardinality(String),
    status_changed_on Nullable(Date32),
    status_basis String,
    status_changes Array(Tuple(status String, changed_on Nullable(Date32), basis String)),
    registered_on Nullable(Date32),
    valid_until Nullable(Date32),
    scheme String,
    production LowCardinality(String) DEFAULT 'unknown',
    batch_size String,
    blank_number String,
    applicant_name String,
    applicant_tax_id String,
    applicant_tax_id_type String,
    applicant_ogrn String,
    applicant_okpo String,
    applicant_country String,
    applicant_address String,
    applicant_role String,
    manufacturer_name String,
    manufacturer_tax_id String,
    manufacturer_tax_id_type String,
    manufacturer_ogrn String,
    manufacturer_okpo String,
    manufacturer_country String,
    manufacturer_address String,
    production_sites Array(String),
    product String,
    products Array(Tuple(
        name String, brand String, model String, article String, hs_codes Array(String), gtins Array(String)
    )),
    item_descriptions Array(String),
    product_groups Array(String),
    hs_codes Array(String),
    okpd2_codes Array(String),
    regulations Array(String),
    standards Array(String),
    body_code String,
    body_name String,
    labs Array(Tuple(name String, accreditation String, country String, protocol_number String, protocol_date Nullable(Date32))),
    replaces String,
    replaced_by String,
    accepted_by String,
    registry_updated_at Int64,
    url String,
    unread_fields Array(String),
    warnings Array(String),
    written UInt64 CODEC(Delta, LZ4),
    -- What a parser has read stands against a later one's failure, and a newer parser's reading against an older one's.
    version UInt128 MATERIALIZED bitShiftLeft(toUInt128(flaw != 'unreadable'), 80) + bitShiftLeft(toUInt128(revision), 64) + written,
    number_core String MATERIALIZED splitByChar(':', number_key)[-1],
    INDEX by_number_core number_core TYPE bloom_filter(0.00001) GRANULARITY 1,
    INDEX by_written written TYPE minmax GRANULARITY 1
) ENGINE = ReplacingMergeTree(version) ORDER BY (source, kind, source_id, fetched_at, face)
SETTINGS $DURABLE, index_granularity = 2048;

-- One row: every claim that was `written` before it has been folded.
CREATE TABLE IF NOT EXISTS folded_to (only UInt8, written UInt64) ENGINE = ReplacingMergeTree ORDER BY only SETTINGS $DURABLE;
INSERT INTO folded_to SELECT 0, toUnixTimestamp64Micro(now64(6));

ALTER TABLE record_versions
    -- False for a record of an earlier format, until its archive has been read into claims.
    ADD COLUMN IF NOT EXISTS folded Bool,
    ADD COLUMN IF NOT EXISTS item_descriptions Array(String) CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS cards UInt32 CODEC(ZSTD(1)),
    -- An earlier end than `valid_until`, which some claim gives and nothing has answered.
    ADD COLUMN IF NOT EXISTS earliest_end Nullable(Date32),
    ADD COLUMN IF NOT EXISTS term_unread Bool
        DEFAULT valid_until IS NULL AND arrayExists(each -> startsWith(each, 'unreadable date in end date'), warnings),
    -- What this version changes, and the name of the record's last entry in the log.
    ADD COLUMN IF NOT EXISTS news Array(Tuple(
        change String, shown_by DateTime64(6, 'UTC'), old String, new String, historic Bool, moot Bool,
        noticed_at DateTime64(6, 'UTC')
    )) CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS logged DateTime64(6, 'UTC') CODEC(ZSTD(1));

-- It changed no answer about the number: its record was outranked then, or only took another's place.
ALTER TABLE change_log ADD COLUMN IF NOT EXISTS moot Bool;

-- One statement stores a record and logs its changes, so no reader meets the one without the other. A restore
-- brings the log as it was, so it logs nothing.
CREATE MATERIALIZED VIEW IF NOT EXISTS record_news TO change_log AS
SELECT source, kind, source_id, number, entry.change AS change, entry.shown_by AS shown_by, entry.old AS old,
    entry.new AS new, entry.noticed_at AS noticed_at, entry.historic AS historic, entry.moot AS moot,
    historic AND change = 'new' AS backfilled
FROM record_versions ARRAY JOIN news AS entry
WHERE (SELECT count() FROM damaged_parts FINAL WHERE table_name = '' AND NOT mended) = 0;

-- Every source's archive is read again, into claims.
TRUNCATE TABLE parsed_revisions;
