-- A check reads scattered granules, and should not have to unpack their neighbours.
ALTER TABLE record_versions MODIFY SETTING min_compress_block_size = 8192;

-- A check looks for a maker's other documents by a word of its name.
ALTER TABLE record_versions ADD INDEX IF NOT EXISTS by_maker
    replaceRegexpAll(replaceAll(lowerUTF8(manufacturer_name), 'ё', 'е'), '[^\\pL\\pN]+', ' ') TYPE text(tokenizer = splitByNonAlpha);

-- A search by company asks for up to a thousand spellings at once.
ALTER TABLE record_versions
    ADD INDEX IF NOT EXISTS by_applicant_name applicant_name TYPE bloom_filter(0.00001) GRANULARITY 1,
    ADD INDEX IF NOT EXISTS by_manufacturer_name manufacturer_name TYPE bloom_filter(0.00001) GRANULARITY 1;
