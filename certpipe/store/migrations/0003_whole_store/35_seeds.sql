-- The claims that only a record witnesses. Each yields to a claim that is there, so mending runs this file too.

INSERT INTO claims (source, kind, source_id, face, as_of, number_key, rank, written)
SELECT source, kind, source_id, 'seen', if(listed_at > 0 OR depth = 'card', last_seen, 0), number_key, rank,
    if(generation > 0, generation - 1, 0)
FROM record_versions FINAL WHERE NOT withdrawn;

INSERT INTO claims (source, kind, source_id, face)
SELECT DISTINCT source, kind, source_id, 'seen' FROM buffered_sightings
WHERE (source, kind, source_id) NOT IN (
    SELECT source, kind, source_id FROM record_versions WHERE (source, kind, source_id) IN (
        SELECT source, kind, source_id FROM buffered_sightings));

INSERT INTO claims (source, kind, source_id, fetched_at, face, as_of)
SELECT source, kind, source_id, assumeNotNull(missing_since), 'denied', assumeNotNull(missing_since)
FROM record_versions FINAL WHERE missing_since IS NOT NULL;

-- The record stands in for its card, until that is read from the archive.
INSERT INTO claims (
    source, kind, source_id, fetched_at, face, as_of, via, partition_key, rank, versioned, unresolved, term,
    number, number_key, country, status, status_raw, status_changed_on, status_basis, status_changes, registered_on,
    valid_until, scheme, production, batch_size, blank_number, applicant_name, applicant_tax_id, applicant_tax_id_type,
    applicant_ogrn, applicant_okpo, applicant_country, applicant_address, applicant_role, manufacturer_name,
    manufacturer_tax_id, manufacturer_tax_id_type, manufacturer_ogrn, manufacturer_okpo, manufacturer_country,
    manufacturer_address, production_sites, product, products, product_groups, hs_codes, okpd2_codes, regulations,
    standards, body_code, body_name, labs, replaces, replaced_by, accepted_by, registry_updated_at, url, unread_fields,
    warnings, item_descriptions
)
SELECT source, kind, source_id, fetched_at, 'card', fetched_at, 'list', partition_key, rank, versioned, unresolved,
    if(term_unread, 'unreadable', 'read'),
    number, number_key, country, status, status_raw, status_changed_on, status_basis, status_changes, registered_on,
    valid_until, scheme, production, batch_size, blank_number, applicant_name, applicant_tax_id, applicant_tax_id_type,
    applicant_ogrn, applicant_okpo, applicant_country, applicant_address, applicant_role, manufacturer_name,
    manufacturer_tax_id, manufacturer_tax_id_type, manufacturer_ogrn, manufacturer_okpo, manufacturer_country,
    manufacturer_address, production_sites, product, products, product_groups, hs_codes, okpd2_codes, regulations,
    standards, body_code, body_name, labs, replaces, replaced_by, accepted_by, registry_updated_at, url, unread_fields,
    warnings, item_descriptions
FROM record_versions FINAL WHERE depth = 'card' SETTINGS max_block_size = 8192, min_insert_block_size_bytes = 64000000;
